"""The rendered file: the input's own messages, where the groove put them, and what was added.

Each message of the input is in the result from the start. The engine can move it, and can change
a note's velocity, but cannot take it away or put it on another track.
"""

from collections import defaultdict, deque
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from groove_daemon.core.midi import SYSEX, is_note_off, is_note_on, on_channel, release_of
from groove_models.recordings import midi
from groove_models.recordings.midi import MidiFile

_SAME_S = 1e-6


@dataclass(slots=True, eq=False)
class Message:
    track: int
    tick: int
    order: float  # among the messages on one tick
    data: bytes
    time_s: float
    new_time_s: float | None = None  # set if the engine sent it
    release: Message | None = None  # a note-on's own note-off
    shares_its_key: bool = False  # it sounded together with another note of its pitch and channel


class Result:
    def __init__(self, file: MidiFile) -> None:
        self._file = file
        entries = sorted(
            (tick, number, index, data)
            for number, track in enumerate(file.tracks)
            for index, (tick, data) in enumerate(track)
        )
        times_s = file.tempo_map.seconds(np.array([entry[0] for entry in entries], float)).tolist()
        self.messages = [
            Message(number, tick, order, data, time_s)
            for order, ((tick, number, _, data), time_s) in enumerate(
                zip(entries, times_s, strict=True)
            )
        ]
        self.end_tick = entries[-1][0]
        self._added: list[Message] = []
        self._removed: set[Message] = set()
        self._new_track_names: dict[int, str] = {}
        # What the groove has been given and has not yet sent, by the bytes that will not change.
        self._awaited: dict[bytes, deque[Message]] = defaultdict(deque)
        self._unreleased: dict[tuple[int, bytes], deque[Message]] = defaultdict(deque)
        self._sounding: dict[bytes, list[Message]] = defaultdict(list)

    def new_track(self, name: str) -> int:
        """It is left out of the file if nothing is added to it."""
        number = len(self._file.tracks) + len(self._new_track_names)
        self._new_track_names[number] = name
        return number

    def add(self, track: int, order: float, time_s: float, data: bytes) -> None:
        self._added.append(Message(track, 0, order, data, time_s, time_s))

    def remove(self, message: Message) -> None:
        self._removed.add(message)

    def give_to_groove(self, message: Message, channel: int) -> None:
        """The groove will send it on this channel."""
        data = message.data
        sent = on_channel(data, channel)
        if is_note_on(data):
            self._unreleased[message.track, release_of(data)].append(message)
            self._awaited[sent[:2]].append(message)
            sounding = self._sounding[release_of(sent)]
            sounding.append(message)
            if len(sounding) > 1:
                sounding[-2].shares_its_key = message.shares_its_key = True
        elif not is_note_off(data):
            self._awaited[sent].append(message)
        elif unreleased := self._unreleased[message.track, release_of(data)]:
            note = unreleased.popleft()
            note.release = message
            self._sounding[release_of(sent)].remove(note)

    def take_from_groove(self, time_s: float, data: bytes) -> None:
        """What it was not given is passed over: it lifts pedals that the file leaves down."""
        awaited = self._awaited.get(_identity(data))
        if not awaited:
            return
        message = awaited.popleft()
        if is_note_off(data):  # the engine ends each note once, even one that the file never ends
            if message.release and not message.shares_its_key:
                message.release.new_time_s = time_s
            return
        message.new_time_s, message.data = time_s, data
        if is_note_on(data):
            self._awaited[release_of(data)].append(message)

    def finish(self) -> MidiFile:
        self._place()
        tracks: dict[int, list[midi.Event]] = {n: [] for n in range(len(self._file.tracks))}
        kept = [message for message in self.messages if message not in self._removed]
        for message in sorted(kept + self._added, key=attrgetter("tick", "order")):
            if message.track not in tracks:
                name = self._new_track_names[message.track]
                tracks[message.track] = [(0, midi.TRACK_NAME + name.encode())]
            tracks[message.track].append((message.tick, message.data))
        for number, track in tracks.items():
            end_tick = track[-1][0] if number < len(self._file.tracks) else self.end_tick
            track[:] = [event for event in track if event[1] != midi.END_OF_TRACK]
            track.append((end_tick, midi.END_OF_TRACK))
        format = self._file.format if len(tracks) == 1 else 1
        return MidiFile(format, self._file.ticks_per_beat, [tracks[n] for n in sorted(tracks)])

    def _place(self) -> None:
        """Turn new times into ticks. Nothing passes the file's end, so a loop keeps its length."""
        for message, tick in zip(self._added, self._new_ticks(self._added), strict=True):
            message.tick = min(max(tick, 0), self.end_tick - is_note_on(message.data))
        old_ticks = [message.tick for message in self.messages]
        new_ticks = self._new_ticks(self.messages)
        first_tick = 0
        last_release: dict[tuple[int, bytes], Message] = {}
        for index, message in enumerate(self.messages):
            data = message.data
            if data[0] == SYSEX:  # it may reset the synth, so what followed it still must
                first_tick = message.tick
            if message.new_time_s is None or is_note_off(data):
                continue
            last_tick = max(self.end_tick - 1, message.tick)
            message.tick = min(max(new_ticks[index], first_tick), last_tick)
            if not is_note_on(data):
                continue
            # The end of the note before must not cut this one short.
            before = last_release.pop((message.track, data[:2]), None)
            if before and before.order < message.order:
                before.tick = min(before.tick, message.tick)
            if release := message.release:
                tick = release.tick + message.tick - old_ticks[index]
                if _was_squeezed(message, release):
                    tick = max(new_ticks[int(release.order)], message.tick)
                release.tick = min(tick, self.end_tick)
                last_release[message.track, data[:2]] = release

    def _new_ticks(self, messages: list[Message]) -> list[int]:
        times_s = np.array([message.new_time_s or 0.0 for message in messages])
        ticks: list[int] = np.rint(self._file.tempo_map.ticks(times_s)).astype(int).tolist()
        return ticks


def _identity(data: bytes) -> bytes:
    """What the groove leaves unchanged of a message."""
    if is_note_off(data):
        return release_of(data)
    return data[:2] if is_note_on(data) else data


def _was_squeezed(note: Message, release: Message) -> bool:
    """Whether the groove moved the two ends apart, to keep their order with other messages."""
    if note.new_time_s is None or release.new_time_s is None:
        return False
    return abs((release.new_time_s - release.time_s) - (note.new_time_s - note.time_s)) > _SAME_S
