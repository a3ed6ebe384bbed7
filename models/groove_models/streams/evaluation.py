"""What the knobs do to unseen grooves, and how close the split and the feel are to a drummer's."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from groove_models.hvo import STEPS
from groove_models.streams.data import Examples
from groove_models.streams.grid import BAR_STEPS, HITS, OFFSETS, VELOCITIES, Pattern
from groove_models.streams.player import Player
from groove_models.streams.request import STARTING_PATTERNS, Knobs, Streams
from groove_models.streams.splits import SPLITS

type Figures = dict[str, Any]
type Mask = NDArray[np.bool_]

TURN = np.linspace(1, 0, 11)  # a similarity knob, on its way down
MORPH = np.linspace(-1, 2, 101)  # in hundredths of a turn
FOLLOW = np.linspace(0, 1, 101)
USUAL_DENSITIES = (0.3, 0.3, 0.7)


def play(
    player: Player, groove: Pattern, ends: Pattern = STARTING_PATTERNS, **knobs: Any
) -> Streams:
    return player.generate(np.concatenate([ends, groove[None]]), Knobs(**knobs))


def stream_hits(streams: Streams, densities: Sequence[float] = USUAL_DENSITIES) -> Mask:
    return np.array(
        [[streams.plays(k, step, d) for step in range(STEPS)] for k, d in enumerate(densities)]
    )


def _turned(player: Player, grooves: Pattern, knob: str, values: NDArray = TURN) -> Pattern:
    """The flattened outputs, (values, grooves, 3, STEPS)."""
    outputs = [[play(player, groove, **{knob: x})[:3] for groove in grooves] for x in values]
    return np.array(outputs, np.float32)


def _best(scores: NDArray, among: Mask, counts: NDArray) -> Mask:
    return np.argsort(np.where(among, -scores, np.inf), kind="stable").argsort() < counts


def density(player: Player, grooves: Pattern) -> Figures:
    values = TURN[::-1]
    outputs = [play(player, groove) for groove in grooves]
    hits = np.array([[stream_hits(out, [d] * 3) for out in outputs] for d in values])
    onsets = grooves[:, None, HITS] > 0
    return {
        "knob": values,
        "share": (hits.sum(-1) / onsets.sum(-1)).mean((1, 2)),
        "exact counts": (hits.sum(-1) == np.rint(values[:, None, None] * onsets.sum(-1))).mean(),
        "only adds": (hits[1:] >= hits[:-1]).all(-1).mean(),
        "every onset at 1": (hits[-1] == onsets).all(-1).mean(),
    }


def rhythm(player: Player, grooves: Pattern) -> Figures:
    outputs = _turned(player, grooves, "rhythm")
    counts = grooves[:, HITS].sum(-1)
    moved = counts - (outputs[:, :, HITS] * grooves[:, HITS]).sum(-1)
    movable = np.minimum(counts, STEPS - counts)
    loudness = outputs[:, :, VELOCITIES].sum(-1) / grooves[:, VELOCITIES].sum(-1)
    return {
        "knob": TURN,
        "moved": moved.sum(1) / max(movable.sum(), 1),
        "own groove at 1": (outputs[0] == grooves).all((1, 2)).mean(),
        "count holds": (outputs[:, :, HITS].sum(-1) == counts).mean(),
        "even steps": (abs(moved - (1 - TURN[:, None]) * movable) < 0.501).mean(),
        "furthest at 0": (moved[-1] == movable).mean(),
        "worst loudness change": abs(loudness - 1).max(),
    }


def placement(player: Player, unseen: Examples, seen: Examples, count: int) -> Figures:
    """How often a moved onset lands on a step that the same drummer plays in the next two bars."""
    hits = unseen.grooves[:, HITS] > 0
    usable = np.flatnonzero((unseen.takes[:-2] == unseen.takes[2:]) & ((~hits[:-2]).sum(1) >= 4))
    chosen = np.random.default_rng(0).permutation(usable)[:count]
    if not len(chosen):
        return {}
    empty, later = ~hits[chosen], hits[chosen + 2]
    moved = (
        _turned(player, unseen.grooves[chosen], "rhythm", np.array([0.75]))[0, :, HITS] > 0
    ) & empty
    counts = moved.sum(1, keepdims=True)
    by_position = _best(seen.grooves[:, HITS].mean(0), empty, counts)
    total = max(int(counts.sum()), 1)
    return {
        "model": (moved & later).sum() / total,
        "commonest steps": (by_position & later).sum() / total,
        "at random": (counts[:, 0] * (empty & later).sum(1) / empty.sum(1)).sum() / total,
    }


def _centred(patterns: Pattern) -> NDArray:
    hits, velocities = patterns[..., HITS, :], patterns[..., VELOCITIES, :]
    mean = velocities.sum(-1, keepdims=True) / hits.sum(-1, keepdims=True)
    return (velocities - mean) * hits


def accent(player: Player, grooves: Pattern) -> Figures:
    level = grooves.copy()
    level[:, VELOCITIES] = level[:, HITS] * 100 / 127
    gained = _turned(player, level, "accent")
    spread = np.sqrt((_centred(gained) ** 2).sum(-1) / level[:, HITS].sum(-1))
    figures = {"knob": TURN, "spread from equal velocities": spread.mean(1)}
    grooves = grooves[np.linalg.norm(_centred(grooves), axis=-1) > 0.01]
    if not len(grooves):
        return figures
    outputs = _turned(player, grooves, "accent")
    before, after = _centred(grooves), _centred(outputs)
    lengths = np.linalg.norm(before, axis=-1) * np.linalg.norm(after, axis=-1)
    correlation = (before * after).sum(-1) / lengths.clip(1e-9)
    loudness = outputs[:, :, VELOCITIES].sum(-1) / grooves[:, VELOCITIES].sum(-1)
    return figures | {
        "correlation": correlation.mean(1),
        "falls at every step": (np.diff(correlation, axis=0) < 1e-4).all(0).mean(),
        "below -0.5 at 0": (correlation[-1] < -0.5).mean(),
        "onsets hold": (outputs[:, :, [HITS, OFFSETS]] == grooves[:, [HITS, OFFSETS]]).mean(),
        "worst loudness change": abs(loudness - 1).max(),
    }


def travel(player: Player, grooves: Pattern) -> Figures:
    """Morph and follow, among triples of unseen grooves."""
    triples = [grooves.take(range(k, k + 3), 0, mode="wrap") for k in range(0, len(grooves), 3)]
    path = [Knobs(morph=morph, follow=0) for morph in MORPH]
    path += [Knobs(morph=0.5, follow=follow) for follow in FOLLOW]
    outputs = [[player.generate(triple, knobs) for knobs in path] for triple in triples]
    flat = np.array([[out.hits for out in row] for row in outputs]) > 0
    split = np.array([[stream_hits(out) for out in row] for row in outputs])
    corners = [Knobs(follow=0), Knobs(morph=1, follow=0), Knobs(morph=0.5)]
    reached = [[player.generate(triple, knobs)[:3] for knobs in corners] for triple in triples]

    def jumps(hits: Mask) -> float:
        changed = (hits[:, 1:] != hits[:, :-1]).sum(-1)
        return (np.delete(changed, len(MORPH) - 1, axis=1) > 2).mean()

    ends, beyond = np.array(triples)[:, :2, HITS] > 0, flat[:, [0, len(MORPH) - 1]]
    return {
        "exact corners": (np.array(reached, np.float32) == triples).all((2, 3)).mean(),
        "hundredths that change over two onsets": jumps(flat),
        "the same, in a stream": jumps(split),
        "onsets changed at -1 and 2": (beyond != ends).sum(-1).mean(),
        "count holds past the ends": (beyond.sum(-1) == ends.sum(-1)).mean(),
    }


def split_f1(player: Player, unseen: Examples, seen: Examples) -> Figures:
    """Each stream is given its true count, so precision, recall and F1 are one figure."""
    figures = {}
    for index, split in enumerate(SPLITS):
        test, train = unseen.of_split(split), seen.of_split(split)
        if not len(test):
            continue
        truth, onsets = test.streams[:, index], test.grooves[:, None, HITS] > 0
        batches = torch.from_numpy(test.grooves).split(256)
        logits = torch.cat([player.network.splitter(batch)[:, index] for batch in batches])
        by_position = train.streams[:, index].sum(0) / train.grooves[:, HITS].sum(0).clip(1)
        figures[split] = {
            name: (_best(scores, onsets, truth.sum(-1, keepdims=True)) & truth).sum((0, 2))
            / truth.sum((0, 2)).clip(1)
            for name, scores in (("model", logits.numpy()), ("position", by_position))
        }
    return figures


def _life(patterns: Pattern) -> Figures:
    hits = patterns[:, HITS] > 0
    return {
        "velocity spread": patterns[:, VELOCITIES][hits].std(),
        "offset spread": patterns[:, OFFSETS][hits].std(),
        "bar two repeats": (hits[:, :BAR_STEPS] == hits[:, BAR_STEPS:]).all(1).mean(),
        "velocities over 0.7": (patterns[:, VELOCITIES][hits] > 0.7).mean(),
    }


def life(player: Player, grooves: Pattern, seen: Pattern) -> Figures:
    """The last two rows are a pair: random latents stand for all that the VAE has heard."""
    halfway = [play(player, groove, rhythm=0.5, accent=0.5)[:3] for groove in grooves]
    return {
        "unseen grooves": _life(grooves),
        "through the VAE": _life(player.redraw(grooves, seed=0)),
        "rhythm, accent 0.5": _life(np.array(halfway)),
        "training data": _life(seen),
        "random latents": _life(player.invent(2000)),
    }


def cpu_ms(player: Player, grooves: Pattern) -> Figures:
    figures = {}
    every_knob = Knobs(morph=0.5, follow=0.5, rhythm=0.5, accent=0.5, fill=1.2, variation=0.5)
    for name, knobs in (("default knobs", Knobs()), ("every knob turned", every_knob)):
        taken_s = []
        for groove in grooves:
            stacked, start_s = np.concatenate([STARTING_PATTERNS, groove[None]]), time.thread_time()
            player.generate(stacked, knobs)
            taken_s.append(time.thread_time() - start_s)
        p50, p99 = np.percentile(taken_s, [50, 99]) * 1000
        figures[name] = {"p50": p50, "p99": p99}
    return figures


def evaluate(player: Player, unseen: Examples, seen: Examples, count: int) -> dict[str, Figures]:
    """The knobs are turned on `count` grooves. The split and the feel are scored on them all."""
    drummed = unseen.of_commonest_split()
    grooves = np.random.default_rng(0).permutation(drummed.grooves)
    some = grooves[:count]
    return {
        "density": density(player, some),
        "rhythm": rhythm(player, some),
        "moved onsets that the drummer plays next": placement(player, drummed, seen, 5 * count),
        "accent": accent(player, some),
        "morph and follow": travel(player, some[: max(count // 3, 1)]),
        "split F1": split_f1(player, unseen, seen),
        "life": life(player, grooves[: 30 * count], seen.grooves),
        "CPU ms for new streams": cpu_ms(player, some),
    }
