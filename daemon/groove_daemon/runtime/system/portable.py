"""What the daemon asks of a system, and what it does where a system needs nothing special.

Call these at start-up, and never on the path of a note.
"""

import os
import shlex
import signal
from collections.abc import Callable

# Thread priorities. Both are ahead of ordinary programs, and 0 is an ordinary thread's.
MODELS, NOTES = 1, 2

STOP_SIGNALS = [
    getattr(signal, name)
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
    if hasattr(signal, name)
]


class Portable:
    WAKE_EARLY_S = 0.0002  # how late a sleep may end, and so how early an alarm wakes
    PRIORITY_ADVICE = "Close programs that keep the processor busy."

    def ask_for_real_time(self) -> bool:
        """Run the main thread ahead of other programs. All works without it, but less evenly."""
        return self.set_thread_priority(NOTES)

    def set_thread_priority(self, priority: int) -> bool:
        """Set the calling thread's priority. Threads that it starts are ordinary ones."""
        return False

    def sharpen_timers(self) -> None:
        """Have this process's sleeps end on time, even when it is in the background."""

    def on_console_close(self, stop: Callable[[], object]) -> None:
        """Where closing the terminal sends no signal, have another thread call `stop` then."""

    def keep_port_id(self, name: str) -> None:
        """Have DAWs know a virtual MIDI port, which was just opened, from the last launch."""

    def error_text(self, error: OSError) -> str:
        """The system's own words for an error, without the details that Python adds."""
        if error.errno and error.errno > 0:
            return os.strerror(error.errno)
        return error.strerror or str(error)

    def shell_quoted(self, word: str) -> str:
        """`word` as the user must type it in a command."""
        return shlex.quote(word)
