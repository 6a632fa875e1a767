"""Results as people read them. Every module here is loaded, so import nothing slow at the top."""

from collections.abc import Callable, Iterable
from importlib import import_module
from pkgutil import iter_modules
from typing import Any, TypeVar

from rich.console import RenderableType

View = TypeVar("View", bound=Callable[[Any], Iterable[RenderableType]])

_VIEWS: dict[str, Callable[[Any], Iterable[RenderableType]]] = {}


def shows(*class_names: str) -> Callable[[View], View]:
    """By name, as importing every result's class would load all that any command needs."""

    def register(function: View) -> View:
        _VIEWS.update(dict.fromkeys(class_names, function))
        return function

    return register


def view(result: object) -> Iterable[RenderableType]:
    """A result without a view of its own is shown as its `str`."""
    special = _VIEWS.get(type(result).__name__)
    return special(result) if special else [str(result)]


for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")
