"""Which parts of a profile hear each instrument of a file, chosen as a DAW's user would.

Every listener gets an input of its own and every sender an output of its own. So a profile that
shares one port between them still takes each message once, and what comes out shows who sent it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from groove_daemon.core.midi import CC, PROGRAM, kind_of
from groove_daemon.offline.rendering.instruments import Instrument, Kind
from groove_daemon.profile.clock import FROM_FILE, ClockSection
from groove_daemon.profile.fields import RouteSection, Section, Source
from groove_daemon.profile.mappings import PresetMapping
from groove_daemon.profile.middleman import MiddlemanSection
from groove_daemon.profile.schema import Profile
from groove_daemon.profile.streams import StreamsSection

# No profile can name a port so, since YAML does not allow the first character.
GROOVE = "\0groove"
FOLLOWER = "\0follower"
STREAMS = {f"\0stream {n}": f"Stream {n}" for n in (1, 2, 3)}  # each output, and its track's name

# Bank, wheel, foot, data entry, volume, pan, expression, pedals, effects, (N)RPN and modes.
_GENERAL_MIDI_CCS = {0, 1, 4, 6, 7, 10, 11, 32, 38, *range(64, 70), *range(91, 102)}
_GENERAL_MIDI_CCS |= set(range(120, 128))


@dataclass(slots=True, eq=False)
class Wire:
    """Where one instrument's messages go."""

    channel: int  # in the result
    route: str | None = None  # the input and the output of the groove or of a Middleman
    sets_the_tempo: bool = False  # it also plays into FOLLOWER
    listeners: list[str] = field(default_factory=list)  # inputs that only overhear
    mapped_inputs: list[str] = field(default_factory=list)  # inputs whose mappings hear it
    may_be_automation: bool = False  # it was only guessed to hold the profile's knobs

    def reaches_mappings(self, data: bytes) -> bool:
        if not self.may_be_automation:
            return True
        kind = kind_of(data)
        return kind != PROGRAM and not (kind == CC and data[1] in _GENERAL_MIDI_CCS)


class Wiring:
    """`profile` is the one to give the engine. `wires` is by track and channel."""

    def __init__(self, profile: Profile, instruments: list[Instrument], *, free: bool) -> None:
        self._written, self._instruments = profile, instruments
        self._routes = {each: self._route_of(each) for each in instruments}
        self._wires = {each: self._wire(each) for each in instruments}
        self.wires = {(each.track, each.channel): wire for each, wire in self._wires.items()}
        self.profile = self._rewired()
        if free:
            self.profile = _changed(self.profile, clock=self._following_clock())

    def _named_input(self, instrument: Instrument) -> str | None:
        return instrument.track_name if instrument.track_name in self._written.inputs else None

    def _input_of(self, instrument: Instrument) -> str | None:
        route = self._routes[instrument]
        return self._named_input(instrument) or (route.source.input if route else None)

    def _route_of(self, instrument: Instrument) -> RouteSection | None:
        profile, named = self._written, self._named_input(instrument)
        groove = [profile.groove] if profile.groove else []
        routes: list[RouteSection] = [*groove, *profile.middleman, *profile.thru]
        if instrument.kind is Kind.KEYS:
            routes = [*profile.middleman, *groove, *profile.thru]
        routes = [route for route in routes if named in (None, route.source.input)]
        by_name = [route for route in routes if route.source.channel == instrument.channel]
        open_to_all = [route for route in routes if route.source.channel is None]
        if instrument.kind is Kind.MPE and open_to_all:  # a take must stay together
            return open_to_all[0]
        if instrument.kind is Kind.KNOBS:
            open_to_all = []
        return next(iter(by_name + open_to_all), None)

    def _wire(self, instrument: Instrument) -> Wire:
        route, mappings = self._routes[instrument], self._written.mappings
        forwards = route and not (isinstance(route, MiddlemanSection) and not route.notes)
        wire = Wire((route.to.channel if route and forwards else None) or instrument.channel)
        inputs = [self._input_of(instrument)]
        if not self._named_input(instrument):
            written = [each for each in mappings if not isinstance(each, PresetMapping)]
            by_channel = [each.input for each in written if each.channel == instrument.channel]
            inputs += by_channel
            if not (instrument.has_notes or by_channel):
                wire.may_be_automation = True
                inputs += [each.input for each in written]
        wire.mapped_inputs = sorted({each.input for each in mappings if each.input in inputs})
        return wire

    def _rewired(self) -> Profile:
        """The file keeps the time, and nothing in it is early or slow.

        Only the groove moves the file's messages, so the other routes need forward nothing.
        """
        profile = self._written
        named_inputs = {self._named_input(each) for each in self._instruments}
        changes: dict[str, Any] = {
            "clock": ClockSection.model_construct(source=FROM_FILE),
            "outputs": {},
            "thru": (),
            # In a file, a preset's numbers mean what General MIDI says: drums, pedals and volume.
            "mappings": tuple(
                each
                for each in profile.mappings
                if each.input in named_inputs or not isinstance(each, PresetMapping)
            ),
            "middleman": tuple(
                self._middleman(section, f"\0middleman {number}")
                for number, section in enumerate(profile.middleman, 1)
            ),
        }
        if profile.groove:
            changes["groove"] = _changed(self._connected(profile.groove, GROOVE), compensated=False)
        if profile.streams:
            changes["streams"] = self._streams(profile.streams)
        return _changed(profile, **changes)

    def _following_clock(self) -> ClockSection:
        """It follows the drums that the profile's clock would, or else the file's."""
        profile = self._written
        engines = [each.source for each in (profile.groove, profile.streams) if each]
        playing = [each for each in self._instruments if each.has_notes]
        sources = profile.clock.drums or engines
        heard = [each for source in sources for each in self._heard(source, playing, Kind.DRUMS)]
        for instrument in heard or [e for e in playing if e.kind is Kind.DRUMS] or playing:
            self._wires[instrument].sets_the_tempo = True
        return ClockSection.model_construct(
            source=FROM_FILE,
            beats_per_bar=profile.clock.beats_per_bar,
            drums=(Source(input=FOLLOWER, channel=None),),
            model=profile.clock.model,
        )

    def _connected(self, route: RouteSection, port: str) -> RouteSection:
        for instrument, wire in self._wires.items():
            if self._routes[instrument] is route:
                wire.route = port
        source, to = _changed(route.source, input=port), _changed(route.to, output=port)
        return _changed(route, source=source, to=to)

    def _middleman(self, section: MiddlemanSection, port: str) -> RouteSection:
        knobs = section.knobs
        if knobs:
            others = [each for each in self._instruments if self._routes[each] is not section]
            knobs = self._listening(knobs, f"{port} knobs", others, Kind.KNOBS)
        return _changed(self._connected(section, port), notes=False, knobs=knobs)

    def _streams(self, section: StreamsSection) -> StreamsSection:
        playing = [each for each in self._instruments if each.has_notes]
        outputs = list(STREAMS)
        targets = tuple(
            _changed(
                target,
                output=outputs[target.stream - 1],
                keys=target.keys
                and self._listening(target.keys, f"\0keys {number}", playing, Kind.KEYS),
            )
            for number, target in enumerate(section.to)
        )
        source = self._listening(section.source, "\0streams", playing, Kind.DRUMS)
        return _changed(section, source=source, to=targets)

    def _listening(
        self, source: Source, port: str, among: Sequence[Instrument], wanted: Kind
    ) -> Source:
        for instrument in self._heard(source, among, wanted):
            self._wires[instrument].listeners.append(port)
        return _changed(source, input=port)

    def _heard(self, source: Source, among: Sequence[Instrument], wanted: Kind) -> list[Instrument]:
        """A source overhears what plays into its input, or else the kind that it is for."""
        among = [each for each in among if self._named_input(each) in (None, source.input)]
        if source.channel:
            return [each for each in among if each.channel == source.channel]
        on_input = [each for each in among if self._input_of(each) in (None, source.input)]
        heard = [each for each in on_input if each.kind is wanted or self._named_input(each)]
        return heard or on_input or [each for each in among if each.kind is wanted]


def _changed[AnySection: Section](section: AnySection, **changes: Any) -> AnySection:
    return section.model_copy(update=changes)
