"""Where beats and bars fall in time. A beat is always a quarter note."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]

DEFAULT_BPM = 120.0
_BAR_LINE_SLACK = 1e-9  # of a bar, so that rounding cannot put a downbeat in the bar before


def _changes(pairs: Iterable[tuple[float, float]], default: float) -> Floats:
    """Sorted beats and values, starting at beat 0. Of two on one beat, the later wins."""
    latest = {0.0: default} | {max(beat, 0.0): value for beat, value in pairs}
    return np.array(sorted(latest.items()), np.float64).T.copy()


def _section(starts: Floats, position: float | Floats) -> np.intp | NDArray[np.intp]:
    return starts[1:].searchsorted(position, "right")


class Timeline:
    """Built from (beat, bpm) and (beat, beats in a bar) pairs, each held until the next.

    A take from the stage also has `positions`: pairs of a beat of its own and the beat of the song
    that the clock had reached then, which is NaN where the clock had stopped. `is_song` is false
    if that clock was running freely, so that none of those beats will come again.
    """

    def __init__(
        self,
        tempos: Iterable[tuple[float, float]] = (),
        bars: Iterable[tuple[float, float]] = (),
        positions: Iterable[tuple[float, float]] = (),
        *,
        is_song: bool = True,
    ) -> None:
        self.is_song = is_song
        self.tempo_beats, self.tempos_bpm = _changes(tempos, DEFAULT_BPM)
        self._beat_s = 60 / self.tempos_bpm
        self._tempo_s = np.append(0, np.cumsum(np.diff(self.tempo_beats) * self._beat_s[:-1]))
        self.meter_beats, self.bar_lengths_beats = _changes(bars, 4.0)
        positions = sorted(positions, key=lambda pair: pair[0])
        at_start = positions[0][1] - positions[0][0] if positions else 0.0
        self._position_beats, self._positions = _changes(positions, at_start)

    def seconds[Times: (float, Floats)](self, beats: Times) -> Times:
        at = _section(self.tempo_beats, beats)
        return self._tempo_s[at] + (beats - self.tempo_beats[at]) * self._beat_s[at]

    def beats[Times: (float, Floats)](self, seconds: Times) -> Times:
        at = _section(self._tempo_s, seconds)
        return self.tempo_beats[at] + (seconds - self._tempo_s[at]) / self._beat_s[at]

    def song_beats[Times: (float, Floats)](self, beats: Times) -> Times:
        at = _section(self._position_beats, beats)
        return self._positions[at] + beats - self._position_beats[at]

    def bar_length_beats[Times: (float, Floats)](self, beats: Times) -> Times:
        return self.bar_lengths_beats[_section(self.meter_beats, beats)]

    def bpm[Times: (float, Floats)](self, seconds: Times) -> Times:
        return self.tempos_bpm[_section(self._tempo_s, seconds)]

    def bar_phase[Times: (float, Floats)](self, seconds: Times) -> Times:
        """The place in the bar, from 0 up to 1. A change of signature starts a new bar."""
        beats = self.beats(seconds)
        at = _section(self.meter_beats, beats)
        bars = (beats - self.meter_beats[at]) / self.bar_lengths_beats[at]
        return np.maximum(bars - np.floor(bars + _BAR_LINE_SLACK), 0)
