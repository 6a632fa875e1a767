"""Loading a user's own Python file, and telling its versions apart."""

import hashlib
import importlib.util
import sys
from pathlib import Path
from types import ModuleType

from duologue.errors import InputError, choices


def load_module(file: Path) -> ModuleType:
    if not file.is_file():
        raise InputError(f"{file} does not exist")
    spec = importlib.util.spec_from_file_location(f"_agent_{file.stem}_{file_version(file)}", file)
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    if (folder := str(file.resolve().parent)) not in sys.path:
        sys.path.append(folder)  # so that it can import its neighbours, as a script can
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        raise InputError(f"{file} does not load: {type(error).__name__}: {error}") from error
    return module


def load_class(file: Path, name: str) -> type:
    classes = {
        key: value for key, value in vars(load_module(file)).items() if isinstance(value, type)
    }
    if name not in classes:
        own = [key for key, value in classes.items() if {"act", "reply", "step"} & {*dir(value)}]
        raise InputError(f"{file} has no class {name!r}; {choices(name, own)}")
    return classes[name]


def file_version(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()[:12]
