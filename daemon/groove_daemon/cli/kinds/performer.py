"""a recording of beatboxing to hits, named by the performer's own sounds"""

import argparse
from pathlib import Path

from groove_daemon.cli.kinds import prompt_training

train, evaluate = prompt_training.train, prompt_training.evaluate
add_evaluate_arguments = prompt_training.add_performer_split


def add_train_arguments(parser: argparse.ArgumentParser) -> None:
    prompt_training.add_arguments(parser, steps=3500, clips=900)


def export(model: Path, out: Path) -> None:
    from groove_models import modelfile, torchscript
    from groove_models.performer import network

    about = modelfile.read_header(model).about | {"sounds": network.SOUNDS}
    torchscript.export(network.load(model).finder, out, about)
