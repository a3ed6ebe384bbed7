"""A set list, played through the engine."""

import json

import pytest
from pytest import approx

from groove_daemon.core.commands import InputLost, NameScene
from groove_daemon.core.events import SongChanged
from groove_daemon.core.midi import STOP, TICK
from groove_models.errors import InputError
from support.stage import Stage, left_on, parse

RIG = """
inputs: {keys: {midi: virtual}, drums: {midi: virtual}, foot: {midi: virtual}, patch: {osc: 9000}}
outputs: {piano: {midi: virtual}, organ: {midi: virtual}, kit: {midi: virtual}}
clock: {out: kit}
thru: {from: {input: keys}, to: {output: piano}}
controls: {groove.dynamics: 0.8}
mappings:
  - {input: foot, program: any, control: song.select}
  - {input: foot, cc: 64, control: song.next}
"""
SONGS = {
    "Opener": "{name: Opener, controls: {clock.bpm: 96, groove.dynamics: 0.2, groove.amount: 2}}",
    "Ballad": """{name: Ballad, clock: {beats_per_bar: 3}, controls: {clock.bpm: 60},
        thru: {to: {output: organ, channel: 7}},
        send: [{output: organ, channel: 7, bank: 129, program: 5},
               {output: kit, cc: 7, value: 9}]}""",
    "Tacet": "{name: Tacet, thru: null}",
}
STREAMS = "streams: {from: {input: drums}, to: {output: kit, channel: 2, note: 36}}\n"


def set_list(*songs, more=""):
    listed = (SONGS.get(song, song) for song in songs or SONGS)
    return RIG + more + "songs:\n" + "".join(f"  - {song}\n" for song in listed)


def song_of(stage):
    return stage.engine.status(stage.now_s)["song"]


def sent(stage, output):
    return [event.data for event in stage.midi(output) if event.data[0] < TICK]


def test_the_first_song_is_the_one_at_start():
    stage = Stage(set_list())
    assert song_of(stage) == "Opener" and stage.engine.timeline().bpm == 96
    assert song_of(Stage(RIG)) is None
    assert song_of(Stage(set_list(), settings={"song.select": 2})) == "Ballad"


@pytest.mark.parametrize(
    "choose",
    [
        lambda stage: stage.send("foot", [0xC0, 1]),
        lambda stage: stage.cc("foot", 64, 127),
        lambda stage: stage.osc("patch", "/control/song/select", 2),
        lambda stage: stage.osc("patch", "/control/song/select", "ballad"),
    ],
)
def test_a_song_brings_its_tempo_metre_routes_and_sounds(choose):
    stage = Stage(set_list())
    choose(stage)
    stage.on("keys", 60)
    clock = stage.engine.timeline()
    assert (song_of(stage), clock.bpm, clock.beats_per_bar) == ("Ballad", 60, 3)
    assert sent(stage, "organ") == [b"\xb6\x00\x01", b"\xb6\x20\x01", b"\xc6\x05", b"\x96\x3c\x64"]
    assert sent(stage, "kit") == [b"\xb0\x07\x09"] and not sent(stage, "piano")


def test_a_song_sounds_the_same_whatever_came_before_and_a_tempo_runs_on():
    stage = Stage(set_list())
    stage.set("groove.quantize", 0.5)
    stage.set("song.select", 3)
    names = ("groove.dynamics", "groove.amount", "groove.quantize", "clock.bpm")
    assert [stage.engine.control(name) for name in names] == [0.8, 1, 0.5, 96]
    assert not stage.on("keys", 60) or not stage.notes()


def test_the_ends_of_the_list_are_said_and_change_nothing():
    stage = Stage(set_list())
    stage.set("song.previous")
    stage.set("song.select", 9)
    assert song_of(stage) == "Opener" and stage.engine.control("song.select") == 1
    assert stage.engine.status(0)["warnings"] == {"song": 2}


def test_a_held_note_pedal_and_bend_end_where_they_began():
    stage = Stage(set_list())
    held = [b"\x90\x3c\x64", b"\xb0\x40\x7f", b"\xe0\x00\x70"]
    released = [b"\x80\x3c\x00", b"\xb0\x40\x00", b"\xe0\x00\x40"]
    for data in held:
        stage.send("keys", data)
    stage.set("song.next")
    stage.wait(1)
    assert sent(stage, "piano") == held
    for data in released:
        stage.send("keys", data)
    assert sent(stage, "piano") == held + released and not left_on(stage.out)


def test_on_the_bar_line_the_clock_does_not_stumble():
    stage = Stage(set_list(), settings={"scene.wait": 1})
    stage.set("clock.run")
    stage.until(3.0)
    stage.set("song.next")
    assert stage.view("songs") == {"names": list(SONGS), "current": 0, "pending": 1}
    stage.until(4.9)
    assert song_of(stage) == "Opener"
    stage.until(4.99)  # an early beat one is the new song's
    assert song_of(stage) == "Ballad"
    stage.until(8.0)
    clock = stage.engine.timeline()
    assert clock.bar_at(clock.beat_at(8.0)) == approx(1)
    ticks_s = [event.time_s for event in stage.midi("kit") if event.data[0] == TICK]
    wanted_s = [tick / 24 * 60 / 96 for tick in range(192)] + [5 + tick / 24 for tick in range(72)]
    assert ticks_s[: len(wanted_s)] == approx(wanted_s)
    assert bytes((STOP,)) not in [event.data for event in stage.midi("kit")]


def test_next_pressed_twice_while_waiting_skips_a_song():
    stage = Stage(set_list(), settings={"scene.wait": 1})
    stage.set("clock.run")
    stage.wait(0.1)
    stage.set("song.next")
    stage.set("song.next")
    stage.wait(3)
    assert [notice.name for notice in stage.notices(SongChanged)] == ["Opener", "Tacet"]


def test_the_two_bars_carry_over_and_the_old_synth_is_put_back():
    songs = ("{name: A, middleman: {from: {input: keys}, to: {output: organ}}}", "{name: B}")
    stage = Stage(set_list(*songs, more=STREAMS))
    stage.cc("keys", 74, 33)
    stage.set("clock.run")
    stage.play("drums", [(count / 2, 38, 100) for count in range(8)], channel=10)
    stage.on("keys", 90, 127)
    groove = stage.view("streams")["groove"]
    assert [data for data in sent(stage, "organ") if data[:2] == b"\xb0\x4a"][-1][2] != 33
    stage.set("song.next")
    assert len(groove) == 8 and stage.view("streams")["groove"] == groove
    assert [data for data in sent(stage, "organ") if data[:2] == b"\xb0\x4a"][-1][2] == 33


def test_saved_work_belongs_to_its_song_when_that_is_moved_or_renamed():
    stage = Stage(set_list(more=STREAMS))
    stage.set("scene.store", 5)
    stage.command(NameScene(5, "Chorus"))
    stage.set("scene.store", 5)
    stage.set("streams.random.a")
    pattern = stage.view("streams")["a"]
    stage.set("song.next")
    assert not stage.view("scenes")["stored"] and stage.view("streams")["a"] != pattern
    stage.end()
    again = Stage(
        set_list("Ballad", "{name: Encore, id: Opener}", more=STREAMS), saved=stage.saved()
    )
    again.set("song.next")
    assert again.view("scenes")["names"] == {"5": "Chorus"}
    assert again.view("streams")["a"] == pattern


def test_work_from_before_there_were_songs_shows_in_each_and_is_not_overwritten():
    plain = Stage(RIG)
    plain.set("scene.store", 1)
    stage = Stage(set_list(), saved=plain.saved())
    assert stage.view("scenes")["stored"] == [1]
    stage.set("scene.store", 1)
    assert stage.saved()["scene-1"] == plain.saved()["scene-1"]


def test_a_restart_comes_back_in_the_song_only_after_a_crash():
    stage = Stage(set_list())
    stage.set("song.select", 2)
    again = Stage(set_list(), saved=stage.saved())
    assert song_of(again) == "Ballad" and again.engine.timeline().bpm == 60
    stage.end()
    assert song_of(Stage(set_list(), saved=stage.saved())) == "Opener"


def test_a_reload_stays_in_the_song_and_sends_nothing_again():
    stage = Stage(set_list())
    stage.set("song.select", 2)
    stage.out.clear()
    stage.reload(set_list("Tacet", "Opener", "Ballad").replace("{out: kit}", "{out: []}"))
    assert (song_of(stage), stage.engine.control("song.select")) == ("Ballad", 3)
    assert stage.engine.timeline().beats_per_bar == 3 and not sent(stage, "organ")
    stage.reload(RIG)
    assert song_of(stage) is None and stage.engine.timeline().beats_per_bar == 4
    assert json.dumps(stage.engine.part_views())


@pytest.mark.parametrize(
    ("song", "fault"),
    [
        ("{name: opener}", "songs 1 and 2 have the same name"),
        ("{name: B, id: Opener}", "songs 1 and 2 have the same id"),
        ("{controls: {}}", r"line 12: songs\[2\]: needs 'name'"),
        ("{name: B, inputs: {}}", r"songs\[2\]\.inputs: unknown key"),
        ("{name: B, clock: {source: link}}", "'B' sets the clock's source"),
        ("{name: B, controls: {song.next: 1}}", "cannot choose another song"),
        ("{name: B, controls: {clock.bmp: 1}}", r"songs\[2\]\.controls\.clock\.bmp: .*clock\.bpm"),
        ("{name: B, groove: {model: x.safetensors}}", r"songs\[2\]\.groove"),
        ("{name: B, send: {output: kit, cc: 7}}", "needs value beside it"),
        ("{name: B, thru: {to: {output: nowhere}}}", "there is no output 'nowhere'"),
    ],
)
def test_a_fault_in_any_song_is_found_before_the_gig(song, fault):
    with pytest.raises(InputError, match=fault):
        parse(set_list("Opener", song))


def test_check_finds_a_missing_model_in_song_14(cli, tmp_path):
    songs = [f"{{name: Song {number}}}" for number in range(1, 21)]
    songs[13] = "{name: Late, middleman: {from: {input: keys}, to: {output: kit}, model: gone}}"
    (tmp_path / "set.yaml").write_text(set_list(*songs))
    status, _, errors = cli("check", "--profile", tmp_path / "set.yaml")
    assert status == 2 and "songs[14].middleman.model: there is no model file" in errors


def test_each_song_starts_on_its_own_feel():
    songs = (
        "{name: A}",
        "{name: B, groove: {model: funk}}",
        "{name: C, controls: {groove.feel: 4}}",
    )
    groove = "groove: {from: {input: drums}, to: {output: kit}}\n"
    stage, feels = Stage(set_list(*songs, more=groove)), []
    for number in (2, 3, 1, 2):
        stage.set("groove.feel", "soul")
        stage.set("song.select", number)
        feels.append(stage.engine.control("groove.feel"))
    assert feels == ["funk", "jazz", "candombe", "funk"]


def test_a_keyboard_that_goes_with_its_pedal_down_since_the_last_song_leaves_none_down():
    pedalled = "{name: B, middleman: {from: {input: keys}, to: {output: organ}, model: pedal}}"
    stage = Stage(set_list("{name: A}", pedalled))
    stage.cc("keys", 64, 127)
    stage.set("song.next")
    stage.play("keys", [(0.1 * count, 40 + count, 90) for count in range(10)])
    assert ("organ", 1, 64, "pedal") in left_on(stage.out)
    stage.command(InputLost("keys"))
    stage.set("song.previous")
    assert not left_on(stage.out)


def test_a_keyboard_that_goes_with_its_wheel_bent_leaves_the_synth_in_tune():
    stage = Stage(set_list())
    stage.send("keys", b"\xe0\x00\x70")
    stage.command(InputLost("keys"))
    assert sent(stage, "piano") == [b"\xe0\x00\x70", b"\xe0\x00\x40"]
