"""Passages of Groove MIDI's training split, drawn at random and varied."""

from pathlib import Path

import numpy as np

from groove_models.audio.drum_synthesis import between, pick
from groove_models.audio.sampler import Strike
from groove_models.datasets import groove_midi, kits

_AUDITIONED = (*kits.INSTRUMENTS, *2 * ("kick", "snare", "hat_closed"))
_SOLOISTS = (*_AUDITIONED, *3 * ("kick", "snare"))
_STEMS = (("kick",), ("kick", "snare"), ("kick", "hat"), ("snare", "hat"), ("hat", "ride"))


def strikes_of(performance: groove_midi.Performance) -> list[Strike]:
    notes = performance.notes
    rows = zip(notes.onsets_s.tolist(), notes.pitches, notes.velocities.tolist(), strict=True)
    return [Strike(time_s, kits.INSTRUMENT_OF_NOTE[note], vel) for time_s, note, vel in rows]


def excerpt(strikes: list[Strike], start_s: float, length_s: float) -> list[Strike]:
    return [
        Strike(time_s - start_s, instrument, velocity)
        for time_s, instrument, velocity in strikes
        if 0 <= time_s - start_s < length_s
    ]


class RandomPatterns:
    def __init__(self, data: Path, rng: np.random.Generator) -> None:
        self._rng = rng
        self._patterns = [strikes_of(p) for p in groove_midi.load_performances(data, "train")]
        weights = np.sqrt([len(pattern) for pattern in self._patterns])  # most files are fills
        self._odds = weights / weights.sum()

    def draw(self, length_s: float) -> list[Strike]:
        rng = self._rng
        pattern = self._patterns[rng.choice(len(self._patterns), p=self._odds)]
        stretch = between(rng, 0.85, 1.25)
        start_s = rng.uniform(-0.3, max(0, pattern[-1].time_s - length_s / stretch))
        strikes = excerpt(pattern, start_s, length_s / stretch)
        if rng.random() < 0.1:  # single hits with space around them, as in a kit's audition
            strikes = [
                Strike(time_s, pick(rng, _AUDITIONED), int(rng.integers(90, 128)))
                for time_s in np.arange(0.01, length_s / stretch, between(rng, 0.3, 1.2)).tolist()
            ]
        elif rng.random() < 0.3:  # a plain beat, with no ghost notes, toms or cymbals
            strikes = [
                s._replace(instrument=s.instrument.replace("ride", "hat_closed")) for s in strikes
            ]
            strikes = [
                s for s in strikes if s.velocity >= 35 and s.instrument in kits.DRUM_OF_INSTRUMENT
            ]
        evenness = rng.uniform(0, 0.9) if rng.random() < 0.3 else 0  # as if programmed
        return [
            Strike(time_s * stretch, name, round(velocity + evenness * (120 - velocity)))
            for time_s, name, velocity in strikes
        ]

    def thinned(self, strikes: list[Strike]) -> list[Strike]:
        """One or two drums. A model that has heard only whole kits finds one in anything."""
        rng = self._rng
        if rng.random() < 0.5:  # any drum, on any drum's part
            part = pick(rng, strikes).instrument if strikes else ""
            drum = pick(rng, _SOLOISTS)
            return [s._replace(instrument=drum) for s in strikes if s.instrument == part]
        kept = pick(rng, _STEMS)
        return [strike for strike in strikes if strike.instrument.startswith(kept)]
