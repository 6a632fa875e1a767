"""Finding a method by what a user types: a name, built in or installed, or `file.py:Class`."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from duologue.agents.python_files import file_version, load_class
from duologue.agents.registry import AgentSpec
from duologue.errors import InputError, choices
from duologue.learn.learner import Learner
from duologue.learn.registry import METHODS
from duologue.plugins import plugins


class Found(NamedTuple):
    name: str
    kind: type[Learner]
    version: str = ""
    """Of a method from outside: its package's, or a hash of its file."""
    source: str = ""
    """`file.py:Class`, if it was given so."""

    @property
    def stored_as(self) -> str:
        """The method that its runs name."""
        return self.kind.stored_as or self.name

    def agent(self, run: Path) -> AgentSpec:
        """What plays one of its runs."""
        return f"{self.source}@{run}" if self.source and not self.kind.stored_as else run


def find_method(typed: str) -> Found:
    if method := METHODS.get(name := typed.lower()):
        return Found(name, resolve_name(f"duologue.learn.{method.target}"))
    path, _, class_name = typed.rpartition(":")
    if path.endswith(".py"):
        kind = _checked(typed, load_class(file := Path(path), class_name))
        return Found(f"{file.name}:{class_name}", kind, file_version(file), typed)
    if typed.endswith(".py"):
        raise InputError(f"name the class in that file too, as {typed}:ClassName")
    if plugin := (added := plugins("methods")).get(name):
        return Found(name, _checked(typed, plugin.load()), plugin.package)
    remedy = f"{choices(name, [*METHODS, *added])} (file.py:Class works too)"
    raise InputError(f"there is no method {typed!r}; {remedy}")


def _checked(typed: str, kind: Any) -> type[Learner]:
    """Refuse now what could not be played once it is trained."""
    if not (isinstance(kind, type) and issubclass(kind, Learner)):
        raise InputError(f"{typed} is no method; derive it from duologue.learn.learner.Learner")
    if kind.stored_as and kind.stored_as not in METHODS:
        remedy = choices(kind.stored_as, METHODS)
        raise InputError(f"{typed}: `stored_as` cannot be {kind.stored_as!r}; {remedy}")
    if kind.roles and not kind.stored_as and kind.load_player is Learner.load_player:
        raise InputError(
            f"{typed} does not say how its runs play; give it a static method `load_player`, or "
            'the built-in method whose weights it keeps, as in `stored_as = "ppo"`'
        )
    return kind
