"""Following MIDI clock: one input leads, its ticks are counted, and `TickLine` smooths them."""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import TYPE_CHECKING

from groove_daemon.core.events import Midi
from groove_daemon.core.midi import CONTINUE, SONG_POSITION, START, STOP, TICK
from groove_daemon.core.views.clock import Following
from groove_daemon.engine.clock.source import ClockSource
from groove_daemon.engine.clock.tick_line import TICKS_PER_BEAT, TickLine
from groove_daemon.engine.scheduler import Timer

if TYPE_CHECKING:
    from groove_daemon.engine.rig import Rig

TICKS_PER_16TH = 6  # Song Position counts 16ths, whatever the grid

_GONE_S = 0.5  # four ticks at 20 bpm
_PAUSED_TICKS = 3  # a longer gap before a Start says nothing about the tempo
_BUNCHED_S = 0.003
_TICKS_TO_TRUST = 6  # of a clock that came with no Start: a stray tick must not set the tempo
_SAME_START_S = 0.1  # a DAW's first note can come this long before its Start


@dataclass
class _OtherClock:
    """What a clock that does not lead has said, in case it has to take over."""

    playing: bool = False
    song_tick: int = 0

    def hear(self, data: bytes) -> None:
        if data[0] == TICK:
            self.song_tick += self.playing
        elif data[0] == SONG_POSITION:
            self.song_tick = _song_tick(data)
        else:
            self.playing = data[0] != STOP
            if data[0] == START:
                self.song_tick = 0


def _song_tick(song_position: bytes) -> int:
    return (song_position[2] << 7 | song_position[1]) * TICKS_PER_16TH


class MidiFollower(ClockSource):
    """Follows the input `only`, or else any. While no ticks come, it is the internal clock."""

    def __init__(self, rig: Rig, only: str | None) -> None:
        super().__init__(rig)
        self._only = only
        self._leader: str | None = None
        self._line: TickLine | None = None
        self._heard_s = self._tick_s = self._first_note_s = -math.inf
        self._watchdog: Timer | None = None
        self._lost = False
        self._playing: bool | None = None  # what the leader last said, if it has
        self._song_tick = 0  # the leader's position at its next tick
        self._our_tick = 0  # our position at its last one
        self._starting = self._moving = False  # the next tick carries out what was announced
        self._placed = False  # whether an announcement placed this line's first tick
        self._in_backlog = False
        self._others: defaultdict[str, _OtherClock] = defaultdict(_OtherClock)

    @property
    def leads(self) -> bool:
        return self._ticking or self._starting

    def is_outside_clock(self, input: str) -> bool:
        """Whether this input is known to carry someone else's clock, and not ours coming back."""
        if input == self._leader:
            return bool(self._playing or self._ticking)
        return self._others[input].playing

    def hear(self, event: Midi) -> None:
        time_s, input, data = event
        if data[0] not in (TICK, START, CONTINUE, STOP, SONG_POSITION):
            return
        if not self._leads(input, data[0], time_s):
            self._others[input].hear(data)
            return
        self._heard_s = time_s
        if data[0] == TICK:
            self._tick(time_s)
        elif data[0] == SONG_POSITION:
            self._song_tick = _song_tick(data)
            self._moving = True
        elif data[0] == STOP:
            self._playing = self._starting = False
            self.clock.stop(time_s)
        else:
            self._playing = self._starting = True
            if data[0] == START:
                self._song_tick = 0

    def first_note(self, time_s: float, has_run: bool) -> None:
        if self._starting:  # it has overtaken the first tick, on another port
            self.clock.start(time_s, self._song_tick / TICKS_PER_BEAT)
        elif has_run:
            return
        elif self._ticking:
            # With no Stop heard, these may be the ticks of a song that began before we did.
            if self._playing is None:
                self._start_near(time_s, 1)
        elif not self._only:
            self.clock.start(time_s)
        self._first_note_s = time_s

    def set_bpm(self, bpm: float) -> None:
        if self._ticking:
            self.rig.warn("clock led", f"the tempo follows the MIDI clock on {self._leader!r}")
        else:
            super().set_bpm(bpm)

    def tapped(self, bpm: float) -> None:
        if self._ticking:
            self.set_bpm(bpm)
        else:
            super().tapped(bpm)

    def downbeat(self) -> None:
        self._lost = False
        if self._ticking:  # a button press is less exact than the ticks, so round it to them
            on_grid = self.clock.running or self._playing
            self._start_near(self.rig.now_s, TICKS_PER_16TH if on_grid else 1)
        else:
            super().downbeat()

    def stop(self) -> None:
        self._lost = self._starting = False
        super().stop()

    def close(self) -> None:
        if self._watchdog:
            self._watchdog.cancel()

    def view(self) -> Following:
        following = self._leader if self._ticking else None
        return super().view() | {"following": following, "lost": self._lost}

    @property
    def _ticking(self) -> bool:
        return self.rig.now_s - self._tick_s < _GONE_S

    def _leads(self, input: str, status: int, time_s: float) -> bool:
        """Any clock replaces a silent leader, and one that plays replaces a stopped leader."""
        if input == self._leader:
            return True
        silent = time_s - self._heard_s >= _GONE_S
        other = self._others[input]
        plays = status in (START, CONTINUE, SONG_POSITION) or (status == TICK and other.playing)
        outbid = plays and not self._playing
        if self._only not in (None, input) or not (silent or outbid):
            return False
        self._leader, self._line, self._tick_s = input, None, -math.inf
        self._playing, self._song_tick = other.playing or None, other.song_tick
        self._starting, self._moving = other.playing and not self.clock.running, False
        del self._others[input]
        return True

    def _tick(self, time_s: float) -> None:
        clock = self.clock
        announced = self._starting or (self._moving and clock.running)
        line = self._fit(time_s, announced)
        if announced:
            self._our_tick = self._song_tick
            self._carry_out(line)
        elif line.ticks == 1:  # our own count has gone on meanwhile: lock to it
            self._our_tick = round(clock.beat_at(time_s) * TICKS_PER_BEAT)
            if self._playing and clock.running:
                self._song_tick = self._our_tick
        else:
            self._our_tick += 1
            if self._placed or line.ticks >= _TICKS_TO_TRUST:
                self.steer(line.time_s, line.bpm, self._our_tick / TICKS_PER_BEAT)
        if self._playing or (self._playing is None and clock.running):
            self._song_tick += 1
        self._starting = self._moving = self._lost = False
        if not self._watchdog:
            self._watchdog = self.rig.scheduler.at(time_s + _GONE_S, self._check_alive)

    def _fit(self, time_s: float, announced: bool) -> TickLine:
        line, gap_s, self._tick_s = self._line, time_s - self._tick_s, time_s
        # After a stall, what queued up comes all at once, and only the tick after it is on time.
        was_in_backlog = self._in_backlog
        self._in_backlog = (
            bool(line and line.ticks == 1 and not self._placed) and gap_s < _BUNCHED_S
        )
        longest_s = _PAUSED_TICKS * 60 / TICKS_PER_BEAT / self.clock.bpm if announced else _GONE_S
        if not line or gap_s >= longest_s or was_in_backlog or self._in_backlog:
            line = self._line = TickLine(time_s, self.clock.bpm)
            self._placed = announced
        else:
            line.hear(time_s, announced=announced)
        return line

    def _carry_out(self, line: TickLine) -> None:
        clock, beat = self.clock, self._our_tick / TICKS_PER_BEAT
        error_s = abs(clock.time_at(beat) - line.time_s) if clock.running else math.inf
        begun = abs(line.time_s - self._first_note_s) < _SAME_START_S
        if error_s < (_SAME_START_S if begun else clock.step_s / 2):  # we are there already
            self.steer(line.time_s, line.bpm, beat)
        elif self._starting:
            clock.start(line.time_s, beat)
        else:
            clock.jump(line.time_s, beat)

    def _start_near(self, time_s: float, every_ticks: int) -> None:
        """Make beat one of the leader's nearest tick, among those `every_ticks` apart."""
        assert self._line
        tick_s = 60 / TICKS_PER_BEAT / self._line.bpm
        ticks_now = self._our_tick + (time_s - self._line.time_s) / tick_s
        self._our_tick -= round(ticks_now / every_ticks) * every_ticks
        self.clock.start(self._line.time_s - self._our_tick * tick_s)

    def _check_alive(self) -> None:
        self._watchdog = None
        if self.rig.now_s < (gone_s := self._tick_s + _GONE_S):
            self._watchdog = self.rig.scheduler.at(gone_s, self._check_alive)
        elif self.clock.running and self._line and self._line.ticks >= _TICKS_TO_TRUST:
            self._lost = True
            text = f"the MIDI clock on {self._leader!r} has gone"
            self.rig.warn("clock lost", f"{text}; playing on at {self.clock.bpm:.1f} bpm")
