"""A process for work that could hang, crash or hold the GIL."""

import multiprocessing
import os
import signal
import socket
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from groove_daemon.runtime import system
from groove_daemon.runtime.pipe import Pipe

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

_FINISHING_S = 0.4  # how long a closed child has before it is killed


def _run(module: str, end: socket.socket, args: tuple[Any, ...]) -> None:
    # Ctrl-C reaches every process, and the daemon still needs its children to end its notes.
    for number in system.STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    system.on_console_close(lambda: None)
    system.sharpen_timers()
    with suppress(OSError):  # This is the name that Linux's `top` shows.
        Path("/proc/self/comm").write_text(f"groove-{module.split('.')[-2]}")
    with suppress(EOFError):
        import_module(module).main(Pipe(end), *args)
    sys.stderr.flush()
    os._exit(0)  # closing MIDI ports can deadlock; leaving them cannot


class Child:
    """Runs `main(pipe, *args)` of the named module, which ends when its pipe does."""

    def __init__(
        self,
        loop: AbstractEventLoop,
        module: str,
        args: tuple[Any, ...],
        on_message: Callable[[Any], None],
        on_exit: Callable[[], None],
    ) -> None:
        self._loop, self._on_message, self._on_exit = loop, on_message, on_exit
        ours, theirs = socket.socketpair()
        self._process = multiprocessing.get_context("spawn").Process(
            target=_run, args=(module, theirs, args)
        )
        # The child inherits this, which protects it until it has set its own handlers.
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            self._process.start()
        finally:
            signal.signal(signal.SIGINT, handler)
            theirs.close()
        self._pipe = Pipe(ours)
        self.open = True
        loop.add_reader(ours, self.read)

    @property
    def behind(self) -> bool:
        """Whether it has yet to take what was sent before."""
        return bool(self._pipe.unsent)

    def send(self, message: Any) -> bool:
        if not (self.open and self._pipe.send(message)):
            return False
        if self._pipe.unsent:
            self._loop.add_writer(self._pipe.socket, self._flush)
        return True

    def read(self) -> None:
        try:
            messages = self._pipe.read()
        except EOFError:
            self.kill()
            self._on_exit()
            return
        for message in messages:
            if self.open:
                self._on_message(message)

    def close(self) -> None:
        """Let it finish what it was sent, and end. `on_exit` is not called."""
        if self.open:
            self.open = False
            self._pipe.flush()
            self._loop.remove_reader(self._pipe.socket)
            self._loop.remove_writer(self._pipe.socket)
            self._pipe.socket.close()
            self._loop.call_later(_FINISHING_S, self._process.kill)

    def kill(self) -> None:
        self.close()
        self._process.kill()

    def _flush(self) -> None:
        self._pipe.flush()
        if not self._pipe.unsent:
            self._loop.remove_writer(self._pipe.socket)


def end_all() -> None:
    """At exit: wait a moment for the closed children, then end those that are left."""
    deadline_s = time.perf_counter() + _FINISHING_S
    for process in multiprocessing.active_children():
        process.join(max(deadline_s - time.perf_counter(), 0))
        process.kill()
