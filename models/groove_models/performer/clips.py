"""Training clips, varied in their band levels alone, which costs far less than varying audio."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.signal import lfilter
from torch import Tensor

from groove_models.audio import files
from groove_models.audio.drum_synthesis import between
from groove_models.audio.spectra import Array
from groove_models.datasets import avp
from groove_models.datasets.prompts import Prompt
from groove_models.performer.network import BANDS, FRAME_S, RATE_HZ, SOUNDS, band_levels_db

NOT_A_MOUTH = len(SOUNDS)
NO_SOUND = -1
_CLIP_FRAMES = 128
_MOUTHS, _OTHERS = 14, 3  # clips in a batch
_LEAD_FRAMES = 3


class Heard(NamedTuple):
    """A recording, or a piece of one."""

    levels_db: Array  # (frames, BANDS), below the recording's peak
    onsets: NDArray[np.float64]  # in frames
    sounds: NDArray[np.int64]  # an index into SOUNDS, or NOT_A_MOUTH


class Batch(NamedTuple):
    levels_db: Tensor
    onsets: Tensor  # (clips, frames), 0 to 1
    offsets: Tensor  # to the onset, in frames
    sounds: Tensor  # NO_SOUND away from an onset


def of_recording(recording: avp.Recording) -> Heard:
    levels_db = band_levels_db(np.pad(files.read(recording.path, RATE_HZ), RATE_HZ // 2))
    times_s = np.array([onset.time_s + 0.5 for onset in recording.onsets])
    sounds = np.array([SOUNDS.index(onset.instrument) for onset in recording.onsets])
    return Heard(levels_db - levels_db.max(), times_s / FRAME_S, sounds)


def of_other_percussion(prompt: Prompt) -> Heard:
    levels_db = band_levels_db(prompt.samples)
    times_s = np.array([strike.time_s for strike in prompt.strikes if strike.velocity >= 40])
    return Heard(levels_db - levels_db.max(), times_s / FRAME_S, np.full(len(times_s), NOT_A_MOUTH))


class Clips:
    def __init__(self, mouths: Sequence[Heard], others: Sequence[Heard]) -> None:
        self._mouths, self._others = mouths, others
        # Improvisations, which hold several sounds, are what people bring.
        odds = np.array([3.0 if np.ptp(heard.sounds) else 1.0 for heard in mouths])
        self._odds = odds / odds.sum()

    def batch(self, rng: np.random.Generator) -> Batch:
        chosen = rng.choice(len(self._mouths), _MOUTHS, p=self._odds).tolist()
        clips = [
            self._spliced(rng) if rng.random() < 0.3 else _excerpt(self._mouths[index], rng)
            for index in chosen
        ]
        clips += [
            _excerpt(self._others[i], rng)
            for i in rng.integers(len(self._others), size=_OTHERS).tolist()
        ]
        onsets, offsets = np.zeros((2, len(clips), _CLIP_FRAMES), np.float32)
        sounds = np.full(onsets.shape, NO_SOUND)
        for row, clip in enumerate(clips):
            for step, target in ((-1, 0.5), (1, 0.5), (0, 1)):
                at = clip.onsets.round().astype(int) + step
                inside = (at >= 0) & (at < _CLIP_FRAMES)
                onsets[row, at[inside]] = target
                offsets[row, at[inside]] = (clip.onsets - at)[inside]
                sounds[row, at[inside]] = clip.sounds[inside]
        levels_db = np.stack([_in_another_room(clip.levels_db, rng) for clip in clips])
        return Batch(*map(torch.from_numpy, (levels_db, onsets, offsets, sounds)))

    def _spliced(self, rng: np.random.Generator) -> Heard:
        """Sounds of any performers, cut short as a fast pattern would cut them."""
        pieces, onsets, sounds, length = [], [], [], 0
        while length < _CLIP_FRAMES + 20:
            heard = self._mouths[int(rng.integers(len(self._mouths)))]
            hit = rng.integers(len(heard.onsets))
            start = round(heard.onsets[hit]) - _LEAD_FRAMES
            room = np.append(np.diff(heard.onsets), 40)[hit]
            piece = heard.levels_db[start : start + int(min(room, between(rng, 10, 40)))]
            dying_db = rng.uniform(0, 25) * np.linspace(0, 1, len(piece))[:, None] ** 3
            pieces.append(piece - dying_db + rng.uniform(-10, 2))
            onsets.append(length + heard.onsets[hit] - start)
            sounds.append(heard.sounds[hit])
            length += len(piece)
        whole = Heard(np.concatenate(pieces), np.array(onsets), np.array(sounds))
        return _excerpt(whole, rng)


def _excerpt(heard: Heard, rng: np.random.Generator) -> Heard:
    """A stretch of a recording, faster or slower, and higher or lower."""
    last = len(heard.levels_db) - 2
    speed = min(2 ** rng.normal(0.05, 0.2), last / _CLIP_FRAMES)
    start = rng.uniform(0, max(0, last - speed * _CLIP_FRAMES))
    frames, shares = np.divmod(start + speed * np.arange(_CLIP_FRAMES), 1)
    before, after = heard.levels_db[frames.astype(int) + np.array([[0], [1]])]
    bands = (np.arange(BANDS) * 2 ** rng.normal(0, 0.08) + rng.normal(0, 0.6)).round()
    levels_db = (before + (after - before) * shares[:, None])[
        :, bands.clip(0, BANDS - 1).astype(int)
    ]
    return Heard(levels_db, (heard.onsets - start) / speed, heard.sounds)


def microphone_db(rng: np.random.Generator, bands: int, *, poor: bool = True) -> Array:
    """A random response. A `poor` one may lack bass, like a phone, or treble, like a codec."""
    ripples = np.cos(np.outer(np.arange(1, 7), np.linspace(0, np.pi, bands)))
    response_db = rng.normal(0, 1.8, len(ripples)) @ ripples
    if poor and rng.random() < 0.25:
        response_db[:4] -= rng.uniform(0, 1) * np.array([24, 14, 6, 2])
    if poor and rng.random() < 0.15:
        response_db[rng.integers(bands * 2 // 3, bands) :] -= 60
    return response_db


def _in_another_room(levels_db: Array, rng: np.random.Generator) -> Array:
    """Through another microphone or codec, with echo and hiss."""
    response_db = microphone_db(rng, BANDS) + rng.uniform(-9, 3)
    power = np.exp((levels_db + response_db).astype(np.float32) * np.float32(np.log(10) / 10))
    if rng.random() < 0.3:
        kept = np.exp(-FRAME_S / between(rng, 0.01, 0.06))
        power += between(rng, 0.02, 0.5) * lfilter([0, 1 - kept], [1, -kept], power, axis=0)
    if rng.random() < 0.4:
        hiss_db = rng.uniform(-70, -38) + rng.uniform(-20, 3) * np.linspace(0, 1, BANDS)
        power += 10 ** (hiss_db / 10) * rng.gamma(4, 0.25, power.shape)
    return 10 * np.log10(power + np.float32(1e-12))
