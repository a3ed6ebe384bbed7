"""Windows: timers, priority and the console. The constants are the Windows SDK's."""

import ctypes
import re
import time
from collections.abc import Callable
from typing import Any

from groove_daemon.runtime.system.portable import MODELS, NOTES, Portable

_THIS_PROCESS, _THIS_THREAD = ctypes.c_void_p(-1), ctypes.c_void_p(-2)
_PROCESS_POWER_THROTTLING, _THROTTLING_VERSION = 4, 1
_EXECUTION_SPEED, _IGNORE_TIMER_RESOLUTION = 1, 4
# NORMAL, HIGHEST and TIME_CRITICAL. The last is still behind a DAW's "Pro Audio" threads.
_THREAD_PRIORITIES = {0: 0, MODELS: 2, NOTES: 15}
_CLOSE_LOGOFF_AND_SHUTDOWN = (2, 5, 6)
_CLOSING_S = 4  # Windows ends the process after 5 s in any case
_FIRST_SOCKET_ERROR = 10_000

_ConsoleHandler = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_uint32)


class Windows(Portable):
    WAKE_EARLY_S = 0.0015  # a sleep ends on a tick, and ticks are 1 ms apart at best

    def __init__(self, libraries: Any, format_error: Callable[[int], str]) -> None:
        self._libraries, self._format_error = libraries, format_error
        self._kernel = libraries.kernel32
        self._handlers: list[object] = []  # Windows keeps only their addresses

    def set_thread_priority(self, priority: int) -> bool:
        return bool(self._kernel.SetThreadPriority(_THIS_THREAD, _THREAD_PRIORITIES[priority]))

    def sharpen_timers(self) -> None:
        self._libraries.winmm.timeBeginPeriod(1)  # in milliseconds, until the process ends
        # Windows 11 ignores that for a hidden window, and slows the process too, unless it opts
        # out. Windows 10 knows only of the slowing, and refuses a request that names both.
        for policies in (_EXECUTION_SPEED | _IGNORE_TIMER_RESOLUTION, _EXECUTION_SPEED):
            switched_off = (ctypes.c_uint32 * 3)(_THROTTLING_VERSION, policies, 0)
            if self._kernel.SetProcessInformation(
                _THIS_PROCESS, _PROCESS_POWER_THROTTLING, switched_off, ctypes.sizeof(switched_off)
            ):
                return

    def on_console_close(self, stop: Callable[[], object]) -> None:
        def handle(event: int) -> bool:
            if event not in _CLOSE_LOGOFF_AND_SHUTDOWN:
                return False  # Ctrl-C and Ctrl-Break go on to Python's signal handlers
            stop()
            time.sleep(_CLOSING_S)  # the process is ended as soon as this returns
            return True

        self._handlers.append(handler := _ConsoleHandler(handle))
        self._kernel.SetConsoleCtrlHandler(handler, True)

    def error_text(self, error: OSError) -> str:
        if error.errno and error.errno >= _FIRST_SOCKET_ERROR:  # `os.strerror` does not know these
            return self._format_error(error.errno).rstrip(". \r\n")
        return super().error_text(error)

    def shell_quoted(self, word: str) -> str:
        """Double quotes suit both cmd.exe and PowerShell, and a file's name cannot hold one."""
        return word if re.fullmatch(r"[\w.:/\\-]+", word) else f'"{word}"'
