"""Makes `.venv` in the checkout, and installs groove-daemon into it, unless that is done.

It runs on any Python from 3.8 on, with the standard library alone. The daemon needs a newer one,
which uv supplies where there is none. PYTHON names an interpreter to use instead, and
GROOVE_DAEMON_EXTRAS adds extras, such as link.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
CPU_INDEX = "https://download.pytorch.org/whl/cpu"

PREFERRED_VERSION = (ROOT / ".python-version").read_text("utf-8").strip()
NEWER_VERSION = "3.15"
EXTRAS_WITH_NO_NEWER_BUILD = {"link", "test"}  # for lack of aalink and onnxruntime
OLDEST_MACOS = 14

DESCRIBE = """
import json, os, platform, sys, sysconfig
is_native = sys.maxsize > 2**32 and (sys.platform != "darwin" or platform.machine() == "arm64")
has_headers = os.path.exists(os.path.join(sysconfig.get_path("include"), "Python.h"))
print(json.dumps([sys.executable, "%d.%d" % sys.version_info[:2], is_native, has_headers]))
"""
# On Linux, python-rtmidi builds with only one of ALSA and JACK, and does not say so.
CHECK_RTMIDI = """
import sys, rtmidi
needed = {rtmidi.API_LINUX_ALSA, rtmidi.API_UNIX_JACK} if sys.platform == "linux" else set()
print(needed <= set(rtmidi.get_compiled_api()))
"""

# What building python-rtmidi needs on Linux, and its package under each of these installers.
INSTALLERS = {"apt-get": "install", "dnf": "install", "pacman": "-S"}
COMPILER, PKG_CONFIG = "a C++ compiler", "pkg-config"
ALSA_HEADERS, JACK_HEADERS, PYTHON_HEADERS = "ALSA's headers", "JACK's headers", "Python's headers"
PACKAGES = {
    COMPILER: ("g++", "gcc-c++", "gcc"),
    PKG_CONFIG: ("pkg-config", "pkgconf-pkg-config", "pkgconf"),
    ALSA_HEADERS: ("libasound2-dev", "alsa-lib-devel", "alsa-lib"),
    JACK_HEADERS: ("libjack-jackd2-dev", "pipewire-jack-audio-connection-kit-devel", "jack"),
    PYTHON_HEADERS: ("python{version}-dev", "python{version}-devel", "python"),
}
INSTALL_VISUAL_CPP = (
    "winget install Microsoft.VisualStudio.2022.BuildTools --override "
    '"--passive --wait --add Microsoft.VisualStudio.Workload.VCTools --includeRecommended"'
)


class Python(NamedTuple):
    path: str
    version: str
    is_native: bool
    has_headers: bool


class SetUpError(Exception):
    pass


def say(text: str) -> None:
    print(f"groove-daemon: {text}", file=sys.stderr, flush=True)


def output_of(*command: str | Path) -> str | None:
    """What a command prints, or None if it fails or is not there."""
    try:
        done = subprocess.run(list(map(str, command)), capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    return done.stdout.decode(errors="replace").strip()


def succeeds(*command: str | Path) -> bool:
    """Run a step, with its output kept for when it fails."""
    with (ROOT / "set-up.log").open("ab") as log:
        words = list(map(str, command))
        return subprocess.run(words, stdout=log, stderr=log, cwd=ROOT).returncode == 0


def program_in(environment: Path, name: str) -> Path:
    return environment / (f"Scripts/{name}.exe" if os.name == "nt" else f"bin/{name}")


def requirement(name: str) -> str | None:
    """A dependency as pyproject.toml states it. Older Pythons have no TOML reader."""
    found = re.search(rf'"({name}[<=>][^"]*)"', (ROOT / "pyproject.toml").read_text("utf-8"))
    return found[1] if found else None


def macos_version() -> int:
    """Asked of the system, because an Intel Python may be told that every macOS is 10.16."""
    return int((output_of("/usr/bin/sw_vers", "-productVersion") or "0").split(".")[0])


def check_system() -> None:
    """Refuse a system for which there is no PyTorch that works."""
    lacking = None
    # This asks the hardware, since an Intel Python also runs on Apple silicon.
    if sys.platform == "darwin" and output_of("/usr/sbin/sysctl", "-n", "hw.optional.arm64") != "1":
        lacking = "Intel Macs"
    elif sys.platform == "darwin" and macos_version() < OLDEST_MACOS:
        lacking = f"macOS before {OLDEST_MACOS}"
    elif sysconfig.get_platform() == "win-arm64":
        lacking = "Windows on ARM"
    elif sys.platform == "linux" and sys.maxsize < 2**32:
        lacking = "32-bit Linux (on a Raspberry Pi, install the 64-bit system)"
    if lacking:
        raise SetUpError(f"it needs a current PyTorch, and there is none for {lacking}.")


def fitting(command: list[str], versions: list[str]) -> Python | None:
    described = output_of(*command, "-c", DESCRIBE)
    python = Python(*json.loads(described.splitlines()[-1])) if described else None
    return python if python and python.version in versions and python.is_native else None


def installed_python(versions: list[str]) -> Python | None:
    """The one that PYTHON names, or else the one that comes first in `versions`."""
    named = os.environ.get("PYTHON")
    if named and (python := fitting([named], versions)):
        return python
    for version in versions:
        usual = ["py", f"-{version}"] if os.name == "nt" else [f"python{version}"]
        if python := fitting(usual, [version]) or fitting([sys.executable], [version]):
            return python
    return None


def has_compiler() -> bool:
    if sys.platform == "darwin":  # its c++ is always there, if only to offer the real one
        return bool(output_of("/usr/bin/xcode-select", "--print-path"))
    if os.environ.get("CXX") or any(map(shutil.which, ("c++", "g++", "clang++"))):
        return True
    finder = os.path.expandvars("%ProgramFiles(x86)%/Microsoft Visual Studio/Installer/vswhere.exe")
    component = "Microsoft.VisualStudio.Component.VC.Tools.x86.x64"
    query = ("-products", "*", "-requires", component, "-property", "installationPath")
    return sys.platform == "win32" and bool(output_of(finder, *query))


def check_build_tools(python: Python | None) -> None:
    """python-rtmidi has no wheel for these Pythons. `python` is None if uv is to fetch one."""
    present = {COMPILER: has_compiler()}
    if sys.platform == "linux":
        present[PKG_CONFIG] = bool(shutil.which("pkg-config"))
        present[ALSA_HEADERS] = bool(output_of("pkg-config", "--modversion", "alsa"))
        present[JACK_HEADERS] = bool(output_of("pkg-config", "--modversion", "jack"))
        present[PYTHON_HEADERS] = not python or python.has_headers
    if missing := [name for name, is_there in present.items() if not is_there]:
        command = install_command(missing, python.version if python else PREFERRED_VERSION)
        remedy = f"First run: {command}" if command else "Install them, and run this again."
        raise SetUpError(f"building python-rtmidi needs {', '.join(missing)}. {remedy}")


def install_command(missing: list[str], version: str) -> str | None:
    if sys.platform == "darwin":
        return "xcode-select --install"
    if sys.platform == "win32":
        return INSTALL_VISUAL_CPP
    for column, (installer, verb) in enumerate(INSTALLERS.items()):
        if shutil.which(installer):
            packages = " ".join(PACKAGES[name][column] for name in missing)
            return f"sudo {installer} {verb} {packages.format(version=version)}"
    return None


def make_venv_with_uv() -> bool:
    """uv downloads a Python if it must. If uv is not installed, a copy is borrowed from pip."""
    borrowed = ROOT / ".venv-uv"
    wanted = PREFERRED_VERSION
    if sys.platform == "darwin":
        wanted = f"cpython-{wanted}-macos-aarch64-none"
    try:
        if not (uv := shutil.which("uv")):
            if not (
                succeeds(sys.executable, "-m", "venv", "--clear", borrowed)
                and succeeds(program_in(borrowed, "python"), "-m", "pip", "install", "uv")
            ):
                return False
            uv = str(program_in(borrowed, "uv"))
        python = (uv, "run", "--no-project", "--isolated", "--python", wanted, "python")
        return succeeds(*python, "-m", "venv", "--clear", VENV)
    finally:
        shutil.rmtree(borrowed, ignore_errors=True)


def make_venv(python: Python | None, versions: list[str]) -> None:
    """The old one is cleared only once there is a Python for the new one."""
    wanted = f"Python {' or '.join(versions)}"
    if not python:
        say(f"there is no {wanted} here, so uv is fetching one")
        if not make_venv_with_uv():
            raise failure(f"it needs {wanted}, and uv could not fetch one.")
    elif not succeeds(python.path, "-m", "venv", "--clear", VENV):
        raise failure(f"venv stopped. On Debian and Ubuntu, install python{python.version}-venv.")


def failure(cause: str) -> SetUpError:
    log = ROOT / "set-up.log"
    print(*log.read_text("utf-8", "replace").splitlines()[-15:], sep="\n", file=sys.stderr)
    return SetUpError(f"{cause} The whole log is {log}. Run this again to retry.")


def has_whole_rtmidi() -> bool:
    return output_of(program_in(VENV, "python"), "-c", CHECK_RTMIDI) == "True"


def install(extras: str, rtmidi: str | None) -> None:
    """`rtmidi` is the requirement to build, if it needs building."""
    pip: list[str | Path] = [program_in(VENV, "python"), "-m", "pip"]
    settings = output_of(*pip, "config", "list") or ""
    has_own_sources = re.search(r"(index-url|find-links|no-index)=", settings)
    pip += ["install", "--disable-pip-version-check"]
    # This comes before the large downloads. pip's cache may hold a build that lacks ALSA or JACK.
    if rtmidi and not (
        succeeds(*pip, "--no-cache-dir", "--force-reinstall", rtmidi) and has_whole_rtmidi()
    ):
        raise failure("python-rtmidi did not build with this system's MIDI.")
    # On Linux, pip's usual PyTorch brings gigabytes of CUDA, which the daemon never uses.
    torch = sys.platform == "linux" and not has_own_sources and requirement("torch")
    if torch and not succeeds(*pip, "--no-deps", "--index-url", CPU_INDEX, torch):
        say("PyTorch's CPU build is out of reach, so pip is taking the larger, usual one")
    if not succeeds(*pip, "-e", f".[{extras}]" if extras else "."):
        raise failure("pip stopped.")


def set_up() -> None:
    extras = os.environ.get("GROOVE_DAEMON_EXTRAS", "")
    # The stamp is written last, so a set-up that was cut short is done again. bin/groove-daemon
    # reads it too.
    stamp, home, unfinished = VENV / f"ready-{extras}", VENV / "home", VENV / "installing"
    place = os.fsencode(ROOT) + b"\n"
    wanted = place + (ROOT / "pyproject.toml").read_bytes()
    wanted += (ROOT / ".python-version").read_bytes()
    inside = program_in(VENV, "python")
    if stamp.exists() and stamp.read_bytes() == wanted and inside.exists():
        return
    check_system()
    versions = [PREFERRED_VERSION]
    if EXTRAS_WITH_NO_NEWER_BUILD.isdisjoint(re.findall(r"\w+", extras)):
        versions.append(NEWER_VERSION)
    # An interrupted pip may have left half a package, and a .venv does not work once it is moved.
    moved = home.exists() and home.read_bytes() != place
    is_sound = not (unfinished.exists() or moved) and output_of(inside, "-m", "pip", "--version")
    kept = fitting([str(inside)], versions) if is_sound else None
    python = kept or installed_python(versions)
    rtmidi = None if kept and has_whole_rtmidi() else requirement("python-rtmidi")
    if rtmidi:
        check_build_tools(python)
    say(f"installing into {VENV}; this takes a few minutes, once")
    (ROOT / "set-up.log").write_bytes(b"")
    if not kept:
        make_venv(python, versions)
    home.write_bytes(place)
    unfinished.touch()
    install(extras, rtmidi)
    unfinished.unlink()
    for done in (VENV / "ready-", stamp):
        done.write_bytes(wanted)


if __name__ == "__main__":
    try:
        set_up()
    except (SetUpError, OSError) as error:
        say(f"set-up failed: {error}")
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
