"""The engine's one door. Its three drivers (live play, `render` and the tests) use nothing else."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, assert_never, cast

from groove_daemon.core import commands
from groove_daemon.core.commands import Command, Reload, UseModel
from groove_daemon.core.controls import Value
from groove_daemon.core.events import Event, Midi, Osc
from groove_daemon.core.grid import SIXTEENTHS, Grid
from groove_daemon.core.midi import is_note_on
from groove_daemon.core.timeline import Timeline
from groove_daemon.core.views import PartViews, Status
from groove_daemon.engine.assembly import Arrangement, assemble
from groove_daemon.engine.clock.clock import Change
from groove_daemon.engine.dispatcher import Dispatcher
from groove_daemon.engine.models import ModelHost
from groove_daemon.engine.rig import Rig
from groove_daemon.engine.route import Route
from groove_daemon.engine.scenes import Scenes
from groove_daemon.engine.setlist import Setlist
from groove_daemon.profile.schema import Profile

if TYPE_CHECKING:
    from groove_daemon.engine.middleman.model import Model
    from groove_daemon.engine.middleman.route import MiddlemanRoute

_MISSED_IN_A_STALL_S = 0.1
_PLAYED_NOTE_S = 0.3


class Engine:
    """Building one loads its models, and is slow. Only `prepare` is safe on another thread."""

    def __init__(
        self,
        profile: Profile,
        *,
        settings: Mapping[str, Value] = {},
        seed: int = 0,
        host: ModelHost | None = None,
        saved: dict[str, Any] | None = None,
        grid: Grid = SIXTEENTHS,
    ) -> None:
        rig = self._rig = Rig(seed, host or ModelHost(), dict(saved or {}), grid)
        self._scheduler = rig.scheduler
        self._dispatcher = Dispatcher(rig)
        self._settings = settings
        arrangements = assemble(profile, rig, [])
        self._setlist = Setlist(rig, arrangements, profile.controls, self._dispatcher.rewire)
        self._prepared_songs: tuple[Profile, list[Arrangement]] | None = None
        self._prepared_models: dict[UseModel, dict[MiddlemanRoute, Model]] = {}

    @property
    def profile(self) -> Profile:
        """As it is in the song that is playing."""
        return self._setlist.playing.profile

    def handle(self, now_s: float, command: Command) -> list[Event]:
        """Run what has come due by `now_s`, then the command, and return what goes out."""
        rig = self._rig
        if type(command) is commands.Resume:
            self._scheduler.now_s = max(rig.now_s, now_s)
            if dropped := rig.ledger.cancel_before(now_s):
                rig.warn("stale", "dropped notes that fell due during a stall", dropped)
        else:
            self._scheduler.run_until(now_s)
        try:
            if type(command) is Midi and command.time_s <= now_s:  # what must be quickest
                self._dispatcher.midi(command)
            else:
                self._carry_out(now_s, command)
                self._scheduler.run_until(now_s)
        except Exception as error:
            rig.fault(error)
        events = rig.out[:]
        rig.out.clear()
        return events

    def prepare(self, command: Reload[Profile] | UseModel) -> None:
        """Load what this command needs, so that `handle` is quick. May raise `InputError`."""
        if isinstance(command, Reload):
            arrangements = assemble(command.profile, self._rig, self._setlist.arrangements)
            self._prepared_songs = command.profile, arrangements
        else:
            self._prepared_models[command] = {
                route: route.load(command.path) for route in self._middleman_routes(command.route)
            }

    def next_due(self) -> tuple[float, bool]:
        """When to `Advance` next, and whether what happens then can be heard."""
        timer = self._scheduler.next_timer()
        return (timer.due_s, timer.precise) if timer else (math.inf, False)

    def timeline(self) -> Timeline:
        return self._rig.clock.snapshot()

    def control(self, name: str) -> Any:
        return self._rig.controls[name]

    def controls_moved_by(self, message: Midi | Osc) -> list[str]:
        return self._dispatcher.mapper.controls_moved_by(message)

    @property
    def lookahead_ms(self) -> float:
        delays_s = [part.delay_s for part in self._rig.parts if isinstance(part, Route)]
        return round(1000 * max(delays_s, default=0.0), 3)

    def status(self, now_s: float) -> Status:
        rig, clock = self._rig, self._rig.clock
        return {
            "controls": dict(rig.controls),
            "lookahead_ms": self.lookahead_ms,
            "clock": {
                "running": clock.running,
                "bpm": clock.bpm,
                "beat": clock.beat_at(now_s),
                "beats_per_bar": clock.beats_per_bar,
                "bar_line_beat": clock.bar_line_beat,
                "steps_per_beat": clock.grid.steps_per_beat,
                "cycle_steps": clock.cycle_steps,
            },
            "song": song.name if (song := self._setlist.playing.song) else None,
            "sounding": rig.ledger.sounding(),
            "models": {
                name: {"misses": guard.misses, "failures": guard.failures}
                for name, guard in rig.guards.items()
            },
            "warnings": dict(rig.warnings),
        }

    def part_views(self) -> PartViews:
        views: dict[str, list[Mapping[str, Any]]] = {}
        for part in self._rig.parts:
            if (shown := part.view()) is not None:
                views.setdefault(part.name, []).append(shown)
        return cast(PartViews, views)

    def _carry_out(self, now_s: float, command: Command) -> None:
        rig, dispatcher = self._rig, self._dispatcher
        match command:
            case commands.Advance():
                pass
            case Midi() | Osc() if command.time_s > now_s:
                self._scheduler.at(command.time_s, self._play_dated, command, precise=True)
            case Midi() | Osc():
                dispatcher.dispatch(command)
            case commands.SetControl(name, value):
                rig.set(name, value)
            case commands.LinkSession():
                dispatcher.transport.hear_link(command)
            case commands.Warn(kind, text, count):
                rig.warn(kind, text, count)
            case commands.Learn(control, value):
                dispatcher.mapper.learn(control, value)
            case commands.Forget(control):
                dispatcher.mapper.forget(control)
            case commands.NameScene(number, name):
                rig.part(Scenes).give_name(number, name)
            case commands.PlayNote(output, channel, pitch):
                rig.ledger.play(output, channel, pitch, 100, self, now_s, _PLAYED_NOTE_S)
            case commands.InputLost(input):
                dispatcher.switchboard.release_all(input)
            case commands.OutputBack(output):
                rig.ledger.resync(output)
            case commands.PlayTempoMap():
                dispatcher.transport.play_tempo_map(command)
            case commands.StopTempoMap():
                rig.clock.stop(now_s)
            case UseModel():
                self._use_model(command)
            case Reload(profile):
                self._reload(profile)
            case commands.Begin():
                self._setlist.begin(self._settings)
            case commands.Resume():
                rig.clock_changed(Change.JUMP)
            case commands.End():
                rig.ledger.delays_s = {}
                rig.ledger.panic()
                rig.for_each_part(lambda part: part.stop())
                rig.ledger.panic()
            case _:
                assert_never(command)

    def _play_dated(self, message: Midi | Osc) -> None:
        late = self._rig.now_s - message.time_s > _MISSED_IN_A_STALL_S
        if late and isinstance(message, Midi) and is_note_on(message.data):
            self._rig.warn("stale", "dropped a dated note that fell due during a stall")
        else:
            self._dispatcher.dispatch(message)

    def _reload(self, profile: Profile) -> None:
        old = self.profile
        for name, input in old.inputs.items():
            if not input.same_port(profile.inputs.get(name)):
                self._dispatcher.switchboard.release_all(name)
        if not (self._prepared_songs and self._prepared_songs[0] is profile):
            self.prepare(Reload(profile))
        assert self._prepared_songs
        self._setlist.reload(self._prepared_songs[1], profile.controls)
        self._prepared_songs = None
        for name, output in old.outputs.items():
            if not output.same_port(profile.outputs.get(name)):
                self._rig.ledger.panic(name)
        for name, value in self.profile.controls.items():
            if value != old.controls.get(name):
                self._rig.set(name, value)

    def _use_model(self, command: UseModel) -> None:
        prepared = self._prepared_models.pop(command, {})
        for route in self._middleman_routes(command.route):
            route.swap(prepared.get(route) or route.load(command.path))

    def _middleman_routes(self, name: str) -> list[MiddlemanRoute]:
        parts = [part for each in self._setlist.arrangements for part in each.parts]
        routes: list[Any] = [part for part in parts if part.name == "middleman"]
        return [route for route in routes if route.section.route_name == name]
