"""Training clips: a few bars on a random kit, beside each lane's hits alone."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from groove_models.audio import sampler
from groove_models.audio.drum_synthesis import RATE_HZ, between, filtered, produced, transposed
from groove_models.audio.sampler import Audio, Strike
from groove_models.datasets.kits import Kit
from groove_models.datasets.plan import Plan
from groove_models.datasets.random_kits import RandomKits
from groove_models.datasets.random_patterns import RandomPatterns
from groove_models.drums.features import FRAME_S, mel_db
from groove_models.drums.lanes import HATS, LANE_OF_INSTRUMENT, LANES

STEPS_PER_DB = 2  # levels are stored in bytes
PER_PART = 500

_CLIP_S = 5.0
_CLIPS_PER_VARIANT = 8


class Clips(NamedTuple):
    depths: NDArray[np.uint8]  # (clips, 1 + LANES, frames, BANDS) below the peak; the mix is first
    velocities: NDArray[np.uint8]  # (clips, LANES, frames), and 0 where nothing is struck


def made(data: Path, plan: Plan, first: int) -> Clips:
    """A part of the plan's clips. Each has drums of its own, so parts can be made side by side."""
    rng, count = np.random.default_rng([plan.seed, first]), min(PER_PART, plan.clips - first)
    patterns = RandomPatterns(data, rng)
    kits = RandomKits(data, plan.splits, max(2, count // _CLIPS_PER_VARIANT), rng)
    clips = []
    for _ in range(count):
        strikes = patterns.draw(_CLIP_S)
        if rng.random() < 0.15:
            strikes = patterns.thinned(strikes)
        used, drawn = {strike.instrument for strike in strikes}, kits.draw()
        kit = {name: _takes(rng, sound) for name, (sound,) in drawn.items() if name in used}
        clips.append(_clip(rng, strikes, kit))
    return Clips(*map(np.stack, zip(*clips, strict=True)))


def apart(strikes: list[Strike], kit: Kit, length_s: float) -> Audio:
    """(LANES, samples): what each lane's latest hit adds to the mix. Its earlier hits, which may
    still ring, are no part of a cut."""
    stems = []
    for lane in LANES:
        own = [name for name in kit if LANE_OF_INSTRUMENT[name] == lane]
        chokes = HATS if lane in HATS else own
        sounds = {name: kit[name] if name in own else [np.zeros(1, np.float32)] for name in chokes}
        played = [strike for strike in strikes if strike.instrument in chokes]
        stems.append(sampler.render(played, sounds, RATE_HZ, length_s, chokes=chokes))
    return np.stack(stems)


def _takes(rng: np.random.Generator, sound: Audio) -> list[Audio]:
    """A drum machine has one take. A real drum has many, and the soft ones are duller."""
    sound = np.abs(sound).max() * produced(rng, sound)
    if rng.random() < 0.3:
        return [sound]
    dull = filtered(sound, "lowpass", between(rng, 2500, 16_000), 1)
    return [
        transposed(dull + force * (sound - dull), 2 ** rng.normal(0, 0.012))
        for force in (0, 0.4, 0.7, 1)
    ]


def _clip(
    rng: np.random.Generator, strikes: list[Strike], kit: Kit
) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    mix = sampler.render(strikes, kit, RATE_HZ, _CLIP_S)
    tracks = np.concatenate([mix[None], apart(strikes, kit, _CLIP_S)])
    if strikes and rng.random() < 0.2:  # a loop that was made loud
        drive = np.abs(mix) * (between(rng, 1, 5) / np.abs(mix).max(initial=1e-6)) + 1e-6
        tracks *= np.tanh(drive) / drive
    sounding = tracks.any(axis=1) | (np.arange(len(tracks)) == 0)
    levels_db = mel_db(tracks[sounding])
    depths = np.full((len(tracks), *levels_db.shape[1:]), 255, np.uint8)
    depths[sounding] = (
        (STEPS_PER_DB * (levels_db[0].max(initial=-20) - levels_db)).round().clip(0, 255)
    )
    velocities = np.zeros((len(LANES), depths.shape[1]), np.uint8)
    for time_s, instrument, velocity in sorted(strikes, key=lambda strike: strike.velocity):
        velocities[LANES.index(LANE_OF_INSTRUMENT[instrument]), round(time_s / FRAME_S)] = velocity
    return depths, velocities
