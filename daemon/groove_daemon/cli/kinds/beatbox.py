"""the microphone input: claps, taps and beatboxing as notes"""

import argparse
from pathlib import Path

from groove_daemon.cli.kinds import prompt_training

train, evaluate = prompt_training.train, prompt_training.evaluate
add_evaluate_arguments = prompt_training.add_performer_split


def add_train_arguments(parser: argparse.ArgumentParser) -> None:
    prompt_training.add_arguments(parser, steps=14_000, clips=2000)


def export(model: Path, out: Path) -> None:
    from groove_models import modelfile, torchscript
    from groove_models.beatbox.network import Network

    network, header = modelfile.load(model, "beatbox", Network)
    torchscript.export(network, out, header.about)
