"""The manual is true: its commands run, its profiles load, and its tables match the code."""

import re
import shlex
import sys
import typing
from pathlib import Path

import pytest

from groove_daemon.cli import COMMANDS
from groove_daemon.core.controls import CONTROLS
from groove_daemon.profile.fields import Section
from groove_daemon.profile.schema import Profile
from groove_daemon.services.osc import codec
from support import workbench
from support.stage import Stage

ROOT = Path(__file__).parents[1]
PAGES = {
    str(path.relative_to(ROOT)): path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
}
MANUAL = "\n".join(PAGES.values())

# Options that cut a long command short.
SHORTER = {
    "demo": "--bars 5",
    "bench": "--seconds 1 --case chord",
    "train (candombe|streams|beatbox|drums|follower|performer|separator|feel)": "--steps 2",
    "train voice": "--steps 2 --adversarial-steps 1",
    "train middleman": "--seconds 2",
    "evaluate candombe": "--paper-steps 1 --model candombe.safetensors",
    "evaluate streams": "--grooves 3",
    "evaluate drums": "--tracks 1",
    "evaluate (follower|feel)": "--takes 1",
}
# What a command that runs until Ctrl-C says once it has started.
ENDLESS = {"--profile": "ready", "monitor": "Ctrl-C", "evaluate .*--listening-test": "http://"}


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S)


def commands(text):
    return re.findall(r"^(?:bin/)?groove-daemon (.*)", "".join(blocks(text, "sh")), re.M)


def fitting(table, command):
    return next((value for start, value in table.items() if re.match(start, command)), "")


@pytest.mark.slow
@pytest.mark.timeout(1200)
@pytest.mark.parametrize("page", [page for page, text in PAGES.items() if commands(text)])
def test_its_commands_run(page, tmp_path, request):
    folder = tmp_path / "work"
    folder.mkdir()
    workbench.furnish(folder)
    if any("../shared" in command for command in commands(PAGES[page])):
        (tmp_path / "shared").symlink_to(request.getfixturevalue("data").parent)
    for command in commands(PAGES[page]):
        words = shlex.split(command, comments=True) + fitting(SHORTER, command).split()
        if words[0] == "demo" and "-o" not in words:  # not aloud
            words += ["-o", "demo.wav"]
        said = workbench.run(
            [sys.executable, "-m", "groove_daemon", *words], folder, fitting(ENDLESS, command)
        )
        assert said or (folder / words[words.index("-o") + 1]).stat().st_size


@pytest.mark.parametrize("page", [page for page, text in PAGES.items() if blocks(text, "yaml")])
def test_its_profiles_play(page):
    for profile in blocks(PAGES[page], "yaml"):
        stage = Stage(profile)
        for input in stage.engine.profile.inputs:
            stage.play(input, [(stage.now_s, 42, 100)], channel=10)
        stage.wait(5)
        assert not stage.rig.ledger.sounding()


def test_every_command_is_shown():
    assert {command.split()[0] for command in commands(MANUAL)} >= set(COMMANDS)


def test_the_table_of_controls_is_the_codes():
    rows = re.findall(r"^\| `(.+?)` \|(.*)\|(.*)\| (.*) \|$", PAGES["docs/controls.md"], re.M)
    assert [name for name, *_ in rows] == list(CONTROLS)
    for name, values, default, meaning in rows:
        control = CONTROLS[name]
        assert meaning == control.help
        assert control.span.endswith(values.strip()) or values.strip() == control.kind == "button"
        assert control.acts or control.parse(default) == control.default


def test_no_page_names_a_control_that_is_not_there():
    groups = "|".join({name.split(".")[0] for name in CONTROLS})
    named = set(re.findall(rf"`((?:{groups})\.[a-z.\d]+)`", MANUAL))
    assert {name for name in named if not name.endswith((".png", ".pt"))} <= set(CONTROLS)


def keys_of(kind):
    if isinstance(kind, type) and issubclass(kind, Section):
        for name, field in kind.model_fields.items():
            yield field.alias or name
            yield from keys_of(field.annotation)
    for inner in typing.get_args(kind):
        yield from keys_of(inner)


def test_every_key_of_the_profile_is_described():
    keys = set(keys_of(Profile))
    assert len(keys) > 50
    assert [key for key in keys if not re.search(rf"`{key}[`:]|\b{key}: ", MANUAL)] == []


def test_the_osc_page_has_every_address_and_status_key(start_daemon, peer):
    start_daemon(f"inputs: {{patch: {{osc: {peer.daemon_port}}}}}")
    sent = [codec.encode_midi(bytes((kind, 1))) for kind in (0xC0, 0xD0)]
    sent += [codec.encode_midi(bytes((kind, 1, 1))) for kind in (0x90, 0xA0, 0xB0, 0xE0)]
    addresses = {datagram.partition(b"\0")[0].decode() for datagram in sent}
    described = set(re.findall(r"^\| `(.+?)` \|", PAGES["docs/osc.md"], re.M))
    assert described == {*addresses, *peer.status(), "/status", "/control/streams/density/1"}


@pytest.mark.parametrize("page", PAGES)
def test_its_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        path = (ROOT / page).parent / target if target else ROOT / page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    assert [page for page in PAGES if f"({page})" not in PAGES["README.md"]] == ["README.md"]
