"""What a synth would be sent for a performance, which is what every score is taken on."""

from math import inf, isnan

import numpy as np

from groove_models.middleman.cable import Cable
from groove_models.middleman.follower import Follower
from groove_models.middleman.knob import Amounts, Knob
from groove_models.middleman.network import Network
from groove_models.middleman.player import Player
from groove_models.middleman.steps import Performance, key_events
from groove_models.recordings.recording import Curve

SAMPLE_S = 0.00503  # between the instants at which what was sent is compared with the recording


class _NotedKnob(Knob):
    def __init__(self, owner: _Rehearsal, network: Network, index: int) -> None:
        parameter = network.taught[index]
        super().__init__(parameter, network.places[index], parameter.destination)
        self._owner = owner
        self.points = [(-inf, parameter.rest)]

    def send(self, value: int, before: int | None) -> None:
        self.points.append((self._owner.now_s, value / self.top))


class _Rehearsal(Follower[_NotedKnob]):
    def __init__(self, network: Network, performance: Performance) -> None:
        super().__init__(Player(network), Cable())
        self.now_s, self._timeline = 0.0, performance.timeline
        self.knobs = [(at, _NotedKnob(self, network, at)) for at in range(len(network.taught))]
        self.set_amounts(Amounts())

    def position(self, now_s: float) -> tuple[float, float] | None:
        timeline = self._timeline
        if not timeline or isnan(beat := float(timeline.song_beats(timeline.beats(now_s)))):
            return None
        return beat, float(timeline.bpm(now_s)) / 60

    def bar_phase(self, now_s: float) -> float | None:
        return self._timeline.bar_phase(now_s) if self._timeline else None

    def run_until(self, time_s: float) -> None:
        while self.due_s <= time_s:
            self.now_s = self.due_s
            self.wake(self.now_s)
        self.now_s = time_s


def as_sent(network: Network, performance: Performance) -> list[Curve]:
    """A curve for each parameter, even a muted one, as the engine would send it."""
    rehearsal = _Rehearsal(network, performance)
    end_s = performance.end_s
    for time_s, key, velocity in key_events(performance.notes):
        if time_s > end_s:
            break
        rehearsal.run_until(time_s)
        if velocity:
            rehearsal.strike(time_s, key, velocity)
        else:
            rehearsal.release(time_s, key)
    rehearsal.run_until(end_s)
    tables = ((knob.parameter.name, np.array(knob.points)) for _, knob in rehearsal.knobs)
    return [Curve(name, points[:, 0], points[:, 1], True) for name, points in tables]
