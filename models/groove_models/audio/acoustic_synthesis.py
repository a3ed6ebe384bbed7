"""Random acoustic drums. Only two of the real kits are acoustic, and beside a drum machine's their
sounds are broad, ring on, and overlap."""

import numpy as np
from scipy import fft

from groove_models.audio.drum_synthesis import RATE_HZ, between, synthesised
from groove_models.audio.sampler import Audio

_LENGTH = 51_200
_TIME_S = np.arange(_LENGTH, dtype=np.float32) / RATE_HZ
_HZ = fft.rfftfreq(_LENGTH, 1 / RATE_HZ).clip(1)
# How long the burst of a cymbal lasts, and the level of the ring that it leaves.
_METALS = {
    "hat_closed": ((0.012, 0.09), (0.01, 0.3)),
    "hat_open": ((0.1, 0.4), (0.2, 2.0)),
    "crash": ((0.25, 0.7), (0.2, 1.0)),
    "ride": ((0.01, 0.06), (0.15, 0.8)),
}


def acoustic(rng: np.random.Generator, instrument: str) -> Audio:
    sound = _metal(rng, instrument) if instrument in _METALS else _drum(rng, instrument)
    return (sound / np.abs(sound).max()).astype(np.float32)


def clap(rng: np.random.Generator) -> Audio:
    """A few hands, not quite together, which dance music has in place of a snare."""
    low_hz, gap = between(rng, 500, 2000), round(between(rng, 0.006, 0.014) * RATE_HZ)
    hands = int(rng.integers(1, 5))
    envelope = _envelope(between(rng, 0.012, 0.1))
    envelope = np.concatenate(
        [*(hands - 1) * [_envelope(between(rng, 0.003, 0.02))[:gap]], envelope]
    )
    sound = _hiss(rng, low_hz, low_hz * between(rng, 1.2, 8), 1) * envelope[:_LENGTH]
    return (sound / np.abs(sound).max()).astype(np.float32)


def _metal(rng: np.random.Generator, instrument: str) -> Audio:
    decays_s, rings = _METALS[instrument]
    decay_s, is_hat = between(rng, *decays_s), instrument.startswith("hat")
    low_hz = between(rng, 600, 7000) if is_hat else between(rng, 400, 5000)
    swell_s = between(rng, 0.003, 0.03) if instrument == "crash" else between(rng, 0.0002, 0.003)
    burst = _hiss(rng, low_hz, between(rng, 7000, 20_000), between(rng, 0.05, 1))
    knock = _hiss(rng, between(rng, 150, 500), between(rng, 800, 4000), between(rng, 0.02, 1))
    ring = _hiss(rng, between(rng, 200, 2500), between(rng, 2500, 12_000), between(rng, 0.01, 0.1))
    ring_s = between(rng, 0.06, 0.3) if instrument == "hat_closed" else between(rng, 0.3, 1.5)
    return (
        burst * _envelope(decay_s, swell_s)
        + knock * _envelope(min(decay_s, 0.1) * between(rng, 0.3, 1.5)) * between(rng, 0.08, 1.3)
        + ring * _envelope(ring_s) * between(rng, *rings)
    )


def _drum(rng: np.random.Generator, instrument: str) -> Audio:
    head = synthesised(rng, instrument)[:_LENGTH]
    head = np.pad(head, (0, _LENGTH - len(head)))
    if instrument == "snare":
        shell = _hiss(rng, 250, between(rng, 600, 2500), 0.004) * between(rng, 0.005, 0.15)
        air = _hiss(rng, between(rng, 150, 1500), between(rng, 1500, 10_000), 1)
        air *= between(rng, 0.03, 0.5)
    else:
        shell = _hiss(rng, 45, between(rng, 90, 300), 0.05) * between(rng, 0.02, 0.4)
        air = _hiss(rng, between(rng, 60, 400), between(rng, 200, 4000), 1)
        air *= between(rng, 0.003, 0.08)
    stick = _hiss(rng, between(rng, 300, 3000), between(rng, 3000, 12_000), 1)
    return (
        head
        + shell * _envelope(between(rng, 0.04, 0.25))
        + air * _envelope(between(rng, 0.04, 0.3), between(rng, 0.0005, 0.01))
        + stick * _envelope(between(rng, 0.002, 0.015)) * between(rng, 0.01, 0.4)
    )


def _hiss(rng: np.random.Generator, low_hz: float, high_hz: float, density: float) -> Audio:
    """Noise between two gentle slopes. At a low `density` it is a cluster of partials."""
    slopes = (1 + (low_hz / _HZ) ** 2) ** -rng.uniform(0.5, 1.5)
    slopes *= (1 + (_HZ / high_hz) ** 2) ** -rng.uniform(0.4, 1.5)
    partials = (rng.random(len(_HZ)) < density) * (rng.standard_normal((len(_HZ), 2)) @ [1, 1j])
    hiss = fft.irfft(slopes * partials)
    return hiss / hiss.std()


def _envelope(decay_s: float, swell_s: float = 0.0003) -> Audio:
    return np.exp(-_TIME_S / decay_s) * (1 - np.exp(-_TIME_S / swell_s))
