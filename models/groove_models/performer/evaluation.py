"""Scores the hits and their names on performers' improvisations, before any sound is played."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from groove_models.audio import files, scoring
from groove_models.beatbox.examples import DRUMS
from groove_models.datasets import avp
from groove_models.datasets.kits import DRUM_OF_INSTRUMENT
from groove_models.performer import hearing, lessons, naming, network, sounds
from groove_models.performer.naming import Examples
from groove_models.performer.network import RATE_HZ, Network, band_levels_db


def five_examples(model: Network, takes: Sequence[avp.Recording], performer: str) -> Examples:
    """The network finds the examples itself, so its false hits become examples too."""
    shown = (
        lessons.hear(model, avp.first_examples(take, RATE_HZ), take.onsets[0].instrument)
        for take in takes
        if take.performer == performer and not take.improvised
    )
    return lessons.taught({}, shown)


def evaluate(data: Path, split: avp.Split, path: Path | None) -> dict[str, float]:
    return scores(network.load(path), avp.recordings(data, split))


def scores(model: Network, takes: Sequence[avp.Recording]) -> dict[str, float]:
    tallies: dict[str, scoring.Tally] = defaultdict(scoring.Tally)
    for take in (take for take in takes if take.improvised):
        samples = files.read(take.path, RATE_HZ)
        hits = list(hearing.hits(model, [samples], float(band_levels_db(samples).max())))
        times_s = [hit.time_s for hit in hits]
        tallies["onset F1"] += scoring.tally([onset.time_s for onset in take.onsets], times_s)
        heard = sounds.at([samples], times_s)
        given = {"no": {}, "five": five_examples(model, takes, take.performer)}
        for count, examples in given.items():
            names = naming.named(model, heard, examples) if hits else []
            for drum in DRUMS:
                tallies[f"{count} examples: {drum} F1"] += scoring.tally(
                    [at_s for at_s, name in take.onsets if DRUM_OF_INSTRUMENT[name] == drum],
                    [
                        t
                        for t, n in zip(times_s, names, strict=True)
                        if DRUM_OF_INSTRUMENT[n] == drum
                    ],
                )
    scores = {name: tally.f1 for name, tally in tallies.items()}
    for count in ("no", "five"):
        by_drum = (scores[f"{count} examples: {drum} F1"] for drum in DRUMS)
        scores[f"{count} examples: mean F1"] = fmean(by_drum)
    return scores | {"hits": tallies["onset F1"].true}
