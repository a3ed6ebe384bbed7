"""Calling a model so that its failure, or its slowness, never stops the show."""

from collections.abc import Callable
from typing import Any

from groove_daemon.engine.scheduler import Scheduler

_MISSES_BEFORE_PAUSE = 5
_PAUSE_S = 1.0


class ModelCall[Result]:
    """A model call off the note's path. It must depend on its arguments alone."""

    def __init__(
        self, guard: ModelGuard, function: Callable[..., Result], args: tuple[Any, ...]
    ) -> None:
        self.done = self.cancelled = False
        self._guard, self._function, self._args = guard, function, args
        self._value: Result | None = None
        self._error: Exception | None = None

    def run(self) -> None:
        """Safe on any thread."""
        if not (self.cancelled or self.done):
            try:
                self._value = self._function(*self._args)
            except Exception as error:
                self._error = error
            self.done = True

    def cancel(self) -> None:
        self.cancelled = True

    def result(self) -> Result | None:
        """Never waits. None, and counted, if the call failed or has not finished."""
        if self._guard.host.hand_off is None:
            self.run()
        if not self.done:
            self._guard.missed()
        elif self._error:
            self._guard.failed(self._error)
        return self._value


class ModelHost:
    """Offline, nothing is timed, and a call runs when its result is first asked for."""

    budget_s = float("inf")
    hand_off: Callable[[ModelCall[Any]], None] | None = None

    def stopwatch_s(self) -> float:
        return 0.0


class ModelGuard:
    def __init__(
        self, name: str, host: ModelHost, scheduler: Scheduler, warn: Callable[[str, str], None]
    ) -> None:
        self.name, self.host = name, host
        self.misses = self.failures = 0
        self._scheduler, self._warn = scheduler, warn
        self._in_a_row = 0
        self._paused_until_s = float("-inf")

    def call[Result](self, function: Callable[..., Result], *args: Any) -> Result | None:
        """Call now. None means play on the last good values: it failed, or is paused."""
        if self._scheduler.now_s < self._paused_until_s:
            self.misses += 1
            return None
        host = self.host
        began_s = host.stopwatch_s()
        try:
            result = function(*args)
        except Exception as error:
            self.failed(error)
            self._count_miss()
            return None
        if host.stopwatch_s() - began_s > host.budget_s:
            self.misses += 1
            self._count_miss()
        else:
            self._in_a_row = 0
        return result

    def submit[Result](self, function: Callable[..., Result], *args: Any) -> ModelCall[Result]:
        call = ModelCall(self, function, args)
        if self.host.hand_off:
            self.host.hand_off(call)
        return call

    def missed(self) -> None:
        self.misses += 1

    def failed(self, error: Exception) -> None:
        self.failures += 1
        cause = str(error).strip().rpartition("\n")[2] or type(error).__name__
        self._warn(
            f"{self.name} failed",
            f"the {self.name} model failed ({cause}); play goes on without it",
        )

    def _count_miss(self) -> None:
        self._in_a_row += 1
        if self._in_a_row >= _MISSES_BEFORE_PAUSE:
            self._paused_until_s = self._scheduler.now_s + _PAUSE_S
            self._warn(
                f"{self.name} rested",
                f"the {self.name} model keeps missing the latency budget; notes go out on its "
                "last good values until it recovers",
            )
