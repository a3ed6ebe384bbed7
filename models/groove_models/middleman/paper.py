"""Sommer and Ralescu's two experiments, with their one input: whether a key is down."""

from collections.abc import Callable

import numpy as np
import torch

from groove_models.middleman.features import COLUMN, NAMES
from groove_models.middleman.fitting import Plan, Run, fit
from groove_models.middleman.network import Network, Portable
from groove_models.middleman.parameter_lstm import ParameterLstm, merged
from groove_models.middleman.parameters import Destination, Parameter

type Stretch = list[tuple[int, int]]  # the gate and the level, from 0, at each step
type Experiment = Callable[[np.random.Generator], list[Stretch]]

_TAUGHT_SEQUENCES = 200
_FRESH_SEQUENCES = 50
_CELLS = 32
_UPDATES, _MOST_TRIES = 1800, 4


def triangle(random: np.random.Generator) -> list[Stretch]:
    rising = np.rint(np.linspace(0, 15, 8)).astype(int).tolist()
    shape = [(1, level) for level in rising + rising[-2::-1]]
    return [[*shape, (0, 0)], *([(0, 0)] * random.integers(9, 12) for _ in range(10))]


def articulation(random: np.random.Generator) -> list[Stretch]:
    def normal() -> list[int]:
        return [1] * random.integers(16, 21) + [0] * random.integers(1, 5)

    def staccato_run() -> Stretch:
        run = []
        for note in range(random.integers(3, 6)):
            gates = [1] * random.integers(8, 13) + [0] * random.integers(8, 13)
            run += [(gate, min(note, 2)) for gate in gates]
        return run + [(gate, (step < 14) + (step < 17)) for step, gate in enumerate(normal())]

    return [
        *([(0, 0)] * random.integers(1, 51) for _ in range(10)),
        *([(gate, 0) for gate in normal()] for _ in range(10)),
        *(staccato_run() for _ in range(5)),
    ]


def _sequences(
    experiment: Experiment, count: int, seed: int, with_rare_cases: bool = False
) -> tuple[torch.Tensor, torch.Tensor]:
    random = np.random.default_rng(seed)
    steps: Stretch = [(0, 0)] * 100  # for the blank state to settle
    for number in range(count):
        stretches = experiment(random)
        if with_rare_cases and number % 3 == 1:  # a staccato-sized gap after a long note
            stretches += [[(0, 0)] * random.integers(4, 12) for _ in range(40)]
        elif with_rare_cases and number % 3 == 2:  # two triangles, back to back
            stretches += experiment(random) + experiment(random)
        steps += [step for at in random.permutation(len(stretches)) for step in stretches[at]]
    gates, levels = torch.tensor(steps, dtype=torch.float32).T
    return gates[:, None], levels


def train(experiment: Experiment, seed: int, updates: int = _UPDATES) -> Network:
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    gates, levels = _sequences(experiment, _TAUGHT_SEQUENCES, seed, with_rare_cases=True)
    count = int(levels.max()) + 1
    values = tuple(level / (count - 1) for level in range(count))
    parameter = Parameter("level", Destination("cc", 74), 0, 1, 0, values)
    for _ in range(_MOST_TRIES):  # some starts settle on a wrong cue
        learner = ParameterLstm(parameter, [COLUMN["gate"]], _CELLS, gates)
        run = Run(learner.scaled(gates), levels / (count - 1))
        fit(learner, run, Plan(updates, rate=0.04, decay=0.01, window_steps=64))
        with torch.no_grad():
            if (learner(run.inputs[:, None])[0][:, 0, 1:].argmax(1) == levels).all():
                break
    return merged([parameter], [[learner]])


def score(
    network: Network, experiment: Experiment, seed: int, sequences: int = _FRESH_SEQUENCES
) -> tuple[int, int]:
    """Play fresh sequences one step at a time. Returns the steps that were right, and all."""
    step, count = Portable(network), len(network.taught[0].levels)
    features, state = torch.zeros(len(NAMES)), torch.zeros(step.layout.features_at)
    gates, levels = _sequences(experiment, sequences, seed)
    features[0], right = 1, 0
    for gate, level in zip(gates[:, 0].tolist(), levels.tolist(), strict=True):
        features[COLUMN["gate"]] = gate
        value, state = step(features, state)
        right += round(value.item() * (count - 1)) == level
    return right, len(levels)
