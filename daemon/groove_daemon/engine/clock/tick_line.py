"""The straight line through a jittery clock's ticks.

One filter must choose between smoothing jitter and catching a change of tempo. So several run at
once, each with its own story of what last happened, and the likeliest is believed.
"""

import math
from dataclasses import dataclass, replace
from operator import attrgetter

TICKS_PER_BEAT = 24

_SHORTEST_S, _LONGEST_S = (60 / TICKS_PER_BEAT / bpm for bpm in (400, 15))
_MOST_STORIES = 12

# How far the period may move from tick to tick, as a share of itself.
_STEADY, _GLIDING, _NUDGE, _LEAP = 2e-6, 8e-4, 0.02, 0.5
_SHIFT_S = 0.02  # a DAW that restarts or drops a buffer moves its ticks, and keeps its tempo

# The log of each event's chance at any one tick, and of a shift after a Start or a loop.
_LOG_LEAP, _LOG_SHIFT, _LOG_GLIDE, _LOG_SETTLE, _LOG_ANNOUNCED = -10.0, -13.0, -11.0, -7.0, -2.0

_LATE_SHARE, _LATE_S = 0.02, 0.02  # a busy computer holds some ticks up, and hurries none
_FIRST_JITTER_S, _LEAST_JITTER_S = 0.0015, 0.0005
_JITTER_TICKS = 64


def _possible(period_s: float) -> float:
    return min(max(period_s, _SHORTEST_S), _LONGEST_S)


@dataclass(slots=True)
class _Story:
    """A Kalman filter on the last tick's true time and the period."""

    time_s: float
    period_s: float
    time_var: float
    period_var: float
    covariance: float = 0.0
    wander: float = _STEADY
    score: float = 0.0  # log likelihood, less the best story's
    passed_over: int = 0  # ticks in a row that it has taken for late ones

    @classmethod
    def through(cls, before_s: float, time_s: float, jitter_var: float, score: float) -> _Story:
        """One that knows only these two ticks."""
        period_s = _possible(time_s - before_s)
        return cls(time_s, period_s, jitter_var, 2 * jitter_var, jitter_var, score=score)

    def hear(self, time_s: float, jitter_var: float) -> None:
        self.period_var += (self.wander * self.period_s) ** 2
        self.time_s += self.period_s
        self.time_var += 2 * self.covariance + self.period_var
        self.covariance += self.period_var
        error_s, spread = time_s - self.time_s, self.time_var + jitter_var
        on_time = -0.5 * (error_s * error_s / spread + math.log(math.tau * spread))
        late = math.log(_LATE_SHARE / _LATE_S) - 2 * math.log1p(abs(error_s) / _LATE_S)
        if error_s > 0 and late > on_time:
            self.score += late
            self.passed_over += 1
            return
        self.passed_over = 0
        self.score += on_time
        time_gain, period_gain = self.time_var / spread, self.covariance / spread
        self.time_s += time_gain * error_s
        period_s = self.period_s + period_gain * error_s
        self.period_s = _possible(period_s)
        if period_s != self.period_s:
            self.score += _LOG_LEAP
        self.period_var -= period_gain * self.covariance
        self.covariance *= 1 - time_gain
        self.time_var *= 1 - time_gain

    def leapt(self, share: float, log_chance: float) -> _Story:
        period_var = self.period_var + (share * self.period_s) ** 2
        return replace(self, period_var=period_var, wander=_STEADY, score=log_chance)

    def shifted(self, log_chance: float) -> _Story:
        return replace(self, time_var=self.time_var + _SHIFT_S**2, score=log_chance)

    def turned(self) -> _Story:
        """A tempo ramp begins, or ends."""
        if self.wander == _STEADY:
            return replace(self, wander=_GLIDING, score=_LOG_GLIDE)
        return replace(self, wander=_STEADY, score=_LOG_SETTLE)


class TickLine:
    """Begins on a first tick, with a guess at the tempo. Each tick is a fixed amount of work."""

    def __init__(self, time_s: float, bpm: float) -> None:
        self.ticks = 1
        self._heard_s = time_s
        self._jitter_var = _FIRST_JITTER_S**2
        period_s = 60 / TICKS_PER_BEAT / bpm
        guess = _Story(time_s, period_s, self._jitter_var, (0.001 * period_s) ** 2)
        self._stories = [guess, guess.leapt(_LEAP, 0.0)]

    @property
    def time_s(self) -> float:
        """When the last tick was really due."""
        return self._stories[0].time_s

    @property
    def bpm(self) -> float:
        return 60 / TICKS_PER_BEAT / self._stories[0].period_s

    def hear(self, time_s: float, *, announced: bool = False) -> None:
        """A tick is `announced` by Start, Continue or Song Position, and may be out of step."""
        stories, best = self._stories, self._stories[0]
        astray = best.passed_over > 1 or self.ticks == 1
        if not best.passed_over:
            stories += (best.leapt(_LEAP, _LOG_LEAP), best.leapt(_NUDGE, _LOG_LEAP), best.turned())
        stories.append(best.shifted(_LOG_ANNOUNCED if announced else _LOG_SHIFT))
        self._learn_jitter(time_s - best.time_s - best.period_s)
        for story in stories:
            story.hear(time_s, self._jitter_var)
        stories.sort(key=attrgetter("score"), reverse=True)
        del stories[_MOST_STORIES:]
        if astray:  # the tempo may be further off than any story allows
            score = stories[0].score + (_LOG_LEAP if self.ticks > 1 else -1)
            stories.append(_Story.through(self._heard_s, time_s, self._jitter_var, score))
        self._heard_s = time_s
        top_score = stories[0].score
        for story in stories:
            story.score -= top_score
        self.ticks += 1

    def _learn_jitter(self, error_s: float) -> None:
        seen = min(error_s * error_s, 9 * self._jitter_var)
        learnt = self._jitter_var + (seen - self._jitter_var) / min(self.ticks + 8, _JITTER_TICKS)
        self._jitter_var = max(learnt, _LEAST_JITTER_S**2)
