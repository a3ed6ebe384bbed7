"""Curves that are generated from notes by a rule, and melodies to draw them over.

The rules read the notes directly, and share no code with the features.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from groove_models.recordings.recording import Curve, MidiSource, Notes
from groove_models.recordings.timeline import Floats

_POINT_S = 0.01


class Playing:
    """Facts about the newest note, at each of `times_s`."""

    def __init__(self, notes: Notes) -> None:
        self.notes = notes
        self.ends_s = notes.onsets_s + notes.lengths_s
        self.times_s = np.union1d(np.arange(0, self.ends_s.max() + 1, _POINT_S), notes.onsets_s)
        self.newest = notes.onsets_s[1:].searchsorted(self.times_s, "right")
        self.pitch = notes.pitches[self.newest]
        self.velocity = notes.velocities[self.newest] / 127
        self.age_s = np.maximum(self.times_s - notes.onsets_s[self.newest], 0)
        self.held_s = np.minimum(self.age_s, notes.lengths_s[self.newest])

    @cached_property
    def down(self) -> Floats:
        """How many keys are down."""
        return self.struck(self.times_s) - np.sort(self.ends_s).searchsorted(self.times_s, "right")

    def struck(self, times_s: Floats) -> Floats:
        return self.notes.onsets_s.searchsorted(times_s, "right").astype(np.float64)

    def count(self, window_s: float) -> Floats:
        return self.struck(self.times_s) - self.struck(self.times_s - window_s)

    def earlier(self, values: Floats, notes_ago: int) -> Floats:
        return values[np.maximum(self.newest - notes_ago, 0)]

    def smoothed(self, values: Floats, rise_s: float, fall_s: float) -> Floats:
        level, levels = float(values[0]), []
        for value, passed_s in zip(values.tolist(), np.diff(self.times_s, prepend=0), strict=True):
            level += (value - level) * min(1, passed_s / (rise_s if value > level else fall_s))
            levels.append(level)
        return np.array(levels)


type Rule = Callable[[Playing], Floats]


def draw(playing: Playing, rule: Rule, number: int) -> Curve:
    """The rule as a recorded CC would hold it, in 128 steps."""
    values = np.rint(np.clip(rule(playing), 0, 1) * 127) / 127
    return Curve(f"cc{number}", playing.times_s, values, True, MidiSource("cc", number))


def brightness(playing: Playing) -> Floats:
    """Brighter when harder, higher and busier, with a bloom at each attack. Never shut."""
    busy = playing.smoothed(np.minimum(playing.count(1.5) / 12, 1), 0.4, 0.8)
    bloom = playing.velocity * np.exp(-playing.age_s / 0.5)
    level = 0.2 + 0.36 * playing.velocity + 0.18 * bloom + (playing.pitch - 60) / 200 + 0.14 * busy
    return np.clip(level, 0.2, 0.95)


def vibrato(playing: Playing) -> Floats:
    """None on quick notes. It grows on a held one, less on a chord, and fades on release."""
    growth = np.clip((playing.age_s - 0.3) / 1.2, 0, 1)
    depth = np.select([playing.down == 0, playing.down <= 2], [0, 0.6], 0.3)
    return growth * playing.smoothed(depth, 0.05, 0.08)


def cut_vibrato(playing: Playing) -> Floats:
    """It grows on a held note, and stops dead on release."""
    return np.clip(playing.age_s / 0.4, 0, 1) * (playing.down > 0)


def _last_length(playing: Playing) -> Floats:
    order = np.argsort(playing.ends_s)
    ended = playing.ends_s[order][1:].searchsorted(playing.times_s, "right")
    return playing.notes.lengths_s[order][ended] / 1.2


def _staccato(playing: Playing) -> Floats:
    notes = playing.notes
    filled = np.minimum(notes.lengths_s / np.diff(notes.onsets_s, append=np.inf), 1)
    return playing.earlier(filled, 1)


PLAIN: dict[str, Rule] = {
    "pitch": lambda p: (p.pitch - 45) / 42,
    "velocity": lambda p: p.velocity,
    "note length": _last_length,
    "note density": lambda p: p.smoothed(p.count(1.5) / 10, 0.2, 0.2),
}

# No single feature gives any of these.
UNFORESEEN: dict[str, Rule] = {
    "pitch × velocity": lambda p: (p.pitch - 45) / 36 * p.velocity,
    "distance from F♯4": lambda p: np.abs(p.pitch - 66) / 18,
    "black key, as a switch": lambda p: np.isin(p.pitch % 12, (1, 3, 6, 8, 10)).astype(float),
    "pitch two notes ago": lambda p: (p.earlier(p.notes.pitches.astype(float), 2) - 45) / 42,
    "loudest of the last three": lambda p: np.max(
        [p.earlier(p.notes.velocities / 127, ago) for ago in range(3)], axis=0
    ),
    "how legato the last note was": _staccato,
    "envelope follower": lambda p: p.smoothed(p.velocity * (p.down > 0), 0.05, 0.7),
    "2 Hz wobble from each note": lambda p: 0.5 + 0.4 * np.sin(2 * np.pi * 2 * p.age_s),
    "swell on high notes only": lambda p: p.held_s * (p.pitch >= 66),
}


QUICK: dict[str, Rule] = PLAIN | {
    "pitch + velocity": lambda p: (p.pitch - 45) / 84 + p.velocity / 2,
    "pitch × velocity": UNFORESEEN["pitch × velocity"],
    "a vibrato that release stops": cut_vibrato,
}


def accents(playing: Playing) -> Floats:
    return 0.3 * playing.velocity


def _on_top(sweep: Callable[[Floats], np.ndarray], accent: Rule) -> Callable[[float], Rule]:
    return lambda bpm: lambda p: 0.05 + 0.6 * sweep(p.times_s * bpm / 240) + accent(p)


# Each takes a tempo, since its sweep is drawn against bars.
SWEEPS: dict[str, Callable[[float], Rule]] = {
    "a build over 32 bars": _on_top(lambda bars: np.minimum(bars / 32, 1), accents),
    "a wave of 8 bars": _on_top(lambda bars: 0.5 - 0.5 * np.cos(np.pi * bars / 4), accents),
    "a ramp every 4 bars": _on_top(lambda bars: bars / 4 % 1, lambda p: (p.pitch - 45) / 140),
    "verse, build and drop": _on_top(
        lambda bars: np.interp(bars, [0, 8, 20, 20, 26, 26], [0.2, 0.2, 1, 0, 0, 0.7]),
        lambda p: 0.3 * p.velocity * np.exp(-p.age_s / 0.3),
    ),
    "a gate in 8ths": _on_top(lambda bars: 1.0 * (bars * 8 % 1 < 0.5), accents),
}


def melody(seed: int, seconds: float, bpm: float) -> Notes:
    """Phrases of a random walk, each with its own scale, pace, touch and loudness."""
    random = np.random.default_rng(seed)
    rows: list[tuple[float, float, int, float, int]] = []
    time_s, degree = 0.5, 0
    while time_s < seconds:
        pace_s = 60 / bpm * random.choice([0.25, 0.5, 0.5, 1])
        touch, loudness = random.uniform(0.3, 1.0), random.uniform(45, 105)
        tonic = int(random.integers(63, 69))
        for _ in range(random.integers(5, 14)):
            degree += int(random.choice([-4, -2, -1, -1, 1, 1, 2, 4])) - round(degree / 9)
            degree = max(-10, min(10, degree))
            pitch = tonic + 12 * (degree // 7) + (0, 2, 4, 5, 7, 9, 11)[degree % 7]
            spacing_s = pace_s * random.choice([1, 1, 1, 2]) * random.uniform(0.95, 1.05)
            length_s = spacing_s * np.clip(touch + random.normal(0, 0.1), 0.2, 0.99)
            rows.append((time_s, length_s, pitch, np.clip(random.normal(loudness, 14), 15, 127), 1))
            time_s += spacing_s
        time_s += 60 / bpm * random.choice([0, 1, 2])
    return Notes.from_rows([row for row in rows if row[0] < seconds])
