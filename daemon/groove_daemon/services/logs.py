"""Logging that never waits for the terminal, and the last lines for the views to show."""

import logging
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from groove_daemon.runtime.service import Service

if TYPE_CHECKING:
    from groove_daemon.runtime.shell import Shell

_MOST_WAITING = 1000  # past this the oldest lines are dropped
_MOST_SHOWN = 12
_LONGEST_SHOWN = 400
_LAST_LINES_S = 0.2


class _Calling(logging.Handler):
    def __init__(self, callback: Callable[[logging.LogRecord], None]) -> None:
        super().__init__()
        self._callback = callback

    def emit(self, record: logging.LogRecord) -> None:
        self._callback(record)


class Logs(Service):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._shown: deque[tuple[str, str, str]] = deque(maxlen=_MOST_SHOWN)
        self._waiting: deque[Callable[[], Any]] = deque(maxlen=_MOST_WAITING)
        self._held: deque[Callable[[], Any]] | None = None
        self._more = threading.Event()
        root = logging.getLogger()
        self._direct, root.handlers = root.handlers, [_Calling(self._take)]
        threading.Thread(target=self._write, name="logs", daemon=True).start()

    def hold(self) -> None:
        """Keep lines back, because something else is drawing on the terminal."""
        self._held = deque(maxlen=_MOST_WAITING // 2)

    def release(self, restoring: str) -> None:
        """Write what puts the terminal back as it was, and then the lines that were held."""
        held, self._held = self._held, None
        if held is not None:
            self._waiting.append(partial(print, restoring, end="", file=sys.stderr, flush=True))
            self._waiting.extend(held)
            self._more.set()

    def view(self) -> dict[str, Any]:
        return {"log": list(self._shown)}

    def close(self) -> None:
        written = threading.Event()
        self._waiting.append(written.set)
        self._more.set()
        written.wait(_LAST_LINES_S)
        logging.getLogger().handlers = self._direct

    def _take(self, record: logging.LogRecord) -> None:
        when = time.strftime("%H:%M:%S", time.localtime(record.created))
        self._shown.append((when, record.levelname.lower(), record.getMessage()[:_LONGEST_SHOWN]))
        writes = [partial(handler.handle, record) for handler in self._direct]
        if (held := self._held) is not None:
            held.extend(writes)
        else:
            self._waiting.extend(writes)
            self._more.set()

    def _write(self) -> None:
        while self._more.wait():
            self._more.clear()
            while self._waiting:
                with suppress(OSError):  # the terminal has gone
                    self._waiting.popleft()()
