"""OSC inputs and outputs, on UDP."""

import json
import socket
import sys
from collections import deque
from contextlib import suppress
from functools import cache, partial
from heapq import heappop, heappush
from time import perf_counter, time
from typing import TYPE_CHECKING, Any

from groove_daemon.core.events import Midi, Osc
from groove_daemon.core.midi import SYSEX, channel_of, ends_sound
from groove_daemon.profile.ports import HostPort
from groove_daemon.profile.schema import Profile
from groove_daemon.runtime.service import Direction, PortState, Sender, Service
from groove_daemon.services.osc import codec
from groove_models.errors import InputError

if TYPE_CHECKING:
    from groove_daemon.runtime.shell import Shell

_MOST_DATED = 20_000  # messages waiting for their bundle's time
_FURTHEST_AHEAD_S = 600.0
_LEAST_NOTE_S = 0.1
_MOST_AT_ONCE = 12
_MOST_BACKLOG = 10_000
_MOST_STATUS_PER_TICK = 50
_SO_MEMINFO = 55  # nine 32-bit counters, of which the last is the drops

type Inputs = dict[int | None, str]  # by OSC channel; None takes the rest


@cache
def _resolve(address: HostPort) -> tuple[socket.AddressFamily, Any]:
    try:
        found = socket.getaddrinfo(address.host, address.port, type=socket.SOCK_DGRAM)
    except (OSError, UnicodeError) as error:
        raise InputError(f"cannot find the host of OSC {address}: {error}") from None
    family, *_, where = min(found, key=lambda each: each[0] != socket.AF_INET)
    return family, where


def _open(family: socket.AddressFamily) -> socket.socket:
    udp = socket.socket(family, socket.SOCK_DGRAM)
    udp.setblocking(False)
    return udp


def _dropped_by_system(udp: socket.socket) -> int:
    """How many packets have overflowed this socket's queue. Only Linux tells."""
    if sys.platform != "linux":
        return 0
    return int.from_bytes(udp.getsockopt(socket.SOL_SOCKET, _SO_MEMINFO, 36)[32:], sys.byteorder)


def listen(name: str, address: HostPort) -> socket.socket:
    family, where = _resolve(address)
    udp = _open(family)
    try:
        udp.bind(where)
    except OSError as error:
        udp.close()
        raise InputError(
            f"input {name!r} cannot listen on OSC {address}: {error.strerror}. If another "
            "program has that port, close it or choose another port in the profile."
        ) from None
    with suppress(OSError):  # as much as the system allows: an overflow would lose note-offs
        udp.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4_000_000)
    return udp


class OscPorts(Service):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._listening: dict[HostPort, socket.socket] = {}
        self._inputs: dict[socket.socket, Inputs] = {}
        self._sending = cache(_open)
        self._overflowed: dict[socket.socket, int] = {}
        self._stale: set[socket.socket] = set()
        self._profile = shell.profile
        self._dated_s: list[float] = []  # a heap of the times of those that wait
        self._last_dated_s = 0.0
        self._status_replies = 0
        self._early_askers: deque[tuple[socket.socket, Any]] = deque(maxlen=_MOST_STATUS_PER_TICK)

    def prepare(self, profile: Profile) -> None:
        for port in (*profile.inputs.values(), *profile.outputs.values()):
            if port.osc:
                _resolve(port.osc)

    def configure(self, profile: Profile) -> None:
        wanted: dict[HostPort, Inputs] = {}
        for name, input in profile.inputs.items():
            if input.osc:
                wanted.setdefault(input.osc, {})[input.osc_channel] = name
        for address in self._listening.keys() - wanted.keys():
            udp = self._listening.pop(address)
            del self._inputs[udp]
            self._overflowed.pop(udp, None)
            self.shell.loop.remove_reader(udp)
            udp.close()
        for address, inputs in wanted.items():
            inputs.setdefault(None, next(iter(inputs.values())))
            if address not in self._listening:
                self._listening[address] = listen(inputs[None], address)
            self._inputs[self._listening[address]] = inputs
        self._profile = profile
        for udp in self._inputs:
            self.shell.loop.add_reader(udp, self._read, udp)

    def drop_backlog(self) -> None:
        self._stale.update(self._inputs)
        for udp in self._inputs:
            self.shell.loop.call_soon(self._read_backlog, udp)

    def senders(self) -> dict[str, Sender]:
        senders: dict[str, Sender] = {}
        for name, output in self._profile.outputs.items():
            if output.osc:
                family, where = _resolve(output.osc)
                senders[name] = partial(self._send, self._sending(family), where)
        return senders

    def ports(self) -> list[PortState]:
        sides: list[tuple[Direction, dict[str, Any]]]
        sides = [("in", self._profile.inputs), ("out", self._profile.outputs)]
        return [
            PortState(direction, name, "osc", True, str(port.osc))
            for direction, ports in sides
            for name, port in ports.items()
            if port.osc
        ]

    def on_tick(self, now_s: float) -> None:
        self._status_replies = 0
        while self._early_askers:
            self._send_status(*self._early_askers.popleft())
        while self._dated_s and self._dated_s[0] <= now_s:
            heappop(self._dated_s)
        for udp, inputs in self._inputs.items():
            if count := _dropped_by_system(udp) - self._overflowed.setdefault(udp, 0):
                self._overflowed[udp] += count
                text = f"the system dropped OSC for input {inputs[None]!r}: too much came at once"
                self.shell.warn("osc overflow", text, count)

    def _send(self, udp: socket.socket, where: Any, event: Midi | Osc) -> None:
        if isinstance(event, Midi):
            datagram = codec.encode_midi(event.data)
        else:
            datagram = codec.encode(event.address, event.args)
        try:
            if datagram:
                udp.sendto(datagram, where)
            elif self._loses_sysex(event):
                self.shell.warn("sysex", f"dropped SysEx for output {event.port!r}: OSC has none")
        except OSError as error:
            self.shell.warn("osc send", f"cannot send to output {event.port!r}: {error.strerror}")

    def _loses_sysex(self, event: Midi | Osc) -> bool:
        output = self._profile.outputs.get(event.port)
        return isinstance(event, Midi) and event.data[0] == SYSEX and not (output and output.midi)

    def _read(self, udp: socket.socket) -> None:
        if self._stale and udp in self._stale:
            self._read_backlog(udp)
            return
        for _ in range(_MOST_AT_ONCE):  # a chord's notes need not each go round the loop
            try:
                datagram, sender = udp.recvfrom(65536)
            except OSError:  # nothing there, or on Windows the bounce of an earlier reply
                return
            self._take(udp, datagram, sender, False)
            if self._stale:
                return

    def _read_backlog(self, udp: socket.socket) -> None:
        if udp not in self._stale:
            return
        self._stale.discard(udp)
        backlog: list[tuple[bytes, Any]] = []
        with suppress(OSError):  # all of it first: what answers a reply of ours is not stale
            while len(backlog) < _MOST_BACKLOG:
                backlog.append(udp.recvfrom(65536))
        for datagram, sender in backlog:
            self._take(udp, datagram, sender, True)

    def _take(self, udp: socket.socket, datagram: bytes, sender: Any, stale: bool) -> None:
        now_s = perf_counter()
        if note := codec.plain_note(datagram):  # This is what must be quickest.
            inputs = self._inputs[udp]
            input = inputs.get(channel_of(note)) or inputs[None]
            self.shell.receive(Midi(now_s, input, note), stale=stale)
            return
        if not codec.is_bundle(datagram):
            if event := self._event(udp, datagram, sender, now_s):
                self.shell.receive(event, stale=stale)
            return
        unix_now_s = time()
        try:
            for unix_s, element in codec.unbundle(datagram):
                ahead_s = max(unix_s - unix_now_s, 0)
                if event := self._event(udp, element, sender, now_s + ahead_s):
                    if ahead_s:
                        self._hold(event, ahead_s)
                    else:
                        self.shell.receive(event, stale=stale)
        except ValueError as error:
            self.shell.warn("osc malformed", f"dropped OSC: {error}")

    def _event(
        self, udp: socket.socket, datagram: bytes, sender: Any, time_s: float
    ) -> Midi | Osc | None:
        try:
            message = codec.decode(datagram)
        except ValueError as error:
            self.shell.warn("osc malformed", f"dropped OSC: {error}")
            return None
        inputs = self._inputs[udp]
        if isinstance(message, bytes):
            return Midi(time_s, inputs.get(channel_of(message)) or inputs[None], message)
        if message.address != "/status":
            return Osc(time_s, inputs[None], *message)
        if message.args not in ((), (True,)):  # It is our own answer, which a patch has sent back.
            return None
        if self.shell.playing:
            self._send_status(udp, sender)
        else:  # Scripts take the answer to mean that the daemon is ready.
            self._early_askers.append((udp, sender))
        return None

    def _send_status(self, udp: socket.socket, asker: Any) -> None:
        self._status_replies += 1
        if self._status_replies <= _MOST_STATUS_PER_TICK:
            with suppress(OSError):
                udp.sendto(codec.encode("/status", (json.dumps(self.shell.status()),)), asker)

    def _hold(self, event: Midi | Osc, ahead_s: float) -> None:
        """Keep a dated message for its time. A release is brought forward sooner than lost."""
        is_release = isinstance(event, Midi) and ends_sound(event.data)
        if is_release and ahead_s > _FURTHEST_AHEAD_S:
            # Its note may be waiting too, so it goes after all that waits.
            event = event._replace(time_s=max(self._last_dated_s, perf_counter()) + _LEAST_NOTE_S)
            ahead_s = 0
            text = f"a release dated over {_FURTHEST_AHEAD_S:g} s ahead was brought forward"
            self.shell.warn("osc dated", text)
        if ahead_s <= _FURTHEST_AHEAD_S and len(self._dated_s) < _MOST_DATED * (1 + is_release):
            heappush(self._dated_s, event.time_s)
            if not is_release:
                self._last_dated_s = max(self._last_dated_s, event.time_s)
            self.shell.command(event)
        elif is_release:
            self.shell.receive(event._replace(time_s=perf_counter()))
        else:
            limits = f"over {_FURTHEST_AHEAD_S:g} s ahead, or behind {_MOST_DATED:,} others"
            self.shell.warn("osc dated", f"dropped OSC dated {limits}; check the sender's clock")
