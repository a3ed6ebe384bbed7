"""How the flow is sampled, and what a user corrects. Importing this does not import torch."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from groove_models.drums.lanes import LANES
from groove_models.errors import InputError, nearest

STEPS = (1, 100)
GUIDANCE = (0.0, 10.0)
BPM = (20, 300)  # of the MIDI file
USUAL_BPM = 120.0


@dataclass(frozen=True)
class Options:
    steps: int = 8
    guidance: float = 2.0
    seed: int = 0

    def __post_init__(self) -> None:
        for name, (low, high) in {"steps": STEPS, "guidance": GUIDANCE}.items():
            if not low <= (value := getattr(self, name)) <= high:
                raise InputError(f"{name} is {value}; it must be from {low} to {high}")


def checked_bpm(bpm: float) -> float:
    if not BPM[0] <= bpm <= BPM[1]:
        raise InputError(f"bpm is {bpm:g}; it must be from {BPM[0]} to {BPM[1]}")
    return bpm


class Correction(NamedTuple):
    time_s: float
    lanes: tuple[str, ...]  # what the hit there should play; none for a rest

    @classmethod
    def parse(cls, text: str) -> Correction:
        """From `1.25=snare`, `1.25=kick+hat_closed` or `1.25=none`."""
        time, _, names = text.lower().partition("=")
        try:
            time_s = float(time)
        except ValueError:
            time_s = math.nan
        if not (math.isfinite(time_s) and names):
            raise InputError(f"a correction is SECONDS=DRUM, as in 1.25=snare, and not {text!r}")
        lanes = tuple(name.strip() for name in names.split("+") if name.strip() != "none")
        for lane in lanes:
            if lane not in LANES:
                raise InputError(f"there is no drum {lane!r}; {nearest(lane, [*LANES, 'none'])}")
        return cls(time_s, lanes)
