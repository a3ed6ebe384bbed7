"""Per-note expression, as MPE carries it: each sounding note has a channel of its own."""

from collections.abc import Iterator, Sequence

import numpy as np

from groove_models.recordings.recording import MidiSource, Notes, Track
from groove_models.recordings.timeline import Floats

BEND, PRESSURE, SLIDE = MidiSource("bend"), MidiSource("pressure"), MidiSource("cc", 74)
BEND_SEMITONES = 48  # each way, as MPE sets it for a note's channel
MEMBER_CHANNELS = range(2, 17)

# One note's envelopes: rows of beats from its onset, and values from 0 to 1.
type Expression = dict[MidiSource, Floats]

_FEWEST_CHANNELS = 3


def as_one_track(name: str, channels: Sequence[Track]) -> Track:
    return Track(name, Notes.joined(each.notes for each in channels), [], channels, per_note=True)


def looks_like_mpe(channels: Sequence[Track]) -> bool:
    """For a recording that began after the keyboard had announced MPE, as most do."""
    names = {source.name for source in (BEND, PRESSURE, SLIDE)}
    expressive = sum(any(curve.name in names for curve in each.curves) for each in channels)
    overlaps = sum(
        np.count_nonzero(
            (each.notes.onsets_s + each.notes.lengths_s)[:-1] > each.notes.onsets_s[1:] + 1e-3
        )
        for each in channels
    )
    notes = sum(len(each.notes) for each in channels)
    return expressive >= max(_FEWEST_CHANNELS, len(channels) / 2) and int(overlaps) <= notes / 20


def spread_over_channels(
    notes: Floats, expressions: Sequence[Expression]
) -> Iterator[tuple[int, Floats, dict[MidiSource, Floats]]]:
    """Each channel, with the notes and envelopes that a DAW would send on it to an MPE synth.

    `notes` are rows as `arrangement.Content` holds them, and `expressions` has one for each.
    """
    free_at = dict.fromkeys(MEMBER_CHANNELS, -np.inf)
    dealt: dict[int, list[int]] = {channel: [] for channel in free_at}
    for index, (onset, length) in enumerate(notes[:, :2].tolist()):
        channel = min(free_at, key=free_at.__getitem__)
        free_at[channel] = onset + length
        dealt[channel].append(index)
    sources = list(dict.fromkeys(source for each in expressions for source in each))
    for channel, indices in dealt.items():
        if indices:
            rows = notes[indices]
            rows[:, 4] = channel
            own = [expressions[index] for index in indices]
            yield channel, rows, {source: _envelope(source, rows, own) for source in sources}


def _envelope(source: MidiSource, notes: Floats, expressions: list[Expression]) -> Floats:
    """Pressure ends with its note. Bend and slide stay where they are until the next note."""
    at_rest = np.array([[0.0, 8192 / 16383 if source == BEND else 0.0]])
    pieces, last = [], float(at_rest[0, 1])
    for (onset, length), expression in zip(notes[:, :2].tolist(), expressions, strict=True):
        points = expression.get(source, at_rest)
        at_end = np.interp(length, points[:, 0], points[:, 1])
        after = 0.0 if source == PRESSURE else at_end
        inside = points[points[:, 0] < length]
        rows = np.vstack([[0, last], [0, points[0, 1]], inside, [length, at_end], [length, after]])
        rows[:, 0] += onset
        pieces.append(rows)
        last = after
    return np.vstack(pieces)
