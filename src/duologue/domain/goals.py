"""What a user wants from one dialogue."""

from msgspec import Struct


class GoalTask(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """One search or transaction that the user wants."""

    service: str
    task: str
    values: dict[str, str] = {}
    """The constraints of a search, or the details of a transaction."""
    requests: tuple[str, ...] = ()
    first: dict[str, str] = {}
    """Values that the user tries before those in `values`, and gives up when refused."""
    links: dict[str, str] = {}
    """Details taken from the entity chosen earlier, such as `{"from": "hotel.name"}`."""

    def __str__(self) -> str:
        parts = [
            f"{slot}={self.first[slot]}, else {value}" if slot in self.first else f"{slot}={value}"
            for slot, value in self.values.items()
        ]
        parts += [f"{slot}=<{source}>" for slot, source in self.links.items()]
        parts += [f"{slot}?" for slot in self.requests]
        return f"{self.service}.{self.task}({'; '.join(parts)})"


class Goal(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """An ordered list of tasks."""

    tasks: tuple[GoalTask, ...]
    scope: str = ""
    """Whose rows this dialogue sees, in services whose table has a scope column."""

    def __str__(self) -> str:
        return ", then ".join(map(str, self.tasks))
