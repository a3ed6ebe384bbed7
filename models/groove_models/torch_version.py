"""Which release of PyTorch works. This does not import it, so the answer comes at once."""

import sys

from groove_models.errors import SetupError

RELEASE = "2.15"  # the last that has a TorchScript compiler
REQUIREMENT = f"torch=={RELEASE}.*"


def installed_torch_version() -> str | None:
    from importlib import metadata  # slow to import, and `--help` has no need of it

    return next((torch.version for torch in metadata.distributions(name="torch")), None)


def check_torch_version(version: str | None) -> None:
    """`version` is None where PyTorch is not installed."""
    if not (version and version.startswith(f"{RELEASE}.")):
        found = f"cannot use PyTorch {version}" if version else "needs PyTorch"
        remedy = f'{sys.executable} -m pip install "{REQUIREMENT}"'
        raise SetupError(f"groove-daemon {found}. Install a release that works: {remedy}")
