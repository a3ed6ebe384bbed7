"""The profile's top level."""

from typing import Annotated, Any, Self

from pydantic import Field, ModelWrapValidatorHandler, model_validator

from groove_daemon.profile.fields import WrongKeyError, one_or_many
from groove_daemon.profile.mappings import Mappings
from groove_daemon.profile.ports import Address, Input, Output
from groove_daemon.profile.songs import MOST_SONGS, Song, Sound, check_together, merged, place_of
from groove_daemon.profile.voice import VoiceSection
from groove_models.errors import InputError, nearest

PortName = Annotated[str, Field(min_length=1, max_length=60)]


class Profile(Sound):
    inputs: dict[PortName, Input] = Field(
        default_factory=dict, max_length=64, description="What is played into the daemon."
    )
    outputs: dict[PortName, Output] = Field(
        default_factory=dict, max_length=64, description="What the daemon plays."
    )
    voice: VoiceSection | None = Field(None, description="Turns drums into vocal percussion.")
    mappings: Mappings = Field((), description="Knobs and buttons that move controls.")
    songs: Annotated[tuple[Song, ...], one_or_many] = Field(
        (), description="The set list. The first song is the one at start."
    )
    panel: Address | None = Field(None, description="The web panel's port.")
    latency_budget_ms: float = Field(
        2.0, gt=0, le=1000, description="How long a note may take, apart from the look-ahead."
    )

    def song_named(self, name: str) -> Song:
        """A name in any letter case, or a place in the list from 1."""
        if (place := place_of(name, self.songs)) is not None:
            return self.songs[place]
        names = [song.name for song in self.songs]
        hint = nearest(name[:80], names) if names else "the profile has no songs"
        raise InputError(f"there is no song {name[:80]!r}; {hint}")

    def in_song(self, song: Song) -> Profile:
        """The profile as it plays during one song, with no `songs` of its own."""
        sections = {name: getattr(song, name) for name in Sound.model_fields}
        sections["middleman"] = tuple(route.in_song(song.key) for route in song.middleman)
        kept = {name: value for name, value in self.controls.items() if name != "song.select"}
        return self.model_copy(update=sections | {"controls": kept | song.controls, "songs": ()})

    def in_each_song(self) -> list[Profile]:
        """Every way that it plays: in each song, or as it is if it has none."""
        return [self.in_song(song) for song in self.songs] or [self]

    @property
    def has_audio(self) -> bool:
        return any(port.audio for port in (*self.inputs.values(), *self.outputs.values()))

    @model_validator(mode="before")
    @classmethod
    def _no_empty_engine(cls, written: Any) -> Any:
        for engine in ("groove", "streams", "middleman", "voice"):
            if isinstance(written, dict) and written.get(engine, True) is None:
                raise WrongKeyError(engine, "is empty; give it from and to, or take it out")
        return written

    @model_validator(mode="wrap")
    @classmethod
    def _whole_songs(cls, written: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        if not (isinstance(written, dict) and (songs := written.get("songs"))):
            return validate(written)
        validate(written | {"songs": None})  # or each song would repeat the profile's own faults
        listed = songs if isinstance(songs, list) else [songs]
        if len(listed) > MOST_SONGS:
            raise WrongKeyError("songs", f"has more than {MOST_SONGS} songs")
        profile = validate(written | {"songs": [merged(written, song) for song in listed]})
        check_together(profile.songs, profile.clock)
        return profile

    @model_validator(mode="after")
    def _own_osc_ports(self) -> Self:
        listening: dict[Any, str] = {}
        for name, input in self.inputs.items():
            first = listening.setdefault((input.osc, input.osc_channel), name)
            if input.osc and first != name:
                cause = (
                    f"{first!r} and {name!r} both listen on {input.osc}; give one an osc_channel"
                )
                raise WrongKeyError("inputs", cause)
        return self
