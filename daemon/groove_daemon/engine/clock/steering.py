"""Bringing the clock onto the player's beat, so that it never runs backwards or repeats a step."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from groove_daemon.engine.scheduler import Timer
from groove_models.follower.reading import Line

if TYPE_CHECKING:
    from groove_daemon.engine.rig import Rig

_CATCH_UP_BEATS = 0.5
_MOST_SLOWED, _MOST_HURRIED = 0.6, 1.0  # as shares of the tempo
_UNHEARD_BEATS = 0.001
_JUMP_AT = 0.375  # of a beat: between two steps, and far from the click


class Steering:
    """Part of a beat is made up by bending the tempo for a moment. Whole beats are jumped over.

    `on_arrival` is called when the clock has come onto the line.
    """

    def __init__(self, rig: Rig, on_arrival: Callable[[], None]) -> None:
        self.moving = False  # true while a change of the clock is this one's doing
        self._rig, self._clock, self._on_arrival = rig, rig.clock, on_arrival
        self._timers: list[Timer] = []

    def behind_beats(self, line: Line) -> float:
        """How far the clock is from the line's place in the bar, by the shorter way round."""
        clock, now_s = self._clock, self._rig.now_s
        # The network knows only bars of whole beats. In 7/8 it gives the 8ths, and we count them.
        bar = 0.5 if clock.beats_per_bar % 1 else clock.beats_per_bar
        behind = line.beat_at(now_s) - (clock.beat_at(now_s) - clock.bar_line_beat)
        return (behind + bar / 2) % bar - bar / 2

    def towards(self, line: Line, jump_beats: int) -> None:
        self.cancel()
        clock, rig = self._clock, self._rig
        behind = self.behind_beats(line) - jump_beats
        if abs(behind) > _UNHEARD_BEATS:
            beats = max(_CATCH_UP_BEATS, -behind / _MOST_SLOWED, behind / _MOST_HURRIED)
            self._move(clock.set_tempo, rig.now_s, line.bpm * (1 + behind / beats))
            self._at(rig.now_s + beats / line.rate, self._arrive, line.bpm)
        elif abs(line.bpm - clock.bpm) > 1e-6:
            self._move(clock.set_tempo, rig.now_s, line.bpm)
        if jump_beats:
            beat = math.ceil(clock.beat_at(rig.now_s) - _JUMP_AT) + _JUMP_AT
            self._at(clock.time_at(beat), self._jump, jump_beats % clock.beats_per_bar)

    def settle(self, bpm: float) -> None:
        """Give up catching up."""
        if any(timer.callback for timer in self._timers):
            self._move(self._clock.set_tempo, self._rig.now_s, bpm)
        self.cancel()

    def cancel(self) -> None:
        while self._timers:
            self._timers.pop().cancel()

    def _at(self, due_s: float, callback: Callable[[float], None], value: float) -> None:
        self._timers.append(self._rig.scheduler.at(due_s, callback, value))

    def _arrive(self, bpm: float) -> None:
        self._move(self._clock.set_tempo, self._rig.now_s, bpm)
        self._on_arrival()

    def _jump(self, beats: float) -> None:
        now_s = self._rig.now_s
        self._move(self._clock.jump, now_s, self._clock.beat_at(now_s) + beats)
        self._on_arrival()

    def _move(self, change: Callable[..., None], *args: Any) -> None:
        self.moving = True
        try:
            change(*args)
        finally:
            self.moving = False
