"""The profile's audio ports, in the live shell."""

import asyncio
import logging
from functools import partial
from time import perf_counter
from typing import TYPE_CHECKING, Any

from groove_daemon.core.events import ControlSet, Midi, Notice, Osc, SongChanged
from groove_daemon.core.midi import CC, NOTE_OFF, NOTE_ON, SYSEX, message
from groove_daemon.profile.schema import Profile
from groove_daemon.runtime.paths import state_folder
from groove_daemon.runtime.service import Direction, PortState, Sender, Service
from groove_daemon.runtime.shell import STALL_S
from groove_models.errors import InputError

if TYPE_CHECKING:
    from groove_daemon.runtime.shell import Shell
    from groove_daemon.services.audio.callback import Health
    from groove_daemon.services.audio.job import Job
    from groove_daemon.services.audio.kit_learner import KitLearner
    from groove_daemon.services.audio.plan import Ends
    from groove_daemon.services.audio.process import AudioProcess

_SETTINGS = ("bypass", "voice.mix", "mic.learn")  # the controls that act on sound
_BUTTONS = ("mic.forget", "voice.learn", "panic")
_HIT_LENGTH_S = 0.04
_STARTING_S = 10.0  # past this, MIDI starts without the audio
_DIRECTIONS: tuple[Direction, ...] = ("in", "out")
_SILENCE = [message(CC, channel, 120, 0) for channel in range(1, 17)]  # All Sound Off

log = logging.getLogger(__name__)


class AudioPorts(Service):
    """Each job has its own process and stream, so that one's fault or load spares the others."""

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._plans: list[tuple[Profile, dict[Ends, Job]]] = []
        self._processes: dict[Ends, AudioProcess] = {}
        self._unsent: list[tuple[AudioProcess, Midi]] = []
        self._examples: dict[Ends, dict[str, int]] = {}
        self._learners: dict[Ends, KitLearner] = {}
        self._begun = False

    def prepare(self, profile: Profile) -> None:
        jobs = {}
        if profile.has_audio:  # other profiles need not wait for numpy
            from groove_daemon.services.audio import (
                kit_learner,  # noqa: F401
                plan,
                process,  # noqa: F401
            )

            jobs = plan.jobs_of(profile, state_folder(self.shell.path))
        # A reload that fails goes back to the running profile.
        running = [each for each in self._plans if each[0] is self.shell.profile]
        self._plans = [*running, (profile, jobs)]

    def configure(self, profile: Profile) -> None:
        jobs = next(jobs for planned, jobs in self._plans if planned is profile)
        for ends, process in list(self._processes.items()):
            if process.job != jobs.get(ends) or process.given_up:
                self._processes.pop(ends).close()
                if learner := self._learners.pop(ends, None):
                    learner.close()
        for ends, job in jobs.items():
            if ends in self._processes:
                self._processes[ends].job = job
                self.shell.loop.call_soon(self._brief, ends)  # once the engine has its new song
            else:
                self._start(ends, job)

    def _start(self, ends: Ends, job: Job) -> None:
        from groove_daemon.services.audio.kit_learner import KitLearner
        from groove_daemon.services.audio.process import AudioProcess
        from groove_daemon.services.audio.voice_route import VoiceRoute

        self._processes[ends] = AudioProcess(self.shell.loop, job, partial(self._hear, ends))
        if isinstance(job, VoiceRoute):
            learner = KitLearner(self.shell.loop, job.model, partial(self._brief, ends))
            self._learners[ends] = learner
            if job.adapt:
                learner.start(job.examples)

    async def ready(self) -> None:
        deadline_s = perf_counter() + _STARTING_S
        for ends, process in self._processes.items():
            while process.state == "starting" and perf_counter() < deadline_s:
                await asyncio.sleep(0.005)
            if process.state in ("ambiguous", "refused"):
                raise InputError(f"{ends}: {process.detail}")
        self._begun = True
        for ends, process in self._processes.items():
            self._brief(ends)
            if not process.working:
                self._announce(ends, process)

    def senders(self) -> dict[str, Sender]:
        return {
            ends.output: partial(self._queue, process)
            for ends, process in self._processes.items()
            if ends.output and not ends.input
        }

    def ports(self) -> list[PortState]:
        return [
            PortState(direction, name, "voice" if all(ends) else "audio", each.working, each.detail)
            for ends, each in self._processes.items()
            for direction, name in zip(_DIRECTIONS, ends, strict=True)
            if name
        ]

    def view(self) -> dict[str, Any]:
        streams = [
            ends._asdict() | process.health._asdict() | {"examples": self._examples.get(ends)}
            for ends, process in self._processes.items()
        ]
        return {"audio": streams}

    def on_notice(self, notice: Notice) -> None:
        if isinstance(notice, SongChanged):
            for ends in self._processes:
                self._brief(ends)
        if not (isinstance(notice, ControlSet) and notice.name in _SETTINGS + _BUTTONS):
            return
        for ends, process in self._processes.items():
            if notice.name == "voice.learn" and ends in self._learners:
                log.info("the voice is listening to the kit; play a few bars")
                self._learners[ends].start()
                self._brief(ends)
            elif notice.name == "panic":  # a note-off does not stop a long sample
                for data in _SILENCE:
                    self._queue(process, Midi(perf_counter(), "", data))
            else:
                process.send(notice.name, notice.value)

    def close(self) -> None:
        for learner in self._learners.values():
            learner.close()
        for ends, process in self._processes.items():
            process.close()
            if process.health.blocks:
                log.info("%s: %s", ends, process.health)

    def _queue(self, process: AudioProcess, event: Midi | Osc) -> None:
        """Each message carries its time, so the MIDI and OSC ports can go first."""
        if isinstance(event, Midi) and event.data[0] < SYSEX:
            if not self._unsent:
                self.shell.loop.call_soon(self._flush)
            self._unsent.append((process, event))

    def _flush(self) -> None:
        unsent, self._unsent = self._unsent, []
        for process in {process for process, _ in unsent}:
            process.send("midi", [(e.time_s, e.data) for to, e in unsent if to is process])

    def _brief(self, ends: Ends) -> None:
        """Tell a process all that it needs to know of the performance."""
        if not (self._begun and (process := self._processes.get(ends))):
            return
        engine = self.shell.engine
        settings = {name: engine.control(name) for name in _SETTINGS}
        for topic, value in (settings | process.job.changeable(engine.profile)).items():
            process.send(topic, value)
        if learner := self._learners.get(ends):
            process.send("kit", learner.adapter, learner.listening)

    def _hear(self, ends: Ends, process: AudioProcess, *heard: Any) -> None:
        match heard:
            case "hit", time_s, channel, note, velocity:
                self._strike(str(ends.input), time_s, channel, note, velocity)
            case "examples", counts:
                self._examples[ends] = counts
                if any(counts.values()) or self._begun:
                    log.info("%s has examples: %s", ends, _listed(counts))
            case "heard", rate_hz, samples:
                self._learners[ends].hear(rate_hz, samples)
            case "warning", text:
                log.warning("%s: %s", ends, text)
            case "state", _ if self._begun:
                self._brief(ends)
                self._announce(ends, process)
            case "health", before if self.shell.playing:
                self._count_dropouts(ends, before, process.health)

    def _strike(self, input: str, time_s: float, channel: int, note: int, velocity: int) -> None:
        shell = self.shell
        stale = perf_counter() - time_s > STALL_S
        shell.receive(Midi(time_s, input, message(NOTE_ON, channel, note, velocity)), stale=stale)
        off = message(NOTE_OFF, channel, note, 0)
        shell.loop.call_later(
            _HIT_LENGTH_S, lambda: shell.receive(Midi(perf_counter(), input, off))
        )

    def _announce(self, ends: Ends, process: AudioProcess) -> None:
        if process.working:
            log.info("%s: open, on %s", ends, process.detail)
        else:
            outlook = "It is off" if process.given_up else "Waiting for it"
            log.warning("%s: %s. %s; the rest plays on.", ends, process.detail, outlook)

    def _count_dropouts(self, ends: Ends, before: Health, now: Health) -> None:
        advice = "a longer audio_block or JACK period may help"
        for kind, count, trouble in (
            ("dropout", now.dropouts - before.dropouts, "the device reports a dropout"),
            ("late", now.late_blocks - before.late_blocks, "a block took too long to make"),
            ("held up", now.held_up_blocks - before.held_up_blocks, "the system held a block up"),
        ):
            if count:
                self.shell.warn(f"audio {kind}", f"{ends}: {trouble}; {advice}", count)


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{drum} {count}" for drum, count in counts.items())
