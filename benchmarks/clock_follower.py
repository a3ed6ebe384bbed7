"""How closely the engine's steps follow a MIDI clock whose true grid is known.

The time is simulated, so the figures are the same on every machine.
"""

import argparse
import os
import time
from collections.abc import Callable

from groove_daemon.core.commands import Begin

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np

from groove_daemon.core.events import Midi
from groove_daemon.core.midi import START, TICK
from groove_daemon.engine.engine import Engine
from groove_daemon.profile import loader

type Spoil = Callable[[np.ndarray, np.random.Generator], np.ndarray]

PROFILE = loader.parse(b"inputs: {daw: {midi: virtual}}")
BEAT = 24  # ticks
STEPS = 4  # in a beat


def jitter(true_s: np.ndarray, random: np.random.Generator) -> np.ndarray:
    return true_s + random.uniform(-0.002, 0.002, len(true_s))


def stalls(true_s: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """One tick in 50 is up to 60 ms late, and holds up those behind it."""
    late_s = random.uniform(0, 0.06, len(true_s)) * (random.random(len(true_s)) < 0.02)
    return np.maximum.accumulate(jitter(true_s, random) + late_s)


def buffers(true_s: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Ticks are rounded to an audio period of 256 frames at 48 kHz."""
    period_s, phase = 256 / 48000, random.random()
    return (np.round(true_s / period_s + phase) - phase) * period_s


def step_errors_ms(bpms: np.ndarray, spoil: Spoil, seed: int) -> np.ndarray:
    """`bpms` is the tempo at each tick. Every step must come, once and in order."""
    true_s = 1 + np.concatenate([[0], np.cumsum(60 / BEAT / bpms)])
    engine, steps = Engine(PROFILE), []
    engine.handle(0.0, Begin())
    rig = engine._rig  # the steps themselves are timed, which no output shows
    rig.pulse(rig.parts[0], lambda step: steps.append((step, rig.now_s)))
    engine.handle(0.99, Midi(0.99, "daw", bytes((START,))))
    for time_s in spoil(true_s, np.random.default_rng(seed)).tolist():
        engine.handle(time_s, Midi(time_s, "daw", bytes((TICK,))))
    grid_s = true_s[: -BEAT : BEAT // STEPS]
    counts, times_s = zip(*steps[: len(grid_s)], strict=True)
    assert counts == tuple(range(len(grid_s))), "a step was skipped or repeated"
    return 1000 * (np.array(times_s) - grid_s)


def steady(bpm: float, beats: int) -> np.ndarray:
    return np.full(beats * BEAT, float(bpm))


def report(case: str, errors_ms: np.ndarray) -> None:
    rms, worst = np.sqrt(np.mean(errors_ms**2)), np.abs(errors_ms).max()
    print(f"{case:52}{rms:7.2f}{worst:7.2f}{errors_ms.mean():7.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--runs", type=int, default=10, help="of each short case")
    parser.add_argument("--minutes", type=int, default=60, help="of the long case")
    args = parser.parse_args()

    def runs(bpms: np.ndarray, spoil: Spoil = jitter) -> np.ndarray:
        seeds = range(args.seed, args.seed + args.runs)
        return np.array([step_errors_ms(bpms, spoil, seed) for seed in seeds])

    print(f"{'step error, ms (±2 ms of jitter unless stated)':52}{'RMS':>7}{'worst':>7}{'mean':>7}")
    for bpm in (60, 97, 120, 174):
        report(f"{bpm} bpm, 16 bars from a cold Start", runs(steady(bpm, 64)))
    for before, after in ((120, 140), (140, 90), (80, 160), (160, 80), (120, 122)):
        errors_ms = runs(np.concatenate([steady(before, 16), steady(after, 10)]))
        report(f"{before} to {after} bpm, the bar from one beat later", errors_ms[:, 68:84])
    ramp = np.concatenate([steady(100, 8), np.linspace(100, 140, 32 * BEAT)])
    report("100 to 140 bpm over 8 bars", runs(ramp)[:, 8 * STEPS :])
    report("one tick in 50 up to 60 ms late, from bar 2", runs(steady(125, 64), stalls)[:, 16:])
    report("rounded to 256 frames, no jitter, from bar 2", runs(steady(120, 64), buffers)[:, 16:])
    began_s = time.process_time()
    errors_ms = step_errors_ms(steady(128, 128 * args.minutes), jitter, args.seed)
    tick_us = 1e6 * (time.process_time() - began_s) / (128 * args.minutes * BEAT)
    report(f"128 bpm for {args.minutes} minutes", errors_ms)
    report("its last minute", errors_ms[-128 * STEPS :])
    print(f"processor time for a tick: {tick_us:.0f} µs")


if __name__ == "__main__":
    main()
