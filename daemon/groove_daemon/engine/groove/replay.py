"""`timing: loop`: the last two bars, replayed on the clock."""

from operator import attrgetter

from groove_daemon.engine.clock.clock import Change
from groove_daemon.engine.context import HeldHits, Hit, RollingContext
from groove_daemon.engine.groove.kit import Kit
from groove_daemon.engine.groove.placer import Placed, Placer
from groove_daemon.engine.ledger import OutputNote
from groove_daemon.engine.route import Note, Route

_LEAD_STEPS = 1.5  # half a step of the player's, and the earliest stroke at twice the amount


class Replay:
    def __init__(self, route: Route, placer: Placer, kit: Kit, previous: Replay | None) -> None:
        self._route, self._rig, self._placer, self._kit = route, route.rig, placer, kit
        self._context: RollingContext = previous._context if previous else RollingContext(route.rig)
        self._held: dict[Note, Hit] = {}
        # The steps around now: a DAW's loop brings some of them round again at once.
        self._replayed: dict[Hit, OutputNote] = previous._replayed if previous else {}
        self._panicked = False
        self.on_control("streams.hold")
        self._rig.pulse(route, self._context.advance)
        self._rig.pulse(route, self._replay, lead_steps=_LEAD_STEPS)

    def note_on(self, note: Note) -> None:
        self._panicked = False
        beat = self._rig.clock.beat_at(note.time_s)
        if hit := self._context.hear(beat, note.pitch, note.velocity, note.channel):
            self._held[note] = hit

    def note_off(self, note: Note) -> None:
        if hit := self._held.pop(note, None):
            hit.release(hit.beat + (self._rig.now_s - note.time_s) * self._rig.clock.bpm / 60)

    def on_control(self, name: str) -> None:
        controls = self._rig.controls
        self._context.hold = bool(controls["streams.hold"])
        self._context.overdub = bool(controls["streams.overdub"])
        if name == "streams.clear":
            self._context.clear()
        self._panicked |= name == "panic"
        if name in ("streams.clear", "bypass"):
            self.take_back()

    def on_clock(self, change: Change) -> None:
        if change in (Change.START, Change.STOP, Change.JUMP):
            self.take_back()
        if change is Change.START:
            self._panicked = False

    def scene(self) -> HeldHits | None:
        return self._context.held_hits()

    def recall(self, held: HeldHits) -> None:
        self._context.restore(held)
        self.take_back()

    def take_back(self) -> None:
        """Cancel what has not sounded yet."""
        cancel = self._rig.ledger.cancel
        self._replayed = {hit: sent for hit, sent in self._replayed.items() if not cancel(sent)}
        self._placer.forget()

    def _replay(self, step: int) -> None:
        rig, clock = self._rig, self._rig.clock
        lately_s = rig.now_s - _LEAD_STEPS * clock.step_s
        self._replayed = {hit: v for hit, v in self._replayed.items() if v.on_s > lately_s}
        if self._panicked or rig.controls["bypass"]:
            return
        due: list[tuple[Hit, Placed]] = []
        for hit in sorted(self._context.hits(step), key=attrgetter("offset")):
            just_played = hit.renewed and hit.length_beats is None
            if not (just_played or hit in self._replayed):
                position = clock.grid.position(step) + hit.offset
                plain_s = clock.time_at(position / clock.grid.steps_per_beat)
                note = (hit.channel, hit.pitch, hit.velocity, plain_s)
                drum = self._kit.drum(hit.channel, hit.pitch)
                due.append((hit, self._placer.place(*note, drum, position, step, rig.now_s)[0]))
        for hit, placed in due:  # only now, because a later note may have moved an earlier one
            self._replayed[hit] = self._sound(hit, placed)
            rig.band.placed(step, placed.drum, placed.at_s, placed.played)

    def _sound(self, hit: Hit, placed: Placed) -> OutputNote:
        route, clock = self._route, self._rig.clock
        if hit.length_beats is None:
            # A key that is still down keeps its length: its release will end this note.
            for note, held in self._held.items():
                if held is hit and not note.sent:
                    route.play(note, placed.velocity, placed.at_s)
                    if note.sent:
                        return note.sent
        length_s = clock.step_s if hit.length_beats is None else hit.length_beats * 60 / clock.bpm
        return self._rig.ledger.play(
            route.output, *placed.key, placed.velocity, route, placed.at_s, length_s
        )
