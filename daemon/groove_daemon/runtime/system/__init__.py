"""What differs between Linux, macOS and Windows. `portable.py` says what each function does."""

import ctypes
import sys

from groove_daemon.runtime.system.portable import MODELS, NOTES, STOP_SIGNALS, Portable

__all__ = ["MODELS", "NOTES", "STOP_SIGNALS"]

_current: Portable
if sys.platform == "win32":
    from groove_daemon.runtime.system.windows import Windows

    _current = Windows(ctypes.windll, ctypes.FormatError)
elif sys.platform == "darwin":
    from groove_daemon.runtime.system.macos import MacOS

    _current = MacOS(ctypes.CDLL)
elif sys.platform == "linux":
    from groove_daemon.runtime.system.linux import Linux

    _current = Linux()
else:
    _current = Portable()

WAKE_EARLY_S = _current.WAKE_EARLY_S
PRIORITY_ADVICE = _current.PRIORITY_ADVICE
ask_for_real_time = _current.ask_for_real_time
set_thread_priority = _current.set_thread_priority
sharpen_timers = _current.sharpen_timers
on_console_close = _current.on_console_close
keep_port_id = _current.keep_port_id
error_text = _current.error_text
shell_quoted = _current.shell_quoted
