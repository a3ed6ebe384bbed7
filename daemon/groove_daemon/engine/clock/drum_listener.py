"""Gathers the drums' hits into strokes, and asks the network about each. No note waits for it."""

from collections import deque
from collections.abc import Callable
from pathlib import Path

from groove_daemon.core.events import Midi
from groove_daemon.core.midi import channel_number, is_note_on
from groove_daemon.engine.clock.transport import Transport
from groove_daemon.engine.models import ModelCall
from groove_daemon.engine.part import Part
from groove_daemon.engine.rig import Rig
from groove_daemon.engine.scheduler import Timer
from groove_daemon.profile.fields import Source
from groove_models import modelfile
from groove_models.follower.hits import TOGETHER_S, Hit, Stroke, stroke_of
from groove_models.follower.layout import Answer
from groove_models.follower.listener import Memory, listener_of

# An answer is taken this long after the question, live or offline, so that the two agree.
_ANSWER_S = 0.005
_MOST_WAITING = 64


class DrumListener(Part):
    """The part of following that needs torch, which a profile with no drums is spared."""

    name = "drum listener"
    section: tuple[tuple[Source, ...], Path | None]

    def __init__(self, rig: Rig, section: tuple[tuple[Source, ...], Path | None]) -> None:
        super().__init__(rig, section)
        self._sources, model = section
        self._model = model or modelfile.shipped("follower")
        self._listener = listener_of(self._model)
        self._memory = self._listener.blank
        self._hits: deque[Hit] = deque(maxlen=_MOST_WAITING)
        self._strokes: deque[Stroke] = deque(maxlen=_MOST_WAITING)
        self._gathering: Timer | None = None
        self._collecting: Timer | None = None

    def start(self, previous: DrumListener | None) -> None:
        self._follower = self.rig.part(Transport).follower
        self._follower.listener = self
        same_network = previous and previous._model == self._model
        self._memory = previous._memory if previous and same_network else self._listener.blank

    def stop(self) -> None:
        self._follower.listener = None
        self._cancel()

    def listeners(self) -> list[tuple[Source, Callable[[Midi], None]]]:
        return [(source, self._hear) for source in self._sources]

    def hears(self, event: Midi) -> bool:
        channel = channel_number(event.data)
        return any(source.takes(event.port, channel) for source in self._sources)

    def forget(self) -> None:
        """The next stroke is the first of a phrase."""
        self._memory = self._listener.blank
        self._cancel()

    def _cancel(self) -> None:
        for timer in (self._gathering, self._collecting):
            if timer:
                timer.cancel()
        self._gathering = self._collecting = None
        self._hits.clear()
        self._strokes.clear()

    def _hear(self, event: Midi) -> None:
        rig = self.rig
        if not (is_note_on(event.data) and self._follower.takes_hit()):
            return
        self._hits.append(Hit(event.time_s + rig.early_s.get(event.port, 0.0), *event.data[1:3]))
        if not self._gathering:
            self._gathering = rig.scheduler.at(rig.now_s + TOGETHER_S, self._close_stroke)

    def _close_stroke(self) -> None:
        self._strokes.append(stroke_of(self._hits))
        self._hits.clear()
        self._gathering = None
        if not self._collecting:
            self._ask()

    def _ask(self) -> None:
        rig, stroke = self.rig, self._strokes.popleft()
        arguments = (self._memory, stroke, rig.clock.beats_per_bar)
        job = rig.guard("follower").submit(self._listener.hear, *arguments)
        self._collecting = rig.scheduler.at(rig.now_s + _ANSWER_S, self._collect, stroke, job)

    def _collect(self, stroke: Stroke, job: ModelCall[tuple[Answer, Memory]]) -> None:
        """A late answer is as good as a prompt one, since the stroke carries its own time."""
        rig = self.rig
        if rig.guard("follower").host.hand_off and not job.done:
            self._collecting = rig.scheduler.at(rig.now_s + _ANSWER_S, self._collect, stroke, job)
            return
        self._collecting = None
        if result := job.result():
            answer, self._memory = result
            self._follower.hear(stroke, answer)
        if self._strokes:
            self._ask()
