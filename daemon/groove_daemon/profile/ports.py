"""The `inputs` and `outputs` sections, and the addresses that they and the panel take."""

import re
from typing import Annotated, Any, NamedTuple, Self

from pydantic import Field, PlainValidator, model_validator

from groove_daemon.profile.audio import AudioKeys, SamplesFolder
from groove_daemon.profile.fields import Channel

LOOPBACK = "127.0.0.1"
VIRTUAL = "virtual"


class HostPort(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def _host_and_port(written: Any) -> HostPort:
    found = re.fullmatch(r"(?:\[?([\w.:%-]*)\]?:\s*)?(\d{1,5})", str(written).strip())
    if not found or not 0 < int(found[2]) < 65536:
        raise ValueError(f"cannot be {written!r}; write a port from 1 to 65535, or HOST:PORT")
    host = found[1] or LOOPBACK
    return HostPort(LOOPBACK if host.lower() == "localhost" else host, int(found[2]))


Address = Annotated[HostPort, PlainValidator(_host_and_port)]
DeviceName = Annotated[str, Field(min_length=1)]


class Port(AudioKeys):
    """One name may stand for a MIDI port, an OSC port and an audio device at once."""

    midi: DeviceName | None = Field(
        None, description="A device's name, or virtual for a port of our own that a DAW can use."
    )
    osc: Address | None = Field(None, description="A UDP port on this machine, or HOST:PORT.")

    @model_validator(mode="after")
    def _some_kind(self) -> Self:
        if not (self.midi or self.osc or self.audio):
            raise ValueError("needs midi, osc or audio")
        return self

    def same_port(self, other: Port | None) -> bool:
        mine = (self.midi, self.osc, self.audio)
        return other is not None and mine == (other.midi, other.osc, other.audio)


class Input(Port):
    osc_channel: Channel | None = Field(
        None, description="Lets inputs share an OSC port. This one takes only this channel."
    )


class Output(Port):
    samples: SamplesFolder | None = Field(
        None, description="A folder of drum samples for the monitor sounds."
    )
    delay_ms: float = Field(
        0.0, ge=0, le=1000, description="Holds everything back, to line up with a slower synth."
    )
    feedback: bool = Field(
        False, description="Sends each control that changes to this output, as OSC."
    )

    @model_validator(mode="after")
    def _feedback_is_osc(self) -> Self:
        if self.feedback and not self.osc:
            raise ValueError("feedback is sent as OSC, and this output has no osc port")
        return self
