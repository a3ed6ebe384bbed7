"""What the engine saves: one small file for each key, written on a thread of its own."""

import json
import logging
import threading
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from groove_daemon.core.events import MappingLearned, Notice, StateChanged
from groove_daemon.runtime.paths import state_folder
from groove_daemon.runtime.service import Service
from groove_models.files import replacing

if TYPE_CHECKING:
    from groove_daemon.runtime.shell import Shell

FORMAT = 1

_MOST_BYTES = 1_000_000
_RETRY_S = 2.0
_LAST_WRITE_S = 0.5

log = logging.getLogger(__name__)


def _read(path: Path) -> Any:
    if path.stat().st_size > _MOST_BYTES:
        raise ValueError(f"it is larger than {_MOST_BYTES:,} bytes")
    stored = json.loads(path.read_bytes())
    if not isinstance(stored, dict) or stored.keys() != {"format", "data"}:
        raise ValueError("it is not saved state")
    if stored["format"] != FORMAT:
        raise ValueError(f"its format is {stored['format']!r:.20}, and this version reads {FORMAT}")
    return stored["data"]


def _set_aside(path: Path) -> Path:
    names = (path.with_name(f"{path.name}.unread-{number}") for number in count(1))
    return path.rename(next(name for name in names if not name.exists()))


class SavedState(Service):
    """A file that cannot be read stays as it is, and moves aside before its key is saved again."""

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._folder = state_folder(shell.path) / "saved"
        self._unread: set[Path] = set()
        for path in sorted(self._folder.glob("[!.]*.json")):
            try:
                shell.saved[path.stem] = _read(path)
            except (OSError, ValueError, RecursionError) as error:
                self._unread.add(path)
                log.warning("cannot read %s: %s. It is kept, and play goes on.", path, error)
        self._wanted = dict(shell.saved)
        self._written = dict(shell.saved)
        self._failing = self._closing = False
        self._wake = threading.Event()
        self._writer = threading.Thread(target=self._keep_writing, name="saving", daemon=True)
        self._writer.start()

    def on_notice(self, notice: Notice) -> None:
        if isinstance(notice, StateChanged):
            self._wanted = notice.saved
            self._wake.set()
        elif isinstance(notice, MappingLearned):
            log.info("learned: %s", notice.text)

    def close(self) -> None:
        self._wanted = self.shell.saved  # the last notice may not have come yet
        self._closing = True
        self._wake.set()
        self._writer.join(_LAST_WRITE_S)
        if unsaved := self._unsaved():
            log.warning("not saved in %s: %s", self._folder, ", ".join(unsaved))

    def _unsaved(self) -> dict[str, Any]:
        return {k: data for k, data in self._wanted.items() if self._written.get(k) is not data}

    def _keep_writing(self) -> None:
        while True:
            self._wake.wait(_RETRY_S if self._failing else None)
            self._wake.clear()
            is_last = self._closing
            self._write_unsaved()
            if is_last:
                return

    def _write_unsaved(self) -> None:
        fault = None
        for key, data in self._unsaved().items():
            try:
                self._write(self._folder / f"{key}.json", data)
                self._written[key] = data
            except Exception as error:  # whatever it is, the other keys are still to be saved
                fault = error
        if fault and not self._failing:
            log.warning("cannot save in %s: %s. Playing on, and trying again.", self._folder, fault)
        elif self._failing and not fault:
            log.info("saved in %s after all", self._folder)
        self._failing = bool(fault)

    def _write(self, path: Path, data: Any) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        if path in self._unread and path.exists():
            log.warning("what could not be read is now %s", _set_aside(path))
        self._unread.discard(path)
        with replacing(path) as draft:
            draft.write_text(json.dumps({"format": FORMAT, "data": data}), encoding="utf-8")
