"""Picking, out of recordings, the playing and the parameters to teach."""

import logging
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from groove_models.errors import InputError, nearest
from groove_models.middleman.features import CHORD_S, Stepping
from groove_models.middleman.parameters import (
    MOST_LEVELS,
    MOST_PARAMETERS,
    Destination,
    Parameter,
    check_distinct,
)
from groove_models.middleman.steps import Performance
from groove_models.recordings import per_note
from groove_models.recordings.recording import Curve, Notes, Recording, Track, numbered
from groove_models.recordings.track_names import matching

MOST_PLAYING_S = 3 * 3600
MOST_NOTES = 200_000

_FREE_CCS = range(102, 120)  # MIDI gives these no meaning
_AFTER_LAST_EVENT_S = 0.05
_A_JUMP = 0.2  # of a parameter's range, within the time of one step

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Lesson:
    parameters: list[Parameter]
    performances: list[Performance]
    plug_ins: Sequence[str] = ()  # the parameters that were not recorded as MIDI


def choose(
    recordings: Sequence[Recording],
    tracks: Sequence[str] = (),
    params: Sequence[str] = (),
    stepped: Mapping[str, bool] | None = None,
) -> Lesson:
    """A lesson from a user's words: `params` are `NAME` or `NAME=DESTINATION`."""
    asked = dict(map(_name_and_destination, params))
    useful = [each for each in recordings if not _lack(each)]
    if not useful:
        raise InputError("\n".join(f"{each.name}: {_lack(each)}" for each in recordings))
    for each in recordings:
        if lack := _lack(each):
            log.warning("%s: left out: %s", each.name, lack)
    return plan([(each, _part_to_teach(each, tracks, asked)) for each in useful], asked, stepped)


def _name_and_destination(text: str) -> tuple[str, Destination | None]:
    name, equals, destination = text.rpartition("=")
    try:
        return (name.strip(), Destination.parse(destination.strip())) if equals else (text, None)
    except ValueError as error:
        raise InputError(f"--param {text}: {error}") from None


def _lack(recording: Recording) -> str:
    if not any(len(track.notes) for track in recording.tracks):
        return "it holds no notes, and Middleman learns from notes"
    if not any(track.params for track in recording.tracks):
        return "no parameter moves in it, so there is nothing to learn"
    return ""


def _part_to_teach(recording: Recording, wanted: Sequence[str], params: Collection[str]) -> Track:
    """The `wanted` tracks as one, or else the only track whose notes come with `params`."""
    names = numbered(track.name for track in recording.tracks)
    tracks = [replace(t, name=name) for t, name in zip(recording.tracks, names, strict=True)]
    if not wanted:
        tracks = [track for track in tracks if not track.is_output] or tracks
    played = [track for track in tracks if len(track.notes)]
    parts = [_joined([track, *_lanes(track, tracks, len(played) == 1)]) for track in played]
    if wanted:
        return _named_part(recording.name, wanted, tracks, parts)
    choices = [part for part in parts if part.params]
    if params and len(choices) > 1:
        choices = [c for c in choices if any(matching(p, c.params) for p in params)] or choices
    if len(first := _arranged_first(choices)) == 1:
        return first[0]
    listed = _listed(choices or tracks)
    raise InputError(
        f"{recording.name}: choose the track to learn from, with --track NAME.{listed}"
    )


def _named_part(file: str, wanted: Sequence[str], tracks: list[Track], parts: list[Track]) -> Track:
    """`parts` are the tracks that have notes, each with the automation that goes with them."""
    inner = [part for track in tracks for part in track.parts]
    fitting = {text: _tracks_called(text, tracks) or _tracks_called(text, inner) for text in wanted}
    found = {track.name for fits in fitting.values() for track in fits}
    for text, fits in fitting.items():  # a name that fits none may be for another file
        if len(fits) > 1 or not found:
            problem = "several tracks fit" if fits else "no track is called"
            raise InputError(f"{file}: {problem} {text!r}.{_listed(fits or tracks)}")
    chosen = [part for part in (*parts, *inner) if part.name in found]
    lanes = [track for track in tracks if track.name in found and not len(track.notes)]
    if not chosen:  # only the automation was named
        chosen = [part for part in parts if any(_has(part, c) for c in lanes[0].curves)]
    if chosen and (part := _together(chosen, lanes)).params:
        return part
    raise InputError(
        f"{file}: {', '.join(sorted(found))} has no "
        f"{'parameter that moves' if chosen else 'notes'}. Give --track twice to take notes "
        f"from one track and automation from another.{_listed(tracks)}"
    )


def _tracks_called(text: str, tracks: list[Track]) -> list[Track]:
    names = matching(text, [track.name for track in tracks])
    return _arranged_first([track for track in tracks if track.name in names])


def _arranged_first(tracks: list[Track]) -> list[Track]:
    """`Lead (Session)` and `Lead (per note)` give way to `Lead`, unless they are named in full."""
    names = {track.name for track in tracks}
    return [t for t in tracks if not (t.parts and t.name.rpartition(" (")[0] in names)]


def _together(played: list[Track], lanes: list[Track]) -> Track:
    """Tracks that move the same controller, such as an MPE take's channels, each teach it."""
    moved = [name for track in played for name in track.params]
    if len(played) > 1 and (len(set(moved)) < len(moved) or any(t.parts or t.loop for t in played)):
        notes = Notes.joined(track.notes for track in played)
        return Track(played[0].name, notes, [], played, per_note.looks_like_mpe(played))
    return _joined([*played, *lanes])


def _has(track: Track, curve: Curve) -> bool:
    return any(own.times_s is curve.times_s for own in track.curves)


def _lanes(track: Track, tracks: list[Track], alone: bool) -> Iterable[Track]:
    """MIDI automation on tracks with no notes goes with the notes on its channel."""
    channels = set(track.notes.channels.tolist())
    for lane in tracks:
        if not len(lane.notes):
            curves = [c for c in lane.curves if c.midi and (alone or c.midi.channel in channels)]
            yield replace(lane, curves=curves)


def _joined(tracks: list[Track]) -> Track:
    if tracks[0].parts or tracks[0].loop:
        return tracks[0]
    curves = list({id(c.times_s): c for track in tracks for c in track.curves}.values())
    names = numbered(curve.name for curve in curves)
    curves = [replace(curve, name=name) for curve, name in zip(curves, names, strict=True)]
    return Track(tracks[0].name, Notes.joined(track.notes for track in tracks), curves)


def _listed(tracks: list[Track]) -> str:
    return " The choices:" + "".join(
        f"\n  {track.name}: {len(track.notes)} notes; {', '.join(track.params) or 'nothing moves'}"
        for track in tracks
    )


def _one_name(text: str, names: Collection[str]) -> str:
    found = matching(text, names)
    if len(found) > 1:
        raise InputError(f"{text!r} fits several parameters: {', '.join(found)}")
    if not found:
        raise InputError(f"no parameter called {text!r} moves there; {nearest(text, names)}")
    return found[0]


def plan(
    parts: Sequence[tuple[Recording, Track]],
    params: Mapping[str, Destination | None] | None = None,
    stepped: Mapping[str, bool] | None = None,
) -> Lesson:
    """Teach `params`, or every parameter that moves. `stepped` overrules the guess at that."""
    moving = list(dict.fromkeys(name for _, track in parts for name in track.params))
    asked = {_one_name(text, moving): to for text, to in (params or dict.fromkeys(moving)).items()}
    is_stepped = {_one_name(text, asked): flag for text, flag in (stepped or {}).items()}
    if len(asked) > MOST_PARAMETERS:
        raise InputError(
            f"{len(asked)} parameters move, and a model holds up to {MOST_PARAMETERS}. "
            f"Choose with --param, from: {', '.join(asked)}"
        )
    performances = []
    for recording, track in parts:
        if not (own := list(_performances(recording, track, list(asked), track.per_note))):
            log.warning("%s: left out, as none of those parameters moves in it", recording.name)
        performances += own
    if len({each.stepping for each in performances}) > 1:
        performances = [replace(each, stepping=Stepping.RELEASES) for each in performances]
    _check_size(performances)
    recorded = {
        name: [curve for each in performances if (curve := each.curves[index])]
        for index, name in enumerate(asked)
    }
    sent_as = _destinations(
        {name: to or _as_recorded(recorded[name]) for name, to in asked.items()}
    )
    parameters = [
        _parameter(name, sent_as[name], performances, index, is_stepped.get(name))
        for index, name in enumerate(asked)
    ]
    return Lesson(parameters, performances, [n for n in asked if not _as_recorded(recorded[n])])


def _performances(
    recording: Recording, track: Track, names: list[str], is_per_note: bool
) -> Iterator[Performance]:
    for part in track.parts:
        part = replace(part, loop=part.loop or track.loop)
        yield from _performances(recording, part, names, is_per_note or part.per_note)
    curves = {curve.name: _from_rest(curve) for curve in track.curves}
    if curves.keys().isdisjoint(names) or not len(track.notes):
        return
    own = [curves.get(name) for name in names]
    timeline, length_s = recording.timeline, recording.length_s + _AFTER_LAST_EVENT_S
    if loop := track.loop:
        timeline, length_s = loop.timeline, loop.timeline.seconds(loop.length_beats)
    if is_per_note:  # what a single note does has no place in the song
        yield Performance(track.notes, own, None, length_s, stepping=Stepping.PER_NOTE)
    else:
        yield Performance(track.notes, own, timeline, length_s, loop=loop)


def _check_size(performances: list[Performance]) -> None:
    playing_s = sum(performance.playing_s for performance in performances)
    if playing_s > MOST_PLAYING_S or sum(len(each.notes) for each in performances) > MOST_NOTES:
        raise InputError(
            f"that is more than one lesson holds: {MOST_PLAYING_S // 3600} hours of playing, "
            f"or {MOST_NOTES:,} notes"
        )


def _as_recorded(curves: list[Curve]) -> Destination | None:
    sources = [curve.midi for curve in curves if curve.midi]
    source = max(sources, key=lambda source: source.kind == "cc14", default=None)
    return Destination(source.kind, source.number) if source else None


def _from_rest(curve: Curve) -> Curve:
    """A pedal or a sprung wheel was at rest before its first message. A knob was near it."""
    source = _as_recorded([curve])
    if source and source.springs_back and curve.times_s[0]:
        values = np.append(source.rest or 0.0, curve.values)
        times_s = np.append(curve.times_s[0], curve.times_s)  # a jump, at that message
        return replace(curve, times_s=times_s, values=values)
    return curve


def _destinations(asked: dict[str, Destination | None]) -> dict[str, Destination]:
    given = {name: destination for name, destination in asked.items() if destination}
    try:
        check_distinct(given)
    except ValueError as error:
        raise InputError(f"{error}. Give one another, as in --param 'NAME=cc102'") from None
    free = (cc for number in _FREE_CCS if (cc := Destination("cc", number)) not in given.values())
    return {name: destination or next(free) for name, destination in asked.items()}


def _parameter(
    name: str,
    destination: Destination,
    performances: list[Performance],
    index: int,
    stepped: bool | None,
) -> Parameter:
    played = [(each.notes, curve) for each in performances if (curve := each.curves[index])]
    curves = [curve for _, curve in played]
    values = np.unique(np.concatenate([curve.values for curve in curves]))
    if stepped and len(values) > MOST_LEVELS:
        raise InputError(
            f"{name} takes {len(values)} values; a stepped one has up to {MOST_LEVELS}"
        )
    if stepped is None:
        # A switch has a few positions, evenly spread. A curve that follows a scale does not.
        even = len(values) <= 8 and float(np.ptp(np.diff(values))) < 1.5 / 127
        stepped = (len(values) <= 3 or even) and all(map(_only_jumps, curves))
    if (rest := destination.rest) is None:
        # Where it usually was while a note sounded is a setting at which the synth can be heard.
        sounding = [curve.at(notes.onsets_s + notes.lengths_s / 2) for notes, curve in played]
        rest = float(np.quantile(np.concatenate(sounding), 0.5, method="higher"))
    low, high = float(values[0]), float(values[-1])
    jumps = any(_largest_move(curve) > _A_JUMP * (high - low) for curve in curves)
    levels = tuple(values.tolist()) if stepped else ()
    return Parameter(name, destination, low, high, rest, levels, jumps=jumps)


def _largest_move(curve: Curve) -> float:
    """Within the time of about one step."""
    return np.abs(curve.at(curve.times_s + CHORD_S) - curve.at(curve.times_s - CHORD_S)).max()


def _only_jumps(curve: Curve) -> bool:
    return curve.stepped or not np.any(
        (np.diff(curve.values) != 0) & (np.diff(curve.times_s) > 0.02)
    )
