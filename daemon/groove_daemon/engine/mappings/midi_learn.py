"""MIDI learn: from what a knob or button sends to the mapping that a user would have written."""

import math
from collections.abc import Callable
from typing import Any

from groove_daemon.core.controls import Control
from groove_daemon.core.events import Midi, Osc
from groove_daemon.core.midi import (
    CC,
    NOTE_ON,
    PEDALS,
    PROGRAM,
    channel_number,
    is_note_on,
    kind_of,
    message,
)
from groove_daemon.profile.mappings import ANY, LSB_OFFSET

type Written = dict[str, Any]
type Heard = tuple[str, int | bytes]  # an input, with a note-on's status or a CC's first two bytes

_PATIENCE_S = 30.0
_PLAYING_S = 2.0  # a channel with a note this recent is being played, and what it sends is music
_SETTLING_S = 1.0  # a knob is watched until it has rested this long, to tell what kind it is
_FINE_HALF_S = 0.02
_PLAYED_CCS = (4, 67, 88, *PEDALS)  # hi-hat, soft pedal and fine velocity too
_FIRST_MODE_CC = 120
_FASTEST_CLICK = 8
_MOST_VALUES = 64


def _encoder_kind(values: list[int]) -> str | None:
    """A pot never sends the same value three times running, and an encoder does."""
    values = [value for value in values if value]
    if not any(a == b == c for a, b, c in zip(values, values[1:], values[2:], strict=False)):
        return None
    bands = set()
    for value in values:
        rest = round(value / 64) * 64
        if abs(value - rest) > _FASTEST_CLICK:
            return None
        bands.add(rest + (1 if value > rest else -1))
    for kind, sent in (("1/127", {1, 127}), ("65/63", {65, 63}), ("1/65", {1, 65})):
        if bands <= sent:
            return kind
    return None


class MidiLearn:
    """One request to learn. `keep` gets the mapping, and again if the knob proves special."""

    def __init__(
        self,
        control: Control,
        value: Any,
        now_s: float,
        heard_s: dict[Heard, float],
        keep: Callable[[Written], None],
    ) -> None:
        self.control = control
        self.learned: Written | None = None
        self.until_s = now_s + _PATIENCE_S
        self._target: Written = {"control": control.name} | (
            {} if value is None else {"value": value}
        )
        self._wants_button = value is not None or control.kind in ("button", "switch")
        self._recent = {key for key, time_s in heard_s.items() if now_s - time_s < _PLAYING_S}
        self._keep = keep
        self._values: list[int] = []
        self._heard_s = -math.inf

    def takes(self, event: Midi) -> bool:
        """True for the message that is learned, which does nothing else."""
        time_s, input, data = event
        kind, where = kind_of(data), {"input": input, "channel": channel_number(data)}
        if self.learned:
            return kind == CC and where.items() <= self.learned.items() and self._refine(event)
        played = (input, message(NOTE_ON, channel_number(data))[0]) in self._recent
        performed = played and (data[1] in _PLAYED_CCS or (input, data[:2]) in self._recent)
        latch = {"toggle": True} if self._is_plain_switch else {}
        if kind == CC and data[1] < _FIRST_MODE_CC and not performed:
            self._learn(time_s, where | {"cc": data[1]})
            self._values = [data[2]]
        elif is_note_on(data) and not played and self._wants_button:
            self._learn(time_s, where | {"note": data[1]} | latch)
        elif kind == PROGRAM and self._wants_button:
            self._learn(time_s, where | {"program": data[1]} | latch)
        elif kind == PROGRAM and self.control.acts:
            self._learn(time_s, where | {"program": ANY})
        else:
            return False
        return True

    def takes_osc(self, event: Osc) -> bool:
        numeric = bool(event.args) and not isinstance(event.args[0], str)
        if self.learned or not (numeric or self._wants_button):
            return False
        latch = {"toggle": True} if self._is_plain_switch and not numeric else {}
        self._learn(event.time_s, {"input": event.port, "osc": event.address} | latch)
        return True

    @property
    def _is_plain_switch(self) -> bool:
        return self.control.kind == "switch" and "value" not in self._target

    def _learn(self, time_s: float, written: Written) -> None:
        self._heard_s, self.until_s = time_s, time_s + _SETTLING_S
        self.learned = self._target | written
        self._keep(self.learned)

    def _refine(self, event: Midi) -> bool:
        time_s, _, (_, number, value) = event
        learned = self.learned or {}
        cc = learned.get("cc", -LSB_OFFSET - 1)
        change: Written = {}
        if number == cc and len(self._values) < _MOST_VALUES:
            self._values.append(value)
            self._heard_s, self.until_s = time_s, time_s + _SETTLING_S
            if self._is_plain_switch and self._values == [127, 0]:  # it springs back
                change = {"toggle": True}
            elif not self._wants_button and "bits" not in learned:
                change = {"encoder": _encoder_kind(self._values) or learned.get("encoder")}
        elif number == cc + LSB_OFFSET and time_s - self._heard_s < _FINE_HALF_S:
            may_be_fine = cc < LSB_OFFSET and not self._wants_button and "encoder" not in learned
            change = {"bits": 14} if may_be_fine else {}
        if all(learned.get(key) == setting for key, setting in change.items()):
            return False
        self._learn(time_s, learned | change)
        return True
