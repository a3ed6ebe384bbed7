"""Performances played through the engine as they would be live, for `evaluate follower`."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from groove_daemon.core.commands import Advance, Begin
from groove_daemon.core.events import Beat, Faulted, Midi
from groove_daemon.core.midi import DRUM_CHANNEL, NOTE_ON, message
from groove_daemon.engine.engine import Engine
from groove_daemon.profile.schema import Profile
from groove_models.follower import trials
from groove_models.follower.data import CANDOMBE, Played
from groove_models.follower.trials import Times

type Figures = dict[str, dict[str, float]]

ALL_DRUMMERS = "Groove MIDI"
_SHORTEST_FOR_A_CHANGE_BEATS = 31


class Followed(NamedTuple):
    beats_s: Times  # when the clock reached each beat, which is before that beat's hits are heard
    downbeats_s: Times


def follow(played: Played, hint_bpm: float | None, model: Path | None = None) -> Followed:
    clock = {"source": "internal", "from": {"input": "drums"}, "model": model}
    settings = {"clock.follow": 1.0} | ({"clock.bpm": hint_bpm} if hint_bpm else {})
    engine = Engine(Profile.model_validate({"clock": clock}), settings=settings)
    events = engine.handle(0.0, Begin())
    columns = (played.times_s.tolist(), played.pitches.tolist(), played.velocities.tolist())
    for time_s, pitch, velocity in zip(*columns, strict=True):
        for data in (message(NOTE_ON, DRUM_CHANNEL, pitch, each) for each in (velocity, 0)):
            events += engine.handle(time_s, Midi(time_s, "drums", data))
    events += engine.handle(time_s + 1, Advance())
    for event in events:
        if isinstance(event, Faulted):
            raise event.error
    beats = [event for event in events if isinstance(event, Beat)]
    beats_s = np.array([beat.time_s for beat in beats])
    return Followed(beats_s, beats_s[[beat.beat_in_bar == 0 for beat in beats]])


def _scores(
    take: Played, random: np.random.Generator, model: Path | None
) -> tuple[dict[str, float], Times]:
    played = take if take.style == CANDOMBE else trials.drifting(take, random)
    miss = 1 + random.uniform(-trials.HINT_ERROR, trials.HINT_ERROR)
    hinted, span_s = follow(played, played.bpm * miss, model), trials.span_s(played)
    beats = trials.match(hinted.beats_s, played.beat_times_s, span_s)
    fixed_s = np.arange(played.times_s[0], span_s[1] + 1, 60 / (played.bpm * miss))
    scores = {
        "fixed clock": trials.match(fixed_s, played.beat_times_s, span_s).f,
        "beat F": beats.f,
        "no hint": trials.f_at_any_level(follow(played, None, model).beats_s, played),
        "downbeat F": trials.match(hinted.downbeats_s, played.beat_times_s[::4], span_s).f,
    }
    if take.beats[-1] > _SHORTEST_FOR_A_CHANGE_BEATS:
        changed = trials.changing_suddenly(take, random)
        found_s = follow(changed, changed.bpm * miss, model).beats_s
        after_s = trials.span_s(changed, trials.change_beat(changed))
        scores["after a change"] = trials.match(found_s, changed.beat_times_s, after_s).f
    return scores, beats.errors_s


def evaluate(takes: Sequence[Played], model: Path | None, seed: int = 0) -> Figures:
    """For all of Groove MIDI and for each style: the mean of each score over its takes."""
    groups: dict[str, list[tuple[dict[str, float], Times]]] = defaultdict(list)
    for number, take in enumerate(takes):
        scored = _scores(take, np.random.default_rng([seed, number]), model)
        for group in [take.style] if take.style == CANDOMBE else [ALL_DRUMMERS, take.style]:
            groups[group].append(scored)
    figures: Figures = {}
    for group, members in sorted(groups.items(), key=lambda item: -len(item[1])):
        figures[group] = {"takes": len(members)}
        for name in max((scores for scores, _ in members), key=len):
            figures[group][name] = fmean(scores[name] for scores, _ in members if name in scores)
        if len(errors_s := np.concatenate([errors_s for _, errors_s in members])):
            figures[group]["error, ms"] = 1000 * float(np.median(errors_s))
    return figures
