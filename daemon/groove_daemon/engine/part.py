"""What the engine is assembled from. Every hook runs on the playing thread, and must be quick."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from groove_daemon.core.events import Midi
from groove_daemon.engine.clock.clock import Change
from groove_daemon.profile.fields import Source

if TYPE_CHECKING:
    from groove_daemon.engine.rig import Rig


class Part:
    """Building one may be slow, and may happen on another thread: touch the rig from `start` on.

    A reload keeps a part whose `section` is unchanged, and replaces the others.
    """

    name = "part"

    def __init__(self, rig: Rig, section: Any = None) -> None:
        self.rig = rig
        self.section = section

    def start(self, previous: Any) -> None:
        """`previous` is the stopped part of the same name that this one replaces, or None."""

    def stop(self) -> None:
        """On a reload or at exit. Cancel timers and put parameters to rest."""

    def listeners(self) -> list[tuple[Source, Callable[[Midi], None]]]:
        """What to overhear. A listener gets each message just after its routes have sent it."""
        return []

    def on_unrouted(self, event: Midi) -> None:
        """A message other than a note that no mapping, route or listener has taken."""

    def on_control(self, name: str, value: Any) -> None:
        """Someone has set a control."""

    def on_value(self, name: str, value: Any) -> None:
        """A control shows a new value, whether it was set or only reported."""

    def on_clock(self, change: Change) -> None: ...

    def scene(self) -> Any:
        """What a scene holds of this part beside the controls, as JSON data."""
        return None

    def recall(self, scene: Any) -> None: ...

    def view(self) -> Mapping[str, Any] | None:
        """What the panel and the terminal show of this part: one of `core.views`."""
        return None
