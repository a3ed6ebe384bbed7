"""The paper's four ways to vary a performance. The curves stay with the notes, unchanged."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from groove_models.middleman.steps import Performance, Steps, encode

# Each takes a performance and a direction, 1 or -1.
type Variation = Callable[[Performance, int], Steps]


def _tempo(performance: Performance, direction: int) -> Steps:
    return encode(performance, stretch=1.25**direction)


def _duration(performance: Performance, direction: int) -> Steps:
    notes = performance.notes
    varied = replace(notes, lengths_s=notes.lengths_s * 1.25**direction)
    return encode(replace(performance, notes=varied))


def _velocity(performance: Performance, direction: int) -> Steps:
    notes = performance.notes
    varied = replace(notes, velocities=np.clip(notes.velocities + 14 * direction, 1, 127))
    return encode(replace(performance, notes=varied))


def _key(performance: Performance, direction: int) -> Steps:
    notes = performance.notes
    varied = replace(notes, pitches=np.clip(notes.pitches + (5 if direction > 0 else -4), 0, 127))
    return encode(replace(performance, notes=varied))


VARIATIONS: dict[str, Variation] = {
    "tempo": _tempo,
    "duration": _duration,
    "velocity": _velocity,
    "key": _key,
}
