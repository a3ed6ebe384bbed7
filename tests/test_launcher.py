"""`bin/`: from a clone and whatever Python is there, to a working environment."""

import importlib.util
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from groove_models.torch_version import REQUIREMENT
from support.small_checkout import ROOT, small_checkout

MAC = {"platform": "darwin", "processor": "arm64"}
PROGRAMS = {"apt-get", "c++", "pkg-config"}


class Machine:
    """Runs `set_up.py` against a stand-in for the programs of some other machine."""

    def __init__(self, folder, pythons, platform="linux", bits=64, processor="x86_64", **facts):
        self.pythons, self.facts, self.steps = pythons, facts, []
        self.processor = processor
        path = small_checkout(folder) / "bin" / "set_up.py"
        shutil.copy(ROOT / "pyproject.toml", folder)
        self.lacks, self.venv = set(facts.get("lacks", ())), facts.get("venv")
        self.programs = (PROGRAMS | set(facts.get("has", ()))) - self.lacks
        self.has_whole_rtmidi = facts.get("has_whole_rtmidi", False)
        spec = importlib.util.spec_from_file_location("set_up", path)
        self.script = script = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(script)
        script.output_of, script.succeeds = self.output_of, self.succeeds
        script.sys = SimpleNamespace(
            platform=platform, maxsize=2 ** (bits - 1) - 1, executable="python3", stderr=sys.stderr
        )
        script.sysconfig = SimpleNamespace(get_platform=lambda: f"{platform[:3]}-{processor}")
        script.shutil = SimpleNamespace(which=self.which, rmtree=shutil.rmtree)
        if self.venv:
            script.VENV.mkdir()

    def which(self, program):
        return program if program in self.programs else None

    def output_of(self, program, *arguments):
        version = self.venv if ".venv" in str(program) else self.pythons.get(program)
        if "hw.optional.arm64" in arguments:
            return "1" if self.processor == "arm64" else None
        if "-productVersion" in arguments:
            return self.facts.get("macos", "15.1")
        if "config" in arguments:
            return self.facts.get("pip_settings", "")
        if program == "pkg-config":
            return None if {program, arguments[-1]} & self.lacks else "1.9"
        if "xcode-select" in str(program) or "vswhere" in str(program):
            return None if "tools" in self.lacks else "a folder"
        if self.script.CHECK_RTMIDI in arguments:
            return str(self.has_whole_rtmidi)
        return version and json.dumps([str(program), version, True, "Python.h" not in self.lacks])

    def succeeds(self, program, *arguments):
        self.steps.append(step := " ".join([Path(program).name, *map(str, arguments)]))
        self.script.VENV.mkdir(exist_ok=True)
        if "python-rtmidi" in step:
            self.has_whole_rtmidi = self.facts.get("builds_whole_rtmidi", True)
        return self.facts.get("failing", "\0") not in step

    def ran(self, text):
        return any(text in step for step in self.steps)


@pytest.fixture
def machine(tmp_path, monkeypatch):
    for name in ("CXX", "PYTHON", "GROOVE_DAEMON_EXTRAS"):
        monkeypatch.delenv(name, raising=False)
    return lambda *arguments, **facts: Machine(tmp_path, *arguments, **facts)


@pytest.mark.parametrize(
    ("pythons", "facts", "step"),
    [
        ({"python3": "3.14"}, {}, "python3 -m venv"),
        ({"python3": "3.15"}, {}, "python3 -m venv"),
        ({"python3": "3.15", "python3.14": "3.14"}, {}, "python3.14 -m venv"),
        ({"python3": "3.14", "python3.15": "3.15"}, {}, "python3 -m venv"),
        ({"python3": "3.12"}, {"has": ["uv"]}, "--python 3.14 python -m venv"),
        ({"python3": "3.13"}, {}, "--python 3.14 python -m venv"),
        ({"python3": "3.9"}, MAC, "cpython-3.14-macos-aarch64"),
    ],
)
def test_a_fitting_python_is_found_or_fetched(machine, pythons, facts, step):
    (here := machine(pythons, **facts)).script.set_up()
    (made,) = (each for each in here.steps if each.endswith(".venv"))
    assert step in made and here.steps[-1].endswith("-e .")


@pytest.mark.parametrize(
    ("version", "extras", "is_rebuilt"),
    [
        ("3.11", "", True),
        ("3.12", "", True),
        ("3.14", "test", False),
        ("3.15", "onnx", False),
        ("3.15", "lint,link", True),
        ("3.15", "test", True),
    ],
)
def test_a_venv_is_rebuilt_if_its_python_does_not_fit(
    machine, monkeypatch, version, extras, is_rebuilt
):
    monkeypatch.setenv("GROOVE_DAEMON_EXTRAS", extras)
    here = machine({"python3": "3.15", "python3.14": "3.14"}, venv=version, has_whole_rtmidi=True)
    here.script.set_up()
    assert here.ran("python3.14 -m venv --clear") == here.ran("python-rtmidi") == is_rebuilt


@pytest.mark.parametrize(
    ("facts", "ending"),
    [
        ({"lacks": ["jack"]}, "JACK's headers. First run: sudo apt-get install libjack-jackd2-dev"),
        ({"lacks": ["c++", "Python.h"]}, "sudo apt-get install g++ python3.15-dev"),
        ({"lacks": ["pkg-config"]}, "install pkg-config libasound2-dev libjack-jackd2-dev"),
        ({"lacks": ["alsa", "apt-get"], "has": ["dnf"]}, "sudo dnf install alsa-lib-devel"),
        ({"lacks": ["c++", "apt-get"], "has": ["pacman"]}, "sudo pacman -S gcc"),
        ({"lacks": ["alsa", "apt-get"]}, "ALSA's headers. Install them, and run this again."),
        ({"lacks": ["tools"], **MAC}, "xcode-select --install"),
        ({"lacks": ["tools", "c++"], "platform": "win32"}, 'VCTools --includeRecommended"'),
    ],
)
def test_missing_build_tools_are_named_before_anything_is_done(machine, capsys, facts, ending):
    here = machine({"python3": "3.15"}, venv="3.12", **facts)
    with pytest.raises(here.script.SetUpError) as refusal:
        here.script.set_up()
    assert str(refusal.value).endswith(ending) and "\n" not in str(refusal.value)
    assert not here.steps and not capsys.readouterr().err


def test_an_rtmidi_that_lacks_a_midi_system_is_built_again_without_the_cache(machine):
    (here := machine({}, venv="3.14")).script.set_up()
    assert "--no-cache-dir --force-reinstall python-rtmidi>=" in here.steps[0]


@pytest.mark.parametrize("facts", [{"builds_whole_rtmidi": False}, {"failing": "-rtmidi"}])
def test_a_bad_build_of_rtmidi_stops_before_pytorch_is_fetched(machine, facts):
    here = machine({"python3": "3.14"}, **facts)
    with pytest.raises(here.script.SetUpError, match="python-rtmidi did not build"):
        here.script.set_up()
    assert "python-rtmidi" in here.steps[-1]


@pytest.mark.parametrize(
    ("facts", "takes_cpu_build"),
    [
        ({}, True),
        ({"pip_settings": "global.timeout='60'"}, True),
        ({"failing": "--index-url"}, True),
        ({"pip_settings": "global.index-url='http://localhost/simple'"}, False),
        ({"pip_settings": ":env:.find-links='/wheels'"}, False),
        ({"platform": "win32"}, False),
    ],
)
def test_linux_takes_the_cpu_build_unless_pip_has_its_own_sources(machine, facts, takes_cpu_build):
    (here := machine({"python3": "3.14"}, **facts)).script.set_up()
    assert here.ran(f"whl/cpu {REQUIREMENT}") == takes_cpu_build and here.ran("-e .")


@pytest.mark.parametrize(
    ("facts", "named"),
    [
        ({"platform": "darwin"}, "Intel Macs"),
        ({"macos": "13.6", **MAC}, "macOS before 14"),
        ({"platform": "win32", "processor": "arm64"}, "Windows on ARM"),
        ({"bits": 32, "processor": "armv7l"}, "Raspberry Pi"),
    ],
)
def test_a_system_with_no_pytorch_is_told_before_anything_is_done(machine, facts, named):
    here = machine({"python3": "3.14"}, **facts)
    with pytest.raises(here.script.SetUpError, match=named):
        here.script.set_up()
    assert not here.steps


def test_a_failed_set_up_is_not_taken_for_a_finished_one(machine):
    here = machine({"python3": "3.14"}, failing="-e .")
    with pytest.raises(here.script.SetUpError, match="Run this again"):
        here.script.set_up()
    assert not list(here.script.VENV.glob("ready*"))


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="tests/rigs runs the Windows launcher")
def test_the_launcher_sets_up_once_and_again_after_a_move(tmp_path):
    environment = os.environ | {"PIP_NO_INDEX": "1", "PYTHON": sys.executable, "PYTHONPATH": ""}
    environment.pop("GROOVE_DAEMON_EXTRAS", None)

    def sets_up(checkout):
        command = [checkout / "bin" / "groove-daemon", "a b", "c"]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert (done.returncode, done.stdout) == (3, "['a b', 'c']\n"), done.stderr
        return "installing into" in done.stderr

    checkout = small_checkout(tmp_path / "my checkout")
    assert sets_up(checkout) and not sets_up(checkout)
    assert sets_up(checkout.rename(tmp_path / "déplacé"))
