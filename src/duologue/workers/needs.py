"""The files that a domain or an agent is made of, and their names inside a parcel."""

import ast
import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from duologue.domain.load import BUILTIN, find_file
from duologue.domain.replies import CANDIDATES, KNOWLEDGE
from duologue.domain.spec import read_spec
from duologue.domain.text_files import typed_path
from duologue.domain.wording import FILE_NAME as WORDING
from duologue.domain.yaml_files import read_yaml
from duologue.errors import InputError
from duologue.files import PathLike
from duologue.workers.parcels import Files

MAX_MEGABYTES = 1000
_CLASS = re.compile(r"(.+\.py)(:\w+@?)(.*)")
"""The file, the class, and any run that plays through it."""


def domain_files(source: PathLike) -> Files:
    """Those that it is played with."""
    if (file := find_file(source)).is_relative_to(BUILTIN):
        return {}
    services = read_spec(*read_yaml(file)).services.values()
    tables = [each.table.replace("\\", "/") for each in services if each.table]
    return _read([file, *(file.parent / name for name in (*tables, WORDING))])


def corpus_files(source: PathLike) -> Files:
    """Those of a domain that are only learnt from."""
    folder = find_file(source).parent
    return _read([*_inside(folder / "dialogues"), folder / CANDIDATES, folder / KNOWLEDGE])


def named_files(spec: str) -> Files:
    """Those of a `file.py:Class`, a run folder or a single file. A built-in name has none."""
    if named := _CLASS.fullmatch(spec):
        return _read(_with_neighbours(Path(named[1]))) | named_files(named[3])
    return _read([Path(spec), *_inside(Path(spec))]) if spec and "://" not in spec else {}


def relative(spec: str) -> str:
    """A domain or an agent, named from the current folder."""

    def change(name: str) -> str:
        path = typed_path(name)
        return os.path.relpath(path) if "://" not in name and path.exists() else name

    return _with_paths(spec, change)


def under(root: str, spec: str) -> str:
    """Where a worker that has unpacked into `root` finds what the sender named so.

    >>> under("/r", "/a/bot.py:Bot@/runs/1"), under("/r", "../bot.py:Bot"), under("/r", "rule")
    ('/r/a/bot.py:Bot@/r/runs/1', '../bot.py:Bot', 'rule')
    """
    return _with_paths(spec, lambda name: root + name if Path(name).is_absolute() else name)


def _with_paths(spec: str, change: Callable[[str], str]) -> str:
    if named := _CLASS.fullmatch(spec):
        return change(named[1]) + named[2] + (named[3] and change(named[3]))
    return change(spec)


def _with_neighbours(script: Path) -> list[Path]:
    """And the modules and packages beside it that it imports, or that they do."""
    found = [script] if script.is_file() else []
    for file in found:
        for name in _imports(file):
            beside = [script.parent / f"{name}.py", *sorted((script.parent / name).rglob("*.py"))]
            found += [path for path in beside if path.is_file() and path not in found]
    return found


def _imports(file: Path) -> list[str]:
    try:
        nodes = list(ast.walk(ast.parse(file.read_bytes())))
    except (SyntaxError, ValueError):  # loading it will say so
        return []
    names = [each.name for node in nodes if isinstance(node, ast.Import) for each in node.names]
    names += [x.module for x in nodes if isinstance(x, ast.ImportFrom) and x.module and not x.level]
    return [top for name in names if (top := name.partition(".")[0]) != "duologue"]


def _inside(folder: Path) -> list[Path]:
    return sorted(folder.iterdir()) if folder.is_dir() else []


def _read(paths: Iterable[Path]) -> Files:
    listed = [path for path in paths if path.is_file()]
    if sum(path.stat().st_size for path in listed) > MAX_MEGABYTES * 1e6:
        raise InputError(
            f"{listed[0].parent} holds over {MAX_MEGABYTES} MB, too much to send to workers"
        )
    return {os.path.relpath(path): path.read_bytes() for path in listed}
