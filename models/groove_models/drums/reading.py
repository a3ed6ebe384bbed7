"""Runs the player over a prompt of any length."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from groove_models.audio.sampler import Audio
from groove_models.audio.windows import SILENCE_DB, Seams, centred, lift_db, windows
from groove_models.drums.features import FRAME_S, HOP, mel_db
from groove_models.drums.lanes import LANES
from groove_models.drums.network import STATE
from groove_models.drums.options import Options
from groove_models.drums.player import Player

_ALIKE = 0.01  # in cosine distance between spectra


class Onset(NamedTuple):
    time_s: float
    chances: NDArray[np.float32]  # that each lane is heard in the prompt
    velocities: NDArray[np.float32]  # that the flow plays on each lane, 0 to 1


def peak_db(blocks: Iterable[Audio]) -> float:
    """The level of the loudest band at the loudest moment."""
    return max((float(mel_db(centred(block)).max()) for block in blocks), default=SILENCE_DB)


def read(
    player: Player,
    blocks: Iterable[Audio],
    loudest_db: float,
    lanes: Collection[str] = LANES,
    options: Options = Options(),  # noqa: B008 (frozen)
) -> Iterator[Onset]:
    """The onsets in order. `loudest_db` is the prompt's `peak_db`, and `lanes` may be played."""
    if loudest_db <= SILENCE_DB:
        return
    timbre = torch.tensor([float(lane in lanes) for lane in LANES])
    rng, seams = np.random.default_rng(options.seed), Seams()
    for window in windows(blocks):
        levels_db = mel_db(window.samples)
        gain_db = lift_db(levels_db.max(), loudest_db)
        times_s, chances, velocities = player(
            torch.from_numpy(levels_db) + (gain_db - loudest_db),
            timbre,
            torch.from_numpy(rng.standard_normal((len(levels_db), STATE), np.float32)),
            torch.tensor(options.steps),
            torch.tensor(float(options.guidance)),
        )
        chances, velocities = chances.numpy(), velocities.numpy() * 10 ** (-gain_db / 40)
        for index, time_s in seams.new(window, times_s.tolist()):
            yield Onset(time_s, chances[index], velocities[index])


def heard(player: Player, mono: Audio) -> tuple[NDArray[np.float64], NDArray[np.float32]]:
    """The times of the hits in a short recording, and each lane's chance of sounding at each."""
    onsets = read(player, [mono], peak_db([mono]), options=Options(steps=1))
    plain = [onset for onset in onsets if onset.chances.max() > 0.2]
    times_s = np.array([onset.time_s for onset in plain])
    chances = np.array([onset.chances for onset in plain], np.float32).reshape(-1, len(LANES))
    return times_s, _in_agreement(chances, mono, times_s) if plain else chances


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
