"""The system's MIDI service: JACK through its own client library, and the others through rtmidi."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal

from groove_daemon.services.midi import names
from groove_models.errors import SetupError

if TYPE_CHECKING:
    import jack

_WHAT_TO_INSTALL = {
    "linux": "Load ALSA's sequencer (sudo modprobe snd-seq), or start JACK; for PipeWire's JACK, "
    "run this under pw-jack",
    "darwin": "Check that Audio MIDI Setup opens",
    "win32": "Check that the Windows Audio service is running",
}


def silence_libraries() -> None:
    """ALSA and JACK write their own complaints straight to standard error."""
    os.dup2(nowhere := os.open(os.devnull, os.O_WRONLY), 2)
    os.close(nowhere)


@contextmanager
def quiet() -> Iterator[None]:
    kept = os.dup(2)
    silence_libraries()
    try:
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)


def _named_api() -> str:
    return os.environ.get("MIDO_BACKEND", "").partition("/")[2]


def _no_system() -> SetupError:
    advice = _WHAT_TO_INSTALL.get(sys.platform, _WHAT_TO_INSTALL["linux"])
    return SetupError(f"no MIDI system is running. {advice}")


def backend() -> Literal["jack", "rtmidi"]:
    """What MIDO_BACKEND names. Left to itself, Linux uses ALSA's sequencer if it has one."""
    if os.environ.get("GROOVE_DAEMON_RTMIDI"):  # The benchmark and the tests run it on JACK too.
        return "rtmidi"
    if api_name := _named_api():
        return "jack" if api_name == "UNIX_JACK" else "rtmidi"
    if sys.platform != "linux":
        return "rtmidi"
    with suppress(OSError):
        os.close(os.open("/dev/snd/seq", os.O_RDWR))
        return "rtmidi"
    return "jack"


@cache
def _jack_library() -> Any:
    """Looking for a missing libjack runs other programs, so it is done only once."""
    try:
        return import_module("jack")
    except ImportError, OSError:
        return None


def jack_client(name: str) -> jack.Client:
    """This uses the system's libjack, which may be PipeWire's."""
    if library := _jack_library():
        with suppress(library.JackError):
            return library.Client(name, no_start_server=True)
    raise _no_system()


def jack_port_names(client: jack.Client, direction: str) -> list[str]:
    """Those that one of our inputs, or one of our outputs, could be connected to."""
    is_in = direction == "in"
    return [
        port.name for port in client.get_ports(is_midi=True, is_output=is_in, is_input=not is_in)
    ]


def client(direction: str) -> Any:
    """A new rtmidi client, on the API that mido's MIDO_BACKEND setting names."""
    import rtmidi

    api_name = _named_api() or "UNSPECIFIED"
    api = getattr(rtmidi, f"API_{api_name}", None)
    if api is None:
        raise SetupError(f"MIDO_BACKEND names {api_name!r}, which is no MIDI system")
    # Where one system's headers are missing, python-rtmidi builds without it and says nothing.
    needed = api or (rtmidi.API_LINUX_ALSA if sys.platform == "linux" else None)
    if needed and needed not in rtmidi.get_compiled_api():
        raise SetupError(
            f"python-rtmidi was built without {rtmidi.get_api_display_name(needed)}. Install its "
            f"headers, then run: {sys.executable} -m pip install --force-reinstall --no-cache-dir "
            "python-rtmidi"
        )
    os.environ.setdefault("JACK_NO_START_SERVER", "1")
    try:
        made = (rtmidi.MidiIn if direction == "in" else rtmidi.MidiOut)(api, name=names.OUR_NAME)
        made.get_port_count()  # JACK connects here
    except rtmidi.RtMidiError, SystemError:
        raise _no_system() from None
    return made


_listing_client = cache(client)  # Each new rtmidi client can leak.


def port_names(direction: str) -> list[str]:
    """The devices that an input, or an output, could name. It may be called again and again."""
    with quiet():
        if backend() == "rtmidi":
            return names.listed(_listing_client(direction))
        listing = jack_client(f"{names.OUR_NAME}-list")
        try:
            return jack_port_names(listing, direction)
        finally:
            listing.close()
