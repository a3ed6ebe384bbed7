"""Teaches the voice one kit.

The network must name a drum within 5 ms, and on a strange kit it names some wrongly. With
hindsight the drums are easy to name. So the same hits are played on kits that the network knows,
and a linear adapter is fitted that moves the strange kit's latents to theirs.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from groove_models.audio import files, sampler
from groove_models.audio.drum_synthesis import synthesised
from groove_models.audio.files import Samples
from groove_models.audio.sampler import Strike
from groove_models.datasets.avp import INSTRUMENTS
from groove_models.datasets.kits import DRUM_OF_INSTRUMENT, Kit
from groove_models.drums import palette, reading
from groove_models.drums.lanes import LANES
from groove_models.drums.player import Player
from groove_models.performer import hearing, lessons, naming
from groove_models.performer import network as performer
from groove_models.voice.analysis import Analysis
from groove_models.voice.drum_sounds import MOUTH_SOUND
from groove_models.voice.frames import FIRST_BARS_S, HOP, RATE_HZ
from groove_models.voice.network import Autoencoder
from groove_models.voice.onsets import attack_sample, find_onsets_s, levelled
from groove_models.voice.patterns import first_bars

ALL_DRUMS = frozenset(DRUM_OF_INSTRUMENT.values())

_KNOWN_KITS = 4
_SURE = 0.6  # the chance of a lane, below which its hit teaches nothing
_LEAST_HITS = 2  # of a drum, for it to count as heard
_CLEAR_RISE_S = 0.03
_ATTACK_FRAMES = 24  # these decide what is said, so the frames between hits count for less
_TAIL_WEIGHT = 0.1
_RIDGE = 30.0
_LONGEST_WAIT_S = 64.0
_LEAD_SAMPLES = 66  # `palette.attack_near` gives a sample this far before the attack
_LEVEL_SAMPLES = 500


class Passage(NamedTuple):
    samples: Samples  # at RATE_HZ
    hits: list[tuple[float, str | None]]  # seconds, and one of INSTRUMENTS, or None if unsure

    @property
    def counts(self) -> Counter[str]:
        return Counter(DRUM_OF_INSTRUMENT[name] for _, name in self.hits if name)

    @property
    def drums(self) -> set[str]:
        """Those that are played often enough to learn from."""
        return {drum for drum, count in self.counts.items() if count >= _LEAST_HITS}


class Adaptation(NamedTuple):
    adapter: Samples  # for `VoiceStream.adapt`
    counts: dict[str, int]  # the hits that it learnt from: kick, snare and hihat

    def __str__(self) -> str:
        return ", ".join(f"{drum} {count}" for drum, count in self.counts.items())


def played(samples: Samples) -> Passage:
    """A few bars of playing, with its drums named by the drums model. A voice has none."""
    struck = list(hearing.hits(performer.load(), [samples], reading.peak_db([samples])))
    if not struck or naming.is_a_mouth(struck):
        return Passage(samples, [])
    times_s, chances = reading.heard(Player.load(), samples)
    rises_s = find_onsets_s(samples)
    hits: list[tuple[float, str | None]] = []
    for time_s, by_lane in zip(times_s.tolist(), chances, strict=True):
        if np.abs(rises_s - time_s).min(initial=1) < _CLEAR_RISE_S:
            sure = {MOUTH_SOUND[lane] for lane, p in zip(LANES, by_lane, strict=True) if p > _SURE}
            # Of drums struck together, the mouth says the snare, else the kick.
            said = (each for each in ("snare", "kick", "hat_open", "hat_closed") if each in sure)
            hits.append((time_s, next(said, None)))
    return Passage(samples, hits)


def shown(paths: Sequence[Path]) -> Passage:
    """A few hits of each drum, cut out and played as a pattern, so that they overlap."""
    kit: Kit = {}
    for samples, times_s, instruments, _ in lessons.read(performer.load(), paths):
        starts = [max(palette.attack_near(samples, time_s), 0) for time_s in times_s]
        for name, start, end in zip(instruments, starts, [*starts[1:], len(samples)], strict=True):
            if length := min(end - start, RATE_HZ):
                kit.setdefault(name, []).append(sampler.faded(samples[start:], length, length // 4))
    return pattern_on(kit)


def pattern_on(kit: Kit) -> Passage:
    """Random, so that nothing is learnt of any one beat."""
    rng, names = np.random.default_rng(0), [name for name in INSTRUMENTS if name in kit]
    times_s = np.cumsum(rng.uniform(0.09, 0.3, 16 * len(names))).tolist()
    strikes = [
        Strike(time_s, names[index % len(names)], int(rng.integers(80, 128)))
        for time_s, index in zip(times_s, rng.permutation(len(times_s)), strict=True)
    ]
    samples = sampler.render(strikes, kit, RATE_HZ, times_s[-1] + 0.3, rng=rng)
    return Passage(samples, [(strike.time_s, strike.instrument) for strike in strikes])


def fit(network: Autoencoder, passages: Sequence[Passage]) -> Adaptation | None:
    """None if no drum is plain in the passages."""
    if not (heard := {drum for passage in passages for drum in passage.drums}):
        return None
    counts = sum((passage.counts for passage in passages), Counter[str]())
    # A drum that has not been played yet must stay as it was, so known kits stand in for it.
    unheard = [name for name in INSTRUMENTS if DRUM_OF_INSTRUMENT[name] not in heard]
    for kit in _known_kits()[:2] if unheard else ():
        passages = [*passages, pattern_on({name: kit[name] for name in unheard})]
    parts = [_lesson(network, passage) for passage in passages]
    inputs, wanted, weights = (torch.cat(each).double() for each in zip(*parts, strict=True))
    weighted = inputs.T * weights
    normal = weighted @ inputs + _RIDGE * torch.eye(inputs.shape[1])
    return Adaptation(torch.linalg.solve(normal, weighted @ wanted).float().numpy(), counts)


def to_file(network: Autoencoder, path: Path) -> Adaptation | None:
    """From a recording's first bars. A drum that comes in later is waited for, up to a point."""
    samples = files.first_sound(path, RATE_HZ, _LONGEST_WAIT_S)
    pieces = np.array_split(samples, max(round(len(samples) / RATE_HZ / FIRST_BARS_S), 1))
    return fit(network, list(informative(filter(len, pieces))))


def to_first_bars(network: Autoencoder, kit: Kit) -> Samples | None:
    """The adapter that scores, pictures and the listening test use for a kit."""
    adaptation = fit(network, [played(first_bars().played_by(kit))])
    return adaptation.adapter if adaptation else None


def informative(pieces: Iterable[Samples]) -> Iterator[Passage]:
    """The passages that bring a new drum, until every drum has been heard."""
    unheard = set(ALL_DRUMS)
    for passage in map(played, pieces):
        if passage.drums & unheard:
            yield passage
            if not (unheard := unheard - passage.drums):
                return


def _lesson(network: Autoencoder, passage: Passage) -> tuple[Tensor, Tensor, Tensor]:
    """For each frame: what the adapter sees, what it should add, and how much that matters."""
    samples = np.pad(passage.samples, (0, -len(passage.samples) % HOP + 4 * HOP))
    inputs, latents = _encoded(network, samples[None])
    weights = torch.full((inputs.shape[1],), _TAIL_WEIGHT)
    known = np.zeros((_KNOWN_KITS, len(samples)), np.float32)
    for time_s, name in passage.hits:
        start = max(palette.attack_near(samples, time_s) + _LEAD_SAMPLES, 0)
        weights[start // HOP :] = _TAIL_WEIGHT if name else 0
        if name:
            weights[start // HOP :][:_ATTACK_FRAMES] = 1
            level = float(np.linalg.norm(samples[start:][:_LEVEL_SAMPLES])) / _LEVEL_SAMPLES**0.5
            for mix, kit in zip(known, _known_kits(), strict=True):
                sampler.add(mix, kit[name][0], start, level)
    return inputs[0], _encoded(network, known)[1].mean(0) - latents[0], weights


def _encoded(network: Autoencoder, clips: Samples) -> tuple[Tensor, Tensor]:
    analysis = Analysis()
    samples = torch.from_numpy(np.pad(clips, ((0, 0), (analysis.history_samples, 0))))
    features, _ = analysis(samples, torch.zeros(len(clips), 1, 1))
    memory = network.blank_memory(len(clips))[:, : network.spans[0]]
    hidden, _ = network.encoder(features, memory)
    return torch.cat([hidden, features], 2), network.bottleneck.mean(hidden)


@cache
def _known_kits() -> list[Kit]:
    """Synthetic drums of the kind that every voice model was trained on."""

    def take(sound: Samples) -> list[Samples]:
        return [levelled(sound[max(attack_sample(sound, 0.05) - 8, 0) :], within_s=0.02)]

    return [
        {name: take(synthesised(rng, name)) for name in INSTRUMENTS}
        for rng in map(np.random.default_rng, range(_KNOWN_KITS))
    ]
