"""A parameter's recorded curve against the song's beats, and the envelopes that fit it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from groove_models.middleman.place import Envelope
from groove_models.middleman.steps import Performance
from groove_models.recordings.timeline import Floats

type Mask = NDArray[np.bool_]

LONGEST_PHRASE_BARS = 32

# Cells in a beat: the finest that is not too many. 64ths and their triplets fall on the first,
# where a cell lasts under 3 ms, so that a short blip keeps its length.
_FINENESSES = (192, 48, 12)
_MOST_CELLS = 600_000
_COARSE_IN_A_BEAT = 12  # for a search, or an outline
_OUTLINE_BEATS = 4  # an outline passes over what lasts for under half of this
_SHORTER_IS_BETTER = 0.02  # of the variance: how much worse the shorter of two phrases may fit
SETTLED_S = 0.0013  # a jump that is drawn on a cell has happened by the time that cell is read
_HIDDEN_BY_HOLDING_OUT = 0.25
_FINEST = 1 / 16384


@dataclass(frozen=True)
class Cells:
    """Even steps of the clock, through each performance in turn. There are none with no clock."""

    numbers: NDArray[np.int64]  # counted from the song's first beat, so they repeat if it does
    times_s: Floats  # with the performances laid end to end
    values: Floats
    among_notes: Mask  # from a performance's first note to the end of its last
    in_a_beat: int
    bar_beats: float
    is_song: bool  # false if the clock ran freely, so that there is nowhere to replay a curve

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def beats(self) -> Floats:
        return self.numbers / self.in_a_beat

    @cached_property
    def _coarse(self) -> Mask:
        return self.numbers % max(self.in_a_beat // _COARSE_IN_A_BEAT, 1) == 0

    @classmethod
    def of(cls, performances: Sequence[Performance], starts_s: Floats, index: int) -> Cells:
        clocked = [
            (each, each.timeline, curve, start_s)
            for each, start_s in zip(performances, starts_s, strict=True)
            if each.timeline and (curve := each.curves[index])
        ]
        beats_in_all = sum(timeline.beats(each.end_s) for each, timeline, _, _ in clocked)
        in_a_beat = next((n for n in _FINENESSES if n * beats_in_all < _MOST_CELLS), 1)
        tables, bar_beats = [np.empty((4, 0))], 4.0
        for each, timeline, curve, start_s in clocked:
            beats = np.arange(timeline.beats(each.end_s) * in_a_beat) / in_a_beat
            times_s, first_s = timeline.seconds(beats) + SETTLED_S, each.notes.onsets_s[0]
            numbers = np.rint(timeline.song_beats(beats) * in_a_beat)
            among_notes = (times_s >= first_s) & (times_s <= each.notes.end_s)
            table = np.array([numbers, times_s + start_s, curve.at(times_s), among_notes])
            tables.append(table[:, ~np.isnan(numbers)])
            bar_beats = float(timeline.bar_length_beats(timeline.beats(first_s)))
        numbers, times_s, values, among = np.hstack(tables)
        is_song = all(timeline.is_song for _, timeline, _, _ in clocked[-1:])
        return cls(
            numbers.astype(np.int64), times_s, values, among > 0, in_a_beat, bar_beats, is_song
        )

    def best_phrase(self, values: Floats, used: Mask) -> tuple[float, float]:
        """The length in beats that best predicts each turn from the others, and its error."""
        used = used & self._coarse
        numbers, values = self.numbers[used], values[used]
        lengths_beats = self.bar_beats * np.arange(1, LONGEST_PHRASE_BARS + 1)
        errors = np.array(
            [_error_of_turns(numbers % self._count(b), values) for b in lengths_beats]
        )
        best = np.argmax(errors <= errors.min() + _SHORTER_IS_BETTER * values.var())
        return float(lengths_beats[best]), float(errors[best])

    def phrase(self, values: Floats, used: Mask, length_beats: float) -> Envelope:
        """The mean of its turns."""
        count = self._count(length_beats)
        numbers, means = _means(self.numbers[used] % count, values[used])
        turn = np.interp(np.arange(count + 1), numbers, means, period=count)
        return _envelope(np.linspace(0, length_beats, count + 1), turn, length_beats)

    def replay(self, values: Floats, ends: float | None = None) -> Envelope:
        """Exactly as recorded. Where a place was played twice, the later time wins."""
        numbers, latest = np.unique(self.numbers[::-1], return_index=True)
        values = values[::-1][latest]
        if ends is not None:
            numbers = np.concatenate([numbers[:1] - 1, numbers, numbers[-1:] + 1])
            values = np.concatenate([[ends], values, [ends]])
        return _envelope(numbers / self.in_a_beat, values)

    def outline(self, values: Floats, used: Mask) -> Envelope:
        """A running median, which keeps sweeps and jumps, and leaves out what single notes do."""
        used = used & self._coarse
        numbers, means = _means(self.numbers[used], values[used])
        half = min(_OUTLINE_BEATS * min(self.in_a_beat, _COARSE_IN_A_BEAT) // 2, len(means) - 1)
        # Near an end the window cannot be centred, so it is filled by carrying the slope on.
        middle = np.median(sliding_window_view(_carried_on(means, half), 2 * half + 1), axis=1)
        return _envelope(numbers / self.in_a_beat, middle)

    def _count(self, beats: float) -> int:
        return max(round(beats * self.in_a_beat), 1)


def _carried_on(values: Floats, count: int) -> Floats:
    def before(rest: Floats) -> Floats:
        near, far = np.median(rest[: count + 1]), np.median(rest[count : 2 * count + 1])
        return near + (near - far) * (0.5 + np.arange(count, 0, -1) / max(count, 1))

    return np.concatenate([before(values), values, before(values[::-1])[::-1]])


def _means(numbers: NDArray[np.int64], values: Floats) -> tuple[NDArray[np.int64], Floats]:
    distinct, group = np.unique(numbers, return_inverse=True)
    return distinct, np.bincount(group, values) / np.bincount(group)


def _error_of_turns(places: NDArray[np.int64], values: Floats) -> float:
    """The mean squared error of predicting each value from the others at its place.

    Holding stretches out leaves some places with no other turn. More than it can account for
    means that the phrase did not come round twice, and counts as unexplained.
    """
    others, variance = np.bincount(places)[places] - 1, float(values.var())
    sums, met = np.bincount(places, values)[places] - values, others > 0
    if not met.any() or (met_variance := values[met].var()) <= variance / 2:
        return variance
    missed = np.mean((values[met] - sums[met] / others[met]) ** 2) / met_variance
    unmet = max(1 - met.mean() - _HIDDEN_BY_HOLDING_OUT, 0)
    return float(variance * (missed * (1 - unmet) + unmet))


def _envelope(beats: Floats, values: Floats, period_beats: float = 0.0) -> Envelope:
    """Only the corners are kept."""
    corners = np.ones(len(beats), bool)
    corners[1:-1] = np.abs(np.diff(np.diff(values) / np.diff(beats))) > _FINEST / 16
    return Envelope(beats[corners], values[corners], period_beats)
