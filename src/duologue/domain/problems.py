"""Faults in a domain, gathered with their places so that all can be shown at once."""

from dataclasses import dataclass, field, replace

from msgspec import Struct

from duologue.errors import InputError

KeyPath = tuple[str | int, ...]


class Problem(Struct, frozen=True):
    file: str
    line: int | None
    message: str
    """The cause, and then the remedy."""
    fatal: bool = True

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        return f"{place}: {'' if self.fatal else 'warning: '}{self.message}"


class DomainError(InputError):
    """One or more fatal problems."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        more = len(self.problems) - 10
        rest = [f"... and {more} more, which `duologue check` lists"] if more > 0 else []
        return "\n".join([*map(str, self.problems[:10]), *rest])


def fault(file: object, line: int | None, message: str) -> DomainError:
    """The error for a problem that stops the reading of a file."""
    return DomainError(Problem(str(file), line, message))


@dataclass(frozen=True)
class Place:
    """A key of a YAML file. Indexing leads to the keys below it, which share its `problems`."""

    file: str
    lines: dict[KeyPath, int] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    faulty: set[KeyPath] = field(default_factory=set)
    path: KeyPath = ()

    def __getitem__(self, key: str | int) -> "Place":
        return replace(self, path=(*self.path, key))

    @property
    def line(self) -> int | None:
        """The key's line or, if the key was left out, that of the nearest one above it."""
        above = (self.path[:end] for end in range(len(self.path), -1, -1))
        return next((self.lines[path] for path in above if path in self.lines), None)

    @property
    def sound(self) -> bool:
        """Whether nothing is wrong here or below. Later checks pass over what is not sound."""
        return self.path not in self.faulty

    def found(self) -> list[Problem]:
        """The problems of the whole domain, each once, by file and line."""
        return sorted(set(self.problems), key=lambda p: (p.file, p.line or 0, p.message))

    def spoil(self) -> None:
        """Mark the place as unsound, for a cause that is reported elsewhere."""
        self.faulty.update(self.path[:end] for end in range(len(self.path) + 1))

    def add(self, *problems: Problem) -> None:
        self.problems.extend(problems)
        if any(problem.fatal for problem in problems):
            self.spoil()

    def error(self, message: str) -> None:
        self.add(Problem(self.file, self.line, message))

    def warn(self, message: str) -> None:
        self.add(Problem(self.file, self.line, message, fatal=False))


def counted(noun: str, n: int) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"
