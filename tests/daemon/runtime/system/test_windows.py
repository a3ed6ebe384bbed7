"""Against a stand-in that behaves as Microsoft's documents say. `tests/rigs` also runs Wine."""

from types import SimpleNamespace

import pytest

from groove_daemon.runtime.system import MODELS, NOTES, windows


class Machine:
    def __init__(self, version=11):
        self.tick_ms, self.priority, self.handlers = 15.6, 0, []
        self.known = self.throttled = 1 | 4 if version == 11 else 1
        libraries = SimpleNamespace(kernel32=self, winmm=self)
        self.system = windows.Windows(libraries, {10048: "The address is in use.\r\n"}.get)

    def timeBeginPeriod(self, period_ms):
        self.tick_ms = period_ms

    def SetProcessInformation(self, process, kind, state, size):
        version, controlled, switched_on = state
        if (kind, version, size) != (4, 1, 12) or controlled & ~self.known:
            return 0
        self.throttled = self.throttled & ~controlled | switched_on
        return 1

    def SetThreadPriority(self, thread, priority):
        self.priority = priority
        return 1

    def SetConsoleCtrlHandler(self, handler, add):
        self.handlers.append(handler)


@pytest.mark.parametrize("version", [10, 11])
def test_timers_tick_each_millisecond_and_nothing_throttles_them(version):
    machine = Machine(version)
    machine.system.sharpen_timers()
    assert (machine.tick_ms, machine.throttled) == (1, 0)
    assert machine.tick_ms < 1000 * machine.system.WAKE_EARLY_S


def test_notes_come_before_models_and_models_before_other_programs():
    machine, given = Machine(), []
    for priority in (0, MODELS, NOTES):
        assert machine.system.set_thread_priority(priority)
        given.append(machine.priority)
    assert 0 == given[0] < given[1] < given[2]


def test_closing_the_console_stops_the_daemon_and_gives_it_time(monkeypatch):
    machine, happened = Machine(), []
    monkeypatch.setattr(windows, "time", SimpleNamespace(sleep=lambda _: happened.append("waits")))
    machine.system.on_console_close(lambda: happened.append("stops"))
    (handler,) = machine.handlers
    ctrl_c, ctrl_break, close = 0, 1, 2
    assert not handler(ctrl_c) and not handler(ctrl_break) and not happened
    assert handler(close) and happened == ["stops", "waits"]


def test_a_socket_error_is_given_in_words():
    assert Machine().system.error_text(OSError(10048, "while binding")) == "The address is in use"


@pytest.mark.parametrize(
    ("path", "typed"),
    [(r"C:\sets\a.yaml", r"C:\sets\a.yaml"), ("a b.yaml", '"a b.yaml"'), ("R&B", '"R&B"')],
)
def test_a_path_is_quoted_for_cmd(path, typed):
    assert Machine().system.shell_quoted(path) == typed
