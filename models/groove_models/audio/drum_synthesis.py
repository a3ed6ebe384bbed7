"""Random drum sounds and random variants of real ones. Ten kits alone teach a model ten kits."""

from collections.abc import Sequence

import numpy as np
import soxr
from scipy import signal

from groove_models.audio.sampler import Audio, faded

RATE_HZ = 44_100
_LONGEST_S = 1.2
_PITCH_HZ = {
    "kick": (38, 85),
    "snare": (150, 330),
    "tom_low": (75, 115),
    "tom_mid": (100, 165),
    "tom_high": (135, 230),
}
_METAL_DECAY_S = {
    "hat_closed": (0.008, 0.045),
    "hat_open": (0.08, 0.3),
    "crash": (0.35, 0.9),
    "ride": (0.3, 0.9),
}
_MEMBRANE_MODES = np.array([1, 1.59, 2.14, 2.3, 2.65])


def between(rng: np.random.Generator, low: float, high: float) -> float:
    """Uniform in the logarithm, as pitch, time and level are heard."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def pick[Item](rng: np.random.Generator, items: Sequence[Item]) -> Item:
    return items[int(rng.integers(len(items)))]


def filtered(sound: Audio, kind: str, edge_hz: float, order: int = 2) -> Audio:
    sections = signal.butter(order, edge_hz, kind, fs=RATE_HZ, output="sos")
    return signal.sosfilt(sections, sound).astype(np.float32)


def noise(rng: np.random.Generator, length: int, low_hz: float, high_hz: float) -> Audio:
    white = rng.standard_normal(length, np.float32)
    return _peaking(filtered(filtered(white, "highpass", low_hz), "lowpass", high_hz, 1))


def in_room(rng: np.random.Generator, sound: Audio) -> Audio:
    decay_s = between(rng, 0.015, 0.12)
    time_s = np.arange(round(5 * decay_s * RATE_HZ), dtype=np.float32) / RATE_HZ
    response = noise(rng, len(time_s), 60, between(rng, 1500, 12_000)) * np.exp(-time_s / decay_s)
    response[: round(rng.uniform(0.001, 0.012) * RATE_HZ)] = 0
    response *= between(rng, 0.08, 0.8) / np.linalg.norm(response)
    response[0] = 1
    return signal.oaconvolve(sound, response)[: len(sound)].astype(np.float32)


def transposed(sound: Audio, ratio: float) -> Audio:
    return soxr.resample(sound, RATE_HZ * ratio, RATE_HZ, "LQ")


def synthesised(rng: np.random.Generator, instrument: str) -> Audio:
    """A falling membrane with a burst of noise, or a cluster of metallic partials."""
    if instrument in _METAL_DECAY_S:
        return _peaking(_metal(rng, instrument))
    decay_s = between(rng, 0.015, 0.08) if instrument == "snare" else between(rng, 0.03, 0.25)
    time_s = _times(5 * max(decay_s, 0.1))
    fall = between(rng, 0.05, 3 if instrument == "kick" else 0.6)
    bend = 1 + fall * np.exp(-time_s / between(rng, 0.004, 0.03))
    phase = 2 * np.pi * between(rng, *_PITCH_HZ[instrument]) / RATE_HZ * np.cumsum(bend)
    overtones = between(rng, 0.05, 0.9)
    body = sum(
        overtones**index * np.sin(mode * phase) * np.exp(-time_s * mode**2 / decay_s)
        for index, mode in enumerate(_MEMBRANE_MODES.tolist())
    )
    if instrument == "snare":
        burst = noise(rng, len(time_s), between(rng, 250, 2500), between(rng, 2500, 14_000))
        burst *= between(rng, 0.4, 4) * np.exp(-time_s / between(rng, 0.02, 0.11))
    else:
        burst = noise(rng, len(time_s), between(rng, 60, 1000), between(rng, 200, 6000))
        burst *= between(rng, 0.02, 1) * np.exp(-time_s / between(rng, 0.002, 0.03))
    return _peaking(body + burst)


def varied(rng: np.random.Generator, sound: Audio) -> Audio:
    """The same drum as another producer might have tuned, damped, miked and driven it."""
    sound = transposed(sound, 2 ** rng.normal(0, 0.18))[: round(_LONGEST_S * RATE_HZ)]
    if rng.random() < 0.3:
        sound = sound * np.exp(-_times(len(sound) / RATE_HZ) / between(rng, 0.1, 0.6))
    if rng.random() < 0.35:  # a distant microphone
        sound = filtered(sound, "highpass", between(rng, 40, 300))
    if rng.random() < 0.5:  # a shelf, up or down
        shelf = filtered(sound, "highpass", between(rng, 300, 8000), 1)
        sound = sound + (between(rng, 0.2, 4) - 1) * shelf
    if rng.random() < 0.4:
        sound = in_room(rng, np.pad(sound, (0, RATE_HZ // 8)))
    if rng.random() < 0.2:
        sound = np.tanh(between(rng, 1, 5) * _peaking(sound))
    return _peaking(faded(sound, len(sound), len(sound) // 4))


def produced(rng: np.random.Generator, sound: Audio) -> Audio:
    """As a record or a sampler might have treated it: squashed, gated, doubled or made coarse."""
    sound, time_s = _peaking(sound), np.arange(len(sound), dtype=np.float32) / RATE_HZ
    if rng.random() < 0.25:  # a compressor brings the tail up
        sound = sound * (1 + between(rng, 0.5, 5) * (1 - np.exp(-time_s / between(rng, 0.02, 0.2))))
    if rng.random() < 0.15:  # a gate, or a short sample
        length = round(between(rng, 0.06, 0.4) * RATE_HZ)
        sound = faded(sound, length, round(length * rng.uniform(0.1, 0.8)))
    if rng.random() < 0.06:  # as hands clap, or as a beater bounces
        gap = round(between(rng, 0.005, 0.014) * RATE_HZ)
        sound = np.concatenate([*int(rng.integers(1, 3)) * [faded(sound, gap, gap // 2)], sound])
    if rng.random() < 0.15:
        sound = np.tanh(between(rng, 2, 15) * _peaking(sound))
    if rng.random() < 0.2:
        sound = filtered(sound, "lowpass", between(rng, 5000, 15_000), int(rng.integers(2, 9)))
    if rng.random() < 0.06:  # an old sampler's few bits
        steps = between(rng, 30, 500)
        sound = (_peaking(sound) * steps).round()
    return _peaking(sound)


def on_a_real_kit(rng: np.random.Generator, sound: Audio, has_a_head: bool) -> Audio:
    """Samples are isolated. Through one microphone, a kick rattles the snare's wires, and a
    cymbal has the knock of the stick and the stand."""
    time_s = np.arange(len(sound), dtype=np.float32) / RATE_HZ
    if has_a_head:
        extra = noise(rng, len(sound), between(rng, 400, 2500), between(rng, 3000, 12_000))
        extra *= (1 - np.exp(-time_s / between(rng, 0.001, 0.02))) * between(rng, 0.02, 0.3)
        extra *= np.exp(-time_s / between(rng, 0.03, 0.15))
    else:
        extra = noise(rng, len(sound), between(rng, 100, 600), between(rng, 600, 3000))
        extra *= between(rng, 0.1, 1.2) * np.exp(-time_s / between(rng, 0.004, 0.04))
    start = np.abs(sound[: round(0.06 * RATE_HZ)])
    attack = int(np.argmax(start >= 0.05 * start.max()))
    return sound + np.abs(sound).max() * np.pad(extra, (attack, 0))[: len(sound)]


def _metal(rng: np.random.Generator, instrument: str) -> Audio:
    decay_s = between(rng, *_METAL_DECAY_S[instrument])
    time_s = _times(6 * decay_s)
    squares = sum(np.sign(np.sin(2 * np.pi * between(rng, 200, 900) * time_s)) for _ in range(6))
    hiss = between(rng, 0.2, 20) * rng.standard_normal(len(time_s), np.float32)
    lowest_hz = between(rng, 2500, 9000) if "hat" in instrument else between(rng, 1000, 5000)
    metal = filtered(squares + hiss, "highpass", lowest_hz, int(rng.integers(1, 5)))
    envelope = np.exp(-time_s / decay_s)
    if instrument == "ride":  # the stick stands above the wash
        envelope += between(rng, 1, 4) * np.exp(-time_s / 0.03)
    return filtered(metal, "lowpass", between(rng, 7000, 20_000)) * envelope


def _times(length_s: float) -> Audio:
    samples = np.arange(round(min(length_s, _LONGEST_S) * RATE_HZ))
    return (samples / RATE_HZ).astype(np.float32)


def _peaking(sound: Audio) -> Audio:
    return (sound / np.abs(sound).max()).astype(np.float32)
