import json
import signal
import subprocess
import sys
from unittest.mock import Mock

import pytest

from groove_daemon.cli import COMMANDS


@pytest.mark.parametrize(
    "arguments",
    [
        ["--help"],
        ["check", "--profile", "live.yaml"],
        ["ports"],
        *([n, "--help"] for n in COMMANDS),
    ],
    ids=" ".join,
)
def test_quick_commands_do_not_import_torch(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "groove_daemon", *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0
    assert done.stdout
    assert " torch\n" not in done.stderr


def test_a_mistyped_command_gets_the_nearest_one(cli):
    status, _, errors = cli("rendr")
    assert status == 2
    assert "did you mean 'render'" in errors


def test_ctrl_c_fails_a_command_that_was_to_make_a_file(tmp_path):
    command = [sys.executable, "-m", "groove_daemon", "demo", "--bars", "1000", "-o", "demo.wav"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, cwd=tmp_path) as demo:
        assert b"running 1000 bars" in demo.stderr.readline()
        demo.send_signal(signal.SIGINT)
        assert b"Traceback" not in demo.communicate()[1]
    assert demo.returncode == 130 and not (tmp_path / "demo.wav").exists()


@pytest.mark.parametrize(
    ("name", "arguments", "status"),
    [("play", [], 0), ("monitor", ["monitor"], 0), ("render", ["render", "a.mid", "-o", "b"], 130)],
)
def test_ctrl_c_is_the_normal_end_only_of_what_runs_until_then(
    cli, monkeypatch, name, arguments, status
):
    monkeypatch.setattr(f"groove_daemon.cli.{name}.run", Mock(side_effect=KeyboardInterrupt))
    assert cli(*arguments)[0] == status


@pytest.mark.slow
def test_bench_times_every_contender_and_keeps_an_earlier_run(jack, tmp_path):
    (tmp_path / "bench.json").write_text("earlier")
    cases = [word for case in ("note", "views", "jack") for word in ("--case", case)]
    command = [sys.executable, "-m", "groove_daemon", "bench", "--seconds", "2", *cases]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "below the direct build's" in done.stdout
    results = json.loads((tmp_path / "bench-2.json").read_text())["cases"]
    assert [len(results[case]) for case in ("note", "views")] == [3, 2]
    assert "JACK at 1024 frames: jitter" in done.stdout
    assert "both hops" in done.stdout
    assert (tmp_path / "bench-2.png").stat().st_size
    assert (tmp_path / "bench.json").read_text() == "earlier"
