"""An utterance to be put in other words, and the check that a rewrite still means the same."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from unicodedata import normalize

from duologue.domain.acts import DONTCARE, Act, Intent, Role
from duologue.domain.dialogues import Dialogue, Utterance, meant
from duologue.domain.schema import Domain
from duologue.domain.values import tidy
from duologue.generation.formats.frames import surface
from duologue.language.context import Context
from duologue.language.reading import load_reader
from duologue.language.writing.checking import ValueCheck, remainder
from duologue.runs.hardware import Hardware

MAX_REWRITE = 2000
"""Characters."""
_CONTEXT_SHOWN = 4
_REFERRING = re.compile(r"(?i)\b(?:it|its|that|this|there|then|same|they|them|their|those|one)\b")
_COURTESIES = Intent.GREET, Intent.THANK, Intent.UNCLEAR
_TELLING = Intent.OFFER, Intent.DONE


@dataclass(frozen=True)
class Task:
    id: str
    speaker: Role
    original: Utterance
    before: Sequence[tuple[Role, Utterance]]
    scope: str

    @property
    def context(self) -> str:
        return "\n".join(f"{who}: {each.text}" for who, each in self.before[-_CONTEXT_SHOWN:])

    @property
    def keep(self) -> list[str]:
        """The values, as `slot: words`."""
        text, acts = self.original.text, meant(self.original)
        return list(dict.fromkeys(_named(act, text) for act in acts if act.value))


def _named(act: Act, text: str) -> str:
    return f"{act.slot or act.intent}: {'any' if act.value == DONTCARE else surface(act, text)}"


def tasks_of(dialogue: Dialogue) -> Iterator[Task]:
    before: list[tuple[Role, Utterance]] = []
    scope = dialogue.goal.scope if dialogue.goal else ""
    for number, turn in enumerate(dialogue.turns, 1):
        sides: dict[Role, Utterance] = {"user": turn.user, "system": turn.system}
        for speaker, utterance in sides.items():
            if utterance.text:
                yield Task(
                    f"{speaker} {dialogue.id}/{number}", speaker, utterance, before[:], scope
                )
                before.append((speaker, utterance))


class Checked(NamedTuple):
    utterance: Utterance
    """The new text, with the old acts and their spans in it."""
    faults: list[str]
    """Values that are lost or added."""
    doubts: list[str]
    """Meaning that the reader did not find. It may be the reader that errs."""


class Checker:
    def __init__(self, domain: Domain, reader: str | None = None, device: str = "cpu") -> None:
        self._values, self._reader = (
            ValueCheck(domain),
            load_reader(reader, domain, Hardware(device)),
        )

    def check(self, task: Task, text: str) -> Checked:
        text = tidy(normalize("NFC", text))  # macOS may store an accent apart from its letter
        old = Utterance(meant(task.original), text=task.original.text)
        if len(text) > MAX_REWRITE:
            return Checked(Utterance(text=text), [f"is over {MAX_REWRITE:,} characters long"], [])
        new = Utterance(self._values.find_spans(text, old.acts, old.text), text=text)
        expected, found = self._meanings(task, old.text, text)
        unplaced = [
            was for was, act in zip(old.acts, new.acts, strict=True) if was.span and not act.span
        ]
        referred = [act for act in unplaced if _is_referred_to(act, task, text)]
        lost = [act for act in unplaced if act not in referred and _gist(act) not in found]
        faults = [f"lacks {_named(act, old.text)}" for act in lost]
        missed = (expected & {*map(_gist, old.acts)}) - found - {*map(_gist, unplaced)}
        known = {act.value for _, each in task.before for act in meant(each)}
        extra = {
            x for x in found - expected - {*map(_gist, old.acts)} if x.value not in known - {""}
        }
        if len(unplaced) == len(lost) + len(referred):  # else a value has a new spelling
            earlier = " ".join([old.text, *(each.text for _, each in task.before)])
            added = self._values.values_in(remainder(new)) - self._values.values_in(earlier)
            faults += [f"adds {value}" for value in sorted(added)]
        doubts = [f"may not say {act}" for act in missed] + [f"may also say {act}" for act in extra]
        return Checked(new, list(dict.fromkeys(faults)), sorted(doubts))

    def _meanings(self, task: Task, *texts: str) -> list[set[Act]]:
        context = Context(scope=task.scope)
        for speaker, utterance in task.before:
            context.note(speaker, meant(utterance), utterance.text)
        readings = self._reader.read(task.speaker, texts, [context] * len(texts))
        return [{_gist(act) for act in acts if act.intent not in _COURTESIES} for acts in readings]


def _gist(act: Act) -> Act:
    """What any wording of the act would tell."""
    intent = Intent.INFORM if act.intent in _TELLING and act.value else act.intent
    return Act(intent, act.service, act.slot, act.value, "" if act.slot else act.task)


def _is_referred_to(act: Act, task: Task, text: str) -> bool:
    """ "The same day" may stand for a value that has come up."""
    earlier = (other for _, each in task.before for other in meant(each))
    return bool(_REFERRING.search(text)) and any(other.value == act.value for other in earlier)
