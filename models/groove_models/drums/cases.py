"""The prompts that `evaluate drums` plays: drum tracks, sparse stems and real beatboxing."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from groove_models.audio import files, sampler
from groove_models.audio.sampler import Audio, Strike
from groove_models.beatbox.examples import DRUMS
from groove_models.datasets import avp, groove_midi, kits
from groove_models.datasets.random_patterns import excerpt, strikes_of
from groove_models.drums.features import RATE_HZ
from groove_models.drums.lanes import ALWAYS, LANE_OF_INSTRUMENT
from groove_models.errors import InputError

GHOST_VELOCITY = 40  # 20 dB down. A quarter of the notes are softer, and most cannot be heard.

_RHYTHM_S, _TIMBRE_S = 8.0, 5.0
_TOGETHER_S = 0.03
_STEMS = (("kick",), ("snare",), ("hihat",), ("kick", "snare"), ("kick", "hihat"))


class Case(NamedTuple):
    group: str  # "drum track", "stem" or "beatbox"
    rhythm: Audio
    truth: list[Strike]
    kit: str  # of the timbre prompt, and never the rhythm prompt's
    timbre: Audio
    wrong_timbre: Audio  # the same pattern on another kit
    lanes: set[str]  # that sound in the timbre prompt
    performer: str | None = None


def cases(
    data: Path,
    split: avp.Split,
    held_out: dict[str, kits.Kit],
    tracks: int,
    recordings: Iterable[avp.Recording],
) -> Iterator[Case]:
    rng = np.random.default_rng(0)
    names = list(held_out)
    performances = groove_midi.load_performances(data, split)
    beats = [strikes_of(performance) for performance in performances if not performance.is_fill]

    def passage(length_s: float) -> list[Strike]:
        """One in which the kick, the snare and the hi-hat all play."""
        for _ in range(1000):
            beat = beats[rng.integers(len(beats))]
            strikes = excerpt(beat, rng.uniform(0, max(0, beat[-1].time_s - length_s)), length_s)
            if all(len(times_of(strikes, drum, GHOST_VELOCITY)) >= 2 for drum in DRUMS):
                return strikes
        raise InputError(f"{data}: Groove MIDI has no {split} beats with kick, snare and hi-hat")

    def case(group: str, rhythm: Audio, truth: list[Strike], kit: int) -> Case:
        pattern, pair = passage(_TIMBRE_S), (names[kit], names[kit - 1])
        timbre, wrong_timbre = (played(pattern, held_out[name], _TIMBRE_S) for name in pair)
        lanes = {*ALWAYS} | {
            LANE_OF_INSTRUMENT[instrument]
            for _, instrument, velocity in pattern
            if velocity >= GHOST_VELOCITY and instrument in held_out[names[kit]]
        }
        return Case(group, rhythm, truth, names[kit], timbre, wrong_timbre, lanes)

    for index in range(tracks):
        truth, kit = passage(_RHYTHM_S), index % len(names)
        other = names[kit - 1 - index // len(names) % (len(names) - 1)]
        yield case("drum track", played(truth, held_out[other], _RHYTHM_S), truth, kit)
    for index in range(tracks // 2):
        kit, stem = index % len(names), _STEMS[index % len(_STEMS)]
        truth = [s for s in passage(_RHYTHM_S) if kits.DRUM_OF_INSTRUMENT.get(s.instrument) in stem]
        yield case("stem", played(truth, held_out[names[kit - 1]], _RHYTHM_S), truth, kit)
    for recording in recordings:
        if recording.improvised:
            truth = [Strike(time_s, instrument, 110) for time_s, instrument in recording.onsets]
            for kit in range(min(tracks, len(names))):
                made = case("beatbox", files.read(recording.path, RATE_HZ), truth, kit)
                yield made._replace(performer=recording.performer)


def played(strikes: list[Strike], kit: kits.Kit, length_s: float) -> Audio:
    """A tom or a cymbal that the kit lacks is left out."""
    mix = sampler.render(
        [strike for strike in strikes if strike.instrument in kit], kit, RATE_HZ, length_s
    )
    return 0.8 * mix / np.abs(mix).max()


def times_of(strikes: list[Strike], drum: str, least_velocity: int = 0) -> list[float]:
    """Strikes that fall together are one onset."""
    times_s: list[float] = []
    for time_s, instrument, velocity in sorted(strikes):
        wanted = drum in ("any", kits.DRUM_OF_INSTRUMENT.get(instrument))
        if (
            wanted
            and velocity >= least_velocity
            and (not times_s or time_s - times_s[-1] > _TOGETHER_S)
        ):
            times_s.append(time_s)
    return times_s
