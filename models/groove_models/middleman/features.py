"""What the network is told about the playing, and when it is stepped.

Teaching and playing both use this code. It is on a note's path, so it is plain Python that
writes into one buffer, which the network's input tensor shares. Every input stays near -1 to 1.
"""

from array import array
from collections import deque
from enum import Enum
from math import cos, exp, inf, log, sin, tau
from struct import Struct
from typing import Any

# No span here is round. Sequenced notes fall on round times, and a tie with one would be broken
# by rounding error, differently at each run.
TICK_S = 0.0250173  # between steps, counted from the last one
CHORD_S = 0.0121  # keys struck this soon after a stepped one share its step
REST_S = 4.0007  # ticks stop after this much silence
LEAD_IN_STEPS = 16  # of silence, before the first note of a performance


class Stepping(Enum):
    """When a model is stepped, apart from at its notes and ticks. Its file names one of these.

    A release is stepped a moment later and not at once, so that a note which follows it
    directly, as in legato, takes that step over and waits for no second one.
    """

    TICKS = inf, REST_S  # as the models of release 0.1.0 were taught
    RELEASES = 0.00203, REST_S
    PER_NOTE = 0.00203, 0.1503  # an MPE channel has no use for values long after its note
    NEVER = inf, 0.0  # for a model of which nothing follows the notes

    def __init__(self, after_release_s: float, until_silent_s: float) -> None:
        self.after_release_s, self.until_silent_s = after_release_s, until_silent_s


_PHRASE_GAP_S = 0.6071
_TOGETHER_S = 0.0403  # a hand's chord is spread over about this long
_LEGATO_S = 0.0057
_ONE_S, _TWO_S = 0.9937, 1.9937
_LOWEST_KEY, _KEY_COUNT = 21, 88

_AT_STRIKE = (
    *("velocity", "pitch", "interval", "leap", "direction", "previous velocity"),
    *("spacing", "rate", "gap", "legato", "recent pitch", "recent velocity", "place in phrase"),
    *("new pitch class", "new bass"),
)
_AT_RELEASE = ("length", "log length", "recent length")
_AT_STEP = (
    *("gate", "gated velocity", "strike", "release", "keys down", "top", "bass"),
    *("dissonance", "major or minor", "attack", "age", "long age", "hold", "gated hold"),
    *("fade", "silence", "phrase time", "burst", "density", "notes in 1 s", "notes in 2 s"),
    *("gliding pitch", "gliding velocity", "gliding gate"),
)
_IN_BAR = ("bar ramp", "bar sin", "bar cos", "half sin", "half cos", "beat sin", "beat cos")
NAMES = (
    "one",
    *_AT_STRIKE,
    *_AT_RELEASE,
    *_AT_STEP,
    *_IN_BAR,
    *(f"pitch class {number}" for number in range(12)),
    *(f"key {_LOWEST_KEY + number}" for number in range(_KEY_COUNT)),
)
COLUMN = {name: column for column, name in enumerate(NAMES)}
BAR = range(COLUMN[_IN_BAR[0]], COLUMN[_IN_BAR[-1]] + 1)
PITCH_CLASSES = range(BAR.stop, BAR.stop + 12)
KEYS = range(PITCH_CLASSES.stop, len(NAMES))

_FLOAT_BYTES = 4
_write_strike, _write_release, _write_step, _write_bar = (
    Struct(f"{len(names)}f").pack_into for names in (_AT_STRIKE, _AT_RELEASE, _AT_STEP, _IN_BAR)
)
_STRIKE_AT, _RELEASE_AT, _STEP_AT, _BAR_AT = (
    COLUMN[names[0]] * _FLOAT_BYTES for names in (_AT_STRIKE, _AT_RELEASE, _AT_STEP, _IN_BAR)
)
_FIRST_CLASS, _KEY_ZERO = PITCH_CLASSES.start, KEYS.start - _LOWEST_KEY
_HIGHEST_KEY = _LOWEST_KEY + _KEY_COUNT - 1


def _harmony(classes: int) -> tuple[float, float]:
    """Dissonance, and major (1) or minor (-1), for a set of pitch classes given as 12 bits."""
    twice = classes | classes << 12
    semitones, tones, tritones = ((classes & twice >> step).bit_count() for step in (1, 2, 6))
    fifths = classes & twice >> 7
    major, minor = bool(fifths & twice >> 4), bool(fifths & twice >> 3)
    return min(1.0, semitones / 2 + tones / 4 + tritones / 6), float(major - minor)


_HARMONY = [_harmony(classes) for classes in range(1 << 12)]


class Features:
    """Call `step` when `note_on` says so, and at `tick_due_s`. Safe on the playing thread."""

    def __init__(self, values: array[float] | memoryview[Any], stepping: Stepping) -> None:
        self.stepping = stepping
        self.values = values  # 32-bit zeros, one for each of NAMES
        self.values[0] = 1.0
        self.held: dict[int, float] = {}  # pitch: when it was struck
        self.tick_due_s = inf
        self.released_s = -inf  # when a key was last let go
        self._struck_s = self._stepped_s = self._chord_s = self._phrase_s = -inf
        self._last_second: deque[float] = deque(maxlen=32)
        self._last_two: deque[float] = deque(maxlen=64)
        self._class_heard_s = [-inf] * 12
        self._key = self._top = self._bass = 60
        self._phrase_notes = self._strikes = self._releases = 0
        self._spacing_s = 0.5
        self._pitch = self._velocity = self._burst = self._density = 0.0
        self._recent_pitch = self._recent_velocity = self._recent_length = 0.0
        self._gliding_pitch = self._gliding_velocity = self._gliding_gate = 0.0
        self._harmony = (0.0, 0.0)
        self._keys_changed = False
        self.step(0.0)  # the look of a long silence
        self._stepped_s = -inf

    def note_on(self, time_s: float, key: int, midi_velocity: int) -> bool:
        """Whether this key needs a step of its own. The next tick sees the rest of a chord."""
        values, held = self.values, self.held
        pitch, velocity = (key - 60) / 24, midi_velocity / 64 - 1
        gap_s = 0.0 if held else time_s - self.released_s
        if time_s - self._struck_s > _TOGETHER_S:
            self._spacing_s = min(time_s - self._struck_s, REST_S)
        if gap_s > _PHRASE_GAP_S:
            self._phrase_s, self._phrase_notes = time_s, 0
        if self._struck_s == -inf:
            self._key, self._recent_pitch, self._recent_velocity = key, pitch, velocity
        interval = max(-2.0, min(2.0, (key - self._key) / 12))
        self._recent_pitch += (pitch - self._recent_pitch) / 4
        self._recent_velocity += (velocity - self._recent_velocity) / 4
        _write_strike(
            values,
            _STRIKE_AT,
            velocity,
            pitch,
            interval,
            abs(interval),
            (interval > 0) - (interval < 0),
            self._velocity,
            log(self._spacing_s / 0.3) / 2,
            0.15 / max(self._spacing_s, 0.075),
            1 - 0.15 / (0.15 + gap_s),
            gap_s < _LEGATO_S,
            self._recent_pitch,
            self._recent_velocity,
            self._phrase_notes / (self._phrase_notes + 8),
            1 - 1 / (1 + time_s - self._class_heard_s[key % 12]),
            key < self._bass + 3 and (key - self._bass) % 12 != 0,
        )
        values[_FIRST_CLASS + self._key % 12] = 0.0
        values[_FIRST_CLASS + key % 12] = 1.0
        if _LOWEST_KEY <= key <= _HIGHEST_KEY:
            values[_KEY_ZERO + key] = midi_velocity / 127
        held[key] = self._struck_s = self._class_heard_s[key % 12] = time_s
        self._key, self._pitch, self._velocity = key, pitch, velocity
        self._last_second.append(time_s)
        self._last_two.append(time_s)
        self._phrase_notes += 1
        self._strikes += 1
        self._keys_changed = True
        if time_s - self._chord_s < CHORD_S:
            return False
        self._chord_s = time_s
        return True

    def note_off(self, time_s: float, key: int) -> None:
        if (struck_s := self.held.pop(key, None)) is None:
            return
        length_s = max(0.02, min(time_s - struck_s, REST_S))
        log_length = log(length_s / 0.3) / 2
        self._recent_length += (log_length - self._recent_length) / 4
        _write_release(self.values, _RELEASE_AT, length_s / 2, log_length, self._recent_length)
        if _LOWEST_KEY <= key <= _HIGHEST_KEY:
            self.values[_KEY_ZERO + key] = 0.0
        self.released_s = time_s
        self.tick_due_s = min(self.tick_due_s, time_s + self.stepping.after_release_s)
        self._releases += 1
        self._keys_changed = True

    def place(self, bar_phase: float | None) -> None:
        """Say where in the bar the next step falls, from 0 to 1, or None with no clock.

        Only models from release 0.1.0 read this. Later ones keep what repeats in a phrase.
        """
        waves: tuple[float, ...] = (0,) * len(BAR)
        if bar_phase is not None:
            bar, half, beat = tau * bar_phase, 2 * tau * bar_phase, 4 * tau * bar_phase
            waves = (
                2 * bar_phase - 1,
                sin(bar),
                cos(bar),
                sin(half),
                cos(half),
                sin(beat),
                cos(beat),
            )
        _write_bar(self.values, _BAR_AT, *waves)

    def step(self, time_s: float) -> None:
        """Bring `values` up to this instant, and set `tick_due_s`."""
        held = self.held
        if held and self._keys_changed:
            self._top, self._bass, classes = max(held), min(held), 0
            for key in held:
                classes |= 1 << key % 12
            self._harmony = _HARMONY[classes]
        age_s = min(time_s - self._struck_s, 2 * REST_S)
        if held:
            gate, silent_s, hold_s = 1.0, 0.0, age_s
        else:
            gate, silent_s = 0.0, min(time_s - self.released_s, 2 * REST_S)
            hold_s = age_s - silent_s
        slow = exp(min(self._stepped_s - time_s, 0.0) / 2)
        fast = slow**5  # 0.4 s
        self._burst = self._burst * fast + self._strikes
        self._density = self._density * slow + self._strikes
        self._gliding_pitch += (self._pitch - self._gliding_pitch) * (1 - fast)
        self._gliding_velocity += (self._velocity - self._gliding_velocity) * (1 - fast)
        self._gliding_gate += (gate - self._gliding_gate) * (1 - fast)
        last_second, last_two = self._last_second, self._last_two
        while last_second and last_second[0] <= time_s - _ONE_S:
            last_second.popleft()
        while last_two and last_two[0] <= time_s - _TWO_S:
            last_two.popleft()
        hold = min(hold_s / 2, 1.0)
        _write_step(
            self.values,
            _STEP_AT,
            gate,
            gate * (self._velocity + 1) / 2,
            self._strikes > 0,
            self._releases > 0,
            min(len(held), 10) / 4,
            (self._top - 60) / 24,
            (self._bass - 60) / 24,
            *self._harmony,
            exp(-age_s / 0.12),
            exp(-age_s / 0.6),
            age_s / REST_S,
            hold,
            gate * hold,
            exp(-silent_s / 0.2),
            silent_s / REST_S,
            min((time_s - self._phrase_s) / 8, 2.0),
            min(self._burst / 6, 3.0),
            min(self._density / 20, 3.0),
            len(last_second) / 10,
            len(last_two) / 20,
            self._gliding_pitch,
            self._gliding_velocity,
            self._gliding_gate,
        )
        self._stepped_s, self._strikes, self._releases, self._keys_changed = time_s, 0, 0, False
        self.tick_due_s = time_s + TICK_S if silent_s < self.stepping.until_silent_s else inf
