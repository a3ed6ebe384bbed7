"""Takes as training examples: each step with the hits that came before it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from groove_models.candombe.network import HISTORY_STEPS
from groove_models.datasets.candombe import CYCLE_STEPS, DRUMS, CandombeTake

type Floats = NDArray[np.float32]

FOREIGN_SHARE = 0.16
FRESH_SHARE = 0.12
MUTED_SHARE = 0.08
TEMPO_BLUR_BPM = 8  # or the tempo would name the take


@dataclass(frozen=True)
class Examples:
    history: Floats  # (examples, drums, HISTORY_STEPS)
    step: NDArray[np.int64]  # in the cycle
    bpm: Floats
    hits: Floats  # (examples, drums)
    played: Floats  # (examples, drums, 2): offset and velocity
    take: NDArray[np.int64]
    # (examples, 2): the past is a beat or more of candombe; and of at least two drums of it
    familiar: NDArray[np.bool_]

    @classmethod
    def of(cls, takes: Sequence[CandombeTake]) -> Examples:
        padded = (np.pad(take.hits, ((0, 0), (HISTORY_STEPS, 0)))[:, :-1] for take in takes)
        history = [sliding_window_view(hits, HISTORY_STEPS, 1).swapaxes(0, 1) for hits in padded]
        bpm = np.concatenate([take.bpm for take in takes])
        return cls(
            np.concatenate(history),
            np.arange(len(bpm)) % CYCLE_STEPS,
            bpm,
            np.concatenate([take.hits.T for take in takes]),
            np.concatenate([np.stack([take.offsets, take.velocities]).T for take in takes]),
            np.repeat(np.arange(len(takes)), [len(take.bpm) for take in takes]),
            np.ones((len(bpm), 2), np.bool_),
        )

    def step_means(self) -> Floats:
        """(CYCLE_STEPS, drums, 2). A step that a drum never plays gets that drum's mean."""
        counts = self.hits.reshape(-1, CYCLE_STEPS, len(DRUMS), 1).sum(0)
        totals = self.played.reshape(-1, CYCLE_STEPS, len(DRUMS), 2).sum(0)
        overall = totals.sum(0) / counts.sum(0).clip(min=1)
        return np.where(counts > 0, totals / counts.clip(min=1), overall)

    def batch(self, size: int, random: np.random.Generator) -> Examples:
        """Random examples, some with their past disguised as what users will play.

        A past that is not candombe says nothing about the hit that follows, so the network
        learns to know one, and to answer it with the drummers' average feel.
        """
        chosen = random.integers(len(self.step), size=size)
        history = self.history[chosen]
        foreign = random.random(size) < FOREIGN_SHARE
        history[foreign] = _foreign_patterns(self.step[chosen][foreign], random)
        muted = random.random((size, len(DRUMS))) < MUTED_SHARE
        history[muted] = 0
        fresh = random.random(size) < FRESH_SHARE
        heard_steps = np.where(fresh, HISTORY_STEPS ** random.random(size) - 1.5, HISTORY_STEPS)
        history *= np.arange(HISTORY_STEPS, 0, -1) <= heard_steps[:, None, None]
        bpm = self.bpm[chosen] + TEMPO_BLUR_BPM * random.standard_normal(size, np.float32)
        familiar = (~foreign & (heard_steps >= 4))[:, None] & (muted.sum(1)[:, None] < [3, 2])
        strokes = self.hits[chosen], self.played[chosen], self.take[chosen]
        return Examples(history, self.step[chosen], bpm, *strokes, familiar)


def _foreign_patterns(step: NDArray[np.int64], random: np.random.Generator) -> Floats:
    """Looped bars that favour beats and 8ths by chance, as most programmed beats do."""
    shape = (len(step), len(DRUMS), 1)
    weakness = np.tile([0, 2, 1, 2], 4)
    chance = 1.5 * random.random(shape) * random.random(shape) ** weakness
    bars = random.random(chance.shape) < chance
    # Straight 16ths on a hi-hat are just what a chico plays, so the other drums must decide.
    bars[random.random(len(step)) < 0.4, DRUMS.index("chico")] = True
    bars[random.random(len(step)) < 0.4, DRUMS.index("repique"), 4::8] = True
    places = (step[:, None, None] + np.arange(HISTORY_STEPS)) % CYCLE_STEPS
    return np.take_along_axis(bars, places, 2).astype(np.float32)
