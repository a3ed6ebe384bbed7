"""A job, as PortAudio calls it for each block."""

import threading
from time import perf_counter, process_time
from typing import Any, NamedTuple

import numpy as np

from groove_daemon.runtime.pipe import Pipe
from groove_daemon.services.audio.devices import Direction
from groove_daemon.services.audio.job import Job
from groove_models.audio.files import Samples


class Health(NamedTuple):
    dropouts: int = 0  # that the device reported, whichever program caused them
    late_blocks: int = 0  # that took more of our own processor time than they last
    held_up_blocks: int = 0  # that took longer than they last only because the system paused us
    blocks: int = 0
    peak_load: float = 0.0  # the most processor time that a block took, as a share of its length

    def plus(self, other: Health) -> Health:
        return Health(
            self.dropouts + other.dropouts,
            self.late_blocks + other.late_blocks,
            self.held_up_blocks + other.held_up_blocks,
            self.blocks + other.blocks,
            max(self.peak_load, other.peak_load),
        )

    def __str__(self) -> str:
        return (
            f"{self.blocks} blocks, {self.late_blocks} late blocks of our own making, "
            f"{self.held_up_blocks} held up by the system, {self.dropouts} dropouts, "
            f"peak load {self.peak_load:.0%}"
        )


class Callback:
    """Never blocks and never raises. `over` is set on a fault, and when the daemon hangs up."""

    def __init__(
        self, job: Job, pipe: Pipe, sample_rate_hz: int, columns: dict[Direction, list[int]]
    ) -> None:
        self.health = Health()
        self.fault: Exception | None = None
        self.over = threading.Event()
        self._job, self._pipe, self._rate_hz, self._columns = job, pipe, sample_rate_hz, columns

    def input(self, heard: Samples, count: int, times: Any, dropout: Any) -> None:
        self.duplex(heard, None, count, times, dropout)

    def output(self, out: Samples, count: int, times: Any, dropout: Any) -> None:
        self.duplex(None, out, count, times, dropout)

    def duplex(
        self, heard: Samples | None, out: Samples | None, count: int, _: Any, dropout: Any
    ) -> None:
        asked_s, used_s = perf_counter(), process_time()
        if out is not None:
            out.fill(0)
        if self.over.is_set() or not count:
            return
        try:
            self._play(heard, out, count, asked_s)
        except Exception as error:
            self.fault = error
            self.over.set()
        # All our threads count, since the callback waits for whichever holds the GIL. Windows
        # counts processor time in steps of 16 ms, so the time that has passed is its bound.
        used_s, passed_s = process_time() - used_s, perf_counter() - asked_s
        length_s = count / self._rate_hz
        load = min(used_s, passed_s) / length_s
        held_up = load <= 1 and passed_s > length_s
        self.health = self.health.plus(Health(bool(dropout), load > 1, held_up, 1, load))

    def _play(self, heard: Samples | None, out: Samples | None, count: int, asked_s: float) -> None:
        try:
            for message in self._pipe.read():
                self._job.receive(*message)
        except EOFError:
            self.over.set()
        if heard is None:
            mono = np.zeros(count, np.float32)
        else:
            mono = heard[:, self._columns["input"]].mean(axis=1)
        sound = self._job.process(mono, asked_s)
        if sound is not None and out is not None:
            if self.over.is_set():  # the last block must not end in a click
                sound = sound * np.linspace(1, 0, count, dtype=np.float32)[:, None]
            columns = self._columns["output"]
            out[:, columns] = sound if columns[1:] else sound.mean(axis=1, keepdims=True)
