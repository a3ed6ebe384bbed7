"""Cross-validates `drums` on every AVP performer, from the output audio, on the fresh kits.

    python benchmarks/beatbox_folds.py DATA FOLDER

Four performers give a rough figure, so this trains a performer model for each quarter of the 24,
without that quarter. The models are kept in FOLDER, and used again if they are there.
"""

import argparse
import logging
from pathlib import Path
from statistics import fmean

import torch

from groove_models import modelfile
from groove_models.beatbox.examples import DRUMS
from groove_models.datasets import avp, kits
from groove_models.datasets.plan import Plan
from groove_models.drums.cases import cases
from groove_models.drums.evaluation import TAUGHT, Sheet, answer_to
from groove_models.drums.features import RATE_HZ
from groove_models.drums.judge import Judge
from groove_models.drums.methods import FlowMethod
from groove_models.drums.options import Options
from groove_models.performer import training
from groove_models.performer.evaluation import five_examples

FOLDS = 4
PLAN = Plan(steps=3500, clips=900)  # as `train performer` has it


def model_without(left_out: list[str], data: Path, folder: Path) -> Path:
    path = folder / f"without-{'-'.join(left_out)}.safetensors"
    if not path.exists():
        others = [take for take in avp.recordings(data) if take.performer not in left_out]
        network = training.fit(others, training.other_percussion(data, PLAN), PLAN)
        modelfile.save(path, modelfile.Header("performer", {}, {}), network, half=True)
    return path


def main(data: Path, folder: Path) -> None:
    takes, fresh = avp.recordings(data), kits.load_kits(data, "fresh", RATE_HZ)
    performers = sorted({take.performer for take in takes})
    folds = [performers[first::FOLDS] for first in range(FOLDS)]
    models = [model_without(left_out, data, folder) for left_out in folds]
    judges, sheet = {name: Judge(kit) for name, kit in fresh.items()}, Sheet()
    for left_out, model in zip(folds, models, strict=True):
        flow = FlowMethod(None, Options(), performer_model=model)
        examples = {each: five_examples(flow.performer, takes, each) for each in left_out}
        theirs = [take for take in takes if take.performer in left_out]
        for case in cases(data, "test", fresh, len(fresh), theirs):
            if case.performer:
                for group, flow.examples in (("beatbox", {}), (TAUGHT, examples[case.performer])):
                    sheet.add(case._replace(group=group), judges[case.kit], *answer_to(flow, case))
    print(f"beatbox: onset F1 {sheet.tallies['beatbox', 'any'].f1:.3f}")
    for group in ("beatbox", TAUGHT):
        f1 = {drum: sheet.tallies[group, drum].f1 for drum in DRUMS}
        by_drum = ", ".join(f"{drum} {figure:.3f}" for drum, figure in f1.items())
        print(f"{group}: mean F1 by drum {fmean(f1.values()):.3f} ({by_drum})")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    torch.set_num_threads(1)
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    main(args.data, args.folder)
