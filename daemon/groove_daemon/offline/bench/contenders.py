"""The processes that the benchmark starts."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import psutil
import yaml

from groove_daemon.core.midi import NOTE_ON, message
from groove_daemon.offline.bench.baselines import READY
from groove_daemon.offline.bench.playing import KEYS, KNOB_CCS, KNOBS
from groove_daemon.offline.bench.wires import OscWire, free_port
from groove_daemon.profile.loader import SHIPPED
from groove_models.errors import SetupError

_START_S, _LOOK_S = 120.0, 0.02
_KNOBS = ("streams.density.1", "streams.rhythm", "streams.morph", "groove.amount", "streams.accent")


def _live_profile(wire: OscWire, midi: bool) -> dict[str, Any]:
    """The shipped `live.yaml` on free ports. The ports' names keep it apart from a real run."""
    profile = yaml.safe_load((SHIPPED / "live.yaml").read_bytes())
    profile["inputs"] = {
        "bench-drums": {"osc": wire.their_port, "osc_channel": 10},
        "bench-knobs": {"osc": wire.their_port, "osc_channel": KNOBS},
        "bench-keys": {"osc": wire.their_port},
    }
    outputs = {"groove": "bench-groove", "streams": "bench-streams", "middleman": "bench-keys"}
    way_out = {"midi": "virtual"} if midi else {"osc": wire.our_port}
    profile["outputs"] = {name: dict(way_out) for name in outputs.values()}
    for input in profile["inputs"].values() if midi else ():
        input["midi"] = "virtual"
    if midi:
        profile["inputs"]["bench-clock"] = {"midi": "virtual"}
    for engine, output in outputs.items():
        section = profile[engine]
        section["from"]["input"] = "bench-keys" if engine == "middleman" else "bench-drums"
        for to in section["to"] if engine == "streams" else [section["to"]]:
            to["output"] = output
    profile["mappings"] = [
        {"input": "bench-knobs", "cc": number, "control": control, "takeover": "jump"}
        for number, control in zip(KNOB_CCS, _KNOBS, strict=True)
    ]
    profile["panel"] = free_port(socket.SOCK_STREAM)
    return profile


class Contender:
    """A Python process with a folder of its own. It is ended when `stack` closes."""

    def __init__(self, stack: ExitStack, environment: Mapping[str, str] = {}) -> None:
        self.wire = OscWire()
        self.folder = Path(stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True)))
        self._stack = stack
        self._environment = {**os.environ, **environment, "GROOVE_DAEMON_HOME": str(self.folder)}
        self.passing_s: float | None = None  # from its launch until a key came back

    def baseline(self, kind: str, *options: str) -> Contender:
        options = options or (str(self.wire.their_port), str(self.wire.our_port))
        return self.start("-m", "groove_daemon.offline.bench.baselines", kind, *options)

    def daemon(self, *, midi: bool = False) -> Contender:
        path = self.folder / "bench.yaml"
        path.write_text(yaml.safe_dump(_live_profile(self.wire, midi)))
        return self.start("-m", "groove_daemon", "--profile", str(path))

    def watched_daemon(self) -> Contender:
        """With the panel, the terminal view and the monitor sounds."""
        path, profile = self.folder / "bench.yaml", _live_profile(self.wire, midi=False)
        for output in profile["outputs"].values():
            output["audio"] = "default"
        path.write_text(yaml.safe_dump(profile))
        return self.start(
            "-m", "groove_daemon.offline.bench.onlooker", str(path), str(profile["panel"])
        )

    @property
    def log(self) -> str:
        return (self.folder / "log").read_text(errors="replace")

    def start(self, *arguments: str) -> Contender:
        began_s = perf_counter()
        with (self.folder / "log").open("wb") as output:
            self._process = psutil.Popen(
                [sys.executable, *arguments],
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        self._stack.callback(self._stop)
        while f"\n{READY}" not in (said := "\n" + self.log):
            if self._process.poll() is not None or perf_counter() - began_s > _START_S:
                raise SetupError(f"a process of the benchmark did not start:{said}")
            if self.passing_s is None:
                self._try_a_key(began_s)
            else:
                time.sleep(_LOOK_S)
        self.ready_s = perf_counter() - began_s
        return self

    def percent_of_a_core(self, activity: Callable[[], object]) -> float:
        """What all its processes use during the activity."""
        began_s, used_s = perf_counter(), self.processor_s()
        activity()
        return 100 * (self.processor_s() - used_s) / (perf_counter() - began_s)

    def processor_s(self) -> float:
        return sum(sum(each.cpu_times()[:4]) for each in self._family())

    def memory_mb(self) -> float:
        return sum(each.memory_info().rss for each in self._family()) / 1e6

    def _try_a_key(self, launched_s: float) -> None:
        for velocity in (1, 0):
            self.wire.send(self.wire.packed(message(NOTE_ON, KEYS, 0, velocity)))
        self.wire.listen_until(perf_counter() + _LOOK_S)
        if self.wire.heard:
            self.passing_s = self.wire.heard[0][0] - launched_s

    def _family(self) -> list[psutil.Process]:
        return [self._process, *self._process.children(recursive=True)]

    def _stop(self) -> None:
        with suppress(psutil.NoSuchProcess):
            self._process.terminate()
            if psutil.wait_procs([self._process], 5)[1]:
                self._process.kill()
