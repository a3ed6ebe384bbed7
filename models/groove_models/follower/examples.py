"""Training examples: stretches of playing, as other players on other instruments might give them.

Groove MIDI is one kit, in 4/4, to a click. The follower also meets pads, microphones, hand drums,
programmed clips, other metres, rests and changes of tempo, so those are made from it here.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from groove_models.follower import hits
from groove_models.follower.data import CANDOMBE, Played
from groove_models.follower.hits import CLOSED_HAT, DRUMS, KICK, OPEN_HAT, OTHERS, SNARE, TOM
from groove_models.follower.layout import TEMPI_BPM
from groove_models.follower.network import LONGEST_GAP_S

STROKES = 96
NEAR = 0.09  # a row answers for tempi whose logarithm is this close to its own
type Floats = NDArray[np.float64]

_THREE_PADS = [KICK, SNARE, SNARE] + [CLOSED_HAT] * 5 + list(OTHERS)
# The beats of a 4/4 bar that make a bar of another metre.
_OTHER_BARS = ("012", "013", "023", "011", "01", "01232", "01223", "012323", "0123232")
# Pulses in a bar, steps in a pulse and beats in a pulse: 4/4, a shuffle, 3/4, 6/8 and 12/8.
_LOOP_METRES = ((4, 4, 1.0), (4, 3, 1.0), (3, 4, 1.0), (2, 6, 1.5), (4, 6, 1.5))
_LOOP_METRE_SHARES = (0.66, 0.14, 0.07, 0.08, 0.05)


class Passage(NamedTuple):
    beats: Floats
    velocities: Floats  # (strokes, DRUMS)
    bpm: float
    beats_per_bar: int = 4


class Example(NamedTuple):
    velocities: Floats
    gaps_s: Floats
    row_bpm: float
    beats_per_bar: int
    beats_in_bar: Floats
    stretches: Floats  # the logarithm of the true tempo over the row's
    as_written: bool  # false if it is counted in half or double time
    continues: bool  # it cuts in on other playing
    real: NDArray[np.bool_]  # false for padding


def passage_of(played: Played) -> Passage:
    columns = (played.times_s.tolist(), played.pitches.tolist(), played.velocities.tolist())
    times_s, velocities = zip(*hits.strokes(map(hits.Hit, *columns, strict=True)), strict=True)
    beats = np.interp(times_s, played.beat_times_s, np.arange(len(played.beat_times_s)))
    return Passage(beats, np.array(velocities), 60 / float(np.diff(played.beat_times_s).mean()))


def _programmed(random: Generator) -> Passage:
    """A plain loop: a backbeat or four on the floor, straight, swung or in compound time."""
    pulses, per_pulse, pulse_beats = _LOOP_METRES[random.choice(5, p=_LOOP_METRE_SHARES)]
    step = np.arange(2 * pulses * per_pulse)
    pulse, within = step // per_pulse % pulses, step % per_pulse
    eighths = within % 2 == 0
    rows = np.zeros((len(step), DRUMS))
    hats = [eighths, eighths, eighths, within == 0, within >= 0, within == 2, within < 0]
    chosen = hats[random.integers(len(hats))]
    rows[:, OPEN_HAT if random.random() < 0.15 else CLOSED_HAT] = chosen * (
        0.8 - 0.2 * (within > 0)
    )
    backbeats = pulse == 2 if pulses == 4 and random.random() < 0.1 else pulse % 2 == 1
    rows[:, SNARE] = 0.9 * (backbeats & (within == 0)) * (random.random() < 0.93)
    kicks = [pulse >= 0, pulse % 2 == 0, pulse % 2 == 0, pulse == 0][random.integers(4)]
    extra = random.random(len(step)) < random.choice([0, 0.15, 0.3]) * np.where(eighths, 1, 0.4)
    rows[:, KICK] = 0.9 * (kicks & (within == 0) | extra & (rows[:, SNARE] == 0))
    rows[:, SNARE] += 0.3 * (random.random(len(step)) < random.choice([0, 0, 0.12])) * (within > 0)
    if random.random() < 0.5:
        rows[len(step) // 2 :] = rows[: len(step) // 2]
    swing = random.choice([0, 0, random.uniform(0, 0.34)]) * (per_pulse == 4)
    steps = np.arange(32 * len(step))
    beats = (steps + swing * (steps % 2)) * pulse_beats / per_pulse
    bpm = math.exp(random.normal(math.log(108), 0.2))
    return Passage(beats, np.tile(rows, (32, 1)), bpm, round(pulses * pulse_beats))


def _excerpt(passage: Passage, random: Generator) -> Passage:
    """From the take's own start, from a bar line as most players begin, or from anywhere."""
    beats, way = passage.beats, random.random()
    first = int(random.integers(max(len(beats) - STROKES, len(beats) // 8) + 1))
    if way < 0.2:
        first = 0
    elif way < 0.8:
        first = int(
            np.searchsorted(beats, beats[first] - beats[first] % passage.beats_per_bar - 0.1)
        )
    chosen = slice(first, first + 5 * STROKES)
    return passage._replace(beats=beats[chosen], velocities=passage.velocities[chosen])


def _in_another_metre(passage: Passage, random: Generator) -> Passage:
    kept = [int(beat) for beat in _OTHER_BARS[random.integers(len(_OTHER_BARS))]]
    bars, beats = np.divmod(np.floor(passage.beats + 0.1), 4)
    strokes, places = np.nonzero(beats[:, None] == np.array(kept))
    moved = passage.beats[strokes] + bars[strokes] * (len(kept) - 4) + places - beats[strokes]
    order = np.argsort(moved)
    return Passage(moved[order], passage.velocities[strokes[order]], passage.bpm, len(kept))


def _on_other_drums(velocities: Floats, random: Generator) -> Floats:
    drums, way = np.arange(DRUMS), random.random()
    if velocities[:, OTHERS].any():
        drums[list(OTHERS)] = random.permutation(OTHERS if way < 0.8 else [KICK, SNARE, TOM])
    elif way < 0.2:
        drums[:] = _THREE_PADS
    elif way < 0.28:
        low, middle, high = random.choice(OTHERS, 3, replace=random.random() < 0.4)
        drums[: OTHERS[0]] = [low, middle, middle] + [high] * 5
    elif way < 0.5:
        drums[[CLOSED_HAT, hits.RIDE]] = random.choice([CLOSED_HAT, hits.RIDE, OPEN_HAT], 2)
    gains = random.lognormal(0, 0.15, DRUMS) * (random.random(DRUMS) > 0.07)
    if random.random() < 0.2:  # fingers and microphones give no ghost notes
        velocities = velocities * (velocities > random.uniform(0.15, 0.4))
    velocities = (velocities * gains).clip(max=1) ** random.lognormal(0, 0.25)
    if random.random() < 0.1:
        velocities = (velocities > 0.25) * random.uniform(0.6, 1)
    moved = np.zeros_like(velocities)
    for drum in np.flatnonzero(velocities.any(0)):
        np.maximum(moved[:, drums[drum]], velocities[:, drum], out=moved[:, drums[drum]])
    return moved


def _log_tempi(beats: Floats, random: Generator) -> Floats:
    """Straight ramps between random tempi, and sometimes a sudden change."""
    knots = beats[0] + np.cumsum(random.uniform(4, 24, 16)) - 12
    drift = np.interp(beats, knots, random.normal(0, random.choice([0, 0.015, 0.035]), 16))
    sudden = random.uniform(-0.2, 0.2) * (random.random() < 0.12)
    return drift + sudden * (beats > random.choice(beats))


def gaps_before(times_s: Floats, velocities: Floats) -> Floats:
    """What `Listener` works out stroke by stroke, for a whole passage."""
    never = np.full(2, -np.inf)
    earlier_s = [np.append(never[:1], times_s), np.append(never, times_s)]
    for drum in (KICK, SNARE):
        struck_s = np.where(velocities[:, drum] > hits.GHOST, times_s, -np.inf)
        earlier_s.append(np.append(never[:1], np.maximum.accumulate(struck_s)))
    gaps_s = [times_s - each[: len(times_s)] for each in earlier_s]
    return np.stack(gaps_s, 1).clip(max=LONGEST_GAP_S)


class Examples:
    def __init__(self, performances: Sequence[Played]) -> None:
        self._passages = [passage_of(each) for each in performances]
        # Long takes count for less than their length, and so does rock, which is half of them.
        styles = [each.style for each in performances]
        weights = np.array([len(each.beats) ** 0.5 for each in self._passages])
        weights *= [0.6 if style == CANDOMBE else styles.count(style) ** -0.15 for style in styles]
        self._shares = np.cumsum(weights) / weights.sum()

    def draw(self, random: Generator) -> Example:
        while True:
            passage, machine_steady = self._passage(random)
            velocities = _on_other_drums(passage.velocities, random)
            played = velocities.any(1)
            if played.any() and random.random() < 0.2:
                rest = passage.beats - random.choice(passage.beats[played][:STROKES])
                played &= (rest <= 0) | (rest > random.uniform(1, 8))
            kept = np.flatnonzero(played)[:STROKES]
            if len(kept) >= STROKES // 2:
                passage = passage._replace(beats=passage.beats[kept], velocities=velocities[kept])
                return _performed(passage, machine_steady, random)

    def _passage(self, random: Generator) -> tuple[Passage, bool]:
        if random.random() < 0.14:
            return _excerpt(_programmed(random), random), random.random() < 0.4
        passage = _excerpt(self._passages[np.searchsorted(self._shares, random.random())], random)
        return _in_another_metre(passage, random) if random.random() < 0.08 else passage, False


def _performed(passage: Passage, machine_steady: bool, random: Generator) -> Example:
    beats, velocities, bpm, beats_per_bar = passage
    bpm *= random.lognormal(0, 0.1)
    count = 1.0 if random.random() > 0.08 else 2.0 if bpm < 105 else 0.5
    beats, bpm = beats * count, bpm * count
    log_bpm = np.full(len(beats), math.log(bpm))
    if not machine_steady:
        on_grid = np.allclose(beats[:8] * 12, np.rint(beats[:8] * 12))
        sloppiness_s = random.uniform(0.004, 0.022) * (on_grid or random.random() < 0.2)
        beats = np.sort(beats + random.normal(0, sloppiness_s * bpm / 60, len(beats)))
        log_bpm += _log_tempi(beats, random)
    times_s = np.cumsum(np.diff(beats, prepend=beats[0]) * 60 / np.exp(log_bpm))
    if count != 1 or random.random() < 0.68:
        row_bpm = math.exp(random.choice(log_bpm) + random.uniform(-0.08, 0.08))
    else:
        row_bpm = math.exp(random.uniform(math.log(TEMPI_BPM[0]), math.log(TEMPI_BPM[-1])))
    padded = np.arange(STROKES).clip(max=len(beats) - 1)
    return Example(
        velocities[padded],
        gaps_before(times_s, velocities)[padded],
        row_bpm,
        beats_per_bar,
        beats[padded] % beats_per_bar,
        log_bpm[padded] - math.log(row_bpm),
        as_written=count == 1,
        continues=random.random() < 0.2,
        real=np.arange(STROKES) < len(beats),
    )
