"""Labelled hits of real performers, dealt out as new takes for the namer to learn from."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from groove_models.audio import files
from groove_models.audio.windows import RATE_HZ
from groove_models.beatbox.features import BANDS, Levels
from groove_models.datasets import avp
from groove_models.performer import sounds
from groove_models.performer.clips import microphone_db
from groove_models.performer.sounds import Sounds

_VARIANTS = 8  # of each hit, each timed and cut short in its own way
_TAKES, _HITS = 16, 24  # in a batch, and in a take
_USUAL_MIX = (2, 2, 1.2, 0.8)  # how much of each instrument a take has
_MOST_IMPROVISED = 25  # hits of one sound, so that long takes do not decide the metric
_LEAST_SPREAD_DB = 15.0  # keeps the metric from magnifying noise
_LEVEL_SPREAD_DB = 3.0


class Mouths:
    def __init__(self, recordings: Sequence[avp.Recording], rng: np.random.Generator) -> None:
        variants = []
        # Rows of `_sounds`, by performer, instrument, and whether they were improvised.
        self._rows: dict[tuple[str, int, bool], list[int]] = defaultdict(list)
        count = 0
        for recording in recordings:
            variants.append(_variants(recording, rng))
            for row, (_, name) in enumerate(recording.onsets, count):
                key = (recording.performer, avp.INSTRUMENTS.index(name), recording.improvised)
                self._rows[key].append(row)
            count += len(recording.onsets)
        self._sounds = np.concatenate(variants, axis=1)
        self._performers = sorted({recording.performer for recording in recordings})

    def metric(self) -> Levels:
        """Whitens the differences between one performer's takes of one sound."""
        differences = []
        for performer, instrument in sorted({key[:2] for key in self._rows}):
            alone, improvised = (self._rows[performer, instrument, each] for each in (False, True))
            takes = sounds.shapes_db(self._sounds[0, alone + improvised[:_MOST_IMPROVISED]])
            differences.append((takes - takes.mean(axis=0)).reshape(len(takes), -1))
        spread = np.cov(np.concatenate(differences).T) + _LEVEL_SPREAD_DB**2
        spread += _LEAST_SPREAD_DB**2 * np.eye(len(spread))
        return np.linalg.inv(np.linalg.cholesky(spread)).T.astype(np.float32)

    def batch(self, rng: np.random.Generator) -> tuple[Sounds, NDArray[np.int_]]:
        """(takes, hits, stretches, BANDS) sounds, and each hit's index into INSTRUMENTS."""
        takes, instruments = zip(*(self._take(rng) for _ in range(_TAKES)), strict=True)
        return np.stack(takes), np.stack(instruments)

    def _take(self, rng: np.random.Generator) -> tuple[Sounds, NDArray[np.int_]]:
        performer = rng.choice(self._performers)
        # Some takes have only one or two sounds.
        shares = rng.dirichlet(np.multiply(_USUAL_MIX, 0.1 if rng.random() < 0.15 else 1))
        instruments = rng.choice(len(shares), _HITS, p=shares)
        take = np.zeros((_HITS, *self._sounds.shape[2:]), np.float32)
        size, shift = rng.normal(0, 0.05), rng.normal(0, 0.4)  # of another mouth
        for instrument in np.unique(instruments).tolist():
            kinds = [(performer, instrument, each) for each in (False, True)]
            choices = [self._rows[key] for key in kinds if len(self._rows[key]) >= 3]
            choices = choices or [
                rows for key, rows in self._rows.items() if key[1] == instrument and rows
            ]
            where = np.flatnonzero(instruments == instrument)
            rows = rng.choice(choices[rng.integers(len(choices))], len(where))
            bands = np.arange(BANDS) * np.exp(size + rng.normal(0, 0.025)) + shift
            chosen = self._sounds[rng.integers(_VARIANTS, size=len(rows)), rows]
            take[where] = chosen[..., bands.round().clip(0, BANDS - 1).astype(int)]
            take[where] += 0.4 * microphone_db(rng, BANDS, poor=False) + rng.normal(0, 3)
        take += microphone_db(rng, BANDS) + rng.normal(0, 2, (_HITS, 1, 1))
        hiss_db = (
            take.max() + rng.uniform(-110, -45) + rng.uniform(-20, 3) * np.linspace(0, 1, BANDS)
        )
        return np.maximum(take, hiss_db, dtype=np.float32), instruments


def _variants(recording: avp.Recording, rng: np.random.Generator) -> Sounds:
    """The first is as it was played. The others are faster or slower, and in quicker patterns."""
    times_s = [onset.time_s + 0.5 for onset in recording.onsets]
    samples = np.pad(files.read(recording.path, RATE_HZ), RATE_HZ // 2)
    frames_db, gaps_s = sounds.frames_around(samples, times_s), sounds.gaps_after_s(times_s)
    made = [sounds.pooled(frames_db, gaps_s)]
    for _ in range(_VARIANTS - 1):
        stretch, late = rng.normal(0, (0.15, 2.5), (len(times_s), 2)).T[..., None]
        edges = np.minimum(sounds.EDGES * np.exp(stretch.clip(-0.4, 0.4)) + late, sounds.FRAMES[-1])
        quicker_s = gaps_s if recording.improvised else rng.uniform(0.13, 0.6, len(times_s))
        made.append(sounds.pooled(frames_db, np.minimum(gaps_s, quicker_s), edges))
    return np.stack(made)
