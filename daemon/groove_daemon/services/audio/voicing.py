"""Which monitor sound a note plays."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path

from groove_daemon.core.midi import DRUM_CHANNEL, channel_of, is_note_on
from groove_daemon.profile.fields import Destination, RouteSection, Source
from groove_daemon.profile.groove import DRUM_OF_KEY, PRESETS, GrooveSection
from groove_daemon.profile.schema import Profile
from groove_models.feel import kit

_ALL_CHANNELS = frozenset(range(1, 17))

# General MIDI's kit, by register. Any other drum note is a chico.
_KIT = {
    note: sound
    for sound, notes in {
        "piano": (35, 36, 41, 43, 45, 61, 64, 66),
        "repique": (38, 39, 40, 47, 48, 50, 60, 62, 63, 65),
        "madera": (37, 56, 75, 76, 77),
        "cymbal": (49, 52, 55, 57),
    }.items()
    for note in notes
}


@dataclass(frozen=True)
class Voicing:
    """Channels count from 1. A note that is neither a stream's nor a drum's plays the lead."""

    drum_channels: frozenset[int] = frozenset({DRUM_CHANNEL})
    drums: Mapping[int, str] = field(default_factory=dict)  # note: its sound's name
    streams: Mapping[tuple[int, int], int] = field(default_factory=dict)  # (channel, note): 1-3
    samples: Path | None = None
    drum_channel_named: bool = True
    clicks: Mapping[tuple[int, int], str] = field(default_factory=dict)  # "click" or "accent"

    def one_shots(self, channel: int, note: int) -> tuple[str, ...]:
        """The names of the sounds that could play this note, best first."""
        if click := self.clicks.get((channel, note)):
            return (click,)
        if stream := self.streams.get((channel, note)):
            return (f"stream{stream}",)
        if channel not in self.drum_channels:
            return ()
        usual = _KIT.get(note, "chico")
        drum = self.drums.get(note, usual)
        # The clave is the repique player's, so a side stick keeps its sound in that part.
        return str(note), "madera" if (drum, usual) == ("repique", "madera") else drum

    def fitted_to(self, messages: Iterable[bytes]) -> Voicing:
        """Where the profile leaves the drums' channel open, a file's notes show which has a kit."""
        if self.drum_channel_named:
            return self
        votes: Counter[int | None] = Counter()
        for data in filter(is_note_on, messages):
            votes[channel_of(data)] += 1 if data[1] in self.drums else -1
        kits = {each for each in self.drum_channels if votes[each] >= 0 or each == DRUM_CHANNEL}
        return replace(self, drum_channels=frozenset(kits))


def voicing_of(profile: Profile, output: str | None = None) -> Voicing:
    """For one output, or for a file, which gets them all.

    The groove's channels are drums and Middleman's are the lead. Otherwise only 10 is drums.
    """

    def channels(*routes: RouteSection | None) -> frozenset[int]:
        here = [route for route in routes if route and output in (None, route.to.output)]
        return frozenset().union(*(_channels(route.to, route.source) for route in here))

    groove, lead = channels(profile.groove), channels(*profile.middleman)
    drums = _drums(profile.groove) if profile.groove and groove else {}
    streams: dict[tuple[int, int], int] = {}
    if section := profile.streams:
        for to in (to for to in section.to if output in (None, to.output)):
            if len(to.note) == 1 and to.set in (None, "percussion"):
                notes = product(_channels(to, section.source), to.note + to.spare)
                streams |= dict.fromkeys(notes, to.stream)
            elif to.note or to.keys:  # a tune, which needs its pitches
                lead |= _channels(to, section.source)
    named = groove != _ALL_CHANNELS
    if not named:
        groove -= (lead | channels(*profile.thru)) - {DRUM_CHANNEL}
    else:  # a stream that doubles one of the groove's drums must not change that drum's sound
        streams = {k: n for k, n in streams.items() if k[0] not in groove or k[1] not in drums}
    drum_channels = groove if lead == {DRUM_CHANNEL} else groove | {DRUM_CHANNEL}
    folders = (port.samples for name, port in profile.outputs.items() if output in (None, name))
    clicks = {}
    if (click := profile.clock.click) and output in (None, click.output):
        clicks = {(click.channel, click.accent): "accent", (click.channel, click.note): "click"}
    return Voicing(drum_channels, drums, streams, next(filter(None, folders), None), named, clicks)


def _drums(groove: GrooveSection) -> dict[int, str]:
    notes = dict(groove.drums or PRESETS["gm"])
    # A kit drum that is moved to another note sounds as its General MIDI note does.
    sounds = {key: _KIT.get(kit.DRUMS[DRUM_OF_KEY[key]].pitches[0], "chico") for key in notes}
    return {note: sounds[key] for key in notes for note in notes[key]}


def _channels(to: Destination, source: Source) -> frozenset[int]:
    channel = to.channel or source.channel
    return frozenset({channel}) if channel else _ALL_CHANNELS
