"""One entry of the `middleman` section."""

import hashlib
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from pydantic import Field, PrivateAttr, ValidationInfo, field_validator, model_validator

from groove_daemon.profile.fields import RouteSection, Source, WrongKeyError
from groove_models import modelfile
from groove_models.errors import InputError, nearest

if TYPE_CHECKING:
    from groove_models.middleman.parameters import Destination, Parameter

OFF = "off"

_A_KNOB = re.compile(r"cc[0-9]{1,3}|bend|pressure")
_SHIPPED = {name: modelfile.shipped("middleman", name) for name in ("default", "pedal")}


class MiddlemanSection(RouteSection):
    model: Path = Field(
        _SHIPPED["default"],
        description="A taught model's file, or a shipped one: default or pedal.",
    )
    notes: bool = Field(
        True, description="Off sends parameters only, where the synth already hears the keys."
    )
    params: dict[str, str] = Field(
        default_factory=dict,
        description="Where a parameter goes: cc74, cc1+33, bend, pressure, an OSC address, or off.",
    )
    knobs: Source | None = Field(
        None, description="Where the synth's own knobs are heard, if not with the keys."
    )

    _model_saved_ns: int = PrivateAttr(0)  # so that a reload sees a model that was taught again
    _song_key: str = PrivateAttr("")

    @property
    def song_key(self) -> str:
        """Of the song that it plays in, or empty in a profile with no songs."""
        return self._song_key

    @property
    def route_name(self) -> str:
        """Takes belong to a song, a route and its model, so a new `model:` starts afresh."""
        source, to = self.source, self.to
        words = [source.input, source.channel, to.output, to.channel, self.model.stem]
        words += [self._song_key] * bool(self._song_key)
        named = " ".join(str(word) for word in words[:4] if word).lower()
        plain = re.sub(r"[^a-z0-9]+", "-", named)
        digits = 10 if self._song_key else 4  # a long set needs more, or two songs could share one
        return f"{plain[:60]}-{hashlib.sha256(repr(words).encode()).hexdigest()[:digits]}"

    def in_song(self, song_key: str) -> Self:
        section = self.model_copy()
        section._song_key = song_key
        return section

    def as_taught(self) -> Self:
        """For a model taught on stage, whose parameters go back the way they came, or stay off."""
        off = {name: to for name, to in self.params.items() if to.lower() == OFF}
        return self.model_copy(update={"params": off})

    def destinations(self, taught: list[Parameter]) -> list[Destination | None]:
        """Where each parameter is sent. None leaves it alone."""
        from groove_models.middleman.parameters import Destination, check_distinct

        sent_as: list[Destination | None] = []
        for parameter in taught:
            written = self.params.get(parameter.name)
            if written is None:
                sent_as.append(None if parameter.muted else parameter.destination)
            else:
                sent_as.append(None if written.lower() == OFF else Destination.parse(written))
        check_distinct({each.name: to for each, to in zip(taught, sent_as, strict=True) if to})
        return sent_as

    @field_validator("model")
    @classmethod
    def _file_or_shipped(cls, written: Path, info: ValidationInfo) -> Path:
        folder = info.context["folder"] if info.context else Path()
        if (path := folder / written.expanduser()).is_file():
            return path
        if str(written) in _SHIPPED:
            return _SHIPPED[str(written)]
        names = [*(each.name for each in folder.glob("*.safetensors")), *_SHIPPED]
        raise ValueError(f"there is no model file {path}; {nearest(written, names)}")

    @model_validator(mode="after")
    def _fits_its_model(self, info: ValidationInfo) -> Self:
        if self.model == _SHIPPED["default"] and not self.params:
            return self  # reading a model's header imports numpy, which `check` can do without
        taught = self._taught()
        self._model_saved_ns = self.model.stat().st_mtime_ns
        names = [parameter.name for parameter in taught]
        for name, written in self.params.items():
            # A knob that the model lacks may be turned off in case it is taught on stage.
            if name not in names and not (written.lower() == OFF and _A_KNOB.fullmatch(name)):
                cause = f"the model has no parameter {name!r}; {nearest(name, names)}"
                raise WrongKeyError("params", cause)
        try:
            sent_as = self.destinations(taught)
        except ValueError as error:
            raise WrongKeyError("params", str(error)) from None
        port: Any = info.context["outputs"].get(self.to.output) if info.context else None
        for to in sent_as:
            if to and to.kind == "osc" and isinstance(port, dict) and "osc" not in port:
                cause = f"{to} needs an output with osc, and {self.to.output!r} has none"
                raise WrongKeyError("to", cause)
        return self

    def _taught(self) -> list[Parameter]:
        from groove_models.middleman.parameters import KIND, Parameter

        try:
            config = modelfile.read_header(self.model, KIND).config
            return [Parameter.from_json(fields) for fields in config["parameters"]]
        except InputError as error:
            raise WrongKeyError("model", str(error)) from None
        except KeyError, TypeError, ValueError:
            cause = f"{self.model}: damaged: its parameters cannot be read"
            raise WrongKeyError("model", cause) from None
