import os
import shlex
import subprocess
import sys
import tarfile
import tomllib
from itertools import chain
from pathlib import Path
from zipfile import ZipFile

import pytest
from hatchling.builders.sdist import SdistBuilder
from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
SOURCES = {
    file.relative_to(ROOT / "src").as_posix()
    for file in (ROOT / "src" / "duologue").rglob("*")
    if file.is_file() and "__pycache__" not in file.parts
}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The wheel, unpacked."""
    folder = tmp_path_factory.mktemp("wheel")
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(folder), versions=["standard"])
    with ZipFile(wheel) as archive:
        archive.extractall(folder / "site")
    return folder / "site"


def test_the_lock_pins_every_dependency_within_its_range():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lines = (ROOT / "requirements.lock").read_text().splitlines()
    pairs = (line.split("==") for line in lines if not line.startswith("#"))
    pins = {canonicalize_name(name): version for name, version in pairs}
    extras = chain.from_iterable(project["optional-dependencies"].values())
    for needed in map(Requirement, [*project["dependencies"], *extras]):
        pin = pins.get(canonicalize_name(needed.name))
        assert pin and pin in needed.specifier, f"{needed} is not pinned; run `make lock`"


def test_the_wheel_holds_the_whole_package_and_nothing_else(installed):
    files = {x.relative_to(installed).as_posix() for x in installed.rglob("*") if x.is_file()}
    assert {name for name in files if ".dist-info/" not in name} == SOURCES
    kinds = {".py", ".typed", ".yaml", ".toml", ".csv", ".txt", ".html", ".css", ".js"}
    assert {Path(name).suffix for name in SOURCES} <= kinds
    assert list(installed.glob("*.dist-info/licenses/LICENSE"))


def test_the_sdist_holds_the_package_and_none_of_what_lies_about_in_a_clone(tmp_path):
    (sdist,) = SdistBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with tarfile.open(sdist) as archive:
        names = {name.partition("/")[2] for name in archive.getnames()}
    assert {name.removeprefix("src/") for name in names if name.startswith("src/")} == SOURCES
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]
    always = ["pyproject.toml", "README.md", "LICENSE", "PKG-INFO", ".gitignore"]
    listed = {*settings["targets"]["sdist"]["only-include"], *always}
    assert {name.partition("/")[0] for name in names} == listed


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_a_missing_extra_gives_a_line_that_needs_neither_a_clone_nor_an_index(installed, installer):
    (record := next(installed.glob("*.dist-info")) / "INSTALLER").write_text(f"{installer}\n")
    script = "from duologue.errors import import_extra; import_extra('ray', 'ray')"
    command = [sys.executable, "-BSc", script]  # -S hides every other package
    environment = os.environ | {"PYTHONPATH": str(installed)}
    said = subprocess.run(command, env=environment, capture_output=True, text=True).stderr
    record.unlink()
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]
    start = {
        "pip": [sys.executable, "-m", "pip", "install"],
        "uv": ["uv", "pip", "install", "--python", sys.executable],
    }
    assert shlex.split(said.rpartition("[ray] extra; run: ")[2]) == start[installer] + extras["ray"]
