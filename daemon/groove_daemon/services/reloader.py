"""Saving the profile reloads it. A broken edit is reported, and the old profile plays on."""

import asyncio
import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any

from groove_daemon.core.commands import Reload
from groove_daemon.profile import loader
from groove_daemon.profile.loader import stamp_of
from groove_daemon.profile.schema import Profile
from groove_daemon.runtime.loading import loading_for
from groove_daemon.runtime.service import Service

if TYPE_CHECKING:
    from groove_daemon.runtime.shell import Shell

_HALF_WRITTEN_S = 1.5  # how long an editor or a synced folder may take over the rest of a file

log = logging.getLogger(__name__)


def _contents(profile: Profile) -> set[object]:
    ports = [
        *(("in", name) for name in profile.inputs),
        *(("out", name) for name in profile.outputs),
    ]
    return {*profile.model_fields_set, *ports}


class Reloader(Service):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.unsaved: str | None = (
            None  # the text that was last played in place of the file, if any
        )
        self._wanted: str | None = None
        self._error: str | None = None
        self._loaded = self._seen = stamp_of(shell.path)
        self._reloading: asyncio.Task[None] | None = None

    def play(self, text: str) -> None:
        """Play this as if it were the file, until the file changes."""
        self._wanted = text
        self._start_next()

    def follow(self, path: Path, stamp: Any) -> None:
        """What plays has been saved in this file, so the file needs no reload."""
        self.shell.path, self._loaded, self._seen = path, stamp, stamp

    def view(self) -> dict[str, Any]:
        return {"reload_error": self._error}

    def on_tick(self, now_s: float) -> None:
        # Editors save in stages, so wait until the file is there and has stopped changing.
        before, self._seen = self._seen, stamp_of(self.shell.path)
        self._start_next(file_changed=bool(self._seen) and self._loaded != self._seen == before)

    def _start_next(self, file_changed: bool = False) -> None:
        if self._reloading or not (file_changed or self._wanted):
            return
        text, self._wanted = self._wanted, None
        if not text:
            self._loaded = self._seen
        self._reloading = self.shell.loop.create_task(self._reload(text))

    def _prepare(self, profile: Profile) -> None:
        with loading_for(profile):
            for service in self.shell.services:
                service.prepare(profile)
            self.shell.engine.prepare(Reload(profile))

    async def _read(self, text: str | None) -> Profile | None:
        path = self.shell.path
        if text:
            return await asyncio.to_thread(loader.parse_as, path, text.encode())
        profile = await asyncio.to_thread(loader.load, path)
        if _contents(self.shell.profile) - _contents(profile):
            # The first half of a profile is often a valid one, with sections missing.
            await asyncio.sleep(_HALF_WRITTEN_S)
            if stamp_of(path) != self._loaded:
                return None
        return profile

    async def _reload(self, text: str | None) -> None:
        try:
            if profile := await self._read(text):
                await asyncio.to_thread(self._prepare, profile)
            if profile and self.shell.playing:
                self.unsaved = text  # first, because the reload may restart the panel, which asks
                self.shell.reload(profile)
                self._error = None
                log.info("%s %s", "playing changes to" if text else "reloaded", self.shell.path)
        except Exception as error:
            self._error = f"{error}\nThe profile was not reloaded; the old one plays on."
            log.error("%s", self._error)
        finally:
            self._reloading = None
