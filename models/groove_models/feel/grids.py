"""Grids: where the steps of a beat fall.

A step is always one of the clock's 16ths, counted from beat 0. A grid only moves where each one
falls, and may leave one out. At a swing of 67%, the four steps of a beat fall at:

    sixteenths, compound          0   0.25   0.5   0.75
    swung-sixteenths              0   0.33   0.5   0.83
    swung-eighths, triplets       0   0.33    -    0.67
"""

import math
from dataclasses import dataclass, field
from itertools import pairwise
from typing import ClassVar

STEPS_PER_BEAT = 4
STRAIGHT, TRIPLET_SWING, HARDEST_SWING = 0.5, 2 / 3, 0.75
NAMES = ("sixteenths", "swung-sixteenths", "swung-eighths", "triplets", "compound")

TERNARY_SWING = 0.6  # from here on, a swung 8th is nearer the beat's last 16th than its middle
TIE_STEPS = 0.01  # a 32nd belongs to the step before it, however its time was rounded


@dataclass(frozen=True, slots=True)
class Grid:
    steps_per_beat: ClassVar[int] = STEPS_PER_BEAT
    name: str = "sixteenths"
    swing: float = STRAIGHT  # the first note's share of a swung pair
    _places: tuple[float, ...] = field(init=False, repr=False, compare=False)
    _borders: tuple[tuple[float, int], ...] = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        places = [swung(step, self.pair_steps, STRAIGHT, self.swing) for step in range(5)]
        if self.ternary:
            places[2:4] = 2.0, places[2]
        held = [step for step in range(5) if self.holds(step)]
        borders = [((places[a] + places[b]) / 2, a) for a, b in pairwise(held)]
        object.__setattr__(self, "_places", tuple(places))
        object.__setattr__(self, "_borders", tuple(borders))

    @classmethod
    def named(cls, name: str) -> Grid:
        return cls(name, STRAIGHT if name in ("sixteenths", "compound") else TRIPLET_SWING)

    @property
    def pair_steps(self) -> int:
        """The length of the pair of notes that is swung."""
        return 4 if self.name in ("swung-eighths", "triplets") else 2

    @property
    def pulse_steps(self) -> int:
        """What a foot would tap: a quarter note, or a dotted one in 6/8 and 12/8."""
        return 6 if self.name == "compound" else STEPS_PER_BEAT

    @property
    def ternary(self) -> bool:
        return self.pair_steps == 4 and self.swing >= TERNARY_SWING

    def holds(self, step: int) -> bool:
        return step % STEPS_PER_BEAT != 2 or not self.ternary

    def position(self, step: int) -> float:
        """Where a step falls, in 16ths from beat 0."""
        within = step % STEPS_PER_BEAT
        return step - within + self._places[within]

    def beat_of(self, step: int) -> float:
        return self.position(step) / STEPS_PER_BEAT

    def step_at(self, beat: float) -> int:
        """The nearest step that the grid holds."""
        whole = math.floor(beat)
        position = (beat - whole) * STEPS_PER_BEAT - TIE_STEPS
        for border, step in self._borders:
            if position <= border:
                return whole * STEPS_PER_BEAT + step
        return (whole + 1) * STEPS_PER_BEAT

    def describe(self) -> str:
        name = self.name.replace("-", " ")
        return f"{name} at {self.swing:.0%}" if name.startswith("swung") else name


def swung(position: float, pair_steps: int, swing: float, new_swing: float) -> float:
    """Where a position, in 16ths, goes when the pair that it is in is swung anew."""
    share = position % pair_steps / pair_steps
    if share <= swing:
        new_share = share * new_swing / swing
    else:
        new_share = 1 - (1 - share) * (1 - new_swing) / (1 - swing)
    return position + (new_share - share) * pair_steps


def bar_span(beats_per_bar: float, grid: Grid) -> int:
    """How many steps of a feel one bar takes.

    A feel counts four steps to a pulse and four pulses to a bar. Other metres are laid over
    that: 3/4 leaves the last pulse silent, and two bars of 2/4 or 6/8 make one.
    """
    pulses = beats_per_bar * STEPS_PER_BEAT / grid.pulse_steps
    return 8 if pulses <= 2 else 16 * math.ceil(pulses / 4)


SIXTEENTHS = Grid()
