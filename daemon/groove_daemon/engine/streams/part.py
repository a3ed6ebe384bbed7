"""The streams as a part of the engine: what they hear, and what each control does."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from groove_daemon.core.events import Midi
from groove_daemon.core.grid import STEPS_PER_BEAT
from groove_daemon.core.midi import DRUM_CHANNEL, channel_number, is_note_on
from groove_daemon.core.views.streams import Onsets, StreamsView
from groove_daemon.engine.clock.clock import Change
from groove_daemon.engine.part import Part
from groove_daemon.engine.rig import Rig
from groove_daemon.engine.scheduler import Timer
from groove_daemon.engine.streams.composer import ANSWER_S, Composer
from groove_daemon.engine.streams.corners import Corners
from groove_daemon.engine.streams.hearing import Hearing
from groove_daemon.engine.streams.sequencer import Drum, Roll, Sequencer
from groove_daemon.engine.streams.targets import HeldKeys, driven_by
from groove_daemon.profile.fields import Source
from groove_daemon.profile.streams import STREAMS, StreamsSection
from groove_models import modelfile
from groove_models.streams import grid, swing
from groove_models.streams.grid import Pattern
from groove_models.streams.player import Player, load
from groove_models.streams.request import SILENCE, Knobs, Streams
from groove_models.streams.splits import STREAM_NAMES

_EARLIEST_STEPS = 1  # how far before the clock's 16th the band can sound its step
_ASK_AHEAD_S = ANSWER_S + 0.001
_DENSITIES = [f"streams.density.{number + 1}" for number in range(STREAMS)]
_MUTES = [f"streams.mute.{number + 1}" for number in range(STREAMS)]

_player = modelfile.once_per_file(lambda path: Player(load(path)[0]))


class StreamsPart(Part):
    """The model is asked only when a knob has turned, or its answer is stale for the next step.

    A hit changes what is expected a bar or two later, so one question serves about a bar of them.
    """

    name = "streams"

    def __init__(self, rig: Rig, section: StreamsSection) -> None:
        super().__init__(rig, section)
        player = _player(section.model or modelfile.shipped("streams"))
        self.corners = Corners(rig, section, player)
        self._driven = [driven_by(rig, target, self._is_in_use) for target in section.to]
        self._held_keys = [each for each in self._driven if isinstance(each, HeldKeys)]
        drums = (each.drum for each in self._driven)
        self._sequencer = Sequencer(rig, drums, self._strike, self._roll_at)
        self._composer = Composer(rig, player, self._sequencer.plan)
        self._channel = section.source.channel or DRUM_CHANNEL
        self._last_call: Timer | None = None

    def start(self, previous: StreamsPart | None) -> None:
        rig = self.rig
        self._hearing: Hearing = previous._hearing if previous else Hearing(rig)
        self.context = self._hearing.context
        self._panicked: bool = previous._panicked if previous else False
        self._step: int = previous._step if previous else 0
        held = {each.target.keys: each.pitches for each in previous._held_keys} if previous else {}
        for each in self._held_keys:
            each.pitches = list(held.get(each.target.keys, ()))
        self._composer.adopt(previous._composer.streams if previous else SILENCE)
        self._set_context_mode()
        self.corners.start()
        self._ask()
        self._took_over_s = -math.inf
        if previous and rig.clock.running:
            self._took_over_s = rig.now_s
            self._sequencer.take_over(previous._sequencer)
        rig.band.on_placed = self._sequencer.plan_step
        rig.pulse(self, self._on_step, lead_steps=_EARLIEST_STEPS, lead_s=_ASK_AHEAD_S)

    def stop(self) -> None:
        self.rig.band.on_placed = None
        self._composer.cancel()
        self._sequencer.cancel()
        if self._last_call:
            self._last_call.cancel()
        self._rest()

    def listeners(self) -> list[tuple[Source, Callable[[Midi], None]]]:
        listeners: list[tuple[Source, Callable[[Midi], None]]] = [(self.section.source, self._hear)]
        for each in self._held_keys:
            if keys := each.target.keys:
                listeners += [(keys, each.hear), (keys, self._wake)]
        return listeners

    def on_control(self, name: str, value: Any) -> None:
        match name.split("."):
            case ["panic"]:
                self._panicked = True
                self._rest()
                for each in self._held_keys:
                    each.pitches.clear()
            case ["bypass"] if value:
                self._rest()
            case ["streams", "mute", number] if value:
                self._rest(int(number))
            case ["streams", "density" | "mute", _]:
                pass  # read as each onset sounds
            case ["streams", "microtiming"]:
                self._sequencer.plan()
            case ["streams", "hold" | "overdub"]:
                self._set_context_mode()
                if self.context.hold:
                    self._hearing.expectation.drop_guesses()
                self._ask_in_time()
            case ["streams", "clear"]:
                self._hearing.expectation.clear()
                self._ask()
            case ["streams", "snap", corner]:
                played = np.array(self.context.last_played())
                self.corners.snap(corner, swing.stored(played, self.context.grid))
                self._ask_in_time()
            case ["streams", "undo"]:
                self.corners.undo()
                self._ask_in_time()
            case ["streams", "random", corner]:
                self.corners.randomise(corner)
                self._ask_in_time()
            case ["streams", *_]:
                self._ask_in_time()

    def on_clock(self, change: Change) -> None:
        if change is Change.TEMPO:
            self._sequencer.plan()
        elif change is Change.METRE:
            self._hearing.expectation.drop_guesses()
            self._ask_in_time()
        elif change is Change.JUMP:
            self._hearing.expectation.jumped()
            self._sequencer.jumped()
        else:
            self._sequencer.cancel()
        if change is Change.STOP:
            self._rest()
        elif change is Change.START:
            self._panicked = False
            self._hearing.expectation.drop_guesses()
            for each in self._driven:
                each.rewind()
            # After the first step has been opened, so that the note is not answered at once.
            self.rig.scheduler.at(self.rig.now_s, self._hearing.hear_early_downbeat)

    def scene(self) -> Any:
        held = self.context.held_hits()
        return self.corners.scene() | ({} if held is None else {"held": held})

    def recall(self, scene: Any) -> None:
        self.corners.recall(scene)
        if isinstance(scene, dict) and scene.get("held"):
            self.context.restore(scene["held"])
            self._hearing.expectation.drop_guesses()
        elif not self.context.flattened().hits.any():  # holding nothing would be silent and deaf
            self.rig.set("streams.hold", 0)
        self._ask_in_time()

    def view(self) -> StreamsView:
        controls, streams = self.rig.controls, self._composer.streams
        output = self._shown(np.array(streams[:3], np.float32))
        timed = np.array(streams[:3], np.float32)
        timed[grid.OFFSETS] *= controls["streams.microtiming"]
        onsets, corners = self._shown(timed), self.corners.scene()
        return {
            "a": corners["a"],
            "b": corners["b"],
            "groove": self._shown_groove(),
            "output": output,
            "streams": [
                [each for each in onsets if streams.plays(stream, int(each[0]), controls[density])]
                for stream, density in enumerate(_DENSITIES)
            ],
            "names": STREAM_NAMES[controls["streams.split"]],
            "morph": self._morph(),
            "silent": bool(self._panicked or controls["bypass"]),
            "waiting": self._hearing.waiting,
        }

    def _shown(self, pattern: Pattern) -> Onsets:
        return grid.to_onsets(swing.stored(pattern, self.rig.clock.grid))

    def _shown_groove(self) -> Onsets:
        """A roll shows each of its strokes."""
        rolls, leans = self.context.rolls(), swing.leans(self.rig.clock.grid).tolist()
        onsets = self._shown(np.array(self.context.flattened()))
        onsets = [each for each in onsets if each[0] not in rolls]
        for place, roll in rolls.items():
            onsets += [[place, loud, round(offset + leans[place], 4)] for offset, loud in roll]
        return sorted(onsets, key=lambda each: each[0] + each[2])

    def _hear(self, event: Midi) -> None:
        if is_note_on(event.data):
            self._panicked = False
            self._channel = channel_number(event.data)
            self._hearing.hear(event)

    def _is_in_use(self, pitch: int) -> bool:
        return self._hearing.is_in_use(pitch)

    def _wake(self, event: Midi) -> None:
        self._panicked &= not is_note_on(event.data)

    def _set_context_mode(self) -> None:
        self.context.hold = bool(self.rig.controls["streams.hold"])
        self.context.overdub = bool(self.rig.controls["streams.overdub"])

    def _on_step(self, step: int) -> None:
        rig, hearing = self.rig, self._hearing
        self._step = step
        hearing.advance(step - _EARLIEST_STEPS)
        place = rig.clock.cycle_step(step)
        expected = hearing.expectation
        is_current = self._composer.has_asked(expected.groove(), place, *self._settings())
        listening = rig.controls["streams.follow"] == 1 and expected.is_in_first_bar(step)
        if not (hearing.waiting or listening) and (expected.has_just_filled or not is_current):
            self._ask()
        is_late = rig.clock.beat_at(rig.now_s) * STEPS_PER_BEAT > step - _EARLIEST_STEPS
        if is_late and rig.now_s > self._took_over_s:  # at a take-over, the old streams play on
            self._composer.collect()  # the clock has only just got here: there is no time to wait
        self._sequencer.open(step)

    def _roll_at(self, place: int) -> Roll:
        if self.rig.controls["streams.follow"] < 0.5:
            return ()
        return self.context.rolls().get(self._hearing.expectation.source(place), ())

    def _strike(self, streams: Streams, place: int, drum: Drum, share: float) -> None:
        controls = self.rig.controls
        if self._panicked or controls["bypass"] or self._hearing.waiting:
            return
        velocity = grid.midi_velocity(share * streams.velocities[place])
        for each in self._driven:
            stream = each.target.stream - 1
            sounds = each.drum == drum and not controls[_MUTES[stream]]
            if sounds and streams.plays(stream, place, controls[_DENSITIES[stream]]):
                each.strike(velocity, each.target.channel or self._channel)

    def _rest(self, stream: int | None = None) -> None:
        for each in self._driven:
            if stream in (None, each.target.stream):
                each.rest()

    def _ask_in_time(self) -> None:
        """One question serves every knob that turns before the step ahead."""
        rig = self.rig
        if self._last_call and self._last_call.callback:
            return
        due_s = self._sequencer.next_due_s() - _ASK_AHEAD_S if rig.clock.running else rig.now_s
        due_s = max(due_s, rig.now_s) if due_s < math.inf else rig.now_s
        self._last_call = rig.scheduler.at(due_s, self._ask)

    def _ask(self) -> None:
        corners = self.corners.on(self.rig.clock.grid)
        grooves = np.array([*corners, self._hearing.expectation.groove()])
        self._composer.ask(grooves, *self._settings())

    def _settings(self) -> tuple[Knobs, tuple[int, int]]:
        """The knobs and the seed."""
        controls, clock = self.rig.controls, self.rig.clock
        follow, variation = controls["streams.follow"], controls["streams.variation"]
        knobs = Knobs(
            split=controls["streams.split"],
            morph=self._morph() if follow < 1 else 0.0,
            follow=follow,
            rhythm=controls["streams.rhythm"],
            accent=controls["streams.accent"],
            fill=controls["streams.fill"],
            variation=variation,
            steps=clock.cycle_steps,
            grid=clock.grid,
        )
        passes = (self._step - clock.cycle_step(self._step)) // clock.cycle_steps
        return knobs, (self.rig.seed, passes % 2**32 if variation else 0)

    def _morph(self) -> float:
        """The sweep is a triangle, so that onsets change at an even pace: A, B, and back."""
        controls = self.rig.controls
        phase = self.rig.clock.bar_at(self._step / STEPS_PER_BEAT) / controls["streams.sweep.bars"]
        swept = 1 - abs(1 - 2 * (phase % 1))
        depth = controls["streams.sweep"]
        return (1 - depth) * controls["streams.morph"] + depth * swept
