"""Each control, heard at the output."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from groove_daemon.core.controls import CONTROLS
from groove_daemon.engine.models import ModelHost
from groove_models.streams.player import Player
from groove_models.streams.splits import SPLITS
from support.stage import left_on
from support.streams import CYCLE_S, GROOVE, NOTES, STEP_S, StreamsStage, profile


def steps(played):
    return {round(step) for step in played}


@pytest.mark.parametrize("groove", [GROOVE, {5: 1}, dict.fromkeys(range(32), 127), {}])
def test_a_groove_is_answered_from_bar_two_and_then_leaves(groove):
    stage = StreamsStage().drum(groove)
    assert stage.cycle(0) == {round(step + 16, 3): v for step, v in groove.items() if step < 15.5}
    assert [stage.cycle(1, stream) for stream in (1, 2, 3)] == [groove] * 3
    assert stage.cycle(2) == {}
    assert not left_on(stage.out)


def test_a_looping_clip_gives_steady_streams_of_exact_density():
    stage = StreamsStage().turn(density_1=0.3, density_2=0.5, density_3=0.7)
    stage.drum(cycles=range(5))
    for stream, density in enumerate((0.3, 0.5, 0.7), 1):
        first, *later = (stage.cycle(number, stream) for number in (2, 3, 4))
        assert len(first) == round(density * len(GROOVE))
        assert first.items() <= GROOVE.items() and later == [first, first]


def test_microtiming_scales_the_offsets():
    stage = StreamsStage().holding({3.6: 90, 8.4: 70})
    assert stage.turn(microtiming=0.5).cycle(1) == {3.8: 90, 8.2: 70}
    assert stage.turn(microtiming=0.0).cycle(2) == {4: 90, 8: 70}


def test_rhythm_accent_fill_and_split_are_heard():
    stage = StreamsStage().holding()
    moved = stage.turn(rhythm=0.0).cycle(2)
    assert len(moved) == 18 and len(steps(moved) & steps(GROOVE)) == 4
    turned = stage.turn(rhythm=1.0, accent=0.0).cycle(4)
    assert list(turned) == list(GROOVE)
    assert np.corrcoef(list(turned.values()), list(GROOVE.values()))[0, 1] < -0.5
    assert len(stage.turn(accent=1.0, fill=1.5).cycle(6)) == 27
    stage.turn(fill=1.0, density_1=0.3)
    heard = {tuple(stage.turn(split=each).cycle(8 + 2 * n)) for n, each in enumerate(SPLITS)}
    assert len(heard) > 2


@pytest.mark.parametrize("ahead_s", [0.11, 0.07, 0.05, 0.015])
@pytest.mark.parametrize(
    ("control", "before", "after"),
    [("density_1", 0.0, 1.0), ("follow", 1.0, 0.0), ("fill", 0.0, 1.0)],
)
def test_a_knob_is_heard_from_the_next_16th(ahead_s, control, before, after):
    for start, end, expected in ((before, after, [1.0]), (after, before, [])):
        stage = StreamsStage().turn(follow=0.0).turn(**{control: start})
        stage.until(1 - ahead_s)
        stage.turn(**{control: end}).until(1.1)
        assert [time_s for time_s, *_ in stage.notes(channel=1) if time_s > 0.9] == expected


def test_starting_values_sound_on_the_first_downbeat():
    stage = StreamsStage(settings={"streams.follow": 0.0, "streams.morph": 1.0})
    assert stage.cycle(0) == stage.corner("b") != stage.corner("a")


def test_variation_changes_each_pass_and_follows_the_seed():
    def passes(seed):
        stage = StreamsStage(seed=seed).holding().turn(variation=0.7, density_1=0.5)
        return [tuple(stage.cycle(number)) for number in range(2, 6)]

    assert len(set(passes(1))) == 4 and {len(each) for each in passes(1)} == {9}
    assert passes(1) == passes(1) != passes(2)


def test_the_sweep_goes_from_a_to_b_and_back():
    stage = StreamsStage().turn(follow=0.0, sweep=1.0, sweep_bars=64)
    a, b = steps(stage.corner("a")), steps(stage.corner("b"))
    heard = [steps(stage.cycle(number)) for number in (0, 8, 16, 32)]
    assert len(heard[0] ^ a) <= 1 and len(heard[2] ^ b) <= 1 and heard[3] == heard[0]
    assert min(len(heard[1] ^ a), len(heard[1] ^ b)) > 4


def test_hold_overdub_and_clear():
    stage = StreamsStage().holding({0: 100}).drum({8: 90})
    assert stage.cycle(3) == {0: 100}
    stage.turn(overdub=1, hold=0).drum({8: 90}, cycles=[4])
    assert stage.cycle(7) == {0: 100, 8: 90}
    assert stage.turn(clear=1).cycle(8) == {}


@pytest.mark.parametrize(
    ("control", "silencing", "playing"),
    [("bypass", 1, 0), ("streams.mute.1", 1, 0), ("clock.run", 0, 1)],
)
def test_silence_is_at_once_and_play_returns(control, silencing, playing):
    stage = StreamsStage(["{output: out, note: 60, gate_steps: 16}"]).turn(follow=0.0)
    stage.until(0.96)
    stage.set(control, silencing)
    assert not left_on(stage.out)
    assert not stage.until(4.0)
    stage.set(control, playing)
    assert stage.wait(1) and stage.notes()[-1][0] > 4


@pytest.mark.parametrize("wake", [lambda s: s.on("drums", 36), lambda s: s.set("clock.run")])
def test_after_panic_it_waits_for_a_note_or_start(wake):
    stage = StreamsStage().turn(follow=0.0)
    stage.until(1.01)
    stage.set("panic")
    assert not left_on(stage.out) and not stage.wait(8)
    wake(stage)
    assert stage.wait(1)


def test_a_tempo_change_keeps_every_onset_on_its_beat():
    stage = StreamsStage().holding({0: 90, 4: 80, 8: 70})
    stage.until(CYCLE_S + 0.45)
    stage.set("clock.bpm", 60.0)
    stage.wait(2)
    assert [time_s for time_s, *_ in stage.notes(channel=1)] == pytest.approx([4, 4.55, 5.55])


def test_an_early_downbeat_is_not_doubled_where_a_daw_loops():
    stage = StreamsStage().drum({-0.3: 90}, cycles=[1]).turn(hold=1)
    stage.until(2 * CYCLE_S)
    stage.act(stage.rig.clock.jump, stage.now_s, 0.0)
    stage.wait(1)
    assert len(stage.notes(channel=1)) == 1


def test_a_note_just_before_start_is_the_downbeat():
    stage = StreamsStage()
    stage.set("clock.run", 0)
    stage.play("drums", [(1.0, 38, 50), (3.999, 36, 100)], length_s=0.001)
    stage.set("clock.run", 1)
    assert stage.cycle(2) == {-0.008: 100}


def test_in_three_four_moved_onsets_stay_inside_the_cycle():
    stage = StreamsStage()
    stage.act(stage.rig.clock.set_metre, 3)
    stage.holding(dict.fromkeys(range(0, 24, 2), 90)).turn(rhythm=0.0).until(9)
    played = [round(time_s / STEP_S) - 48 for time_s, *_ in stage.notes(channel=1) if time_s >= 6]
    assert played == list(range(1, 24, 2))


@pytest.mark.parametrize("at_step", [35.5, 35.9, 36.0, 36.1])
def test_a_reload_keeps_the_groove_and_doubles_nothing(at_step):
    stage = StreamsStage().holding()
    stage.until(at_step * STEP_S)
    stage.reload(profile(NOTES[:2]))
    assert stage.cycle(1) == GROOVE
    assert len(stage.notes(channel=1)) == len(stage.cycle(0)) + len(GROOVE)


class Threaded(ModelHost):
    """Stands for the live host: a job has run only if the test lets it."""

    stalled = False

    def hand_off(self, job):
        self.last = job
        if not self.stalled:
            job.run()


def test_live_and_offline_give_the_same_events():
    def perform(stage):
        stage.turn(variation=0.5, rhythm=0.6, density_1=0.4).drum(cycles=[0, 1])
        for value in np.linspace(0, 1, 60).tolist():
            stage.turn(follow=1 - value, morph=value, random_b=value > 0.9).wait(0.037)
        return stage.midi()

    assert perform(StreamsStage(host=Threaded())) == perform(StreamsStage())


@pytest.mark.parametrize("at_step", [39.7, 39.95, 40, 40.1])
def test_a_new_part_takes_over_with_no_miss(at_step):
    stage = StreamsStage().holding()
    stage.until(at_step * STEP_S)
    host = stage.rig.guards["streams"].host = Threaded()
    host.stalled = True  # live, no answer comes within the command that asks for it
    stage.reload(profile(NOTES[:2]))
    stage.wait(0.002)
    host.last.run()
    assert stage.cycle(1) == GROOVE and not stage.rig.guards["streams"].misses


def test_a_slow_model_plays_on_its_last_answer_and_catches_up():
    host = Threaded()
    stage = StreamsStage(host=host).holding()
    stage.wait(0.5)
    host.stalled = True
    assert stage.turn(fill=0.5).cycle(2) == GROOVE
    assert stage.rig.guards["streams"].misses == 1
    host.last.run()
    assert len(stage.cycle(4)) == 9


def test_a_failing_model_plays_on_its_last_answer_and_recovers(monkeypatch):
    stage = StreamsStage().holding()
    stage.wait(0.5)
    with monkeypatch.context() as patch:
        patch.setattr(Player, "generate", lambda *arguments: 1 / 0)
        assert stage.turn(fill=0.5).cycle(2) == GROOVE
    assert "streams model failed" in stage.warnings()[0]
    assert len(stage.cycle(4)) == 9


def test_a_steady_loop_asks_the_model_nothing(monkeypatch):
    stage = StreamsStage().drum(cycles=[0, 1])
    monkeypatch.setattr(Player, "generate", lambda *arguments: 1 / 0)
    assert stage.drum(cycles=[2, 3]).cycle(3) == GROOVE
    assert not stage.rig.guards["streams"].failures


def test_the_view_shows_what_is_heard():
    stage = StreamsStage().holding().turn(density_2=0.4, rhythm=0.5)
    heard = stage.cycle(2, stream=2)
    view = json.loads(json.dumps(stage.part.view()))
    assert [step + offset for step, _, offset in view["streams"][1]] == pytest.approx(
        list(heard), abs=0.001
    )
    assert stage.corner("groove") == GROOVE and view["names"] == ["low", "mid", "high"]


_TURNABLE = [c for c in CONTROLS.values() if c.name.startswith(("streams", "clock", "by", "panic"))]
actions = st.tuples(st.sampled_from(_TURNABLE), st.floats(0, 1), st.floats(0, 0.4), st.booleans())


@settings(max_examples=25)
@given(st.lists(actions, min_size=20, max_size=60))
def test_no_turning_of_knobs_leaves_anything_on(turns):
    to = ["{output: out, note: [60, 62], gate_steps: 3}", "{output: out, note: 60}"]
    stage = StreamsStage([*to, "{output: out, cc: 64}"]).turn(follow=0.5)
    for control, share, wait_s, struck in turns:
        value = control.nearest_value(control.low + share * (control.high - control.low))
        stage.set(control.name, value)
        stage.on("drums", 38, 90 * struck, channel=1 + struck * int(share * 15))
        stage.wait(wait_s)
    stage.set("clock.run", 0)
    assert not left_on(stage.out) and not stage.wait(5)
