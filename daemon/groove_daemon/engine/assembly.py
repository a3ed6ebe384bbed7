"""The parts that a profile asks for."""

from importlib import import_module
from typing import Any, NamedTuple

from groove_daemon.engine.part import Part
from groove_daemon.engine.rig import Rig
from groove_daemon.profile.clock import FROM_FILE
from groove_daemon.profile.fields import Source
from groove_daemon.profile.schema import Profile
from groove_daemon.profile.songs import Song


class Arrangement(NamedTuple):
    """One song, ready to play. A profile with no songs has one, whose `song` is None."""

    song: Song | None
    profile: Profile
    parts: list[Part]

    @property
    def key(self) -> str | None:
        return self.song.key if self.song else None


type Wanted = list[tuple[str, str, Any]]  # a part's module, class and section


def _wanted_by_all_songs(profile: Profile) -> Wanted:
    fed_back = {name: output for name, output in profile.outputs.items() if output.feedback}
    return [
        ("clock.transport", "Transport", profile.clock),
        ("mappings.mapper", "Mapper", profile.mappings),
        ("mappings.feedback", "Feedback", fed_back or None),
    ]


def _drums(profile: Profile) -> tuple[Source, ...]:
    """What the clock would follow. A whole input covers its channels, so no hit is heard twice."""
    engines = [section.source for section in (profile.groove, profile.streams) if section]
    if profile.clock.source == FROM_FILE:  # a file has its own tempo, unless drums are named
        engines = []
    sources = dict.fromkeys(profile.clock.drums or engines)
    whole = {source.input for source in sources if not source.channel}
    return tuple(each for each in sources if not each.channel or each.input not in whole)


def _wanted_by_one_song(profile: Profile) -> Wanted:
    drums = _drums(profile)
    return [
        ("scenes", "Scenes", ()),
        ("clock.drum_listener", "DrumListener", (drums, profile.clock.model) if drums else None),
        ("groove.route", "GrooveRoute", profile.groove),
        ("streams.part", "StreamsPart", profile.streams),
        *(("middleman.route", "MiddlemanRoute", section) for section in profile.middleman),
        *(("route", "Route", section) for section in profile.thru),
    ]


def _build(wanted: Wanted, rig: Rig, built: list[Part]) -> list[Part]:
    """Parts are imported by name, which keeps torch out of a profile that needs no model."""
    unused, parts = list(built), []
    for module, name, section in wanted:
        if section is None:
            continue
        kind = getattr(import_module(f"groove_daemon.engine.{module}"), name)
        kept = next((p for p in unused if type(p) is kind and p.section == section), None)
        if kept:
            unused.remove(kept)
        parts.append(kept or kind(rig, section))
    return parts


def assemble(profile: Profile, rig: Rig, before: list[Arrangement]) -> list[Arrangement]:
    """Slow, and safe off the playing thread. Parts with unchanged sections are kept."""
    shared = _build(_wanted_by_all_songs(profile), rig, before[0].parts if before else [])
    built = {each.key: each.parts for each in before}
    arrangements = []
    for song, whole in zip(profile.songs or [None], profile.in_each_song(), strict=True):
        own = _build(_wanted_by_one_song(whole), rig, built.get(song.key if song else None, []))
        arrangements.append(Arrangement(song, whole, shared + own))
    return arrangements


def install(profile: Profile, parts: list[Part], rig: Rig, song_key: str | None) -> None:
    """Stop the running parts that are not among `parts`, and start the new ones."""
    old = rig.parts
    retired = [part for part in old if part not in parts]
    rig.parts = [part for part in old if part in parts]
    for part in retired:
        rig.end_pulses(part)
        rig.guarded(part.stop)
    rig.enter_song(song_key)
    rig.ledger.delays_s = {name: port.delay_ms / 1000 for name, port in profile.outputs.items()}
    rig.from_file = profile.clock.source == FROM_FILE
    rig.early_s = {}
    if (groove := profile.groove) and groove.compensated:
        rig.early_s[groove.source.input] = groove.lookahead_ms / 1000
    for part in parts:
        if part not in old:
            previous = next((each for each in retired if each.name == part.name), None)
            if previous:
                retired.remove(previous)
            rig.guarded(part.start, previous)
            rig.parts = [*rig.parts, part]
    rig.parts = parts
