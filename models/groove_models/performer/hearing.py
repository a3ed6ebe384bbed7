"""Finds a recording's hits."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from groove_models.audio.sampler import Audio
from groove_models.audio.spectra import Array
from groove_models.audio.windows import SILENCE_DB, Seams, lift_db, windows
from groove_models.performer.network import FRAME_S, Network, band_levels_db

_ONSET_LOGIT = -0.5
_DOUBT_PER_DB = 0.1  # in logits, for a sound that is softer than the soft hits around it
_APART_FRAMES = 5
_LEVEL_FRAMES = 10


class Hit(NamedTuple):
    time_s: float
    mouth_logit: float  # above 0 for a mouth, and below for a drum or a tap


def hits(network: Network, blocks: Iterable[Audio], loudest_db: float) -> Iterator[Hit]:
    """`loudest_db` is the level of the recording's loudest band at its loudest moment."""
    if loudest_db <= SILENCE_DB:
        return
    seams = Seams()
    for window in windows(blocks):
        levels_db = band_levels_db(window.samples)
        levels_db += lift_db(levels_db.max(), loudest_db) - loudest_db
        heard = network.finder(torch.from_numpy(levels_db)[None])
        onsets, offsets, mouth = (each[0] for each in heard[:3])
        nearby = functional.max_pool1d(onsets[None], 2 * _APART_FRAMES + 1, 1, _APART_FRAMES)[0]
        frames = ((onsets == nearby) & (onsets > _ONSET_LOGIT)).nonzero()[:, 0]
        frames = frames[onsets[frames] - _doubt(levels_db, frames) > _ONSET_LOGIT]
        times_s = (frames + offsets[frames].clamp(-1, 1)) * FRAME_S
        mouth_logits = mouth[frames].tolist()
        for index, time_s in seams.new(window, times_s.tolist()):
            yield Hit(time_s, mouth_logits[index])


def _doubt(levels_db: Array, frames: Tensor) -> Tensor:
    """Breaths and lip noises begin as hits do, but are softer."""
    peaks_db = torch.tensor([levels_db[at : at + _LEVEL_FRAMES].max() for at in frames.tolist()])
    soft_db = peaks_db.quantile(0.25) if len(frames) else 0
    return _DOUBT_PER_DB * (soft_db - peaks_db).clamp(min=0)
