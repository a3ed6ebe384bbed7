"""A take's bare hits, played through the engine as a DAW would send them, for `evaluate`."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from groove_daemon.core.commands import Advance, Begin, Command, PlayTempoMap, SetControl
from groove_daemon.core.events import Faulted, Midi
from groove_daemon.core.grid import STEPS_PER_BEAT
from groove_daemon.core.midi import DRUM_CHANNEL, NOTE_ON, is_note_on, message
from groove_daemon.engine.engine import Engine
from groove_daemon.profile.groove import PRESETS
from groove_daemon.profile.schema import Profile
from groove_models.datasets.candombe import DRUMS, CandombeTake
from groove_models.feel import kit
from groove_models.feel.strokes import OFFSET, VELOCITY, Strokes

type Played = NDArray[np.float32]

_VELOCITY = 90  # low enough that no accent is clipped
_PAUSE_S = 1.0


class _Daw:
    """A groove at its default settings, and something that plays to it."""

    def __init__(self, **section: Any) -> None:
        groove = {"from": {"input": "daw"}, "to": {"output": "drums"}, **section}
        self._engine = Engine(Profile.model_validate({"groove": groove}))
        self._now_s = 0.0
        self._heard: list[tuple[float, int, int]] = []
        self._handle(0.0, Begin())

    def set(self, name: str, value: Any = 1) -> None:
        self._handle(self._now_s, SetControl(name, value))

    def play(
        self,
        bpm: NDArray[Any],
        positions: NDArray[Any],
        pitches: NDArray[Any],
        velocities: NDArray[Any],
        first_bar: int = 0,
    ) -> Played:
        """(hits, 2): how far each was moved, in 16ths, and its velocity. `bpm` is by step."""
        steps = positions.astype(int)
        steps_s = 60 / STEPS_PER_BEAT / bpm.astype(float)
        starts_s = self._now_s + _PAUSE_S + np.cumsum(steps_s) - steps_s
        times_s = starts_s[steps] + (positions - steps) * steps_s[steps]
        beats = first_bar * 4.0 + np.arange(len(bpm)) / STEPS_PER_BEAT
        tempos = np.stack([starts_s, beats, bpm], 1)[np.diff(bpm, prepend=0) != 0]
        self._handle(starts_s[0], PlayTempoMap(tuple(map(tuple, tempos.tolist())), (), beats[0]))
        self._heard.clear()
        hits = zip(times_s.tolist(), pitches.tolist(), velocities.tolist(), strict=True)
        for time_s, pitch, velocity in sorted(hits):
            for data in (message(NOTE_ON, DRUM_CHANNEL, pitch, each) for each in (velocity, 0)):
                self._handle(time_s, Midi(time_s, "daw", data))
        self._handle(self._now_s + _PAUSE_S, Advance())

        # Each pitch's notes come out in the order that they went in.
        heard = np.array(sorted(self._heard, key=lambda hit: hit[1])).reshape(-1, 3)
        heard = heard[np.lexsort((times_s, pitches)).argsort()]
        late_s = heard[:, 0] - self._engine.lookahead_ms / 1000 - times_s
        return np.stack([late_s / steps_s[steps], heard[:, 2]], 1).astype(np.float32)

    def _handle(self, time_s: float, command: Command) -> None:
        self._now_s = max(time_s, self._now_s)
        for event in self._engine.handle(self._now_s, command):
            if isinstance(event, Faulted):
                raise event.error
            if isinstance(event, Midi) and is_note_on(event.data):
                self._heard.append((event.time_s, event.data[1], event.data[2]))


class Rehearsal:
    """Candombe, with this model."""

    def __init__(self, model: Path) -> None:
        self._daw = _Daw(drums="paper", model=model)

    def play(self, take: CandombeTake, variation: float, first_bar: int) -> Played:
        """(steps, drums, 2): offsets in 16ths, and gains on velocity."""
        self._daw.set("groove.variation", variation)
        steps, drums = take.hits.T.nonzero()
        pitches = np.array([PRESETS["paper"][drum][0] for drum in DRUMS])[drums]
        flat = np.full(len(steps), _VELOCITY)
        played = np.zeros((len(take.bpm), len(DRUMS), 2), np.float32)
        played[steps, drums] = self._daw.play(take.bpm, steps, pitches, flat, first_bar)
        played[..., VELOCITY] /= _VELOCITY
        return played


class KitRehearsal:
    """The kit feels, with this network."""

    def __init__(self, network: Path) -> None:
        self._daw = _Daw(model=network)
        self._daw.set("groove.variation", 0.0)

    def play(self, strokes: Strokes, feel: str | Strokes) -> Played:
        """A feel that is given as strokes is played to the groove, and taught as on stage."""
        if isinstance(feel, str):
            self._daw.set("groove.feel", feel)
        else:
            self._daw.set("groove.feel", "own")
            velocities = np.rint(127 * feel.played[:, VELOCITY]).astype(int)
            self._play(feel, feel.steps + feel.played[:, OFFSET], velocities)
            self._daw.set("groove.learn")
        return self._play(strokes, strokes.steps, np.full(len(strokes), _VELOCITY))

    def _play(self, strokes: Strokes, positions: NDArray[Any], velocities: NDArray[Any]) -> Played:
        pitches = np.array([drum.pitches[0] for drum in kit.DRUMS])[strokes.drums]
        bpm = np.full(strokes.steps[-1] + 1, strokes.bpm)
        return self._daw.play(bpm, positions, pitches, velocities)
