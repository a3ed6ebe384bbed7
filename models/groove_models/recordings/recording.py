"""What any recording holds, whichever program wrote it. Channels run from 1 to 16."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from groove_models.recordings.timeline import Floats, Timeline

# Bank select, data entry, the two note prefixes, RPN and NRPN, and the channel modes.
NOT_AUTOMATION = frozenset({0, 32, 6, 38, 84, 88, *range(96, 102), *range(120, 128)})


@dataclass(frozen=True)
class Notes:
    """Arrays of one length, in order of onset."""

    onsets_s: Floats
    lengths_s: Floats
    pitches: NDArray[np.int64]
    velocities: NDArray[np.int64]  # 1-127
    channels: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.onsets_s)

    @classmethod
    def from_rows(cls, rows: ArrayLike) -> Notes:
        """From rows of onset, length, pitch, velocity and channel, in any order."""
        table = np.asarray(rows, np.float64).reshape(-1, 5)
        columns = table[np.argsort(table[:, 0], kind="stable")].T.copy()
        return cls(columns[0], columns[1], *np.rint(columns[2:]).astype(np.int64))

    @classmethod
    def joined(cls, parts: Iterable[Notes]) -> Notes:
        return cls.from_rows(np.vstack([np.column_stack([*vars(p).values()]) for p in parts]))

    @property
    def end_s(self) -> float:
        return float((self.onsets_s + self.lengths_s).max(initial=0))


@dataclass(frozen=True)
class MidiSource:
    """The message that a curve was recorded as."""

    kind: Literal["cc", "cc14", "bend", "pressure"]
    number: int = 0  # of a CC; for a 14-bit pair, the coarse one
    channel: int = 1

    @property
    def name(self) -> str:
        return f"cc{self.number}" if self.kind in ("cc", "cc14") else self.kind


@dataclass(frozen=True)
class Curve:
    """A parameter that moves. Two points at one time make a jump."""

    name: str
    times_s: Floats  # never decreasing
    values: Floats  # 0-1: MIDI's over 127 or 16383, a device's over its range
    stepped: bool  # each value holds until the next point; otherwise straight lines join them
    midi: MidiSource | None = None

    def at(self, times_s: Floats) -> Floats:
        """The values at any times. The first and last values hold beyond the ends."""
        if self.stepped:
            return self.values[self.times_s[1:].searchsorted(times_s, "right")]
        return np.interp(times_s, self.times_s, self.values)


@dataclass(frozen=True)
class Loop:
    """A Session or launcher clip has no place in the song. Its time starts when it is launched."""

    timeline: Timeline
    length_beats: float
    name: str


@dataclass(frozen=True)
class Track:
    name: str  # may repeat within a recording
    notes: Notes
    curves: list[Curve]  # only those that move, each with a name of its own
    # An MPE track's channels, or a track's Session clips. The curves are theirs, and `notes` has
    # all of their notes.
    parts: Sequence[Track] = ()
    per_note: bool = False
    loop: Loop | None = None
    is_output: bool = False  # of a capture: the daemon sent it, and nobody played it

    @property
    def params(self) -> list[str]:
        """The name of each parameter that moves."""
        names = [curve.name for curve in self.curves]
        return list(dict.fromkeys(names + [name for part in self.parts for name in part.params]))


@dataclass(frozen=True)
class Recording:
    name: str  # the file's, for messages
    format: str  # "MIDI file", or the program that saved the project
    tracks: list[Track]
    timeline: Timeline
    length_s: float


def numbered(names: Iterable[str]) -> list[str]:
    """Tell repeats apart, as where a track holds one device twice: `Echo/Mix`, `Echo/Mix #2`."""
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name} #{seen[name]}")
    return distinct
