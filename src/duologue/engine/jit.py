"""Compiling kernels with Numba, once per machine."""

import hashlib
import inspect
import logging
import os
import threading
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, Generic, ParamSpec, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache, NullCache
from numba.core.types.function_type import CompileResultWAP
from platformdirs import user_cache_path

P = ParamSpec("P")
R = TypeVar("R")

JIT = not numba.config.DISABLE_JIT
_PACKAGE = Path(__file__).parents[1]
# Kernels never allocate, so they can do without Numba's reference counting.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "nogil": True}
_COMPILING = threading.RLock()


def helper(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a function that only other compiled functions call."""
    compiler = numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)
    return cast(Callable[P, R], compiler(function))


class Kernel(Generic[P, R]):
    """A compiled function that Python calls. It is loaded, or compiled, on first use.

    Its argument types are those of its first call, unless `signature` gives them.
    """

    def __init__(self, function: Callable[P, R], signature: Any = None) -> None:
        self.function = function
        self.signature = signature
        self._entry: Callable[..., R] | None = None

    def __call__(self, *args: P.args, **_: P.kwargs) -> R:
        if not JIT:
            with np.errstate(over="ignore"):
                return self.function(*args, **_)
        if self._entry is None:
            self.signature = self.signature or tuple(map(numba.typeof, args))
            # The entry point skips type dispatch, which costs more than most kernels do.
            self._entry = self._compiled.get_overload(self.signature)
        return self._entry(*args)

    @cached_property
    def pointer(self) -> Any:
        """The function as another kernel's argument, with its address looked up just once."""
        if not JIT:
            return self.function
        return CompileResultWAP(next(iter(self._compiled.overloads.values())))

    @cached_property
    def _compiled(self) -> Any:
        compiled = numba.njit(**_OPTIONS)(self.function)
        with _COMPILING, event.install_listener("numba:compile", _Notice()):
            compiled._cache = _open_cache(self.function)
            compiled.compile(self.signature)
        compiled.disable_compile()
        return compiled


class _Cache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import all of its compiler, a quarter of a command's start."""
        return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            super().save_overload(signature, compiled)
        except OSError as error:
            _warn_unkept(error.strerror)


def _open_cache(function: Callable[..., Any]) -> Any:
    folder, shared = _cache_folder(Path(inspect.getfile(function)).parent), numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(folder)
    try:
        # Numba would turn to a folder that is not named after the sources, or fail.
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
        return _Cache(function)
    except OSError as error:
        _warn_unkept(error.strerror)
        return NullCache()
    finally:
        numba.config.CACHE_DIR = shared


@cache
def _warn_unkept(cause: str | None) -> None:
    logging.getLogger("duologue").warning(
        "Compiled code cannot be kept in %s (%s), so each command compiles it again; "
        "set DUOLOGUE_CACHE to a folder that can be written.",
        _cache_root(),
        str(cause).lower(),
    )


def _cache_root() -> Path:
    return Path(os.environ.get("DUOLOGUE_CACHE") or user_cache_path("duologue"))


@cache
def _cache_folder(sources: Path) -> Path:
    """Numba's cache misses edits to callees, so the folder is named after their sources."""
    digest = hashlib.sha256()
    # Any agent may call the helpers of the built-in users and systems.
    agents = _PACKAGE / "agents"
    shared = [agents / "users", agents / "systems"] if sources.is_relative_to(agents) else []
    for folder in dict.fromkeys([_PACKAGE / "engine", *shared, sources]):
        for file in sorted(folder.glob("*.py")):
            digest.update(file.read_bytes())
    for name in ("acts", "schema", "verdicts"):  # their constants are compiled in
        digest.update((_PACKAGE / "domain" / f"{name}.py").read_bytes())
    return _cache_root() / digest.hexdigest()[:16]


class _Notice(event.Listener):  # type: ignore[misc]
    given = False

    def on_start(self, _: object) -> None:
        if not _Notice.given:
            _Notice.given = True
            logging.getLogger("duologue").warning(
                "Compiling the engine for this machine: each part once, in up to half a minute."
            )

    def on_end(self, _: object) -> None:
        pass
