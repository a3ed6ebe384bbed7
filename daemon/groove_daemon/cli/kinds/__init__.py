"""One module for each kind of model, behind `train`, `evaluate` and `export`.

Each has `export(model: Path, out: Path)`,
`add_train_arguments(parser)`, `train(args)`, `add_evaluate_arguments(parser)` and
`evaluate(args)`. They import torch inside those functions, which keeps `--help` quick.
"""

import argparse
import importlib
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType

KINDS = (
    "candombe",
    "feel",
    "streams",
    "follower",
    "middleman",
    "beatbox",
    "drums",
    "performer",
    "separator",
    "voice",
)


def module(kind: str) -> ModuleType:
    return importlib.import_module(f"{__name__}.{kind}")


def at_least(least: int) -> Callable[[str], int]:
    """The type of an option that counts something."""

    def count(text: str) -> int:
        if not (text.isdecimal() and least <= int(text) < 2**32):
            raise argparse.ArgumentTypeError(
                f"takes a whole number, at least {least}, not {text!r}"
            )
        return int(text)

    return count


def subparsers(
    parser: argparse.ArgumentParser,
) -> Iterator[tuple[ModuleType, argparse.ArgumentParser]]:
    """A `KIND DATA` parser for each kind, beside that kind's module."""
    choices = parser.add_subparsers(dest="kind", required=True)
    for kind in KINDS:
        options = choices.add_parser(kind, help=module(kind).__doc__)
        options.add_argument("data", type=Path, metavar="DATA", help="the folder of data")
        yield module(kind), options
