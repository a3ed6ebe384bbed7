"""Notes onto the grid of 16ths. A pattern is an `Hvo` stacked into one array, (..., 3, steps)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from groove_models.hvo import STEPS

type Pattern = NDArray[np.float32]

BAR_STEPS = STEPS // 2
HITS, VELOCITIES, OFFSETS = range(3)


def nearest_steps(beats: NDArray[np.float64]) -> NDArray[np.int64]:
    return np.floor(beats * 4 + 0.5).astype(np.int64)


def quantise(beats: NDArray[np.float64], velocities: NDArray[np.int64], length: int) -> Pattern:
    """The first `length` steps. Of the notes on one step, the loudest stands for them all."""
    steps = nearest_steps(beats)
    loudest_first = np.argsort(-velocities, kind="stable")
    loudest_first = loudest_first[((steps >= 0) & (steps < length))[loudest_first]]
    at, first = np.unique(steps[loudest_first], return_index=True)
    chosen = loudest_first[first]
    pattern = np.zeros((3, length), np.float32)
    pattern[:, at] = np.ones(len(at)), velocities[chosen] / 127, beats[chosen] * 4 - at
    return pattern


def flatten(voices: Pattern) -> Pattern:
    """(..., voices, 3, steps) to (..., 3, steps), by the same rule."""
    loudness = voices[..., HITS, :] + voices[..., VELOCITIES, :]
    loudest = loudness.argmax(axis=-2)[..., None, None, :]
    return np.take_along_axis(voices, loudest, axis=-3)[..., 0, :, :]


def windows(rows: Pattern) -> Pattern:
    """Every two bars, a bar apart: (..., steps) to (windows, ..., STEPS)."""
    starts = np.arange(0, rows.shape[-1] - STEPS + 1, BAR_STEPS)
    return np.moveaxis(rows[..., starts[:, None] + np.arange(STEPS)], -2, 0)


def midi_velocity(velocity: float) -> int:
    return min(max(round(velocity * 127), 1), 127)


def to_onsets(pattern: Pattern | Sequence[Sequence[float]]) -> list[list[Any]]:
    """As JSON data: the step, MIDI velocity and offset of each onset."""
    rows = pattern.tolist() if isinstance(pattern, np.ndarray) else pattern
    return [
        [step, midi_velocity(velocity), round(offset, 4)]
        for step, (hit, velocity, offset) in enumerate(zip(*rows, strict=True))
        if hit
    ]


def from_onsets(onsets: Any) -> Pattern:
    """Raises ValueError or TypeError for anything that `to_onsets` could not have made."""
    pattern = np.zeros((3, STEPS), np.float32)
    for step, velocity, offset in onsets:
        if not (step in range(STEPS) and 1 <= velocity <= 127 and abs(offset) <= 0.5):
            raise ValueError("an onset is out of range")
        pattern[:, int(step)] = 1, velocity / 127, offset
    return pattern
