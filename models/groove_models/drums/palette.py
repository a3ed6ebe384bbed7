"""Cuts a few clean sounds for each lane from a timbre prompt."""

import math
from collections.abc import Sequence
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from groove_models.audio import files
from groove_models.audio.sampler import Audio, faded
from groove_models.audio.windows import centred
from groove_models.drums.features import FFT_SIZE, HOP, RATE_HZ
from groove_models.drums.lanes import ALWAYS, LANES
from groove_models.drums.mixing import Cut, Palette
from groove_models.separator.network import Network
from groove_models.separator.separation import Hit, Separation

MOST_CUTS = 8  # of each lane

_NEARLY_AS_GOOD = 1.2  # in merit, which is a sum of logarithms
_SOFTEST_FORCE = 0.15
_SURE_OF_EXTRA = 0.6  # an open hi-hat, a tom or a cymbal is used only if it is plainly there
_BEFORE_S = 0.05  # in which to look for a hit's attack
_GUARD_S = 0.015  # before the next hit, which may be timed a little late
_LEAD_S = 0.0015
_LEAST_LEVEL = {"kick": 0.7, "snare": 0.5, "hat_closed": 0.2}  # of the loudest sound's
_MOST_LIFT = 8
_DECAY_DB = 5.0  # what a hit falls by within half a second; a drone or hiss does not
# A hit that is left alone for this long has its whole tail.
_TAIL_S = {
    "kick": 0.35,
    "snare": 0.25,
    "hat_closed": 0.12,
    "hat_open": 0.35,
    "tom": 0.4,
    "cymbal": 0.7,
}
# How much each of these counts in a hit's merit.
_WEIGHTS = {"fidelity": 8.0, "sureness": 3.0, "aloneness": 1.5, "force": 0.5, "length": 0.7}
# A prompt with too few different sounds lends one twice: at this speed, and for this long.
_BORROWED = {"kick": (0.5, 0.35), "snare": (1.5, 0.25), "hat_closed": (3.0, 0.06)}


def cut(separator: Network, samples: Audio) -> Palette:
    """From (samples, channels). Empty if the prompt has no hits; otherwise it has at least the
    lanes in ALWAYS."""
    samples = centred(samples)
    separation, mono = Separation(separator, samples), samples.mean(axis=1)
    if not any(dies_away(mono, hit.time_s) for hit in separation.hits):
        return {}
    owners = {lane: _likeliest_lane(separation.hits, lane) for lane in ALWAYS}
    plain = [hit.lane for hit in separation.hits if hit.sureness * hit.aloneness > _SURE_OF_EXTRA]
    found = _audible(
        {lane: _cuts(separation, lane) for lane in LANES if lane in (*owners.values(), *plain)}
    )
    # A deep tom serves as it is for a missing kick, but a snare must be retuned to differ.
    return found | {
        lane: borrow(found[owner], lane) if list(owners.values()).count(owner) > 1 else found[owner]
        for lane, owner in owners.items()
        if owner != lane
    }


def _likeliest_lane(hits: Sequence[Hit], wanted: str) -> str:
    """`wanted` if it has a hit, or else the lane of the hit that is most like it."""
    return max(hits, key=lambda hit: (hit.lane == wanted, hit.chances[LANES.index(wanted)])).lane


def _cuts(separation: Separation, lane: str) -> list[Cut]:
    hits = [hit for hit in separation.hits if hit.lane == lane]
    strong = float(np.percentile([hit.amplitude for hit in hits], 85))
    forces = np.array([hit.amplitude / strong for hit in hits]).clip(1e-3)
    merits = np.array([_merit(hit, force) for hit, force in zip(hits, forces, strict=True)])
    return [
        Cut(_trimmed(separation.sound(hits[index], _BEFORE_S)) / max(force, _SOFTEST_FORCE), force)
        for index in _good(merits, forces)
        for force in [float(forces[index])]
    ]


def _merit(hit: Hit, force: float) -> float:
    qualities = {
        "fidelity": hit.fidelity,
        "sureness": hit.sureness,
        "aloneness": hit.aloneness + 0.02,
        "force": min(force, 1),
        "length": min(hit.length_s, _TAIL_S[hit.lane]),
    }
    return sum(weight * math.log(qualities[name]) for name, weight in _WEIGHTS.items())


def _good(merits: NDArray[np.float64], forces: NDArray[np.float64]) -> list[int]:
    """The best hit, and those nearly as clean. If they are many, a spread from soft to loud."""
    good = (merits > merits.max() - _NEARLY_AS_GOOD) & (forces > _SOFTEST_FORCE)
    good[merits.argmax()] = True
    by_force = np.flatnonzero(good)[forces[good].argsort()]
    places = np.linspace(0, len(by_force) - 1, min(len(by_force), MOST_CUTS)).round().astype(int)
    return by_force[places].tolist()


def _audible(palette: Palette) -> dict[str, list[Cut]]:
    """A kick that the prompt only feathers must still be heard when it carries the rhythm."""
    levels = {
        lane: fmean(float(np.linalg.norm(sound[: RATE_HZ // 20])) for sound, _ in cuts) + 1e-9
        for lane, cuts in palette.items()
    }
    loudest = max(levels.values())
    return {
        lane: [Cut(sound * min(max(lift, 1), _MOST_LIFT), force) for sound, force in cuts]
        for lane, cuts in palette.items()
        for lift in [_LEAST_LEVEL.get(lane, 0) * loudest / levels[lane]]
    }


def dies_away(samples: Audio, time_s: float) -> bool:
    after = samples[round(time_s * RATE_HZ) :][: RATE_HZ // 2]
    frames = after[: len(after) // FFT_SIZE * FFT_SIZE].reshape(-1, FFT_SIZE)
    if len(frames) < 2:
        return False
    power = (frames**2).mean(axis=1)
    return bool(np.median(power[len(power) // 2 :]) * 10 ** (_DECAY_DB / 10) < power[:3].max())


def borrow(cuts: Sequence[Cut], lane: str) -> list[Cut]:
    speed, length_s = _BORROWED[lane]
    length = round(length_s * RATE_HZ)
    level = 0.5 if lane == "hat_closed" else 1
    retuned = [(files.resample(sound, RATE_HZ * speed, RATE_HZ), force) for sound, force in cuts]
    return [Cut(level * faded(sound, length, length // 2), force) for sound, force in retuned]


def attack_near(samples: Audio, time_s: float) -> int:
    """The sample just before the sharpest rise near `time_s`."""
    reach, span = HOP, HOP // 4
    centre = round(time_s * RATE_HZ)
    margin = reach + 4 * span
    near = np.pad(samples, margin)[centre : centre + 2 * margin].astype(float)
    energy = np.cumsum(np.diff(near, prepend=near[0]) ** 2 + 1e-3 * near**2)
    at = np.arange(4 * span, 4 * span + 2 * reach)
    after, before = energy[at + span] - energy[at], (energy[at] - energy[at - 4 * span]) / 4
    rise = after / (before + 0.003 * after.max() + 1e-20)
    return centre - reach + int(rise.argmax()) - round(_LEAD_S * RATE_HZ)


def _trimmed(sound: Audio) -> Audio:
    """From the attack, and faded out before the drum is struck again."""
    sound = sound[attack_near(sound.mean(axis=1), _BEFORE_S) : -round(_GUARD_S * RATE_HZ)]
    fade_in = np.arange(len(sound), dtype=np.float32)[:, None] / (_LEAD_S / 2 * RATE_HZ)
    audible = np.abs(sound).max(axis=1) >= 3e-4 * np.abs(sound).max()
    length = int(np.flatnonzero(audible)[-1]) + 1
    return faded(sound * fade_in.clip(max=1), length, length // 2)
