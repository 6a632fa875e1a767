"""What one party knows of a dialogue, for reading and wording its next utterance."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec import Struct

from duologue.domain.acts import DONTCARE, Act, Intent, Role

LISTENER: dict[Role, Role] = {"user": "system", "system": "user"}
"""By speaker."""
_TELLING = frozenset((Intent.INFORM, Intent.OFFER))


class Summary(Struct, gc=False):
    """What has been said of one service."""

    wishes: dict[str, str] = {}
    values: dict[str, str] = {}
    """The last that either side gave each slot."""
    wanted: list[str] = []
    offered: bool = False
    made: bool = False

    def add(self, speaker: Role, act: Act) -> None:
        if act.intent in _TELLING:
            if speaker == "user":
                self.wishes[act.slot] = act.value
            else:
                self.offered = True
            if act.value != DONTCARE:
                self.values[act.slot] = act.value
        elif act.task:
            if speaker == "user" and act.intent != Intent.NEGATE:
                self.wanted.append(act.task)
            self.made |= act.intent == Intent.DONE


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
    _summaries: dict[str, Summary] = field(
        default_factory=lambda: defaultdict(Summary), init=False, repr=False, compare=False
    )
    _summarised: int = field(default=0, init=False, repr=False, compare=False)

    def note(self, speaker: Role, acts: Sequence[Act], text: str = "") -> None:
        self.history.append((speaker, acts, text))
        for act in acts:
            self.service = act.service or self.service

    def last(self, speaker: Role) -> Sequence[Act]:
        for who, acts, _ in reversed(self.history):
            if who == speaker:
                return acts
        return ()

    def summary(self, service: str) -> Summary:
        """It is kept up to date, as the history only ever grows."""
        for speaker, acts, _ in self.history[self._summarised :]:
            for act in acts:
                self._summaries[act.service].add(speaker, act)
        self._summarised = len(self.history)
        return self._summaries[service]
