"""Trains the separator on clips whose drums are known one by one."""

import math
import os
from dataclasses import asdict
from functools import partial
from multiprocessing import Pool
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from groove_models import modelfile
from groove_models.datasets import groove_midi, kits
from groove_models.datasets.plan import Plan
from groove_models.drums.features import BANDS
from groove_models.separator import clips
from groove_models.separator.muon import Muon
from groove_models.separator.network import RANGE_DB, Network
from groove_models.training import Stateful, StepCounter, checkpoint_path, warm_cosine

_BATCH, _BATCH_FRAMES = 6, 300
_LEARNING_RATE = 3.5e-3
_LOUDNESS_POWER = 0.4  # of the amplitude, so that a tail counts beside its attack
_FAINTEST_LANE_DB = -30.0  # an error is set against its lane's peak, or this if that is lower
_EARLY_FRAMES, _FADING_FRAMES, _TAIL_FRAMES = 2, 15, 70  # of a hit's weight in the loss
_CUT_FRAMES = 10  # over which a cut's fidelity is judged


def _prepare(data: Path, plan: Plan) -> tuple[Tensor, Tensor]:
    firsts = range(0, plan.clips, clips.PER_PART)
    parts = []
    with Pool(min(len(firsts), os.process_cpu_count() or 1)) as workers:
        made = workers.imap(partial(clips.made, data, plan), firsts)
        for _ in StepCounter(len(firsts), label="making clips"):
            parts.append([torch.from_numpy(each) for each in next(made)])
    depths, velocities = map(torch.cat, zip(*parts, strict=True))
    return depths, velocities


def _remixed(depths: Tensor) -> tuple[Tensor, Tensor]:
    """The mix and the lanes in decibels, with each lane equalised anew, and with hiss."""
    count, tracks = depths.shape[:2]
    place = torch.linspace(0, 1, BANDS)
    shifts = (0.7 * torch.randn(count, 1, 1, 1)).round().long()
    bands = (torch.arange(BANDS) + shifts).clamp(0, BANDS - 1)
    levels_db = depths.gather(3, bands.expand_as(depths)) / -clips.STEPS_PER_DB
    orders = torch.arange(14)
    ripples = torch.cos(torch.pi * orders[:, None] * place) / (orders[:, None] + 2) ** 0.5
    strength_db = 6 * torch.rand(count, tracks - 1, 1, 1)
    curves_db = strength_db * torch.randn(count, tracks - 1, 1, len(orders)) @ ripples
    before, after = levels_db[:, 1:], levels_db[:, 1:] + curves_db
    mix_db = levels_db[:, 0] + _sum_db(after) - _sum_db(before)
    peak_db = mix_db.amax((1, 2), keepdim=True).clamp(min=-20)
    hiss_db, tilt_db = torch.rand(2, count, 1, 1)
    hiss_db = -120 + 80 * hiss_db - 30 * tilt_db * place
    hiss_db = hiss_db + (5 - 3.8 * place**0.5) * torch.randn_like(mix_db)  # wide bands vary less
    return _sum_db(torch.stack([mix_db - peak_db, hiss_db], 1)), after - peak_db[:, None]


def _sum_db(levels_db: Tensor) -> Tensor:
    nepers_per_db = math.log(10) / 10
    return (levels_db * nepers_per_db).logsumexp(1) / nepers_per_db


def _after_hits(velocities: Tensor) -> Tensor:
    """How much each frame's mask counts. One is used only just after a hit of its own lane, and by
    not training it anywhere else, it need not hedge over which drum was struck."""
    ages = torch.arange(_TAIL_FRAMES, -_EARLY_FRAMES - 1, -1)
    fading = torch.exp(-ages.abs() / _FADING_FRAMES)
    padded = functional.pad(velocities.flatten(0, 1)[:, None] / 127, (_TAIL_FRAMES, _EARLY_FRAMES))
    return functional.conv1d(padded, fading[None, None]).view_as(velocities).clamp(max=1)


def _losses(network: Network, depths: Tensor, velocities: Tensor) -> dict[str, Tensor]:
    mix_db, lanes_db = _remixed(depths)
    onsets, fidelity, masks = network(mix_db)

    def loudness(levels_db: Tensor) -> Tensor:
        return torch.exp(levels_db * (_LOUDNESS_POWER / 20 * math.log(10)))

    peaks_db = lanes_db.amax((2, 3), keepdim=True).clamp(min=_FAINTEST_LANE_DB)
    wanted = loudness(lanes_db - peaks_db)
    heard = loudness(mix_db.clamp(min=-RANGE_DB)[:, None] - peaks_db)
    found = heard * torch.exp(_LOUDNESS_POWER * functional.logsigmoid(masks))
    errors = (found - wanted).abs()

    def from_here_on(by_band: Tensor) -> Tensor:
        padded = functional.pad(by_band.detach().sum(3), (0, _CUT_FRAMES - 1))
        return functional.avg_pool1d(padded, _CUT_FRAMES, 1)

    in_use = _after_hits(velocities)
    struck = (velocities > 0).float()
    near = functional.max_pool1d(struck, 3, 1, 1)
    likeness = 1 - 2 * from_here_on(errors) / from_here_on(found + wanted)
    # Fidelity matters only where a cut might be taken, and is nothing if that is the wrong drum.
    candidates = torch.maximum(near, onsets.detach().sigmoid())
    binary = functional.binary_cross_entropy_with_logits
    return {
        "masks": 15 * (errors.mean(3) * in_use).sum() / (in_use.sum() + 1),
        "onsets": 10 * binary(onsets, (struck + near) / 2),
        "fidelity": 3 * binary(fidelity, near * likeness.clamp(min=0), candidates),
    }


def train(data: Path, output: Path, plan: Plan) -> None:
    torch.manual_seed(plan.seed)
    torch.set_flush_denormal(True)
    network = Network()
    matrices = [weights for weights in network.body.parameters() if weights.ndim == 2]
    others = [weights for weights in network.parameters() if weights not in set(matrices)]
    optimisers = {
        "muon": Muon(matrices),
        "adam": torch.optim.AdamW(others, betas=(0.9, 0.98), fused=True),
    }
    parts: dict[str, Stateful] = {"network": network, **optimisers}
    loop = StepCounter(plan.steps, checkpoint_path(output), parts, settings=asdict(plan))
    depths, velocities = _prepare(data, plan)
    for step in loop:
        chosen = torch.randperm(len(depths))[:_BATCH]
        first = int(torch.randint(depths.shape[2] - _BATCH_FRAMES, ()))
        frames = slice(first, first + _BATCH_FRAMES)
        losses = _losses(network, depths[chosen, :, frames], velocities[chosen, :, frames])
        network.zero_grad()
        torch.stack(list(losses.values())).sum().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        for optimiser in optimisers.values():
            optimiser.param_groups[0]["lr"] = _LEARNING_RATE * warm_cosine(step, plan.steps)
            optimiser.step()
        loop.report(**{name: loss.item() for name, loss in losses.items()})
    about = {"training": asdict(plan), "credit": [groove_midi.CREDIT, kits.CREDIT]}
    modelfile.save(output, modelfile.Header("separator", {}, about), network, half=True)
    loop.finish()
