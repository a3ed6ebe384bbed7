"""What the shell is assembled from. Every hook but `prepare` runs on the playing thread."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from groove_daemon.core.events import Midi, Notice, Osc
from groove_daemon.profile.schema import Profile

if TYPE_CHECKING:
    from groove_daemon.runtime.shell import Shell

type Direction = Literal["in", "out"]
type Sender = Callable[[Midi | Osc], None]


class PortState(NamedTuple):
    direction: Direction
    name: str
    kind: str
    working: bool
    detail: str  # the device or address, or why it is not working


class Service:
    def __init__(self, shell: Shell) -> None:
        self.shell = shell

    def prepare(self, profile: Profile) -> None:
        """Slow work that `configure` needs. On a reload this runs on another thread."""

    def configure(self, profile: Profile) -> None:
        """Before the engine exists, and again on each reload. May raise `InputError`.

        The old senders are used once more after this returns, to end their notes.
        """

    async def ready(self) -> None:
        """Wait for what the first `configure` started. The engine exists by now.

        The senders may already have been used, to pass notes through while it was built.
        """

    def senders(self) -> dict[str, Sender]:
        """A function for each output that this service serves. Notes wait for these."""
        return {}

    def ports(self) -> list[PortState]:
        return []

    def on_notice(self, notice: Notice) -> None: ...

    def on_tick(self, now_s: float) -> None:
        """About ten times a second, once playing."""

    def drop_backlog(self) -> None:
        """The shell was stalled: mark what queued up meanwhile, to pass it on as `stale`."""

    def status(self) -> dict[str, Any]:
        """Entries to add to the status, which OSC clients can ask for."""
        return {}

    def view(self) -> dict[str, Any]:
        """Entries to add to the shell's view."""
        return {}

    def close(self) -> None:
        """At exit, after the last note-offs. Also called if start-up fails part of the way."""
