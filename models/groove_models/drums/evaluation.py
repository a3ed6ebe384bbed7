"""Scores drum audio, from the audio alone, on kits and performers left out of training."""

import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

import numpy as np

from groove_models.audio import scoring, spectra
from groove_models.audio.sampler import Audio, Strike
from groove_models.beatbox.examples import DRUMS
from groove_models.datasets import avp, kits
from groove_models.drums import mixing, reading
from groove_models.drums.cases import GHOST_VELOCITY, Case, cases, played, times_of
from groove_models.drums.features import RATE_HZ
from groove_models.drums.judge import Judge
from groove_models.drums.lanes import LANE_OF_INSTRUMENT, played_on
from groove_models.drums.methods import FlowMethod, Method, PlainMethod
from groove_models.performer.evaluation import five_examples
from groove_models.training import StepCounter

TAUGHT = "beatbox, five examples"

Scores = dict[str, float]


@dataclass
class Sheet:
    tallies: dict[tuple[str, str], scoring.Tally] = field(
        default_factory=lambda: defaultdict(scoring.Tally)
    )
    cosines: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    stems: Counter[str] = field(default_factory=Counter)
    audio_s: float = 0
    processor_s: float = 0

    def add(self, case: Case, judge: Judge, answer: Audio, notes: list[Strike]) -> None:
        found = judge.transcribe(answer)
        for drum, found_s in found.items():
            self.tallies[case.group, drum] += _tally(case, drum, found_s)
            every_note = scoring.tally(times_of(case.truth, drum), found_s)
            self.tallies[f"{case.group}, every note", drum] += every_note
        if case.group == "stem":
            there = {kits.DRUM_OF_INSTRUMENT[strike.instrument] for strike in case.truth}
            self.stems["true"] += len(case.truth)
            self.stems["heard"] += sum(len(found[drum]) for drum in DRUMS if drum not in there)
            self.stems["written"] += sum(
                kits.DRUM_OF_INSTRUMENT.get(n.instrument) not in there for n in notes
            )
        elif case.group != TAUGHT:
            self._compare_tone(case, _mean_mfcc(answer))

    def _compare_tone(self, case: Case, heard: spectra.Array) -> None:
        for which, timbre in (("timbre prompt", case.timbre), ("a wrong kit", case.wrong_timbre)):
            wanted = _mean_mfcc(timbre)
            self.cosines[f"MFCC cosine, {which}"].append(_cosine(heard, wanted))
            self.cosines[f"MFCC cosine without loudness, {which}"].append(
                _cosine(heard[1:], wanted[1:])
            )

    def scores(self, ceiling: Sheet) -> Scores:
        f1 = {key: tally.f1 for key, tally in self.tallies.items()}
        scores = {f"drum track: {drum} F1": f1["drum track", drum] for drum in DRUMS}
        most = ceiling.tallies["drum track", "kick"].f1
        scores["drum track: kick F1, as a share of perfect"] = f1["drum track", "kick"] / most
        for drum in DRUMS:
            scores[f"drum track, every note: {drum} F1"] = f1["drum track, every note", drum]
        if self.stems:
            for how in ("heard", "written"):
                share = self.stems[how] / self.stems["true"]
                scores[f"stems: absent drums {how}, per 100 hits"] = 100 * share
        scores["beatbox: onset F1"] = f1["beatbox", "any"]
        for group in ("beatbox", TAUGHT):
            if (group, "any") in f1:
                scores[f"{group}: mean F1 by drum"] = fmean(f1[group, drum] for drum in DRUMS)
                scores |= {f"{group}: {drum} F1": f1[group, drum] for drum in DRUMS}
        scores |= {name: fmean(values) for name, values in self.cosines.items()}
        speed = {"times real time": self.audio_s / self.processor_s} if self.processor_s else {}
        return scores | speed


def evaluate(data: Path, split: str, flow: FlowMethod, tracks: int) -> dict[str, Scores]:
    """Each method's scores, and the scorer's own on a perfect answer and on the input itself.

    The fresh kits go with the test performers and the test patterns.
    """
    players: avp.Split = "validation" if split == "validation" else "test"
    held_out, takes = kits.load_kits(data, split, RATE_HZ), avp.recordings(data, players)
    judges = {name: Judge(kit) for name, kit in held_out.items()}
    methods: dict[str, Method] = {"flow": flow, "plain": PlainMethod()}
    sheets: dict[str, Sheet] = defaultdict(Sheet)
    chosen = list(cases(data, players, held_out, tracks, takes))
    performers = {case.performer for case in chosen if case.performer}
    examples = {each: five_examples(flow.performer, takes, each) for each in performers}
    for index in StepCounter(len(chosen), label="scoring"):
        case = chosen[index]
        judge, length_s = judges[case.kit], len(case.rhythm) / RATE_HZ
        for name, method in methods.items():
            began_s = time.process_time()
            answer = answer_to(method, case)
            sheets[name].processor_s += time.process_time() - began_s
            sheets[name].audio_s += length_s
            sheets[name].add(case, judge, *answer)
        if case.performer:
            flow.examples = examples[case.performer]
            sheets["flow"].add(case._replace(group=TAUGHT), judge, *answer_to(flow, case))
            flow.examples = {}
        perfect = played(case.truth, held_out[case.kit], length_s)
        sheets["perfect"].add(case, judge, perfect, case.truth)
        sheets["input"].add(case, judge, case.rhythm, case.truth)
    return {name: sheet.scores(sheets["perfect"]) for name, sheet in sheets.items()}


def table(scores: dict[str, Scores]) -> str:
    lines = [" " * 46 + "".join(f"{name:>9}" for name in scores)]
    for row in next(iter(scores.values())):
        cells = (f"{s[row]:9.3f}" if row in s else " " * 9 for s in scores.values())
        lines.append(f"{row:46}{''.join(cells)}".rstrip())
    return "\n".join(lines)


def answer_to(method: Method, case: Case) -> tuple[Audio, list[Strike]]:
    if not (palette := method.palette(case.timbre[:, None])):
        return np.zeros_like(case.rhythm), []
    strikes = method.strikes(lambda: [case.rhythm], reading.peak_db([case.rhythm]), palette)
    blocks = mixing.mixed(strikes, palette, RATE_HZ, len(case.rhythm))
    return np.concatenate(list(blocks))[:, 0], strikes


def _tally(case: Case, drum: str, found_s: scoring.Times) -> scoring.Tally:
    """Some notes are neither missed if absent nor wrong if there: ghost notes, and the stand-ins
    for a tom or a cymbal of which the timbre prompt has none."""
    allowed = [
        strike._replace(instrument=played_on(LANE_OF_INSTRUMENT[strike.instrument], case.lanes))
        for strike in case.truth
    ]
    needed = scoring.tally(times_of(case.truth, drum, GHOST_VELOCITY), found_s)
    excused = max(0, scoring.tally(times_of(allowed, drum), found_s).matched - needed.matched)
    return scoring.Tally(needed.matched, needed.true, needed.found - excused)


def _mean_mfcc(samples: Audio) -> spectra.Array:
    """80 coefficients, as in the paper, of 128 bands of equal area, over the loudest 80 dB."""
    bank = spectra.mel_filter_bank(RATE_HZ, 2048, 128)
    power = spectra.power_spectrogram(samples, 2048, 1024) @ (bank / bank.sum(axis=0))
    levels_db = 10 * np.log10(power + 1e-14)
    return spectra.mfcc(levels_db.clip(levels_db.max() - 80).mean(axis=0), 80)


def _cosine(one: spectra.Array, other: spectra.Array) -> float:
    return float(one @ other / (np.linalg.norm(one) * np.linalg.norm(other) + 1e-9))
