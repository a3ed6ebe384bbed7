"""Trains the performer network on real beatboxing, and on kits and taps that are not a mouth."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from groove_models import modelfile
from groove_models.datasets import avp
from groove_models.datasets.plan import Plan
from groove_models.datasets.prompts import CREDITS, Prompts
from groove_models.performer import clips, sounds
from groove_models.performer.clips import NO_SOUND, NOT_A_MOUTH, Batch, Clips, Heard
from groove_models.performer.mouths import Mouths
from groove_models.performer.network import Finder, Network
from groove_models.training import Stateful, StepCounter, checkpoint_path, warm_cosine

_OTHER_KINDS = {"kit": 0.45, "stem": 0.2, "single": 0.2, "taps": 0.15}
_OTHER_CLIP_S = 4.0
_MOST_NAMER_STEPS = 110  # with more, a namer learns its performers by heart


def other_percussion(data: Path, plan: Plan) -> list[Heard]:
    prompts = Prompts(data, plan).clips(_OTHER_KINDS, _OTHER_CLIP_S)
    return [clips.of_other_percussion(prompt) for prompt in prompts]


def _finder_losses(finder: Finder, batch: Batch) -> dict[str, Tensor]:
    onsets, offsets, mouth, names = finder(batch.levels_db)
    struck = batch.sounds != NO_SOUND
    by_mouth = struck & (batch.sounds != NOT_A_MOUTH)
    binary = functional.binary_cross_entropy_with_logits
    return {
        "onsets": 8 * binary(onsets, batch.onsets),
        "offsets": 0.2 * functional.l1_loss(offsets[struck], batch.offsets[struck]),
        "mouth": 0.2 * binary(mouth[struck], by_mouth[struck].float()),
        "sounds": 0.3
        * functional.cross_entropy(names[by_mouth], batch.sounds[by_mouth], label_smoothing=0.1),
    }


def _namer_losses(namer: nn.Module, mouths: Mouths, rng: np.random.Generator) -> dict[str, Tensor]:
    """Which drum it is counts for more than whether a hi-hat is open."""
    takes, instruments = mouths.batch(rng)
    heard = (torch.from_numpy(measure(takes)) for measure in (sounds.shapes_db, sounds.levels_db))
    log_odds, wanted = namer(*heard).flatten(0, 1), torch.from_numpy(instruments).flatten()
    by_drum = torch.cat([log_odds[:, :2], log_odds[:, 2:].logsumexp(1, keepdim=True)], 1)
    return {
        "drums": functional.cross_entropy(by_drum, wanted.clamp(max=2), label_smoothing=0.1),
        "instruments": 0.3 * functional.nll_loss(log_odds, wanted),
    }


def _fit(
    part: nn.Module,
    losses_of: Callable[[np.random.Generator], dict[str, Tensor]],
    plan: Plan,
    checkpoint: Path | None = None,
) -> None:
    optimiser = torch.optim.AdamW(part.parameters(), weight_decay=0.1, fused=True)
    parts: dict[str, Stateful] = {"network": part, "optimiser": optimiser}
    counter = StepCounter(plan.steps, checkpoint, parts, settings=asdict(plan))
    for step in counter:
        optimiser.param_groups[0]["lr"] = 4e-3 * warm_cosine(step, plan.steps)
        losses = losses_of(np.random.default_rng([plan.seed, step]))
        optimiser.zero_grad()
        torch.stack(list(losses.values())).sum().backward()
        torch.nn.utils.clip_grad_norm_(part.parameters(), 1.0, foreach=True)
        optimiser.step()
        counter.report(**{name: loss.item() for name, loss in losses.items()})


def fit(
    recordings: Sequence[avp.Recording],
    others: Sequence[Heard],
    plan: Plan,
    checkpoint: Path | None = None,
) -> Network:
    """Only the finder takes long, so only it has a checkpoint."""
    torch.manual_seed(plan.seed)
    torch.set_flush_denormal(True)
    network = Network()
    material = Clips([clips.of_recording(take) for take in recordings], others)
    finder = network.finder
    _fit(finder, lambda rng: _finder_losses(finder, material.batch(rng)), plan, checkpoint)
    _fit_naming(network, recordings, plan)
    return network.eval().requires_grad_(False)


def _fit_naming(network: Network, recordings: Sequence[avp.Recording], plan: Plan) -> None:
    mouths = Mouths(recordings, np.random.default_rng(plan.seed))
    network.metric = torch.from_numpy(mouths.metric())
    for seed, namer in enumerate(network.namers, plan.seed):
        brief = replace(plan, steps=min(plan.steps, _MOST_NAMER_STEPS), seed=seed)
        _fit(namer, partial(_namer_losses, namer, mouths), brief)


def train(data: Path, output: Path, plan: Plan) -> None:
    recordings = [take for split in plan.splits for take in avp.recordings(data, split)]
    network = fit(recordings, other_percussion(data, plan), plan, checkpoint_path(output))
    header = modelfile.Header("performer", {}, {"training": asdict(plan), "credit": CREDITS})
    modelfile.save(output, header, network, half=True)
    checkpoint_path(output).unlink(missing_ok=True)
