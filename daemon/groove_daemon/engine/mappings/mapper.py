"""Messages that move controls, and so are not forwarded."""

import math
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from groove_daemon.core import controls
from groove_daemon.core.events import MappingLearned, Midi, Osc
from groove_daemon.core.midi import CC, NOTE_OFF, NOTE_ON, PROGRAM, channel_number, kind_of
from groove_daemon.core.views import LearnView, MappingsView
from groove_daemon.engine.mappings.binding import Binding
from groove_daemon.engine.mappings.midi_learn import Heard, MidiLearn, Written
from groove_daemon.engine.part import Part
from groove_daemon.profile.mappings import (
    ANY,
    LSB_OFFSET,
    MOST_MAPPINGS,
    MappingSection,
    PresetMapping,
)

if TYPE_CHECKING:
    from groove_daemon.engine.rig import Rig

_SAVED_AS = "learned"
_SOURCE_OF = {NOTE_ON: "note", NOTE_OFF: "note", CC: "cc", PROGRAM: "program"}
_LEARNED, _WRITTEN, _PRESET = range(3)  # on one knob, the first of these hides the others

type Ranked = tuple[int, Binding]


def _heard_as(mapping: MappingSection) -> Iterator[tuple[str, Any]]:
    if mapping.program == ANY:
        yield from (("program", number) for number in range(128))
    yield mapping.source
    if mapping.cc is not None and mapping.bits == 14:
        yield "cc", mapping.cc + LSB_OFFSET


def _described(mapping: MappingSection) -> str:
    kind, number = mapping.source
    source = {"osc": f"{number}", "cc": f"CC {number}"}.get(kind, f"{kind} {number}")
    return source + (f", channel {mapping.channel}" if mapping.channel else "")


def _same_knob(one: MappingSection, other: MappingSection) -> bool:
    channels = (one.channel, other.channel)
    same_channel = None in channels or channels[0] == channels[1]
    return same_channel and (one.input, one.source) == (other.input, other.source)


class Mapper(Part):
    name = "mappings"
    section: tuple[MappingSection, ...]

    def __init__(self, rig: Rig, section: tuple[MappingSection, ...]) -> None:
        super().__init__(rig, section)
        self._from_profile: list[Ranked] = [
            (_PRESET if isinstance(mapping, PresetMapping) else _WRITTEN, binding)
            for mapping in section
            for binding in self._bind(mapping)
        ]
        self._learned: list[Binding] = []
        self._unusable: list[Any] = []  # saved by another version, and kept for it
        self._learner: MidiLearn | None = None
        self._outcome: LearnView | None = None
        self._heard_s: dict[Heard, float] = {}  # so that learning can pass over a performance
        self._by_source: dict[tuple[str, Any], list[Ranked]] = {}
        self._in_force: list[Ranked] = []

    def start(self, previous: Any) -> None:
        saved = self.rig.saved.get(_SAVED_AS, [])
        for written in saved if isinstance(saved, list) else [saved]:
            try:
                self._learned += self._bind(MappingSection.model_validate(written))
            except ValidationError:
                self._unusable.append(written)
                self.rig.warn("learned", f"passed over a learned mapping: {written!r:.200}")
        self._index()

    def takes(self, event: Midi) -> bool:
        """Act on a message if it is mapped. Every note waits for this."""
        time_s, input, data = event
        kind = kind_of(data)
        if kind not in _SOURCE_OF:
            return False
        if self._learner and self._may_learn(event) and self._learner.takes(event):
            return True
        found = self._by_source.get((_SOURCE_OF[kind], data[1]))
        bindings = found and self._listening(found, input, channel_number(data))
        if not bindings:
            self._heard_s[input, data[:2] if kind == CC else data[0]] = time_s
            return False
        for binding in bindings:
            if kind == CC:
                binding.hear_cc(data[1], data[2])
            elif kind != PROGRAM:
                binding.press(kind == NOTE_ON and data[2] > 0)
            elif binding.mapping.program == ANY:
                binding.choose(data[1])
            else:
                binding.press(True)
        return True

    def takes_osc(self, event: Osc) -> bool:
        _, input, address, args = event
        if address in ("/learn", "/forget"):
            name = (
                str(args[0]).strip("/").removeprefix("control/").replace("/", ".") if args else None
            )
            if address == "/learn":
                self.learn(name, *args[1:2])
            else:
                self.forget(name or "")
            return True
        learnable = self._learner and not address.startswith("/control/") and self._may_learn(event)
        if learnable and self._learner and self._learner.takes_osc(event):
            return True
        bindings = self._listening(self._by_source.get(("osc", address), []), input, None)
        for binding in bindings:
            self._hear_osc(binding, event)
        return bool(bindings)

    def learn(self, name: str | None, value: Any = None) -> None:
        """Map the next knob or button to this control; a button may set a `value`. None cancels."""
        self._learner = self._outcome = None
        if name is None:
            return
        try:
            control = controls.find(name)
            if value is None and name == "scene.store":  # a knob would overwrite every scene
                value = self.rig.controls[name]
            value = None if value is None else control.parse(value)
        except ValueError as error:
            self._refuse(name[:60], str(error))
            return
        keep = partial(self._keep, self._learned)
        self._learner = MidiLearn(control, value, self.rig.now_s, self._heard_s, keep)
        self._outcome = {"control": control.name, "state": "waiting", "source": None}
        self.rig.scheduler.at(self._learner.until_s, self._time_out, self._learner)

    def forget(self, name: str) -> None:
        if name not in controls.CONTROLS:
            self.rig.warn("learn", f"cannot forget: {controls.unknown(name)}")
            return
        self._learner = self._outcome = None
        self._save([each for each in self._learned if each.control.name != name])

    def osc_bindings(self) -> list[Binding]:
        return [binding for _, binding in self._in_force if binding.mapping.osc]

    def controls_moved_by(self, event: Midi | Osc) -> list[str]:
        source: tuple[str, Any]
        if isinstance(event, Osc):
            source, channel = ("osc", event.address), None
        elif kind := _SOURCE_OF.get(kind_of(event.data)):
            source, channel = (kind, event.data[1]), channel_number(event.data)
        else:
            return []
        bindings = self._listening(self._by_source.get(source, []), event.port, channel)
        return [binding.control.name for binding in bindings]

    def view(self) -> MappingsView:
        learner = self._learner if self._learning(self.rig.now_s) else None
        return {
            "learn": self._outcome,
            "learning": learner.control.name if learner and not learner.learned else None,
            "mappings": [
                {
                    "control": binding.control.name,
                    "input": binding.mapping.input,
                    "source": _described(binding.mapping),
                    "value": binding.fixed,
                    "learned": rank == _LEARNED,
                    "knob": binding.waiting_at,
                }
                for rank, binding in self._in_force
            ],
        }

    def _bind(self, mapping: MappingSection) -> list[Binding]:
        return [Binding(self.rig, mapping, controls.CONTROLS[name]) for name in mapping.control]

    def _index(self) -> None:
        ranked = [(_LEARNED, binding) for binding in self._learned] + self._from_profile
        ranked.sort(key=lambda entry: entry[0])
        self._by_source, self._in_force = {}, []
        for rank, binding in ranked:
            rivals = self._by_source.get(binding.mapping.source, ())
            if not any(r < rank and _same_knob(b.mapping, binding.mapping) for r, b in rivals):
                self._in_force.append((rank, binding))
            for source in _heard_as(binding.mapping):
                self._by_source.setdefault(source, []).append((rank, binding))

    def _listening(self, found: list[Ranked], input: str, channel: int | None) -> list[Binding]:
        listening = [
            (rank, binding)
            for rank, binding in found
            if input == binding.mapping.input and binding.mapping.channel in (None, channel)
        ]
        return [binding for rank, binding in listening if rank == listening[0][0]]

    def _hear_osc(self, binding: Binding, event: Osc) -> None:
        mapping = binding.mapping
        number = event.args[mapping.argument - 1] if len(event.args) >= mapping.argument else None
        if isinstance(number, int | float) and math.isfinite(number):
            low, high = mapping.sends
            binding.move(min(max((number - low) / (high - low), 0.0), 1.0))
        elif binding.is_button and not event.args:
            binding.press(True)
        else:
            text = f"dropped OSC: argument {mapping.argument} of {mapping.osc} is not a number"
            self.rig.warn("osc value", text)

    def _learning(self, now_s: float) -> bool:
        if self._learner and now_s > self._learner.until_s:
            self._learner = None
        return bool(self._learner)

    def _may_learn(self, event: Midi | Osc) -> bool:
        """A panic button stays one, whatever is being learned."""
        return self._learning(event.time_s) and "panic" not in self.controls_moved_by(event)

    def _time_out(self, learner: MidiLearn) -> None:
        if learner is self._learner and not learner.learned:
            self._learner = None
            self._outcome = {"control": learner.control.name, "state": "timed out", "source": None}

    def _refuse(self, control: str, why: str) -> None:
        self._outcome = {"control": control, "state": "refused", "source": why}
        self.rig.warn("learn", f"cannot learn: {why}")

    def _keep(self, before: list[Binding], written: Written) -> None:
        """It replaces what was learned for the same knob, or for the same job."""
        try:
            mapping = MappingSection.model_validate(written)
        except ValidationError as invalid:
            self._refuse(written["control"], invalid.errors()[0]["msg"])
            return
        kept = [
            binding
            for binding in before
            if not _same_knob(binding.mapping, mapping)
            and (binding.mapping.control, binding.mapping.value) != (mapping.control, mapping.value)
        ]
        if len(kept) >= MOST_MAPPINGS:
            self._refuse(written["control"], f"{MOST_MAPPINGS:,} mappings are learned already")
            return
        new = self._bind(mapping)
        for binding in new:
            binding.take_over()
        self._save(kept + new)
        knob = f"{_described(mapping)} on input {mapping.input!r}"
        self._outcome = {"control": mapping.control[0], "state": "learned", "source": knob}
        self.rig.out.append(MappingLearned(self.rig.now_s, f"{knob} moves {mapping.control[0]}"))

    def _save(self, learned: list[Binding]) -> None:
        self._learned = learned
        self._index()
        written = [each.mapping.model_dump(mode="json", exclude_defaults=True) for each in learned]
        self.rig.save(_SAVED_AS, written + self._unusable, for_all_songs=True)
