"""Following an Ableton Link session. The driver reports it, and carries out our requests."""

import math
from typing import TYPE_CHECKING

from groove_daemon.core.commands import LinkSession
from groove_daemon.core.events import LinkRequested
from groove_daemon.core.views.clock import Following
from groove_daemon.engine.clock.source import ClockSource
from groove_daemon.engine.scheduler import Timer

if TYPE_CHECKING:
    from groove_daemon.engine.rig import Rig

_JUST_PASSED_S = 0.05  # news of a start on the bar line reaches us a little after it


class LinkFollower(ClockSource):
    def __init__(self, rig: Rig) -> None:
        super().__init__(rig)
        self._session: LinkSession | None = None
        self._beat_one = 0.0  # in the session's beats
        self._launch: Timer | None = None

    @property
    def leads(self) -> bool:
        return True

    def hear_session(self, session: LinkSession) -> None:
        before, self._session = self._session, session
        if before is None and self.clock.running:
            bars = self.clock.bar_at(self.clock.beat_at(session.time_s))
            self._beat_one = self._bar_line(round(self._bars_at(session.time_s) - bars))
        self.steer(session.time_s, session.bpm, session.beat - self._beat_one)
        was_playing = bool(before and before.playing)
        if was_playing and not session.playing:
            self.close()
            super().stop()
        elif self._launch or (session.playing and not was_playing):
            self._start_on_a_bar()

    def first_note(self, time_s: float, has_run: bool) -> None:
        """Join the session's current bar, without starting the other peers."""
        if has_run or not self._session:
            super().first_note(time_s, has_run)
        elif not self._launch:
            self._start(self._bar_line(math.floor(self._bars_at(time_s + self.clock.step_s / 2))))

    def set_bpm(self, bpm: float) -> None:
        super().set_bpm(bpm)
        self.rig.out.append(LinkRequested(self.rig.now_s, "tempo", bpm))

    def tapped(self, bpm: float) -> None:
        self.set_bpm(bpm)

    def run(self) -> None:
        self.rig.out.append(LinkRequested(self.rig.now_s, "playing", True))
        if self._session:
            self._start_on_a_bar()
        else:
            super().run()

    def downbeat(self) -> None:
        if self._session:
            steps = round(self._session.beat_at(self.rig.now_s) * self.clock.grid.steps_per_beat)
            self._start(steps / self.clock.grid.steps_per_beat)
        else:
            super().downbeat()

    def stop(self) -> None:
        if self.clock.running or self._launch:  # a starting value of 0 must not stop the band
            self.rig.out.append(LinkRequested(self.rig.now_s, "playing", False))
        self.close()
        super().stop()

    def close(self) -> None:
        if self._launch:
            self._launch.cancel()
        self._launch = None

    def view(self) -> Following:
        peers = self._session.peers if self._session else 0
        return super().view() | {"following": "link", "peers": peers}

    def _bars_at(self, time_s: float) -> float:
        assert self._session
        return self._session.beat_at(time_s) / self.clock.beats_per_bar

    def _bar_line(self, bar: int) -> float:
        return bar * self.clock.beats_per_bar

    def _start_on_a_bar(self) -> None:
        assert self._session
        self.close()
        beat = self._bar_line(math.ceil(self._bars_at(self.rig.now_s - _JUST_PASSED_S)))
        if not (self.clock.running and beat == self._beat_one):
            due_s = self._session.time_at(beat)
            self._launch = self.rig.scheduler.at(due_s, self._start, beat, precise=True)

    def _start(self, beat_one: float) -> None:
        assert self._session
        self.close()
        self._beat_one = beat_one
        self.clock.start(self._session.time_at(beat_one))
