"""Recordings in which a performer plays a few hits of each drum, as examples to learn from."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np

from groove_models.audio import files
from groove_models.audio.names import named_drum
from groove_models.audio.sampler import Audio
from groove_models.beatbox import examples as microphone
from groove_models.beatbox.features import Levels
from groove_models.datasets.kits import DRUM_OF_INSTRUMENT
from groove_models.errors import InputError
from groove_models.performer import hearing, sounds
from groove_models.performer.naming import Examples
from groove_models.performer.network import RATE_HZ, Network, band_levels_db
from groove_models.performer.sounds import Sounds

LONGEST_S = 120
_MOST_FILES = 64
_IN_ORDER = ("kick", "snare", "hat_closed")
_MOST_IN_ORDER = 120  # hits in one recording, whose two boundaries are then found by trying all
_FAINTEST_DB = 35  # below the loudest hit lie breaths, and the noise of handling a phone
_HOW = (
    "record a few kicks, then snares, then hi-hats in one file, "
    "or give files named like kick.wav, snare.wav and hat.wav"
)


class Lesson(NamedTuple):
    samples: Audio
    times_s: list[float]
    instruments: list[str]  # for each hit: kick, snare, hat_closed or hat_open
    sounds: Sounds


def read(network: Network, paths: Sequence[Path]) -> Iterator[Lesson]:
    """A folder stands for the audio files in it."""
    found = [each for path in paths for each in (files.find(path) if path.is_dir() else [path])]
    if not 0 < len(found) <= _MOST_FILES:
        raise InputError(
            f"{paths[0]}: {len(found)} recordings, where 1 to {_MOST_FILES} are needed"
        )
    for path in found:
        if files.info(path, LONGEST_S + 1).duration_s > LONGEST_S:
            raise InputError(f"{path}: examples may last {LONGEST_S} s; a few hits are enough")
        instrument = named_drum(path.stem) or named_drum(path.parent.name)
        try:
            yield hear(network, files.read(path, RATE_HZ), instrument)
        except ValueError as error:
            raise InputError(f"{path}: {error}; {_HOW}") from None


def hear(network: Network, samples: Audio, instrument: str | None) -> Lesson:
    """With no `instrument`, the recording holds kicks, then snares, then hi-hats."""
    found = hearing.hits(network, [samples], float(band_levels_db(samples).max()))
    times_s = [hit.time_s for hit in found]
    heard = sounds.at([samples], times_s)
    plain = sounds.levels_db(heard) > heard.max(initial=-np.inf) - _FAINTEST_DB
    times_s, heard = np.array(times_s)[plain].tolist(), heard[plain]
    if not times_s:
        raise ValueError("it has no hits")
    if instrument:
        return Lesson(samples, times_s, [instrument] * len(times_s), heard)
    if not len(_IN_ORDER) <= len(times_s) <= _MOST_IN_ORDER:
        raise ValueError(f"it has {len(times_s)} hits, and its name is no drum's")
    counts = _three_runs(sounds.points(heard, network.metric.numpy()))
    return Lesson(samples, times_s, np.repeat(_IN_ORDER, counts).tolist(), heard)


def examples(network: Network, paths: Sequence[Path]) -> Examples:
    """From recordings, and from the JSON files in which a microphone keeps its examples."""
    given: dict[str, Sounds] = {}
    for path in (path for path in paths if path.suffix.lower() == ".json"):
        try:
            saved = microphone.Examples.from_data(json.loads(path.read_bytes()))
        except (InputError, ValueError) as error:
            raise InputError(f"{path}: not a microphone's examples ({error})") from None
        given |= {drum: sounds.of_microphone(rows) for drum, rows in saved.sounds.items()}
    recordings = [path for path in paths if path.suffix.lower() != ".json"]
    return taught(given, read(network, recordings) if recordings else ())


def taught(given: Examples, lessons: Iterable[Lesson]) -> Examples:
    """A drum's examples are cut to the length of the shortest."""
    by_drum = {drum: list(each) for drum, each in given.items()}
    for lesson in lessons:
        for instrument, sound in zip(lesson.instruments, lesson.sounds, strict=True):
            by_drum.setdefault(DRUM_OF_INSTRUMENT[instrument], []).append(sound)
    return {
        drum: np.stack([sound[: min(map(len, kept))] for sound in kept])
        for drum, each in by_drum.items()
        if (kept := each[-microphone.MOST_EXAMPLES :])
    }


def _three_runs(points: Levels) -> list[int]:
    """The lengths of the three runs that leave the points nearest to their own run's mean."""
    count = len(points)
    sums = np.pad(points.cumsum(axis=0), ((1, 0), (0, 0)))
    edges = np.array([(0, *inner, count) for inner in combinations(range(1, count), 2)])
    lengths = np.diff(edges)
    explained = ((np.diff(sums[edges], axis=1) ** 2).sum(axis=2) / lengths).sum(axis=1)
    return lengths[explained.argmax()].tolist()
