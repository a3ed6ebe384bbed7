"""One knob or button on one control."""

from typing import TYPE_CHECKING, Any

from groove_daemon.core.controls import Control
from groove_daemon.profile.mappings import ANY, MappingSection

if TYPE_CHECKING:
    from groove_daemon.engine.rig import Rig

_NEAR = 2.5 / 127  # of its travel: a knob this close to the value takes it over
_CLICKS_A_SWEEP = 100
_WHOLE_CLICKS_FROM = 10  # a range this wide, such as the tempo's, moves by 1 a click


def encoder_clicks(kind: str, value: int) -> int:
    if kind == "65/63":
        return value - 64 if value else 0  # a BeatStep sends 0 between clicks
    if kind == "1/65":
        return value if value < 64 else 64 - value
    return value if value < 64 else value - 128


class Binding:
    """A position is a place on the knob's travel, from 0 to 1, which `range` spreads over."""

    def __init__(self, rig: Rig, mapping: MappingSection, control: Control) -> None:
        self._rig, self.mapping, self.control = rig, mapping, control
        ends = [self._number(control.parse(end)) for end in mapping.range or ()]
        self._low, self._high = ends or (control.low, control.high)
        self.fixed = None if mapping.value is None else control.parse(mapping.value)
        if self.fixed is None and self._low == self._high:
            self.fixed = control.nearest_value(self._low)
        self.is_button = not mapping.encoder and bool(
            control.kind in ("button", "switch")
            or mapping.toggle
            or mapping.step
            or self.fixed is not None
            or mapping.note is not None
            or mapping.program not in (None, ANY)
        )
        # A knob may stand anywhere when it is first touched, so only a CC takes over softly.
        takeover = mapping.takeover or ("jump" if mapping.cc is None else "soft")
        self._soft = takeover == "soft" and not control.acts
        self._position: float | None = None
        self._given: Any = None  # the value that we last set, while the knob has the control
        self._coarse: int | None = None

    @property
    def control_position(self) -> float:
        """Where the knob would have to stand to give the control's value."""
        value = self._rig.controls[self.control.name]
        if self.fixed is not None:
            return float(value == self.fixed)
        return min(max((self._number(value) - self._low) / (self._high - self._low), 0.0), 1.0)

    @property
    def waiting_at(self) -> Any:
        """The value that the knob stands at, while it has yet to take the control over."""
        if self._soft and not self.is_button and self._position is not None and not self._in_hand:
            return self._value_at(self._position)
        return None

    def take_over(self) -> None:
        """A knob that has just been learned acts at once, wherever it stands."""
        if not self.control.acts:
            self._given = self._rig.controls[self.control.name]

    def hear_cc(self, number: int, value: int) -> None:
        if self.mapping.encoder:
            self._turn(encoder_clicks(self.mapping.encoder, value))
        elif self.mapping.bits == 7:
            self.move(value / 127)
        elif number == self.mapping.cc:
            before, self._coarse = self._coarse, value
            if value != before:  # the fine half follows; until then, do not overshoot
                fine = value if before is None else 127 * (value < before)
                self.move((value << 7 | fine) / 16383)
        elif self._coarse is not None:
            self.move((self._coarse << 7 | value) / 16383)

    def choose(self, program: int) -> None:
        """Programs count through whole numbers and choices one by one: program 0 is scene 1."""
        if self.control.kind == "number" or self.is_button:
            self.move(program / 127)
        elif program <= abs(span := self._high - self._low):
            self._rig.set(self.control.name, self._value_at(program / abs(span)))

    def move(self, position: float) -> None:
        before, self._position = self._position, position
        if self.is_button:
            sliding = before is not None and before != position and min(before, position) >= 0.5
            if not sliding or self.control.kind == "button":
                self.press(position >= 0.5)
            return
        value = self._value_at(position)
        if self.control.acts and value == self._given and position != before:
            return  # a knob that turns within one scene recalls it once
        if self._soft and not self._in_hand and not self._reaches(before, position):
            self._given = None
            return
        self._given = value
        self._rig.set(self.control.name, value)

    def press(self, down: bool) -> None:
        name = self.control.name
        if self.fixed is not None:
            if down:
                self._rig.set(name, self.fixed)
        elif self.mapping.step:
            self._turn(int(down))
        elif self.mapping.toggle and self.control.kind != "button":
            if down:
                self._rig.set(name, self._value_at(self.control_position < 0.5))
        else:
            self._rig.set(name, self._value_at(down))

    @property
    def _in_hand(self) -> bool:
        return bool(self._given == self._rig.controls[self.control.name])

    def _reaches(self, before: float | None, position: float) -> bool:
        target = self.control_position
        return (
            abs(position - target) <= _NEAR
            or (before is not None and (before - target) * (position - target) <= 0)
            or self._value_at(position) == self._rig.controls[self.control.name]
        )

    def _turn(self, clicks: int) -> None:
        control, span = self.control, self._high - self._low
        is_fine = control.kind == "number" and abs(span) < _WHOLE_CLICKS_FROM
        step = abs(span) / _CLICKS_A_SWEEP if is_fine else 1
        change = clicks * (self.mapping.step or step) * (1 if span > 0 else -1)
        now = self._number(self._rig.controls[control.name])
        # A value outside the range is turned towards it, not snapped into it.
        low, high = min(self._low, self._high, now), max(self._low, self._high, now)
        if (number := round(min(max(now + change, low), high), 9)) != now:
            self._rig.set(control.name, control.nearest_value(number))

    def _value_at(self, position: float) -> Any:
        return self.control.nearest_value(self._low + (self._high - self._low) * position)

    def _number(self, value: Any) -> float:
        return self.control.choices.index(value) if self.control.choices else value
