"""From performances to a model, with an honest verdict for each parameter.

`causes` says what each parameter seems to follow. What follows the notes is trained, and then the
whole model plays the lesson's notes, and is scored on what it sends in the held-out stretches.
A parameter that fails that trial is replayed from the song's position, or else left alone.
"""

import logging
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from groove_models.middleman import causes, network, report, trial
from groove_models.middleman.features import Stepping
from groove_models.middleman.lesson import Lesson
from groove_models.middleman.material import MOST_STEPS, Material, NotesPart, Subject
from groove_models.middleman.parameter_lstm import merged
from groove_models.middleman.parameters import Parameter
from groove_models.middleman.place import Place
from groove_models.middleman.player import compiled_step
from groove_models.middleman.report import Result, r_squared
from groove_models.middleman.team import FINISHING, Team
from groove_models.middleman.trial import Trial

type Progress = Callable[[float, str], None]  # the part done, from 0 to 1, and the parameter's name

QUICK_S = 2  # for a short take on stage, whose player expects to play on at once

_LARGEST_TEAM = 6
_LEARNERS_IN_ALL = 12  # a note waits for every one; each parameter still gets one

# A time limit also limits the playing that is read and scored, to about a tenth of it each.
_STEPS_READ_PER_S, _FEWEST_STEPS_READ = 8000, 8000
_SCORED_S_PER_S, _LEAST_SCORED_S, _MOST_SCORED_S = 15, 40, 400
_SCORING = 0.1

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Taught:
    network: network.Network
    results: list[Result]

    def save(self, path: Path, picture: Path | None, about: dict[str, Any]) -> None:
        scores = [result.summary for result in self.results]
        network.save(self.network, path, about | {"held_out": scores})
        if picture:
            report.plot(self.results, picture)


class _ProgressLines:
    def __init__(self) -> None:
        self._shown_s = -math.inf

    def __call__(self, done: float, name: str) -> None:
        if time.monotonic() >= self._shown_s + 1:
            self._shown_s = time.monotonic()
            log.info("teaching %s: %d%%", name, 100 * done)


class _Attempt:
    """One parameter, as it stands at each stage of the teaching."""

    def __init__(self, subject: Subject, parameter: Parameter) -> None:
        self.subject, self.causes = subject, causes.find(subject, parameter)
        self.parameter, self.place = parameter, Place()
        self.team: Team | None = None
        if not self.causes.notes:
            self._leave_out_notes(self.causes.phrase_beats, final=False)

    def train(self, size: int, deadline_s: float, progress: Callable[[float], None]) -> None:
        part = NotesPart(self.subject, self.causes.place, self.causes.survey)
        self.parameter = replace(self.parameter, middle=float(np.clip(np.nanmean(part.seen), 0, 1)))
        self.team = Team(part, self.parameter)
        self.team.build(size, deadline_s, progress)
        self._fit_sweep(final=False)

    def judge(self, tried: Trial) -> None:
        """Keep what passed its trial, and replay or mute the rest."""
        self._trial, phrase_beats = tried, self.causes.phrase_beats
        self._score = self._held_out_score(tried) if self.team or phrase_beats else None
        # A lone clip can be replayed exactly wherever the song is, which beats a rough guess.
        lone_clip = len(self.subject.loops) == 1 and not self.parameter.destination.holds_notes
        least = report.FOLLOWS_WELL if lone_clip else report.least_score(self.parameter)
        if self._score is None or self._score < least:
            self.team, phrase_beats = None, 0.0
        if not self.team:
            self._leave_out_notes(phrase_beats, final=True)
        if self.team or phrase_beats:
            return
        # A bend that is only replayed would put other notes out of tune.
        muted = not self.place or self.parameter.destination.kind == "bend"
        self.parameter = replace(self.parameter, muted=muted)
        if self.place:
            self._score, sent = None, self.parameter.middle + self.place.at(tried.beats)
            self._trial = replace(tried, sent=sent, held_out=np.zeros(len(sent), bool))

    def finish(self, deadline_s: float) -> None:
        if not self.team:
            return
        self.team.finish(deadline_s)
        self._fit_sweep(final=True)
        subject, parameter = self.subject, self.parameter
        if not subject.cells.is_song:
            self.place = Place(self.place.phrase)
        if causes.can_be_completed(subject, parameter):
            from_notes = self.team.predict()
            # The held-out fifth may have missed the places where the curve goes its own way.
            if (self._score or 0) < report.FOLLOWS_WELL or causes.misses_much(
                subject, from_notes, self.place
            ):
                self.place = causes.with_the_rest(subject, from_notes, self.place)

    def result(self) -> Result:
        part, bar_beats = self.team and self.team.part, self.subject.cells.bar_beats
        clip = self.subject.loops[-1].name if self.subject.loops else None
        chosen, varied = (part.survey.chosen, list(part.safe)) if part else ([], [])
        return Result(
            self.parameter, self.place, bar_beats, clip, self._score, chosen, varied, self._trial
        )

    def _fit_sweep(self, *, final: bool) -> None:
        """The network knows the accents better than the survey did, and leaves a cleaner sweep."""
        if self.team and self.causes.place:
            from_notes, phrase_beats = self.team.predict(), self.causes.phrase_beats
            self.place = causes.under_notes(self.subject, from_notes, phrase_beats, final=final)

    def _leave_out_notes(self, phrase_beats: float, *, final: bool) -> None:
        middle = float(np.nanquantile(self.subject.seen, 0.5, method="nearest"))
        self.parameter = replace(self.parameter, middle=middle, follows_notes=False)
        self.place = Place()
        if causes.can_have_place(self.subject, self.parameter):
            self.place = causes.without_notes(self.subject, middle, phrase_beats, final=final)

    def _held_out_score(self, tried: Trial) -> float:
        """R² against the best guess that predicts nothing: a still knob, or the replayed sweep."""
        held_out, subject, cells = tried.held_out, self.subject, self.subject.cells
        guesses: list[Any] = [np.nanmean(subject.seen), np.nanmedian(subject.seen)]
        if self.place and not self.causes.phrase_beats:
            guesses.append(cells.outline(cells.values, cells.among_notes).at(tried.beats[held_out]))
        recorded, sent = tried.recorded[held_out], tried.sent[held_out]
        return min(r_squared(recorded, sent, guess) for guess in guesses)


def teach(
    lesson: Lesson, *, seconds: float = math.inf, seed: int = 0, progress: Progress | None = None
) -> Taught:
    """The same lesson and seed give the same model, unless it must be done within `seconds`."""
    torch.set_num_threads(1)  # these networks are too small to share out
    end_s, show = time.monotonic() + seconds, progress or _ProgressLines()
    most_steps = np.clip(seconds * _STEPS_READ_PER_S, _FEWEST_STEPS_READ, MOST_STEPS)
    material = Material(lesson.performances, int(most_steps))
    attempts = []
    for index, parameter in enumerate(lesson.parameters):
        show(0.0, parameter.name)
        attempts.append(_Attempt(Subject(material, index, parameter.name), parameter))

    trained = [attempt for attempt in attempts if attempt.causes.notes]
    size = max(1, min(_LARGEST_TEAM, _LEARNERS_IN_ALL // max(len(trained), 1)))
    trained_by_s = end_s - (FINISHING + _SCORING) * min(seconds, 1e9)
    for number, attempt in enumerate(trained):

        def moved(done: float, number: int = number, name: str = attempt.parameter.name) -> None:
            show((1 - FINISHING) * (number + done) / len(trained), name)

        torch.manual_seed(seed % 2**63)
        attempt.train(size, _share_of(trained_by_s, len(trained) - number), moved)

    stepping = lesson.performances[0].stepping
    scored_s = float(np.clip(seconds * _SCORED_S_PER_S, _LEAST_SCORED_S, _MOST_SCORED_S))
    trials = trial.run(_network(attempts, stepping), [each.subject for each in attempts], scored_s)
    for attempt, tried in zip(attempts, trials, strict=True):
        attempt.judge(tried)
    for number, attempt in enumerate(trained):
        attempt.finish(_share_of(end_s, len(trained) - number))
    return Taught(_network(attempts, stepping), [attempt.result() for attempt in attempts])


def warm_up() -> None:
    """Do now what the first teaching in a process would otherwise wait for."""
    compiled_step()


def _share_of(end_s: float, count: int) -> float:
    """When the first of `count` jobs must end, if they share the time until `end_s`."""
    now_s = time.monotonic()
    return now_s + (end_s - now_s) / count


def _network(attempts: Sequence[_Attempt], stepping: Stepping) -> network.Network:
    return merged(
        [attempt.parameter for attempt in attempts],
        [attempt.team.learners if attempt.team else [] for attempt in attempts],
        [attempt.place for attempt in attempts],
        stepping,
    )
