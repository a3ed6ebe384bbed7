"""a few bars of drums to each drum's hits alone"""

import argparse
from pathlib import Path

from groove_daemon.cli.kinds import prompt_training

train, evaluate = prompt_training.train, prompt_training.evaluate
add_evaluate_arguments = prompt_training.add_kit_split


def add_train_arguments(parser: argparse.ArgumentParser) -> None:
    prompt_training.add_arguments(parser, steps=7000, clips=5000)


def export(model: Path, out: Path) -> None:
    from groove_models import modelfile, torchscript
    from groove_models.drums.lanes import LANES
    from groove_models.separator import network

    about = modelfile.read_header(model).about | {"lanes": LANES}
    torchscript.export(network.load(model), out, about)
