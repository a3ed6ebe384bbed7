"""The process that holds every MIDI port under JACK, as one client, and keeps them connected."""

import gc
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from groove_daemon.runtime.pipe import Pipe
from groove_daemon.runtime.system import ask_for_real_time
from groove_daemon.services.midi import names, system
from groove_daemon.services.midi.protocol import ALIVE_EVERY_S, OPEN, Port, Reporter, Wanted
from groove_models.errors import SetupError

if TYPE_CHECKING:
    import jack

_SETTLE_S = 0.05  # A client that leaves is first disconnected, and then loses its ports.
_GIL_TURN_S = 0.0002


def main(pipe: Pipe, wanted: Wanted, connections: dict[Port, set[str]]) -> None:
    """`connections` are those that the virtual ports had under the process before this one."""
    system.silence_libraries()
    reporter = Reporter(pipe)
    while True:
        try:
            client = system.jack_client(names.OUR_NAME)
            break
        except SetupError as error:
            for port in wanted:
                reporter.tell(port, "no system", str(error))
            pipe.send(("alive", None))
            for message in pipe.wait(ALIVE_EVERY_S):
                wanted = message if isinstance(message, dict) else wanted
    _Host(pipe, reporter, client, connections).serve(wanted)


class _Host:
    def __init__(
        self, pipe: Pipe, reporter: Reporter, client: jack.Client, owed: dict[Port, set[str]]
    ) -> None:
        from groove_daemon.services.midi import jack_cycle, jack_latency  # These need libjack.

        self._pipe, self._reporter, self._client = pipe, reporter, client
        self._owed = owed  # connections to restore, when their other ends appear
        self._own: dict[Port, jack.OwnMidiPort] = {}
        self._devices: dict[Port, tuple[str, str]] = {}  # as the profile names it, and in full
        self._connections: dict[Port, set[str]] = {}
        self._wake, self._server_alive = threading.Event(), True
        self._cycle = jack_cycle.Cycle(client, pipe, self._wake)
        self._latency_callback = jack_latency.report(client)
        client.set_process_callback(self._cycle.run)
        client.set_shutdown_callback(self._on_shutdown)
        client.set_port_registration_callback(self._on_change, only_available=False)
        client.set_graph_order_callback(self._on_change)  # as when a client is activated
        client.set_port_connect_callback(self._on_connection, only_available=False)

    def serve(self, wanted: Wanted) -> None:
        cycle = self._cycle
        cycle.wanted = wanted
        self._register(wanted)
        gc.freeze()
        # This thread shares the GIL with JACK's, so it must not be put aside while it holds it.
        sys.setswitchinterval(_GIL_TURN_S)
        ask_for_real_time()
        self._client.activate()
        while self._server_alive and not cycle.hung_up:
            self._follow(cycle.wanted)
            self._pipe.send(("alive", None))
            while not self._wake.wait(ALIVE_EVERY_S):
                self._pipe.send(("alive", None))
            self._register(cycle.wanted)
            time.sleep(_SETTLE_S)
            self._wake.clear()
        if self._server_alive:
            self._let_messages_leave()
            self._client.close()  # A client that only vanishes costs the others a dropout.

    def _on_change(self, *_: Any) -> None:
        self._wake.set()

    def _on_connection(self, _source: Any, sink: jack.Port | None, made: bool) -> None:
        """An input is read from its first cycle, without waiting for things to settle."""
        if made and sink:
            self._listen_to({port for port, own in self._own.copy().items() if own == sink})
        self._wake.set()

    def _on_shutdown(self, *_: Any) -> None:
        self._server_alive = False
        self._wake.set()

    def _listen_to(self, ports: set[Port]) -> None:
        added = {port.name: self._own[port] for port in ports if port.direction == "in"}
        self._cycle.inputs = list((dict(self._cycle.inputs) | added).items())

    def _register(self, wanted: Wanted) -> None:
        """A port stays for the whole run, because the DAW's connections would go with it."""
        client = self._client
        for port in [port for port in wanted if port not in self._own]:
            side = client.midi_inports if port.direction == "in" else client.midi_outports
            self._own[port] = own = side.register(names.own_port(*port))
            if port.direction == "out":
                self._cycle.outputs = self._cycle.outputs | {port.name: own}

    def _follow(self, wanted: Wanted) -> None:
        self._register(wanted)
        present = {side: system.jack_port_names(self._client, side) for side in ("in", "out")}
        for port in self._own:
            device = wanted.get(port)
            if port in self._devices:
                self._check_device(port, device)
            if device and port not in self._devices:
                self._connect_device(port, device, present[port.direction])
            elif not device and port in wanted:
                self._restore(port, present[port.direction])
                self._reporter.tell(port, OPEN)

    def _check_device(self, port: Port, wanted_device: str | None) -> None:
        device, full_name = self._devices[port]
        if device != wanted_device:
            self._reporter.tell(port, "lost", "the profile has changed its device")
            if port.direction == "out":
                time.sleep(_SETTLE_S)  # The daemon stops sending, and then the notes are ended.
                self._cycle.to_silence.append(port.name)
                self._let_messages_leave()
            self._join(port, full_name, self._client.disconnect)
        elif full_name in self._connected_to(port):
            return
        else:
            self._reporter.tell(port, "lost", "the connection was lost")
        del self._devices[port]

    def _connect_device(self, port: Port, device: str, present: list[str]) -> None:
        if found := self._reporter.find(port, device, present):
            self._listen_to({port})
            self._join(port, found, self._client.connect)
            if found in self._connected_to(port):
                self._devices[port] = device, found
                self._reporter.tell(port, OPEN, found)
            else:
                self._reporter.tell(port, "busy", f"{found!r} cannot be connected")

    def _restore(self, port: Port, present: list[str]) -> None:
        owed = self._owed.get(port, set())
        for other in owed.intersection(present):
            self._join(port, other, self._client.connect)
        connected = self._connected_to(port)
        owed -= connected
        if connected != self._connections.get(port, set()):
            self._connections[port] = connected
            self._pipe.send(("connections", port, connected, owed))

    def _connected_to(self, port: Port) -> set[str]:
        return {other.name for other in self._client.get_all_connections(self._own[port])}

    def _join(self, port: Port, other: str, action: Callable[[Any, Any], None]) -> None:
        import jack

        own = self._own[port]
        with suppress(jack.JackError):  # It has just gone, or someone else has done this.
            action(*((other, own) if port.direction == "in" else (own, other)))

    def _let_messages_leave(self) -> None:
        time.sleep(_SETTLE_S + 3 * self._client.blocksize / self._client.samplerate)
