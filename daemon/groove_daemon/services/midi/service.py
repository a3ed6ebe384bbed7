"""MIDI inputs and outputs. Other processes hold them, so that no driver can stop the show."""

import asyncio
import logging
import sys
from collections.abc import Iterable
from time import perf_counter
from typing import TYPE_CHECKING, Any, cast

from groove_daemon.core.commands import InputLost, OutputBack
from groove_daemon.core.events import ControlSet, Midi, Notice, Osc
from groove_daemon.core.midi import PRESSURE, PROGRAM, SONG_POSITION, SYSEX, is_note_on, kind_of
from groove_daemon.profile.ports import VIRTUAL
from groove_daemon.profile.schema import Profile
from groove_daemon.runtime.service import Direction, PortState, Sender, Service
from groove_daemon.runtime.shell import STALL_S
from groove_daemon.runtime.supervisor import Supervisor
from groove_daemon.services.midi import system
from groove_daemon.services.midi.names import own_port
from groove_daemon.services.midi.protocol import OPEN, Port, Timed, Wanted
from groove_models.errors import InputError

if TYPE_CHECKING:
    from groove_daemon.runtime.shell import Shell

_SILENCE_S = 3.0
_STARTING_S = 10.0  # Past this, play starts without the port.
_TOGETHER_S = 0.02
_STARTING = ("starting", "starting")

log = logging.getLogger(__name__)


def _is_whole(data: bytes) -> bool:
    """JACK passes on whatever bytes a client writes."""
    if not data or data[0] < 0x80:
        return False
    if data[0] >= SYSEX:
        return data[0] != SONG_POSITION or len(data) == 3
    length = 2 if kind_of(data) in (PROGRAM, PRESSURE) else 3
    return len(data) == length and data[1] | data[-1] < 0x80


def _announce(states: list[tuple[Port, tuple[str, str]]]) -> None:
    for state, detail in dict.fromkeys(each for _, each in states):
        ports = sorted(port for port, each in states if each == (state, detail))
        listed = ", ".join(f"{port.name} ({port.direction})" for port in ports)
        if state == OPEN:
            log.info("MIDI %s: open", listed)
        else:
            log.warning("MIDI %s: %s. Waiting for it; the rest plays on.", listed, detail)


class _Host:
    """The ports of one process. It outlives the processes that serve it."""

    def __init__(self, shell: Shell, held: Wanted, on_jack: bool) -> None:
        self.held = self.in_use = held
        self.states = dict.fromkeys(held, _STARTING)
        self.through_ms: dict[str, Any] | None = None
        self._shell, self._on_jack = shell, on_jack
        self._open: set[Port] = set()
        self._unsent: list[Timed] = []
        self._connections: dict[Port, set[str]] = {}
        self._changes: list[tuple[Port, tuple[str, str]]] = []
        self._ever_lost: set[Port] = set()
        self._cut_off = False  # whether the virtual ports are new, and nothing has come in since
        module = f"groove_daemon.services.midi.{'jack' if on_jack else 'rtmidi'}_host"
        self.process = Supervisor(
            shell.loop, module, self._arguments, self._hear, self._lose, _SILENCE_S
        )

    def use(self, wanted: Wanted) -> None:
        if self._on_jack and wanted != self.held:
            self.held = wanted
            self.states = {port: self.states.get(port, _STARTING) for port in wanted} | self.states
            # The notes that the reload ends must reach the old devices first.
            self._shell.loop.call_soon(self.process.send, wanted)
        self.in_use = dict(self.held.items() & wanted.items())

    def send(self, event: Midi | Osc) -> None:
        if type(event) is not Midi:
            return
        if ("out", event.port) in self._open:
            if not self._unsent:
                self._shell.after_sending.append(self._flush)
            self._unsent.append(event[:])  # A plain tuple is much quicker to pickle.
        elif is_note_on(event.data):
            output = self._shell.profile.outputs.get(event.port)
            if not (output and (output.osc or output.audio)):
                _, why = self.states[Port("out", event.port)]
                self._shell.warn("midi away", f"dropped notes for output {event.port!r}: {why}")

    def resend_releases(self, ports: Iterable[Port] = ()) -> None:
        """Those sent while a port was away, or not yet connected again, reached nobody."""
        for port in self._ever_lost.intersection(ports or self.in_use):
            if port.direction == "out":
                self._shell.command(OutputBack(port.name))

    def _arguments(self) -> tuple[Any, ...]:
        return (self.held, self._connections) if self._on_jack else (self.held,)

    def _flush(self) -> None:
        unsent, self._unsent = self._unsent, []
        if not self.process.send(unsent):
            self.process.restart()
            self._shell.loop.call_soon(self._lose)

    def _hear(self, message: tuple[Any, ...]) -> None:
        match message:
            case "heard", arrived_s, heard:
                self._receive(arrived_s, heard)
            case "alive", through_ms:
                self.through_ms = through_ms
            case "state", port, state, detail:
                self._enter([port], state, detail)
            case "connections", port, made, owed:
                self._connections[port] = made | owed
                if made:
                    self.resend_releases([port])
                elif port.direction == "in":
                    self._shell.command(InputLost(port.name))
            case "dropped", text:
                self._shell.warn("midi refused", text)

    def _receive(self, arrived_s: float, heard: list[Timed]) -> None:
        shell, stale = self._shell, perf_counter() - arrived_s > STALL_S
        if self._cut_off:  # Something is connected again, so the outputs probably are too.
            self._cut_off = False
            self.resend_releases()
        for time_s, name, data in heard:
            if ("in", name) not in self.in_use:
                continue
            if _is_whole(data):
                shell.receive(Midi(time_s, name, data), stale=stale, arrived_s=arrived_s)
            else:
                shell.warn("midi malformed", f"dropped a broken message on input {name!r}")

    def _lose(self) -> None:
        were_open = [port for port, (state, _) in self.states.items() if state == OPEN]
        self._enter(were_open, "lost", "the connection was lost")
        starting = [port for port, state in self.states.items() if state == _STARTING]
        self._enter(starting, "lost", "it could not be opened")
        if any(not self.in_use.get(port, "unused") for port in were_open):
            self._cut_off = True
            advice = "" if self._on_jack else "; if the DAW no longer hears them, connect it again"
            self._shell.warn("midi lost", f"the virtual MIDI ports are being made afresh{advice}")

    def _enter(self, ports: list[Port], state: str, detail: str) -> None:
        for port in ports:
            was, self.states[port] = self.states.get(port, _STARTING)[0], (state, detail)
            if state == OPEN:
                self._open.add(port)
                self.resend_releases([port])
            else:
                self._open.discard(port)
                self._ever_lost.add(port)
                if was == OPEN and port.direction == "in":
                    self._shell.command(InputLost(port.name))
        if self._shell.playing:  # Ports that change together are announced in one line.
            self._changes += [(port, (state, detail)) for port in ports if port in self.in_use]
            self._shell.loop.call_later(_TOGETHER_S, self._announce_changes)

    def _announce_changes(self) -> None:
        _announce(self._changes)
        self._changes = []


class MidiPorts(Service):
    """Under JACK one process holds every port. Under rtmidi each device has its own."""

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._hosts: list[_Host] = []
        self._on_jack = system.backend() == "jack"

    def configure(self, profile: Profile) -> None:
        wanted: Wanted = {
            Port(direction, name): None if port.midi.lower() == VIRTUAL else port.midi
            for direction, ports in (("in", profile.inputs), ("out", profile.outputs))
            for name, port in ports.items()
            if port.midi
        }
        if sys.platform == "win32" and not self._on_jack:
            # Windows has no virtual ports, so loopMIDI's are found under the same names.
            wanted = {port: device or own_port(*port) for port, device in wanted.items()}
        batches: list[Wanted]
        if self._on_jack:
            batches = [] if self._hosts else [wanted]
        else:
            held = {each for host in self._hosts for each in host.held.items()}
            new = [each for each in wanted.items() if each not in held]
            virtual: Wanted = {port: device for port, device in new if not device}
            batches = [virtual, *(dict([each]) for each in new if each[1])]
        self._hosts += [_Host(self.shell, batch, self._on_jack) for batch in batches if batch]
        for host in self._hosts:
            host.use(wanted)

    async def ready(self) -> None:
        deadline_s = perf_counter() + _STARTING_S
        for host in self._hosts:
            while _STARTING in host.states.values() and perf_counter() < deadline_s:
                await asyncio.sleep(0.005)
            for port, (state, detail) in host.states.items():
                if state == "ambiguous":
                    raise InputError(f"{port.direction}put {port.name!r}: {detail}")
            _announce([each for each in host.states.items() if each[1][0] != OPEN])

    def senders(self) -> dict[str, Sender]:
        return {
            port.name: host.send
            for host in self._hosts
            for port in host.in_use
            if port.direction == "out"
        }

    def ports(self) -> list[PortState]:
        return [
            PortState(
                cast(Direction, port.direction),
                port.name,
                "midi",
                state == OPEN,
                detail or own_port(*port),
            )
            for host in self._hosts
            for port, (state, detail) in host.states.items()
            if port in host.in_use
        ]

    def status(self) -> dict[str, Any]:
        timed = (host.through_ms for host in self._hosts if host.through_ms)
        return {"rtmidi_ms": max(timed, key=lambda each: each["notes"], default=None)}

    def on_notice(self, notice: Notice) -> None:
        if isinstance(notice, ControlSet) and notice.name == "panic":
            for host in self._hosts:
                host.resend_releases()

    def on_tick(self, now_s: float) -> None:
        for host in self._hosts[:]:
            # A virtual port stays for the whole run, because the DAW's connections go with it.
            if not (host.in_use or self._on_jack) and all(host.held.values()):
                self._hosts.remove(host)
                host.process.close()

    def close(self) -> None:
        for host in self._hosts:
            host.process.close()
