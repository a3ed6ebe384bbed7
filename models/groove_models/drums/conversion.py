"""From two prompt files to a file of drums, in memory that does not grow with the audio."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np

from groove_models.audio import files
from groove_models.audio.sampler import Audio, Strike
from groove_models.drums import mixing, reading
from groove_models.drums.features import RATE_HZ
from groove_models.drums.lanes import LANES
from groove_models.drums.methods import Method
from groove_models.errors import InputError

TIMBRE_S = 30
_USUAL_PASSES = 4  # for the peak, the hits, their sounds and the mix


class _Progress:
    """Reports the share of the job that is done, at most once a second."""

    def __init__(self, duration_s: float, report: Callable[[float], None]) -> None:
        self._duration_s, self._report = duration_s, report
        self._reported_s = time.monotonic()
        self._passes = 0.0

    def through(self, blocks: Iterable[Audio], rate_hz: int) -> Iterator[Audio]:
        """One pass over the audio."""
        for block in blocks:
            yield block
            self._passes += len(block) / rate_hz / self._duration_s
            if (now := time.monotonic()) - self._reported_s >= 1:
                self._reported_s = now
                self._report(min(self._passes / _USUAL_PASSES, 0.99))


def convert(
    method: Method, rhythm: Path, timbre: Path, output: Path, report: Callable[[float], None]
) -> list[Strike]:
    """Write the drums, and return the strikes that were played."""
    rhythm_rate_hz, duration_s = files.info(rhythm)
    progress = _Progress(duration_s, report)
    sounds = _timbre_prompt(timbre)
    if not len(sounds) or not (palette := method.palette(sounds)):
        raise InputError(
            f"{timbre}: the timbre prompt has no hits in its first {TIMBRE_S} s of sound; "
            "give a few seconds of drums or other percussion"
        )

    def rhythm_blocks() -> Iterator[Audio]:
        return progress.through(files.read_blocks(rhythm, RATE_HZ), RATE_HZ)

    strikes = method.strikes(rhythm_blocks, reading.peak_db(rhythm_blocks()), palette)
    rate_hz = max(rhythm_rate_hz, RATE_HZ)  # a phone's low rate must not dull the kit
    blocks = mixing.mixed(strikes, palette, rate_hz, round(duration_s * rate_hz))
    with files.writing(output, rate_hz, mixing.channels_of(palette)) as append:
        for block in progress.through(blocks, rate_hz):
            append(block)
    return strikes


def summary(strikes: list[Strike]) -> str:
    counts = Counter(strike.instrument for strike in strikes)
    by_lane = ", ".join(f"{lane} {counts[lane]}" for lane in LANES if counts[lane])
    return f"{len(strikes)} hits" + (by_lane and f" ({by_lane})")


def _timbre_prompt(path: Path) -> Audio:
    """From the first sound on, since a stem may begin with a long rest. It has two channels only
    if they differ."""
    kept = files.first_sound(path, RATE_HZ, TIMBRE_S, stereo=True)
    return kept[:, :1] if np.array_equal(kept[:, 0], kept[:, 1]) else kept
