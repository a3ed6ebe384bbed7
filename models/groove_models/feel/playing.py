"""What the engine asks of any feel, be it candombe or a kit's. This does not import torch."""

from enum import Enum, auto
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from groove_models.feel import kit

_STEP_BITS = 16  # one for each drum, in whole bytes
_KEPT_STEPS = 8 * 16 + 1
_KEPT = 2 ** (_STEP_BITS * _KEPT_STEPS) - 1

type Forecast = Any  # of one step, for all drums. Only the feel that made it can read it.


class History(NamedTuple):
    """The hits of the last eight bars. Steps count on, and a multiple of 16 is beat one."""

    latest: int = -_KEPT_STEPS
    hits: int = 0  # bit 16 n + d is a hit of drum d, n steps before the latest

    def after(self, step: int, drum: int) -> History:
        latest = max(step, self.latest)
        hits = self.hits << _STEP_BITS * min(latest - self.latest, _KEPT_STEPS)
        hits |= 1 << _STEP_BITS * min(latest - step, _KEPT_STEPS) + drum
        return History(latest, hits & _KEPT)

    def recent(self, steps: int, period: int) -> History:
        """Only the last `steps`, at their place in `period`. It repeats when the playing does."""
        return History(self.latest % period, self.hits & (1 << _STEP_BITS * steps) - 1)

    def roll(self, steps: int, silence: int) -> NDArray[np.float32]:
        """(drum, steps + silence): the last `steps`, oldest first, and then no hits."""
        hits = self.recent(steps, 1).hits << _STEP_BITS * silence
        packed = np.frombuffer(hits.to_bytes(_STEP_BITS // 8 * (steps + silence)), np.uint8)
        columns = np.unpackbits(packed).reshape(-1, _STEP_BITS)[:, ::-1]
        return columns.T[: len(kit.DRUMS)].astype(np.float32)


class Music(Enum):
    """What a feel takes the playing for."""

    ANY = auto()  # a kit feel is meant for any beat
    NATIVE = auto()  # the very music of its drummers
    FOREIGN = auto()  # nothing that its drummers played, so it must tread lightly


class Stroke(NamedTuple):
    lean: float  # the feel's mean offset, in its steps
    stray: float  # what this performance adds to that
    gain: float  # on the velocity of a part that has no dynamics of its own
    music: Music = Music.ANY


class Feel(Protocol):
    """Slow to build. After that nothing in it changes, and any thread may use it."""

    network_name: str  # under which its calls are counted in the status
    about: str  # one line, for the panel
    lanes: tuple[str, ...]  # the rows that show it
    lane_of: tuple[int, ...]  # for each drum of the kit
    bpm: float  # in slower music, strays keep the size in milliseconds that they have here
    swing: float  # that it gives to a beat in straight 8ths
    usual: list[Forecast]  # with nothing heard, for each step of two bars

    def forecast(self, history: History, bpm: float) -> list[tuple[int, Forecast]]:
        """Forecasts, each with how many steps after the latest it is for. Calls the network."""

    def steps_between_calls(self, forecast: Forecast) -> int:
        """The first hit in each stretch of this many steps asks the network. At 0, all do."""

    def stroke(self, forecast: Forecast, step: int, drum: int, variation: float) -> Stroke:
        """Safe on a note's path."""
