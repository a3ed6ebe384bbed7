"""The groove's route."""

import math
from typing import Any

from groove_daemon.core.grid import STEPS_PER_BEAT
from groove_daemon.core.midi import channel_of
from groove_daemon.core.views.groove import GrooveView
from groove_daemon.engine.clock.clock import Change
from groove_daemon.engine.groove import view
from groove_daemon.engine.groove.chooser import Chooser
from groove_daemon.engine.groove.compensation import Compensation
from groove_daemon.engine.groove.kit import Kit
from groove_daemon.engine.groove.order import MessageOrder
from groove_daemon.engine.groove.placer import Placed, Placer
from groove_daemon.engine.groove.replay import Replay
from groove_daemon.engine.groove.shaper import Shaper
from groove_daemon.engine.rig import Rig
from groove_daemon.engine.route import Note, Route
from groove_daemon.profile.groove import GrooveSection
from groove_models.feel.playing import Feel

_LOOP_PAUSE_S = 0.03  # some DAWs loop with Stop, Song Position and Continue


class GrooveRoute(Route):
    """`immediate` is `lookahead` with none: a hit that should come early goes out at once."""

    name = "groove"

    def __init__(self, rig: Rig, section: GrooveSection) -> None:
        super().__init__(rig, section)
        self.delay_s = section.lookahead_ms / 1000
        self._grid_name = None if section.grid == "auto" else section.grid
        self._chooser = Chooser(rig, section, self._play_feel)
        self._compensation = Compensation(rig, section)
        self._kit = Kit(section.drums)
        self._placer = Placer(rig, Shaper(rig, self._chooser.feel))
        self._replay: Replay | None = None
        self._order = MessageOrder(rig, self.output)
        self._movable: dict[Note, Placed] = {}  # keys that are down, with no message since
        self._last_struck: dict[int, Note] = {}  # by channel, while it is down
        self._stopped_s = -math.inf

    def start(self, previous: GrooveRoute | None) -> None:
        section = self.section
        if previous:  # its notes may still be on their way, and the pattern plays on
            self._placer, self._stopped_s = previous._placer, previous._stopped_s
            same_output = previous.output == self.output
            self._order = previous._order if same_output else MessageOrder(self.rig, self.output)
            if previous.section.drums == section.drums:
                self._kit = previous._kit
        else:
            self._placer = Placer(self.rig, Shaper(self.rig, self._chooser.feel))
        self._placer.out_channel = self.channel
        self._chooser.start(previous._chooser if previous else None)
        self.rig.band.lead(
            self._move_at, 0 if section.compensated else self.delay_s, self._grid_name
        )
        if section.timing == "loop":
            replay = previous._replay if previous else None
            self._replay = Replay(self, self._placer, Kit(section.drums), replay)

    def stop(self) -> None:
        self._chooser.stop()
        self.rig.band.lead(None)
        if self._replay:
            self._replay.take_back()

    def note_on(self, note: Note) -> None:
        rig, time_s = self.rig, note.time_s
        played = (note.channel, note.pitch, note.velocity, time_s + self.delay_s)
        if not (rig.clock.sure and (rig.clock.running or self._just_stopped())):
            self._play_in_order(note, self._placer.unmoved(*played))
            return
        drum = self._kit.drum(note.channel, note.pitch)
        position = rig.heard_beat(note.input, time_s) * STEPS_PER_BEAT
        meant = self._compensation.meant(position)
        rig.band.hear(meant / STEPS_PER_BEAT, drum, note.velocity)
        if rig.controls["bypass"]:
            self._play_in_order(note, self._placer.unmoved(*played))
        elif self._replay:
            self._replay.note_on(note)
        else:
            step = rig.clock.grid.step_at(meant / STEPS_PER_BEAT)
            # With the look-ahead taken back out, a file has no time before its start.
            earliest_s = max(time_s, self.delay_s) if rig.from_file else time_s
            earliest_s = max(earliest_s, self._order.earliest_note_s)
            placed, moved = self._placer.place(*played, drum, position, step, earliest_s)
            if moved:
                self._move(moved)
            self._movable[note] = placed
            self._play_in_order(note, placed)
            rig.band.placed(placed.step, drum, placed.at_s, placed.played)
        if drum is not None:
            count = self._placer.shaper.count.at(meant if self._compensation.is_wrong else position)
            self._placer.shaper.count.heard(round(count))
            self._chooser.played.append((count, drum, note.velocity))

    def release_s(self, note: Note, time_s: float) -> float:
        return self._order.release_at(super().release_s(note, time_s))

    def forward(self, data: bytes, time_s: float) -> None:
        """What shapes a held note, such as a bend or a choke, moves as far as the note did."""
        shaped = self._last_struck.get(channel_of(data) or 0)
        self._movable.clear()
        at_s = time_s + self.delay_s + (shaped.moved_s if shaped else 0.0)
        self._order.send(self.redirected(data), at_s)

    def note_off(self, note: Note) -> None:
        self._movable.pop(note, None)
        if self._last_struck.get(note.channel) is note:
            del self._last_struck[note.channel]
        if self._replay:
            self._replay.note_off(note)

    def on_control(self, name: str, value: Any) -> None:
        if name == "panic":
            self._placer.forget()
        elif name == "groove.feel":
            self._chooser.choose(value)
        elif name == "groove.learn":
            self._chooser.learn(self._placer.shaper.count.span)
        if self._replay:
            self._replay.on_control(name)

    def on_clock(self, change: Change) -> None:
        if change is Change.STOP:
            self._stopped_s = self.rig.now_s
        elif change is Change.JUMP or (change is Change.START and self._just_stopped()):
            position = self.rig.clock.beat_at(self.rig.now_s) * STEPS_PER_BEAT
            self._placer.shaper.count.run_on(position)
        elif change is Change.START:
            self._placer.begin()
            self._kit = Kit(self.section.drums)
            self._chooser.played.clear()
            self.rig.band.forget_grid()
        if self._replay:
            self._replay.on_clock(change)

    def scene(self) -> Any:
        return self._replay.scene() if self._replay else None

    def recall(self, scene: Any) -> None:
        if self._replay:
            self._replay.recall(scene)

    def view(self) -> GrooveView:
        return view.of(self.rig, self.section, self._placer, self._chooser)

    def _play_feel(self, feel: Feel) -> None:
        if feel is not self._placer.shaper.forecasts.feel:
            self._placer.shaper.forecasts.change_to(feel)
            self._placer.dynamics.change_feel()

    def _move_at(self, step: int, position: float, drum: int | None) -> float:
        """How far a hit here would be moved, in 16ths, for whatever plays along."""
        shape = self._placer.shaper.shape(step, position, drum)[0]
        earliest = -math.inf if self._replay else -self.delay_s / self.rig.clock.step_s
        return max(shape.swing + shape.offset, earliest)

    def _just_stopped(self) -> bool:
        return self.rig.now_s < self._stopped_s + _LOOP_PAUSE_S

    def _play_in_order(self, note: Note, placed: Placed) -> None:
        self._last_struck[note.channel] = note
        self.play(note, placed.velocity, self._order.note_at(placed.at_s))

    def _move(self, moved: list[Placed]) -> None:
        for note, placed in self._movable.items():
            if placed in moved and note.sent and self.rig.ledger.cancel(note.sent):
                self._play_in_order(note, placed)
