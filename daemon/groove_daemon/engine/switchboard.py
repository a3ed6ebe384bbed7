"""Which routes a message takes, and the keys, pedals and wheels that are held on the inputs.

A release follows its press, even along a route that a reload has since taken away.
"""

from collections import deque
from collections.abc import Callable

from groove_daemon.core.events import Midi
from groove_daemon.core.midi import (
    ALL_NOTES_OFF,
    BEND,
    CC,
    NOTE_OFF,
    PEDALS,
    channel_number,
    channel_of,
    kind_of,
    message,
)
from groove_daemon.engine.rig import Rig
from groove_daemon.engine.route import Note, Route

_MOST_STRIKES = 16  # of one pitch that wait for a release, since some pads send none
_CENTRE = (0, 64)  # a bend's two data bytes at rest

type Listener = Callable[[Midi], None]


class Switchboard:
    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self._paths: dict[tuple[str, int | None], tuple[list[Route], list[Listener]]] = {}
        self._held: dict[tuple[str, int, int], deque[list[Note]]] = {}
        # Where each pedal or wheel that is off rest was sent, by input and its message at rest.
        self._displaced: dict[tuple[str, bytes], list[Route]] = {}

    def rewire(self) -> None:
        self._paths.clear()

    def path(self, input: str, channel: int | None) -> tuple[list[Route], list[Listener]]:
        """The routes and listeners for a channel, or for the messages that have none."""
        if found := self._paths.get((input, channel)):
            return found
        parts = self._rig.parts
        routes = [p for p in parts if isinstance(p, Route) and p.source.takes(input, channel)]
        listeners = [
            listener
            for p in parts
            for source, listener in p.listeners()
            if source.takes(input, channel)
        ]
        self._paths[input, channel] = routes, listeners
        return routes, listeners

    def note_on(self, event: Midi) -> None:
        time_s, input, data = event
        channel, pitch, velocity = channel_number(data), data[1], data[2]
        key = (input, channel, pitch)
        routes, listeners = self.path(input, channel)
        strikes = self._held.get(key)
        if strikes is None:
            strikes = self._held[key] = deque()
        elif len(strikes) >= _MOST_STRIKES:
            self._give_up(strikes.popleft())
        notes = []
        for route in routes:
            note = Note(route, time_s, input, channel, pitch, velocity)
            notes.append(note)
            try:
                route.note_on(note)
            except Exception as error:
                self._rig.fault(error)
                if not note.sent:
                    Route.note_on(route, note)
        strikes.append(notes)
        if listeners:
            self._overhear(listeners, event)
        elif not routes:
            text = f"notes on input {input!r}, channel {channel}, reach no route"
            self._rig.warn(f"unrouted {input}", text)

    def note_off(self, event: Midi) -> bool:
        """Release the oldest strike of this key. False if the key is not down."""
        time_s, input, data = event
        channel = channel_number(data)
        if not (strikes := self._held.get((input, channel, data[1]))):
            return False
        rig, release = self._rig, (kind_of(data), data[2])
        for note in strikes.popleft():
            if note.sent:
                rig.ledger.note_off(note.sent, note.route.release_s(note, time_s), release)
            rig.guarded(note.route.note_off, note)
        self._overhear(self.path(input, channel)[1], event)
        return True

    def message(self, event: Midi) -> None:
        """Anything but a note, or a stray note-off. It goes once to each output and channel."""
        time_s, input, data = event
        channel = channel_of(data)
        routes, listeners = self.path(input, channel)
        if kind_of(data) == CC and data[1] in ALL_NOTES_OFF:
            self._let_go_of(lambda key: key[:2] == (input, channel))
        through: dict[tuple[str, int | None], Route] = {}
        for route in routes:
            if self._passes(route, data) and route.forwards:
                through.setdefault(_end(route, channel), route)
        for route in through.values():
            route.forward(data, time_s)
        self._moved(event, through)
        self._overhear(listeners, event)
        if not routes and not listeners:
            self._rig.for_each_part(lambda part: part.on_unrouted(event))

    def release_pedal(self, event: Midi) -> None:
        """A mapping took this pedal's message: lift whatever its press still holds down."""
        self._moved(event._replace(data=event.data[:2] + b"\0"), {})

    def release_all(self, input: str | None = None) -> None:
        """Let go of what an input holds, because it is gone; or of what they all do."""
        self._let_go_of(lambda key: input in (None, key[0]))
        for port, at_rest in list(self._displaced):
            if input in (None, port):
                self.message(Midi(self._rig.now_s, port, at_rest))

    def _passes(self, route: Route, data: bytes) -> bool:
        try:
            return route.passes(data)
        except Exception as error:
            self._rig.fault(error)
            return True

    def _moved(self, event: Midi, through: dict[tuple[str, int | None], Route]) -> None:
        """Put a pedal or wheel to rest wherever its last move went and this one did not."""
        time_s, input, data = event
        if not (at_rest := _at_rest(data)):
            return
        for route in self._displaced.pop((input, at_rest), ()):
            if _end(route, channel_number(data)) not in through:
                route.forward(at_rest, time_s)
        if data != at_rest:
            self._displaced[input, at_rest] = list(through.values())

    def _overhear(self, listeners: list[Listener], event: Midi) -> None:
        for listener in listeners:  # as timers, so that what the routes send leaves first
            self._rig.scheduler.at(self._rig.scheduler.now_s, listener, event)

    def _let_go_of(self, chosen: Callable[[tuple[str, int, int]], bool]) -> None:
        for key in [key for key, strikes in self._held.items() if strikes and chosen(key)]:
            self._let_go(key)

    def _let_go(self, key: tuple[str, int, int]) -> None:
        input, channel, pitch = key
        while self._held[key]:
            self.note_off(Midi(self._rig.now_s, input, message(NOTE_OFF, channel, pitch, 0)))

    def _give_up(self, notes: list[Note]) -> None:
        for note in notes:
            if note.sent:
                self._rig.ledger.forget(note.sent)
            self._rig.guarded(note.route.note_off, note)


def _at_rest(data: bytes) -> bytes | None:
    """The message that undoes a pedal's or a bend's. None for any other."""
    if kind_of(data) == BEND:
        return message(BEND, channel_number(data), *_CENTRE)
    if kind_of(data) == CC and data[1] in PEDALS:
        return message(CC, channel_number(data), data[1], 0)
    return None


def _end(route: Route, channel: int | None) -> tuple[str, int | None]:
    return route.output, channel and (route.channel or channel)
