"""From notes and the clock to the moves of one synth's knobs.

The engine plays through this, and teaching scores through it, so a score is for the messages
that the synth gets. It does no I/O and reads no clock: a subclass gives it both.
"""

from math import inf

from groove_models.middleman.cable import Cable
from groove_models.middleman.features import TICK_S
from groove_models.middleman.knob import HAND_BACK_S, Amounts, Knob
from groove_models.middleman.player import Player

PEDAL_SILENCE_S = 1.5
_GLIDE_STEP_S = 0.00407  # not round, for the reason that TICK_S is not
_LONGEST_SLEEP_S = 0.2503  # while a sweep is ahead, so that a change of tempo cannot make it late


class Follower[SomeKnob: Knob]:
    """Every method is safe on the playing thread."""

    def __init__(self, player: Player, cable: Cable) -> None:
        self.player, self.cable = player, cable
        self.knobs: list[tuple[int, SomeKnob]] = []  # each with its index in the model's values
        self.amounts = Amounts(0.0)
        self.due_s = inf  # when `wake` must be called
        self.values: list[float] = []  # the network's last good ones
        self.hushed = False  # pedals stay up until the next note
        self.in_use = False  # whether a synth is known to be there, to send a sweep to
        self._released = False  # since the last step
        self._stepped_s = -inf
        self._stride_s = _GLIDE_STEP_S

    def set_timer(self) -> None:
        """`due_s` has changed. Call `wake` then, and not at the time that it held before."""

    def position(self, now_s: float) -> tuple[float, float] | None:
        """The song's beat and the beats in a second, or None with no clock."""
        raise NotImplementedError

    def bar_phase(self, now_s: float) -> float | None:
        raise NotImplementedError

    def run_network(self) -> list[float] | None:
        """None means that the last values stand."""
        return self.player.step()

    def set_amounts(self, amounts: Amounts) -> None:
        self.amounts = amounts
        for _, knob in self.knobs:
            knob.set_amounts(amounts)

    def strike(self, now_s: float, pitch: int, velocity: int) -> None:
        """All that a note waits for. The later keys of a chord wait for no step."""
        self.hushed, self.in_use = False, True
        player = self.player
        if not player.features.note_on(now_s, pitch, velocity):
            return
        self._step(now_s)
        if self.amounts.whole and (values := self.values) and not self.cable.jammed(now_s):
            messages = 0
            position = self.position(now_s) if player.placed else None
            for index, knob in self.knobs:
                if knob.placed:
                    knob.aim(now_s, knob.with_place(now_s, values[index], position))
                    self._wake_by(min(knob.sweeps_s, now_s + TICK_S))
                else:
                    knob.aim(now_s, values[index])
                messages += knob.jump()
            self.cable.carry(now_s, messages)
        if self.due_s > now_s + TICK_S:
            self._wake_by(now_s + TICK_S)

    def release(self, now_s: float, pitch: int) -> None:
        features = self.player.features
        features.note_off(now_s, pitch)
        self._released = True
        self._wake_by(features.tick_due_s)

    def stir(self, now_s: float) -> None:
        """Something other than a note may have changed where the knobs should be."""
        if self.due_s > now_s + TICK_S and (self.values or self.player.placed):
            self._wake_by(now_s + _GLIDE_STEP_S)

    def relocate(self, now_s: float) -> None:
        """The clock has started, stopped or jumped."""
        if self.player.placed:
            self._wake_by(now_s)

    def wake(self, now_s: float) -> None:
        """A note moves the next tick and leaves the timer alone, so this may find nothing to do."""
        self.due_s = inf
        features, on_release = self.player.features, False
        if now_s >= features.tick_due_s:
            on_release = self._released
            self._step(now_s)
        due_s = features.tick_due_s
        if self.amounts.whole:
            due_s = min(due_s, self._move_knobs(now_s, on_release))
        self._wake_by(due_s)

    def _wake_by(self, due_s: float) -> None:
        if due_s < self.due_s:
            self.due_s = due_s
            self.set_timer()

    def _step(self, now_s: float) -> None:
        player, self._released = self.player, False
        if player.follows_bar:
            player.features.place(self.bar_phase(now_s))
        player.features.step(now_s)
        if self.amounts.whole:
            self.values = self.run_network() or self.values
            self._stepped_s = now_s

    def _move_knobs(self, now_s: float, on_release: bool) -> float:
        """Returns when they next need moving, were there no tick."""
        features, cable, values = self.player.features, self.cable, self.values
        silent = self.hushed or (
            not features.held and now_s > features.released_s + PEDAL_SILENCE_S
        )
        position = self.position(now_s) if self.player.placed else None
        left_s = max(self._stepped_s + TICK_S - now_s, self._stride_s)
        messages, gliding, due_s = 0, False, inf
        room = not cable.jammed(now_s)
        for index, knob in self.knobs:
            if silent and knob.is_pedal:
                knob.lift(now_s)
            elif knob.placed and (values or position or knob.sent is not None):
                value = values[index] if values else knob.parameter.middle
                knob.aim(now_s, knob.with_place(now_s, value, position))
                if knob.sweeps_s < inf:
                    due_s = min(due_s, knob.sweeps_s, now_s + _LONGEST_SLEEP_S)
            elif values:
                knob.aim(now_s, values[index])
            if room and on_release and knob.parameter.jumps and knob.gliding:
                messages += knob.jump()
            elif room:
                messages += knob.glide(self._stride_s, left_s)
            gliding = gliding or knob.gliding
            if now_s < knob.fade_s + HAND_BACK_S < inf:
                due_s = min(due_s, now_s + TICK_S)
        cable.carry(now_s, messages)
        # A busy cable takes fewer, longer strides.
        self._stride_s = min(max(cable.clear_s - now_s, _GLIDE_STEP_S), TICK_S)
        if gliding:
            return min(due_s, now_s + self._stride_s)
        self._stride_s = _GLIDE_STEP_S
        return due_s
