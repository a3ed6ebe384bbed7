"""Scores on Groove MIDI: a take's first eight bars teach, and its other bars are scored."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np

from groove_models.errors import InputError
from groove_models.feel.data import KitTake
from groove_models.feel.strokes import BAR_STEPS, Strokes
from groove_models.feel.teaching import Played, Score, template

TAUGHT_BARS, LEAST_BARS = 8, 12
UNNAMED_STYLE = "rock"  # for a take whose style has no feel of its own

type Scores = dict[str, list[Score]]  # by method, for each take


class Performer(Protocol):
    """The daemon's engine, which this package does not import."""

    def play(self, strokes: Strokes, feel: str | Strokes) -> Played:
        """Play the strokes on the grid and at one velocity, under a shipped or a taught feel."""


def scored_takes(takes: Sequence[KitTake]) -> list[KitTake]:
    scored = [take for take in takes if take.strokes.steps[-1] >= LEAST_BARS * BAR_STEPS]
    if not scored:
        raise InputError(f"the split has no beat in 4/4 of more than {LEAST_BARS} bars")
    return scored


def score(performer: Performer, takes: Sequence[KitTake]) -> Scores:
    scores: Scores = defaultdict(list)
    for take in takes:
        for method, each in _score_take(performer, take):
            scores[method].append(each)
    return scores


def _score_take(performer: Performer, take: KitTake) -> Iterator[tuple[str, Score]]:
    later = take.strokes.steps >= TAUGHT_BARS * BAR_STEPS
    real = take.strokes.only(later)
    yield "The grid", Score.of(np.zeros_like(real.played), real.played)
    yield "A DAW's template", Score.of(template(take.strokes.only(~later), real), real.played)
    # An electronic kit tells a rim shot by its note, which says much about its velocity.
    for kit, strokes in (("", take.strokes), (", plain kit", take.strokes.on_plain_kit())):
        feels: dict[str, str | Strokes] = {
            "Taught from 8 bars": strokes.only(~later),
            "By style": take.style or UNNAMED_STYLE,
        }
        for method, feel in feels.items():
            yield method + kit, Score.of(performer.play(strokes, feel)[later], real.played)


def table(takes: Sequence[KitTake], scores: Scores) -> Iterator[str]:
    """Each figure is the mean over takes."""

    def cells(method: str, style: str | None = None) -> str:
        own = [
            s for s, take in zip(scores[method], takes, strict=True) if style in (None, take.style)
        ]
        rmse, correlations = np.array(own).T
        known = correlations[np.isfinite(correlations)]
        return f"{rmse.mean():14.4f}" + (f"{known.mean():12.3f}" if len(known) else "")

    headings = f"{'Offset RMSE':>14}{'Velocity r':>12}"
    yield f"{f'{len(takes)} takes':30}{headings}"
    yield from (f"{method:30}{cells(method)}" for method in scores)
    yield ""
    yield f"{'':18}{'Taught from 8 bars':>26}{'By style':>26}"
    yield f"{'Style':12}{'Takes':>6}{headings * 2}"
    for style in sorted({take.style for take in takes if take.style}):
        count = sum(take.style == style for take in takes)
        yield f"{style:12}{count:6}{cells('Taught from 8 bars', style)}{cells('By style', style)}"
