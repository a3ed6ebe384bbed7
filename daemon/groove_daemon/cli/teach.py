"""`teach FILE... -o MODEL`"""

import argparse
import filecmp
import math
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from groove_daemon.cli.options import add_seed
from groove_daemon.core.text import printable
from groove_models.errors import InputError
from groove_models.files import check_outputs, check_writable
from groove_models.pictures import picture_path

if TYPE_CHECKING:
    from groove_models.middleman.parameters import Parameter
    from groove_models.middleman.report import Result


_WRITING_S = 0.8  # about what the plot and the model take
_LEAST_TEACHING_S = 0.5  # even if reading has used all the time


def seconds(text: str) -> float:
    if not (value := float(text)) > 0:
        raise argparse.ArgumentTypeError(f"takes a time above 0, not {text}")
    return value


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", type=Path, nargs="+", metavar="FILE", help="MIDI files, Live sets or DAWprojects")
    add("-o", "--output", type=Path, required=True, metavar="MODEL", help="the model to write")
    add("--feel", action="store_true", help="learn a feel for the groove from drumming")
    lists = {
        "--track": ("NAME", "the track to learn from (default: the obvious one)"),
        "--param": (
            "NAME[=ccN]",
            "a parameter to learn (default: all that move), and how to send it: "
            "cc74, cc1+33, bend, pressure or /an/osc/address",
        ),
        "--stepped": ("NAME", "this parameter is a switch, which takes only the recorded values"),
        "--smooth": ("NAME", "this parameter is continuous, though it looks like a switch"),
    }
    for option, (metavar, text) in lists.items():
        add(option, action="append", default=[], metavar=metavar, help=f"{text}; may be repeated")
    add("--seconds", type=seconds, default=math.inf, metavar="S", help="the most time to take")
    add("--plot", type=Path, metavar="OUT.png", help="default: a new file beside the model")
    add_seed(parser)


def run(args: argparse.Namespace) -> None:
    end_s, model = time.monotonic() + args.seconds, args.output
    check_writable(model)
    beside = model.with_suffix(".plot.png" if model.suffix == ".png" else ".png")
    picture = picture_path(args.plot, beside)
    check_outputs([model, picture], args.files)
    lines = _feel(args, picture) if args.feel else _middleman(args, picture, end_s)
    print("\n".join(map(printable, lines)))


def _feel(args: argparse.Namespace, picture: Path) -> list[str]:
    from groove_daemon.services.feel_teaching import profile_lines, teach_feel

    if args.param or args.stepped or args.smooth:
        raise InputError("--param, --stepped and --smooth are for Middleman, and not for --feel")
    with _keeping_earlier(args.output, picture) as kept:
        lines = teach_feel(args.files, args.track, args.output, picture)
    return [*lines, *kept, *profile_lines(args.output)]


def _middleman(args: argparse.Namespace, picture: Path, end_s: float) -> list[str]:
    from groove_models.middleman import lesson
    from groove_models.recordings.reader import read

    stepped = dict.fromkeys(args.stepped, True) | dict.fromkeys(args.smooth, False)
    chosen = lesson.choose([read(path) for path in args.files], args.track, args.param, stepped)

    from groove_models.middleman import teaching  # torch is slow, so a mistake is named first

    left_s = max(end_s - time.monotonic() - _WRITING_S, min(args.seconds, _LEAST_TEACHING_S))
    taught, model = teaching.teach(chosen, seconds=left_s, seed=args.seed), args.output
    with _keeping_earlier(model, picture) as kept:
        taught.save(model, picture, {"taught_from": [path.name for path in args.files]})
    return [
        *_scores(taught.results),
        *kept,
        f"Wrote {model}, and {picture}, which shows recorded beside sent.",
        "",
        *_profile_lines(model, taught.network.taught, chosen.plug_ins),
    ]


@contextmanager
def _keeping_earlier(*paths: Path) -> Iterator[list[str]]:
    """Yields lines that say where each went. A copy of what was not replaced is removed again."""
    copies = {path: _keep(path) for path in paths if path.exists()}
    try:
        yield [f"The earlier {path} is kept as {copy}." for path, copy in copies.items()]
    except Exception:
        for path, copy in copies.items():
            if filecmp.cmp(path, copy, shallow=False):
                copy.unlink()
        raise


def _keep(path: Path) -> Path:
    """Copied and not moved, so that a daemon never finds its model missing."""
    names = (path.with_name(f"{path.stem}.{number}{path.suffix}") for number in count(1))
    return Path(shutil.copy2(path, next(name for name in names if not name.exists())))


def _scores(results: Sequence[Result]) -> Iterator[str]:
    width = max(len("Parameter"), *(len(printable(each.parameter.name)) for each in results))
    yield f"{'Parameter':{width}}  Held-out R²"
    for each in results:
        kind = f" ({len(each.parameter.levels)} steps)" if each.parameter.levels else ""
        score = "-" if each.score is None else f"{each.score:.2f}"
        yield f"{printable(each.parameter.name):{width}}  {score:>11}  {each.verdict}{kind}"
    yield ""
    if any(each.score is not None for each in results):
        yield "R² scores the messages that are sent, on a fifth of the playing that was held out."
        yield "1 is perfect, and 0 is no better than a still knob or the replayed sweep alone."
    if any(each.score is None and not each.parameter.muted for each in results):
        yield "What is only replayed is a copy and not a prediction, so it has no score."
    if any(each.place and not each.parameter.muted for each in results):
        yield "A phrase or a song plays while the clock runs; send the DAW's clock to the daemon."
    for each in results:
        if each.parameter.muted:
            yield f"{each.parameter.name} is turned off: a guess at it would spoil the notes."
    yield ""


def _profile_lines(
    model: Path, parameters: Sequence[Parameter], plug_ins: Sequence[str]
) -> Iterator[str]:
    import yaml

    from groove_daemon.profile.middleman import OFF

    for each in parameters:
        if each.name in plug_ins:
            yield f"In the DAW, map {each.destination} to {each.name}."
    yield "Paste this into your profile, with the names of your own input and output:"
    yield ""
    yield "middleman:"
    yield "  from: {input: keys}"
    yield "  to: {output: synth}"
    params = {each.name: OFF if each.muted else str(each.destination) for each in parameters}
    fields = {"model": str(model.absolute()), "params": params}
    text = yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=math.inf)
    yield from (f"  {line}" for line in text.splitlines())
