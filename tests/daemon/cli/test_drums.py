"""`drums`, with the shipped model, on synthetic kits and mouths."""

import json
from itertools import pairwise
from pathlib import Path

import mido
import numpy as np
import onnxruntime
import pytest
import soundfile
import torch

from groove_daemon.runtime.paths import state_folder
from groove_models.audio.acoustic_synthesis import clap
from groove_models.audio.drum_synthesis import RATE_HZ
from groove_models.audio.files import read, resample
from groove_models.audio.sampler import Strike, render
from groove_models.audio.scoring import tally
from groove_models.beatbox.listener import Listener
from groove_models.drums.features import mel_db
from groove_models.drums.lanes import LANES, NOTES
from groove_models.drums.network import STATE
from groove_models.drums.player import Player
from groove_models.voice.onsets import find_onsets_s
from support.voice_audio import BEAT, BEAT_TIMES_S, DRUMS, beat, brightness_hz, in_runs, kit, puffs


@pytest.fixture
def drums(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    soundfile.write("kit.wav", beat(1), RATE_HZ)
    soundfile.write("beat.wav", beat(2), RATE_HZ)

    def run(rhythm="beat.wav", *options, timbre="kit.wav", output="out.wav"):
        status, _, errors = cli("drums", rhythm, "--timbre", timbre, "-o", output, *options)
        return status, errors

    return run


def hits_in(path):
    time_s, hits = 0.0, []
    for message in mido.MidiFile(path):
        time_s += message.time
        if message.type == "note_on" and message.velocity:
            hits.append((time_s, message.note))
    return hits


@pytest.mark.parametrize("method", ["flow", "plain"])
def test_the_rhythm_is_played_in_the_kits_sound(drums, method):
    assert drums("beat.wav", "--midi", "--bpm", 97, "--method", method)[0] == 0
    out, hits = read(Path("out.wav"), RATE_HZ), hits_in("out.mid")
    assert len(out) == len(beat())
    assert tally(BEAT_TIMES_S, find_onsets_s(out), tolerance_s=0.015).f1 == 1
    for time_s, drum, _ in BEAT:
        assert any(abs(at_s - time_s) < 0.015 and note == NOTES[drum] for at_s, note in hits)
    for time_s in BEAT_TIMES_S[:3] if method == "flow" else ():  # the baseline mistakes this snare
        assert 0.5 < brightness_hz(out, time_s) / brightness_hz(beat(1), time_s) < 2


@pytest.mark.parametrize(
    ("name", "rate_hz", "gain"),
    [("a.flac", 96_000, 0.003), ("a.aiff", 16_000, 1), ("a.mp3", 48_000, 1), ("a.wav", 44_100, 20)],
)
def test_any_common_file_lines_up(drums, name, rate_hz, gain):
    mono = (gain * resample(beat(2), RATE_HZ, rate_hz)).clip(-1, 1)
    soundfile.write(name, np.column_stack([mono, mono / 2]), rate_hz)
    assert drums(name)[0] == 0
    assert soundfile.info("out.wav").duration == pytest.approx(len(mono) / rate_hz, abs=0.001)
    assert tally(BEAT_TIMES_S, find_onsets_s(read(Path("out.wav"), RATE_HZ))).recall == 1


def test_a_long_prompt_loses_and_doubles_nothing_between_windows(drums):
    soundfile.write("long.wav", np.tile(beat(2)[: 2 * RATE_HZ + 300], 20), RATE_HZ)
    assert drums("long.wav", "--midi")[0] == 0
    times_s = [time_s + lap * (2 + 300 / RATE_HZ) for lap in range(20) for time_s in BEAT_TIMES_S]
    assert tally(times_s, sorted({time_s for time_s, _ in hits_in("out.mid")})).f1 == 1


def notes_in(path):
    return [note for _, note in hits_in(path)]


@pytest.mark.parametrize("name", ["memo.m4a", "vbr-no-header.mp3", "out-of-phase.flac"])
def test_recordings_as_people_bring_them_are_played_to_the_end(drums, cases, name):
    assert drums(cases / name, "--midi", "out.mid")[0] == 0
    length_s = 2 if name.endswith("flac") else 6
    assert soundfile.info("out.wav").duration == pytest.approx(length_s, abs=0.05)
    assert hits_in("out.mid")[-1][0] > length_s - 1


def test_eight_real_kicks_are_eight_kicks(drums, cases):
    assert drums(cases / "kicks.flac", "--midi", "out.mid", timbre=cases / "kit.flac")[0] == 0
    assert notes_in("out.mid") == 8 * [NOTES["kick"]]


@pytest.mark.parametrize("drum", DRUMS)
def test_a_stem_of_one_drum_gains_no_other(drums, drum):
    soundfile.write("stem.wav", in_runs(1, [drum], 8), RATE_HZ)
    assert drums("stem.wav", "--midi", "out.mid")[0] == 0
    assert notes_in("out.mid") == 8 * [NOTES[drum]]


def test_each_drum_keeps_its_place_in_a_stereo_kit(drums):
    sides = [
        render([s for s in BEAT if s.instrument != absent], kit(1), RATE_HZ, 2.4)
        for absent in ("hat_closed", "snare")
    ]
    soundfile.write("stereo.wav", np.column_stack(sides), RATE_HZ)
    assert drums(timbre="stereo.wav")[0] == 0
    out = soundfile.read("out.wav")[0]
    kick, hat, snare = (
        np.divide(*np.diff(out[round(time_s * RATE_HZ) :][:2000], axis=0).std(axis=0))
        for time_s in BEAT_TIMES_S[:3]
    )
    assert hat < 0.3 < 0.8 < kick < 1.25 < 3 < snare


def test_a_kick_that_never_sounds_alone_mostly_loses_its_hi_hat(drums):
    pattern = [
        Strike(0.1 + 0.3 * step, drum, 115)
        for step in range(12)
        for drum in ("hat_closed", *[["kick"], [], ["snare"], []][step % 4])
    ]
    soundfile.write("kicks.wav", in_runs(1, ["kick"], 4), RATE_HZ)

    def first_hits_treble_db(name):
        levels_db = mel_db(read(Path(name), RATE_HZ)[: RATE_HZ // 5])
        return levels_db[:, 60:].max() - levels_db.max()

    lost_db = []
    for seed in range(5):
        soundfile.write("house.wav", render(pattern, kit(seed), RATE_HZ, 4) / 3, RATE_HZ)
        assert drums("kicks.wav", timbre="house.wav")[0] == 0
        lost_db.append(first_hits_treble_db("house.wav") - first_hits_treble_db("out.wav"))
    assert np.median(lost_db) > 12


def test_a_clap_serves_as_the_snare(drums):
    sounds = kit(1) | {"snare": [0.3 * clap(np.random.default_rng(0))]}
    soundfile.write("claps.wav", render(BEAT, sounds, RATE_HZ, 2.4), RATE_HZ)
    assert drums(timbre="claps.wav")[0] == 0
    played_hz = brightness_hz(read(Path("out.wav"), RATE_HZ), BEAT_TIMES_S[2])
    assert played_hz == pytest.approx(brightness_hz(sounds["snare"][0]), rel=0.3)


@pytest.mark.parametrize("spare_s", [0.01, 0.03, 0.05, 0.08])
def test_a_timbre_prompt_may_begin_and_end_on_a_hit(drums, spare_s):
    first, last = (round(time_s * RATE_HZ) for time_s in (0.1, BEAT_TIMES_S[2] + spare_s))
    soundfile.write("cut.wav", beat(1)[first:last], RATE_HZ)
    assert drums(timbre="cut.wav")[0] == 0
    assert tally(BEAT_TIMES_S, find_onsets_s(read(Path("out.wav"), RATE_HZ))).recall == 1


def test_a_roll_is_no_machine_gun_though_the_kit_has_one_snare(drums):
    roll = [Strike(0.1 + 0.3 * step, "snare", 120) for step in range(8)]
    soundfile.write("roll.wav", render(roll, kit(1), RATE_HZ, 3), RATE_HZ)
    soundfile.write("once.wav", in_runs(1, count=1), RATE_HZ)
    assert drums("roll.wav", "--midi", "out.mid", timbre="once.wav")[0] == 0
    out = np.diff(read(Path("out.wav"), RATE_HZ))
    strokes = [out[round(time_s * RATE_HZ) :][:3000] for time_s, _ in hits_in("out.mid")]
    strokes = [stroke / np.linalg.norm(stroke) for stroke in strokes]
    assert len(strokes) == 8
    assert all(np.correlate(a, b, "same").max() < 0.9 for a, b in pairwise(strokes))


# One mouth's sounds, in an order that no rule of thumb would guess.
MOUTH_HZ = {"kick": (5000, 15_000), "snare": (60, 300), "hat_closed": (700, 2500)}
SAID = ["kick", "hat_closed", "snare", "hat_closed", "kick", "kick", "snare"]


@pytest.mark.parametrize("examples", ["in order.wav", "mouth", "live.yaml"])
def test_examples_decide_the_drums_at_any_level(drums, examples):
    soundfile.write("said.wav", puffs(*(MOUTH_HZ[drum] for drum in SAID)) / 20, RATE_HZ)
    shown = {
        drum: puffs(*count * [MOUTH_HZ[drum]]) for drum, count in zip(DRUMS, (3, 6, 4), strict=True)
    }
    soundfile.write("in order.wav", np.concatenate(list(shown.values())), RATE_HZ)
    Path("mouth").mkdir()
    for drum, samples in shown.items():
        soundfile.write(f"mouth/My {drum}.flac", samples, RATE_HZ)
    if examples == "live.yaml":
        Path(examples).touch()
        assert "mic.learn" in drums("said.wav", "--examples", examples)[1]
        microphone = Listener(RATE_HZ)
        for microphone.learning, samples in zip(
            ("kick", "snare", "hihat"), shown.values(), strict=True
        ):
            microphone.feed(samples)
        (folder := state_folder(Path(examples))).mkdir(parents=True, exist_ok=True)
        (folder / "examples-mic.json").write_text(json.dumps(microphone.examples.to_data()))
    assert drums("said.wav", "--midi", "out.mid", "--examples", examples)[0] == 0
    assert notes_in("out.mid") == [NOTES[drum] for drum in SAID]


def test_a_correction_reaches_the_hits_like_it_and_no_others(drums):
    soundfile.write("runs.wav", in_runs(1), RATE_HZ)
    corrections = ["--correct=0.6=snare+kick", "--correct", "4.61=None"]
    assert drums("runs.wav", "--midi", "out.mid", *corrections)[0] == 0
    assert notes_in("out.mid") == 4 * [36, 38] + 4 * [38]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--correct", "snare"], "SECONDS=DRUM"),
        (["--correct", "0.1=snar"], "did you mean 'snare'"),
        (["--correct", "9=snare"], "no hit within"),
        (["--examples", "silence.wav"], "silence.wav: it has no hits"),
        (["--examples", "gone.json"], "gone.json"),
        (["--examples", "beat.wav", "--method", "plain"], "no use for it"),
    ],
)
def test_wrong_examples_and_corrections_name_their_cause(drums, options, cause):
    soundfile.write("silence.wav", np.zeros(RATE_HZ), RATE_HZ)
    status, errors = drums("beat.wav", *options)
    assert (status, cause in errors, Path("out.wav").exists()) == (2, True, False)


def test_the_seed_repeats_a_take(drums, tmp_path):
    takes = []
    for seed in (1, 1, 2):
        drums("beat.wav", "--seed", seed, "--guidance", 0)
        takes.append((tmp_path / "out.wav").read_bytes())
    assert takes[0] == takes[1] != takes[2]


def test_silence_gives_silence(drums):
    soundfile.write("silence.wav", np.zeros(RATE_HZ), RATE_HZ)
    status, errors = drums("silence.wav")
    assert (status, "no hits" in errors) == (0, True)
    assert read(Path("out.wav"), RATE_HZ).tolist() == [0] * RATE_HZ


@pytest.mark.parametrize(
    "timbre",
    [
        np.zeros(RATE_HZ),
        0.3 * np.sin(np.arange(3 * RATE_HZ) / 20),
        np.random.default_rng(0).normal(0, 0.1, 3 * RATE_HZ),
    ],
    ids=["silence", "a drone", "hiss"],
)
def test_a_timbre_prompt_with_no_hits_is_refused(drums, tmp_path, timbre):
    soundfile.write("none.wav", timbre, RATE_HZ)
    status, errors = drums(timbre="none.wav")
    assert (status, "no hits" in errors) == (2, True)
    assert not (tmp_path / "out.wav").exists()


def test_a_prompt_is_never_overwritten(drums, tmp_path):
    before = (tmp_path / "kit.wav").read_bytes()
    assert drums(output="kit.wav")[0] == 2
    assert (tmp_path / "kit.wav").read_bytes() == before


@pytest.mark.parametrize("name", ["drums.pt", "drums.onnx"])
def test_an_export_plays_what_the_command_does(cli, tmp_path, name):
    assert cli("export", "drums", "-o", tmp_path / name)[0] == 0
    levels_db = torch.from_numpy(mel_db(beat()))
    inputs = {
        "levels_db": levels_db - levels_db.max(),
        "timbre": torch.ones(len(LANES)),
        "noise": torch.randn(len(levels_db), STATE, generator=torch.Generator().manual_seed(0)),
        "steps": torch.tensor(5),
        "guidance": torch.tensor(1.5),
    }
    if name.endswith(".pt"):
        found = torch.jit.load(tmp_path / name)(*inputs.values())
    else:
        session = onnxruntime.InferenceSession(tmp_path / name)
        found = session.run(None, {key: value.numpy() for key, value in inputs.items()})
    wanted = Player.load()(**inputs)
    assert len(wanted[0]) >= len(BEAT)
    for theirs, ours in zip(found, wanted, strict=True):
        np.testing.assert_allclose(theirs, ours, atol=1e-3)
