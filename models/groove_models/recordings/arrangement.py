"""What DAW projects have in common: clips that loop, and envelopes drawn against beats.

An envelope is an array of (time, value) rows joined by straight lines. Two rows at one time jump.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from groove_models.recordings.limits import Budget, Refused
from groove_models.recordings.recording import MidiSource
from groove_models.recordings.timeline import Floats, Timeline

NOTE_COLUMNS = 6
SLACK_BEATS = 1e-6  # projects hold triplets as rounded decimals
_TEMPO_STEP_BEATS = 0.25  # a tempo ramp becomes one tempo for each 16th


class Target(NamedTuple):
    """What an envelope moves."""

    name: str
    identity: str = ""  # the project's own, because two devices can share a name
    midi: MidiSource | None = None


@dataclass(frozen=True)
class Content:
    """Notes and envelopes.

    Notes are sorted rows of onset, length, pitch, velocity, channel, and the place of the note's
    expression in its project's list of them.
    """

    notes: Floats = field(default_factory=lambda: np.empty((0, NOTE_COLUMNS)))
    envelopes: dict[Target, Floats] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.notes) + sum(map(len, self.envelopes.values()))

    def retimed(self, time: Callable[[Floats], Floats]) -> Content:
        onsets, ends = time(self.notes[:, 0]), time(self.notes[:, 0] + self.notes[:, 1])
        return Content(
            np.column_stack([onsets, ends - onsets, self.notes[:, 2:]]),
            {
                target: np.column_stack([time(points[:, 0]), points[:, 1]])
                for target, points in self.envelopes.items()
            },
        )

    def window(self, start: float, end: float, at: float) -> Content:
        """What plays from `start` to `end`, moved to begin at `at`."""
        first, last = self.notes[:, 0].searchsorted([start - SLACK_BEATS, end - SLACK_BEATS])
        notes = self.notes[first:last].copy()
        notes[:, 1] = np.minimum(notes[:, 1], end - notes[:, 0])
        notes[:, 0] += at - start
        shift = np.array([at - start, 0])
        cuts = {key: _cut(points, start, end) + shift for key, points in self.envelopes.items()}
        return Content(notes, cuts)

    def repeated(self, count: int, period: float) -> Content:
        def tiled(rows: Floats) -> Floats:
            copies = np.tile(rows, (count, 1))
            copies[:, 0] += np.repeat(np.arange(count) * period, len(rows))
            return copies

        return Content(tiled(self.notes), {key: tiled(e) for key, e in self.envelopes.items()})


def table(rows: Iterable[Iterable[float]], columns: int) -> Floats:
    """Rows sorted by their first column, which is time."""
    array = np.array(list(rows), np.float64).reshape(-1, columns)
    if not np.isfinite(array).all():
        raise Refused("damaged: a time or a value is not a finite number")
    return array[np.argsort(array[:, 0], kind="stable")]


def held(points: Floats, holds: bool | Iterable[bool] = True) -> Floats:
    """Add the corners that make points hold their value until the next one."""
    at = np.flatnonzero(np.broadcast_to(np.array(holds), len(points))[:-1])
    return np.insert(points, at + 1, np.column_stack([points[at + 1, 0], points[at, 1]]), axis=0)


def normalised(values: Floats, low: float, high: float) -> Floats:
    """The place on a knob. Frequencies and gains, whose range spans decades, go by ratio."""
    low, high = min(low, high, values.min()), max(low, high, values.max())
    if low > 0 and high / low >= 200:
        return np.log(values / low) / math.log(high / low)
    return (values - low) / ((high - low) or 1)


def _cut(points: Floats, start: float, end: float) -> Floats:
    first, last = points[:, 0].searchsorted(start, "right"), points[:, 0].searchsorted(end)

    def edge(time: float, after: int) -> list[float]:
        (time_0, value_0), (time_1, value_1) = points[
            [max(after - 1, 0), min(after, len(points) - 1)]
        ]
        share = (time - time_0) / (time_1 - time_0) if time_1 > time_0 else 0
        return [time, value_0 + share * (value_1 - value_0)]

    return np.vstack([edge(start, int(first)), points[first:last], edge(end, int(last))])


def joined(parts: Iterable[Content]) -> Content:
    """An envelope holds its value between clips. Where two overlap, the earlier one wins."""
    notes = [np.empty((0, NOTE_COLUMNS))]
    pieces: dict[Target, list[Floats]] = defaultdict(list)
    for part in parts:
        notes.append(part.notes)
        for target, points in part.envelopes.items():
            pieces[target].append(points)
    envelopes = {}
    for target, unordered in pieces.items():
        first, *rest = sorted(unordered, key=lambda points: points[0, 0])
        chain = [first]
        for points in rest:
            end, value = chain[-1][-1]
            if points[-1, 0] > end:
                points = _cut(points, end, points[-1, 0]) if points[0, 0] < end else points
                chain += [np.array([[points[0, 0], value]]), points]
        envelopes[target] = np.vstack(chain)
    rows = np.vstack(notes)
    return Content(rows[np.argsort(rows[:, 0], kind="stable")], envelopes)


def played(
    content: Content,
    budget: Budget,
    *,
    at: float,
    length: float,
    start: float,
    loop: tuple[float, float] | None,
) -> Content:
    """A clip as it sounds: `length` of its content from `start`, round the loop if it has one."""
    if not len(content) or length <= 0:
        return Content()
    if length == math.inf or (loop and loop[1] <= loop[0]):
        raise Refused(f"the clip at {at:g} loops without end")
    if not all(map(math.isfinite, (at, length, start, *(loop or ())))):
        raise Refused("damaged: a clip's position is not a finite number")
    if loop is None or start + length <= loop[1] + SLACK_BEATS:
        result = content.window(start, start + length, at)
        budget.spend(len(result))
        return result
    period = loop[1] - loop[0]
    if start >= loop[1]:
        start = loop[0] + (start - loop[0]) % period
    lead_in = min(loop[1] - start, length)
    turns, remainder = divmod(length - lead_in, period)
    parts = [content.window(start, start + lead_in, at)]
    if turns:
        turn = content.window(*loop, at + lead_in)
        budget.spend(turns * max(len(turn), 1))
        parts.append(turn.repeated(int(turns), period))
    budget.spend(len(parts[0]))
    if remainder > SLACK_BEATS:
        parts.append(content.window(loop[0], loop[0] + remainder, at + length - remainder))
        budget.spend(len(parts[-1]))
    return joined(parts)


def timeline(tempo: Floats, bars: Iterable[tuple[float, float]], budget: Budget) -> Timeline:
    """From a tempo envelope in bpm, and (beat, beats in a bar) pairs."""
    bars = list(bars)
    if not (tempo[:, 1] >= 1).all() or not all(0 < length < math.inf for _, length in bars):
        raise Refused("damaged: a tempo or a time signature is not above zero")
    steps = [(0.0, tempo[0, 1])]
    for (start, bpm), (end, next_bpm) in zip(tempo[:-1].tolist(), tempo[1:].tolist(), strict=True):
        start = max(start, 0)
        if bpm != next_bpm and end > start:
            count = math.ceil((end - start) / _TEMPO_STEP_BEATS)
            budget.spend(4 * count)  # each costs as much to build as several notes
            shares = np.arange(count) / count
            bpms = bpm + (next_bpm - bpm) * (shares + 0.5 / count)
            steps += zip(start + (end - start) * shares, bpms, strict=True)
        steps.append((end, next_bpm))
    return Timeline(steps, bars)
