"""A performer's own sounds, kept as plain data that outlives any one model."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from groove_models.beatbox.features import BANDS, Levels
from groove_models.errors import InputError

NOTES = {"kick": 36, "snare": 38, "hihat": 42}
DRUMS = tuple(NOTES)
FORMAT_VERSION = 1
MOST_EXAMPLES = 16
# A sound is the band levels of these frames, counted from its note. The first three are its attack.
SOUND_FRAMES = np.array([-4, -2, 0, 2, 8, 16, 26, 39])
ATTACK_FRAMES = SOUND_FRAMES[:3]
SOUND_SIZE, ATTACK_SIZE = len(SOUND_FRAMES) * BANDS, len(ATTACK_FRAMES) * BANDS


def sound_of(frames: Levels) -> Levels:
    """Rows of `Bands` as one vector, less whatever lies far below the recent peak."""
    return np.maximum(frames[:, :BANDS], frames[:, BANDS:] - 75).ravel()


@dataclass(frozen=True, eq=False)
class Examples:
    """Immutable, so one thread may swap them while another listens."""

    sounds: Mapping[str, Levels] = field(default_factory=dict)  # by drum: (examples, SOUND_SIZE)

    def counts(self) -> dict[str, int]:
        return {drum: len(self.sounds.get(drum, ())) for drum in DRUMS}

    def adding(self, drum: str, sound: Levels) -> Examples:
        sounds = np.stack([*self.sounds.get(drum, ()), sound.round(1)])
        return Examples({**self.sounds, drum: sounds[-MOST_EXAMPLES:]})

    def without(self, drum: str) -> Examples:
        return Examples({name: sounds for name, sounds in self.sounds.items() if name != drum})

    def to_data(self) -> dict[str, Any]:
        sounds = {drum: rows.astype(float).round(1).tolist() for drum, rows in self.sounds.items()}
        return {"format": FORMAT_VERSION, "sounds": sounds}

    @classmethod
    def from_data(cls, data: Any) -> Examples:
        try:
            if data["format"] > FORMAT_VERSION:
                raise InputError("the microphone's examples were saved by a newer groove-daemon")
            sounds = {drum: np.array(rows, np.float32) for drum, rows in data["sounds"].items()}
            for drum, rows in sounds.items():
                if drum not in DRUMS or rows.shape[1:] != (SOUND_SIZE,) or not _sane(rows):
                    raise ValueError(drum)
        except KeyError, TypeError, ValueError, AttributeError:
            raise InputError("the microphone's saved examples are damaged") from None
        return cls({drum: rows[-MOST_EXAMPLES:] for drum, rows in sounds.items()})


def _sane(levels_db: NDArray[np.float32]) -> bool:
    return bool((np.abs(levels_db) < 200).all())
