"""The model file: safetensors with JSON metadata, so that loading one runs no code from it.

Reading a header does not import torch.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from safetensors import SafetensorError, safe_open

from groove_models.errors import InputError
from groove_models.files import replacing

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from torch import nn

FORMAT_VERSION = 1
_METADATA_KEY = "groove-daemon"


@dataclass(frozen=True)
class Header:
    kind: str
    config: dict[str, Any]  # the keyword arguments that rebuild the network
    about: dict[str, Any]  # data, credit, scores: whatever `inspect` should show


def shipped(kind: str, name: str = "default") -> Path:
    return Path(__file__).parent / kind / "weights" / f"{name}.safetensors"


def save(path: Path, header: Header, network: nn.Module, *, half: bool = False) -> None:
    """Write atomically. `half` stores 16-bit floats, which load as 32-bit ones."""
    tensors = {
        name: (tensor.half() if half and tensor.is_floating_point() else tensor).numpy()
        for name, tensor in network.state_dict().items()
    }
    save_arrays(path, header, tensors)


def save_arrays(path: Path, header: Header, arrays: dict[str, NDArray[Any]]) -> None:
    """Write atomically, without importing torch."""
    from safetensors.numpy import save as serialise

    # safetensors writes an array's memory as it lies, so a view must be copied first.
    tensors = {name: array.copy(order="C") for name, array in arrays.items()}
    metadata = {_METADATA_KEY: json.dumps({"format": FORMAT_VERSION, **vars(header)})}
    with replacing(path) as draft:
        draft.write_bytes(serialise(tensors, metadata))


def is_model(path: Path) -> bool:
    """Whether a file is meant as a model, and not as a recording. It may still be damaged."""
    with path.open("rb") as file:
        # Safetensors starts with the 64-bit length of its JSON header.
        return path.suffix.lower() == ".safetensors" or file.read(9)[4:] == b"\0\0\0\0{"


def read_header(path: Path, kind: str | None = None) -> Header:
    if not path.is_file():
        raise InputError(f"{path}: there is no such model file")
    try:
        with safe_open(path, "numpy") as file:
            fields = json.loads((file.metadata() or {})[_METADATA_KEY])
        if (version := fields["format"]) > FORMAT_VERSION:
            raise InputError(
                f"{path}: made by a newer groove-daemon (model format {version}; this one reads "
                f"up to {FORMAT_VERSION}). Upgrade to open it."
            )
        header = Header(str(fields["kind"]), dict(fields["config"]), dict(fields["about"]))
    except SafetensorError as error:
        raise InputError(f"{path}: cut short, or not a model file ({error})") from None
    except KeyError, TypeError, ValueError:
        raise InputError(f"{path}: a safetensors file, but not a groove-daemon model") from None
    if kind not in (None, header.kind):
        raise InputError(f"{path}: a {header.kind} model, where a {kind} model is needed")
    return header


def check_replaceable(path: Path, kind: str) -> None:
    """A new model may replace an old one of its kind, but nothing else, which could be its data."""
    if path.exists() and path.stat().st_size:
        try:
            read_header(path, kind)
        except InputError:
            raise InputError(f"will not replace {path}: it is not a {kind} model") from None


def load[Network: nn.Module](
    path: Path, kind: str, build: Callable[..., Network]
) -> tuple[Network, Header]:
    """Rebuild a network as `build(**config)`, in evaluation mode, with the file's weights."""
    from safetensors.torch import load as deserialise

    header = read_header(path, kind)
    tensors = deserialise(path.read_bytes())
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise InputError(f"{path}: damaged: some weights are not numbers")
    try:
        network = build(**header.config)
        network.load_state_dict(tensors)
    except (TypeError, ValueError, KeyError, RuntimeError) as error:
        raise InputError(f"{path}: damaged: its weights do not fit its header ({error})") from None
    return network.eval().requires_grad_(False), header


def once_per_file[Built](build: Callable[..., Built]) -> Callable[..., Built]:
    """Keep what is built until its file changes. Compiling holds the GIL, so reloads must not."""

    @lru_cache(maxsize=4)
    def kept(path: Path, _modified_ns: int, *args: Any) -> Built:
        return build(path, *args)

    return lambda path, *args: kept(path, path.stat().st_mtime_ns, *args)
