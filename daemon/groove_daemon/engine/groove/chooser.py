"""Which feel is playing: `groove.feel`, `groove.learn`, and the learned feel that is saved."""

from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from groove_daemon.core.grid import STEPS_PER_BEAT
from groove_daemon.engine.groove.library import Library
from groove_daemon.engine.models import ModelCall
from groove_daemon.engine.rig import Rig
from groove_daemon.engine.scheduler import Timer
from groove_daemon.profile.groove import GrooveSection
from groove_models.feel import lesson
from groove_models.feel.names import CANDOMBE, LEARNED, OWN, SHIPPED
from groove_models.feel.playing import Feel
from groove_models.feel.strokes import Strokes

CONTROL = "groove.feel"
SAVED_AS = "groove-feel"

# Each hit's place as the feel counts, its drum and its velocity.
type Played = deque[tuple[float, int, int]]

_LEARNED_BARS, _MOST_PLAYED = 8, 1024
_TAUGHT_IN_S = 0.1  # the feel is taken this long after it is asked for, live or offline


class Chooser:
    """`on_change` is given each feel as it comes into force."""

    def __init__(self, rig: Rig, section: GrooveSection, on_change: Callable[[Feel], None]) -> None:
        self._rig, self._section, self._on_change = rig, section, on_change
        self._library = Library(section.model, rig.seed, rig.is_live)
        self.name = section.feel
        self.feel = self._library.own or self._library.shipped(self.name)
        self.message = ""
        self.played: Played = deque(maxlen=_MOST_PLAYED)
        self._learned: Feel | None = None
        self._learned_from: Any = None  # the saved strokes that it was taught from
        self._timer: Timer | None = None

    def start(self, previous: Chooser | None) -> None:
        """The profile's `model` plays, or the feel learned over it, unless the control is set."""
        rig, saved = self._rig, self._saved()
        self.message = ""
        if previous:
            self.played = previous.played
            if saved.get("strokes") is previous._learned_from:
                self._learned, self._learned_from = previous._learned, previous._learned_from
        if saved.get("strokes") is not self._learned_from:
            self._learned = self._learned_from = None
            self._timer = rig.scheduler.at(rig.now_s, self._restore)
        new_model = previous and previous._section.model != self._section.model
        if new_model or CONTROL not in rig.given:
            still_chosen = saved.get("chosen_over") == self._model_name()
            rig.report(CONTROL, LEARNED if still_chosen else self._section.feel)
        self.name = self._section.feel
        self._play(rig.controls[CONTROL])

    def stop(self) -> None:
        if self._timer:
            self._timer.cancel()

    def choices(self) -> list[str]:
        return [*SHIPPED, *(name for name in (OWN, LEARNED) if self._named(name))]

    def choose(self, name: str) -> None:
        self._play(name)
        saved = self._saved()
        chosen_over = self._model_name() if self._rig.controls[CONTROL] == LEARNED else None
        if saved and saved.get("chosen_over") != chosen_over:
            self._rig.save(SAVED_AS, saved | {"chosen_over": chosen_over})

    def learn(self, bar_steps: int) -> None:
        """From the eight bars that end with the last hit, however long ago that was."""
        clock = self._rig.clock
        positions, drums, velocities = np.array(self.played).reshape(-1, 3).T
        recent = positions > positions.max(initial=-np.inf) - _LEARNED_BARS * bar_steps + 0.5
        hits = (positions[recent], drums[recent].astype(int), velocities[recent].astype(int))
        pulse_bpm = clock.bpm * STEPS_PER_BEAT / clock.grid.pulse_steps
        try:
            strokes = lesson.checked(Strokes.of(*hits, pulse_bpm, clock.grid))
        except ValueError as lack:
            self.message = f"Nothing was learned: what was just played {lack}."
            self._rig.warn("groove learn", self.message[0].lower() + self.message[1:-1])
            return
        self.message = "Learning the feel."
        self._teach(lesson.to_json(strokes), newly=True)

    def _restore(self) -> None:
        if strokes := self._saved().get("strokes"):
            self._teach(strokes, newly=False)

    def _teach(self, strokes: Any, newly: bool) -> None:
        """It is taught from what is saved, so that it is the same feel after a restart."""
        self.stop()
        rig, library = self._rig, self._library
        job = rig.guard("feel").submit(lambda: library.teach(lesson.from_json(strokes)))
        self._timer = rig.scheduler.at(rig.now_s + _TAUGHT_IN_S, self._adopt, job, strokes, newly)

    def _adopt(self, job: ModelCall[Feel], strokes: Any, newly: bool) -> None:
        rig = self._rig
        if rig.is_live and not job.done:
            self._timer = rig.scheduler.at(
                rig.now_s + _TAUGHT_IN_S, self._adopt, job, strokes, newly
            )
        elif feel := job.result():
            self._learned, self._learned_from = feel, strokes
            if newly:
                self.message = f"{feel.about}."
                rig.save(SAVED_AS, {"strokes": strokes, "chosen_over": self._model_name()})
                rig.report(CONTROL, LEARNED)
            self._play(rig.controls[CONTROL])
        else:
            self.message = "The learned feel could not be used."
            rig.report(CONTROL, self.name)

    def _play(self, name: str) -> None:
        rig = self._rig
        if self._named(name):
            self.name = name
        elif not (name == LEARNED and self._saved()):  # a saved one is on its way
            lack = "no feel has been learned" if name == LEARNED else "`model` names no file"
            rig.warn("groove feel", f"{CONTROL} cannot be {name}: {lack}")
            rig.report(CONTROL, self.name)
        self.feel = self._named(self.name) or self._library.shipped(CANDOMBE)
        self._on_change(self.feel)

    def _named(self, name: str) -> Feel | None:
        if name in SHIPPED:
            return self._library.shipped(name)
        return self._learned if name == LEARNED else self._library.own

    def _model_name(self) -> str:
        """Without its folder, which may move."""
        model = self._section.model or CANDOMBE
        return model if isinstance(model, str) else model.name

    def _saved(self) -> dict[str, Any]:
        saved = self._rig.saved.get(SAVED_AS)
        return saved if isinstance(saved, dict) and saved.get("strokes") else {}
