"""The clock that the performer sets. The followers of outside clocks build on it."""

from typing import TYPE_CHECKING

from groove_daemon.core.commands import PlayTempoMap
from groove_daemon.core.events import Midi
from groove_daemon.core.views.clock import Following

if TYPE_CHECKING:
    from groove_daemon.engine.rig import Rig

_UNHEARD_S = 0.00005  # a smaller correction is not worth moving every timer for


class ClockSource:
    def __init__(self, rig: Rig) -> None:
        self.rig = rig
        self.clock = rig.clock

    @property
    def leads(self) -> bool:
        """Whether the time is kept outside, so that the player is not followed."""
        return False

    def hear(self, event: Midi) -> None:
        """A real-time message or a Song Position."""

    def first_note(self, time_s: float, has_run: bool) -> None:
        """A note meant for `time_s` has come while the clock is stopped, or begins a phrase."""
        if not has_run:
            self.clock.start(time_s)

    def set_bpm(self, bpm: float) -> None:
        self.clock.set_tempo(self.rig.now_s, bpm)

    def tapped(self, bpm: float) -> None:
        """The taps are beats, so the last one falls on the nearest beat."""
        now_s = self.rig.now_s
        if self.clock.running:
            self.steer(now_s, bpm, round(self.clock.beat_at(now_s)))
        else:
            self.set_bpm(bpm)

    def run(self) -> None:
        self.downbeat()

    def downbeat(self) -> None:
        self.clock.start(self.rig.now_s)

    def stop(self) -> None:
        self.clock.stop(self.rig.now_s)

    def close(self) -> None:
        """Another source takes over."""

    def view(self) -> Following:
        return {"following": None, "lost": False, "peers": None}

    def steer(self, time_s: float, bpm: float, beat: float) -> None:
        """Lay the clock's line through this beat, or only take the tempo if it is stopped."""
        clock = self.clock
        behind = beat - clock.beat_at(time_s) if clock.running else 0.0
        # Catching up with more than a step would release a burst of them.
        if not -1 < behind < 1 / clock.grid.steps_per_beat:
            clock.set_tempo(time_s, bpm)
            clock.jump(time_s, beat)
        elif (abs(behind) + abs(bpm / clock.bpm - 1)) * 60 / bpm > _UNHEARD_S:
            clock.set_tempo(time_s, bpm, beat if clock.running else None)


class TempoMap(ClockSource):
    """A file's own tempo and metre, which no control and no playing may move."""

    def __init__(self, rig: Rig, tempo_map: PlayTempoMap) -> None:
        super().__init__(rig)
        clock = self.clock
        clock.bpm, clock.last_beat = tempo_map.tempos[0][2], tempo_map.last_beat
        for time_s, beat, bpm in tempo_map.tempos[1:]:
            rig.scheduler.at(time_s, clock.set_tempo, time_s, bpm, beat)
        for time_s, beat, beats_per_bar in tempo_map.metres:
            rig.scheduler.at(time_s, clock.set_metre, beats_per_bar, beat)
        rig.scheduler.at(rig.now_s, clock.start, rig.now_s, tempo_map.first_beat)

    @property
    def leads(self) -> bool:
        return True
