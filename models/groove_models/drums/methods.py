"""The two ways from prompts to drums: the flow, and the plain baseline."""

from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Protocol

import numpy as np

from groove_models.audio.sampler import Audio, Strike, faded
from groove_models.audio.windows import SILENCE_DB
from groove_models.beatbox.listener import Hit, Listener
from groove_models.drums import corrections, mixing, palette, reading
from groove_models.drums.features import RATE_HZ
from groove_models.drums.lanes import ALWAYS, LANES, Beat, played_on
from groove_models.drums.mixing import Cut, Palette
from groove_models.drums.options import Correction, Options
from groove_models.drums.player import Player
from groove_models.drums.pruning import pruned
from groove_models.performer import hearing, lessons, naming, network, sounds
from groove_models.separator import network as separator

Rhythm = Callable[[], Iterable[Audio]]  # each call reads the rhythm prompt again, in mono blocks

_HITS_TO_TELL_A_MOUTH = 40


class Method(Protocol):
    def palette(self, timbre: Audio) -> Palette:
        """The sounds in a timbre prompt of (samples, channels); none if it has no hits."""

    def strikes(self, rhythm: Rhythm, loudest_db: float, lanes: Collection[str]) -> list[Strike]:
        """What to play on `lanes`, given a rhythm prompt and its `reading.peak_db`."""


class FlowMethod:
    """The flow plays drum tracks and taps. The performer model plays a mouth, and anyone who
    gives examples."""

    def __init__(
        self,
        model: Path | None,
        options: Options,
        examples: Sequence[Path] = (),
        corrected: Sequence[Correction] = (),
        performer_model: Path | None = None,
        separator_model: Path | None = None,
    ) -> None:
        self._player, self.performer = Player.load(model), network.load(performer_model)
        self._separator = separator.load(separator_model)
        self._options, self._corrected = options, corrected
        self.examples = lessons.examples(self.performer, examples)

    def palette(self, timbre: Audio) -> Palette:
        return palette.cut(self._separator, timbre)

    def strikes(self, rhythm: Rhythm, loudest_db: float, lanes: Collection[str]) -> list[Strike]:
        beats = self._performed(rhythm, loudest_db) or self._flowed(rhythm, loudest_db, lanes)
        if self._corrected:
            heard = sounds.at(rhythm(), [beat.time_s for beat in beats])
            points = sounds.points(heard, self.performer.metric.numpy())
            beats = corrections.applied(beats, points, self._corrected)
        return mixing.balanced(
            Beat(time_s, {played_on(lane, lanes): each for lane, each in velocities.items()})
            for time_s, velocities in beats
        )

    def _performed(self, rhythm: Rhythm, loudest_db: float) -> list[Beat]:
        if self._options.guidance < 1:  # the flow is asked to choose the drums
            return []
        found = hearing.hits(self.performer, rhythm(), loudest_db)
        hits = list(islice(found, _HITS_TO_TELL_A_MOUTH))
        if not hits or not (self.examples or naming.is_a_mouth(hits)):
            return []
        hits += found
        heard = sounds.at(rhythm(), [hit.time_s for hit in hits])
        named = naming.named(self.performer, heard, self.examples)
        velocities = naming.velocities(heard, named)
        return [
            Beat(hit.time_s, {lane: velocity})
            for hit, lane, velocity in zip(hits, named, velocities, strict=True)
        ]

    def _flowed(self, rhythm: Rhythm, loudest_db: float, lanes: Collection[str]) -> list[Beat]:
        onsets = list(reading.read(self._player, rhythm(), loudest_db, lanes, self._options))
        velocities = np.array([onset.velocities for onset in onsets])
        if onsets and self._options.guidance >= 1:
            velocities = pruned(velocities, np.array([onset.chances for onset in onsets]), lanes)
        return [
            Beat(onset.time_s, {lane: each for lane, each in zip(LANES, row, strict=True) if each})
            for onset, row in zip(onsets, velocities.tolist(), strict=True)
            if any(row)
        ]


class PlainMethod:
    """Detect, classify, trigger samples: the microphone's listener hears both prompts."""

    _LANES = {"kick": "kick", "snare": "snare", "hihat": "hat_closed"}  # noqa: RUF012
    _HEARD_AT_DB = -15.0  # every prompt is brought to a microphone's usual level
    _LONGEST_S = 0.6

    def __init__(self) -> None:
        self._listener = Listener(RATE_HZ)

    def palette(self, timbre: Audio) -> Palette:
        mono = timbre.mean(axis=1)
        hits = self._hear([mono], reading.peak_db([mono]))
        if not any(palette.dies_away(mono, hit.time_s) for hit in hits):
            return {}
        gaps_s = np.diff([hit.time_s for hit in hits], append=len(timbre) / RATE_HZ)
        takes = zip(hits, gaps_s.clip(0, self._LONGEST_S).tolist(), strict=True)
        cuts = {}
        for hit, gap_s in sorted(takes, key=lambda take: take[0].velocity * take[1]):  # best last
            length = max(1, round((gap_s - 0.005) * RATE_HZ))
            start = round(hit.time_s * RATE_HZ)
            cuts[self._LANES[hit.drum]] = best = [Cut(faded(timbre[start:], length, length // 4))]
        return {lane: cuts.get(lane) or palette.borrow(best, lane) for lane in ALWAYS}

    def strikes(self, rhythm: Rhythm, loudest_db: float, lanes: Collection[str]) -> list[Strike]:
        hits = self._hear(rhythm(), loudest_db)
        return mixing.balanced(Beat(h.time_s, {self._LANES[h.drum]: h.velocity}) for h in hits)

    def _hear(self, blocks: Iterable[Audio], loudest_db: float) -> list[Hit]:
        if loudest_db <= SILENCE_DB:
            return []
        gain = 10 ** ((self._HEARD_AT_DB - loudest_db) / 20)
        self._listener.restart()
        return [hit for block in blocks for hit in self._listener.feed(gain * block)]
