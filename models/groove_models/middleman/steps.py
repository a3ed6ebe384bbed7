"""A performance as the rows that the network would see if it were played live."""

from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import inf

import numpy as np
from numpy.typing import NDArray

from groove_models.middleman.features import (
    CHORD_S,
    COLUMN,
    LEAD_IN_STEPS,
    NAMES,
    TICK_S,
    Features,
    Stepping,
)
from groove_models.recordings.recording import Curve, Loop, Notes
from groove_models.recordings.timeline import Floats, Timeline

type Rows = NDArray[np.float32]

_SENT_AHEAD_S = 0.003  # a value that belongs to a note may be stored this long before it


@dataclass(frozen=True)
class Performance:
    notes: Notes
    curves: Sequence[Curve | None]  # one for each parameter; None where it was not recorded
    timeline: Timeline | None = None  # None where no clock ran
    length_s: float = inf  # nothing is known of the curves after this
    known_from_s: float = 0.0
    stepping: Stepping = Stepping.RELEASES
    loop: Loop | None = None  # of a Session clip

    @property
    def end_s(self) -> float:
        if self.length_s < inf:
            return self.length_s
        return self.notes.end_s + self.stepping.until_silent_s

    @property
    def playing_s(self) -> float:
        """How long the network is stepped for, which leaves out long silences."""
        return float(self._played_s[-1]) if len(self.notes) else 0.0

    @property
    def _played_s(self) -> Floats:
        onsets_s = self.notes.onsets_s
        ends_s = onsets_s + self.notes.lengths_s + self.stepping.until_silent_s
        ends_s = np.minimum(np.maximum.accumulate(ends_s), self.end_s)
        return np.cumsum(ends_s - np.maximum(onsets_s, np.append(0, ends_s[:-1])))

    def excerpt(self, from_s: float, until_s: float, run_in_s: float) -> Performance:
        """The notes that begin between two times, which stay as they are."""
        inside = slice(*self.notes.onsets_s.searchsorted([from_s, until_s]))
        return replace(
            self,
            notes=Notes(*(column[inside] for column in vars(self.notes).values())),
            known_from_s=max(self.known_from_s, from_s + run_in_s),
            length_s=min(self.end_s, until_s),
        )

    def shortened(self, playing_s: float) -> Performance:
        """Cut at the first note that comes after that much playing."""
        count = int(self._played_s.searchsorted(playing_s)) + 1 if len(self.notes) else 0
        if count >= len(self.notes):
            return self
        return self.excerpt(0, self.notes.onsets_s[count] + 1e-6, 0)


@dataclass(frozen=True)
class Steps:
    features: Rows  # steps × NAMES
    targets: Rows  # steps × parameters, from 0 to 1; NaN where unknown
    times_s: Floats  # in the performance as recorded
    read_s: Floats  # when the curves had the targets

    def __len__(self) -> int:
        return len(self.times_s)

    @classmethod
    def joined(cls, parts: Sequence[Steps]) -> Steps:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


def key_events(notes: Notes) -> Iterator[tuple[float, int, int]]:
    """Time, key and velocity (0 for a release), with releases first where times are equal."""
    ends_s = notes.onsets_s + np.maximum(notes.lengths_s, 1e-3) - 1e-7
    times_s = np.concatenate([ends_s, notes.onsets_s])
    keys = np.tile(notes.pitches, 2)
    velocities = np.concatenate([np.zeros(len(notes), int), notes.velocities])
    order = np.argsort(times_s, kind="stable")
    return zip(*(column[order].tolist() for column in (times_s, keys, velocities)), strict=True)


def step_times(notes: Notes, features: Features) -> Iterator[float]:
    """Play `notes` into `features`, pausing wherever the caller must step it."""
    for time_s, key, velocity in key_events(notes):
        while features.tick_due_s < time_s:
            yield features.tick_due_s
        if not velocity:
            features.note_off(time_s, key)
        elif features.note_on(time_s, key, velocity):
            yield time_s
    while features.tick_due_s < inf:
        yield features.tick_due_s


def encode(performance: Performance, stretch: float = 1.0) -> Steps:
    """`stretch` plays it that many times slower."""
    notes = performance.notes
    notes = replace(notes, onsets_s=notes.onsets_s * stretch, lengths_s=notes.lengths_s * stretch)
    values = array("f", [0.0]) * len(NAMES)
    features = Features(values, performance.stepping)
    rows, stepped_s = values * LEAD_IN_STEPS, [notes.onsets_s[0]] * LEAD_IN_STEPS
    end_s = performance.length_s * stretch
    for time_s in step_times(notes, features):
        if time_s > end_s:
            break
        features.step(time_s)
        rows += values
        stepped_s.append(time_s)
    table = np.frombuffer(rows, np.float32).reshape(-1, len(NAMES))
    times_s = np.array(stepped_s) / stretch
    read_s = _read_times(np.array(stepped_s), table, notes) / stretch
    targets = np.full((len(table), len(performance.curves)), np.nan, np.float32)
    for column, curve in enumerate(performance.curves):
        if curve:
            targets[:, column] = curve.at(read_s)
    targets[:LEAD_IN_STEPS] = targets[times_s < performance.known_from_s] = np.nan
    return Steps(table, targets, times_s, read_s)


def _read_times(stepped_s: Floats, table: Rows, notes: Notes) -> Floats:
    """When the curve has the value that each step should give.

    A value that was sent with a key may be stored just after it. A tick's value is reached by a
    glide, one tick later. No step is asked for what the next key will do.
    """
    struck = np.isin(stepped_s, notes.onsets_s)
    ahead_s = np.where(struck | (table[:, COLUMN["release"]] > 0), CHORD_S, TICK_S)
    keys_s = np.sort(np.concatenate([notes.onsets_s, notes.onsets_s + notes.lengths_s, [inf]]))
    next_key_s = keys_s[keys_s.searchsorted(stepped_s + CHORD_S * struck, "right")]
    latest_s = np.maximum(next_key_s - _SENT_AHEAD_S, stepped_s + CHORD_S * struck)
    return np.minimum(stepped_s + ahead_s, latest_s)
