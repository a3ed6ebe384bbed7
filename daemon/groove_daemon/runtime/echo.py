"""Telling our own output, sent back by a DAW, from a player who repeats a note.

Watching cannot tell them apart: a note that circles a loop looks exactly like a sequenced roll.
What differs is the cause. An echo comes later when we send later, and a roll does not. So once
all that an output sends has been coming back for a while, some messages wait a few milliseconds
and some do not. An echo is proved by a delay at which the message returned in every trial without
a pause, and in none with one. A player is cleared by the first pause.

No message is changed, added or reordered. Channels are ignored, because DAWs change them.
"""

import math
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass

from groove_daemon.core.events import Event, Midi
from groove_daemon.core.midi import NOTE_OFF, NOTE_ON, SYSEX, TICK, is_note_off, kind_of
from groove_daemon.profile.schema import Profile

PAUSE_S = 0.012  # A DAW's buffer of 512 samples would swallow a shorter one.

_LONGEST_TRIP_MS = 150
_JITTER_MS = 2
_SLACK_S = 0.02  # how much later than usual a proved echo may still come
_SUSPECT_AFTER_S, _SUSPECT_AFTER_MESSAGES = 0.4, 500
_TELLING_TRIALS, _TRIALS = 5, 22  # Chance passes them all less than once in a million times.
_MOST_SPOILT = 2  # trials that a hiccup, or the player's next note, may upset
_MOST_CUT_SHORT = 8
_TOGETHER_S, _UNEVEN_S = 0.01, 0.005
_TRIAL_GAP_S = 0.03
_BUZZ_GAP_S = 0.05  # Notes that stay closer than this have no rhythm for a pause to spoil.
_MOST_REMEMBERED = 50_000


def _key(data: bytes) -> bytes:
    if is_note_off(data):
        return bytes((NOTE_OFF, data[1]))
    return data if data[0] >= SYSEX else bytes((kind_of(data),)) + data[1:]


@dataclass(slots=True)
class _Trial:
    time_s: float
    key: bytes
    paused: bool
    returns: int = 0  # Bit n is set if the message arrived about n ms later.


class _Experiment:
    def __init__(self) -> None:
        self.trips = (1 << _LONGEST_TRIP_MS) - 1  # Bit n is set while a trip of n ms fits.
        self.passed = self._spoilt = self.cut_short = 0
        self.open: deque[_Trial] = deque()
        self._next_s = -math.inf

    @property
    def telling(self) -> bool:
        """Whether an echo is likely, though it is not yet proved."""
        return self.passed >= _TELLING_TRIALS

    def begin_trial(self, time_s: float, key: bytes) -> bool:
        """Returns whether to pause. The first two run alone, so a player meets one pause."""
        if time_s < self._next_s or (self.open and self.passed < 2):
            return False
        # This is the Thue-Morse sequence, which no rhythm or change of tempo keeps in step with.
        paused = (self.passed + len(self.open)).bit_count() % 2 == 1
        self.open.append(_Trial(time_s, key, paused))
        self._next_s = time_s + _TRIAL_GAP_S
        return paused

    def cut_pause_short(self) -> None:
        """A note could not wait, so that trial shows nothing. After several, give up for now."""
        if paused := [trial for trial in self.open if trial.paused]:
            self.open.remove(paused[-1])
        self.cut_short += 1
        if self.cut_short > _MOST_CUT_SHORT:
            self.trips = 0

    def hear(self, time_s: float, key: bytes) -> None:
        while self.open and 1000 * (time_s - self.open[0].time_s) > _LONGEST_TRIP_MS:
            trial = self.open.popleft()
            fitting = self.trips & (~trial.returns if trial.paused else trial.returns)
            if fitting or not self.telling or self._spoilt == _MOST_SPOILT:
                self.trips = fitting
            else:
                self._spoilt += 1
            self.passed += 1
        for trial in self.open:
            if trial.key == key and time_s > trial.time_s:
                reach_ms = _JITTER_MS * (1 + trial.paused)  # Doubt counts for the player.
                window = (1 << 2 * reach_ms + 1) - 1
                trial.returns |= window << round(1000 * (time_s - trial.time_s)) >> reach_ms


class _Loop:
    """An output that could come back on an input which feeds it."""

    def __init__(self, input: str, output: str) -> None:
        self.input, self.output = input, output
        self.experiment: _Experiment | None = None
        self._sent: deque[tuple[float, bytes]] = deque()
        self._arrived_s: dict[bytes, float] = {}
        self._note_returned_s = self._note_on_s = self._buzz_from_s = self._release_s = -math.inf
        self._uneven_s = self._gap_s = -math.inf
        self._watch_afresh(_SUSPECT_AFTER_S)

    def _watch_afresh(self, patience_s: float) -> None:
        self.experiment = None
        self.dropped = 0
        self._echoes_due: dict[bytes, deque[float]] | None = None  # None until an echo is proved
        self._trip_s = _LONGEST_TRIP_MS / 1000
        self._patience_s, self._returning_from_s, self._returned = patience_s, math.inf, 0

    @property
    def is_suspect(self) -> bool:
        return self.experiment is not None or self._echoes_due is not None

    def sent(self, time_s: float, key: bytes) -> None:
        self._expire(time_s)
        self._sent.append((time_s, key))
        if key[0] == NOTE_ON:
            if time_s - self._note_on_s > _BUZZ_GAP_S:
                self._buzz_from_s = time_s
            if (gap_s := time_s - self._note_on_s) > _TOGETHER_S:
                if abs(gap_s - self._gap_s) > _UNEVEN_S:
                    self._uneven_s = time_s
                self._gap_s = gap_s
            self._note_on_s = time_s
        elif key[0] == NOTE_OFF:
            self._release_s = time_s
        if self._echoes_due is not None:
            self._echoes_due[key].append(time_s)

    def is_echo(self, time_s: float, key: bytes) -> bool:
        self._expire(time_s)
        if len(self._arrived_s) > _MOST_REMEMBERED:
            self._arrived_s.clear()
        self._arrived_s[key] = time_s
        if self.experiment:
            self.experiment.hear(time_s, key)
            self._judge(self.experiment)
        sent_s = self._echoes_due.get(key) if self._echoes_due else None
        while sent_s:
            if time_s - sent_s.popleft() <= self._trip_s:
                self.dropped += 1
                return True
        return False

    def may_wait(self, time_s: float, key: bytes) -> bool:
        """A note's start keeps its time, unless it has no steady rhythm or an echo is likely."""
        buzzing = time_s - self._note_on_s <= _BUZZ_GAP_S < (time_s - self._buzz_from_s) / 5
        uneven = time_s - self._uneven_s < _SUSPECT_AFTER_S
        crowded = bool(self.experiment and self.experiment.cut_short)
        likely = bool(self.experiment and self.experiment.passed >= 2)  # One pause has come back.
        return key[0] != NOTE_ON or buzzing or (uneven and crowded) or likely

    def tries_a_pause(self, time_s: float, key: bytes) -> bool:
        """The first trials use a release where there are any, since a late one is not heard."""
        if not (experiment := self.experiment):
            return False
        has_releases = time_s - self._release_s < self._trip_s
        if has_releases and key[0] != NOTE_OFF and not experiment.telling:
            return False
        return self.may_wait(time_s, key) and experiment.begin_trial(time_s, key)

    def _judge(self, experiment: _Experiment) -> None:
        if not experiment.trips:
            self._watch_afresh(2 * self._patience_s)
        elif experiment.passed >= _TRIALS:
            shortest_ms = (experiment.trips & -experiment.trips).bit_length()
            self.experiment, self._trip_s = None, shortest_ms / 1000 + _SLACK_S
            self._echoes_due = defaultdict(deque)
            for sent_s, key in self._sent:
                self._echoes_due[key].append(sent_s)

    def _expire(self, now_s: float) -> None:
        """See whether what was sent a whole trip ago has come back."""
        while self._sent and now_s - self._sent[0][0] > self._trip_s:
            time_s, key = self._sent.popleft()
            is_note = key[0] in (NOTE_ON, NOTE_OFF)
            if self._arrived_s.get(key, -math.inf) > time_s:
                self._returning_from_s = min(self._returning_from_s, time_s)
                self._returned += 1
                if is_note:
                    self._note_returned_s = time_s
                self._consider(time_s)
            elif is_note or time_s - self._note_returned_s > self._trip_s:
                # Some DAWs and patches send only the notes back.
                self._watch_afresh(_SUSPECT_AFTER_S)

    def _consider(self, time_s: float) -> None:
        if not self.experiment and self._echoes_due is None:
            long = time_s - self._returning_from_s > self._patience_s and self._returned > 4
            if long or self._returned > _SUSPECT_AFTER_MESSAGES:
                self.experiment = _Experiment()


class EchoGuard:
    """`on_echo` gets the input, the output, and whether this is the first echo to be dropped."""

    def __init__(self, on_echo: Callable[[str, str, bool], None]) -> None:
        # While this is set, `admits` may refuse, and what goes out must pass through `pace`.
        self.wary = False
        self._on_echo = on_echo
        self._loops: dict[tuple[str, str], _Loop] = {}
        self._by_input: dict[str, list[_Loop]] = {}
        self._by_output: dict[str, list[_Loop]] = {}
        self._waiting: dict[str, list[Midi]] = {}  # for each output that is paused

    def watch(self, profile: Profile) -> None:
        """An output that reaches some other input is a chain, and may well be meant."""
        ends = []
        for sound in profile.in_each_song():
            routes = [*sound.thru, *sound.middleman, *filter(None, [sound.groove])]
            ends += [(route.source.input, route.to.output) for route in routes]
            if sound.streams:
                ends += [(sound.streams.source.input, to.output) for to in sound.streams.to]
        self._loops = {each: self._loops.get(each) or _Loop(*each) for each in ends}
        self._by_input, self._by_output = {}, {}
        for loop in self._loops.values():
            self._by_input.setdefault(loop.input, []).append(loop)
            self._by_output.setdefault(loop.output, []).append(loop)

    def admits(self, event: Midi) -> bool:
        key = _key(event.data)
        for loop in self._by_input.get(event.port, ()):
            if loop.is_echo(event.time_s, key):
                self._on_echo(loop.input, loop.output, loop.dropped == 1)
                return False
            self.wary |= loop.is_suspect
        return True

    def sent(self, event: Midi) -> None:
        key = _key(event.data)
        for loop in self._by_output.get(event.port, ()):
            loop.sent(event.time_s, key)
            self.wary |= loop.is_suspect

    def pace(self, events: list[Event], now_s: float) -> list[Event]:
        """What to send now. While `pause_ends_s` is finite, call again at that time."""
        going: list[Event] = []
        for output, waiting in list(self._waiting.items()):
            if waiting[0].time_s <= now_s:
                going += self._waiting.pop(output)
        for event in events:
            if isinstance(event, Midi) and event.data[0] < TICK:
                going += self._pace(event)
            else:
                going.append(event)
        self.wary = bool(self._waiting) or any(loop.is_suspect for loop in self._loops.values())
        return going

    def stop_testing(self) -> list[Event]:
        """For the end of a run. Returns what was waiting."""
        self._loops, self._by_input, self._by_output = {}, {}, {}
        return self.pace([], math.inf)

    @property
    def pause_ends_s(self) -> float:
        return min((waiting[0].time_s for waiting in self._waiting.values()), default=math.inf)

    def _pace(self, event: Midi) -> list[Midi]:
        time_s, output, key = event.time_s, event.port, _key(event.data)
        loops = self._by_output.get(output, ())
        if waiting := self._waiting.get(output):
            if all(loop.may_wait(time_s, key) for loop in loops):
                waiting.append(event._replace(time_s=max(time_s, waiting[0].time_s)))
                return []
            for experiment in filter(None, (loop.experiment for loop in loops)):
                experiment.cut_pause_short()
            return [*(each._replace(time_s=time_s) for each in self._waiting.pop(output)), event]
        if any(loop.tries_a_pause(time_s, key) for loop in loops):
            self._waiting[output] = [event._replace(time_s=time_s + PAUSE_S)]
            return []
        return [event]
