"""What passes between the daemon and a process that holds MIDI ports.

The process is started with the `Wanted` ports. The daemon then sends it lists of `Timed` messages,
and under JACK also a new `Wanted` after a reload. The process sends these:

    ("heard", arrived_s, [Timed, ...])
    ("state", port, state, detail)    where the state is OPEN, or else why the port is not
    ("connections", port, made, owed) under JACK, a virtual port's, and those yet to be restored
    ("dropped", text)
    ("alive", through_ms)             each second; under rtmidi, with the played notes' latency
"""

from typing import NamedTuple

from groove_daemon.core.midi import CC, NOTE_OFF, NOTE_ON, PEDALS, kind_of, release_of
from groove_daemon.runtime.pipe import Pipe
from groove_daemon.services.midi import names
from groove_models.errors import InputError

OPEN = "open"
ALIVE_EVERY_S = 1.0


class Port(NamedTuple):
    direction: str
    name: str


type Wanted = dict[Port, str | None]  # each port's device, or None for a virtual port
type Timed = tuple[float, str, bytes]  # the time, the port's name and a MIDI message


class Reporter:
    """Tells the daemon of each change in a port's state."""

    def __init__(self, pipe: Pipe) -> None:
        self._pipe = pipe
        self.states: dict[Port, tuple[str, str]] = {}

    def tell(self, port: Port, state: str, detail: str = "") -> None:
        if self.states.get(port) != (state, detail):
            self.states[port] = state, detail
            self._pipe.send(("state", port, state, detail))

    def find(self, port: Port, device: str, present: list[str]) -> str | None:
        """The device's full name. If there is none, the daemon is told why."""
        try:
            if found := names.find(device, present):
                return found
            self.tell(port, "missing", f"no MIDI port's name has {device!r} in it")
        except InputError as error:
            self.tell(port, "ambiguous", str(error))
        return None


class Sounding:
    """What was sent and has not been ended, so that it can be if the daemon is killed."""

    def __init__(self) -> None:
        self.endings: set[tuple[str, bytes]] = set()  # a port's name, and the message to send

    def sent(self, name: str, data: bytes) -> None:
        kind = kind_of(data)
        if kind in (NOTE_ON, NOTE_OFF):
            ending, is_on = release_of(data), kind == NOTE_ON and data[2]
        elif kind == CC and data[1] in PEDALS:
            ending, is_on = data[:2] + b"\0", data[2]
        else:
            return
        (self.endings.add if is_on else self.endings.discard)((name, ending))
