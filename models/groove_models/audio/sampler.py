"""Timed hits, played through a set of one-shot sounds."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Audio = NDArray[np.float32]
Sounds = Mapping[str, Sequence[Audio]]  # each instrument's takes, from soft to loud

_CHOKE_S = 0.01


class Strike(NamedTuple):
    time_s: float
    instrument: str
    velocity: int  # MIDI, 1 to 127


def gain_of(velocity: float) -> float:
    """The amplitude that General MIDI gives a velocity: 40 log10(v / 127) decibels."""
    return (velocity / 127) ** 2


def velocity_of(gain: float) -> int:
    return int(np.clip(round(127 * max(gain, 0.0) ** 0.5), 1, 127))


def add(mix: Audio, sound: Audio, start: int, gain: float = 1.0) -> None:
    """Add the part of `sound` that falls inside `mix` when it begins at sample `start`."""
    first, last = max(start, 0), min(start + len(sound), len(mix))
    if first < last:
        mix[first:last] += gain * sound[first - start : last - start]


def faded(sound: Audio, length: int, fade: int) -> Audio:
    """The first `length` samples, of which the last `fade` fall to silence."""
    cut = sound[:length].copy()
    if fade := min(fade, len(cut)):
        cut.T[..., -fade:] *= np.linspace(1, 0, fade, dtype=np.float32)
    return cut


def render(
    strikes: Iterable[Strike],
    sounds: Sounds,
    sample_rate_hz: int,
    length_s: float,
    *,
    chokes: Sequence[str] = ("hat_closed", "hat_open"),
    rng: np.random.Generator | None = None,
) -> Audio:
    """Mix mono strikes. Nothing limits the sum, so it may pass full scale.

    Velocity sets the level and picks the take; with `rng` the take is random. The instruments in
    `chokes` silence one another, as the strokes of one hi-hat (or of one mouth) do.
    """
    mix = np.zeros(round(length_s * sample_rate_hz), np.float32)
    fade = round(_CHOKE_S * sample_rate_hz)
    peaks = {name: [np.abs(take).max() for take in takes] for name, takes in sounds.items()}
    next_choke = len(mix)
    for time_s, instrument, velocity in sorted(strikes, reverse=True):
        takes, start = sounds[instrument], round(time_s * sample_rate_hz)
        index = int(rng.integers(len(takes))) if rng else velocity * len(takes) // 128
        sound = takes[index]
        if instrument in chokes:
            if start < next_choke < min(start + len(sound), len(mix)):
                sound = faded(sound, next_choke - start + fade, fade)
            next_choke = start
        # A soft take lends its tone only: its own low level would count the velocity twice.
        levelled = float(max(peaks[instrument]) / np.maximum(peaks[instrument][index], 1e-9))
        add(mix, sound, start, levelled * gain_of(velocity))
    return mix
