"""Amateur Vocal Percussion (Delgado et al. 2019, CC BY 4.0): mouths imitating four drums.

Each performer's folder holds recordings, and beside each a CSV of onset times and labels.
"""

import csv
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from groove_models.audio import files
from groove_models.audio.files import Samples
from groove_models.errors import InputError, nearest

Split = Literal["train", "validation", "test"]

CREDIT = (
    'A. Delgado, S. McDonald, N. Xu, M. Sandler, "A New Dataset for Amateur Vocal Percussion '
    'Analysis", Audio Mostly 2019, CC BY 4.0'
)
LABELS = {"kd": "kick", "sd": "snare", "hhc": "hat_closed", "hho": "hat_open"}
INSTRUMENTS = tuple(LABELS.values())

# Picked by position, before any scoring: of each six performers, the third and the sixth.
VALIDATION_PERFORMERS = ("P03", "P10", "P17", "P25")
TEST_PERFORMERS = ("P06", "P14", "P21", "P28")
# Five of each drum, from the start of the takes that repeat one sound.
EXAMPLES = {"kick": 5, "snare": 5, "hat_closed": 3, "hat_open": 2}

_FADE_S = 0.01


class Onset(NamedTuple):
    time_s: float
    instrument: str  # one of INSTRUMENTS: the drum that the performer meant


@dataclass(frozen=True)
class Recording:
    path: Path
    performer: str
    onsets: tuple[Onset, ...]

    @property
    def improvised(self) -> bool:
        """True for the free pattern, false for the takes that repeat one sound."""
        return "improvisation" in self.path.stem.lower()


class Sound(NamedTuple):
    performer: str
    instrument: str
    samples: Samples


def split_of(performer: str) -> Split:
    if performer in TEST_PERFORMERS:
        return "test"
    return "validation" if performer in VALIDATION_PERFORMERS else "train"


def read_onsets(path: Path) -> tuple[Onset, ...]:
    """A CSV with no header line: time in seconds, then a label (`kd` or `kick`, and so on)."""
    onsets = []
    rows = csv.reader(path.read_text("utf-8-sig", "replace").splitlines())
    for line, row in enumerate(rows, 1):
        if not "".join(row).strip():
            continue
        try:
            time_s, label = float(row[0]), row[1].strip().lower()
        except ValueError, IndexError:
            raise InputError(f"{path}, line {line}: expected seconds,label as in 0.52,kd") from None
        if not 0 <= time_s < math.inf:
            raise InputError(f"{path}, line {line}: the time must be 0 or more seconds")
        if (instrument := LABELS.get(label, label)) not in INSTRUMENTS:
            raise InputError(f"{path}, line {line}: no label {label!r}; {nearest(label, LABELS)}")
        onsets.append(Onset(time_s, instrument))
    return tuple(sorted(onsets))


def recordings(data: Path, split: Split | None = None) -> list[Recording]:
    """The labelled recordings in `data/avp`, or in `data` if that is the set itself."""
    folder = data / "avp" if (data / "avp").is_dir() else data
    found = [
        Recording(path, path.parent.name, read_onsets(path.with_suffix(".csv")))
        for path in files.find(folder)
        if path.with_suffix(".csv").is_file() and split in (None, split_of(path.parent.name))
    ]
    if not found:
        which = f" by {split} performers" if split else ""
        raise InputError(f"{folder}: no vocal percussion recordings{which} with a CSV of onsets")
    return found


def first_examples(recording: Recording, sample_rate_hz: int) -> Samples:
    """The start of a take that repeats one sound, as far as its share of EXAMPLES goes."""
    end_s = recording.onsets[EXAMPLES[recording.onsets[0].instrument]].time_s - 0.05
    return files.read(recording.path, sample_rate_hz)[: round(end_s * sample_rate_hz)]


def sounds(
    recording: Recording, sample_rate_hz: int, *, longest_s: float = 0.5, lead_s: float = 0.002
) -> list[Sound]:
    """One cut for each onset, from `lead_s` before it to the next onset at most, faded out."""
    audio = files.read(recording.path, sample_rate_hz)
    starts = [max(0, round((time_s - lead_s) * sample_rate_hz)) for time_s, _ in recording.onsets]
    cuts = []
    for onset, start, end in zip(recording.onsets, starts, [*starts[1:], len(audio)], strict=False):
        cut = audio[start : min(end, start + round(longest_s * sample_rate_hz))]
        if len(cut):
            cuts.append(Sound(recording.performer, onset.instrument, _faded(cut, sample_rate_hz)))
    return cuts


def _faded(cut: Samples, sample_rate_hz: int) -> Samples:
    steps_to_end = np.arange(len(cut), 0, -1, dtype=np.float32)
    return cut * np.minimum(1, steps_to_end / (_FADE_S * sample_rate_hz))
