"""The model at play time."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from groove_models import modelfile
from groove_models.candombe import wander
from groove_models.candombe.network import CYCLE_STEPS, HISTORY_STEPS, FeelNetwork
from groove_models.feel import kit
from groove_models.feel.playing import History, Music, Stroke
from groove_models.feel_layout import CANDOMBE
from groove_models.torchscript import compile_for_play

# For each drum: the means of offset (in 16ths) and velocity (0-1), then their spreads. Last comes
# the chance that what is being played is candombe.
type CandombeForecast = list[float]

FORECAST_STEPS = CYCLE_STEPS + 1

_WIDEST_ACCENT = 0.27  # from the mean velocity: wider, and a ghost note could pass for an accent
_GAIN_SLOPE = 1.27  # a part programmed at velocity 100 varies by as much as the drummers do
_CHICO, _OTHER = 0, len(CANDOMBE.lanes)
_LANE_OF = tuple(
    next((n for n, own in enumerate(CANDOMBE.lanes.values()) if drum.pitches[0] in own), _OTHER)
    for drum in kit.DRUMS
)
_LANES = (np.arange(_OTHER)[:, None] == _LANE_OF).astype(np.float32)
_LIKELY, _POSSIBLE = 0.5, 0.1
# The network knows candombe only from made-up patterns, and takes a third of Groove MIDI for it.
# So the playing must also have one of these figures, each a list of a drum, steps and a weight.
_FIGURES = (
    [("chico", [step for step in range(16) if step % 4], 0.3), ("piano", [3, 5, 8, 12], 0.7)],
    # The clave, with which the repique opens a piece, and its rests.
    [("repique", [0, 3, 6, 12], 1.0), ("repique", [1, 2, 4, 5, 7, 8], -1.0)],
)
_FIGURE_STEPS, _FIGURE_SHARE = 4 * CYCLE_STEPS, 0.68
# In deviations. A sequenced beat can stray as often as the drummers do, but never as far.
_WIDEST_FOREIGN_STRAY = 1.2


def load(path: Path | None = None) -> FeelNetwork:
    return modelfile.load(path or modelfile.shipped("candombe"), "candombe", FeelNetwork)[0]


def _figure_weights() -> NDArray[np.float32]:
    """(figure, drum, step)"""
    weights = np.zeros((len(_FIGURES), _OTHER, CYCLE_STEPS), np.float32)
    for figure, drums in zip(weights, _FIGURES, strict=True):
        for drum, steps, weight in drums:
            figure[list(CANDOMBE.lanes).index(drum), steps] = weight / len(steps)
    return weights


_FIGURE_WEIGHTS = _figure_weights()


def _has_figure(hits: NDArray[np.float32], latest: int) -> bool:
    """Whether (drum, step) hits, from the first of them on, play one figure or another each bar."""
    steps = np.arange(latest + 1 - _FIGURE_STEPS, latest + 1)
    weights = _FIGURE_WEIGHTS[:, :, steps % CYCLE_STEPS] * np.maximum.accumulate(hits.any(0))
    by_bar = (len(_FIGURES), _OTHER, -1, CYCLE_STEPS)
    played = (weights * hits).reshape(by_bar).sum((1, 3)).max(0).sum()
    return bool(played > _FIGURE_SHARE * max(weights.clip(0).sum((1, 2)).max(), 0.5))


class _Forecaster(nn.Module):
    """The network, for the latest step and the bar after it, should no more hits come."""

    ahead: Tensor

    def __init__(self, network: FeelNetwork) -> None:
        super().__init__()
        self.network, self.history_steps, self.cycle_steps = network, HISTORY_STEPS, CYCLE_STEPS
        self.register_buffer("ahead", torch.arange(FORECAST_STEPS))

    def forward(self, hits: Tensor, latest: int, bpm: float) -> Tensor:
        history = hits.unfold(1, self.history_steps, 1).transpose(0, 1)
        steps = (latest + self.ahead) % self.cycle_steps
        strokes, chance = self.network.judge(history, steps, torch.full(steps.shape, bpm))
        return torch.cat([strokes.flatten(1), chance[:, None]], 1)


class Player:
    """Candombe as a `Feel`.

    In candombe each drum is played as its drummers play it. In other music every drum takes the
    chico's timing, since a rock beat's kick must not lag as the piano drum does.
    """

    network_name = "candombe"
    about = "Uruguayan candombe, from ten takes of the IEMP collection"
    lanes: tuple[str, ...] = tuple(CANDOMBE.lanes)
    lane_of: tuple[int, ...] = _LANE_OF
    bpm = CANDOMBE.slowest_bpm
    swing = 0.5

    def __init__(self, network: FeelNetwork, seed: int) -> None:
        silence = torch.zeros(_OTHER, HISTORY_STEPS + FORECAST_STEPS - 1)
        self._forward = compile_for_play(_Forecaster(network), (silence, 0, 120.0))
        # A looped clip asks the same questions on every pass.
        self._remembered = lru_cache(maxsize=128)(self._forecast)
        unheard = self._forward(silence, 0, 120.0)[:CYCLE_STEPS, :-1].tolist()
        self.usual = 2 * [[*forecast, 0.0] for forecast in unheard]
        self._offset_range: list[list[float]] = network.offset_range.tolist()
        self._mean_velocity = float(network.mean_velocity)
        strays = wander.draw(network.correlation.numpy(), seed)
        self._strays = strays.reshape(wander.PERIOD_STEPS, -1, 2)
        self._foreign_strays = _WIDEST_FOREIGN_STRAY * np.tanh(wander.steadied(strays))

    def forecast(self, history: History, bpm: float) -> list[tuple[int, CandombeForecast]]:
        return self._remembered(history.recent(HISTORY_STEPS + 1, CYCLE_STEPS), round(bpm))

    def steps_between_calls(self, forecast: CandombeForecast) -> int:
        """Of other music, it has only to be noticed when it turns into candombe."""
        return 0 if forecast[-1] > _POSSIBLE else CYCLE_STEPS // 2

    def stroke(self, forecast: CandombeForecast, step: int, drum: int, variation: float) -> Stroke:
        foreign = forecast[-1] < _LIKELY
        accents = _LANE_OF[drum] % _OTHER  # toms and cymbals follow the chico
        timing = _CHICO if foreign else accents
        strays = (self._foreign_strays if foreign else self._strays)[step % wander.PERIOD_STEPS]
        lean, earliest, latest = forecast[4 * timing], *self._offset_range[timing]
        offset = lean + variation * forecast[4 * timing + 2] * strays.item(timing, 0)
        accent = forecast[4 * accents + 1] - self._mean_velocity
        accent += variation * forecast[4 * accents + 3] * strays.item(accents, 1)
        gain = 1 + _GAIN_SLOPE * min(max(accent, -_WIDEST_ACCENT), _WIDEST_ACCENT)
        music = Music.FOREIGN if foreign else Music.NATIVE
        return Stroke(lean, min(max(offset, earliest), latest) - lean, gain, music)

    def _forecast(self, history: History, bpm: int) -> list[tuple[int, CandombeForecast]]:
        silence = FORECAST_STEPS - 2
        hits = np.minimum(_LANES @ history.roll(HISTORY_STEPS + 1, silence), 1)
        if not _has_figure(hits[:, -silence - _FIGURE_STEPS : -silence], history.latest):
            return list(enumerate(self.usual[history.latest : history.latest + FORECAST_STEPS]))
        forecasts = self._forward(torch.from_numpy(hits), history.latest, float(bpm))
        return list(enumerate(forecasts.tolist()))
