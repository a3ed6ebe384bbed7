"""A checkout with the real `bin/` and a project that installs in a moment, with no network."""

import shutil
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
WHEEL = "groove_daemon-0-py3-none-any.whl"
PYPROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
BACKEND = f"""
import shutil, zipfile

def prepare_metadata_for_build_editable(folder, *_, **__):
    zipfile.ZipFile({WHEEL!r}).extractall(folder)
    return "groove_daemon-0.dist-info"

def build_editable(folder, *_, **__):
    shutil.copy({WHEEL!r}, folder)
    return {WHEEL!r}
"""
PROGRAM = "import sys\ndef main():\n    print(sys.argv[1:])\n    return 3\n"
INFO = {
    "METADATA": "Metadata-Version: 2.1\nName: groove-daemon\nVersion: 0\n",
    "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "entry_points.txt": "[console_scripts]\ngroove-daemon = program:main\n",
    "RECORD": "",
}


def small_checkout(folder):
    """Its `groove-daemon` prints its arguments, and exits with status 3."""
    shutil.copytree(ROOT / "bin", folder / "bin")
    shutil.copy(ROOT / ".python-version", folder)
    (folder / "pyproject.toml").write_text(PYPROJECT)
    (folder / "backend.py").write_text(BACKEND)
    with zipfile.ZipFile(folder / WHEEL, "w") as wheel:
        wheel.writestr("program.py", PROGRAM)
        for name, text in INFO.items():
            wheel.writestr(f"groove_daemon-0.dist-info/{name}", text)
    return folder
