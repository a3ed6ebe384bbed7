"""When the clock's beats fell, kept so that a file can later be written on its bar lines."""

import math
from array import array
from typing import NamedTuple

from groove_daemon.core.timeline import Timeline

_SAME_BEAT = 0.3  # in beats: two that fall closer than this are one


class ClockBeat(NamedTuple):
    time_s: float
    beat_in_bar: float  # 0 is a bar line
    beats_per_bar: float
    bpm: float
    song_beat: float = 0.0  # the clock's own count


_FIELDS = len(ClockBeat._fields)


def is_same_beat(first: ClockBeat, second: ClockBeat) -> bool:
    """True also if the second is earlier, which shows that the clock was moved."""
    return (second.time_s - first.time_s) * max(first.bpm, second.bpm) / 60 < _SAME_BEAT


class BeatLog:
    """The beats are kept as plain numbers, which the garbage collector does not walk."""

    def __init__(self, kept_s: float = math.inf) -> None:
        self._kept_s = kept_s
        self._numbers = array("d")

    def look(self, clock: Timeline, now_s: float) -> None:
        """Note the beat that the clock passed last. Looking ten times a second misses none."""
        if not clock.running:
            return
        bars = clock.bar_at(clock.beat_at(now_s)) + 1e-9
        beat_in_bar = math.floor(bars % 1 * clock.beats_per_bar)
        count, numbers = clock.beat_of_bar(math.floor(bars)) + beat_in_bar, self._numbers
        beat = ClockBeat(clock.time_at(count), beat_in_bar, clock.beats_per_bar, clock.bpm, count)
        if numbers:
            last = ClockBeat(*numbers[-_FIELDS:])
            if last.beat_in_bar == beat_in_bar and is_same_beat(last, beat):
                return
        numbers.extend(beat)
        while numbers and numbers[0] < now_s - self._kept_s:
            del numbers[:_FIELDS]

    def copy(self) -> BeatLog:
        copy = BeatLog(self._kept_s)
        copy._numbers = self._numbers[:]
        return copy

    def beats(self) -> list[ClockBeat]:
        starts = range(0, len(self._numbers), _FIELDS)
        return [ClockBeat(*self._numbers[at : at + _FIELDS]) for at in starts]
