"""One time for the band: the grid that is being played, and the moment at which a step sounds."""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from groove_daemon.core.grid import SIXTEENTHS, STEPS_PER_BEAT, Grid
from groove_daemon.engine.clock.clock import Clock
from groove_daemon.engine.scheduler import Scheduler
from groove_models.feel import kit

if TYPE_CHECKING:
    from groove_models.feel.grid_finder import GridFinder

# From a step, a position near it in 16ths, and a drum: how far the groove would move a hit there.
type Mover = Callable[[int, float, int | None], float]

_GROOVE_LEADS_S = 4.0  # after its last note. Then the grid is found from what others hear.
_NO_DRUM = len(kit.DRUMS)


class _Sounded(NamedTuple):
    drum: int
    at_s: float
    played: float  # how far from its step it came, in 16ths


class Band:
    """The groove sets this, and whatever plays along reads it. Everything here is quick."""

    def __init__(self, clock: Clock, scheduler: Scheduler) -> None:
        self.delay_s = 0.0  # how long after the clock's time the band sounds
        self.on_placed: Callable[[int], None] | None = None  # told each step that gets a note
        self._finder: GridFinder | None = None
        self._grid_name: str | None = None
        self._clock, self._scheduler = clock, scheduler
        self._mover: Mover | None = None
        self._groove_heard_s = -math.inf
        # By step of the beat and not of the song, so that they are found across a DAW's loop.
        self._sounded: list[list[_Sounded]] = [[] for _ in range(STEPS_PER_BEAT)]

    @property
    def grid(self) -> Grid:
        return self._clock.grid

    @property
    def busy(self) -> bool:
        """Whether 16ths are a regular part of the pattern."""
        return bool(self._finder and self._finder.busy)

    def lead(self, mover: Mover | None, delay_s: float = 0.0, grid_name: str | None = None) -> None:
        """For the groove, as it starts and stops. `grid_name` fixes the kind of grid."""
        self._mover, self.delay_s = mover, delay_s
        if mover and grid_name != self._grid_name:
            self._grid_name = grid_name
            self.forget_grid()

    def forget_grid(self) -> None:
        """For a new performance, or when what was heard so far was heard against a wrong beat."""
        self._finder = None
        self._clock.grid = Grid.named(self._grid_name) if self._grid_name else SIXTEENTHS

    def hear(self, beat: float, drum: int | None, velocity: int) -> None:
        """A note that the groove is about to place."""
        self._groove_heard_s = self._scheduler.now_s
        self._find(beat, drum, velocity)

    def overhear(self, beat: float, pitch: int, velocity: int) -> None:
        """A note that another part has heard."""
        if self._scheduler.now_s >= self._groove_heard_s + _GROOVE_LEADS_S:
            if self._grid_name and not self._mover:  # the groove that fixed the grid has gone
                self._grid_name = None
                self.forget_grid()
            self._find(beat, kit.DRUM_OF_PITCH.get(pitch), velocity)

    def placed(self, step: int, drum: int | None, at_s: float, played: float) -> None:
        """The groove has given a note on this step its time."""
        sounded = self._on_step(step)
        drum = _NO_DRUM if drum is None else drum
        if all(each.drum != drum for each in sounded):
            self._sounded[step % STEPS_PER_BEAT] = [*sounded, _Sounded(drum, at_s, played)]
            if self.on_placed:
                self.on_placed(step)

    def moment_s(self, step: int, pitch: int | None = None, offset: float = 0.0) -> float:
        """When a hit on this step sounds, with the band's grid, swing, feel and delay.

        If the groove has a note there, that is the moment: the note of this pitch's drum, or else
        of the lowest drum. Only otherwise is `offset`, in 16ths, added.
        """
        drum = kit.DRUM_OF_PITCH.get(pitch) if pitch else None
        if partner := self._partner(step, drum):
            return partner.at_s
        position = self.grid.position(step) + offset
        if self._mover:
            position += self._mover(step, position, drum)
        return self._clock.time_at(position / STEPS_PER_BEAT) + self.delay_s

    def roll_s(self, step: int, pitch: int | None, offsets: Sequence[float]) -> list[float]:
        """When each stroke of a roll on this step sounds."""
        partner = self._partner(step, kit.DRUM_OF_PITCH.get(pitch) if pitch else None)
        at_s, played = partner[1:] if partner else (self.moment_s(step, pitch), 0.0)
        return [at_s + (offset - played) * self._clock.step_s for offset in offsets]

    def _find(self, beat: float, drum: int | None, velocity: int) -> None:
        clock = self._clock
        if not clock.sure:
            return
        if self._finder is None:
            # It needs numpy, which a profile with no engine does without. Whatever calls this
            # has imported it already.
            from groove_models.feel.grid_finder import GridFinder

            self._finder = GridFinder(self._grid_name)
        finder = self._finder
        finder.set_metre(clock.beats_per_bar)
        finder.hear(beat, (beat - clock.bar_line_beat) % clock.beats_per_bar, drum, velocity)
        clock.grid = finder.grid

    def _on_step(self, step: int) -> list[_Sounded]:
        sounded, clock = self._sounded[step % STEPS_PER_BEAT], self._clock
        plain_s = clock.time_at(step / STEPS_PER_BEAT) + self.delay_s
        return sounded if sounded and abs(sounded[0].at_s - plain_s) < 2 * clock.step_s else []

    def _partner(self, step: int, drum: int | None) -> _Sounded | None:
        sounded = self._on_step(step)
        if drum is not None:
            for each in sounded:
                if each.drum != _NO_DRUM and kit.PIECE_OF[each.drum] == kit.PIECE_OF[drum]:
                    return each
        return min(sounded, default=None)
