"""Audio devices, found by any part of their name."""

import os
import sys
from collections.abc import Callable, Collection
from dataclasses import dataclass
from types import ModuleType
from typing import Literal

from groove_models.errors import SetupError

DEFAULT = "default"
type Direction = Literal["input", "output"]


class DeviceError(SetupError):
    """A device is missing or will not open. It may be there on the next try."""


class AmbiguousNameError(DeviceError):
    """A name fits more than one device."""


@dataclass(frozen=True)
class Device:
    index: int
    name: str
    system: str  # PortAudio's host API: ALSA, Core Audio, Windows WASAPI and so on
    inputs: int
    outputs: int
    sample_rate_hz: int
    default_input: bool = False  # of its system
    default_output: bool = False

    def channels(self, direction: Direction) -> int:
        return self.inputs if direction == "input" else self.outputs

    def is_default(self, direction: Direction) -> bool:
        return self.default_input if direction == "input" else self.default_output

    @property
    def full_name(self) -> str:
        return f"{self.name} ({self.system})"

    @property
    def on_jack(self) -> bool:
        return "JACK" in self.system

    @property
    def on_wasapi(self) -> bool:
        return "WASAPI" in self.system


def portaudio() -> ModuleType:
    """sounddevice, imported late: the import opens every sound system on the machine."""
    os.environ.setdefault("JACK_NO_START_SERVER", "1")
    try:
        import sounddevice
    except OSError as error:
        raise SetupError(
            f"audio needs the PortAudio library (Debian and Ubuntu: libportaudio2): {error}"
        ) from None
    return sounddevice


def list_devices() -> list[Device]:
    sounddevice = portaudio()
    systems = sounddevice.query_hostapis()
    return [
        Device(
            index,
            found["name"],
            (system := systems[found["hostapi"]])["name"],
            found["max_input_channels"],
            found["max_output_channels"],
            round(found["default_samplerate"]),
            index == system["default_input_device"],
            index == system["default_output_device"],
        )
        for index, found in enumerate(sounddevice.query_devices())
    ]


def choose(wanted: str, direction: Direction, devices: list[Device]) -> Device:
    """The device whose name holds `wanted`, in any letter case. A whole name wins."""
    usable = [device for device in devices if device.channels(direction)]
    if not usable:
        raise DeviceError(f"no audio {direction} was found, or another program holds them all")
    # Windows lists one device under several systems, of which WASAPI is quick and shared.
    if (part := wanted.casefold()) == DEFAULT:
        return max(usable, key=lambda d: (d.is_default(direction), d.on_wasapi))
    matches = (
        [d for d in usable if part in (d.name.casefold(), d.full_name.casefold())]
        or [d for d in usable if part in d.name.casefold()]
        or [d for d in usable if part in d.full_name.casefold()]
    )
    if not matches:  # ALSA does not list a card that is in use
        raise DeviceError(
            f"no audio {direction} is named {wanted!r}, or another program holds it; "
            f"found {_names(usable)}"
        )
    system = max(matches, key=lambda d: (d.on_wasapi, d.on_jack)).system
    matches = [device for device in matches if device.system == system]
    if len({device.name for device in matches}) > 1:
        raise AmbiguousNameError(f"{wanted!r} fits several audio {direction}s: {_names(matches)}")
    return matches[0]


def choose_for_stream(
    wanted: dict[Direction, str], devices: list[Device]
) -> dict[Direction, Device]:
    """A stream's two ends must be on one system. A named device settles which."""
    first, *others = sorted(wanted, key=lambda each: wanted[each].casefold() == DEFAULT)
    chosen = {first: (settled := choose(wanted[first], first, devices))}
    beside = [device for device in devices if device.system == settled.system]
    for other in others:
        anywhere = choose(wanted[other], other, devices)
        try:
            chosen[other] = choose(wanted[other], other, beside)
        except DeviceError:
            names = f"{settled.full_name!r} and {anywhere.full_name!r}"
            raise DeviceError(f"{names} must be on one sound system") from None
    return {direction: chosen[direction] for direction in wanted}


def unplug_watch(devices: Collection[Device]) -> Callable[[], bool]:
    """A test for what PortAudio misses: under JACK, a stream runs on after its device has gone."""
    names = [device.name for device in devices if device.on_jack]
    if not names or sys.platform != "linux":
        return lambda: False
    import jack

    client = jack.Client("groove-daemon-audio-watch", no_start_server=True)

    def identity(name: str) -> str | None:
        try:
            return client.get_uuid_for_client_name(name)
        except jack.JackError:
            return None

    at_first = list(map(identity, names))
    return lambda: list(map(identity, names)) != at_first


def _names(devices: list[Device]) -> str:
    return ", ".join(dict.fromkeys(repr(device.name) for device in devices))
