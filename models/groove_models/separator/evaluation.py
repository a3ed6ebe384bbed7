"""Scores the separator on drummers' beats, played by kits that it has not heard."""

from collections import defaultdict
from pathlib import Path
from statistics import fmean

import numpy as np

from groove_models.audio import sampler, scoring
from groove_models.audio.sampler import Audio, Strike
from groove_models.beatbox.examples import DRUMS
from groove_models.datasets import kits
from groove_models.drums.cases import GHOST_VELOCITY, cases, times_of
from groove_models.drums.features import HOP, RATE_HZ, mel_db
from groove_models.drums.lanes import ALWAYS, LANES
from groove_models.separator import network
from groove_models.separator.clips import apart
from groove_models.separator.separation import Separation

_TRACKS = 24
_JUDGED = 10 * HOP  # samples from the start of a hit


def evaluate(data: Path, split: str, path: Path | None) -> dict[str, float]:
    separator, held_out = network.load(path), kits.load_kits(data, split, RATE_HZ)
    tallies: dict[str, scoring.Tally] = defaultdict(scoring.Tally)
    errors: dict[str, list[float]] = defaultdict(list)
    for case in cases(
        data, "validation" if split == "validation" else "test", held_out, _TRACKS, ()
    ):
        if case.group != "drum track":
            continue
        kit, length_s = held_out[case.kit], len(case.rhythm) / RATE_HZ
        truth = [strike for strike in case.truth if strike.instrument in kit]
        mix, alone = sampler.render(truth, kit, RATE_HZ, length_s), apart(truth, kit, length_s)
        separation = Separation(separator, mix[:, None])
        found = [Strike(hit.time_s, hit.lane, GHOST_VELOCITY) for hit in separation.hits]
        for drum in DRUMS:
            tallies[drum] += scoring.tally(times_of(truth, drum), times_of(found, drum))
        for lane in ALWAYS:
            if hits := [hit for hit in separation.hits if hit.lane == lane]:
                best = max(hits, key=lambda hit: hit.fidelity)
                lifted = separation.sound(best, before_s=0)[:_JUDGED, 0]
                span = slice(start := round(best.time_s * RATE_HZ), start + len(lifted))
                for how, sound in (("lifted out", lifted), ("as mixed", mix[span])):
                    errors[f"{lane}, {how}"].append(_error(sound, alone[LANES.index(lane), span]))
    scores = {f"{drum} F1": tally.f1 for drum, tally in tallies.items()}
    return scores | {f"error of the best {name}": fmean(each) for name, each in errors.items()}


def _error(sound: Audio, true: Audio) -> float:
    """0 if the two have the same amplitude in every band and frame, and 1 if they share none."""
    one, other = (10 ** (mel_db(each) / 20) for each in (sound, true))
    return float(np.abs(one - other).sum() / (one + other).sum())
