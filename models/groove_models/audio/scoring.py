"""Onset matching and F1, as drum transcription scores them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

TOLERANCE_S = 0.03

Times = Sequence[float] | NDArray[np.floating]


def match(
    truth_s: Times, found_s: Times, tolerance_s: float = TOLERANCE_S
) -> list[tuple[int, int]]:
    """The most pairs (index in truth, index in found) that lie within the tolerance, one to one."""
    waiting = np.argsort(found_s, kind="stable").tolist()[::-1]
    pairs = []
    # On a line, with one tolerance, giving each onset the earliest free partner is optimal.
    for index in np.argsort(truth_s, kind="stable").tolist():
        while waiting and truth_s[index] - found_s[waiting[-1]] > tolerance_s:
            waiting.pop()
        if waiting and found_s[waiting[-1]] - truth_s[index] <= tolerance_s:
            pairs.append((index, waiting.pop()))
    return pairs


@dataclass(frozen=True)
class Tally:
    """Counts that add up over recordings: `sum(tallies, Tally()).f1`."""

    matched: int = 0
    true: int = 0
    found: int = 0

    def __add__(self, other: Tally) -> Tally:
        return Tally(self.matched + other.matched, self.true + other.true, self.found + other.found)

    @property
    def precision(self) -> float:
        return self.matched / self.found if self.found else 1.0

    @property
    def recall(self) -> float:
        return self.matched / self.true if self.true else 1.0

    @property
    def f1(self) -> float:
        return 2 * self.matched / (self.true + self.found) if self.true + self.found else 1.0


def tally(truth_s: Times, found_s: Times, tolerance_s: float = TOLERANCE_S) -> Tally:
    return Tally(len(match(truth_s, found_s, tolerance_s)), len(truth_s), len(found_s))
