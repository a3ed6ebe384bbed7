"""Cross-validation by take: each take is played by networks that were trained without it."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Protocol

import numpy as np

from groove_models.candombe import paper, training
from groove_models.candombe.data import Examples, Floats
from groove_models.candombe.scores import Scorer
from groove_models.datasets.candombe import CYCLE_STEPS, CandombeTake
from groove_models.errors import InputError

FOLDS = 5
DRAWS = 3  # performances at variation 1, each scored by itself
_BARS_APART = 127  # about a take, so that each draw meets other random deviations

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Performances:
    """Of all the takes, end to end."""

    steady: Floats  # at variation 0
    varied: list[Floats]  # at variation 1; a model of the mean has only `steady` to offer


class Performer(Protocol):
    """The daemon's engine, which this package does not import, built on a model file."""

    def play(self, take: CandombeTake, variation: float, first_bar: int) -> Floats: ...


type LoadPerformer = Callable[[Path], Performer]


def _perform(performer: Performer, take: CandombeTake, index: int) -> Floats:
    """(1 + DRAWS, steps, drums, 2): variation 0, then the draws. Only the hits are given."""
    first_bars = (index * DRAWS + np.arange(DRAWS)) * _BARS_APART
    draws = [performer.play(take, 1, first_bar) for first_bar in first_bars.tolist()]
    return np.stack([performer.play(take, 0, 0), *draws])


def _means_with_noise(seen: Examples, steps: int, random: np.random.Generator) -> Floats:
    """A baseline, shaped as `_perform` gives it: the per-step mean, then draws around it.

    Each draw adds the distance from the mean of a real hit by that drum on that step, picked at
    random. So its spread is the drummers' own, but no hit depends on another.
    """
    played = np.tile(seen.step_means(), (1 + DRAWS, steps // CYCLE_STEPS, 1, 1))
    for step, drum in np.ndindex(CYCLE_STEPS, played.shape[2]):
        real = seen.played[(seen.step == step) & (seen.hits[:, drum] > 0), drum]
        if len(real):
            draws = random.choice(real, (DRAWS, steps // CYCLE_STEPS))
            played[1:, step::CYCLE_STEPS, drum] = draws
    return played


def _joined(takes: Sequence[Floats]) -> Performances:
    steady, *varied = np.concatenate(takes, 1)
    return Performances(steady, varied or [steady])


def as_it_is(performer: Performer, takes: Sequence[CandombeTake]) -> Performances:
    return _joined([_perform(performer, take, index) for index, take in enumerate(takes)])


def cross_validate(
    load: LoadPerformer, takes: Sequence[CandombeTake], steps: int, paper_steps: int, seed: int
) -> dict[str, Performances]:
    if len(takes) < 2:
        raise InputError("cross-validation needs at least two takes")
    folds = min(FOLDS, len(takes))
    played: dict[str, dict[int, Floats]] = {
        name: {} for name in ("Per-step mean", "Mean + noise", "Paper", "Ours")
    }
    random = np.random.default_rng(seed)
    for fold in range(folds):
        log.info("fold %d of %d", fold + 1, folds)
        seen = [take for index, take in enumerate(takes) if index % folds != fold]
        examples = Examples.of(seen)
        with TemporaryDirectory() as folder:
            model = Path(folder) / "fold.safetensors"
            training.train(seen, model, steps, seed)
            ours = load(model)
        theirs = paper.fit(seen, paper_steps, seed) if paper_steps else None
        for index in range(fold, len(takes), folds):
            take = takes[index]
            noisy = _means_with_noise(examples, len(take.bpm), random)
            played["Per-step mean"][index], played["Mean + noise"][index] = noisy[:1], noisy
            played["Ours"][index] = _perform(ours, take, index)
            if theirs is not None:
                played["Paper"][index] = paper.perform(theirs, take)[None]
    return {
        name: _joined([by_take[index] for index in sorted(by_take)])
        for name, by_take in played.items()
        if by_take
    }


def table(takes: Sequence[CandombeTake], models: dict[str, Performances]) -> Iterator[list[str]]:
    """Rows of text, the headings first."""
    scorer = Scorer(takes)
    columns = {**models, "Drummers": Performances(scorer.real, [scorer.real])}
    figures = [dict(_figures(scorer, takes, played)) for played in columns.values()]
    yield ["", *columns]
    for label in figures[0]:
        digits = 4 if "RMSE" in label else 3
        yield [label, *(f"{column[label]:.{digits}f}" for column in figures)]


def _figures(
    scorer: Scorer, takes: Sequence[CandombeTake], played: Performances
) -> Iterator[tuple[str, float]]:
    yield "Offset RMSE in 16ths, variation 0", scorer.offset_rmse(played.steady)
    yield "Velocity correlation, variation 0", scorer.velocity_correlation(played.steady)
    overlaps = np.mean([scorer.chico_intersections(draw) for draw in played.varied], 0)
    for subdivision, overlap in enumerate(overlaps, 1):
        yield f"Chico histogram intersection, .{subdivision}", overlap
    lags = ("last hit", "a beat on", "a bar on", "across drums")
    correlations = np.mean([scorer.residual_correlations(draw) for draw in played.varied], 0)
    for lag, correlation in zip(lags, correlations, strict=True):
        yield f"Residual correlation, {lag}", correlation
    for subdivision, place in enumerate(scorer.chico_places(played.steady), 1):
        yield f"Chico's place in the beat, .{subdivision}", place
    for step, offsets in scorer.madera(played.steady).items():
        yield f"Madera offset in 16ths, {step // 4 + 1}.{step % 4 + 1}", float(offsets.mean())
    for index, take in enumerate(takes):
        yield f"Offset RMSE of {take.name}", scorer.offset_rmse(played.steady, index)
