"""What comes out of the engine: messages for the outputs, and notices for whoever drives it."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from groove_daemon.core.controls import Value


class Midi(NamedTuple):
    """One whole MIDI message, going in or coming out. Coming out, `time_s` is when it was due."""

    time_s: float
    port: str
    data: bytes


class Osc(NamedTuple):
    """An OSC message. Those that stand for MIDI, such as /note, become `Midi` at the port."""

    time_s: float
    port: str
    address: str
    args: tuple[Any, ...] = ()


@dataclass(frozen=True)
class Notice:
    time_s: float


@dataclass(frozen=True)
class Warned(Notice):
    text: str


@dataclass(frozen=True)
class Faulted(Notice):
    """A part of the engine raised this, and play went on."""

    error: Exception


@dataclass(frozen=True)
class ControlSet(Notice):
    """For the controls that act outside the engine, on sound or on teaching."""

    name: str
    value: Value


@dataclass(frozen=True)
class StateChanged(Notice):
    """All that is to be kept for the next start, as JSON data."""

    saved: dict[str, Any]


@dataclass(frozen=True)
class MappingLearned(Notice):
    text: str


@dataclass(frozen=True)
class Beat(Notice):
    beat_in_bar: int  # from 0


@dataclass(frozen=True)
class SongChanged(Notice):
    """`Engine.profile` is now this song's."""

    name: str


@dataclass(frozen=True)
class LinkRequested(Notice):
    """A change for the Ableton Link session."""

    setting: Literal["tempo", "playing"]
    value: float


@dataclass(frozen=True)
class MiddlemanStarted(Notice):
    """A route has started on the profile's model. One taught on stage may take its place."""

    route: str


@dataclass(frozen=True)
class Recorded(Notice):
    """A note or a knob move on a Middleman route, while a take is being recorded."""

    route: str
    data: bytes


type Event = Midi | Osc | Notice
