"""Where the daemon keeps what it saves for a profile."""

import glob
import hashlib
import logging
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from groove_daemon.profile.loader import SHIPPED
from groove_models.errors import InputError

_LOCK = ".lock"
_LOCKED_BYTE = 1000  # Windows lets nobody read a locked byte, so it lies past the owner's id.

log = logging.getLogger(__name__)


def home() -> Path:
    if folder := os.environ.get("GROOVE_DAEMON_HOME"):
        return Path(folder)
    from platformdirs import user_data_path

    return user_data_path("groove-daemon", False)


def local_folder(profile: Path) -> Path:
    """For what stays on this computer. Version 0.1.0 kept all saved work here."""
    profile = profile.resolve()
    if folder := _shipped_folder(profile):
        return folder
    return home() / f"{profile.stem}-{hashlib.sha256(bytes(profile)).hexdigest()[:8]}"


def state_folder(profile: Path) -> Path:
    """The folder beside the profile, if `claim` has made one, and else the local folder."""
    beside = _beside(profile)
    return beside if beside.is_dir() else local_folder(profile)


@contextmanager
def claim(profile: Path) -> Iterator[Path]:
    """Set up the profile's state folder, and keep other daemons out of it meanwhile."""
    if not _shipped_folder(profile) and not _beside(profile).is_dir():
        try:
            _make_beside(profile)
        except OSError as error:
            log.warning("saved work cannot go beside the profile: %s", error)
    folder = state_folder(profile)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = (folder / _LOCK).open("a+", encoding="ascii", errors="replace")
    except OSError:  # Nothing can be saved there, so nothing can be overwritten.
        yield folder
        return
    with lock:
        _hold(lock, profile)
        yield folder


def _shipped_folder(profile: Path) -> Path | None:
    """A shipped profile's work outlives a reinstall. An edited copy kept in there shares it."""
    profile = profile.resolve()
    folder = profile.parent
    if folder == SHIPPED.resolve():
        return home() / profile.stem
    is_copy = (SHIPPED / f"{folder.name}.yaml").exists() and folder.parent == home().resolve()
    return folder if is_copy else None


def _beside(profile: Path) -> Path:
    profile = profile.resolve()
    return profile.with_name(f"{profile.stem}.saved")


def _make_beside(profile: Path) -> None:
    """What the local folder holds is copied, so that a failure part of the way loses nothing."""
    beside, local = _beside(profile), local_folder(profile)
    if not local.is_dir():
        beside.mkdir(exist_ok=True)
        for other in home().glob(f"{glob.escape(beside.stem)}-{'[0-9a-f]' * 8}/saved"):
            text = "%s has work saved under this profile's name; to use it, copy it into %s"
            log.info(text, other.parent, beside)
        return
    with tempfile.TemporaryDirectory(prefix=f".{beside.name}-", dir=beside.parent) as scratch:
        private = shutil.ignore_patterns("panel-token.json", _LOCK)
        shutil.copytree(local, Path(scratch, "copy"), ignore=private).rename(beside)
    log.info("brought along the work that was saved in %s", local)


def _hold(lock: IO[str], profile: Path) -> None:
    """The system lets go of the lock when this process ends, however it ends.

    The filelock package would do this, but importing it holds up the first notes by 70 ms.
    """
    try:
        if sys.platform == "win32":
            import msvcrt

            os.lseek(lock.fileno(), _LOCKED_BYTE, os.SEEK_SET)
            msvcrt.locking(lock.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError, PermissionError:
        owner = Path(lock.name).read_text(encoding="ascii", errors="replace")[:20]
        raise InputError(
            f"{profile} is already being played, by process {owner}. Stop that daemon, or play "
            "a copy of the profile under another name."
        ) from None
    except OSError:  # Some network disks have no locks.
        return
    with suppress(OSError):  # A full disk must not stop the show.
        os.ftruncate(lock.fileno(), 0)
        os.write(lock.fileno(), str(os.getpid()).encode())
