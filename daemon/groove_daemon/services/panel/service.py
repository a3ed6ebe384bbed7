"""The web panel, in the live shell."""

import asyncio
import logging
import socket
from contextlib import suppress
from time import perf_counter
from typing import TYPE_CHECKING, Any, NamedTuple

from groove_daemon.core.commands import Forget, Learn, NameScene, PlayNote, SetControl
from groove_daemon.profile.loader import stamp_of
from groove_daemon.profile.ports import HostPort
from groove_daemon.profile.schema import Profile
from groove_daemon.runtime.paths import local_folder
from groove_daemon.services.panel import access
from groove_daemon.services.panel.listening import listen
from groove_daemon.services.panel.pads import Pad, pads_of, strokes
from groove_daemon.services.reloader import Reloader
from groove_daemon.services.teaching.service import Teaching
from groove_daemon.services.viewer import Viewer

if TYPE_CHECKING:
    from groove_daemon.runtime.shell import Shell

_HISTOGRAM_EVERY_S = 1.0
_COMMANDS = {
    "set": SetControl,
    "learn": Learn,
    "forget": Forget,
    "test": PlayNote,
    "name scene": NameScene,
}

log = logging.getLogger(__name__)


class _Access(NamedTuple):
    token: str | None
    links: list[str]
    stamp: Any  # of the token's file


class Panel(Viewer):
    """The daemon holds the socket, so a port in use is an error before anything plays."""

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._address: HostPort | None = None
        self._socket: socket.socket | None = None
        self._access: dict[HostPort, _Access] = {}
        self._folder = local_folder(shell.path)
        self._renewing: asyncio.Task[None] | None = None
        self._histogram: list[tuple[float, int]] = []
        self._counted_s = float("-inf")

    def prepare(self, profile: Profile) -> None:
        if (address := profile.panel) and address != self._address:
            self._access[address] = self._read_access(address)

    def configure(self, profile: Profile) -> None:
        if profile.panel != self._address:
            self.close()
            if profile.panel:
                self._socket = listen("the panel", *profile.panel)
                self._address = profile.panel
                self.start("groove_daemon.services.panel.server", self._arguments)
                if self.shell.playing:
                    self._say_links()

    async def ready(self) -> None:
        self._say_links()

    def on_tick(self, now_s: float) -> None:
        super().on_tick(now_s)
        if self._address and not self._renewing:
            token, _, stamp = self._access[self._address]
            if token and stamp != stamp_of(access.token_file(self._folder)):
                self._renewing = self.shell.loop.create_task(self._renew(self._address))

    def view(self) -> dict[str, Any]:
        if not self._address:
            return {}
        if (now_s := perf_counter()) > self._counted_s + _HISTOGRAM_EVERY_S:
            self._counted_s = now_s
            self._histogram = [each for each in self.shell.latency.histogram_ms() if each[1]]
        return {
            "links": self._access[self._address].links,
            "pads": [pad.name for pad in self._pads()],
            "histogram_ms": self._histogram,
        }

    def on_request(self, verb: str, *args: Any) -> None:
        if not self.shell.playing:
            return
        if verb in _COMMANDS:
            self.shell.command(_COMMANDS[verb](*args))
        elif verb == "try":
            self.service(Reloader).play(*args)
        elif verb == "saved":
            self.service(Reloader).follow(*args)
        elif verb == "rename teaching":
            self.service(Teaching).rename(*args)
        elif verb == "pad" and args[0] < len(pads := self._pads()):
            for stroke in strokes(pads[args[0]], args[1], perf_counter()):
                self.shell.command(stroke)

    def on_exit(self) -> None:
        log.warning("the panel stopped, and is starting again")

    def close(self) -> None:
        if self.child:
            self.child.close()
        if self._socket:
            with suppress(OSError):  # frees the port now, though the server still has its copy
                self._socket.shutdown(socket.SHUT_RDWR)
            self._socket.close()
        self.child = self._socket = self._address = None

    def _pads(self) -> list[Pad]:
        return pads_of(self.shell.engine.profile)  # which is the current song's

    def _arguments(self) -> tuple[Any, ...]:
        assert self._address
        token, unsaved = self._access[self._address].token, self.service(Reloader).unsaved
        return self._socket, self._address.host, token, self.shell.path, unsaved

    def _read_access(self, address: HostPort) -> _Access:
        token = access.kept_token(self._folder) if access.needs_token(address.host) else None
        return _Access(
            token, access.links(address, token), stamp_of(access.token_file(self._folder))
        )

    async def _renew(self, address: HostPort) -> None:
        """A new server takes the new token, and so every browser with the old one is cut off."""
        old = self._access[address].token
        self._access[address] = await asyncio.to_thread(self._read_access, address)
        self._renewing = None
        if self.child and self._access[address].token != old:
            self.child.restart()
            self.child.child.kill()
            self._say_links()

    def _say_links(self) -> None:
        for link in self._access[self._address].links if self._address else ():
            log.info("panel: %s", link)
