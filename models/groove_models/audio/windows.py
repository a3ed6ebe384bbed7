"""A recording of any length, as overlapping windows, so that memory does not grow with it."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from groove_models.audio.sampler import Audio

RATE_HZ = 44_100
EDGE = RATE_HZ // 4  # silence around a window, so that a hit on its first sample has a rise
SILENCE_DB = -95.0

_WINDOW = 12 * RATE_HZ
_MARGIN = 2 * RATE_HZ  # context on each side of the stretch that a window answers for
_SAME_ONSET_S = 0.02
_SOFTEST_WINDOW_DB = 12.0  # a soft passage is turned up to within this of the recording's peak
_MOST_GAIN_DB = 24.0


class Window(NamedTuple):
    samples: Audio
    start_s: float  # of `samples`, which begin with EDGE
    end_s: float  # from here on, the next window answers


def centred(samples: Audio) -> Audio:
    """Less any constant offset, which would pass for deep bass. Silence stays exactly 0."""
    return samples - np.median(samples[::16], axis=0).astype(np.float32)


def lift_db(window_peak_db: float | np.floating, loudest_db: float) -> float:
    return float(np.clip(loudest_db - window_peak_db - _SOFTEST_WINDOW_DB, 0, _MOST_GAIN_DB))


def windows(blocks: Iterable[Audio]) -> Iterator[Window]:
    """The last may be longer than the others, so that it is never very short."""
    start, waiting = 0, np.zeros(0, np.float32)
    stride = _WINDOW - 2 * _MARGIN

    def window(length: int, margin: int) -> Window:
        samples = np.pad(centred(waiting[:length]), EDGE)
        return Window(samples, (start - EDGE) / RATE_HZ, (start + length - margin) / RATE_HZ)

    for block in blocks:
        waiting = np.concatenate([waiting, block])
        while len(waiting) > _WINDOW + stride // 2:
            yield window(_WINDOW, _MARGIN)
            start, waiting = start + stride, waiting[stride:]
    if len(waiting):
        yield window(len(waiting), 0)


class Seams:
    """Two windows may time one onset a little differently: it must be neither lost nor doubled."""

    def __init__(self) -> None:
        self._done_s = -1.0

    def new(self, window: Window, times_s: Iterable[float]) -> list[tuple[int, float]]:
        """From onsets timed within `window`: the index of each new one, and its time overall."""
        kept = []
        for index, time_s in enumerate(window.start_s + each for each in times_s):
            if self._done_s + _SAME_ONSET_S < time_s < window.end_s:
                self._done_s = time_s
                kept.append((index, max(time_s, 0)))
        self._done_s = max(self._done_s, window.end_s - 2 * _SAME_ONSET_S)
        return kept
