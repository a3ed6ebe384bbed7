"""`monitor [MIDI_PORT...] [--osc PORT] [--profile P]`"""

import argparse
import logging
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from groove_models.errors import InputError, SetupError

if TYPE_CHECKING:
    from groove_daemon.profile.schema import Profile

_USUAL_OSC_PORT = "9000"
_LONGEST_NAME = 50

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "With nothing named, it hears every MIDI input, a virtual port of its own, and OSC on "
        f"port {_USUAL_OSC_PORT}. Ctrl-C stops."
    )
    parser.add_argument("midi", nargs="*", metavar="MIDI_PORT", help="any part of a port's name")
    parser.add_argument("--osc", action="append", default=[], metavar="PORT", help="or HOST:PORT")
    parser.add_argument("--profile", help="hear its inputs, and show what its mappings move")


def run(args: argparse.Namespace) -> None:
    from groove_daemon.cli import monitoring
    from groove_daemon.profile import loader

    if args.profile and (args.midi or args.osc):
        raise InputError("give either a profile or ports, not both")
    path = loader.locate(args.profile) if args.profile else None
    if path:
        profile = loader.load(path)
    elif args.midi or args.osc:
        profile = _listening_to(args.midi, args.osc)
    else:
        profile = _listening_to(_every_midi_input(), _usual_osc_port())
    with suppress(BrokenPipeError):  # piped into `head`
        monitoring.run(path, profile)


def _listening_to(midi: list[str], osc: list[str]) -> Profile:
    from pydantic import ValidationError

    from groove_daemon.profile.schema import Profile

    inputs: dict[str, Any] = {}
    for kind, ports in (("midi", midi), ("osc", osc)):
        for port in dict.fromkeys(ports):
            name = f"osc {port}" if kind == "osc" else port[-_LONGEST_NAME:]
            inputs[f"{name} #{len(inputs)}" if name in inputs else name] = {kind: port}
    try:
        return Profile.model_validate({"inputs": inputs})
    except ValidationError as invalid:
        cause = invalid.errors()[0]["msg"].removeprefix("Value error, ")
        raise InputError(f"a port is wrong: {cause}") from None


def _every_midi_input() -> list[str]:
    from groove_daemon.profile.ports import VIRTUAL
    from groove_daemon.services.midi.system import port_names

    try:
        return [*port_names("in"), VIRTUAL]
    except SetupError as error:
        log.warning("%s", error)
        return []


def _usual_osc_port() -> list[str]:
    from groove_daemon.profile.ports import LOOPBACK, HostPort
    from groove_daemon.services.osc.service import listen

    try:
        listen("osc", HostPort(LOOPBACK, int(_USUAL_OSC_PORT))).close()
    except InputError:
        log.warning("OSC port %s is in use, perhaps by the daemon; not showing it", _USUAL_OSC_PORT)
        return []
    return [_USUAL_OSC_PORT]
