"""One person's recordings, split at silences, and their most typical sound for each drum."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, pairwise
from pathlib import Path

import numpy as np
from scipy.cluster.vq import vq

from groove_models.audio import files
from groove_models.audio.files import Samples
from groove_models.audio.names import named_drum
from groove_models.audio.sampler import faded
from groove_models.audio.spectra import log_mel
from groove_models.datasets import avp
from groove_models.errors import InputError
from groove_models.voice.frames import RATE_HZ
from groove_models.voice.onsets import attack_sample, find_onsets_s, levelled

# The AVP performer behind each shipped sound: unvoiced, distinct, and unlike the training kits.
SHIPPED_VOICE = {"kick": "P23", "snare": "P13", "hat_closed": "P27", "hat_open": "P27"}
SHIPPED_PERFORMERS = sorted(set(SHIPPED_VOICE.values()))

LONGEST_TOTAL_S = 3600
_SOUND_SAMPLES = round(0.28 * RATE_HZ)  # what the decoder can remember
_LEAD_SAMPLES = round(0.01 * RATE_HZ)
_HELD_S, _DECAY_S, _OPEN_DECAY_S = 0.02, 0.06, 0.12
_SILENCE_DB, _SILENCE_STEPS, _STEP_SAMPLES = -60, 100, RATE_HZ // 100
_MAIN_SOUNDS = ("kick", "snare", "hat_closed")  # from dark to bright

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Mouth:
    passages: list[Samples]
    sounds: dict[str, Samples]  # for those of avp.INSTRUMENTS that were heard, levelled


def split_at_silences(samples: Samples) -> list[Samples]:
    """The paper's rule: cut wherever the level stays under -60 dBFS for more than a second."""
    steps = np.pad(samples, (0, -len(samples) % _STEP_SAMPLES)).reshape(-1, _STEP_SAMPLES)
    loud = np.flatnonzero((steps**2).mean(axis=1) >= 10 ** (_SILENCE_DB / 10))
    runs = np.split(loud, np.flatnonzero(np.diff(loud) > _SILENCE_STEPS + 1) + 1)
    return [
        samples[max(int(run[0]) - 1, 0) * _STEP_SAMPLES : (run[-1] + 2) * _STEP_SAMPLES]
        for run in runs
        if len(run)
    ]


def read_mouth(folder: Path) -> Mouth:
    """Labels come from a CSV beside a file, else from its name, else from brightness."""
    paths = files.find(folder)
    if not paths:
        raise InputError(f"{folder}: no recordings there ({', '.join(files.READ_SUFFIXES)})")
    if sum(files.info(path, LONGEST_TOTAL_S + 1).duration_s for path in paths) > LONGEST_TOTAL_S:
        raise InputError(f"{folder}: more than an hour of audio; a few minutes are enough")
    passages: list[Samples] = []
    takes: dict[str | None, list[Samples]] = defaultdict(list)
    for path in paths:
        samples = files.read(path, RATE_HZ)
        if not (heard := split_at_silences(samples)):
            log.warning("%s: left out, as it is silent (under %d dBFS)", path, _SILENCE_DB)
            continue
        passages += heard
        for instrument, take in _takes(samples, _onsets(path, folder, samples)):
            takes[instrument].append(take)
    if missing := [name for name in _MAIN_SOUNDS if not takes[name]]:
        guessed = _by_brightness(takes[None])
        takes.update({name: guessed[name] for name in missing if name in guessed})
    if not any(takes[name] for name in avp.INSTRUMENTS):
        raise InputError(
            f"{folder}: found too few percussive sounds. Record a few of each drum, in files "
            "named like kick.wav, snare.wav and hat.wav, or all in one take"
        )
    log.info("%s: %s", folder, ", ".join(f"{len(takes[name])} {name}" for name in avp.INSTRUMENTS))
    takes["hat_open"] = takes["hat_open"] or takes["hat_closed"]
    return Mouth(
        passages,
        {
            name: _damped(_most_typical(takes[name]), name)
            for name in avp.INSTRUMENTS
            if takes[name]
        },
    )


def shipped_mouth(data: Path) -> Mouth:
    mouths = {performer: read_mouth(data / "avp" / performer) for performer in SHIPPED_PERFORMERS}
    return Mouth(
        [passage for mouth in mouths.values() for passage in mouth.passages],
        {name: mouths[performer].sounds[name] for name, performer in SHIPPED_VOICE.items()},
    )


def _onsets(path: Path, folder: Path, samples: Samples) -> Sequence[tuple[float, str | None]]:
    if path.with_suffix(".csv").is_file():
        return avp.read_onsets(path.with_suffix(".csv"))
    drum = named_drum(path.stem) or named_drum(path.parent.relative_to(folder).name)
    return [(time_s, drum) for time_s in find_onsets_s(samples)]


def _takes(
    samples: Samples, onsets: Sequence[tuple[float, str | None]]
) -> list[tuple[str | None, Samples]]:
    starts = [max(round(time_s * RATE_HZ) - _LEAD_SAMPLES, 0) for time_s, _ in onsets]
    cuts = [samples[start:end][:_SOUND_SAMPLES] for start, end in pairwise([*starts, len(samples)])]
    faintest = np.abs(samples).max() / 30  # breaths and lip noise
    return [
        (instrument, trimmed(cut))
        for (_, instrument), cut in zip(onsets, cuts, strict=True)
        if len(cut) > 3 * _LEAD_SAMPLES and np.abs(cut).max() > faintest
    ]


def trimmed(cut: Samples) -> Samples:
    """From its attack, so that the time a mouth takes to open does not add to the delay."""
    sound = cut[max(attack_sample(cut, 0.2) - 16, 0) :][:_SOUND_SAMPLES]
    sound = levelled(faded(sound, len(sound), len(sound) // 4), within_s=1)
    return np.pad(sound, (0, _SOUND_SAMPLES - len(sound)))


def _pictures_db(takes: list[Samples]) -> np.ndarray:
    return np.stack([log_mel(take, RATE_HZ, hop=512, bands=24, floor_db=-45) for take in takes])


def _most_typical(takes: list[Samples]) -> Samples:
    """One real take. Taught from all of them, the network would give their blurred average."""
    pictures = _pictures_db(takes)
    return takes[np.abs(pictures - np.median(pictures, axis=0)).mean(axis=(1, 2)).argmin()]


def _damped(sound: Samples, instrument: str) -> Samples:
    """People shorten their sounds to fit the tempo. Left at full length, one masks the next."""
    late_s = (np.arange(len(sound)) / RATE_HZ - _HELD_S).clip(0)
    decay_s = _OPEN_DECAY_S if instrument == "hat_open" else _DECAY_S
    return levelled(sound * np.exp(-late_s / decay_s), within_s=1)


def _by_brightness(takes: list[Samples]) -> dict[str, list[Samples]]:
    """Three clusters of spectra: the darkest is the kick, and the brightest the hi-hat."""
    if len(takes) < len(_MAIN_SOUNDS):
        return {}
    log.info("sorting %d unnamed sounds by brightness", len(takes))
    spectra = _pictures_db(takes)[:, :5].mean(axis=1)
    tilt = np.linspace(-1, 1, spectra.shape[1])
    seeds = np.argsort(spectra @ tilt)[[len(takes) // 10, len(takes) // 2, len(takes) * 9 // 10]]
    centres = spectra[seeds]
    for _ in range(10):  # k-means, in which each cluster keeps its seed and so is never empty
        clusters, _ = vq(spectra, centres)
        clusters[seeds] = range(len(seeds))
        centres = np.stack([spectra[clusters == index].mean(axis=0) for index in range(len(seeds))])
    return {
        name: list(compress(takes, clusters == index)) for index, name in enumerate(_MAIN_SOUNDS)
    }
