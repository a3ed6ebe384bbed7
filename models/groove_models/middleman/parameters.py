"""A taught parameter, and the message that carries it to the synth."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from groove_models.recordings.recording import NOT_AUTOMATION

KIND = "middleman"
MOST_PARAMETERS = 16  # each adds to the step that a note waits for
MOST_LEVELS = 16

_HOLDING_PEDALS = (64, 66, 69)
# Where General MIDI has a controller before anyone moves it.
_RESTING_CC = {1: 0, 2: 0, 7: 100, 8: 64, 10: 64, 11: 127} | dict.fromkeys(range(64, 70), 0)


@dataclass(frozen=True)
class Destination:
    kind: Literal["cc", "cc14", "bend", "pressure", "osc"]
    number: int = 0  # of a CC; for a 14-bit pair, the coarse one
    address: str = ""

    @classmethod
    def parse(cls, text: str) -> Destination:
        """From `cc74`, `74`, `cc1+33`, `bend`, `pressure` or `/an/osc/address`."""
        word = text.lower().replace(" ", "")
        if re.fullmatch(r"(/[^\s#*,/?\[\]{}]+)+", text) and text.isascii() and text.isprintable():
            return cls("osc", address=text)
        if word in ("bend", "pressure"):
            return cls("bend" if word == "bend" else "pressure")
        if not (found := re.fullmatch(r"(?:cc)?([0-9]{1,3})(?:\+([0-9]{2}))?", word)):
            raise ValueError(
                f"cannot send a parameter as {text!r}: write cc74, cc1+33 (14 bits), bend, "
                "pressure or an OSC address such as /synth/cutoff"
            )
        number = int(found[1])
        if number > 127:
            raise ValueError(f"there is no CC {number}: they run from 0 to 127")
        if number in NOT_AUTOMATION:
            raise ValueError(f"CC {number} is reserved by MIDI; 102 to 119 are free")
        if found[2] and (number > 31 or int(found[2]) != number + 32):
            raise ValueError(f"{text}: a 14-bit pair is a CC below 32 and the one 32 above it")
        return cls("cc14" if found[2] else "cc", number)

    def __str__(self) -> str:
        if self.kind == "cc14":
            return f"cc{self.number}+{self.number + 32}"
        return f"cc{self.number}" if self.kind == "cc" else self.address or self.kind

    @property
    def top(self) -> int:
        """The highest value, as a whole number."""
        return 127 if self.kind in ("cc", "pressure") else 16383

    @property
    def holds_notes(self) -> bool:
        return self.kind == "cc" and self.number in _HOLDING_PEDALS

    @property
    def springs_back(self) -> bool:
        """Whether it leaves its resting place only while a hand or foot is on it."""
        return self.holds_notes or self.kind in ("bend", "pressure")

    @property
    def rest(self) -> float | None:
        """The value, from 0 to 1, that MIDI gives it when untouched, if it gives one."""
        if self.kind in ("cc", "cc14") and self.number in _RESTING_CC:
            return _RESTING_CC[self.number] / 127
        return {"bend": 8192 / 16383, "pressure": 0.0}.get(self.kind)

    @property
    def claims(self) -> set[str]:
        """The messages it uses. No two parameters may share one."""
        if self.kind == "cc14":
            return {f"cc{self.number}", f"cc{self.number + 32}"}
        return {str(self)}


def check_distinct(destinations: Mapping[str, Destination]) -> None:
    owners: dict[str, str] = {}
    for name, destination in destinations.items():
        for claim in sorted(destination.claims):
            if owners.setdefault(claim, name) != name:
                raise ValueError(f"{owners[claim]} and {name} would both be sent as {claim}")


@dataclass(frozen=True)
class Parameter:
    """Values run from 0 to 1 over the destination's range."""

    name: str
    destination: Destination
    low: float  # the taught range, which playing never leaves
    high: float
    rest: float
    levels: tuple[float, ...] = ()  # the only values that a stepped parameter takes
    muted: bool = False  # too badly learned to be sent, unless the profile asks for it
    follows_notes: bool = True
    middle: float = 0.5  # its usual value, around which its phrase and its song move it
    jumps: bool = False  # it was recorded moving faster than a glide can

    @property
    def outputs(self) -> int:
        """The network gives a value, from -1 to 1 over the range, then a score for each level."""
        return 1 + len(self.levels)

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "destination": str(self.destination), "levels": list(self.levels)}

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Parameter:
        low, high, rest = (float(fields[name]) for name in ("low", "high", "rest"))
        middle = float(fields.get("middle", 0.5))
        levels = tuple(map(float, fields["levels"]))
        if not all(0 <= value <= 1 for value in (low, high, rest, middle, *levels)) or low > high:
            raise ValueError("a parameter's range lies outside 0 to 1")
        if len(levels) > MOST_LEVELS:
            raise ValueError(f"a parameter has over {MOST_LEVELS} levels")
        destination = Destination.parse(str(fields["destination"]))
        muted, follows_notes = bool(fields.get("muted")), bool(fields.get("follows_notes", True))
        taught = low, high, rest, levels, muted, follows_notes, middle, bool(fields.get("jumps"))
        return cls(str(fields["name"]), destination, *taught)
