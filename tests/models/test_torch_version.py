import tomllib
from pathlib import Path

import pytest

from groove_models.torch_version import REQUIREMENT, check_torch_version


@pytest.mark.parametrize("version", ["2.15.0", "2.15.0+cpu", "2.15.1"])
def test_a_release_in_the_range_is_accepted(version):
    assert check_torch_version(version) is None


@pytest.mark.parametrize("version", ["2.1.5", "2.14.1", "2.16.0", "2.16.0.dev1+cpu", "3.0"])
def test_a_release_outside_the_range_is_named_with_the_remedy(cli, tmp_path, monkeypatch, version):
    (tmp_path / "torch-0.dist-info").mkdir()
    (tmp_path / "torch-0.dist-info" / "METADATA").write_text(f"Name: torch\nVersion: {version}\n")
    monkeypatch.syspath_prepend(tmp_path)
    status, _, error = cli("--profile", "live.yaml")
    assert status == 1 and error.count("\n") == 1
    assert f"PyTorch {version}" in error and REQUIREMENT in error
    assert cli("check", "--profile", "live.yaml")[0] == 0


def test_pip_is_given_the_same_range():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))
    assert REQUIREMENT in project["project"]["dependencies"]
