"""A way from an input to an output. As it stands it is `thru`; the engines build on it."""

from typing import TYPE_CHECKING

from groove_daemon.core.midi import SYSEX, on_channel
from groove_daemon.engine.ledger import OutputNote
from groove_daemon.engine.part import Part
from groove_daemon.profile.fields import RouteSection

if TYPE_CHECKING:
    from groove_daemon.engine.rig import Rig


class Note:
    """A key that is down, on one route."""

    __slots__ = ("channel", "input", "moved_s", "pitch", "route", "sent", "time_s", "velocity")

    def __init__(
        self, route: Route, time_s: float, input: str, channel: int, pitch: int, velocity: int
    ) -> None:
        self.route = route
        self.time_s = time_s
        self.input = input
        self.channel = channel
        self.pitch = pitch
        self.velocity = velocity
        self.sent: OutputNote | None = None
        self.moved_s = 0.0  # beyond the route's own delay. Its release is moved as far.


class Route(Part):
    """The switchboard calls a route with each note, its release, and every other message."""

    name = "thru"
    delay_s = 0.0  # the look-ahead: how long what is not moved waits
    forwards = True  # False where the destination already hears the input

    def __init__(self, rig: Rig, section: RouteSection) -> None:
        super().__init__(rig, section)
        self.source = section.source
        self.output = section.to.output
        self.channel = section.to.channel

    def note_on(self, note: Note) -> None:
        """Call `play` before returning. If this raises first, the note goes out unchanged."""
        self.play(note, note.velocity, note.time_s + self.delay_s)

    def note_off(self, note: Note) -> None:
        """The key is up, and its note-off has been seen to. This may come after `stop`."""

    def passes(self, data: bytes) -> bool:
        """See a message that is not a note, and say whether to forward it."""
        return True

    def play(self, note: Note, velocity: int, at_s: float) -> None:
        if self.forwards:
            channel = self.channel or note.channel
            ledger = self.rig.ledger
            note.sent = ledger.note_on(self.output, channel, note.pitch, velocity, self, at_s)
            note.moved_s = at_s - (note.time_s + self.delay_s)

    def release_s(self, note: Note, time_s: float) -> float:
        """When to end a note whose key came up at `time_s`, so that it keeps its length."""
        return time_s + self.delay_s + note.moved_s

    def forward(self, data: bytes, time_s: float) -> None:
        self.rig.ledger.send(self.output, self.redirected(data), time_s + self.delay_s)

    def redirected(self, data: bytes) -> bytes:
        return on_channel(data, self.channel) if self.channel and data[0] < SYSEX else data
