"""A service whose process shows the shell's view."""

import os
import sys
from collections.abc import Callable
from time import perf_counter
from typing import TYPE_CHECKING, Any

from groove_daemon.runtime.service import Service
from groove_daemon.runtime.supervisor import Supervisor

if TYPE_CHECKING:
    from groove_daemon.runtime.shell import Shell


_CLEARANCE_S = 0.002  # a view taken closer than this to a scheduled note could delay it


def give_way() -> None:
    """For the viewer's process: drawing comes after the notes and the DAW."""
    if sys.platform != "win32":
        os.nice(5)


class Viewer(Service):
    """The process sends `("next",)` for each view, so one that is idle or stalled costs nothing."""

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.child: Supervisor | None = None
        self._asked = False

    def start(self, module: str, arguments: Callable[[], tuple[Any, ...]] = tuple) -> None:
        self.child = Supervisor(self.shell.loop, module, arguments, self._hear, self.on_exit)

    def service[Kind: Service](self, kind: type[Kind]) -> Kind:
        return next(each for each in self.shell.services if isinstance(each, kind))

    def on_request(self, verb: str, *args: Any) -> None:
        """Any other message from the process."""

    def on_exit(self) -> None:
        """The process has ended without being told to, and will be started again."""

    def _take_view(self) -> dict[str, Any]:
        """The shell's view, with the groups of controls that do nothing in this profile."""
        shell, profile = self.shell, self.shell.engine.profile
        sections = {
            "groove": profile.groove,
            "streams": profile.streams,
            "middleman": profile.middleman,
            "mic": any(input.audio for input in profile.inputs.values()),
            "voice": profile.voice,
            "feedback": any(output.feedback for output in profile.outputs.values()),
        }
        unused = [group for group, section in sections.items() if not section]
        return shell.view() | {"profile": shell.path.name, "unused": unused}

    def on_tick(self, now_s: float) -> None:
        if self._asked:
            self._asked = False
            free_s = max(self.shell.engine.next_due()[0] - perf_counter(), 0)
            wait_s = free_s + _CLEARANCE_S / 2 if free_s < _CLEARANCE_S else 0
            self.shell.loop.call_later(wait_s, self._answer)

    def _answer(self) -> None:
        if self.child and self.shell.playing:
            try:
                self.child.send(self._take_view())
            except Exception as error:
                self._asked = True
                self.shell.warn("fault", f"an internal fault was passed over: {error!r}")

    def _hear(self, message: tuple[Any, ...]) -> None:
        if message == ("next",):
            self._asked = True
        else:
            self.on_request(*message)
