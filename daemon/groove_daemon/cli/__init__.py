"""The entry point: picks a command, and turns errors into messages and exit statuses."""

import argparse
import importlib
import io
import logging
import os
import signal
import sys
from collections.abc import Sequence

from groove_daemon.core.text import printable
from groove_daemon.runtime.system import STOP_SIGNALS
from groove_models.errors import InputError, SetupError, nearest
from groove_models.torch_version import check_torch_version, installed_torch_version

# Only the chosen command's module is imported, which keeps `--help` quick.
COMMANDS = {
    "demo": "hear all three engines, with no hardware",
    "render": "run a MIDI file through the engine, offline",
    "teach": "teach Middleman from recorded automation",
    "inspect": "show what a recording or a model holds",
    "drums": "turn beatboxing or taps into drums, in the sound of any kit",
    "voice": "turn drums into vocal percussion",
    "init": "write a starting profile from the ports found",
    "check": "validate a profile",
    "ports": "list MIDI ports and audio devices",
    "doctor": "try this machine's MIDI, timers and priority, and say what to change",
    "monitor": "show incoming messages",
    "bench": "measure latency and jitter beside the baselines",
    "train": "rebuild a shipped model",
    "evaluate": "score a model",
    "export": "write a model as TorchScript or ONNX",
}
_WITHOUT_TORCH = ("init", "check", "ports", "monitor", "inspect", "doctor")
_ENDED_BY_CTRL_C = ("play", "monitor")  # for the others, it leaves their work undone

log = logging.getLogger(__name__)


class _PlainLines(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        level = f"{record.levelname.lower()}: " if record.levelno >= logging.WARNING else ""
        return level + "\n".join(map(printable, record.message.split("\n")))


def _run(arguments: list[str]) -> None:
    if arguments and not arguments[0].startswith("-"):
        name = arguments.pop(0)
        if name.endswith((".yaml", ".yml")):
            raise InputError(f"to play a profile, write: groove-daemon --profile {name}")
        if name not in COMMANDS:
            raise InputError(f"there is no command {name!r}; {nearest(name, COMMANDS)}")
        parser = argparse.ArgumentParser(f"groove-daemon {name}", description=COMMANDS[name])
    else:
        name = "play"
        parser = argparse.ArgumentParser(
            "groove-daemon",
            description="Play a profile until Ctrl-C, or run one of the commands below.",
            epilog="commands (each takes --help):\n"
            + "\n".join(f"  {command:10}{summary}" for command, summary in COMMANDS.items()),
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
    command = importlib.import_module(f"groove_daemon.cli.{name}")
    command.add_arguments(parser)
    parser.suggest_on_error = True
    args = parser.parse_args(arguments)
    if name not in _WITHOUT_TORCH and "--version" not in arguments:
        check_torch_version(installed_torch_version())
    try:
        command.run(args)
    except KeyboardInterrupt:
        if name not in _ENDED_BY_CTRL_C:
            raise


def _unwind_when_told_to_stop() -> None:
    """Left alone, these signals end Python without deleting its drafts or ending its children."""
    for number in STOP_SIGNALS:
        if signal.getsignal(number) == signal.SIG_DFL:  # nohup has SIGHUP ignored
            signal.signal(number, lambda received, _: sys.exit(128 + received))


def main(argv: Sequence[str] | None = None) -> int:
    # numpy's idle BLAS threads spin, on cores that the DAW needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    _unwind_when_told_to_stop()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a pipe on Windows would take few alphabets
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    handler = logging.StreamHandler()
    handler.setFormatter(_PlainLines())
    logging.basicConfig(handlers=[handler], force=True)
    for package in ("groove_daemon", "groove_models"):
        logging.getLogger(package).setLevel(logging.INFO)
    try:
        _run(list(sys.argv[1:] if argv is None else argv))
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except InputError as error:
        log.error("%s", error)
        return 2
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        log.error("%s: %s", error.filename, error.strerror)
        return 2
    except (SetupError, OSError) as error:
        log.error("%s", error)
        return 1
    return 0
