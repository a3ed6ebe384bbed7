"""When each step's onset sounds. A step that is open can change until the moment that it does."""

import math
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from groove_daemon.core.grid import STEPS_PER_BEAT
from groove_daemon.engine.rig import Rig
from groove_daemon.engine.scheduler import Timer
from groove_models.streams.request import SILENCE, Streams

_TOO_LATE_S = 0.015
_OPEN_STEPS = 8  # the band's delay can hold a step back past several more

# The groove gives each kit drum its own moment. Targets that play the same one, or none, are struck
# together.
type Drum = int | None
type Roll = tuple[tuple[float, int], ...]  # each stroke's offset and velocity


@dataclass(slots=True)
class _Step:
    opened_s: float
    plain_s: float  # its time on the clock, without swing, feel or delay
    waiting: list[Drum]
    timers: dict[Drum, Timer] = field(default_factory=dict)


class Sequencer:
    """`strike` is given the streams, a place, a drum and a share of that place's velocity."""

    def __init__(
        self,
        rig: Rig,
        drums: Iterable[Drum],
        strike: Callable[[Streams, int, Drum, float], None],
        roll_at: Callable[[int], Roll],
    ) -> None:
        self._rig, self._strike, self._roll_at = rig, strike, roll_at
        self._drums = list(dict.fromkeys(drums))
        self._streams = SILENCE
        self._open: dict[int, _Step] = {}
        self._trailing: deque[Timer] = deque(maxlen=64)  # a roll's later strokes, and the like
        self._struck: deque[tuple[int, float]] = deque(maxlen=_OPEN_STEPS)
        self._left_open: list[int] = []

    def take_over(self, other: Sequencer) -> None:
        """After a reload or a change of song, no step is lost and none sounds again."""
        self._struck = other._struck
        for step in other._left_open:
            self.open(step)

    def open(self, step: int) -> None:
        rig = self._rig
        self._open.pop(step - _OPEN_STEPS, None)
        # A DAW's loop lands on a downbeat that may just have sounded, early, from the other side.
        place, plain_s = self._place_and_time(step)
        near_s = rig.clock.step_s / 2
        repeated = any(place == each and abs(plain_s - s) < near_s for each, s in self._struck)
        if not repeated and step not in self._open:
            self._open[step] = _Step(rig.now_s, plain_s, list(self._drums))
            self.plan_step(step)

    def plan(self, streams: Streams | None = None) -> None:
        self._streams = streams or self._streams
        for step in list(self._open):
            self.plan_step(step)

    def plan_step(self, step: int) -> None:
        if not (entry := self._open.get(step)):
            return
        rig, streams = self._rig, self._streams
        place = rig.clock.cycle_step(step)
        while entry.timers:
            entry.timers.popitem()[1].cancel()
        if not streams.hits[place]:
            if rig.now_s > entry.plain_s + rig.band.delay_s + rig.clock.step_s / 2:
                del self._open[step]
            return
        timing = rig.controls["streams.microtiming"]
        roll = self._roll_at(place) if timing else ()
        for drum in entry.waiting:
            if roll:
                moments_s = rig.band.roll_s(step, drum, [offset for offset, _ in roll])
            else:
                moments_s = [rig.band.moment_s(step, drum, streams.offsets[place] * timing)]
            due_s = max(moments_s[0], entry.opened_s)
            if due_s > rig.now_s - _TOO_LATE_S:
                arguments = (streams, step, place, drum, roll, moments_s)
                entry.timers[drum] = rig.scheduler.at(due_s, self._sound, *arguments, precise=True)
        if not entry.timers:
            del self._open[step]

    def next_due_s(self) -> float:
        """When a step is next heard, or would be. Infinite if no open step is still to come."""
        rig = self._rig
        times_s = [entry.plain_s + rig.band.delay_s for entry in self._open.values()]
        times_s += [t.due_s for entry in self._open.values() for t in entry.timers.values()]
        return min((time_s for time_s in times_s if time_s >= rig.now_s), default=math.inf)

    def jumped(self) -> None:
        """Steps that the clock had passed, and that the band's delay held back, still sound."""
        passed_s = self._rig.now_s - self._rig.clock.step_s / 2
        for entry in self._open.values():
            for timer in entry.timers.values():
                self._trailing.append(timer) if entry.plain_s < passed_s else timer.cancel()
        self._open.clear()

    def cancel(self) -> None:
        self._left_open = list(self._open)
        self.jumped()
        while self._trailing:
            self._trailing.pop().cancel()

    def _sound(
        self,
        streams: Streams,
        step: int,
        place: int,
        drum: Drum,
        roll: Roll,
        moments_s: list[float],
    ) -> None:
        if (entry := self._open.get(step)) and entry.timers.pop(drum, None):
            entry.waiting.remove(drum)
            if not entry.waiting:
                del self._open[step]
            if (struck := self._place_and_time(step)) not in self._struck:
                self._struck.append(struck)
        loudest = max((velocity for _, velocity in roll), default=1)
        shares = [velocity / loudest for _, velocity in roll] or [1.0]
        for due_s, share in zip(moments_s[1:], shares[1:], strict=True):
            arguments = (streams, place, drum, share)
            self._trailing.append(
                self._rig.scheduler.at(due_s, self._strike, *arguments, precise=True)
            )
        self._strike(streams, place, drum, shares[0])

    def _place_and_time(self, step: int) -> tuple[int, float]:
        clock = self._rig.clock
        bar_steps = max(round(clock.beats_per_bar * STEPS_PER_BEAT), 1)
        return clock.cycle_step(step) % bar_steps, clock.time_at(step / STEPS_PER_BEAT)
