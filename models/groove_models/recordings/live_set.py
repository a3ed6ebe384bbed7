"""The arrangement and the Session clips of an Ableton Live set, versions 9 to 12."""

from collections.abc import Iterator
from io import BytesIO

import numpy as np
from lxml import etree

from groove_models.recordings import arrangement, per_note
from groove_models.recordings.arrangement import (
    NOTE_COLUMNS,
    Content,
    Target,
    held,
    normalised,
    table,
)
from groove_models.recordings.limits import Budget, Refused
from groove_models.recordings.project import LauncherClip, Project, ProjectTrack
from groove_models.recordings.project_xml import PARSING, Element, number
from groove_models.recordings.recording import NOT_AUTOMATION, MidiSource, Recording
from groove_models.recordings.timeline import DEFAULT_BPM, Floats, Timeline

_TRACKS = ("MidiTrack", "AudioTrack", "GroupTrack", "ReturnTrack")
_MAIN_TRACKS = ("MasterTrack", "MainTrack")
_SEQUENCER = "DeviceChain/MainSequencer"
_BEFORE_THE_START = -63072000  # the time of an envelope's starting value
_FOUR_FOUR = 201
_OLDEST_VERSION = 9
_CURVE_SHARES = np.linspace(0, 1, 9)[1:-1, None]
_BEND_RANGE = (-8192, 8191)
_NOTE_EXPRESSIONS = {"-2": per_note.BEND, "-1": per_note.PRESSURE, "74": per_note.SLIDE}

# What a clip's envelope may move, by id, with the range of its values.
type Targets = dict[str, tuple[Target, tuple[float, float]]]


def parse(xml: bytes, name: str) -> Recording:
    project, timeline = Project(), None
    # One track at a time, so that a large set is never in memory as a whole tree.
    parser = etree.iterparse(BytesIO(xml), tag=_TRACKS + _MAIN_TRACKS, **PARSING)
    for _, track in parser:
        parent = track.getparent()
        if parent is None or parent.tag not in ("Tracks", "LiveSet"):
            continue
        automation = dict(_automation(track))
        if is_main := track.tag in _MAIN_TRACKS:
            timeline = _take_timeline(track, automation, project.budget)
        devices = Content(envelopes=dict(_device_envelopes(automation)))
        content = arrangement.joined([devices, *_arranged_clips(track, project)])
        if not is_main or any(np.ptp(points[:, 1]) for points in content.envelopes.values()):
            track_name = _text(track, "Name/EffectiveName") or track.tag
            clips = list(_session_clips(track, project))
            project.tracks.append(ProjectTrack(track_name, content, clips))
        track.clear()
    if parser.root.tag != "Ableton" or parser.root.find("LiveSet") is None:
        raise Refused("not a Live set (a preset or a rack holds no recording)")
    # MinorVersion begins with Live's own version. MajorVersion is 4 in both Live 8 and Live 9.
    version = parser.root.get("MinorVersion", "").partition(".")[0]
    if (version.isdecimal() and int(version) < _OLDEST_VERSION) or timeline is None:
        raise Refused("damaged, or from before Live 9: open it in Live and save it again")
    program = parser.root.get("Creator", "Ableton Live")
    return project.recording(name, program, timeline)


def _text(element: Element, path: str) -> str:
    found = element.find(path)
    return "" if found is None else found.get("Value", "")


def _value(element: Element, path: str, default: float | None = None) -> float:
    if (found := element.find(path)) is not None:
        return number(found, "Value")
    if default is None:
        raise Refused(f"damaged: the {element.tag} on line {element.sourceline} has no {path}")
    return default


def _envelopes(parent: Element, path: str) -> Iterator[tuple[str, Element]]:
    """The id that each envelope moves, with its events."""
    for envelope in parent.iterfind(path):
        if (events := envelope.find("Automation/Events")) is not None and len(events):
            yield _text(envelope, "EnvelopeTarget/PointeeId"), events


def _automation(track: Element) -> Iterator[tuple[Element, Element]]:
    """Each parameter that has an envelope in the arrangement, with its events."""
    if by_id := dict(_envelopes(track, "AutomationEnvelopes/Envelopes/AutomationEnvelope")):
        for target in track.iter("AutomationTarget"):
            if target.get("Id") in by_id:
                yield target.getparent(), by_id[target.get("Id")]
    # Live 9 keeps an envelope inside every parameter, with one event where nothing moves.
    for events in track.xpath("DeviceChain//ArrangerAutomation/Events[*[2]][*[1]/@Value]"):
        yield events.getparent().getparent(), events


def _points(events: Element, scale: tuple[float, float] | None = None) -> Floats:
    time = "TimeOffset" if events[0].tag == "PerNoteEvent" else "Time"
    points = table(((number(event, time), number(event, "Value")) for event in events), 2)
    if scale:
        points[:, 1] = normalised(points[:, 1], *scale)
    if points[0, 0] <= _BEFORE_THE_START:
        points[0, 0] = min(points[1, 0], 0) if len(points) > 1 else 0
    if events[0].tag not in ("FloatEvent", "PerNoteEvent"):
        return held(points)
    bent = [(at, event) for at, event in enumerate(events[:-1]) if event.get("CurveControl1X")]
    if not bent:
        return points
    curves = np.vstack([_bezier(points[at], points[at + 1], event) for at, event in bent])
    return np.insert(points, np.repeat([at + 1 for at, _ in bent], len(_CURVE_SHARES)), curves, 0)


def _bezier(start: Floats, end: Floats, event: Element) -> Floats:
    """Points along a bent segment, whose two handles are given as shares of its box."""
    handles = [[number(event, f"CurveControl{n}{axis}") for axis in "XY"] for n in (1, 2)]
    first, second = np.nan_to_num(handles).clip(0, 1)
    t = _CURVE_SHARES
    return start + (end - start) * (3 * (1 - t) * t * ((1 - t) * first + t * second) + t**3)


def _take_timeline(main: Element, automation: dict[Element, Element], budget: Budget) -> Timeline:
    """Removes the tempo and the time signature from `automation`."""

    def envelope(tag: str, default: float) -> Floats:
        parameter = main.find(f"*/Mixer/{tag}")
        if parameter in automation:
            return _points(automation.pop(parameter))
        return table([(0, _value(main, f"*/Mixer/{tag}/Manual", default))], 2)

    # A signature is stored as 99 × log2(denominator) + numerator − 1.
    bars, last_code = [], None
    for beat, code in envelope("TimeSignature", _FOUR_FOUR).tolist():
        if code != last_code:
            bars.append((beat, 4 * (code % 99 + 1) / 2 ** min(max(code // 99, 0), 7)))
        last_code = code
    return arrangement.timeline(envelope("Tempo", DEFAULT_BPM), bars, budget)


def _device_envelopes(automation: dict[Element, Element]) -> Iterator[tuple[Target, Floats]]:
    for index, (parameter, events) in enumerate(automation.items()):
        yield Target(_parameter_name(parameter), str(index)), _points(events, _range(parameter))


def _range(parameter: Element) -> tuple[float, float]:
    low = _value(parameter, "MidiControllerRange/Min", 0)
    high = _value(parameter, "MidiControllerRange/Max", 1)
    low, high = table([(low, high)], 2)[0]
    return low, high


def _parameter_name(parameter: Element) -> str:
    """`device/parameter`, by the names that a plug-in or a rack shows, or else by Live's tags."""
    path: list[str] = []
    device = parameter
    while (parent := device.getparent()) is not None and parent.tag not in (
        "Devices",
        "DeviceChain",
    ):
        path.insert(0, device.tag)
        device = parent
    holder = parameter.getparent()
    if parameter.tag == "ParameterValue":
        shown = _text(holder, "ParameterName") or f"Parameter {_text(holder, 'ParameterId')}"
    elif parameter.tag == "Timeable":  # Max for Live
        shown = _text(holder, "Name")
    elif parameter.tag.startswith("MacroControls."):
        wanted = parameter.tag.replace("Controls", "DisplayNames")
        shown = next((child.get("Value", "") for child in holder if child.tag == wanted), "")
    elif holder.tag == "TrackSendHolder":
        shown = f"Send {chr(ord('A') + min(holder.getparent().index(holder), 25))}"
    else:
        shown = ""
    plug_in = _text(device, "PluginDesc/*/PlugName") or _text(device, "PluginDesc/*/Name")
    return f"{plug_in or device.tag}/{shown or '/'.join(path)}"


def _controllers(track: Element) -> Iterator[tuple[str, MidiSource]]:
    for target in track.iterfind(f"{_SEQUENCER}/MidiControllers/*"):
        index = target.tag.removeprefix("ControllerTargets.")
        if index in ("0", "1"):
            yield target.get("Id"), MidiSource("bend" if index == "0" else "pressure")
        elif index.isdecimal() and int(index) < 130 and int(index) - 2 not in NOT_AUTOMATION:
            yield target.get("Id"), MidiSource("cc", int(index) - 2)


def _midi_range(source: MidiSource) -> tuple[float, float]:
    return _BEND_RANGE if source.kind == "bend" else (0, 127)


def _controller_targets(track: Element) -> Targets:
    return {
        identity: (Target(source.name, midi=source), _midi_range(source))
        for identity, source in _controllers(track)
    }


def _content(clip: Element, targets: Targets, project: Project) -> Content:
    envelopes = {}
    for identity, events in _envelopes(clip, "Envelopes/Envelopes/ClipEnvelope"):
        if identity in targets:
            target, scale = targets[identity]
            envelopes[target] = _points(events, scale)
    return Content(table(_notes(clip, project), NOTE_COLUMNS), envelopes)


def _arranged_clips(track: Element, project: Project) -> Iterator[Content]:
    targets = _controller_targets(track)
    for clip in track.iterfind(f"{_SEQUENCER}/ClipTimeable/ArrangerAutomation/Events/MidiClip"):
        if _value(clip, "Disabled", 0):
            continue
        at, loop_start = _value(clip, "CurrentStart"), _value(clip, "Loop/LoopStart")
        loops = _value(clip, "Loop/LoopOn", 0)
        yield arrangement.played(
            _content(clip, targets, project),
            project.budget,
            at=at,
            length=_value(clip, "CurrentEnd") - at,
            start=loop_start + _value(clip, "Loop/StartRelative", 0),
            loop=(loop_start, _value(clip, "Loop/LoopEnd")) if loops else None,
        )


def _session_clips(track: Element, project: Project) -> Iterator[LauncherClip]:
    """Unlike a clip in the arrangement, a Session clip also holds the automation of devices."""
    slots = track.findall(f"{_SEQUENCER}/ClipSlotList/ClipSlot")
    moved = {pointee.get("Value") for slot in slots for pointee in slot.iter("PointeeId")}
    targets = _controller_targets(track)
    for each in track.iter("AutomationTarget") if moved else ():
        if (identity := each.get("Id")) in moved:
            parameter = each.getparent()
            targets[identity] = Target(_parameter_name(parameter), identity), _range(parameter)
    for scene, slot in enumerate(slots, 1):
        clip = slot.find(".//MidiClip")
        if clip is None or _value(clip, "Disabled", 0):
            continue
        # With its loop off, a clip keeps its start and end markers in the loop's place.
        first, last = _value(clip, "Loop/LoopStart"), _value(clip, "Loop/LoopEnd")
        loops = bool(_value(clip, "Loop/LoopOn", 0))
        turn = arrangement.played(
            _content(clip, targets, project),
            project.budget,
            at=0,
            length=last - first,
            start=first + max(_value(clip, "Loop/StartRelative", 0), 0),
            loop=(first, last) if loops else None,
        )
        yield LauncherClip(_text(clip, "Name") or f"Scene {scene}", turn, last - first, loops)


def _notes(clip: Element, project: Project) -> Iterator[tuple[float, ...]]:
    expressions: dict[str, per_note.Expression] = {}
    for each in clip.iterfind("Notes/PerNoteEventStore/EventLists/PerNoteEventList"):
        source, events = _NOTE_EXPRESSIONS.get(each.get("CC")), each.find("Events")
        if source and events is not None and len(events):
            points = _points(events, _midi_range(source))
            expressions.setdefault(each.get("NoteId"), {})[source] = points
    for key in clip.iterfind("Notes/KeyTracks/KeyTrack"):
        pitch = _value(key, "MidiKey")
        for note in key.iterfind("Notes/MidiNoteEvent"):
            if note.get("IsEnabled") != "false":
                velocity = number(note, "Velocity", 100)
                expression = project.keep(expressions.get(note.get("NoteId"), {}))
                yield number(note, "Time"), number(note, "Duration"), pitch, velocity, 1, expression
