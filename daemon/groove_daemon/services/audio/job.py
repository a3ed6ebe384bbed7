"""What an audio process does. A job is made in the daemon, then copied to its process."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from groove_daemon.runtime.pipe import Pipe
from groove_models.audio.files import Samples

if TYPE_CHECKING:
    from groove_daemon.profile.schema import Profile


class Endpoint(NamedTuple):
    device: str
    channels: tuple[int, ...] = ()  # from 1; none means the first two


@dataclass(kw_only=True)
class Job:
    """A reload keeps a process running if its new job equals its old one."""

    usual_block: ClassVar[int] = 256

    source: Endpoint | None = None
    sink: Endpoint | None = None
    block: int | None = None  # samples; left out, JACK's period or else `usual_block`
    file_versions: tuple[Any, ...] = ()  # of what `prepare` reads

    def changeable(self, song: Profile) -> dict[str, Any]:
        """What a running process needs for the song that is playing, by its message's topic."""
        return {}

    def prepare(self, sample_rate_hz: int, pipe: Pipe) -> None:
        """The slow work, before the device opens."""

    def receive(self, topic: str, *details: Any) -> None:
        """A message from the daemon. Runs in the audio callback."""

    def process(self, heard: Samples, asked_s: float) -> Samples | None:
        """Mono samples in, (samples, 1 or 2) out. Runs in the audio callback."""
        raise NotImplementedError

    def tend(self) -> None:
        """Work that may block, a few times a second, outside the audio callback."""
