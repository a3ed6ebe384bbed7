"""Which drum each hit of a take means: as most mouths would mean it, or from examples.

The figures here were chosen by cross-validation over the performers that the network trains on.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from scipy.special import log_softmax

from groove_models.beatbox.examples import DRUMS
from groove_models.beatbox.features import Levels
from groove_models.performer.grouping import Groups, groups_of, means
from groove_models.performer.hearing import Hit
from groove_models.performer.network import SOUNDS, Network
from groove_models.performer.sounds import Sounds, levels_db, points, shapes_db

Examples = Mapping[str, Sounds]  # by drum

_SURE_OF_MOUTH = 3.0  # the median hit's logit
_SPREAD = 3.0  # wider groups often hold both a snare and a hi-hat
_NEAREST_EXAMPLES = 2
_STRANGER = 70.0  # the squared distance from a drum with no examples
_DRIFT_BELIEVED = 0.7
_OPEN_HAT_LOGIT = 1.0
_NAMED_AT_ONCE = 2000  # hits, which bounds the namers' memory


def is_a_mouth(hits: Sequence[Hit]) -> bool:
    return bool(np.median([hit.mouth_logit for hit in hits]) > _SURE_OF_MOUTH)


def named(network: Network, sounds: Sounds, examples: Examples) -> list[str]:
    """One of SOUNDS for each of a take's hits. With no examples, a group is named as a whole."""
    metric = network.metric.numpy()
    groups = groups_of(points(sounds, metric), _SPREAD)
    pieces = np.array_split(sounds, 1 + len(sounds) // _NAMED_AT_ONCE)
    kick, snare, closed, open = np.concatenate([_log_odds(network, piece) for piece in pieces]).T
    if examples:
        drums = _by_examples(sounds, groups, examples, metric)
    else:
        by_drum = np.column_stack([kick, snare, np.logaddexp(closed, open)])
        drums = means(by_drum, groups).argmax(axis=1)[groups]
    sounds_open = means(open - closed, groups)[groups] > _OPEN_HAT_LOGIT
    opened = (drums == DRUMS.index("hihat")) & sounds_open
    return [SOUNDS[index] for index in (drums + opened).tolist()]


def velocities(sounds: Sounds, names: Sequence[str]) -> list[float]:
    """Each hit against the strong ones of its own drum, since a mouth's hi-hat is far quieter than
    its kick. Two thirds of the difference is kept, because a mouth is less even than a stick."""
    hits_db, drums = levels_db(sounds), np.array(names)
    strong_db = {name: np.percentile(hits_db[drums == name], 85) for name in set(names)}
    below_db = hits_db - [strong_db[name] for name in names]
    return (10 ** (below_db / 60)).clip(0.5, 1.2).tolist()


def _log_odds(network: Network, sounds: Sounds) -> Levels:
    heard = [torch.from_numpy(measure(sounds))[None] for measure in (shapes_db, levels_db)]
    return torch.cat([namer(*heard) for namer in network.namers]).mean(0).numpy()


def _by_examples(sounds: Sounds, groups: Groups, examples: Examples, metric: Levels) -> Groups:
    """Half of a hit's vote is its own, and half its group's. Examples come from another day or
    another microphone, so they are moved towards the take's tone."""
    stretches = min(each.shape[1] for each in examples.values())
    heard = points(sounds[:, :stretches], metric)
    given = np.concatenate([points(each[:, :stretches], metric) for each in examples.values()])
    drums = np.array([DRUMS.index(drum) for drum, each in examples.items() for _ in each])
    drift = np.zeros(heard.shape[1])
    for _ in range(3):
        distances = cdist(heard, given + drift, "sqeuclidean")
        by_drum = [_from_nearest(distances[:, drums == drum]) for drum in range(len(DRUMS))]
        votes = log_softmax(-0.3 * np.column_stack(by_drum), axis=1)
        chosen = (votes + means(votes, groups)[groups]).argmax(axis=1)
        if (known := np.isin(chosen, drums)).any():
            nearest = np.where(chosen[:, None] == drums, distances, np.inf).argmin(axis=1)
            drift = _DRIFT_BELIEVED * (heard - given[nearest])[known].mean(axis=0)
    return chosen


def _from_nearest(distances: NDArray[np.float64]) -> NDArray[np.float64]:
    if not distances.size:
        return np.full(len(distances), _STRANGER)
    return np.sort(distances, axis=1)[:, :_NEAREST_EXAMPLES].mean(axis=1)
