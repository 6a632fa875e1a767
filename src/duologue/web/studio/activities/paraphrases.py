"""The two rounds of paraphrase: one rater rewrites an utterance, and others check its meaning."""

from collections import Counter, defaultdict
from itertools import islice
from typing import Any, NamedTuple

from msgspec.structs import replace

from duologue.domain.jsonl import read_dialogues
from duologue.domain.schema import Domain
from duologue.domain.values import fold, tidy
from duologue.errors import InputError
from duologue.generation.formats.frames import labelled
from duologue.generation.tasks import Checker, tasks_of
from duologue.web.studio.activities.activity import Activity, Form, chosen, typed
from duologue.web.studio.records import Rewrite, Validation
from duologue.web.studio.store import Rater, Store, Task
from duologue.web.studio.study import ParaphraseSpec


class Remarks(NamedTuple):
    """On a draft."""

    kept: dict[str, bool]
    added: list[str]
    """Values that the line does not have."""


class Paraphrases(Activity[Rewrite]):
    name, title, kind = "paraphrase", "Say it in your own words", Rewrite
    summary = "Reword one line of a conversation, and keep its meaning."

    def __init__(
        self, store: Store, spec: ParaphraseSpec, domain: Domain, checker: Checker
    ) -> None:
        super().__init__(store, spec.each)
        dialogues = labelled(islice(read_dialogues(spec.file), spec.dialogues), domain, spec.file)
        lines = [
            x for each in dialogues for x in tasks_of(each) if spec.side in (x.speaker, "both")
        ]
        self._lines, self._checker = {line.id: line for line in lines}, checker
        if not lines or len(self._lines) < len(lines):
            raise InputError(f"{spec.file} must hold dialogues, each with an id of its own")

    def propose(self, rater: Rater) -> Rewrite | None:
        """In the dialogues' order. A line whose rewrite was turned down goes to someone else."""
        verdicts = approvals(self.store)
        closed = {
            (task.item.key, task.item.original)
            for task in self.taken()
            if task.rater is rater or verdicts.get(task.id) is not False
        }
        for id, line in self._lines.items():
            if (id, original := line.original.text) not in closed:
                return Rewrite(key=id, original=original, context=line.context, keep=line.keep)
        return None

    def is_current(self, item: Rewrite) -> bool:
        return item.key in self._lines and self._lines[item.key].original.text == item.original

    def show(self, task: Task[Rewrite]) -> dict[str, Any]:
        remarks = Remarks(dict.fromkeys(task.item.keep, False), [])
        return {"line": self._lines[task.item.key], "remarks": remarks}

    def remarks(self, task: Task[Rewrite], form: Form) -> Remarks:
        text = typed(form, "text")
        _, faults, doubts = self._checker.check(self._lines[task.item.key], text)
        # A value with no words of its own, such as a yes, is missed by the reader alone.
        missed = " ".join(doubt for doubt in doubts if doubt.startswith("may not say"))
        kept = {
            value: f"lacks {value}" not in faults and f".{value.partition(':')[0]}=" not in missed
            for value in task.item.keep
        }
        return Remarks(kept, [x.removeprefix("adds ") for x in faults if x.startswith("adds ")])

    def accept(self, task: Task[Rewrite], form: Form) -> Rewrite:
        """The checker may err, so its doubts are passed on and refuse nothing."""
        text = tidy(typed(form, "text", "Please write your version first."))
        if fold(text) == fold(task.item.original):
            raise InputError("That is the line as it was; please put it in other words.")
        _, faults, doubts = self._checker.check(self._lines[task.item.key], text)
        return replace(task.item, text=text, doubts=faults + doubts)


class Validations(Activity[Validation]):
    name, title, kind = "validate", "Check a rewording", Validation
    summary = "Say whether someone else's version means the same."

    def __init__(self, store: Store, spec: ParaphraseSpec) -> None:
        super().__init__(store, spec.each * spec.validators)
        self._validators = spec.validators

    def propose(self, rater: Rater) -> Validation | None:
        given = Counter(task.item.key for task in self.taken())
        seen = {task.item.key for task in self.store.tasks(Validation, rater)}
        for task in self.store.answers(Rewrite):
            is_open = given[key := str(task.id)] < self._validators
            if is_open and task.rater is not rater and key not in seen:
                return Validation(key=key, rewrite=task.item)
        return None

    def accept(self, task: Task[Validation], form: Form) -> Validation:
        same = chosen(form, "same", ("yes", "no"), "Please answer yes or no.")
        return replace(task.item, same=same == "yes")


def approvals(store: Store) -> dict[int, bool]:
    """By the task of each rewrite that has been checked: whether all who checked it agreed."""
    verdicts = defaultdict[int, bool](lambda: True)
    for task in store.answers(Validation):
        verdicts[int(task.item.key)] &= task.item.same
    return dict(verdicts)


def standing_rewrites(store: Store) -> list[tuple[Task[Rewrite], bool | None]]:
    """One for each line, with its verdict: the latest, unless an earlier one fared better."""
    verdicts, rank = approvals(store), (False, None, True).index
    tasks = store.answers(Rewrite)
    best = {x.item.key: x for x in sorted(tasks, key=lambda x: rank(verdicts.get(x.id)))}
    return [(x, verdicts.get(x.id)) for x in tasks if best[x.item.key] is x]
