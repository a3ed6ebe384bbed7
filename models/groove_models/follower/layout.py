"""The shape of the network's answer, which the tracker reads. Does not import torch.

The network listens at every one of `TEMPI_BPM` at once, with the same weights, so it need not learn
each rhythm again at each tempo. Its answer to a stroke is a row for each of them.
"""

import math

type Answer = list[list[float]]

TEMPI_PER_OCTAVE = 6
TEMPI_BPM = tuple(52 * 2 ** (row / TEMPI_PER_OCTAVE) for row in range(14))

PLACES = (0.0, 1 / 4, 1 / 3, 1 / 2, 2 / 3, 3 / 4)  # where in a beat a stroke can be meant
BEAT_ROLES = 4

# The columns of a row.
CHANCES = 0  # of each role of a beat, and within it of each place
OFFSETS = CHANCES + BEAT_ROLES * len(PLACES)  # for each place, how late the stroke is, in beats
SPREADS = OFFSETS + len(PLACES)  # and the standard deviation of that
FIT = SPREADS + len(PLACES)  # the logit of the player's tempo being near this row's
STRETCH = FIT + 1  # the logarithm of the player's tempo over this row's
COLUMNS = STRETCH + 1


def role(beat_in_bar: int) -> int:
    """In a long bar, the beats after the fourth take turns as the third and the fourth."""
    return beat_in_bar if beat_in_bar < BEAT_ROLES else 2 + beat_in_bar % 2


def row_of(bpm: float) -> int:
    nearest = round(math.log2(bpm / TEMPI_BPM[0]) * TEMPI_PER_OCTAVE)
    return min(max(nearest, 0), len(TEMPI_BPM) - 1)
