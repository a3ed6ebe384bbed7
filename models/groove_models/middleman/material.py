"""A lesson's steps, dealt out into what is taught, what is checked on, and what is held out."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from enum import IntEnum
from functools import cached_property

import numpy as np

from groove_models.errors import InputError
from groove_models.middleman.augment import VARIATIONS
from groove_models.middleman.cells import SETTLED_S, Cells, Mask
from groove_models.middleman.features import TICK_S
from groove_models.middleman.place import Place
from groove_models.middleman.steps import Performance, Rows, Steps, encode
from groove_models.middleman.survey import Survey, survey
from groove_models.recordings.timeline import Floats

MOST_STEPS = 200_000  # over an hour of playing, which takes 120 MB

_RUN_IN_S = 2.0  # unscored, before each stretch, so that memory has filled
_RUN_IN_STEPS = _FEWEST_STEPS = round(_RUN_IN_S / TICK_S)
# From here on a network can be shown everything, and needs no variations.
_PLENTY_OF_NOTES, _PLENTY_OF_STEPS = 3000, round(15 * 60 / TICK_S)
_HARMLESS = 0.02  # the most that a variation may add to the error, as a part of the variance
_NOISY = 0.5  # a survey explains less than this of a curve that has much of its player in it
_EXCERPT_S = 20.0


class Role(IntEnum):
    TAUGHT = 0
    CHECKED = 1  # says when to stop, and which learners to keep
    HELD_OUT = 2  # used for nothing until it has given the score


# The held-out stretches are spaced unevenly, so that they never hide every turn of a phrase.
_STRETCHES = np.full(20, Role.TAUGHT)
_STRETCHES[[5, 12, 18]] = Role.CHECKED
_STRETCHES[[3, 8, 9, 16]] = Role.HELD_OUT


class Material:
    """The performances laid end to end, as played and in each variation.

    Of playing that would take more than `most_steps`, it holds excerpts that are evenly spread.
    """

    def __init__(self, performances: Sequence[Performance], most_steps: int = MOST_STEPS) -> None:
        self.performances = performances
        self.starts_s = np.cumsum([0, *(each.end_s + 1 for each in performances[:-1])])
        self._most_steps = most_steps
        self.excerpts = _excerpts(list(zip(self.starts_s, performances, strict=True)), most_steps)
        self.is_whole = self.excerpts[0][1] is performances[0]
        self.played = self._end_to_end(encode)
        notes = sum(len(performance.notes) for _, performance in self.excerpts)
        self.plenty = notes >= _PLENTY_OF_NOTES or len(self.played) >= _PLENTY_OF_STEPS

    @cached_property
    def varied(self) -> dict[str, list[Steps]]:
        if self.plenty or len(VARIATIONS) * len(self.played) > self._most_steps:
            return {}
        return {
            name: [self._end_to_end(lambda each: vary(each, way)) for way in (1, -1)]  # noqa: B023
            for name, vary in VARIATIONS.items()
        }

    def _end_to_end(self, steps_of: Callable[[Performance], Steps]) -> Steps:
        parts = ((start_s, steps_of(each)) for start_s, each in self.excerpts)
        return Steps.joined(
            [replace(p, times_s=p.times_s + at_s, read_s=p.read_s + at_s) for at_s, p in parts]
        )


def _excerpts(
    performances: list[tuple[float, Performance]], most_steps: int
) -> list[tuple[float, Performance]]:
    """Each comes with the time at which its performance starts."""
    steps = sum(each.playing_s / TICK_S + len(each.notes) for _, each in performances)
    if steps <= most_steps:
        return performances
    spans = [
        (start_s, each, from_s)
        for start_s, each in performances
        for from_s in np.unique(each.notes.onsets_s // _EXCERPT_S * _EXCERPT_S).tolist()
    ]
    count = math.ceil(len(spans) * most_steps / steps)
    chosen = (spans[int((number + 0.5) * len(spans) / count)] for number in range(count))
    return [
        (start_s, each.excerpt(from_s, from_s + _EXCERPT_S - TICK_S, _RUN_IN_S))
        for start_s, each, from_s in chosen
    ]


class Subject:
    """The material for one parameter."""

    def __init__(self, material: Material, index: int, name: str) -> None:
        self.material, self.played, self.index = material, material.played, index
        self.recorded = self.played.targets[:, index]
        known_s = self.played.times_s[~np.isnan(self.recorded)]
        self.loops = [p.loop for p in material.performances if p.loop and p.curves[index]]
        self.too_short = len(known_s) < _FEWEST_STEPS
        if self.too_short and not (self.loops and len(known_s)):
            raise InputError(f"{name}: under 2 s of playing is too little to learn from")
        self._cuts_s = np.quantile(known_s, np.arange(1, len(_STRETCHES)) / len(_STRETCHES))
        self.cells = Cells.of(material.performances, material.starts_s, index)
        self.cell_rows, self.playing_cells = self.rows_at(self.cells.times_s)
        self.seen_cells = self.playing_cells & (self.role(self.cells.times_s) != Role.HELD_OUT)
        self.seen = self.recorded_in(self.played, Role.TAUGHT, Role.CHECKED)

    def role(self, times_s: Floats) -> np.ndarray:
        return _STRETCHES[self._cuts_s.searchsorted(times_s)]

    def stretches(self, role: Role) -> list[tuple[float, float]]:
        edges_s = [0.0, *self._cuts_s.tolist(), math.inf]
        return [(edges_s[at], edges_s[at + 1]) for at in np.flatnonzero(role == _STRETCHES)]

    def rows_at(self, times_s: Floats) -> tuple[np.ndarray, Mask]:
        """The latest step at each time, and whether the playing and the curve are known then."""
        stepped_s = self.played.times_s
        rows = np.maximum(stepped_s.searchsorted(times_s, "right") - 1, 0)
        recent = np.abs(times_s - stepped_s[rows] - TICK_S) <= TICK_S
        return rows, recent & ~np.isnan(self.recorded[rows])

    def recorded_in(self, steps: Steps, *roles: Role) -> Rows:
        """NaN outside the stretches that have these roles."""
        wanted = np.isin(self.role(steps.times_s), roles)
        return np.where(wanted, steps.targets[:, self.index], np.nan)

    def place_at(self, place: Place, times_s: Floats) -> Floats:
        if not place:
            return np.zeros(len(times_s))
        cells = self.cells
        at = np.maximum(cells.times_s.searchsorted(times_s + SETTLED_S, "right") - 1, 0)
        clocked = np.abs(cells.times_s[at] - times_s) < 1
        return place.at(np.where(clocked, cells.beats[at], np.nan))


class NotesPart:
    """What the notes must explain once a place is taken away, with its safe variations."""

    def __init__(self, subject: Subject, place: Place, found: Survey | None = None) -> None:
        """`found` is the survey of that remainder, if it has been made already."""
        self.subject, self.place, self.plenty = subject, place, subject.material.plenty
        self._levels = np.zeros(len(subject.material.performances))
        self.seen = self.target(subject.played, Role.TAUGHT, Role.CHECKED)
        self.survey = found or survey(subject.played.features, self.seen)
        self.is_noisy = self.plenty and self.survey.explained < _NOISY
        if self.is_noisy:
            self._levels = self._own_levels()
        allowed = self._survey_error([subject.played]) + _HARMLESS * np.nanvar(self.seen)
        self.safe = {
            name: copies
            for name, copies in subject.material.varied.items()
            if self._survey_error(copies) <= allowed
        }

    def target(self, steps: Steps, *roles: Role) -> Rows:
        """NaN outside the stretches that have these roles."""
        offsets = self.subject.place_at(self.place, steps.read_s)
        offsets += self._levels[self._performance_at(steps.times_s)]
        return self.subject.recorded_in(steps, *roles) - offsets.astype(np.float32)

    def _performance_at(self, times_s: Floats) -> np.ndarray:
        return self.subject.material.starts_s[1:].searchsorted(times_s, "right")

    def _own_levels(self) -> Floats:
        """How far each performance sits above the others, as when one pianist pedals deeper.

        The notes cannot know that, and a network would spend itself on guessing who is playing.
        """
        played, known = self.subject.played, ~np.isnan(self.seen)
        missed = (self.seen - self.survey.predict(played.features))[known]
        which, count = self._performance_at(played.times_s[known]), len(self._levels)
        steps = np.bincount(which, minlength=count)
        return np.bincount(which, missed, count) / (steps + _RUN_IN_STEPS)

    def rows(self, columns: list[int], *roles: Role, varied: bool = False) -> tuple[Rows, Rows]:
        """Features and targets for the stretches that have these roles."""
        played = self.subject.played
        copies = [played]
        for pair in self.safe.values() if varied else ():
            copies += [played, *pair]
        features, targets = [], []
        for steps in copies:
            target = self.target(steps, *roles)
            kept = _with_run_in(~np.isnan(target))
            features.append(steps.features[np.ix_(kept, np.array(columns))])
            targets.append(target[kept])
        return np.concatenate(features), np.concatenate(targets)

    def _survey_error(self, copies: list[Steps]) -> float:
        targets = (self.target(steps, Role.TAUGHT, Role.CHECKED) for steps in copies)
        features = (steps.features for steps in copies)
        return float(np.mean(list(map(self.survey.error, features, targets, strict=True))))


def _with_run_in(known: Mask) -> Mask:
    return np.convolve(known, np.ones(_RUN_IN_STEPS, np.float32))[_RUN_IN_STEPS - 1 :] > 0
