"""Drumming as a feel sees it: at most one stroke for each piece of the kit and step."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from groove_models.feel import kit
from groove_models.feel.grid_finder import GridFinder
from groove_models.feel.grids import STEPS_PER_BEAT, TIE_STEPS, Grid, bar_span
from groove_models.recordings.recording import Notes
from groove_models.recordings.timeline import Floats, Timeline

BAR_STEPS = 16
OFFSET, VELOCITY = 0, 1

type Whole = NDArray[np.int64]

_PIECE_OF, _RANGE_OF = np.array(kit.PIECE_OF), np.array(kit.RANGE_OF)
_DRUM_OF_PITCH = np.array([kit.DRUM_OF_PITCH.get(pitch, -1) for pitch in range(128)])
_LEAST_PAIRS = 6


@dataclass(frozen=True)
class Strokes:
    """Arrays of one length, in order of step. A multiple of 16 is a bar line."""

    steps: Whole
    drums: Whole
    played: NDArray[np.float32]  # (strokes, 2): the offset from the step, and velocity / 127
    bpm: float  # of the pulse
    grid: Grid

    def __len__(self) -> int:
        return len(self.steps)

    @classmethod
    def of(
        cls, positions: Floats, drums: Whole, velocities: Whole, bpm: float, grid: Grid
    ) -> Strokes:
        """From hits at any `positions`, in steps. The loudest stands for a flam or a roll."""
        steps = np.ceil(positions - 0.5 - TIE_STEPS).astype(np.int64)
        kept = loudest(steps, drums, velocities)
        played = np.stack([positions - steps, velocities / 127], 1).astype(np.float32)
        return cls(steps[kept], drums[kept], played[kept], bpm, grid)

    @classmethod
    def from_notes(cls, notes: Notes, timeline: Timeline) -> Strokes:
        """The notes that a kit plays, against the recording's own tempo and bars."""
        struck = is_drum(notes)
        drums, velocities = _DRUM_OF_PITCH[notes.pitches[struck]], notes.velocities[struck]
        beats = timeline.beats(notes.onsets_s[struck])
        # A downbeat that is played early belongs to the bar, and the metre, that it opens.
        sections = timeline.meter_beats[1:].searchsorted(beats + 0.5 / STEPS_PER_BEAT, "right")
        lengths = timeline.bar_lengths_beats[sections]
        into_section = beats - timeline.meter_beats[sections]
        bars = np.floor((into_section + 0.5 / STEPS_PER_BEAT) / lengths)
        in_bar = into_section - bars * lengths
        grid = _usual_grid(beats, in_bar, lengths, drums, velocities)
        spans = np.array([bar_span(length, grid) for length in timeline.bar_lengths_beats])
        whole_bars = np.ceil(np.diff(timeline.meter_beats) / timeline.bar_lengths_beats[:-1])
        starts = np.append(0, np.cumsum(whole_bars * spans[:-1]))
        pulses_per_beat = STEPS_PER_BEAT / grid.pulse_steps
        positions = starts[sections] + bars * spans[sections]
        positions += in_bar * pulses_per_beat * STEPS_PER_BEAT
        bpm = float(np.median(timeline.bpm(notes.onsets_s))) * pulses_per_beat
        return cls.of(positions, drums, velocities, bpm, grid)

    @property
    def pieces(self) -> Whole:
        return _PIECE_OF[self.drums]

    @property
    def ranges(self) -> Whole:
        return _RANGE_OF[self.drums]

    @property
    def bars(self) -> Whole:
        """Each stroke's bar, from 0, counting only the bars that are played in."""
        return np.unique(self.steps // BAR_STEPS, return_inverse=True)[1]

    @property
    def bar_count(self) -> int:
        return len(np.unique(self.steps // BAR_STEPS))

    def only(self, chosen: NDArray[Any]) -> Strokes:
        steps, drums, played = self.steps[chosen], self.drums[chosen], self.played[chosen]
        return replace(self, steps=steps, drums=drums, played=played)

    def on_plain_kit(self, snare: int = kit.SNARE) -> Strokes:
        """As a General MIDI kit would have it, with one note each for snare and closed hi-hat."""
        plain = np.arange(len(kit.DRUMS))
        plain[kit.NAMES.index("hi-hat edge")] = kit.HI_HAT
        plain[[kit.SNARE, kit.RIM_SHOT]] = snare
        return replace(self, drums=plain[self.drums])

    def spreads(self) -> NDArray[np.float64]:
        """(range, 2): how far offsets stray from bar to bar, and velocities as a share of
        themselves. Medians keep fills out of it. A single bar is compared from beat to beat.
        """
        cells = self.steps * len(kit.PIECES) + self.pieces
        for lag in (BAR_STEPS, STEPS_PER_BEAT):
            _, later, earlier = np.intersect1d(
                cells, cells + lag * len(kit.PIECES), assume_unique=True, return_indices=True
            )
            if len(later) >= _LEAST_PAIRS:
                break
        if not len(later):
            return np.zeros((len(kit.RANGES), 2))
        changes = np.abs(self.played[later] - self.played[earlier])
        changes[:, VELOCITY] /= (self.played[later] + self.played[earlier])[:, VELOCITY] / 2
        by_range = [changes[self.ranges[later] == each] for each in range(len(kit.RANGES))]
        medians = [np.median(own if len(own) >= _LEAST_PAIRS else changes, 0) for own in by_range]
        return np.array(medians) / 0.954  # the median gap of two normal draws, in deviations


def is_drum(notes: Notes) -> NDArray[np.bool_]:
    return _DRUM_OF_PITCH[notes.pitches] >= 0


def loudest(steps: Whole, drums: Whole, velocities: Whole) -> Whole:
    """The index of the loudest hit of each step and piece, in order of step."""
    order = np.argsort(-velocities, kind="stable")
    cells = steps * len(kit.PIECES) + _PIECE_OF[drums]
    return order[np.unique(cells[order], return_index=True)[1]]


def _usual_grid(
    beats: Floats, in_bar: Floats, bar_lengths: Floats, drums: Whole, velocities: Whole
) -> Grid:
    """The kind of grid that is played for longest, at its median swing."""
    finder, found = GridFinder(), []
    columns = (bar_lengths, beats, in_bar, drums, velocities)
    for beats_per_bar, *hit in zip(*(column.tolist() for column in columns), strict=True):
        finder.set_metre(beats_per_bar)
        finder.hear(*hit)
        found.append(finder.grid)
    if not found:
        return finder.grid
    name = Counter(grid.name for grid in found).most_common(1)[0][0]
    return Grid(name, float(np.median([grid.swing for grid in found if grid.name == name])))
