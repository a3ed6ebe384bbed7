"""From a file to a checked profile, or to errors that say where and why."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from groove_daemon.profile.document import MAX_BYTES, Document, Place
from groove_daemon.profile.fields import WrongKeyError
from groove_daemon.profile.schema import Profile
from groove_models.errors import InputError, nearest

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails

_PACKAGE = Path(__file__).parents[1]
_INSTALLED, _CHECKOUT = _PACKAGE.parent / "groove_mappings", _PACKAGE.parents[1] / "mappings"
SHIPPED = _INSTALLED if _INSTALLED.is_dir() else _CHECKOUT

_MOST_FAULTS = 10
_SHAPES = {
    "model_type": "should be keys with values, such as {key: value}",
    "dict_type": "should be keys with values, such as {key: value}",
    "tuple_type": "should be a list, such as [1, 2]",
    "string_type": "should be text; put it in quotes",
}


class ProfileError(InputError):
    """`faults` has each mistake's place in the profile and its cause, for a form to show."""

    def __init__(self, document: Document, faults: list[tuple[Place, str]]) -> None:
        self.faults = list(dict.fromkeys(faults))[:_MOST_FAULTS]
        super().__init__("\n".join(document.fault(*fault) for fault in self.faults))


def locate(name: str) -> Path:
    """A path, else the name of a shipped profile."""
    path = Path(name).expanduser()
    if path.is_file():
        return path
    shipped = {each.name: each for each in sorted(SHIPPED.glob("*.yaml"))}
    if found := shipped.get(name) or shipped.get(f"{name}.yaml"):
        return found
    if path.is_dir():
        raise InputError(f"{name}: a folder, not a profile")
    beside = [str(each) for each in path.parent.glob("*.y*ml*")]
    raise InputError(f"{name}: there is no such profile; {nearest(name, [*beside, *shipped])}")


def stamp_of(path: Path) -> Any:
    """Something that changes whenever the file does."""
    try:
        stat = path.stat()
    except OSError:
        return None
    return stat.st_mtime_ns, stat.st_size, stat.st_ino


def load(path: Path) -> Profile:
    with path.open("rb") as file:
        return parse_as(path, file.read(MAX_BYTES + 1))


def parse_as(path: Path, text: bytes) -> Profile:
    """As if the file at `path` held this text."""
    return parse(text, str(path), path.absolute().parent)


def parse(text: bytes, name: str = "profile", folder: Path = Path()) -> Profile:
    document = Document(text, name)
    if not document.data:
        raise InputError(f"{name}: the profile is empty; `groove-daemon init` writes one")
    if not isinstance(document.data, dict):
        raise InputError(document.fault((), "a profile is sections, such as inputs: and outputs:"))
    context: dict[str, object] = {"folder": folder}
    for side in ("inputs", "outputs"):
        ports = document.data.get(side)
        context[side] = ports if isinstance(ports, dict) else {}
    try:
        return Profile.model_validate(document.data, context=context)
    except ValidationError as invalid:
        raise ProfileError(document, [_describe(error) for error in invalid.errors()]) from None


def _describe(error: ErrorDetails) -> tuple[Place, str]:
    place, raised = error["loc"], error.get("ctx", {}).get("error")
    if isinstance(raised, WrongKeyError):
        return (*place, raised.key), str(raised)
    if isinstance(raised, ValueError):
        return place, str(raised)
    if error["type"] == "missing":
        lack = f"needs {place[-1]!r}" if isinstance(place[-1], str) else "has too few values"
        return place[:-1], lack
    cause = _SHAPES.get(error["type"]) or error["msg"].removeprefix("Input ").split(", unable")[0]
    if isinstance(error["input"], str):
        cause += f", not {error['input'][:60]!r}"
    return place, cause
