"""Who sets the clock: its controls, the first note, the playing, or an outside clock."""

from dataclasses import replace
from typing import Any

from groove_daemon.core.commands import LinkSession, PlayTempoMap
from groove_daemon.core.controls import CONTROLS
from groove_daemon.core.events import Beat, Midi
from groove_daemon.core.grid import STEPS_PER_BEAT
from groove_daemon.core.midi import TICK
from groove_daemon.core.views.clock import ClockSourceView
from groove_daemon.engine.clock.click import Click
from groove_daemon.engine.clock.clock import Change
from groove_daemon.engine.clock.link_follower import LinkFollower
from groove_daemon.engine.clock.midi_follower import MidiFollower
from groove_daemon.engine.clock.midi_out import MidiClockOut
from groove_daemon.engine.clock.player_follower import PlayerFollower
from groove_daemon.engine.clock.source import ClockSource, TempoMap
from groove_daemon.engine.clock.taps import Taps
from groove_daemon.engine.part import Part
from groove_daemon.profile.clock import AUTO, FROM_FILE, INTERNAL, LINK, ClockSection

_BPM = CONTROLS["clock.bpm"]
_SHOWN_BPM_SLACK = 0.07  # a followed tempo trembles in its last digit


class Transport(Part):
    """With the source `file`, `render` gives a tempo map, or the playing is followed."""

    name = "clock"
    section: ClockSection
    _source: ClockSource
    follower: PlayerFollower
    _has_run = False
    _out: MidiClockOut | None = None

    def start(self, previous: Transport | None) -> None:
        rig = self.rig
        self._taps = Taps()
        self._has_run = bool(previous and previous._has_run)
        if previous and previous.section.source == self.section.source:
            self._source = previous._source
        else:
            if previous:
                previous._source.close()
            self._source = self._new_source()
        self.follower = previous.follower if previous else PlayerFollower(self._source)
        self.follower.source = self._source
        section = self.section
        if rig.from_file and section.beats_per_bar != rig.clock.beats_per_bar:
            rig.clock.set_metre(section.beats_per_bar)
        if section.out:
            self._out = MidiClockOut(rig, section.out, section.out_early_ms / 1000)
        self._click = Click(rig, section.click) if section.click else None
        rig.pulse(self, self._on_step, precise=bool(self._click))

    def stop(self) -> None:
        if self._out:
            self._out.close()
        self._out = None

    @property
    def is_led(self) -> bool:
        """Whether the tempo is someone else's."""
        shown = self._source.view()
        return bool(shown["following"]) and shown["peers"] != 0

    @property
    def awaits_first_note(self) -> bool:
        return not self.rig.clock.running or self.rig.now_s >= self.follower.new_phrase_s

    def first_note(self, event: Midi) -> None:
        """A note is about to be routed, and the clock is stopped or the playing has paused."""
        rig, follower = self.rig, self.follower
        meant_s = event.time_s + rig.early_s.get(event.port, 0.0)
        if follower.begins_phrase(event):
            self._source.first_note(meant_s, has_run=False)
            if rig.clock.running:
                follower.begin_phrase(meant_s)
        elif not rig.clock.running:
            new_phrase_s = follower.new_phrase_s
            self._source.first_note(meant_s, self._has_run)
            if rig.controls["clock.follow"] and not rig.from_file:
                self._follow(on=True)
            if follower.active:  # keys have started it, and the drums will say where beat one is
                follower.new_phrase_s = new_phrase_s

    def hear(self, event: Midi) -> None:
        """A real-time message or a Song Position."""
        if not self._may_be_our_own(event):
            self._source.hear(event)

    def hear_link(self, session: LinkSession) -> None:
        if isinstance(self._source, LinkFollower):
            early_s = self.section.link_early_ms / 1000
            self._source.hear_session(replace(session, time_s=session.time_s - early_s))

    def play_tempo_map(self, tempo_map: PlayTempoMap) -> None:
        self._source = self.follower.source = TempoMap(self.rig, tempo_map)

    def on_control(self, name: str, value: Any) -> None:
        if not name.startswith("clock."):
            return
        if name == "clock.follow":
            self._follow(value)
        elif self.section.source != FROM_FILE:
            self._carry_out(name, value)
        self._show()

    def on_clock(self, change: Change) -> None:
        self._has_run |= self.rig.clock.running
        self.follower.on_clock(change)
        if self._out:
            self._out.on_clock(change)
        self._show()

    def view(self) -> ClockSourceView:
        return {
            "source": self.section.source,
            **self._source.view(),
            "confidence": self.follower.confidence,
            "sure": self.rig.clock.sure,
            "click": bool(self._click and self._click.sounds),
        }

    def _follow(self, on: bool) -> None:
        if not on:
            self.follower.let_go()
        elif not self.follower.listener:
            self.rig.warn("clock follow", "there are no drums to follow: give the clock a `from`")

    def _carry_out(self, name: str, value: Any) -> None:
        source, follower = self._source, self.follower
        match name:
            case "clock.bpm":
                source.set_bpm(value)
            case "clock.halve" | "clock.double":
                bpm = follower.bpm * (2 if name == "clock.double" else 0.5)
                if not _BPM.low <= bpm <= _BPM.high:
                    self.rig.warn("clock range", f"the clock cannot run at {bpm:.0f} bpm")
                elif not follower.scale(bpm / follower.bpm):
                    source.set_bpm(bpm)
            case "clock.tap":
                if tapped_bpm := self._taps.tap(self.rig.now_s):
                    source.tapped(tapped_bpm)
                if tapped_bpm and (began_s := self._taps.count_began_s) is not None:
                    follower.count_in(began_s)
            case "clock.downbeat":
                was_playing = self.rig.clock.running
                source.downbeat()
                if was_playing:
                    follower.trust_clock(bar_too=True)
            case "clock.run" if value:
                source.run()
                if self._click and self._click.sounds:
                    follower.trust_clock(bar_too=False)
            case "clock.run":
                source.stop()

    def _on_step(self, step: int) -> None:
        rig, clock, follower = self.rig, self.rig.clock, self.follower
        bar_line, bar = (
            round(STEPS_PER_BEAT * each) for each in (clock.bar_line_beat, clock.beats_per_bar)
        )
        step_in_bar = (step - bar_line) % bar
        if self._click:
            self._click.on_step(step_in_bar)
        if not (follower.in_phrase and follower.active):
            follower.let_go()
        elif step_in_bar % STEPS_PER_BEAT == 0:
            rig.out.append(Beat(rig.now_s, step_in_bar // STEPS_PER_BEAT))

    def _new_source(self) -> ClockSource:
        source = self.section.source
        if source in (INTERNAL, FROM_FILE):
            return ClockSource(self.rig)
        if source == LINK:
            return LinkFollower(self.rig)
        return MidiFollower(self.rig, None if source == AUTO else source)

    def _may_be_our_own(self, event: Midi) -> bool:
        """Following our own clock, sent back, would run away. So ticks alone cannot lead."""
        source = self._source
        if not (self._out and self.section.source == AUTO and isinstance(source, MidiFollower)):
            return False
        if source.is_outside_clock(event.port):
            return False
        return event.data[0] == TICK or self._out.just_sent(event)

    def _show(self) -> None:
        rig = self.rig
        rig.report("clock.run", int(rig.clock.running))
        if abs(self.follower.bpm - rig.controls["clock.bpm"]) > _SHOWN_BPM_SLACK:
            rig.report("clock.bpm", _BPM.nearest_value(round(self.follower.bpm, 1)))
