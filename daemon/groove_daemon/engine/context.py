"""The last two bars that were played, step by step. Everything here is quick."""

from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np

from groove_daemon.core.grid import STEPS_PER_BEAT, Grid
from groove_daemon.engine.rig import Rig
from groove_models.feel import grid_finder  # noqa: F401  (so that the first note need not load it)
from groove_models.hvo import STEPS, Hvo

_JITTER_S = 0.004  # a hit this close to last time's is the same hit of a looping clip
_OPEN_STEPS = 2  # a step stays open until the latest hit that could belong to it has had its turn
_MOST_HITS_ON_A_STEP = 64
_ROLL_GAP_STEPS = 0.24  # strokes of one pitch that are closer than this are a flam
# Two equal bars tie in the model's ranking, and a time's rounding error must not break the tie.
_TICKS_PER_STEP = 4800


type HeldHits = list[list[Any]]  # JSON data: each a place in the cycle, then a hit's fields
type Rolls = dict[int, tuple[tuple[float, int], ...]]  # by place: each stroke's offset and velocity


@dataclass(slots=True, eq=False)
class Hit:
    pitch: int
    velocity: int
    channel: int
    offset: float  # from its step's place on the grid, in 16ths
    beat: float  # when it was last played
    length_beats: float | None = None  # None until its first release
    renewed: bool = True  # played since its step last closed
    is_new: bool = True  # its step has not closed since it was first played

    def release(self, beat: float) -> None:
        if beat >= self.beat:  # the clock may have jumped back while the key was down
            self.length_beats = beat - self.beat


class RollingContext:
    """A hit leaves only once its step has come round and gone by without it.

    So a clip that loops never flickers, and what is no longer played is there for one more pass.
    """

    def __init__(self, rig: Rig) -> None:
        self.hold = False  # nothing enters and nothing leaves
        self.overdub = False  # a hit leaves only for a new one of its pitch on its step
        self._clock, self._band = rig.clock, rig.band
        self._grid = rig.clock.grid  # the one that the hits are sorted by
        self._places: list[list[Hit]] = [[] for _ in range(STEPS)]
        self._open: deque[int] = deque()
        self._steps_passed = 0
        self._last_passed: dict[int, int] = {}  # for each place in the cycle, longest ago first
        self._flattened: Hvo | None = None
        self._columns = np.zeros((len(Hvo._fields), STEPS), np.float32)
        self._changed_places: set[int] = set()
        self._rolls: Rolls = {}
        self._unjudged_places: set[int] = set()  # where a roll may have come or gone
        self._last_hit_place: int | None = None  # until that step closes
        self._before_fading: Hvo | None = None

    @property
    def grid(self) -> Grid:
        self._follow_grid()
        return self._grid

    def hear(self, beat: float, pitch: int, velocity: int, channel: int = 1) -> Hit | None:
        """A note was played for this beat. None if it is not kept."""
        if self.hold:
            return None
        self._band.overhear(beat, pitch, velocity)
        grid, position = self.grid, beat * STEPS_PER_BEAT
        step = grid.step_at(beat)
        place = self._clock.cycle_step(step)
        self._last_hit_place, self._before_fading = place, None
        if hit := self._played_before(step, position, pitch, channel):
            if hit.velocity != velocity:
                self._changed(*(self._clock.cycle_step(step + near) for near in range(-2, 3)))
            hit.velocity, hit.beat, hit.renewed = velocity, beat, True
            return hit
        hits = self._places[place]
        if len(hits) >= _MOST_HITS_ON_A_STEP:
            del hits[0]
        hits.append(Hit(pitch, velocity, channel, position - grid.position(step), beat))
        self._changed(place)
        return hits[-1]

    def advance(self, step: int) -> None:
        """Call once for each step of the clock, up to a step before it is due."""
        place = self._clock.cycle_step(step)
        if place in self._open:  # the clock has gone back, and a step closes only once
            self._open.remove(place)
        self._open.append(place)
        if len(self._open) > _OPEN_STEPS:
            self._close(self._open.popleft())
        self._steps_passed += 1
        self._last_passed.pop(place, None)
        self._last_passed[place] = self._steps_passed
        # A DAW that loops one bar never comes to the other, and neither does a shorter metre.
        neglected = next(iter(self._last_passed))
        if self._steps_passed - self._last_passed[neglected] > 2 * STEPS:
            self._close(neglected)
            if not self._places[neglected]:
                del self._last_passed[neglected]

    def hits(self, step: int) -> list[Hit]:
        """What is on this step of the clock, in the order that it came."""
        self._follow_grid()
        return self._places[self._clock.cycle_step(step)]

    def clear(self) -> None:
        for hits in self._places:
            hits.clear()
        self._before_fading = None
        self._changed(*range(STEPS))

    def last_played(self) -> Hvo:
        """The two bars that end with the last hit, however long the silence since."""
        return self._before_fading if self._before_fading and not self.hold else self.flattened()

    def held_hits(self) -> HeldHits | None:
        """What a scene keeps of a groove that is being held. Offsets are from plain 16ths."""
        if not self.hold:
            return None
        return [
            [place, hit.pitch, hit.velocity, hit.channel, position - place, hit.length_beats]
            for place, position, hit in self._positions()
        ]

    def restore(self, held: HeldHits) -> None:
        self.clear()
        hits = []
        for place, pitch, velocity, channel, offset, length_beats in held:
            self._band.overhear((place + offset) / STEPS_PER_BEAT, pitch, velocity)
            hit = Hit(pitch, velocity, channel, 0.0, 0.0, length_beats, renewed=False, is_new=False)
            hits.append((place, place + offset, hit))
        self._sort(hits)

    def flattened(self) -> Hvo:
        """The loudest hit of each step. It is the same object until a hit changes."""
        self._follow_grid()
        if self._flattened is None:
            for place in self._changed_places:
                self._columns[:, place] = _column(self._places[place])
            self._changed_places.clear()
            self._flattened = Hvo(*self._columns.copy())
        return self._flattened

    def rolls(self) -> Rolls:
        """The places on which one pitch is struck more than once, as in 32nds or sextuplets."""
        self._follow_grid()
        while self._unjudged_places:
            place = self._unjudged_places.pop()
            hits = self._places[place]
            self._rolls.pop(place, None)
            if len(hits) > 1 and len(roll := _roll(hits)) > 1:
                self._rolls[place] = roll
        return self._rolls

    def _changed(self, *places: int) -> None:
        self._changed_places.update(places)
        self._unjudged_places.update(places)
        self._flattened = None

    def _follow_grid(self) -> None:
        if self._clock.grid is not self._grid:
            self._sort(self._positions())

    def _positions(self) -> list[tuple[int, float, Hit]]:
        """Each hit with its place, and with where it was played, in 16ths of the cycle."""
        first = self._first_step()
        return [
            (place, self._grid.position(first + place) - first + hit.offset, hit)
            for place, hits in enumerate(self._places)
            for hit in hits
        ]

    def _sort(self, positions: list[tuple[int, float, Hit]]) -> None:
        """Put the hits on the steps of the band's grid. None of them moves in time."""
        grid, first = self._clock.grid, self._first_step()
        self._grid, self._places = grid, [[] for _ in range(STEPS)]
        for place, position, hit in positions:
            step = grid.step_at((first + position) / STEPS_PER_BEAT)
            hit.offset = first + position - grid.position(step)
            # What lies beyond a shorter metre's cycle stays there.
            beyond = place >= self._clock.cycle_steps
            self._places[place if beyond else self._clock.cycle_step(step)].append(hit)
        self._changed(*range(STEPS))

    def _first_step(self) -> int:
        return round(self._clock.bar_line_beat * STEPS_PER_BEAT)

    def _played_before(self, step: int, position: float, pitch: int, channel: int) -> Hit | None:
        """The neighbouring steps are searched too: jitter can tip a 32nd note either way."""
        grid, slack = self._grid, _JITTER_S / self._clock.step_s
        side = 1 if position > grid.position(step) else -1
        for near in (step, step + side if grid.holds(step + side) else step + 2 * side):
            for hit in self._places[self._clock.cycle_step(near)]:
                awaited = hit.pitch == pitch and hit.channel == channel and not hit.renewed
                if awaited and abs(grid.position(near) + hit.offset - position) < slack:
                    return hit
        return None

    def _close(self, place: int) -> None:
        hits = self._places[place]
        kept = [hit for hit in hits if hit.renewed or self.hold]
        if self.overdub:
            replaced = {(hit.pitch, hit.channel) for hit in kept}
            kept += [hit for hit in hits if (hit.pitch, hit.channel) not in replaced]
        for hit in kept:
            if hit.is_new and len(kept) > 1:
                self._unjudged_places.add(place)
            hit.renewed = hit.is_new = False
        if len(kept) != len(hits):
            if self._last_hit_place is None:
                self._before_fading = self._before_fading or self.flattened()
            self._places[place] = kept
            self._changed(place)
        if place == self._last_hit_place:
            self._last_hit_place = None


def _column(hits: list[Hit]) -> tuple[float, float, float]:
    if not hits:
        return 0.0, 0.0, 0.0
    loudest = max(hits, key=lambda hit: (hit.velocity, -hit.offset))
    return 1.0, loudest.velocity / 127, round(loudest.offset * _TICKS_PER_STEP) / _TICKS_PER_STEP


def _roll(hits: list[Hit]) -> tuple[tuple[float, int], ...]:
    """The strokes of the pitch that has most of them on one step."""
    # Until the step closes, this pass's hits lie beside the last one's, and are not a roll.
    settled = {hit.pitch for hit in hits if not hit.is_new}
    by_pitch: dict[int, list[tuple[float, int]]] = {}
    for hit in sorted(hits, key=lambda hit: hit.offset):
        strokes = by_pitch.setdefault(hit.pitch, [])
        is_apart = not strokes or hit.offset - strokes[-1][0] > _ROLL_GAP_STEPS
        if is_apart and not (hit.is_new and hit.pitch in settled):
            strokes.append((hit.offset, hit.velocity))
    longest = max(by_pitch.values(), key=len)
    return tuple(longest)
