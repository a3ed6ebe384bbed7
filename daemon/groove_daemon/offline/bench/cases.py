"""The benchmark's cases. Contenders take turns, so that a machine's moods fall on all alike."""

import logging
import platform
import shutil
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np
import psutil

from groove_daemon.offline.bench import rendered
from groove_daemon.offline.bench.contenders import Contender
from groove_daemon.offline.bench.on_jack import JackRig
from groove_daemon.offline.bench.playing import Performance, Stroke, flood
from groove_daemon.offline.bench.wires import MidiWire, Turn, Wire, play
from groove_daemon.runtime.system import ask_for_real_time, set_thread_priority
from groove_daemon.services.midi import system
from groove_daemon.services.midi.protocol import ALIVE_EVERY_S
from groove_models.errors import SetupError

PASS_THROUGH, DIRECT, OURS = "pass-through", "direct build", "groove-daemon"
WATCHED = "with all three on"
FLOOD_NOTES_PER_S = 2000

_ROUNDS = 4
_RENDERED_S = 15  # of music, for each second that the other cases play
_LESSON_S, _TURN_S, _VIEWS_START_S = 15.0, 3.0, 2.0
_SHORTEST_TURN_S = 0.4
_SWAPPED = "playing the new model"
_BUSY_LOOP = "print('ready', flush=True)\nwhile True: pass"

log = logging.getLogger(__name__)

type Score = Callable[[float, float], list[Stroke]]


def _summary(turns: list[Turn]) -> dict[str, Any]:
    latencies_ms = [each for turn in turns for each in turn.latencies_ms]
    if not latencies_ms:
        raise SetupError("no timed note came back; play for longer, with --seconds")
    return {
        "p50_ms": float(np.median(latencies_ms)),
        "p99_ms": float(np.percentile(latencies_ms, 99)),
        "max_ms": max(latencies_ms),
        "lost": sum(turn.lost for turn in turns),
        "latencies_ms": [round(each, 4) for each in latencies_ms],
    }


class Bench:
    """Each case plays for `seconds` to each contender, or for a part of that."""

    def __init__(self, stack: ExitStack, performance: Performance, seconds: float) -> None:
        self._stack, self._performance, self._seconds = stack, performance, seconds
        stack.callback(set_thread_priority, 0)  # drawing and exiting run without a pause
        self._ours = Contender(stack).daemon()
        self._pass_through = Contender(stack).baseline("osc")
        self.results: dict[str, Any] = {
            "machine": {
                "system": platform.platform(),
                "cores": psutil.cpu_count(),
                "python": platform.python_version(),
                "real_time_priority": ask_for_real_time(),
                "others_percent": psutil.cpu_percent(min(seconds, 1)) * (psutil.cpu_count() or 1),
            },
            "daemon": {"passing_s": self._ours.passing_s, "ready_s": self._ours.ready_s},
            "jack": {},
            "cases": {},
        }

    def note(self) -> None:
        ours, figures = self._ours, self.results["daemon"]
        figures["idle_percent"] = ours.percent_of_a_core(lambda: time.sleep(self._seconds / 3))
        self._compare("note", self._performance.both, self._seconds)
        figures["playing_percent"] = float(np.mean(self._our_percents))
        figures["scheduled_ms"] = ours.wire.status()["scheduled_ms"]
        figures["memory_mb"] = ours.memory_mb()
        with ExitStack() as stack:
            direct = Contender(stack).baseline("direct").wire
            turn = play(direct, self._performance.both(0, max(self._seconds / 3, 1)))
            self.results["cases"]["note"][DIRECT] = _summary([turn])

    def jack(self) -> None:
        if not shutil.which("jackd"):
            log.warning("the JACK cases are left out: they need jackd")
            return
        figures, seconds = self.results["jack"], self._seconds
        for period, length_s in ((256, seconds), (1024, max(seconds / 2, 1))):
            with ExitStack() as stack:
                rig, strokes = JackRig(stack, period), self._performance.both(0, length_s)
                idle = rig.daemon.percent_of_a_core(partial(time.sleep, seconds / 6))
                playing = partial(rig.play, strokes, length_s, with_bare=True)
                figures[period] = {
                    "idle_percent": idle,
                    "playing_percent": rig.daemon.percent_of_a_core(playing),
                    OURS: rig.delays("keys"),
                    PASS_THROUGH: rig.delays("bare"),
                    "against_render": rig.against_render(strokes, length_s),
                }
        with ExitStack() as stack:
            rig = JackRig(stack, 256, rtmidi=True)
            rig.play(self._performance.both(0, seconds), seconds)
            time.sleep(ALIVE_EVERY_S)
            self.results["daemon"]["rtmidi_ms"] = rig.daemon.wire.status()["rtmidi_ms"]

    def render(self) -> None:
        """A second of music takes almost nothing but start-up, which is taken off the long runs."""
        length_s, figures = _RENDERED_S * self._seconds, self.results["daemon"]
        strokes, folder = self._performance.both(0, length_s), self._ours.folder
        start_s = rendered.seconds_taken(self._performance.both(0, 1), 1, folder / "short.mid")
        figures["render"] = {"music_s": length_s, "start_s": start_s} | {
            kind: rendered.seconds_taken(strokes, length_s, folder / f"long.{kind}")
            for kind in ("mid", "wav")
        }

    def chord(self) -> None:
        self._compare("chord", self._performance.chords, self._seconds / 6)

    def hit(self) -> None:
        self._compare("hit", self._performance.keys_with_hits, self._seconds / 6)

    def knobs(self) -> None:
        self._compare("knobs", self._performance.turning_knobs, self._seconds / 6)

    def flood(self) -> None:
        self._compare(
            "flood", lambda _, length_s: flood(FLOOD_NOTES_PER_S, length_s), self._seconds / 6
        )

    def busy(self) -> None:
        with ExitStack() as stack:
            Contender(stack).start("-c", _BUSY_LOOP)
            self._compare("busy", self._performance.both, self._seconds / 6)

    def teaching(self) -> None:
        """A daemon of its own, because it ends with another model."""
        with ExitStack() as stack:
            pupil = Contender(stack).daemon()
            pupil.wire.set("middleman.record", 1)
            play(pupil.wire, self._performance.lesson(_LESSON_S))
            pupil.wire.set("middleman.record", 0)
            turns: list[Turn] = []
            while len(turns) * _TURN_S < self._seconds / 3:
                swaps = pupil.log.count(_SWAPPED)
                pupil.wire.set("middleman.teach")
                while pupil.log.count(_SWAPPED) == swaps:  # from the press to the swap
                    if "warning: middleman" in pupil.log or "error: middleman" in pupil.log:
                        raise SetupError(f"the benchmark's teaching failed:\n{pupil.log}")
                    strokes = self._performance.both(len(turns) * _TURN_S, _TURN_S)
                    turns.append(play(pupil.wire, strokes))
            self.results["cases"]["teaching"] = {OURS: _summary(turns)}

    def views(self) -> None:
        if sys.platform == "win32":
            log.warning("the case with the views is left out: it needs a POSIX terminal")
            return
        with ExitStack() as stack:
            watched = Contender(stack).watched_daemon()
            time.sleep(_VIEWS_START_S)
            if not all(port["working"] for port in watched.wire.status()["ports"]):
                log.warning("the case with the views is left out: it needs an audio output")
                return
            wires: dict[str, Wire] = {OURS: self._ours.wire, WATCHED: watched.wire}
            self._compare("views", self._performance.both, self._seconds, wires, watched)

    def midi(self) -> None:
        """On the system's own ports. JACK has the cases above."""
        try:
            if system.backend() == "jack":
                return
            system.port_names("in")
        except SetupError as error:
            log.warning("the MIDI case is left out: %s", error)
            return
        Contender(self._stack).baseline("midi", "bench-bare")
        ours = Contender(self._stack).daemon(midi=True)
        wires: dict[str, Wire] = {
            PASS_THROUGH: MidiWire("bench-bare", "bench-bare", "bench-bare"),
            OURS: MidiWire("bench-keys", "bench-drums", "bench-keys", "bench-groove"),
        }
        self._midi_wires = wires  # kept: closing an input can deadlock
        self._compare("midi", self._performance.both, self._seconds, wires, ours)

    def _wires(self) -> dict[str, Wire]:
        return {PASS_THROUGH: self._pass_through.wire, OURS: self._ours.wire}

    def _compare(
        self,
        case: str,
        score: Score,
        length_s: float,
        wires: dict[str, Wire] | None = None,
        other: Contender | None = None,
    ) -> None:
        wires, turn_s = wires or self._wires(), max(length_s / _ROUNDS, _SHORTEST_TURN_S)
        self._our_percents: list[float] = []
        turns: dict[str, list[Turn]] = {name: [] for name in wires}
        for round in range(_ROUNDS):
            strokes = score(round * turn_s, turn_s)
            for name, wire in wires.items():
                ask_for_real_time()
                began_s, used_s = time.perf_counter(), self._ours.processor_s()
                turns[name].append(play(wire, strokes))
                if name == OURS:
                    used_s = self._ours.processor_s() - used_s
                    self._our_percents.append(100 * used_s / (time.perf_counter() - began_s))
                for daemon in filter(None, (self._ours, other)):
                    daemon.wire.set("panic")  # or its streams play through others' turns
        self.results["cases"][case] = {name: _summary(each) for name, each in turns.items()}
