"""From a lesson's strokes to a feel, and how well that predicts bars that it has not seen."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from groove_models.feel import lesson
from groove_models.feel.grids import STRAIGHT
from groove_models.feel.network import HABITS, Description, KitNetwork
from groove_models.feel.player import PLAIN_VELOCITY, KitFeel, KitPlayer
from groove_models.feel.regression import Passage, regress, see
from groove_models.feel.strokes import BAR_STEPS, OFFSET, VELOCITY, Strokes, Whole

type Played = NDArray[np.float32]

_STROKES_IN_A_SOLVE = 512  # its cost grows with the cube, so longer lessons are averaged
# The spreads of offset and velocity below which a take is believed more than most are.
_USUAL_SPREADS = np.array([0.11, 0.08])
_LEAST_LOOSENESS = 0.01
_TIGHTEST_DRUMMER = 0.065  # a take that repeats its offsets more exactly is partly sequenced


class Score(NamedTuple):
    offset_rmse: float  # in steps
    velocity_r: float  # not a number, if either side has a single velocity

    @classmethod
    def of(cls, predicted: Played, real: Played) -> Score:
        error = float(np.sqrt(np.mean((predicted - real)[:, OFFSET] ** 2)))
        ours, theirs = predicted[:, VELOCITY], real[:, VELOCITY]
        varied = np.ptp(ours) > 1e-4 and np.ptp(theirs) > 0
        return cls(error, float(np.corrcoef(ours, theirs)[0, 1]) if varied else float("nan"))


def _regressed(network: KitNetwork, strokes: Strokes, chosen: Whole) -> Description:
    spreads = strokes.only(chosen).spreads().mean(0)
    looseness = torch.tensor((spreads / _USUAL_SPREADS) ** 2).float().clamp(_LEAST_LOOSENESS, 1)
    # What the network knows of drummers' timing does not apply to a sequencer's.
    human = torch.tensor([min(float(spreads[OFFSET]) / _TIGHTEST_DRUMMER, 1) ** 2, 1.0])
    solved = []
    for part in np.array_split(chosen, -(-len(chosen) // _STROKES_IN_A_SOLVE)):
        seen = see(network, [Passage(strokes, part)])
        seen = seen._replace(mean=human * seen.mean, traits=human[:, None] * seen.traits)
        solved.append(regress(network, seen, looseness[None]))
    traits, habits = (torch.cat(each).mean(0) for each in zip(*solved, strict=True))
    weights, table = network.describe(traits, 0 * habits)
    return Description(human * weights, human * table + habits.T[HABITS].sum(2))


def describe(network: KitNetwork, strokes: Strokes, chosen: Whole | None = None) -> Description:
    """A take with no timing of its own moves nothing, and one with one velocity shapes nothing."""
    chosen = np.arange(len(strokes)) if chosen is None else chosen
    weights, table = _regressed(network, strokes, chosen)
    if not lesson.has_timing(strokes):
        weights[:, OFFSET], table[..., OFFSET] = 0, 0
    if not lesson.has_dynamics(strokes):
        weights[:, VELOCITY], table[..., VELOCITY] = 0, PLAIN_VELOCITY
    return Description(weights, table)


def teach(player: KitPlayer, strokes: Strokes, title: str) -> KitFeel:
    """Eight bars take a few milliseconds. Safe on any thread."""
    swing = strokes.grid.swing if strokes.grid.pair_steps == 4 else STRAIGHT
    description, spreads = describe(player.network, strokes), strokes.spreads().tolist()
    return KitFeel(player, f"{title}: {summary(strokes)}", description, spreads, strokes.bpm, swing)


def summary(strokes: Strokes) -> str:
    # Eight bars that start in the middle of one are not nine.
    bars = min(strokes.bar_count, int(np.ptp(strokes.steps)) // BAR_STEPS + 1)
    return f"{bars} bar{'s' * (bars != 1)} in {strokes.grid.describe()}, {strokes.bpm:.0f} bpm"


def predict(network: KitNetwork, description: Description, passage: Passage) -> Played:
    strokes = passage.take.only(passage.chosen)
    by_table = description.table[strokes.steps % len(description.table), strokes.drums]
    return (see(network, [passage]).hidden[0] @ description.weights + by_table).numpy()


def template(taught: Strokes, later: Strokes) -> Played:
    """What a DAW's groove template gives: one offset and velocity for each 16th of the bar."""
    places = taught.steps % BAR_STEPS
    table = np.tile(taught.played.mean(0), (BAR_STEPS, 1))
    for place in np.unique(places):
        table[place] = taught.played[places == place].mean(0)
    return table[later.steps % BAR_STEPS]


def held_out(network: KitNetwork, strokes: Strokes) -> tuple[int, dict[str, Score]]:
    """How many bars were set aside, the last quarter, and the scores on them. Needs two bars."""
    bars = max(strokes.bar_count // 4, 1)
    is_later = strokes.bars >= strokes.bar_count - bars
    earlier, later = np.flatnonzero(~is_later), np.flatnonzero(is_later)
    unseen = strokes.only(later)
    predictions = {
        "The grid": np.zeros_like(unseen.played),
        "A DAW's template": template(strokes.only(earlier), unseen),
        "This feel": predict(network, describe(network, strokes, earlier), Passage(strokes, later)),
    }
    return bars, {name: Score.of(each, unseen.played) for name, each in predictions.items()}
