"""What one party knows of a dialogue, for reading and wording its next utterance."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from duologue.domain.acts import Act, Role


@dataclass(slots=True)
class Context:
    """Its own acts as it meant them, and the other side's as it understood them. Never a goal."""

    history: list[tuple[Role, Sequence[Act], str]] = field(default_factory=list)
    """Each utterance's speaker, acts and text."""
    service: str = ""
    """The one spoken of last."""
    scope: str = ""
    """Whose rows the dialogue is about, in services whose table has a scope column."""
    number: int = 0
    """Of the dialogue in its run."""

    def note(self, speaker: Role, acts: Sequence[Act], text: str = "") -> None:
        self.history.append((speaker, acts, text))
        self.service = next((act.service for act in reversed(acts) if act.service), self.service)

    def last(self, speaker: Role) -> Sequence[Act]:
        return next((acts for who, acts, _ in reversed(self.history) if who == speaker), ())
