"""The engine's offline driver: a MIDI file in, and a MIDI file out that lines up with it."""

from collections.abc import Mapping
from logging import getLogger

from groove_daemon.core import commands
from groove_daemon.core.commands import Command, PlayTempoMap
from groove_daemon.core.controls import Value
from groove_daemon.core.events import Beat, Midi, Warned
from groove_daemon.core.midi import (
    DRUM_CHANNEL,
    channel_number,
    channel_of,
    is_note_off,
    is_note_on,
    on_channel,
)
from groove_daemon.engine.engine import Engine
from groove_daemon.offline.rendering import free_time
from groove_daemon.offline.rendering.instruments import Kind, instruments_of
from groove_daemon.offline.rendering.result import Message, Result
from groove_daemon.offline.rendering.wiring import FOLLOWER, GROOVE, STREAMS, Wire, Wiring
from groove_daemon.profile.schema import Profile
from groove_models.recordings.midi import DAEMON_OUTPUT, MidiFile

_TAIL_S = 1.0  # longer than any look-ahead, with a late hit after it

log = getLogger(__name__)


def groove_only(file: MidiFile) -> Profile:
    """The groove on channel 10, or on every note if the file has no drums there."""
    has_drums = any(
        each.channel == DRUM_CHANNEL and each.kind is Kind.DRUMS for each in instruments_of(file)
    )
    source = {"input": "file", "channel": DRUM_CHANNEL if has_drums else None}
    return Profile.model_validate({"groove": {"from": source, "to": {"output": "file"}}})


def render(
    file: MidiFile,
    profile: Profile,
    settings: Mapping[str, Value] = {},
    seed: int = 0,
    *,
    free: bool = False,
) -> MidiFile:
    """A profile that has songs is played in its first. A `free` file's tempo is ignored."""
    profile = profile.in_each_song()[0]
    file = _without_earlier_output(file)
    if free:
        profile = free_time.with_metre_of(file, profile)
    wiring = Wiring(profile, instruments_of(file), free=free)
    # The result is worked out in ticks, which must be fine enough to be re-timed afterwards.
    result = Result(file := free_time.retimed(file, []) if free else file)
    wired = [
        (message, wiring.wires[message.track, channel])
        for message in result.messages
        if (channel := channel_of(message.data))
    ]
    if free:
        drums = [message for message, wire in wired if wire.sets_the_tempo]
        settings = free_time.following(drums, profile, settings)

    player = _Player(Engine(wiring.profile, settings=settings, seed=seed), result)
    player.begin(None if free else _tempo_map(file, result.end_tick))
    for message, wire in wired:
        player.play(message, wire)
    player.end(file.length_s)
    if not free:
        return result.finish()
    found = free_time.found_tempo_map(player.beats, profile.clock.beats_per_bar)
    return free_time.retimed(result.finish(), found)


def _without_earlier_output(file: MidiFile) -> MidiFile:
    """A capture also holds what the daemon made of the playing, which is about to be made anew."""
    played = [track for track in file.tracks if all(data != DAEMON_OUTPUT for _, data in track)]
    has_notes = any(is_note_on(data) for track in played for _, data in track)
    return MidiFile(file.format, file.ticks_per_beat, played) if has_notes else file


def _tempo_map(file: MidiFile, end_tick: int) -> PlayTempoMap:
    tempo_map = file.tempo_map

    def place(tick: int) -> tuple[float, float]:
        return float(tempo_map.seconds(tick)), tick / file.ticks_per_beat

    return PlayTempoMap(
        tuple((*place(tick), bpm) for tick, bpm in tempo_map.tempos),
        tuple((*place(tick), 4 * count / unit) for tick, count, unit in tempo_map.signatures),
        # A step on the file's last instant belongs to the bar after it, and is not played.
        last_beat=end_tick / file.ticks_per_beat,
    )


class _Player:
    """Plays the file's messages into the engine, and files what comes out in the result."""

    def __init__(self, engine: Engine, result: Result) -> None:
        self.beats: list[Beat] = []  # of a clock that follows the playing
        self._result = result
        self._engine = engine
        self._stream_tracks = {port: result.new_track(name) for port, name in STREAMS.items()}
        self._track_of: dict[tuple[str, int], int] = {}  # the last to play a route's channel
        self._order = 0.0
        self._lookahead_s = 0.0
        groove = engine.profile.groove
        self._groove_replays = bool(groove and groove.timing == "loop")

    def begin(self, tempo_map: PlayTempoMap | None) -> None:
        self._handle(0.0, commands.Begin())
        self._lookahead_s = self._engine.lookahead_ms / 1000
        if tempo_map:
            self._handle(0.0, tempo_map)

    def play(self, message: Message, wire: Wire) -> None:
        time_s, data = message.time_s, message.data
        is_note = is_note_on(data) or is_note_off(data)
        self._order = message.order - 0.5  # what the engine adds for a note goes before the note
        if wire.mapped_inputs and self._moves_controls(message, wire) and is_note:
            return  # a pad that works a control is not part of the music that the engines hear
        if route := wire.route:
            self._track_of[route, wire.channel] = message.track
            if route == GROOVE and is_note and self._groove_replays:
                self._result.remove(message)
            elif route == GROOVE:
                self._result.give_to_groove(message, wire.channel)
        if wire.channel != channel_number(data):
            message.data = on_channel(data, wire.channel)
        if wire.sets_the_tempo:  # first, since a phrase's first hit starts the clock
            self._handle(time_s, Midi(time_s, FOLLOWER, data))
        if route:
            self._handle(time_s, Midi(time_s, route, data))
        for input in wire.listeners:
            self._handle(time_s, Midi(time_s, input, data))

    def end(self, end_s: float) -> None:
        self._order = len(self._result.messages)
        self._handle(end_s, commands.StopTempoMap())
        self._handle(end_s, commands.InputLost())
        self._handle(end_s, commands.SetControl("middleman.amount", 0.0))
        self._handle(end_s + _TAIL_S, commands.End())

    def _moves_controls(self, message: Message, wire: Wire) -> bool:
        if not wire.reaches_mappings(message.data):
            return False
        arrivals = (Midi(message.time_s, input, message.data) for input in wire.mapped_inputs)
        mapped = [arrival for arrival in arrivals if self._engine.controls_moved_by(arrival)]
        for arrival in mapped:
            self._handle(message.time_s, arrival)
        return bool(mapped)

    def _handle(self, now_s: float, command: Command) -> None:
        for event in self._engine.handle(now_s, command):
            if isinstance(event, Midi):
                self._file(event)
            elif isinstance(event, Beat):
                self.beats.append(event)
            elif isinstance(event, Warned):
                log.warning("%s", event.text)

    def _file(self, event: Midi) -> None:
        time_s, port, data = event
        if port == GROOVE:
            time_s -= self._lookahead_s
            is_replayed = self._groove_replays and (is_note_on(data) or is_note_off(data))
            if not is_replayed:
                self._result.take_from_groove(time_s, data)
                return
        if port in STREAMS:  # they are delayed with the groove
            time_s = max(time_s - self._lookahead_s, 0.0)
        track = self._stream_tracks.get(port, self._track_of.get((port, channel_number(data))))
        if track is not None:  # a route has nothing to add to a channel that it has never played
            self._result.add(track, self._order, time_s, data)
