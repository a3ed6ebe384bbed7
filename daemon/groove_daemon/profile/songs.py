"""The `songs` section, and the sections that a song may change."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from groove_daemon.core import controls
from groove_daemon.core.midi import CC, PROGRAM, message
from groove_daemon.profile.clock import ClockSection
from groove_daemon.profile.fields import (
    Channel,
    DataByte,
    OutputName,
    RouteSection,
    Section,
    WrongKeyError,
    one_or_many,
)
from groove_daemon.profile.groove import GrooveSection
from groove_daemon.profile.middleman import MiddlemanSection
from groove_daemon.profile.streams import StreamsSection

MOST_SONGS = 128

_METRE_KEYS = ("beats_per_bar",)
_ENGINES = ("groove", "streams", "middleman", "thru")
_BANK_COARSE, _BANK_FINE = 0, 32


def _dotted(name: str, written: Any) -> Iterator[tuple[str, Any]]:
    """`groove: {amount: 1}` means `groove.amount: 1`."""
    if isinstance(written, dict):
        for key, value in written.items():
            yield from _dotted(f"{name}.{key}", value)
    else:
        yield name, written


def _control_values(written: dict[str, Any]) -> dict[str, Any]:
    values = {}
    for key, entry in written.items():
        for name, value in _dotted(key, entry):
            try:
                if name in values:
                    raise ValueError(f"{name} is written twice")
                values[name] = controls.find(name).parse("" if value is None else value)
            except ValueError as error:
                raise WrongKeyError(key, str(error)) from None
    return values


class Sound(Section):
    """What a profile and each of its songs both have."""

    clock: ClockSection = Field(
        ClockSection.model_validate({}), description="Where the tempo comes from, and the metre."
    )
    groove: GrooveSection | None = Field(None, description="Gives drums a drummer's feel.")
    streams: StreamsSection | None = Field(None, description="Grows three parts from the drums.")
    middleman: Annotated[tuple[MiddlemanSection, ...], one_or_many] = Field(
        (), description="Sets a synth's parameters before each note."
    )
    thru: Annotated[tuple[RouteSection, ...], one_or_many] = Field(
        (), description="Routes that change nothing."
    )
    controls: Annotated[dict[str, Any], AfterValidator(_control_values)] = Field(
        default_factory=dict, description="The controls' starting values."
    )


class Send(Section):
    """A program change or a controller value."""

    output: OutputName = Field(description="The synth's output.")
    channel: Channel = Field(1, description="The synth's channel.")
    program: DataByte | None = Field(None, description="A program change, counted from 0.")
    bank: int | None = Field(None, ge=0, le=16383, description="The program's bank.")
    cc: int | None = Field(None, ge=0, le=119, description="A controller's number.")
    value: DataByte | None = Field(None, description="The controller's value.")

    def messages(self) -> Iterator[bytes]:
        if self.bank is not None:
            yield message(CC, self.channel, _BANK_COARSE, self.bank >> 7)
            yield message(CC, self.channel, _BANK_FINE, self.bank & 127)
        if self.program is not None:
            yield message(PROGRAM, self.channel, self.program)
        if self.cc is not None and self.value is not None:
            yield message(CC, self.channel, self.cc, self.value)

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        for key, partner in (("cc", "value"), ("value", "cc"), ("bank", "program")):
            if key in self.model_fields_set and partner not in self.model_fields_set:
                raise WrongKeyError(key, f"needs {partner} beside it")
        if self.program is None and self.cc is None:
            raise ValueError("needs program, or cc and value")
        return self


class Song(Sound):
    """Its sections are whole: `merged` has filled in what it keeps of the profile's."""

    name: str = Field(min_length=1, max_length=80, description="Shown on stage.")
    id: str | None = Field(
        None, min_length=1, max_length=80, description="Its first name, which its saved work has."
    )
    send: Annotated[tuple[Send, ...], one_or_many] = Field(
        (), max_length=128, description="Sent to the synths as the song begins."
    )

    @property
    def key(self) -> str:
        """What its saved work is filed under. It is safe in a file's name on every system."""
        name = (self.id or self.name).casefold()
        words = re.sub(r"[^a-z0-9]+", "-", name).strip("-")[:30]
        return f"song-{words}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"

    @model_validator(mode="after")
    def _chooses_no_song(self) -> Self:
        if any(name.startswith("song.") for name in self.controls):
            raise WrongKeyError("controls", "a song cannot choose another song")
        return self


def place_of(name: str, songs: Sequence[Song]) -> int | None:
    """Where a song is, from 0. `name` is in any letter case, or else is a number from 1."""
    names = [song.name.casefold() for song in songs]
    numbers = [str(place + 1) for place in range(len(songs))]
    wanted = name.strip().casefold()
    return next((each.index(wanted) for each in (names, numbers) if wanted in each), None)


def merged(profile: dict[str, Any], song: Any) -> Any:
    """A song as it was written, over the profile's own sections."""
    if not isinstance(song, dict):
        return song
    whole = dict(song)
    for section in ("clock", *_ENGINES):
        if section not in song or (section == "clock" and song[section] is None):
            whole[section] = profile.get(section)
        elif isinstance(song[section], dict):
            whole[section] = _with_keys(profile.get(section), song[section])
    return whole


def _with_keys(section: Any, keys: dict[str, Any]) -> Any:
    """Where the profile has a list of routes, the keys change the first."""
    if isinstance(section, list) and section:
        return [_with_keys(section[0], keys), *section[1:]]
    return section | keys if isinstance(section, dict) else keys


def check_together(songs: tuple[Song, ...], clock: ClockSection) -> None:
    for what, values in (
        ("name", [song.name.casefold() for song in songs]),
        ("id", [song.key for song in songs]),
    ):
        for place, value in enumerate(values):
            if (first := values.index(value)) != place:
                cause = f"songs {first + 1} and {place + 1} have the same {what}; change one"
                raise WrongKeyError("songs", cause)
    for song in songs:
        for key, value in song.clock:
            if key not in _METRE_KEYS and value != getattr(clock, key):
                cause = f"{song.name!r} sets the clock's {key}; a song may set only its metre"
                raise WrongKeyError("songs", cause)
