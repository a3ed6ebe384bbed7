"""MIDI clock out."""

import math
from typing import TYPE_CHECKING

from groove_daemon.core.events import Midi
from groove_daemon.core.midi import CONTINUE, SONG_POSITION, START, STOP, TICK
from groove_daemon.engine.clock.clock import Change
from groove_daemon.engine.clock.midi_follower import TICKS_PER_16TH
from groove_daemon.engine.clock.tick_line import TICKS_PER_BEAT
from groove_daemon.engine.scheduler import Timer

if TYPE_CHECKING:
    from groove_daemon.engine.rig import Rig

_SONG_STEPS = 2**14  # all that Song Position can say
_JUST_MISSED_S = 0.03
_ECHO_S = 0.15
_TICK = bytes((TICK,))


class MidiClockOut:
    """Ticks go on while the clock is stopped, so that a device knows the tempo before Start."""

    def __init__(self, rig: Rig, outputs: tuple[str, ...], early_s: float) -> None:
        self._rig, self._outputs, self._early_s = rig, outputs, early_s
        self._timer: Timer | None = None
        self._next_tick = 0
        self._playing = False  # what the devices have been told
        self._sent_s: dict[bytes, float] = {}
        self.on_clock(Change.JUMP)

    def on_clock(self, change: Change) -> None:
        clock = self._rig.clock
        if change in (Change.START, Change.JUMP, Change.STOP):
            self.close()
            # Song Position counts 16ths, so the devices come in on one.
            beat = clock.beat_at(self._rig.now_s - min(_JUST_MISSED_S, clock.step_s / 2))
            self._next_tick = math.ceil(beat * (TICKS_PER_BEAT // TICKS_PER_16TH)) * TICKS_PER_16TH
        if clock.running or not self._timer:
            self._arm()

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None
        if self._playing:
            self._playing = False
            self._announce(STOP)

    def just_sent(self, event: Midi) -> bool:
        """Whether this Start, Stop, Continue or Song Position may be ours, coming back."""
        delay_s = max(self._rig.ledger.delays_s.get(output, 0) for output in self._outputs)
        return event.time_s - self._sent_s.get(event.data[:1], -math.inf) < delay_s + _ECHO_S

    def _arm(self) -> None:
        rig, clock = self._rig, self._rig.clock
        if self._timer:
            self._timer.cancel()
        if clock.running:
            # A start cannot be foreseen, so an early clock sends its first ticks at once.
            due_s = clock.time_at(self._next_tick / TICKS_PER_BEAT) - self._early_s
        else:
            due_s = rig.now_s + 60 / clock.bpm / TICKS_PER_BEAT
        self._timer = rig.scheduler.at(due_s, self._tick, precise=clock.running)

    def _tick(self) -> None:
        if self._rig.clock.running and not self._playing:
            self._playing = True
            if step := self._next_tick // TICKS_PER_16TH % _SONG_STEPS:
                self._announce(SONG_POSITION, step & 127, step >> 7)
            self._announce(CONTINUE if step else START)
        self._send(_TICK)
        self._next_tick += 1
        self._arm()

    def _announce(self, *data: int) -> None:
        self._sent_s[bytes(data[:1])] = self._rig.now_s
        self._send(bytes(data))

    def _send(self, data: bytes) -> None:
        for output in self._outputs:
            self._rig.ledger.send(output, data, precise=self._playing)
