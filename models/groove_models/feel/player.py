"""The kit feels at play time. They share one compiled network."""

from functools import lru_cache
from pathlib import Path

import torch
from torch import Tensor, nn

from groove_models import modelfile
from groove_models.candombe import wander
from groove_models.errors import InputError
from groove_models.feel import kit, lesson
from groove_models.feel.grids import STEPS_PER_BEAT, STRAIGHT
from groove_models.feel.names import STYLES
from groove_models.feel.network import (
    AHEAD_STEPS,
    HISTORY_STEPS,
    TABLE_STEPS,
    Description,
    KitNetwork,
)
from groove_models.feel.playing import History, Stroke
from groove_models.torchscript import compile_for_play

# For each drum: its offset in steps, and its velocity from 0 to 1.
type KitForecast = list[list[float]]

LANES = ("kick", "snare", "hi-hat", "toms", "cymbals")
_LANE_OF_PIECE = (0, 1, 2, 2, 3, 3, 3, 4, 4)

_LARGEST_LEAN = 0.5
_STRAYS_ON_THE_PULSE = 0.5  # the other tracks cannot follow them, as a band would
# A flat part takes the drummer's balance, a little narrowed: electronic kits read soft kicks and
# hi-hats lower than most sampled kits want them.
PLAIN_VELOCITY = 100 / 127  # the drummer's, at which the gain is 1
_GAIN_SLOPE = 0.8 / PLAIN_VELOCITY


def load(path: Path | None = None) -> tuple[KitNetwork, modelfile.Header]:
    path = path or modelfile.shipped("feel")
    if lesson.is_taught(modelfile.read_header(path, "feel")):
        raise InputError(f"{path}: a taught feel, where the network of `train feel` is needed")
    return modelfile.load(path, "feel", KitNetwork)


class Forecaster(nn.Module):
    """The network, for every drum on each of the steps ahead."""

    ahead: Tensor
    rows: Tensor
    drums: Tensor

    def __init__(self, network: KitNetwork) -> None:
        super().__init__()
        self.network, self.history_steps, self.table_steps = network, HISTORY_STEPS, TABLE_STEPS
        strokes = torch.arange(AHEAD_STEPS * len(kit.DRUMS))
        self.register_buffer("ahead", torch.arange(1, AHEAD_STEPS + 1))
        self.register_buffer("rows", strokes // len(kit.DRUMS))
        self.register_buffer("drums", strokes % len(kit.DRUMS))

    def forward(
        self, hits: Tensor, latest: int, bpm: float, weights: Tensor, table: Tensor
    ) -> Tensor:
        """(step ahead, drum, 2), from `History.roll` and a feel's description."""
        history = hits.unfold(1, self.history_steps, 1).transpose(0, 1)
        steps = (latest + self.ahead) % self.table_steps
        tempo = torch.full(steps.shape, bpm)
        hidden = self.network(history, steps, self.ahead, tempo, self.rows, self.drums)
        return (hidden @ weights).view(len(steps), -1, 2) + table[steps]


class KitPlayer:
    """A network made ready to play, with the feels that it ships."""

    def __init__(self, path: Path | None, seed: int) -> None:
        self.network, header = load(path)
        network = self.network
        self.strays = wander.steadied(wander.draw(network.correlation.numpy(), seed))
        self._unheard = self._with_nothing_heard()
        descriptions = [network.describe(*network.style(index)) for index in range(len(STYLES))]
        example = (torch.zeros(len(kit.DRUMS), HISTORY_STEPS + AHEAD_STEPS - 1), 0, 120.0)
        self._forward = compile_for_play(Forecaster(network), (*example, *descriptions[0]))
        # A looped clip asks the same questions on every pass.
        self.forecast = lru_cache(maxsize=128)(self._forecast)
        self.styles = {
            name: KitFeel(
                self,
                _about(title, header.about.get("feels", {}).get(name)),
                descriptions[index],
                network.style_spreads[index].tolist(),
                float(network.style_bpm[index]),
                float(network.style_swing[index]),
            )
            for index, (name, title) in enumerate(STYLES.items())
        }
        unmoved = network.describe(*(0 * weights for weights in network.style(0)))
        spreads = network.style_spreads.mean(0).tolist()
        self.any_drummer = KitFeel(
            self, "The mean of all drummers", unmoved, spreads, 110, STRAIGHT
        )

    def usual(self, description: Description) -> list[KitForecast]:
        return (self._unheard @ description.weights + description.table).tolist()

    def _forecast(self, feel: KitFeel, history: History, bpm: int) -> list[tuple[int, KitForecast]]:
        hits = torch.from_numpy(history.roll(HISTORY_STEPS, AHEAD_STEPS - 1))
        forecasts = self._forward(hits, history.latest, float(bpm), *feel.description)
        return list(enumerate(forecasts.tolist(), 1))

    def _with_nothing_heard(self) -> Tensor:
        """(step, drum, width)"""
        drums, steps = len(kit.DRUMS), torch.arange(TABLE_STEPS)
        strokes = torch.arange(TABLE_STEPS * drums)
        silence, bpm = (
            torch.zeros(TABLE_STEPS, drums, HISTORY_STEPS),
            torch.full(steps.shape, 110.0),
        )
        hidden = self.network(silence, steps, 0 * steps, bpm, strokes // drums, strokes % drums)
        return hidden.unflatten(0, (TABLE_STEPS, drums))


def _about(title: str, counts: dict[str, int] | None) -> str:
    if not counts:
        return title
    drummers = "one drummer" if counts["drummers"] == 1 else f"{counts['drummers']} drummers"
    return f"{title}, from {counts['minutes']} minutes by {drummers}"


class KitFeel:
    """A `Feel` that is a description for the shared network."""

    network_name = "feel"
    lanes: tuple[str, ...] = LANES
    lane_of: tuple[int, ...] = tuple(_LANE_OF_PIECE[piece] for piece in kit.PIECE_OF)

    def __init__(
        self,
        player: KitPlayer,
        about: str,
        description: Description,
        spreads: list[list[float]],
        bpm: float,
        swing: float,
    ) -> None:
        self.about, self.description, self.bpm, self.swing = about, description, bpm, swing
        self._player, self._spreads = player, spreads
        self.usual = player.usual(description)

    def forecast(self, history: History, bpm: float) -> list[tuple[int, KitForecast]]:
        return self._player.forecast(self, history.recent(HISTORY_STEPS, TABLE_STEPS), round(bpm))

    def steps_between_calls(self, forecast: KitForecast) -> int:
        return STEPS_PER_BEAT

    def stroke(self, forecast: KitForecast, step: int, drum: int, variation: float) -> Stroke:
        offset, velocity = forecast[drum]
        range_ = kit.RANGE_OF[drum]
        offset_spread, velocity_spread = self._spreads[range_]
        offset_stray, velocity_stray = self._player.strays[
            step % wander.PERIOD_STEPS, range_
        ].tolist()
        if step % STEPS_PER_BEAT == 0:
            offset_stray *= _STRAYS_ON_THE_PULSE
        velocity = min(max(velocity * (1 + variation * velocity_spread * velocity_stray), 0), 1)
        return Stroke(
            min(max(offset, -_LARGEST_LEAN), _LARGEST_LEAN),
            variation * offset_spread * offset_stray,
            1 + _GAIN_SLOPE * (velocity - PLAIN_VELOCITY),
        )
