"""The Teach page's work, which `jobs` runs in a process of its own."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from groove_daemon.services.panel import library
from groove_models.recordings.reader import read
from groove_models.recordings.recording import Recording, Track, numbered

type Tell = Callable[..., None]

_COLUMNS = 300  # of a drawing
_MOST_SECONDS = 120.0


def _read(path: Path) -> Recording:
    os.chdir(path.parent)  # so that a message names the file as the user knows it
    return read(Path(path.name))


def describe(tell: Tell, path: Path) -> dict[str, Any]:
    recording = _read(path)
    names = numbered(track.name for track in recording.tracks)
    return {
        "id": path.parent.name,
        "name": path.name,
        "format": recording.format,
        "seconds": recording.length_s,
        "tracks": [
            {"name": name, **_drawn(track, recording.length_s)}
            for name, track in zip(names, recording.tracks, strict=True)
        ],
    }


def roll(tracks: list[Track], length_s: float) -> list[list[int]]:
    """The column and pitch of each mark in a small piano roll."""
    marks = [
        np.column_stack([each.notes.onsets_s / max(length_s, 0.001) * _COLUMNS, each.notes.pitches])
        for each in tracks
    ]
    return np.unique(np.vstack([np.empty((0, 2)), *marks]).astype(int), axis=0).tolist()


def _drawn(track: Track, length_s: float) -> dict[str, Any]:
    times_s = np.linspace(0, length_s, _COLUMNS)
    # An MPE take has a curve for each channel, and a track of clips one for each clip.
    curves = {curve.name: curve for part in (*track.parts[::-1], track) for curve in part.curves}
    return {
        "is_output": track.is_output,
        "notes": len(track.notes),
        "roll": roll([track], length_s),
        "curves": [
            {"name": curve.name, "values": curve.at(times_s).astype(float).round(2).tolist()}
            for curve in curves.values()
        ],
    }


def middleman(tell: Tell, path: Path, name: str, tracks: list[str], curves: list[str]) -> str:
    from groove_models.middleman import lesson

    chosen = lesson.choose([_read(path)], tracks, curves)  # a refusal need not wait for torch

    from groove_models.middleman import teaching

    taught = teaching.teach(
        chosen, seconds=_MOST_SECONDS, progress=lambda done, _: tell(progress=done)
    )
    model = library.new_path(name)
    taught.save(model, model.with_suffix(library.PLOT), {"taught_from": [path.name]})
    library.rename(model, name)
    return str(model)


def feel(tell: Tell, path: Path, name: str, tracks: list[str], curves: list[str]) -> str:
    from groove_daemon.services.feel_teaching import teach_feel

    os.chdir(path.parent)
    model = library.new_path(name)
    teach_feel([Path(path.name)], tracks, model, model.with_suffix(library.PLOT))
    library.rename(model, name)
    return str(model)
