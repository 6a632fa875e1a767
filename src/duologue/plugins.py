"""What other installed packages add, through entry points. A built-in name always comes first."""

from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from duologue.errors import InputError

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

Group = Literal["users", "systems", "rewards", "importers", "methods"]


class Plugin(NamedTuple):
    entry: "EntryPoint"

    @property
    def package(self) -> str:
        """With its version."""
        dist = self.entry.dist
        return f"{dist.name} {dist.version}" if dist else self.entry.module

    def load(self) -> Any:
        try:
            return self.entry.load()
        except Exception as error:
            raise InputError(
                f"{self.entry.name}, from {self.package}, does not load: "
                f"{type(error).__name__}: {error}; mend or uninstall that package"
            ) from error


def plugins(group: Group) -> dict[str, Plugin]:
    """By name in lower case. None is imported."""
    from importlib.metadata import entry_points

    return {each.name.lower(): Plugin(each) for each in entry_points(group=f"duologue.{group}")}
