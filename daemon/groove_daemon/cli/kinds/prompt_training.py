"""What the kinds that learn from kits and mouths share."""

import argparse
import importlib

from groove_models.datasets.plan import Plan


def add_arguments(parser: argparse.ArgumentParser, steps: int, clips: int) -> None:
    parser.description = "DATA is the folder of public data sets. Run the same command to resume."
    parser.add_argument("--steps", type=int, default=steps, help="default: %(default)s")
    parser.add_argument(
        "--clips", type=int, help=f"prompts to make (default: {clips}, or --steps if that is fewer)"
    )
    parser.add_argument(
        "--hold-out-validation",
        action="store_true",
        help="leave out the validation kits and performers too, in order to tune on them",
    )
    parser.set_defaults(most_clips=clips)


def add_kit_split(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--split",
        choices=("validation", "test", "fresh"),
        default="test",
        help="of kits; fresh ones, never tuned on, need hydrogen-drumkits (default: test)",
    )


def add_performer_split(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--split", choices=("validation", "test"), default="test")


def train(args: argparse.Namespace) -> None:
    chosen = plan(args)
    training = importlib.import_module(f"groove_models.{args.kind}.training")
    training.train(args.data, args.output, chosen)


def evaluate(args: argparse.Namespace) -> None:
    evaluation = importlib.import_module(f"groove_models.{args.kind}.evaluation")
    scores = evaluation.evaluate(args.data, args.split, args.model)
    for name, figure in scores.items():
        print(f"{name:{max(map(len, scores))}}{figure:9.3f}")


def plan(args: argparse.Namespace) -> Plan:
    clips = min(args.most_clips, args.steps) if args.clips is None else args.clips
    return Plan(args.steps, clips, args.seed, args.hold_out_validation)
