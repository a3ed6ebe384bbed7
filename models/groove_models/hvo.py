"""Hits, velocities and offsets on a two-bar grid of 16ths.

The clock imports this, and must not wait for numpy.
"""

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

STEPS = 32


class Hvo(NamedTuple):
    """Three arrays of one shape, (..., STEPS). Where there is no hit, all three are 0."""

    hits: NDArray[np.float32]  # 0 or 1
    velocities: NDArray[np.float32]  # MIDI velocity / 127
    offsets: NDArray[np.float32]  # in 16ths, -0.5 to 0.5; negative is early

    @classmethod
    def silence(cls, *leading: int) -> Hvo:
        import numpy as np

        return cls(*np.zeros((3, *leading, STEPS), np.float32))


def cycle_steps(bar_steps: float) -> int:
    """How much of the grid a metre uses: two bars where they fit, else one, else all of it."""
    return max(round(2 * bar_steps if 2 * bar_steps <= STEPS else min(bar_steps, STEPS)), 1)
