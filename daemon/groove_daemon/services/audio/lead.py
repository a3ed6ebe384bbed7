"""A small polyphonic synth: a sawtooth through a resonant low-pass filter, with vibrato.

Each block, it adds up one cycle of each note from sine waves, weighted by the filter's response.
So it cannot alias, and the filter has no state that a fast sweep could upset.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from operator import add
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from groove_daemon.core.midi import BEND, CC, NOTE_OFF, NOTE_ON, PRESSURE, channel_number, kind_of
from groove_models.audio.sampler import gain_of

type Floats = NDArray[np.float32]

MAX_VOICES = 12
_HARMONICS = np.arange(1, 41, dtype=np.float32)
_POINTS = 512  # in a cycle; the table has one more, for reading between the last and the first
_SINES = np.sin(_HARMONICS[:, None] * np.arange(_POINTS + 1) * 2 * np.pi / _POINTS).astype("f4")
_LEVEL = 0.1
_QUICK_S = 0.002  # a time constant, like the next three: for an attack, and for a stolen voice
_RELEASE_S = 0.05
_DECAY_S = 4.0  # towards _SUSTAIN, so that notes under the pedal do not pile up
_GLIDE_S = 0.008  # of controllers, which arrive in steps
_SUSTAIN, _INAUDIBLE = 0.3, 1e-4
_VIBRATO_HZ, _VIBRATO_SEMITONES, _BEND_SEMITONES = 5.5, 0.6, 2.0
_CUTOFF_HZ = (200.0, 12_000.0)

_MODULATION, _VOLUME, _EXPRESSION, _PEDAL, _RESONANCE, _CUTOFF = 1, 7, 11, 64, 71, 74
_AFTERTOUCH, _WHEEL = 128, 129  # kept among the controllers, past the last CC number
ALL_SOUND_OFF, _RESET, _ALL_NOTES_OFF = 120, 121, 123
_AT_REST = {_MODULATION: 0.0, _EXPRESSION: 1.0, _PEDAL: 0.0, _AFTERTOUCH: 0.0, _WHEEL: 0.0}
_INITIAL = _AT_REST | {_VOLUME: 100 / 127, _RESONANCE: 0.4, _CUTOFF: 0.6}


class _Knobs(NamedTuple):
    volume: float
    bend_semitones: float
    vibrato_semitones: float
    cutoff: float
    resonance: float


@dataclass(slots=True)
class _Voice:
    channel: int
    note: int
    gain: float
    knobs: _Knobs  # on their way to the channel's
    held: bool = True
    release_s: float | None = None
    envelope: float = 0.0
    age_s: float = 0.0
    cycles: float = 0.0

    def sound(self) -> tuple[float, float, float, float]:
        """Its pitch in Hz, its level before the envelope, and the filter's cutoff and resonance."""
        volume, bend, vibrato, cutoff, resonance = self.knobs
        wobble = vibrato * math.sin(math.tau * _VIBRATO_HZ * self.age_s)
        decay = _SUSTAIN + (1 - _SUSTAIN) * math.exp(-self.age_s / _DECAY_S)
        pitch_hz = 440 * 2 ** ((self.note - 69 + bend + wobble) / 12)
        return pitch_hz, _LEVEL * self.gain * volume * decay, cutoff, resonance


class Lead:
    """All sixteen channels, counted from 0, which share the voices but not the controllers."""

    def __init__(self, sample_rate_hz: int) -> None:
        self._rate_hz = sample_rate_hz
        self._controllers = [dict(_INITIAL) for _ in range(16)]
        self._targets = [self._knobs(channel) for channel in range(16)]
        self._voices: list[_Voice] = []

    def holds(self, channel: int, note: int) -> bool:
        return any(v.held and (v.channel, v.note) == (channel, note) for v in self._voices)

    def handle(self, message: bytes) -> None:
        kind, channel = kind_of(message), channel_number(message) - 1
        controllers = self._controllers[channel]
        if kind == NOTE_ON and message[2]:
            self._start(channel, message[1], message[2])
        elif kind in (NOTE_OFF, NOTE_ON):
            for voice in self._voices:
                voice.held &= (voice.channel, voice.note) != (channel, message[1])
        elif kind == PRESSURE:
            controllers[_AFTERTOUCH] = message[1] / 127
        elif kind == BEND:
            controllers[_WHEEL] = (message[1] | message[2] << 7) / 8192 - 1
        elif kind == CC and message[1] == _RESET:
            controllers.update(_AT_REST)
        elif kind == CC and message[1] in (ALL_SOUND_OFF, _ALL_NOTES_OFF):
            for voice in self._voices:
                if voice.channel == channel:
                    voice.held = False
                    if message[1] == ALL_SOUND_OFF:
                        voice.release_s = _QUICK_S
        elif kind == CC:
            controllers[message[1]] = message[2] / 127
        self._targets[channel] = self._knobs(channel)
        if controllers[_PEDAL] < 0.5:
            for voice in self._voices:
                if voice.channel == channel and not voice.held:
                    voice.release_s = voice.release_s or _RELEASE_S

    def _start(self, channel: int, note: int, velocity: int) -> None:
        for voice in self._voices:
            if (voice.channel, voice.note) == (channel, note):
                voice.release_s = _QUICK_S
        # A voice that was struck in this same instant has not sounded, so it can simply go.
        self._voices = [v for v in self._voices if v.envelope or v.release_s != _QUICK_S]
        sounding = [voice for voice in self._voices if voice.release_s != _QUICK_S]
        if len(sounding) >= MAX_VOICES:
            min(sounding, key=lambda v: (v.release_s is None, v.held)).release_s = _QUICK_S
        del self._voices[: -2 * MAX_VOICES]  # bounds a block's work under any flood of notes
        self._voices.append(_Voice(channel, note, gain_of(velocity) ** 0.7, self._targets[channel]))

    def _knobs(self, channel: int) -> _Knobs:
        values = self._controllers[channel]
        return _Knobs(
            gain_of(127 * values[_VOLUME] * values[_EXPRESSION]) / gain_of(100),
            _BEND_SEMITONES * values[_WHEEL],
            _VIBRATO_SEMITONES * max(values[_MODULATION], values[_AFTERTOUCH]),
            values[_CUTOFF],
            values[_RESONANCE],
        )

    def add_to(self, mix: Floats) -> None:
        """Add the next `len(mix)` samples, a hundredth of a second at most, to a stereo block.

        Each voice is worked out at the block's two ends, and changes evenly between them.
        """
        count, voices = len(mix), self._voices
        if not (voices and count):
            return
        length_s = count / self._rate_hz
        ramp, powers, quick = _curves(count, self._rate_hz)
        starts, ends, paths, quick_envelopes = [], [], [], []
        for index, voice in enumerate(voices):
            first_hz, first_level, *first_filter = voice.sound()
            first_envelope, goal = voice.envelope, float(not voice.release_s)
            self._advance(voice, goal, length_s)
            last_hz, last_level, *last_filter = voice.sound()
            if voice.release_s == _RELEASE_S:
                first_level, last_level = first_level * first_envelope, last_level * voice.envelope
            elif abs(first_envelope - goal) > _INAUDIBLE or not goal:  # too quick for a line
                quick_envelopes.append((index, goal + (first_envelope - goal) * quick))
            starts.append((first_hz, first_level, *first_filter))
            ends.append((last_hz, last_level, *last_filter))
            paths.append((voice.cycles, first_hz * length_s, (last_hz - first_hz) * length_s / 2))
            voice.cycles = sum(paths[-1]) % 1

        tables = self._weights(*np.array(starts + ends, np.float32).T[..., None]) @ _SINES
        waves = _read(tables.reshape(2, -1), np.array(paths, np.float32) @ powers)
        for index, envelope in quick_envelopes:
            waves[:, index] *= envelope
        first, last = waves.sum(axis=1)
        wave = first + (last - first) * ramp
        mix[:, 0] += wave
        mix[:, 1] += wave
        self._voices = [v for v in voices if not v.release_s or v.envelope > _INAUDIBLE]

    def _advance(self, voice: _Voice, goal: float, length_s: float) -> None:
        voice.age_s += length_s
        left = math.exp(-length_s / (voice.release_s or _QUICK_S))
        voice.envelope = goal + (voice.envelope - goal) * left
        if voice.knobs is not (target := self._targets[voice.channel]):
            left = math.exp(-length_s / _GLIDE_S)
            gaps = [(now - aim) * left for now, aim in zip(voice.knobs, target, strict=True)]
            has_settled = max(map(abs, gaps)) < _INAUDIBLE
            voice.knobs = target if has_settled else _Knobs(*map(add, target, gaps, strict=True))

    def _weights(
        self, pitch_hz: Floats, level: Floats, cutoff: Floats, resonance: Floats
    ) -> Floats:
        """Each harmonic's amplitude: the sawtooth's, times a two-pole low-pass filter's gain."""
        low_hz, high_hz = _CUTOFF_HZ
        partial_hz = pitch_hz * _HARMONICS
        # The cutoff rides on the pitch, so that a closed filter leaves a sine and not silence.
        ratio = partial_hz / (0.7 * pitch_hz + low_hz * (high_hz / low_hz) ** cutoff)
        quality = math.sqrt(0.5) * 6**resonance
        damping = np.sqrt((1 - ratio**2) ** 2 + (ratio / quality) ** 2)
        below_nyquist = np.minimum(np.maximum((0.48 - partial_hz / self._rate_hz) / 0.05, 0), 1)
        return level / quality**0.25 * below_nyquist / (damping * _HARMONICS)


@lru_cache(maxsize=8)
def _curves(count: int, rate_hz: int) -> tuple[Floats, Floats, Floats]:
    """Over a block: a ramp up to 1, its powers 0 to 2 in table points, and a quick decay."""
    samples = np.arange(1, count + 1, dtype=np.float32)
    ramp = samples / np.float32(count)
    powers = _POINTS * np.array([np.ones_like(ramp), ramp, ramp * ramp])
    return ramp, powers, np.exp(samples / (-_QUICK_S * rate_hz))


def _read(tables: Floats, places: Floats) -> Floats:
    """For each end of the block, every voice's table in a row, read at (voices, samples) places."""
    whole = np.floor(places)
    index = whole.astype(np.intp)
    index &= _POINTS - 1
    index += np.arange(0, tables.shape[1], _POINTS + 1)[:, None]
    fraction = places - whole
    waves = np.empty((2, *index.shape), np.float32)
    for table, wave in zip(tables, waves, strict=True):
        (table[1:] - table[:-1]).take(index, out=wave, mode="clip")
        wave *= fraction
        wave += table.take(index, mode="clip")
    return waves
