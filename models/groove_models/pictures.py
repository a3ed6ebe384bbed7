"""Making and writing plots. matplotlib is slow to import, so only `new_figure` imports it."""

from pathlib import Path
from typing import TYPE_CHECKING

from groove_models.errors import InputError
from groove_models.files import check_writable, replacing, unused

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")


def check_picture_path(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: a picture's name ends in one of {', '.join(SUFFIXES)}")
    check_writable(path)


def picture_path(named: Path | None, default: Path) -> Path:
    """The checked path of a plot. One that the user did not name never replaces a file."""
    path = named or unused(default)
    check_picture_path(path)
    return path


def new_figure(width_inches: float, height_inches: float) -> Figure:
    from matplotlib.figure import Figure

    return Figure((width_inches, height_inches), dpi=100, layout="constrained")


def save_figure(figure: Figure, path: Path) -> None:
    with replacing(path) as draft:
        figure.savefig(draft)
