"""Kits put together at random from real and synthetic drums, each one varied."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from groove_models.audio import sampler
from groove_models.audio.acoustic_synthesis import acoustic, clap
from groove_models.audio.drum_synthesis import (
    RATE_HZ,
    between,
    on_a_real_kit,
    pick,
    synthesised,
    varied,
)
from groove_models.audio.sampler import Audio, Sounds
from groove_models.datasets import kits

_LEVELS = {"kick": (0.3, 1.0), "snare": (0.3, 1.0), "tom": (0.3, 0.9), "hat": (0.06, 0.8)}
_CYMBAL_LEVELS = (0.08, 0.5)
_CLAP_SHARE = 0.15


def one_of_each(rng: np.random.Generator, pools: Sounds) -> kits.Kit:
    """A sound from each instrument's pool, at a level that a mix might give it."""
    return {
        name: [pick(rng, pool) * between(rng, *_LEVELS.get(name.split("_")[0], _CYMBAL_LEVELS))]
        for name, pool in pools.items()
    }


class RandomKits:
    def __init__(
        self, data: Path, splits: Iterable[str], variants: int, rng: np.random.Generator
    ) -> None:
        """Makes `variants` sounds for each instrument, from the real kits of `splits`."""
        self._rng = rng
        real = [kit for split in splits for kit in kits.load_kits(data, split, RATE_HZ).values()]
        self._pools = {
            name: [varied(rng, self._source(real, name)) for _ in range(variants)]
            for name in kits.INSTRUMENTS
        }

    def draw(self) -> kits.Kit:
        return one_of_each(self._rng, self._pools)

    def _source(self, real: list[kits.Kit], name: str) -> Audio:
        rng = self._rng
        takes = pick(rng, [kit[name] for kit in real if name in kit])
        if name == "snare" and rng.random() < _CLAP_SHARE:
            return clap(rng)
        if rng.random() < 0.3:
            return acoustic(rng, name)
        sound = synthesised(rng, name) if rng.random() < 0.3 else pick(rng, takes)
        if rng.random() < 0.3:  # layered
            sound = sound / np.abs(sound).max()
            sampler.add(sound, synthesised(rng, name), 0, between(rng, 0.2, 1))
        if name != "snare" and rng.random() < 0.3:
            sound = on_a_real_kit(rng, sound, has_a_head=name.startswith(("kick", "tom")))
        return sound
