"""Standard MIDI Files, read leniently and written back with nothing else changed.

mido's file classes cannot do this: they refuse ordinary files, such as those with an odd key
signature, and cannot write back an escape or a split SysEx.
"""

import logging
import os
import re
import struct
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from pathlib import Path

import numpy as np
from mido.midifiles.meta import encode_variable_int

from groove_models.errors import InputError
from groove_models.files import replacing
from groove_models.recordings.limits import check_length, read_midi_bytes
from groove_models.recordings.timeline import DEFAULT_BPM, Floats, Timeline

# An absolute tick and a message, with running status expanded. SysEx is F0 ... F7; a meta event
# is FF, its type and its payload; an escape, or the rest of a split SysEx, is F7 and its bytes.
type Event = tuple[int, bytes]

TRACK_NAME = b"\xff\x03"
INSTRUMENT_NAME = b"\xff\x04"
END_OF_TRACK = b"\xff\x2f"
TEMPO = b"\xff\x51"
TIME_SIGNATURE = b"\xff\x58"
DAEMON_OUTPUT = INSTRUMENT_NAME + b"groove-daemon output"  # marks what we sent, in a capture

# Text events of our own, which say where the clock was while a file was being played.
_POSITION = b"\xff\x01groove-daemon "
_POSITION_PATTERN = re.compile(_POSITION + rb"(song|free) beat (-?[0-9]{1,9}\.[0-9]+|nan)")

_SYSTEM_DATA_BYTES = {0xF1: 1, 0xF2: 2, 0xF3: 1}
_SMPTE_TICKS_PER_BEAT = 3840  # finer than the finest SMPTE tick at ordinary tempos
_LONGEST_DELTA = 0x0FFFFFFF
_SYNC_EVERY_S = 2.0

log = logging.getLogger(__name__)


def song_position(beat: float | None, *, is_song: bool) -> bytes:
    """An event that says which beat of the clock falls on its tick. None is a stopped clock."""
    number = b"nan" if beat is None else b"%.4f" % beat
    return _POSITION + (b"song beat " if is_song else b"free beat ") + number


class TempoMap:
    """Ticks to seconds and back. Both lists start at tick 0, with 120 bpm and 4/4 by default."""

    def __init__(self, tracks: Iterable[list[Event]], ticks_per_beat: int) -> None:
        tempos, signatures = {0: DEFAULT_BPM}, {0: (4, 4)}
        positions, is_song = [], True
        for tick, meta in (event for track in tracks for event in track if event[1][0] == 0xFF):
            if meta.startswith(TEMPO) and len(meta) >= 5 and any(meta[2:5]):
                tempos[tick] = 60e6 / int.from_bytes(meta[2:5])
            elif meta.startswith(TIME_SIGNATURE) and len(meta) >= 4 and meta[2] and meta[3] <= 7:
                signatures[tick] = (meta[2], 2 ** meta[3])
            elif found := _POSITION_PATTERN.fullmatch(meta):
                positions.append((tick / ticks_per_beat, float(found[2])))
                is_song = found[1] == b"song"
        self.ticks_per_beat = ticks_per_beat
        self.tempos = sorted(tempos.items())  # tick, bpm
        self.signatures = [(tick, *signatures[tick]) for tick in sorted(signatures)]  # tick, 6, 8
        self.timeline = Timeline(
            ((tick / ticks_per_beat, bpm) for tick, bpm in self.tempos),
            ((tick / ticks_per_beat, 4 * count / unit) for tick, count, unit in self.signatures),
            positions,
            is_song=is_song,
        )

    def seconds[Times: (float, Floats)](self, ticks: Times) -> Times:
        return self.timeline.seconds(ticks / self.ticks_per_beat)

    def ticks[Times: (float, Floats)](self, seconds: Times) -> Times:
        """Not rounded."""
        return self.timeline.beats(seconds) * self.ticks_per_beat


@dataclass(frozen=True)
class MidiFile:
    """As parsed, the format is 0 or 1, time is in beats, and each track has its end-of-track."""

    format: int
    ticks_per_beat: int
    tracks: list[list[Event]]

    @cached_property
    def tempo_map(self) -> TempoMap:
        return TempoMap(self.tracks, self.ticks_per_beat)

    @property
    def length_s(self) -> float:
        last_tick = max((track[-1][0] for track in self.tracks if track), default=0)
        return float(self.tempo_map.seconds(last_tick))


def read(path: Path) -> MidiFile:
    return parse(read_midi_bytes(path), str(path))


def parse(data: bytes, name: str) -> MidiFile:
    """Read as far as the data goes, with one warning for any damage. `name` is for messages."""
    # RMID and MacBinary files are a MIDI file behind a short wrapper.
    start = data.find(b"MThd", 0, 1024)
    if start < 0:
        raise InputError(f"{name}: " + ("not a MIDI file" if data else "the file is empty"))
    if len(data) < start + 14:
        raise InputError(f"{name}: cut short inside its header")
    format, promised, division = struct.unpack_from(">HHH", data, start + 8)
    if format > 2:
        raise InputError(f"{name}: damaged: there is no MIDI file format {format}")
    if not division & (0xFF if division & 0x8000 else 0x7FFF):
        raise InputError(f"{name}: damaged: its header gives a tick no length")

    faults: list[str] = []
    tracks = list(_tracks(data, start + 14, faults))
    if not tracks:
        raise InputError(f"{name}: cut short or damaged: it holds no track")
    if len(tracks) < promised:
        faults.append(f"{len(tracks)} of its {promised} tracks are there")
    if format == 0 and len(tracks) > 1:
        faults.append(f"it claims to have one track (format 0) but has {len(tracks)}")
    if faults:
        causes = "; ".join(list(dict.fromkeys(faults))[:3])
        log.warning("%s: damaged, and read as far as it goes: %s", name, causes)

    if format == 2:
        tracks = list(_one_after_another(tracks))
    if division & 0x8000:
        tracks, division = _frames_to_beats(tracks, division), _SMPTE_TICKS_PER_BEAT
    file = MidiFile(1 if format or len(tracks) > 1 else 0, division, tracks)
    check_length(file.length_s, name)
    return file


def _tracks(data: bytes, position: int, faults: list[str]) -> Iterator[list[Event]]:
    count = 0
    while position + 8 <= len(data):
        tag, size = struct.unpack_from(">4sI", data, position)
        start, end = position + 8, position + 8 + size
        if tag == b"MTrk":
            if (count := count + 1) > 0xFFFF:
                faults.append("it has more tracks than a MIDI file can hold")
                return
            # Writers get the size wrong. If no chunk follows it, go by the next track's tag.
            if end != len(data) and not data[end : end + 4].isalnum():
                following = data.find(b"MTrk", start)
                end = following if following >= 0 else len(data)
            events, used = _events(data[start:end], f"track {count}", faults)
            yield events
            position = start + used
        elif tag.isalnum() and end <= len(data):
            position = end  # a chunk of another kind, which the standard says to skip
        elif (position := data.find(b"MTrk", position + 1)) < 0:
            return


def _number(data: bytes, position: int) -> tuple[int, int]:
    """A variable-length quantity, and the position after it."""
    value = 0
    for at in range(position, position + 4):
        value = value << 7 | data[at] & 0x7F
        if data[at] < 0x80:
            return value, at + 1
    raise ValueError("has a number of more than four bytes")


def _events(data: bytes, label: str, faults: list[str]) -> tuple[list[Event], int]:
    """A track's events, and how many bytes they took."""
    events: list[Event] = []
    tick = position = width = 0
    running = b""
    try:
        while True:
            if (delta := data[position]) < 0x80:
                position += 1
            else:
                delta, position = _number(data, position)
            tick += delta
            status = data[position]
            if status < 0xF0:
                if status >= 0x80:
                    running, width = data[position : position + 1], 2 - (0xC0 <= status < 0xE0)
                    position += 1
                elif not running:
                    raise ValueError("has data with no status byte")
                position += width
                if (data[position - 1] | data[position - width]) < 0x80:
                    events.append((tick, running + data[position - width : position]))
                else:
                    faults.append(f"{label} has a value above 127")
            elif status in (0xF0, 0xF7, 0xFF):
                head = data[position : position + 1 + (status == 0xFF)]
                size, start = _number(data, position + len(head))
                position = start + size
                if head == END_OF_TRACK:
                    return [*events, (tick, END_OF_TRACK)], start
                if position > len(data):
                    raise IndexError
                events.append((tick, head + data[start:position]))
            else:
                position += 1 + _SYSTEM_DATA_BYTES.get(status, 0)
                faults.append(f"{label} has system messages that do not belong in a file")
    except IndexError:
        faults.append(f"{label} is cut short")
    except ValueError as fault:
        faults.append(f"{label} {fault}")
    return [*events, (events[-1][0] if events else 0, END_OF_TRACK)], len(data)


def _one_after_another(tracks: list[list[Event]]) -> Iterator[list[Event]]:
    start = 0
    for track in tracks:
        yield [(start + tick, message) for tick, message in track]
        start += track[-1][0]


def _frames_to_beats(tracks: list[list[Event]], division: int) -> list[list[Event]]:
    """Re-time SMPTE ticks, on which tempo events have no effect, to ticks that follow them."""
    frames_per_s = 256 - (division >> 8)
    ticks_per_s = (30 / 1.001 if frames_per_s == 29 else frames_per_s) * (division & 0xFF)
    starts, bpms = np.array(TempoMap(tracks, 1).tempos).T
    stretch = bpms / 60 * _SMPTE_TICKS_PER_BEAT / ticks_per_s
    new_starts = np.append(0, np.cumsum(np.diff(starts) * stretch[:-1]))

    def retimed(track: list[Event]) -> list[Event]:
        ticks, messages = zip(*track, strict=True)
        at = starts[1:].searchsorted(ticks, "right")
        new_ticks = np.rint(new_starts[at] + (ticks - starts[at]) * stretch[at]).astype(np.int64)
        return list(zip(new_ticks.tolist(), messages, strict=True))

    return [retimed(track) for track in tracks]


def _encode_number(value: int) -> bytes:
    return bytes(encode_variable_int(value))


def _encode_track(track: list[Event]) -> bytes:
    events = sorted((event for event in track if event[1] != END_OF_TRACK), key=itemgetter(0))
    events.append((max((tick for tick, _ in track), default=0), END_OF_TRACK))
    body = _encode_events(events, 0)
    return b"MTrk" + len(body).to_bytes(4) + body


def _encode_events(events: list[Event], now: int) -> bytes:
    body = bytearray()
    for tick, message in events:
        delta = max(tick - now, 0)
        now += delta
        while delta > _LONGEST_DELTA:  # bridged by empty text events
            body += _encode_number(_LONGEST_DELTA) + b"\xff\x01\x00"
            delta -= _LONGEST_DELTA
        if message[0] >= 0xF0:
            if message[0] not in (0xF0, 0xF7, 0xFF):
                message = b"\xf7" + message  # a file can hold system messages only as escapes
            head = 1 + (message[0] == 0xFF)
            message = message[:head] + _encode_number(len(message) - head) + message[head:]
        body += _encode_number(delta) + message
    return bytes(body)


def serialise(file: MidiFile) -> bytes:
    """Events are sorted by tick, ties keeping their order, and end-of-track is put last."""
    format = 1 if len(file.tracks) > 1 else file.format
    header = struct.pack(">4sIHHH", b"MThd", 6, format, len(file.tracks), file.ticks_per_beat)
    return header + b"".join(map(_encode_track, file.tracks))


def write(file: MidiFile, path: Path) -> None:
    with replacing(path) as draft:
        draft.write_bytes(serialise(file))


class GrowingFile:
    """A new one-track file that is whole after each `append`, so that a crash loses nothing."""

    def __init__(self, path: Path, ticks_per_beat: int) -> None:
        empty = serialise(MidiFile(0, ticks_per_beat, [[]]))
        self._ending = _encode_events([(0, END_OF_TRACK)], 0)
        self._start = self._end = len(empty) - len(self._ending)
        self._tick, self._synced_s = 0, time.monotonic()
        self._file = path.open("xb")
        self._file.write(empty)

    def append(self, events: list[Event]) -> None:
        body = _encode_events(events, self._tick)
        self._file.seek(self._end)
        self._file.write(body + self._ending)
        self._file.seek(self._start - 4)  # the track's length
        self._file.write((self._end + len(body) + len(self._ending) - self._start).to_bytes(4))
        self._file.flush()
        self._end += len(body)
        self._tick = max(self._tick, *(tick for tick, _ in events))
        if time.monotonic() > self._synced_s + _SYNC_EVERY_S:  # against a power cut
            os.fsync(self._file.fileno())
            self._synced_s = time.monotonic()

    def close(self) -> None:
        with self._file:
            os.fsync(self._file.fileno())
