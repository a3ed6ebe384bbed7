"""Finds each lane's hits in a short recording, and lifts any one of them out alone."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter, maximum_filter1d, uniform_filter

from groove_models.audio import spectra
from groove_models.audio.sampler import Audio
from groove_models.drums.features import BANDS, FFT_SIZE, FRAME_S, HIGH_HZ, HOP, RATE_HZ, mel_db
from groove_models.drums.lanes import ALWAYS, HATS, LANES
from groove_models.separator.network import Network

_LEAD_FRAMES = 10  # of silence, so that a hit on the first sample has a rise
_PIECE_FRAMES, _MARGIN_FRAMES = 700, 50  # attention's cost grows with the square of the length
_FAINTEST_CHANCE, _LEAST_CHANCE = 0.05, 0.25
_APART_FRAMES = 4
_ATTACK_FRAMES = 5
_LONGEST_FRAMES = 150
_SWELL_FRAMES = 4
_SLOWEST_DECAY_FRAMES = 40  # in which a tail falls by e
_MOST_FLUTTER = 1.4  # what a noisy sound may rise by, by chance
_LIKE_RATIO = 4.0  # a hit that is this much softer is duller too, and no guide
_MASK_POWER = 1.5  # a trace of another drum is worse than a dull edge to this one


class Hit(NamedTuple):
    time_s: float
    lane: str
    chances: spectra.Array  # that each of LANES is struck here
    fidelity: float  # 0 to 1: how like the drum alone the network expects its sound to be
    amplitude: float
    length_s: float  # until the same drum is struck again

    @property
    def sureness(self) -> float:
        return float(self.chances[LANES.index(self.lane)])

    @property
    def aloneness(self) -> float:
        """The chance that no other drum is struck with it."""
        return float(np.prod(1 - np.delete(self.chances, LANES.index(self.lane))))


class Separation:
    def __init__(self, network: Network, samples: Audio) -> None:
        """`samples` are (samples, channels)."""
        self._samples = np.pad(samples.T, ((0, 0), (_LEAD_FRAMES * HOP, 0)))
        power = (10 ** (mel_db(self._samples) / 10)).mean(axis=0)
        self._amplitudes = np.sqrt(power)
        chances, fidelities, self._masks = _heard(network, 10 * np.log10(power / power.max()))
        nearby = maximum_filter1d(chances, 2 * _APART_FRAMES + 1)
        peaks = (chances == nearby) & (chances > _least_chances(chances))
        peaks[:, -_ATTACK_FRAMES - 1 :] = False  # these are cut off by the end
        self.hits = []
        for frame, row in np.argwhere(peaks.T).tolist():
            lane, attack = LANES[row], slice(frame, frame + _ATTACK_FRAMES)
            same_drum = [LANES.index(each) for each in (HATS if lane in HATS else [lane])]
            again = peaks[same_drum, frame + _APART_FRAMES :].any(axis=0)
            frames = min(_APART_FRAMES + int(np.append(again, True).argmax()), _LONGEST_FRAMES)
            self.hits.append(
                Hit(
                    max(frame - _LEAD_FRAMES, 0) * FRAME_S,
                    lane,
                    nearby[:, frame],
                    float(fidelities[row, frame]),
                    float(np.sqrt((self._masks[row, attack] ** 2 * power[attack]).sum())),
                    frames * FRAME_S,
                )
            )

    def sound(self, hit: Hit, before_s: float) -> Audio:
        """The hit alone, from `before_s` ahead of it. Its channels share one mask, which keeps its
        place in the stereo image."""
        first = round((hit.time_s - before_s) / FRAME_S) + _LEAD_FRAMES
        last = round((hit.time_s + hit.length_s) / FRAME_S) + _LEAD_FRAMES
        piece = torch.from_numpy(self._samples[:, first * HOP : last * HOP])
        window = torch.hann_window(FFT_SIZE)
        spectrum = torch.stft(
            piece, FFT_SIZE, HOP, window=window, pad_mode="constant", return_complex=True
        )
        frames = first + np.arange(spectrum.shape[-1])
        mask = self._masks[LANES.index(hit.lane)].take(frames, axis=0, mode="clip") ** _MASK_POWER
        heard = self._amplitudes.take(frames, axis=0, mode="clip")
        mask = np.minimum(mask, self._shared_with_its_like(hit, frames) / heard)
        mask = _dying_away(mask, heard, attack=round(before_s / FRAME_S))
        by_bin = torch.from_numpy(_bands_to_bins() @ mask.T)
        return torch.istft(spectrum * by_bin, FFT_SIZE, HOP, window=window).numpy().T

    def _shared_with_its_like(self, hit: Hit, frames: NDArray[np.int_]) -> spectra.Array:
        """The most that the hit's amplitude may be in each band of `frames`. What other hits of its
        drum lack is another drum's: a kick under a hi-hat is no brighter than one under a snare."""
        own = [each for each in self.hits if each.lane == hit.lane]
        least_sureness = max(each.sureness for each in own) / 2
        like = [
            each
            for each in own
            if each is hit
            or (each.sureness > least_sureness and each.amplitude * _LIKE_RATIO > hit.amplitude)
        ]
        # Hits fall anywhere between two frames, so each may borrow from its neighbours.
        lane = maximum_filter(self._masks[LANES.index(hit.lane)] * self._amplitudes, 3)
        shapes = [
            lane.take(frames + round((each.time_s - hit.time_s) / FRAME_S), axis=0, mode="clip")
            / each.amplitude
            for each in like
        ]
        return _MOST_FLUTTER * hit.amplitude * np.quantile(shapes, 0.1, axis=0, method="lower")


def _least_chances(chances: spectra.Array) -> spectra.Array:
    """For each lane. Where a prompt has no plain kick, snare or hi-hat, its likeliest will do."""
    needed = np.isin(LANES, ALWAYS)[:, None]
    lowered = (0.8 * chances.max(axis=1, keepdims=True)).clip(_FAINTEST_CHANCE, _LEAST_CHANCE)
    return np.where(needed, lowered, _LEAST_CHANCE)


def _dying_away(mask: spectra.Array, heard: spectra.Array, attack: int) -> spectra.Array:
    """After its swell, a drum only fades. Whatever rises again is another hit."""
    tail = slice(attack + _SWELL_FRAMES, None)
    own = uniform_filter(mask * heard, 3, mode="nearest")[tail]
    fading = np.exp(-np.arange(len(own), dtype=np.float32) / _SLOWEST_DECAY_FRAMES)[:, None]
    most = _MOST_FLUTTER * np.minimum.accumulate(own / fading) * fading
    return np.concatenate([mask[: tail.start], np.minimum(mask[tail], most / heard[tail])])


def _heard(network: Network, levels_db: spectra.Array) -> list[spectra.Array]:
    """The network's three answers, from 0 to 1, with the lanes first and then the frames."""
    edges = np.linspace(0, len(levels_db), 2 + len(levels_db) // _PIECE_FRAMES).astype(int)
    pieces = []
    for first, last in pairwise(edges.tolist()):
        start = max(first - _MARGIN_FRAMES, 0)
        answers = network(torch.from_numpy(levels_db[None, start : last + _MARGIN_FRAMES]))
        pieces.append([each[0, :, first - start : last - start] for each in answers])
    return [torch.cat(each, 1).sigmoid().numpy() for each in zip(*pieces, strict=True)]


def _bands_to_bins() -> spectra.Array:
    weights = spectra.mel_filter_bank(RATE_HZ, FFT_SIZE, BANDS, 0, HIGH_HZ).copy()
    weights[0, 0] += 1e-6  # bins that no band covers follow the nearest band
    weights[FFT_SIZE // 4 :, -1] += 1e-6
    return weights / weights.sum(axis=1, keepdims=True)
