"""Cuts a few clean sounds for each lane from a timbre prompt."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from groove_models.audio import files
from groove_models.audio.sampler import Audio, faded
from groove_models.audio.windows import centred
from groove_models.drums import reading
from groove_models.drums.features import FFT_SIZE, FRAME_S, HOP, RATE_HZ, mel_db
from groove_models.drums.lanes import ALWAYS, LANES
from groove_models.drums.mixing import Cut, Palette
from groove_models.drums.options import Options
from groove_models.drums.player import Player
from groove_models.drums.separation import Separation

MOST_CUTS = 8  # of each lane

_NEARLY_AS_GOOD = 0.9  # in merit, which is a sum of logarithms
_SOFTEST_FORCE = 0.15
_SURE_OF_EXTRA = 0.75  # an open hi-hat, a tom or a cymbal is used only if it is plainly there
_ALIKE = 0.01  # in cosine distance between spectra
_LEAD_S = 0.0015
_LEAST_LEVEL = {"kick": 0.7, "snare": 0.5, "hat_closed": 0.2}  # of the loudest sound's
_MOST_LIFT = 8
_DECAY_DB = 5.0  # what a hit falls by within half a second; a drone or hiss does not
# How fast a tail is faded once another hit has begun over it.
_COVERED_DECAY_S = {
    "kick": 0.15,
    "snare": 0.08,
    "hat_closed": 0.015,
    "hat_open": 0.12,
    "tom": 0.15,
    "cymbal": 0.3,
}
# A prompt with too few different sounds lends one twice: at this speed, and for this long.
_BORROWED = {"kick": (0.5, 0.35), "snare": (1.5, 0.25), "hat_closed": (3.0, 0.06)}


def cut(player: Player, samples: Audio) -> Palette:
    """From (samples, channels). Empty if the prompt has no hits; otherwise it has at least the
    lanes in ALWAYS."""
    samples = centred(samples)
    mono = samples.mean(axis=1)
    times_s, chances = heard(player, mono)
    if not any(dies_away(mono, time_s) for time_s in times_s):
        return {}
    present, borrowed = _assign(chances)
    rows, columns = np.nonzero(present)
    hits = [(times_s[row], LANES[column]) for row, column in zip(rows, columns, strict=True)]
    separation = Separation(samples, hits)
    gaps_s = np.diff(times_s, append=len(samples) / RATE_HZ)[rows]

    palette: dict[str, list[Cut]] = {}
    for column in np.unique(columns).tolist():
        lane, takes = LANES[column], np.flatnonzero(columns == column)
        sureness = chances[rows[takes], column]
        if lane not in ALWAYS and sureness.max() < _SURE_OF_EXTRA and lane not in borrowed.values():
            continue
        strengths = np.array([separation.strength(take) for take in takes.tolist()])
        forces = (strengths / np.percentile(strengths, 85)).clip(1e-3)
        aloneness = 1 - np.delete(chances[rows[takes]], column, axis=1).max(axis=1)
        merits = (
            2 * np.log(sureness + 0.02)
            + 2 * np.log(aloneness + 0.02)
            + 2 * np.log([separation.purity(take) + 0.02 for take in takes.tolist()])
            + 0.5 * np.log(forces.clip(max=1))
            + 0.7 * np.log(gaps_s[takes].clip(0.01, 0.08 + 2 * _COVERED_DECAY_S[lane]))
        )
        palette[lane] = []
        for index in _good(merits, forces):
            take, force = int(takes[index]), float(forces[index])
            sound = separation.sound(take, attack_near(mono, hits[take][0]))
            sound = _shaped(sound, gaps_s[take], _COVERED_DECAY_S[lane])
            palette[lane].append(Cut(sound / max(force, _SOFTEST_FORCE), force))
    audible = _audible(palette)
    return audible | {lane: borrow(audible[owner], lane) for lane, owner in borrowed.items()}


def heard(player: Player, mono: Audio) -> tuple[NDArray[np.float64], NDArray[np.float32]]:
    """The times of the hits in a short recording, and each lane's chance of sounding at each."""
    onsets = reading.read(player, [mono], reading.peak_db([mono]), options=Options(steps=1))
    plain = [onset for onset in onsets if onset.chances.max() > 0.2]
    times_s = np.array([onset.time_s for onset in plain])
    chances = np.array([onset.chances for onset in plain], np.float32).reshape(-1, len(LANES))
    return times_s, _in_agreement(chances, mono, times_s) if plain else chances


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


def _in_agreement(
    chances: NDArray[np.float32], samples: Audio, times_s: NDArray[np.float64]
) -> NDArray[np.float32]:
    """Hits that sound alike are one drum, or a kick heard once as a tom would play the fills."""
    levels = 10 ** (mel_db(np.pad(samples, (0, 12 * HOP))) / 50)
    frames = (times_s / FRAME_S).round().astype(int)
    shapes = levels[frames[:, None] + [1, 3, 6]].reshape(len(frames), -1)
    shapes /= np.linalg.norm(shapes, axis=1, keepdims=True)
    likeness = np.exp((shapes @ shapes.T - 1) / _ALIKE)
    return (likeness @ chances / likeness.sum(axis=1, keepdims=True)).astype(np.float32)


def _assign(chances: NDArray[np.float32]) -> tuple[NDArray[np.bool_], dict[str, str]]:
    """Which lanes sound at each onset, and for each lane with no sound, whose it borrows."""
    present = (chances > 0.25) | (chances == chances.max(axis=1, keepdims=True))
    borrowed = {}
    for column, lane in enumerate(ALWAYS):
        if present[:, column].any():
            continue
        # A deep tom is the kick of a prompt that has no other, and so on.
        only_one = present[:, : len(ALWAYS)] & (present[:, : len(ALWAYS)].sum(axis=0) == 1)
        spare = np.where(only_one.any(axis=1), 0, chances[:, column])
        row = int(spare.argmax())
        if spare[row] > 0.1 or (spare[row] > 0 and not present[row, : len(ALWAYS)].any()):
            present[row] = np.arange(len(LANES)) == column
        else:
            borrowed[lane] = column
    owners = {
        lane: LANES[int((chances * present)[chances[:, column].argmax()].argmax())]
        for lane, column in borrowed.items()
    }
    return present, owners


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


def _shaped(sound: Audio, alone_s: float, covered_decay_s: float) -> Audio:
    time_s = np.arange(len(sound), dtype=np.float32)[:, None] / RATE_HZ
    fade_in = (time_s / (_LEAD_S / 2)).clip(max=1)
    covered_s = (time_s - np.float32(alone_s - 0.02)).clip(0)
    sound = sound * fade_in * np.exp(-covered_s / covered_decay_s)
    length = int(np.flatnonzero(np.abs(sound).max(axis=1) >= 3e-4 * np.abs(sound).max())[-1]) + 1
    return faded(sound, length, length // 5)
