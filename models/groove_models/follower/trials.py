"""Performances under changes of tempo, and the scores of the beats that were found. No torch."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from groove_models.follower.data import Played

type Times = NDArray[np.float64]

WINDOW_S = 0.07
FIRST_SCORED_BEAT = 8  # bar three
HINT_ERROR = 0.08
_DRIFT = 0.06
_SUDDEN_CHANGE = 0.15


def _at_speeds(played: Played, speeds: Times) -> Played:
    return replace(
        played, beat_times_s=np.append(0, np.cumsum(np.diff(played.beat_times_s) / speeds))
    )


def drifting(played: Played, random: Generator) -> Played:
    """The tempo swings by 6% each way, once in 8 to 32 bars. Training draws straight ramps."""
    turns = np.arange(len(played.beat_times_s) - 1) / random.uniform(32, 128) + random.random()
    return _at_speeds(played, 1 + _DRIFT * np.sin(2 * math.pi * turns))


def change_beat(played: Played) -> int:
    """The bar line halfway through."""
    return int(played.beats[-1]) // 8 * 4


def changing_suddenly(played: Played, random: Generator) -> Played:
    after = np.arange(len(played.beat_times_s) - 1) >= change_beat(played)
    return _at_speeds(played, 1 + random.choice([-1, 1]) * _SUDDEN_CHANGE * after)


class Match(NamedTuple):
    f: float
    errors_s: Times  # of the beats that were found


def match(found_s: Times, true_s: Times, span_s: Times) -> Match:
    """Each true beat in the span is matched by at most one that was found within 70 ms."""
    found_s = found_s[(found_s >= span_s[0] - WINDOW_S) & (found_s <= span_s[1] + WINDOW_S)]
    true_s = true_s[(true_s >= span_s[0]) & (true_s <= span_s[1])]
    if not len(found_s) or not len(true_s):
        return Match(0.0, np.zeros(0))
    after = np.searchsorted(found_s, true_s)
    neighbours_s = found_s[np.stack([after - 1, after]).clip(0, len(found_s) - 1)]
    errors_s = abs(neighbours_s - true_s).min(0)
    errors_s = errors_s[errors_s <= WINDOW_S]
    return Match(2 * len(errors_s) / (len(found_s) + len(true_s)), errors_s)


def span_s(played: Played, first_beat: int = FIRST_SCORED_BEAT) -> Times:
    """From a beat to the last one that the playing reaches."""
    return played.beat_times_s[[first_beat, int(played.beats[-1] + 0.1)]]


def f_at_any_level(found_s: Times, played: Played) -> float:
    """The best of the true beats, twice as many, and either half of them."""
    beats_s = played.beat_times_s
    doubled_s = np.interp(np.arange(2 * len(beats_s) - 1) / 2, np.arange(len(beats_s)), beats_s)
    levels = (beats_s, doubled_s, beats_s[::2], beats_s[1::2])
    return max(match(found_s, level, span_s(played)).f for level in levels)
