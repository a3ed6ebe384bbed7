"""Rhythm prompts whose hits are known: Groove MIDI played by kits, mouths and hands, and AVP."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from groove_models.audio import files, sampler
from groove_models.audio.drum_synthesis import (
    RATE_HZ,
    between,
    filtered,
    in_room,
    noise,
    pick,
    transposed,
    varied,
)
from groove_models.audio.sampler import Audio, Strike
from groove_models.datasets import avp, groove_midi, kits
from groove_models.datasets.plan import Plan
from groove_models.datasets.random_kits import RandomKits, one_of_each
from groove_models.datasets.random_patterns import RandomPatterns, excerpt
from groove_models.training import StepCounter

CREDITS = [groove_midi.CREDIT, avp.CREDIT, kits.CREDIT]

# What a player without a kit would do for each instrument, the most important first.
_IMITATION = {
    "snare": "snare",
    "kick": "kick",
    "tom_low": "kick",
    "tom_mid": "snare",
    "tom_high": "snare",
    "hat_open": "hat_open",
    "crash": "hat_open",
    "hat_closed": "hat_closed",
    "ride": "hat_closed",
}
# Thumps are kicks, claps and slaps are snares, snaps and clicks are hi-hats.
_TAPS = {
    "kick": ("chest_thump", "head_tap", "log_drum", "tumba_open", "conga_open", "stroke1"),
    "snare": ("hand_clap", "hand_clap", "finger_clap", "belly_slap", "high_muted", "quinto_muted"),
    "hat_closed": ("finger_snap", "finger_snap", "claves"),
}
_HATS = ("hat_closed", "hat_open")


class Prompt(NamedTuple):
    samples: Audio
    strikes: list[Strike]


def _one_at_a_time(strikes: list[Strike], gap_s: float) -> list[Strike]:
    kept: list[Strike] = []
    rank = list(_IMITATION).index
    for time_s, name, velocity in sorted(strikes, key=lambda s: (s.velocity < 45, rank(s[1]))):
        if all(abs(time_s - other.time_s) >= gap_s for other in kept):
            kept.append(Strike(time_s, _IMITATION[name], 64 + velocity // 2))
    return sorted(kept)


def _recorded(recording: avp.Recording) -> Prompt:
    """AVP has no velocities, so each comes from a hit's peak beside the loudest of its kind."""
    samples = files.read(recording.path, RATE_HZ)
    peaks, loudest = [], dict.fromkeys(avp.INSTRUMENTS, 1e-9)
    for time_s, instrument in recording.onsets:
        attack = samples[round(time_s * RATE_HZ) :][: RATE_HZ // 12]
        peaks.append(float(np.abs(attack).max(initial=0)))
        loudest[instrument] = max(loudest[instrument], peaks[-1])
    strikes = [
        Strike(time_s, instrument, sampler.velocity_of(peak / loudest[instrument]))
        for (time_s, instrument), peak in zip(recording.onsets, peaks, strict=True)
    ]
    return Prompt(samples, strikes)


class Prompts:
    """Draws degraded prompts at `RATE_HZ` from the kits and performers that the plan allows."""

    def __init__(self, data: Path, plan: Plan) -> None:
        self._plan = plan
        self._rng = rng = np.random.default_rng(plan.seed)
        variants = max(2, plan.clips // 20)
        self._patterns = RandomPatterns(data, rng)

        recordings = [take for split in plan.splits for take in avp.recordings(data, split)]
        self._recordings = []
        mouths: dict[str, kits.Kit] = defaultdict(lambda: defaultdict(list))
        for recording in recordings:
            self._recordings += [_recorded(recording)] * (4 if recording.improvised else 1)
            for performer, instrument, sound in avp.sounds(recording, RATE_HZ):
                mouths[f"{performer} {recording.improvised}"][instrument].append(sound)
        self._mouths = list(mouths.values())

        strokes = {k: v for g in kits.load_hand_drums(data, RATE_HZ).values() for k, v in g.items()}
        self._taps = {
            name: [varied(rng, pick(rng, strokes[pick(rng, names)])) for _ in range(variants)]
            for name, names in _TAPS.items()
        }
        self._kits = RandomKits(data, plan.splits, variants, rng)
        self._noises = [noise(rng, 12 * RATE_HZ, 20, top) for top in (100, 600, 4000, 20_000)]
        mains = np.sin(np.arange(12 * RATE_HZ) * (2 * np.pi * 55 / RATE_HZ)).astype(np.float32)
        self._noises += [rng.uniform(-1, 1, len(mains)).astype(np.float32)]
        self._noises += [np.tanh(3 * mains) + 0.1 * self._noises[3]]

    def clips(self, shares: Mapping[str, float], length_s: float) -> Iterator[Prompt]:
        """As many as the plan asks for, with each kind of `draw` in its share."""
        for _ in StepCounter(self._plan.clips, label="making prompts"):
            yield self.draw(self._rng.choice(list(shares), p=list(shares.values())), length_s)

    def draw(self, kind: str, length_s: float) -> Prompt:
        """`kind` is kit, stem (one or two of a kit's drums), single (a kit, one drum at a time),
        mouth, taps, recorded or quiet."""
        if kind == "recorded":
            samples, strikes = self._from_recording(length_s)
        else:
            strikes = [] if kind == "quiet" else self._patterns.draw(length_s)
            if kind == "stem":
                strikes = self._patterns.thinned(strikes)
            elif kind != "kit":
                if (
                    self._rng.random() < 0.25
                ):  # with only two sounds, they are the kick and the snare
                    strikes = [s for s in strikes if _IMITATION[s.instrument] not in _HATS]
                strikes = _one_at_a_time(strikes, between(self._rng, 0.09, 0.24))
            if kind == "taps":
                strikes = [s._replace(instrument=s[1].replace("open", "closed")) for s in strikes]
            sounds = self._sounds(kind)
            chokes = list(sounds) if kind == "mouth" else _HATS
            samples = sampler.render(
                strikes, sounds, RATE_HZ, length_s, chokes=chokes, rng=self._rng
            )
        return self._trimmed(self._degraded(samples), strikes)

    def _trimmed(self, samples: Audio, strikes: list[Strike]) -> Prompt:
        """Files and streams begin and end abruptly: on a hit, or on noise that is no hit."""
        rng = self._rng
        if rng.random() < (0.4 if strikes else 0.9):
            start_s = rng.uniform(0.2, 1.5)
            if near := [s.time_s for s in strikes if -0.08 < s.time_s - start_s < 0.15]:
                start_s = min(near) + rng.uniform(-0.004, 0.002)
            samples[: round(start_s * RATE_HZ)] = 0
            strikes = [strike for strike in strikes if strike.time_s > start_s - 0.01]
        if rng.random() < 0.2:
            end_s = len(samples) / RATE_HZ - rng.uniform(0.1, 0.8)
            samples[round(end_s * RATE_HZ) :] = 0
            strikes = [strike for strike in strikes if strike.time_s < end_s - 0.003]
        return Prompt(samples, strikes)

    def _sounds(self, kind: str) -> kits.Kit:
        if kind == "mouth":
            return self._mouth()
        return one_of_each(self._rng, self._taps) if kind == "taps" else self._kits.draw()

    def _mouth(self) -> kits.Kit:
        """Mostly one performer's sounds. Some mouths' snare is a hi-hat, only darker."""
        rng = self._rng
        mouth, ratio, sounds = pick(rng, self._mouths), 2 ** rng.normal(0, 0.13), {}
        for name in avp.INSTRUMENTS:
            source, speed = name, ratio * 2 ** rng.normal(0, 0.06)
            if name == "snare" and rng.random() < 0.12:
                source, speed = pick(rng, _HATS), ratio * between(rng, 0.6, 0.85)
            own = source in mouth and rng.random() < 0.7
            takes = (mouth if own else pick(rng, [m for m in self._mouths if source in m]))[source]
            level = between(rng, 0.6, 1.6)
            length = round(RATE_HZ * between(rng, 0.25 if name == "hat_open" else 0.1, 1))
            sounds[name] = [
                level * sampler.faded(transposed(pick(rng, takes), speed), length, length // 2)
                for _ in range(4)
            ]
        return sounds

    def _from_recording(self, length_s: float) -> Prompt:
        samples, strikes = pick(self._rng, self._recordings)
        ratio, length = 2 ** self._rng.normal(0, 0.11), round(length_s * RATE_HZ)
        needed = round(length * ratio)
        start = int(self._rng.integers(max(1, len(samples) - needed)))
        cut = transposed(samples[start : start + needed], ratio)[:length]
        inside = excerpt(strikes, start / RATE_HZ, length_s * ratio)
        return Prompt(
            np.pad(cut, (0, length - len(cut))), [s._replace(time_s=s[0] / ratio) for s in inside]
        )

    def _degraded(self, samples: Audio) -> Audio:
        rng = self._rng
        if rng.random() < 0.15:
            samples = in_room(rng, samples)
        if rng.random() < 0.15:
            samples = filtered(samples, "highpass", between(rng, 50, 300))
        if rng.random() < 0.15:
            samples = filtered(samples, "lowpass", between(rng, 3500, 14_000), 6)
        peak = float(np.abs(samples).max())
        samples = samples / (peak or 1)
        if rng.random() < 0.1:
            samples = (samples * between(rng, 1, 8)).clip(-1, 1)
        if not peak or rng.random() < 0.5:
            hiss = pick(rng, self._noises)
            start = rng.integers(len(hiss) - len(samples))
            samples = samples + between(rng, 0.0003, 0.04) * hiss[start : start + len(samples)]
        return samples
