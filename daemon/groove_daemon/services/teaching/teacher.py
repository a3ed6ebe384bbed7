"""The process that teaches from the takes, while the daemon plays on."""

import os
import sys
from functools import partial
from pathlib import Path

from groove_daemon.runtime.pipe import Pipe
from groove_daemon.services.teaching.shelf import MODEL, PLOT, TAKE, Shelf
from groove_models import modelfile
from groove_models.errors import InputError
from groove_models.middleman import lesson
from groove_models.recordings.reader import read

_SHORT_TAKE_S = 25
_MOST_SECONDS = 60  # for one synth
_NICENESS = 10


def main(pipe: Pipe) -> None:
    """Loads what it needs while the take is played, and then waits for a shelf and its synths.

    Sends ("progress", part), ("skipped", why), then ("taught", results) or ("failed", why).
    """
    if sys.platform != "win32":
        os.nice(_NICENESS)
    from groove_models.middleman import teaching  # only now, so that torch loads at low priority

    teaching.warm_up()
    while not (messages := pipe.wait(None)):
        pass
    shelf, synths = messages[0]
    try:
        _teach(pipe, shelf, _lessons(pipe, shelf, synths))
    except (InputError, OSError) as error:
        pipe.send(("failed", str(error)))


def _seconds(chosen: lesson.Lesson, least_s: float) -> float:
    beyond_s = sum(each.playing_s for each in chosen.performances) - _SHORT_TAKE_S
    return min(least_s + max(beyond_s, 0) / 2, _MOST_SECONDS)


def _lessons(
    pipe: Pipe, shelf: Shelf, synths: list[str]
) -> dict[str, tuple[lesson.Lesson, list[str]]]:
    """For the synths with takes that their models have not had, or else for all with takes."""
    takes = {synth: paths for synth in synths if (paths := shelf.in_use(synth, TAKE))}
    if not takes:
        raise InputError("there is no take to teach from: record one first")
    fresh = {synth: paths for synth, paths in takes.items() if _news(shelf, synth, paths)}
    lessons = {}
    for synth, paths in (fresh or takes).items():
        recordings = []
        for path in paths:
            try:
                recordings.append(read(path))
            except InputError as error:
                pipe.send(("skipped", str(error)))
        parts = [(each, t) for each in recordings for t in each.tracks if len(t.notes) and t.params]
        if parts:
            lessons[synth] = lesson.plan(parts), [path.name for path in paths]
    if not lessons:
        raise InputError("no take has both notes and a knob that moves")
    return lessons


def _news(shelf: Shelf, synth: str, takes: list[Path]) -> bool:
    try:
        about = modelfile.read_header(shelf.in_use(synth, MODEL)[-1]).about
    except IndexError, InputError:
        return True
    return about.get("taught_from") != [path.name for path in takes]


def _teach(pipe: Pipe, shelf: Shelf, lessons: dict[str, tuple[lesson.Lesson, list[str]]]) -> None:
    from groove_models.middleman import report, teaching

    def progress(number: int, done: float, _name: str) -> None:
        pipe.read()  # raises, and so ends this process, if the daemon has gone
        pipe.send(("progress", (number + done) / len(lessons)))

    results, pictures = [], {}
    for number, (synth, (chosen, takes)) in enumerate(lessons.items()):
        taught = teaching.teach(
            chosen, seconds=_seconds(chosen, teaching.QUICK_S), progress=partial(progress, number)
        )
        path = shelf.new_path(synth, MODEL)
        if not all(parameter.muted for parameter in taught.network.taught):
            taught.save(path, None, {"taught_from": takes})
        pictures[path.with_suffix(PLOT)] = taught.results
        results += [each.summary | {"in_words": each.in_words} for each in taught.results]
    pipe.send(("taught", results))
    for path, each in pictures.items():  # These come last, since the performer is waiting.
        report.plot(each, path)
