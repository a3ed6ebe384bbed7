"""Keeps the journal and the clock's beats, and has a capture written when one is asked for."""

import logging
import os
import pickle
import subprocess
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from groove_daemon.core.commands import Command
from groove_daemon.core.events import ControlSet, Event, Notice
from groove_daemon.core.views.capture import CaptureView
from groove_daemon.profile.schema import Profile
from groove_daemon.runtime.journal import KEPT_S, Journal
from groove_daemon.runtime.paths import state_folder
from groove_daemon.runtime.service import Service
from groove_daemon.services.beat_log import BeatLog, ClockBeat
from groove_daemon.services.capture import shelf
from groove_daemon.services.capture.request import Request
from groove_daemon.services.capture.track_names import Sender, senders_of

if TYPE_CHECKING:
    from groove_daemon.runtime.shell import Shell

_WRITER = "groove_daemon.services.capture.writer"

log = logging.getLogger(__name__)


class Capture(Service):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._folder = state_folder(shell.path) / "captures"
        self._journal, self._beats = Journal(), BeatLog(KEPT_S)
        self._profile: Profile | None = None
        self._senders: list[tuple[float, list[Sender]]] = []
        self._was_running = self._was_led = False
        self._disk = ThreadPoolExecutor(1, "capture")
        self._waiting: Future[None] | None = None
        # Only the disk's thread replaces these two.
        self._listed: list[CaptureView] = []
        self._last_path: str | None = None
        self._disk.submit(self._list)
        shell.journal = self._record

    def on_tick(self, now_s: float) -> None:
        clock = self.shell.engine.timeline()
        self._beats.look(clock, now_s)
        if clock.running and not self._was_running:  # once it has stopped, nobody leads it
            self._was_led = self._is_led()
        self._was_running = clock.running

    def on_notice(self, notice: Notice) -> None:
        if not (isinstance(notice, ControlSet) and notice.name == "capture"):
            return
        now_s, clock = notice.time_s, self.shell.engine.timeline()
        self._beats.look(clock, now_s)
        request = Request(
            now_s,
            self._journal.snapshot(now_s),
            self._beats.copy(),
            ClockBeat(now_s, 0, clock.beats_per_bar, clock.bpm),
            self._was_led or self._is_led(),
            self._senders[:],
        )
        if self._waiting:  # a switch that chatters must not queue up a file for each press
            self._waiting.cancel()
        self._waiting = self._disk.submit(self._write, request)

    def status(self) -> dict[str, Any]:
        return {"last_capture": self._last_path}

    def view(self) -> dict[str, Any]:
        streams = self.shell.engine.profile.streams
        notes = [[to.stream, to.channel, to.note] for to in (streams.to if streams else ())]
        return {"captures": self._listed, "stream_targets": notes}

    def close(self) -> None:
        self._disk.shutdown()  # a capture that was asked for just before Ctrl-C is still written

    def _record(self, now_s: float, command: Command, events: list[Event]) -> None:
        self._journal.record(now_s, command, events)
        if (profile := self.shell.engine.profile) is not self._profile:
            self._profile = profile
            self._senders.append((now_s, senders_of(profile)))
            while len(self._senders) > 1 and self._senders[1][0] < now_s - KEPT_S:
                del self._senders[0]

    def _is_led(self) -> bool:
        return bool(self.shell.engine.part_views()["clock"][0]["following"])

    def _list(self) -> None:
        with suppress(OSError):
            self._listed = shelf.newest(self._folder)

    def _write(self, request: Request) -> None:
        try:
            path = _run_writer(request, self._folder)
        except OSError as error:
            text = f"no capture was written: {error}"
            self.shell.loop.call_soon_threadsafe(self.shell.warn, "capture", text)
            return
        self._list()
        self._last_path = path
        log.info("captured to %s", path)


def _run_writer(request: Request, folder: Path) -> str:
    """Returns the new file's path. The writer has a session of its own, out of Ctrl-C's reach."""
    command, pipe = [sys.executable, "-P", "-m", _WRITER], subprocess.PIPE
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
    ) as writer:
        assert writer.stdin
        pickle.dump(
            (request, folder), writer.stdin
        )  # block by block, so the GIL is never held long
        output, errors = writer.communicate()
    if writer.returncode:
        raise OSError(errors.decode(errors="replace").strip().rpartition("\n")[2] or "it was ended")
    return os.fsdecode(output)
