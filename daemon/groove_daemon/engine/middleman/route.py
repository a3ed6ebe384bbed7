"""Keys in; parameters, and then the note, out."""

from collections.abc import Callable
from math import inf
from pathlib import Path
from typing import Any

from groove_daemon.core.events import MiddlemanStarted, Midi, Recorded
from groove_daemon.core.midi import (
    CC,
    NOTE_OFF,
    NOTE_ON,
    PEDALS,
    channel_of,
    kind_of,
    message,
    on_channel,
)
from groove_daemon.core.views.middleman import MiddlemanView
from groove_daemon.engine.clock.clock import Change
from groove_daemon.engine.middleman.channel import SynthChannel
from groove_daemon.engine.middleman.knob import Positions
from groove_daemon.engine.middleman.model import Model
from groove_daemon.engine.middleman.song_position import SongPosition
from groove_daemon.engine.rig import Rig
from groove_daemon.engine.route import Note, Route
from groove_daemon.profile.fields import Source
from groove_daemon.profile.middleman import MiddlemanSection
from groove_models.middleman.cable import Cable
from groove_models.middleman.knob import HAND_BACK_S, Amounts
from groove_models.recordings.midi import song_position
from groove_models.recordings.recording import NOT_AUTOMATION

_AMOUNTS = ("middleman.amount", *(f"middleman.amount.{part}" for part in Amounts._fields[1:]))
_NOT_KNOBS = NOT_AUTOMATION.union(PEDALS)
_POSITION_EVERY_S = 1.0  # how often a take is told where in the song it is


class MiddlemanRoute(Route):
    name = "middleman"
    section: MiddlemanSection

    def __init__(self, rig: Rig, section: MiddlemanSection) -> None:
        super().__init__(rig, section)
        self.forwards = section.notes
        self.model = Model(section)
        self.cable = Cable()
        self.played_s = -inf  # when it last had a note
        self._route_name = section.route_name
        self._song = SongPosition(rig, self.source.input)
        self._synths: dict[int, SynthChannel] = {}  # those that have been needed since `start`
        self._positions: dict[int, Positions] = {}
        self._last_channel = next(iter(self.model.players))
        self._amounts, self._recording, self._position_told_s = Amounts(), False, -inf

    def start(self, previous: MiddlemanRoute | None) -> None:
        for other in self._routes():
            if other.output == self.output:
                self.cable = other.cable
        if previous and previous.output == self.output:
            self._positions = previous._positions
        if previous and previous.section.song_key == self.section.song_key:
            self._song.first_beat = previous._song.first_beat
        elif self.section.song_key:
            self._song.begin_song()
        self._apply_controls()
        if previous and previous._last_channel in self.model.players:
            self._last_channel = previous._last_channel
        synth = self._synth(self._last_channel)  # made now, so that the first note need not wait
        if len(self.model.players) == 1:  # its synth is known, so a sweep need not wait for a note
            synth.in_use = True
            synth.stir(self.rig.now_s)
        self.rig.out.append(MiddlemanStarted(self.rig.now_s, self._route_name))

    def stop(self) -> None:
        for synth in self._synths.values():
            synth.stop()
        self._synths, self._recording = {}, False

    def load(self, path: Path | None) -> Model:
        """Slow, and safe on any thread. None is the profile's own model."""
        playing = (path or self.section.model) == self.model.path
        return self.model if playing else Model(self.section, path)

    def swap(self, model: Model) -> None:
        if model is self.model:
            return
        self.model = model
        for synth in self._synths.values():
            synth.adopt(model)
            synth.stir(self.rig.now_s)

    def note_on(self, note: Note) -> None:
        channel = self._last_channel = self.channel or note.channel
        now_s = self.played_s = self.rig.scheduler.now_s
        (self._synths.get(channel) or self._synth(channel)).strike(now_s, note.pitch, note.velocity)
        self.play(note, note.velocity, note.time_s)
        if self._recording:
            self._record(message(NOTE_ON, channel, note.pitch, note.velocity))

    def note_off(self, note: Note) -> None:
        channel = self.channel or note.channel
        if synth := self._synths.get(channel):
            synth.release(self.rig.now_s, note.pitch)
        else:  # it was held through a change of song, and the route may start again
            self.model.players[channel].features.note_off(self.rig.now_s, note.pitch)
        if self._recording:
            self._record(message(NOTE_OFF, channel, note.pitch, 0))

    def passes(self, data: bytes) -> bool:
        if channel := channel_of(data):
            self._hear(self.channel or channel, data)
        return True

    def listeners(self) -> list[tuple[Source, Callable[[Midi], None]]]:
        return [(self.section.knobs, self._overhear)] if self.section.knobs else []

    def on_unrouted(self, event: Midi) -> None:
        """In a take, a knob that has no other job turns the synth that was played last."""
        data = event.data
        if not self._recording or kind_of(data) != CC or data[1] in _NOT_KNOBS:
            return
        latest = max(self._routes(), key=lambda route: route.played_s)
        if self is latest and self._synth(self._last_channel).in_use:
            self._hear(self._last_channel, data)
            self.rig.ledger.send(self.output, on_channel(data, self._last_channel))

    def on_value(self, name: str, value: Any) -> None:
        if name in (*_AMOUNTS, "middleman.record", "bypass"):
            self._apply_controls()

    def on_control(self, name: str, value: Any) -> None:
        if name == "panic":
            for synth in self._synths.values():
                synth.panic()

    def on_clock(self, change: Change) -> None:
        if change is Change.TEMPO:
            return
        self._song.on_clock(change)
        for synth in self._synths.values():
            if change is Change.STOP:
                synth.hush()
            synth.relocate(self.rig.now_s)
        if self._recording and self._position_told_s > -inf:
            self._record_position()

    def view(self) -> MiddlemanView:
        synth, now_s = self._synth(self._last_channel), self.rig.now_s
        return {
            "input": self.source.input,
            "output": self.output,
            "channel": synth.channel,
            "model": self.model.path.stem,
            "parameters": [
                {
                    "name": knob.parameter.name,
                    "to": str(knob.to),
                    "value": knob.parameter.rest if knob.sent is None else knob.sent / knob.top,
                    "low": knob.parameter.low,
                    "high": knob.parameter.high,
                    "touched": now_s < knob.fade_s + HAND_BACK_S,
                }
                for _, knob in synth.knobs
            ],
        }

    def _routes(self) -> list[MiddlemanRoute]:
        return [part for part in self.rig.parts if isinstance(part, MiddlemanRoute)]

    def _synth(self, channel: int) -> SynthChannel:
        if channel not in self._synths:
            positions = self._positions.setdefault(channel, {})
            synth = self._synths[channel] = SynthChannel(
                self.rig, self.output, channel, self.model, self.cable, self._song, positions
            )
            synth.set_amounts(self._amounts)
        return self._synths[channel]

    def _apply_controls(self) -> None:
        controls = self.rig.controls
        self._recording = bool(controls["middleman.record"])
        if not self._recording:
            self._position_told_s = -inf
        # In a take the knobs are the performer's alone, so what is heard is what is taught.
        off = controls["bypass"] or self._recording
        self._amounts = Amounts(0.0) if off else Amounts(*(controls[name] for name in _AMOUNTS))
        for synth in self._synths.values():
            synth.set_amounts(self._amounts)
            synth.stir(self.rig.now_s)

    def _overhear(self, event: Midi) -> None:
        channel = channel_of(event.data)
        if channel and not self.source.takes(event.port, channel):  # or `passes` has seen it
            self._hear(channel if channel in self.model.players else self._last_channel, event.data)

    def _hear(self, channel: int, data: bytes) -> None:
        if self._synth(channel).hear(data) and self._recording:
            self._record(on_channel(data, channel))

    def _record(self, data: bytes) -> None:
        if self.rig.now_s > self._position_told_s + _POSITION_EVERY_S:
            self._record_position()
        self.rig.out.append(Recorded(self.rig.now_s, self._route_name, data))

    def _record_position(self) -> None:
        now_s = self._position_told_s = self.rig.now_s
        position = self._song.at(now_s)
        is_song = bool(self.section.song_key) or self._song.can_come_again
        event = song_position(position[0] if position else None, is_song=is_song)
        self.rig.out.append(Recorded(now_s, self._route_name, event))
