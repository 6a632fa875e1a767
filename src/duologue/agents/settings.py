"""Agents' settings, as they are typed and as kernels read them."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Annotated, Any, TypeVar

from pydantic import Field, TypeAdapter, ValidationError

from duologue.engine.jit import Kernel
from duologue.engine.players import CompiledPlayer
from duologue.engine.records import Record, zeros
from duologue.errors import InputError, choices

T = TypeVar("T")
Chance = Annotated[float, Field(ge=0, le=1)]


@dataclass(frozen=True)
class NoSettings:
    pass


@dataclass(frozen=True)
class Compiled:
    """A compiled agent. Its settings fill the fields of the same names in its memory."""

    kernel: Kernel[Any, bool]
    memory: type[Record] = Record
    defaults: Any = NoSettings()
    presets: Mapping[str, Any] = field(default_factory=dict)

    def __call__(self, name: str, arguments: str) -> CompiledPlayer:
        """`arguments` is a preset, settings as KEY=VALUE, or both, separated by commas."""
        parts, settings = split_list(arguments), self.defaults
        if parts and "=" not in parts[0] and self.presets:
            preset = parts.pop(0).lower()
            if preset not in self.presets:
                raise InputError(
                    f"{name} has no persona {preset!r}; {choices(preset, self.presets)}"
                )
            settings = self.presets[preset]
        record = zeros(self.memory, 1)
        for key, value in asdict(with_changes(settings, split_pairs(parts), name)).items():
            record[key] = value
        return CompiledPlayer(self.kernel, record.tobytes())


def split_list(text: str) -> list[str]:
    """The items of a setting that lists several.

    >>> split_list(" hotel, taxi rank,")
    ['hotel', 'taxi rank']
    """
    return [item.strip() for item in text.split(",") if item.strip()]


def split_pairs(pairs: Iterable[str]) -> dict[str, str]:
    settings = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"write a setting as KEY=VALUE, not {pair!r}")
        settings[key.strip()] = value.strip()
    return settings


def with_changes(settings: T, changes: Mapping[str, Any], owner: str) -> T:
    """A copy of a dataclass with some fields changed. Values may be text, and are checked."""
    if not changes:
        return settings
    values = asdict(settings)  # type: ignore[call-overload]
    for key, value in changes.items():
        name = key.lower().replace("-", "_")
        if name not in values:
            raise InputError(f"{owner} has no setting {key!r}; {choices(name, values)}")
        values[name] = value
    try:
        return TypeAdapter(type(settings)).validate_python(values)
    except ValidationError as error:
        problem = error.errors()[0]
        place = f"{owner}: {problem['loc'][0]}={problem['input']}"
        raise InputError(f"{place}: {problem['msg'].lower()}") from None
