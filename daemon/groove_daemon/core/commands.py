"""What goes into the engine. A list of times and commands is a whole performance.

`Midi` and `Osc` are commands too. One that is dated after the time it is given at waits till then.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from groove_daemon.core.controls import Value
from groove_daemon.core.events import Midi, Osc


@dataclass(frozen=True)
class Begin:
    """The first command of a performance."""


@dataclass(frozen=True)
class Advance:
    """Do only what has come due."""


@dataclass(frozen=True)
class Resume:
    """Carry on after a stall, without the notes that fell due during it."""


@dataclass(frozen=True)
class End:
    """Leave nothing on. Nothing waits for an output's delay, because there is no later."""


@dataclass(frozen=True)
class Reload[Profile]:
    """Change profile. Held notes sound on, unless their port changes. See `Engine.prepare`."""

    profile: Profile


@dataclass(frozen=True)
class UseModel:
    """Play a taught model on a Middleman route, or with None its own. See `Engine.prepare`."""

    route: str
    path: Path | None


@dataclass(frozen=True)
class SetControl:
    name: str
    value: Value = 1  # as `Control.parse` gives it


@dataclass(frozen=True)
class Learn:
    """Map the next knob or button to this control; a button may set a `value`. None cancels."""

    control: str | None
    value: Value | None = None


@dataclass(frozen=True)
class Forget:
    """Drop the mappings that were learned for this control."""

    control: str


@dataclass(frozen=True)
class NameScene:
    number: int
    name: str


@dataclass(frozen=True)
class PlayNote:
    """One short note straight to an output, to check that it is heard."""

    output: str
    channel: int
    pitch: int


@dataclass(frozen=True)
class InputLost:
    """Let go of the keys and pedals that are down on this input, or with None on all."""

    input: str | None = None


@dataclass(frozen=True)
class OutputBack:
    """An output that was away may have missed note-offs and pedal lifts, so send them again."""

    output: str


@dataclass(frozen=True)
class Warn:
    """Count a fault that the driver met, and say so now and then. `kind` is from a small set."""

    kind: str
    text: str
    count: int = 1


@dataclass(frozen=True)
class LinkSession:
    """Ableton Link's timeline at one instant. Its bar lines are whole bars from beat 0."""

    time_s: float
    beat: float
    bpm: float
    playing: bool
    peers: int

    def beat_at(self, time_s: float) -> float:
        return self.beat + (time_s - self.time_s) * self.bpm / 60

    def time_at(self, beat: float) -> float:
        return self.time_s + (beat - self.beat) * 60 / self.bpm


@dataclass(frozen=True)
class PlayTempoMap:
    """Run the clock from `first_beat`, as a file says. No step is played from `last_beat` on."""

    tempos: tuple[tuple[float, float, float], ...]  # time_s, beat and bpm; the first is for now
    metres: tuple[tuple[float, float, float], ...] = ()  # time_s, beat and beats per bar
    first_beat: float = 0.0
    last_beat: float = float("inf")


@dataclass(frozen=True)
class StopTempoMap:
    """The file has ended."""


type Command = (
    Midi
    | Osc
    | Begin
    | Advance
    | Resume
    | End
    | Reload[Any]
    | UseModel
    | SetControl
    | Learn
    | Forget
    | NameScene
    | PlayNote
    | InputLost
    | OutputBack
    | Warn
    | LinkSession
    | PlayTempoMap
    | StopTempoMap
)
