"""What all the engine's parts share."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from groove_daemon.core.controls import CONTROLS
from groove_daemon.core.events import ControlSet, Event, Faulted, StateChanged, Warned
from groove_daemon.core.grid import Grid
from groove_daemon.engine.band import Band
from groove_daemon.engine.clock.clock import Change, Clock
from groove_daemon.engine.clock.pulse import Pulse
from groove_daemon.engine.ledger import Ledger
from groove_daemon.engine.models import ModelGuard, ModelHost
from groove_daemon.engine.part import Part
from groove_daemon.engine.scheduler import Scheduler

_WARNING_GAP_S = 10.0


class Rig:
    def __init__(self, seed: int, host: ModelHost, saved: dict[str, Any], grid: Grid) -> None:
        self.seed = seed
        self.saved = dict(saved)  # what this song sees: its own, over what belongs to no song
        self._all_saved = saved
        self._song_prefix = ""
        self.out: list[Event] = []
        self.parts: list[Part] = []
        self.controls: dict[str, Any] = {name: each.default for name, each in CONTROLS.items()}
        self.scheduler = Scheduler(self.fault)
        self.ledger = Ledger(self.scheduler, self.out)
        self.clock = Clock(self.controls["clock.bpm"], grid, self.clock_changed)
        self.band = Band(self.clock, self.scheduler)
        self.early_s: dict[str, float] = {}  # inputs that the DAW's track delay sends ahead
        self.given: set[str] = set()  # the controls that someone has set, even to their default
        self.from_file = False  # whether a file is being rendered
        self.warnings: Counter[str] = Counter()
        self.guards: dict[str, ModelGuard] = {}
        self._host = host
        self._pulses: list[tuple[Part, Pulse]] = []
        self._warned_s: dict[str, float] = {}

    @property
    def now_s(self) -> float:
        return self.scheduler.now_s

    @property
    def is_live(self) -> bool:
        """Whether models run on a thread of their own, so that nothing may wait for one."""
        return self._host.hand_off is not None

    def heard_beat(self, input: str, time_s: float) -> float:
        """The beat that a message from this input was meant for."""
        return self.clock.beat_at(time_s + self.early_s.get(input, 0.0))

    def set(self, name: str, value: Any = 1) -> None:
        """Set a control as a user would, to a value that `Control.parse` could give."""
        control = CONTROLS[name]
        self.given.add(name)
        if control.kind == "button":
            if not value:  # a button's release
                return
        elif value == self.controls[name] and not control.acts:
            return
        else:
            self.report(name, value)
        if name == "panic":
            self.ledger.panic()
        self.out.append(ControlSet(self.now_s, name, value))
        self.for_each_part(lambda part: part.on_control(name, value))

    def report(self, name: str, value: Any) -> None:
        """Show a value that is already in force, such as a followed tempo."""
        if value != self.controls[name]:
            self.controls[name] = value
            self.for_each_part(lambda part: part.on_value(name, value))

    def part[SomePart: Part](self, kind: type[SomePart]) -> SomePart:
        """The running part of a kind that every profile has."""
        return next(part for part in self.parts if isinstance(part, kind))

    def for_each_part(self, call: Callable[[Part], None]) -> None:
        for part in self.parts:
            self.guarded(call, part)

    def guarded[*Arguments](self, call: Callable[[*Arguments], None], *args: *Arguments) -> None:
        """One part's fault must not keep the others from playing."""
        try:
            call(*args)
        except Exception as error:
            self.fault(error)

    def pulse(self, owner: Part, callback: Callable[[int], None], **options: Any) -> None:
        """Start a `Pulse` that lasts until its owner stops."""
        self._pulses.append((owner, Pulse(self.clock, self.scheduler, callback, **options)))

    def end_pulses(self, owner: Part) -> None:
        for each, pulse in self._pulses:
            if each is owner:
                pulse.cancel()
        self._pulses = [entry for entry in self._pulses if entry[0] is not owner]

    def clock_changed(self, change: Change) -> None:
        for _, pulse in self._pulses:
            pulse.on_clock(change)
        self.for_each_part(lambda part: part.on_clock(change))

    def guard(self, model: str) -> ModelGuard:
        if model not in self.guards:
            self.guards[model] = ModelGuard(model, self._host, self.scheduler, self.warn)
        return self.guards[model]

    def enter_song(self, key: str | None) -> None:
        prefix = self._song_prefix = f"{key}_" if key else ""
        everything = self._all_saved.items()
        self.saved = {name: data for name, data in everything if not name.startswith("song-")}
        if key:
            self.saved |= {n.removeprefix(prefix): d for n, d in everything if n.startswith(prefix)}

    def save(self, key: str, value: Any, *, for_all_songs: bool = False) -> None:
        """Keep JSON data for the next start. Do not change `value` afterwards."""
        self.saved[key] = self._all_saved[key if for_all_songs else self._song_prefix + key] = value
        self.out.append(StateChanged(self.now_s, dict(self._all_saved)))

    def warn(self, kind: str, text: str | Callable[[], str], count: int = 1) -> None:
        """Count every one, and say so only now and then. `kind` is from a small fixed set."""
        self.warnings[kind] += count
        if self.now_s >= self._warned_s.get(kind, float("-inf")) + _WARNING_GAP_S:
            self._warned_s[kind] = self.now_s
            times = self.warnings[kind]
            text = text if isinstance(text, str) else text()
            self.out.append(Warned(self.now_s, text + (f" ({times} so far)" if times > 1 else "")))

    def fault(self, error: Exception) -> None:
        self.warn("fault", f"an internal fault was passed over: {error!r}")
        self.out.append(Faulted(self.now_s, error))
