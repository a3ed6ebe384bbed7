"""The cases that run on a JACK server of their own, with no sound card."""

import json
import os
import subprocess
import sys
import time
from collections import defaultdict, deque
from contextlib import ExitStack
from typing import Any

import numpy as np

from groove_daemon.core.midi import START, STOP, TICK, channel_of, is_note_on
from groove_daemon.offline.bench import rendered
from groove_daemon.offline.bench.contenders import Contender
from groove_daemon.offline.bench.playing import BEAT_S, DRUMS, KEYS, Stroke
from groove_models.errors import SetupError

RATE_HZ = 48_000

# JACK has room for eight servers, and frees a crashed one's place only for one of the same name.
_SERVER_NAME = "groove-bench"
_TICK_S = BEAT_S / 24
_SETTLE_S = 0.5
_COUNT_IN_TICKS = 48
_SAME_NOTE_S = 0.02  # A note further than this from render's is counted as a different one.

type Part = list[tuple[float, bytes]]


class JackRig:
    """A server, and the daemon with all three engines on it. Both end when `stack` closes."""

    def __init__(self, stack: ExitStack, period: int, *, rtmidi: bool = False) -> None:
        self._stack, self._period_s = stack, period / RATE_HZ
        self._environment = {
            "JACK_DEFAULT_SERVER": _SERVER_NAME,
            "JACK_NO_AUDIO_RESERVATION": "1",
            "MIDO_BACKEND": "mido.backends.rtmidi/UNIX_JACK",
            "GROOVE_DAEMON_RTMIDI": "1" if rtmidi else "",
        }
        self._start_server(period)
        self.daemon = Contender(stack, self._environment).daemon(midi=True)
        time.sleep(_SETTLE_S)
        self._heard: dict[str, Part] = {}

    def play(self, strokes: list[Stroke], length_s: float, *, with_bare: bool = False) -> None:
        """With a DAW's clock. `with_bare` plays the keys to bare rtmidi as well."""
        keys, drums = (
            sorted((each.time_s, each.data) for each in strokes if channel_of(each.data) == channel)
            for channel in (KEYS, DRUMS)
        )
        ticks = range(-_COUNT_IN_TICKS, round(length_s / _TICK_S))
        clock = [(tick * _TICK_S, bytes([TICK])) for tick in ticks]
        clock.insert(_COUNT_IN_TICKS, (0.0, bytes([START])))
        sends = {"keys": keys, "drums": drums, "clock": [*clock, (length_s, bytes([STOP]))]}
        listens = ["keys", "groove", "streams"]
        if with_bare:
            Contender(self._stack, self._environment).baseline("midi", "bench-bare")
            sends["bare"], listens = keys, [*listens, "bare"]
        self._keys, self._heard = keys, self._perform(sends, listens, length_s + 0.5)

    def delays(self, output: str) -> dict[str, Any]:
        """Of the keys, through the daemon's `keys` or through `bare`."""
        returns = _onsets(self._heard[output])
        played = [(time_s, data[:2]) for time_s, data in self._keys if is_note_on(data)]
        delays_ms = [1000 * (returns[key].popleft() - at_s) for at_s, key in played if returns[key]]
        if not delays_ms:
            raise SetupError("no key came back under JACK; play for longer, with --seconds")
        least_ms, median_ms, most_ms = np.percentile(delays_ms, (2, 50, 98))
        return {
            "delay_ms": median_ms,
            "jitter_ms": most_ms - least_ms,
            "notes": len(delays_ms),
            "lost": len(played) - len(delays_ms),
        }

    def against_render(self, strokes: list[Stroke], length_s: float) -> dict[str, Any]:
        """How far the groove's and the streams' notes are from where `render` puts them."""
        offline = _onsets(rendered.messages(strokes, length_s, self.daemon.folder))
        delay_s = self._period_s + self.daemon.wire.status()["lookahead_ms"] / 1000
        errors_s = [
            min((abs(time_s - delay_s - each) for each in offline[data[:2]]), default=np.inf)
            for output in ("groove", "streams")
            for time_s, data in self._heard[output]
            if is_note_on(data) and time_s - delay_s < length_s - _SAME_NOTE_S
        ]
        same_ms = [1000 * each for each in errors_s if each < _SAME_NOTE_S] or [np.nan]
        median_ms, p99_ms = np.percentile(same_ms, (50, 99))
        others = sum(each >= _SAME_NOTE_S for each in errors_s)
        return {"p50_ms": median_ms, "p99_ms": p99_ms, "notes": len(errors_s), "others": others}

    def _start_server(self, period: int) -> None:
        name = self._environment["JACK_DEFAULT_SERVER"]
        quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        command = f"jackd -n {name} -R -S -d dummy -r {RATE_HZ} -p {period}".split()
        server = subprocess.Popen(command, env=os.environ | self._environment, **quiet)
        self._stack.callback(server.wait)
        self._stack.callback(server.terminate)
        while subprocess.run(["jack_lsp", "-s", name], **quiet).returncode:
            if server.poll() is not None:
                raise SetupError(f"the benchmark's JACK server did not start: {' '.join(command)}")
            time.sleep(0.05)

    def _perform(self, sends: dict[str, Part], listens: list[str], end_s: float) -> dict[str, Part]:
        score = {
            "sends": {
                f"bench-{name} in": [(round(at_s * RATE_HZ), data.hex()) for at_s, data in part]
                for name, part in sends.items()
                if part
            },
            "listens": [f"bench-{name} out" for name in listens],
            "frames": round(end_s * RATE_HZ),
        }
        done = subprocess.run(
            [sys.executable, "-m", "groove_daemon.offline.bench.jack_player"],
            input=json.dumps(score),
            env=os.environ | self._environment,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise SetupError(f"the benchmark could not play under JACK:\n{done.stderr[-2000:]}")
        return {
            name: [(frame / RATE_HZ, bytes.fromhex(data)) for frame, data in part]
            for name, part in zip(listens, json.loads(done.stdout).values(), strict=True)
        }


def _onsets(part: Part) -> dict[bytes, deque[float]]:
    """By channel and pitch."""
    onsets: dict[bytes, deque[float]] = defaultdict(deque)
    for time_s, data in part:
        if is_note_on(data):
            onsets[data[:2]].append(time_s)
    return onsets
