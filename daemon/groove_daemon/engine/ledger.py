"""The one way out of the engine. It knows every note and pedal that it has left on."""

from itertools import count
from typing import Any

from groove_daemon.core.events import Event, Midi, Osc
from groove_daemon.core.midi import CC, NOTE_OFF, NOTE_ON, PEDALS, channel_number, kind_of, message
from groove_daemon.engine.scheduler import Scheduler, Timer

_PLAIN_RELEASE = (NOTE_OFF, 0)  # a note-off's kind and velocity


class OutputNote:
    """One note on one output, from when it is scheduled until it ends."""

    __slots__ = ("key", "on_s", "owner", "release", "released", "serial", "timer", "velocity")

    def __init__(self, key: _Key, velocity: int, owner: object, on_s: float, serial: int):
        self.key = key
        self.velocity = velocity
        self.owner = owner
        self.on_s = on_s
        self.serial = serial
        self.released: int | None = None  # orders its release among the other notes' starts
        self.release = _PLAIN_RELEASE
        self.timer: Timer | None = None


class _Key:
    """One pitch on one channel of one output."""

    __slots__ = ("channel", "last_scheduled", "open_ons", "output", "pitch", "sounding")

    def __init__(self, output: str, channel: int, pitch: int) -> None:
        self.output, self.channel, self.pitch = output, channel, pitch
        self.last_scheduled: OutputNote | None = None
        self.sounding: list[OutputNote] = []
        self.open_ons = 0  # note-ons that still need a note-off, since some synths count them


class Ledger:
    """Times that are left out or past mean now. Each output's delay is added here."""

    def __init__(self, scheduler: Scheduler, out: list[Event]) -> None:
        self.delays_s: dict[str, float] = {}
        self._scheduler = scheduler
        self._out = out
        self._keys: dict[tuple[str, int, int], _Key] = {}
        self._waiting: dict[OutputNote, None] = {}
        # The last message for each pedal: its value, and its timer if it had to wait.
        self._pedals: dict[tuple[str, int, int], tuple[int, list[Timer]]] = {}
        self._serials = count()

    def note_on(
        self,
        output: str,
        channel: int,
        pitch: int,
        velocity: int,
        owner: object,
        at_s: float | None = None,
    ) -> OutputNote:
        """For routes, whose notes the switchboard ends. Everything else calls `play`."""
        key = self._keys.get((output, channel, pitch))
        if key is None:
            key = self._keys[output, channel, pitch] = _Key(output, channel, pitch)
        due_s = self._due_s(output, at_s)
        note = OutputNote(key, min(max(velocity, 1), 127), owner, due_s, next(self._serials))
        if due_s > self._scheduler.now_s:
            self._waiting[note] = None
            key.last_scheduled = note
            note.timer = self._scheduler.at(due_s, self._strike, note, precise=True)
        else:
            self._strike(note)
        return note

    def note_off(
        self, note: OutputNote, at_s: float | None = None, release: tuple[int, int] = _PLAIN_RELEASE
    ) -> None:
        """It never passes a note-on of its pitch that came before it, or that one would stay on."""
        key = note.key
        note.released, note.release = next(self._serials), release
        due_s = max(self._due_s(key.output, at_s), note.on_s)
        if (last := key.last_scheduled) and last.owner is note.owner:
            due_s = max(due_s, last.on_s)
        if due_s > self._scheduler.now_s or note in self._waiting:
            self._scheduler.at(due_s, self._end, note)
        else:
            self._end(note)

    def forget(self, note: OutputNote) -> None:
        """Stop waiting for a release that is not going to come. Nothing is sent."""
        key = note.key
        if note in self._waiting:
            self._scheduler.at(note.on_s, self.forget, note)
        elif note in key.sounding:
            key.sounding.remove(note)
            key.open_ons = min(key.open_ons, len(key.sounding))

    def play(
        self,
        output: str,
        channel: int,
        pitch: int,
        velocity: int,
        owner: object,
        at_s: float,
        length_s: float,
    ) -> OutputNote:
        """A whole note, start and end, so that it cannot be left on."""
        note = self.note_on(output, channel, pitch, velocity, owner, at_s)
        self.note_off(note, max(at_s, self._scheduler.now_s) + length_s)
        return note

    def send(
        self, output: str, data: bytes, at_s: float | None = None, *, precise: bool = False
    ) -> Timer | None:
        """Any MIDI message but a note. Returns its timer, if it has to wait."""
        due_s = self._due_s(output, at_s)
        if kind_of(data) != CC or data[1] not in PEDALS:
            return self._post(Midi(due_s, output, data), precise)
        pedal = (output, channel_number(data), data[1])
        waiting = [timer for timer in self._pedals.get(pedal, (0, []))[1] if timer.callback]
        if waiting:  # a lift must not overtake the press, whatever the delays have become
            due_s = max(due_s, waiting[-1].due_s, self._scheduler.now_s + 1e-6)
        timer = self._post(Midi(due_s, output, data), precise)
        self._pedals[pedal] = (data[2], [*waiting, timer] if timer else waiting)
        return timer

    def send_osc(
        self, output: str, address: str, args: tuple[Any, ...], at_s: float | None = None
    ) -> Timer | None:
        return self._post(Osc(self._due_s(output, at_s), output, address, args), True)

    def cancel(self, note: OutputNote) -> bool:
        """Take back a note that has not sounded yet. False if it is too late."""
        if note not in self._waiting or not note.timer:
            return False
        note.timer.cancel()
        del self._waiting[note]
        return True

    def cancel_before(self, time_s: float) -> int:
        """Returns how many notes were taken back."""
        return sum(self.cancel(note) for note in list(self._waiting) if note.on_s < time_s)

    def silence(self, owner: object) -> None:
        """End one owner's notes now, and take back those to come."""
        for note in self._notes():
            if note.owner is owner and not self.cancel(note):
                self._end(note)

    def panic(self, output: str | None = None) -> None:
        """End every note and lift every pedal, on one output or on all."""
        for note in self._notes():
            if output in (None, note.key.output) and not self.cancel(note):
                self._end(note)
        for pedal, (value, timers) in self._pedals.items():
            if output in (None, pedal[0]) and (value or any(timer.callback for timer in timers)):
                for timer in timers:
                    timer.cancel()
                self._pedals[pedal] = (0, [])
                self._emit(pedal[0], message(CC, *pedal[1:], 0))

    def resync(self, output: str) -> None:
        """Repeat the note-offs and pedal positions that an output missed while it was away."""
        for key in self._keys.values():
            if key.output == output and not key.sounding:
                self._emit(output, message(NOTE_OFF, key.channel, key.pitch, 0))
        for pedal, (value, timers) in self._pedals.items():
            if pedal[0] == output and not any(timer.callback for timer in timers):
                self._emit(output, message(CC, *pedal[1:], value))

    def sounding(self) -> int:
        return sum(len(key.sounding) for key in self._keys.values())

    def _notes(self) -> list[OutputNote]:
        return [*self._waiting, *(note for key in self._keys.values() for note in key.sounding)]

    def _due_s(self, output: str, at_s: float | None) -> float:
        now_s = self._scheduler.now_s
        return (at_s if at_s is not None and at_s > now_s else now_s) + self.delays_s.get(output, 0)

    def _emit(self, output: str, data: bytes) -> None:
        self._out.append(Midi(self._scheduler.now_s, output, data))

    def _post(self, event: Midi | Osc, precise: bool) -> Timer | None:
        if event.time_s > self._scheduler.now_s:
            return self._scheduler.at(event.time_s, self._post_now, event, precise=precise)
        self._out.append(event)
        return None

    def _post_now(self, event: Midi | Osc) -> None:
        self._out.append(event._replace(time_s=self._scheduler.now_s))

    def _strike(self, note: OutputNote) -> None:
        key = note.key
        if note.timer:
            del self._waiting[note]
        if key.sounding:
            self._make_way(note)
        key.sounding.append(note)
        key.open_ons += 1
        self._emit(key.output, bytes((NOTE_ON | key.channel - 1, key.pitch, note.velocity)))

    def _make_way(self, note: OutputNote) -> None:
        key = note.key
        # Moving notes can make them overlap, and the old one's end would cut the new one short.
        for other in key.sounding[:]:
            if other.released is not None and other.released < note.serial:
                self._end(other)
        # Two owners share the pitch: strike it afresh, and hold it until both have let go.
        if any(other.owner is not note.owner for other in key.sounding):
            self._close(key, keep=0)

    def _end(self, note: OutputNote) -> None:
        sounding = note.key.sounding
        if note in sounding:
            sounding.remove(note)
            self._close(note.key, len(sounding), note.release)

    def _close(self, key: _Key, keep: int, release: tuple[int, int] = _PLAIN_RELEASE) -> None:
        kind, velocity = release
        while key.open_ons > keep:
            key.open_ons -= 1
            self._emit(key.output, bytes((kind | key.channel - 1, key.pitch, velocity)))
