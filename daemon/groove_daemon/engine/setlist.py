"""Which song is playing. Every song's parts are built beforehand, so a change only swaps them."""

from collections.abc import Callable, Mapping
from typing import Any

from groove_daemon.core.controls import CONTROLS, Value
from groove_daemon.core.events import SongChanged
from groove_daemon.core.views import SongsView
from groove_daemon.engine.assembly import Arrangement, install
from groove_daemon.engine.bar_wait import BarWait
from groove_daemon.engine.clock.clock import Change
from groove_daemon.engine.clock.transport import Transport
from groove_daemon.engine.part import Part
from groove_daemon.engine.rig import Rig
from groove_daemon.profile.songs import place_of

_SAVED_AS = "playing"
_TEMPO, _FEEL = "clock.bpm", "groove.feel"


class Setlist(Part):
    """The one part that is never replaced. `on_install` is called when the others have been."""

    name = "songs"

    def __init__(
        self,
        rig: Rig,
        arrangements: list[Arrangement],
        profile_values: Mapping[str, Value],
        on_install: Callable[[], None],
    ) -> None:
        super().__init__(rig)
        self.arrangements, self.playing = arrangements, arrangements[0]
        self._profile_values = dict(profile_values)  # what a control is when no song sets it
        self._on_install = on_install
        self._pending: Arrangement | None = None
        self._wait = BarWait(rig, self._change_sound, self._arrive)
        self._tempo: Value | None = None  # waits for the bar line

    def begin(self, settings: Mapping[str, Value]) -> None:
        """`settings` are from the command line, and win over the profile and the first song."""
        rig = self.rig
        self._profile_values |= settings
        chosen = int(self._profile_values.pop("song.select", 1))
        self.playing = self.arrangements[min(chosen, len(self.arrangements)) - 1]
        if "song.select" not in settings:  # a run that ended cleanly left none saved
            self.playing = self._with_key(rig.saved.get(_SAVED_AS)) or self.playing
        values = {**self.playing.profile.controls, **settings}
        values.pop("song.select", None)
        rig.controls.update({n: value for n, value in values.items() if not CONTROLS[n].acts})
        rig.given.update(values)
        rig.clock.bpm = rig.controls[_TEMPO]
        self._install()
        self._announce()
        for name, value in values.items():
            if CONTROLS[name].acts:
                rig.set(name, value)

    def reload(self, arrangements: list[Arrangement], profile_values: Mapping[str, Value]) -> None:
        """Stay in the same song, or at its place in the list if it has gone."""
        old, place = self.playing, self._place(self.playing)
        self.arrangements, self._profile_values = arrangements, dict(profile_values)
        self.playing = self._with_key(old.key) or arrangements[min(place, len(arrangements) - 1)]
        self._pending = self._pending and self._with_key(self._pending.key)
        if not self._pending:
            self._wait.cancel()
        self._install()
        if self.playing.song and self.playing.song != old.song:
            self._announce(resend=not old.song or old.song.send != self.playing.song.send)
        self.rig.report("song.select", self._place(self.playing) + 1)

    def stop(self) -> None:
        self._wait.cancel()
        if self.rig.saved.get(_SAVED_AS):
            self.rig.save(_SAVED_AS, None, for_all_songs=True)

    def on_control(self, name: str, value: Any) -> None:
        if not name.startswith("song."):
            return
        last_chosen = self._place(self._pending or self.playing)
        place = {"song.next": last_chosen + 1, "song.previous": last_chosen - 1}.get(
            name, value - 1
        )
        if not self.playing.song:
            self.rig.warn("song", "the profile has no songs")
        elif not 0 <= place < len(self.arrangements):
            text = f"there is no song {place + 1}; the list has {len(self.arrangements)}"
            self.rig.warn("song", text)
        else:
            self._pending = self.arrangements[place]
            self._wait.begin()
            return
        self.rig.report("song.select", last_chosen + 1)

    def on_clock(self, change: Change) -> None:
        self._wait.on_clock(change)

    def number_of(self, name: str) -> int | str:
        """A song's place in the list, from 1. A name that no song has is given back."""
        place = place_of(name, [each.song for each in self.arrangements if each.song])
        return name if place is None else place + 1

    def view(self) -> SongsView | None:
        if not self.playing.song:
            return None
        waiting = self._pending if self._pending is not self.playing else None
        return {
            "names": [each.song.name for each in self.arrangements if each.song],
            "current": self._place(self.playing),
            "pending": self._place(waiting) if waiting else None,
        }

    def _change_sound(self) -> None:
        old, new = self.playing, self._pending
        if not new or new is old or not (old.song and new.song):
            return
        rig, self.playing = self.rig, new
        # What only the old song set goes back, so a song sounds the same wherever it is in the set.
        # A tempo that nobody has stated is the exception: it runs on.
        undone = {*old.song.controls, _FEEL}
        values = {n: CONTROLS[n].default for n in old.song.controls if n not in (_TEMPO, _FEEL)}
        values |= {name: value for name, value in self._profile_values.items() if name in undone}
        values = {name: value for name, value in values.items() if not CONTROLS[name].acts}
        values |= new.song.controls
        rig.given.discard(_FEEL)  # the groove then starts on its own `model`, or its learned feel
        self._tempo = values.pop(_TEMPO, self._tempo)
        self._install(self._wait.bar_line_beat)
        self._announce()
        for name, value in values.items():
            rig.set(name, value)

    def _arrive(self) -> None:
        tempo, self._tempo, self._pending = self._tempo, None, None
        if tempo and not self.rig.part(Transport).is_led:
            self.rig.set(_TEMPO, tempo)
        self.rig.report("song.select", self._place(self.playing) + 1)

    def _install(self, bar_line_beat: float | None = None) -> None:
        """A new metre counts from `bar_line_beat`, or else from the start of the current bar."""
        rig, clock, profile = self.rig, self.rig.clock, self.playing.profile
        if bar_line_beat is None:
            bar = clock.bar_at(clock.beat_at(rig.now_s)) + 1e-6
            bar_line_beat = clock.beat_of_bar(bar // 1)
        install(profile, [self, *self.playing.parts], rig, self.playing.key)
        if not rig.from_file and profile.clock.beats_per_bar != clock.beats_per_bar:
            clock.set_metre(profile.clock.beats_per_bar, bar_line_beat)
        self._on_install()

    def _announce(self, resend: bool = True) -> None:
        rig, song = self.rig, self.playing.song
        if not song:
            return
        for send in song.send if resend else ():
            for data in send.messages():
                rig.ledger.send(send.output, data)
        rig.report("song.select", self._place(self.playing) + 1)
        rig.save(_SAVED_AS, song.key, for_all_songs=True)
        rig.out.append(SongChanged(rig.now_s, song.name))

    def _place(self, arrangement: Arrangement) -> int:
        return next(place for place, each in enumerate(self.arrangements) if each is arrangement)

    def _with_key(self, key: object) -> Arrangement | None:
        return next((each for each in self.arrangements if each.key == key), None)
