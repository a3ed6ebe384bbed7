"""The one module that knows about TorchScript."""

import copy
import json
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import nn

from groove_models.files import replacing
from groove_models.torch_version import check_torch_version

type Compiled = Callable[..., Any]

_WARM_UP_CALLS = 3


def scripted(module: nn.Module) -> torch.jit.ScriptModule:
    check_torch_version(torch.__version__)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message=r".*torch\.jit.*")
        return torch.jit.freeze(torch.jit.script(module.eval()))


def compile_for_play(module: nn.Module, example: Sequence[Any]) -> Compiled:
    """The frozen, warmed `forward` of a module. Slow: never call this on the playing thread.

    The result releases the GIL while it runs. Keep state in its arguments, not in the module.
    """
    torch.set_num_threads(1)  # waking a pool costs more than these networks do
    forward = scripted(module).forward
    for _ in range(_WARM_UP_CALLS):  # the first calls profile and optimise, and are slow
        forward(*copy.deepcopy(example))
    return forward


def export(module: nn.Module, path: Path, about: dict[str, Any]) -> None:
    """Write TorchScript for other hosts, with `about` inside it as `about.json`."""
    with replacing(path) as draft:
        scripted(module).save(str(draft), _extra_files={"about.json": json.dumps(about)})
