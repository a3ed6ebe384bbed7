"""Record, teach, undo, redo and forget, as the performer presses them."""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any

from groove_daemon.core.commands import SetControl, UseModel
from groove_daemon.core.events import ControlSet, MiddlemanStarted, Notice, Recorded, SongChanged
from groove_daemon.profile.middleman import MiddlemanSection
from groove_daemon.profile.schema import Profile
from groove_daemon.runtime.child import Child
from groove_daemon.runtime.paths import state_folder
from groove_daemon.runtime.service import Service
from groove_daemon.services.teaching import listing
from groove_daemon.services.teaching.recorder import Recorder
from groove_daemon.services.teaching.shelf import IN_WORDS, MODEL, Shelf
from groove_models.errors import InputError

if TYPE_CHECKING:
    from groove_daemon.runtime.shell import Shell


LONGEST_TAKE_S = 3600

_BUTTONS = [f"middleman.{name}" for name in ("record", "teach", "undo", "redo", "forget")]
_TEACHER_WAITS_S = 300  # after a take, before its memory is given back

log = logging.getLogger(__name__)


class Teaching(Service):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._folder = state_folder(shell.path) / "teaching"
        self._disk = ThreadPoolExecutor(1, "teaching")  # one thread keeps the files in order
        self._recorder = Recorder(
            self._shelf_of, lambda: shell.engine.timeline(), self._disk, self._cannot_record
        )
        self._one_at_a_time = asyncio.Lock()
        self._tasks: set[asyncio.Task[None]] = set()
        self._playing: dict[str, Path | None] = {}  # each route's model, if it was taught on stage
        self._teacher: Child | None = None
        self._teacher_is_fresh = False
        self._recorded_s = 0.0  # when recording was last on
        self._awaiting_take = False  # recording is on, and no take has been finished yet
        self._progress: float | None = None
        self._message = ""
        self._results: list[dict[str, Any]] = []
        self._on_shelf: dict[str, Any] = listing.EMPTY

    def configure(self, profile: Profile) -> None:
        if self.shell.playing:
            self._later(self._follow_shelf(every_song=True))

    async def ready(self) -> None:
        await self._follow_shelf(every_song=True)

    def rename(self, path: str, name: str) -> None:
        """Name one of the models that `view` lists."""
        if name.strip() and any(each["path"] == path for each in self._on_shelf["taught"]):
            self._later(self._on_disk(listing.rename, Path(path), name))
            self._later(self._follow_shelf())

    def on_notice(self, notice: Notice) -> None:
        match notice:
            case Recorded(time_s, route, data):
                self._recorder.add(route, time_s, data)
            case SongChanged():
                self._save_takes()  # a take belongs to the song in which it was played
                self._results, self._message = [], ""
            case MiddlemanStarted(_, route):
                self._playing.pop(route, None)
                self._later(self._follow_shelf())
            case ControlSet(_, name, value) if name in _BUTTONS:
                if self.shell.playing and self._routes:
                    self._pressed(name, value)

    def on_tick(self, now_s: float) -> None:
        if self._teacher and self._progress is None:
            if self.shell.engine.control("middleman.record"):
                self._recorded_s = now_s
            elif now_s > self._recorded_s + _TEACHER_WAITS_S:
                self._dismiss_teacher()
        if takes := self._recorder.takes.values():
            self._recorder.flush(now_s)
            if now_s > min(take.started_s for take in takes) + LONGEST_TAKE_S:
                log.warning("recording stopped: a take lasts an hour at most")
                self._stop_recording()

    def view(self) -> dict[str, Any]:
        if not self._sections:
            return {}
        takes = self._recorder.takes.values()
        take = {
            "seconds": max((perf_counter() - each.started_s for each in takes), default=0.0),
            "notes": sum(each.notes for each in takes),
            "moves": sum(each.moves for each in takes),
        }
        recording = bool(self.shell.engine.control("middleman.record"))
        teaching = {
            "recording": recording,
            "take": take if recording else None,
            "progress": self._progress,
            "message": self._message,
            "results": self._results,
            "folder": str(self._shelf.folder),
        }
        return {"teaching": teaching | self._on_shelf}

    def close(self) -> None:
        if self._recorder.takes:
            self._recorder.finish(perf_counter())
        self._dismiss_teacher()
        self._disk.shutdown()

    @property
    def _sections(self) -> Sequence[MiddlemanSection]:
        """Of the song that is playing."""
        return self.shell.engine.profile.middleman

    @property
    def _every_section(self) -> list[MiddlemanSection]:
        songs = self.shell.profile.in_each_song()
        return [section for song in songs for section in song.middleman]

    @property
    def _routes(self) -> list[str]:
        return [section.route_name for section in self._sections]

    @property
    def _shelf(self) -> Shelf:
        return Shelf(self._folder / (self._sections[0].song_key if self._sections else ""))

    def _shelf_of(self, route: str) -> Shelf:
        sections = self._sections if route in self._routes else self._every_section
        return Shelf(
            self._folder / next((s.song_key for s in sections if s.route_name == route), "")
        )

    def _pressed(self, name: str, value: Any) -> None:
        if name == "middleman.record":
            if value:
                self._awaiting_take, self._recorded_s = True, perf_counter()
                self._say("recording: play, and turn the knobs")
                if self._progress is None:
                    self._call_teacher()
            else:
                self._save_takes()
                if self._awaiting_take:
                    self._awaiting_take = False
                    self._say("Nothing was recorded")
            return
        self._stop_recording()
        actions = {
            "middleman.teach": self._teach,
            "middleman.undo": self._undo,
            "middleman.redo": self._redo,
            "middleman.forget": self._forget,
        }
        self._later(actions[name]())

    def _stop_recording(self) -> None:
        self.shell.command(SetControl("middleman.record", 0))
        self._save_takes()

    def _save_takes(self) -> None:
        for take in self._recorder.finish(perf_counter()):
            self._awaiting_take = False
            counts = f"{take.notes} notes and {take.moves} knob moves"
            self._say(f"recorded a take of {counts}", f", in {self._shelf.folder}")
            self._later(self._follow_shelf())

    def _cannot_record(self, error: BaseException) -> None:
        def stop() -> None:
            self._stop_recording()
            self._say(f"recording stopped: the take cannot be saved ({error})", level=logging.ERROR)

        self.shell.loop.call_soon_threadsafe(stop)

    async def _teach(self) -> None:
        if self._progress is not None:
            self._say("still teaching; press again when it has finished, or undo to cancel it")
            return
        await self._follow_shelf()  # which also waits for the last take to be written
        self._progress, self._results, self._recorded_s = 0.0, [], perf_counter()
        self._say("teaching; play on")
        self._call_teacher().send((self._shelf, self._routes))
        self._teacher_is_fresh = False

    def _call_teacher(self) -> Child:
        """It takes seconds to load, so it is called as a take begins. Each teaches only once."""
        if not (self._teacher and self._teacher_is_fresh):
            module, loop = "groove_daemon.services.teaching.teacher", self.shell.loop
            if self._teacher:
                self._teacher.kill()
            self._teacher = Child(loop, module, (), self._hear, self._teacher_gone)
            self._teacher_is_fresh = True
        return self._teacher

    def _hear(self, message: tuple[str, Any]) -> None:
        match message:
            case "progress", done:
                self._progress = done
            case "skipped", why:
                log.warning("a take is left out: %s", why)
            case "failed", why:
                self._progress = None
                self._say(f"nothing was taught: {why}", level=logging.WARNING)
            case "taught", results:
                self._progress = None
                self._later(self._swap_in(results))

    async def _swap_in(self, results: list[dict[str, Any]]) -> None:
        await self._follow_shelf(every_song=True)  # the song may have changed meanwhile
        self._results = results
        scores = "".join(
            f"\n  {each['in_words']}" + "; it is left as it was" * (each["follows"] == "nothing")
            for each in results
        )
        if any(each["follows"] != "nothing" for each in results):
            self._say("taught, and playing the new model", scores)
        else:
            self._say("no knob follows the notes, so the old model plays on", scores)

    def _teacher_gone(self) -> None:
        if self._progress is not None:
            self._say("teaching ended early; the takes are kept", level=logging.ERROR)
            self._later(self._follow_shelf())
        self._teacher = self._progress = None

    def _dismiss_teacher(self) -> None:
        if self._teacher:
            self._teacher.kill()
        self._teacher = self._progress = None

    async def _undo(self) -> None:
        if self._progress is not None:
            self._dismiss_teacher()
            await self._follow_shelf()
            self._say("teaching cancelled; the takes are kept")
        elif path := await self._on_disk(self._shelf.undo, self._routes):
            await self._follow_shelf()
            self._results = []
            self._say(f"undid the last {IN_WORDS[path.suffix]}", f"; it is in {self._shelf.undone}")
        else:
            self._say("there is nothing to undo")

    async def _redo(self) -> None:
        if path := await self._on_disk(self._shelf.redo, self._routes):
            await self._follow_shelf()
            self._say(f"brought back the {IN_WORDS[path.suffix]}")
        else:
            self._say("there is nothing to redo")

    async def _forget(self) -> None:
        self._dismiss_teacher()
        await self._on_disk(self._shelf.start_afresh)
        await self._follow_shelf()
        self._results = []
        self._say("started afresh, with no takes and the profile's model; undo goes back")

    async def _follow_shelf(self, *, every_song: bool = False) -> None:
        """Make each route play the newest model that its shelf has for it, or else its own."""
        if not (sections := self._every_section if every_song else self._sections):
            return
        try:
            for command in await self._on_disk(self._load_models, sections):
                self.shell.command(command)
                if command.path not in (None, self._playing.get(command.route)):
                    log.info("%s plays the model taught on stage, %s", command.route, command.path)
                self._playing[command.route] = command.path
            arguments = self._shelf, self._sections, dict(self._playing)
            self._on_shelf = await self._on_disk(listing.listing, *arguments)
        except OSError as error:
            log.warning("what was taught on stage cannot be read: %s", error)

    def _load_models(self, sections: Sequence[MiddlemanSection]) -> list[UseModel]:
        commands = []
        for section in sections:
            route, shelf = section.route_name, Shelf(self._folder / section.song_key)
            for path in [*reversed(shelf.in_use(route, MODEL)), None]:
                try:
                    self.shell.engine.prepare(command := UseModel(route, path))
                    commands.append(command)
                    break
                except InputError as error:
                    log.warning("%s; it is passed over", error)
        return commands

    async def _on_disk[Result](self, function: Callable[..., Result], *args: Any) -> Result:
        return await self.shell.loop.run_in_executor(self._disk, function, *args)

    def _later(self, work: Coroutine[Any, Any, None]) -> None:
        async def in_turn() -> None:
            async with self._one_at_a_time:
                try:
                    await work
                except OSError as error:
                    self._say(f"that could not be done: {error}", level=logging.ERROR)

        task = self.shell.loop.create_task(in_turn())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def _say(self, message: str, detail: str = "", level: int = logging.INFO) -> None:
        self._message = message
        log.log(level, "middleman: %s%s", message, detail)
