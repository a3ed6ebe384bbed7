"""A hit's sound: its band levels over a few stretches, from the attack to the vowel or the hiss."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from groove_models.audio.sampler import Audio
from groove_models.audio.windows import RATE_HZ, windows
from groove_models.beatbox.examples import SOUND_FRAMES
from groove_models.beatbox.features import BANDS, HOP_S, Bands, Levels
from groove_models.beatbox.network import NOTE_AGE

Sounds = Levels  # (hits, stretches, BANDS) decibels

EDGES = np.array([-2, 13, 33, 68, 118])  # of the stretches, in frames of HOP_S from the attack
STRETCHES = len(EDGES) - 1
FRAMES = np.arange(-12, 124)  # kept around a hit

_RANGE_DB = 55.0
_SHORTEST_FRAMES = 30
_GUARD_FRAMES = 7  # before the next hit, whose breath may come early
_FALL_DB_PER_FRAME = 0.4


def at(blocks: Iterable[Audio], times_s: Sequence[float]) -> Sounds:
    """The sounds of a recording's hits, whose times must rise."""
    sounds, done = np.zeros((len(times_s), STRETCHES, BANDS), np.float32), 0
    gaps_s = gaps_after_s(times_s)
    for window in windows(blocks):
        inside = slice(done, done := bisect_left(times_s, window.end_s))
        if within_s := [time_s - window.start_s for time_s in times_s[inside]]:
            sounds[inside] = pooled(frames_around(window.samples, within_s), gaps_s[inside])
    return sounds


def gaps_after_s(times_s: Sequence[float]) -> NDArray[np.float64]:
    return np.diff(times_s, append=np.inf)


def frames_around(samples: Audio, times_s: Sequence[float]) -> Levels:
    """(hits, FRAMES, BANDS) decibels."""
    bands = Bands(RATE_HZ)
    attacks = np.round(np.array(times_s) * RATE_HZ / bands.hop).astype(int)
    return bands.feed(samples)[:, :BANDS].take(attacks[:, None] + FRAMES, axis=0, mode="clip")


def pooled(frames_db: Levels, gaps_s: NDArray[np.float64], edges: ArrayLike = EDGES) -> Sounds:
    """Where the next hit comes soon, this one is taken to die away. `edges` may differ by hit."""
    lasts = (gaps_s / HOP_S - _GUARD_FRAMES).clip(_SHORTEST_FRAMES, FRAMES[-1]).astype(int)
    beyond = (FRAMES - lasts[:, None]).clip(0)
    own_db = np.take_along_axis(frames_db, (np.arange(len(FRAMES)) - beyond)[..., None], axis=1)
    own_db -= _FALL_DB_PER_FRAME * beyond[..., None]
    return _mean_db(own_db, FRAMES, np.asarray(edges))


def of_microphone(examples: Levels) -> Sounds:
    """The microphone keeps only the start of a sound, so these lack the last stretch."""
    frames_db = examples.reshape(len(examples), len(SOUND_FRAMES), BANDS)
    return _mean_db(frames_db, NOTE_AGE - 1 + SOUND_FRAMES, EDGES[:-1])


def levels_db(sounds: Sounds) -> Levels:
    return sounds.max(axis=(-2, -1))


def shapes_db(sounds: Sounds) -> Sounds:
    """Each sound below its own peak, and so the same at any distance from the microphone."""
    return (sounds - levels_db(sounds)[..., None, None]).clip(-_RANGE_DB)


def points(sounds: Sounds, metric: Levels) -> Levels:
    """Places in which one performer's takes of one sound lie close together. The metric is
    triangular, so its corner serves for sounds that lack their last stretch."""
    size = sounds.shape[1] * BANDS
    return shapes_db(sounds).reshape(len(sounds), size) @ metric[:size, :size]


def _mean_db(frames_db: Levels, frames: NDArray[np.int_], edges: NDArray[np.int_]) -> Sounds:
    inside = ((edges[..., :-1, None] < frames) & (frames <= edges[..., 1:, None])).astype(
        np.float32
    )
    return 10 * np.log10(inside / inside.sum(axis=-1, keepdims=True) @ 10 ** (frames_db / 10))
