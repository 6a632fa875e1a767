"""A forced choice between two speakers, each in a whole dialogue."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations, islice, product
from typing import Any

from msgspec.structs import replace

from duologue.domain.dialogues import Dialogue
from duologue.domain.jsonl import read_dialogues
from duologue.errors import InputError
from duologue.evaluate.acute import QUESTIONS, Vote
from duologue.web.studio.activities.activity import Activity, Form, chosen, fingerprint, typed
from duologue.web.studio.records import Comparison
from duologue.web.studio.store import Rater, Store, Task
from duologue.web.studio.study import AcuteSpec

MAX_DIALOGUES = 5000
"""Read from one file."""
_MAX_PAIRS = 5000

Spoken = tuple[str, Dialogue]
"""A system, and one of its dialogues."""


class Acute(Activity[Comparison]):
    name, title, kind = "acute", "Compare two speakers", Comparison
    summary = "Read two conversations, and choose one of the highlighted speakers."

    def __init__(self, store: Store, spec: AcuteSpec, seed: int) -> None:
        screening = spec.screening
        super().__init__(store, spec.each + (screening.pairs if screening else 0))
        questions = [x.lower() if x.lower() in QUESTIONS else x for x in spec.questions]
        questions = list(dict.fromkeys(questions)) or ["engagingness"]
        pools = defaultdict[str, list[Spoken]](list)
        for spoken in (each for file in spec.files for each in _read(file)):
            pools[spoken[0]].append(spoken)
        if len(pools) < 2:
            raise InputError("`acute` compares systems; name the dialogues of at least two")
        draw = random.Random(seed).random
        pairs = islice(_pairs(list(pools.values()), questions), _MAX_PAIRS)
        self._pairs = [(pair, 1 + (draw() < spec.twice)) for pair in pairs]
        self._screens: list[Comparison] = []
        if screening:
            both = zip(_read(screening.good), _read(screening.poor), strict=False)
            screens = (_pair(questions[0], *each) for each in islice(both, screening.pairs))
            self._screens = [replace(each, known=0) for each in screens]

    def propose(self, rater: Rater) -> Comparison | None:
        if is_screened_out(self.store, rater):
            return None
        own = [task.item for task in self.store.tasks(Comparison, rater)]
        seen = {dialogue.id for item in own for dialogue in item.dialogues}

        def is_new(pair: Comparison) -> bool:
            return pair.dialogues[0].id not in seen and pair.dialogues[1].id not in seen

        if not (pair := next(filter(is_new, self._screens), None)):
            given = Counter(task.item.key for task in self.taken())
            wanting = (x for x, wanted in self._pairs if given[x.key] < wanted and is_new(x))
            spare = (x for x, _ in self._pairs if is_new(x))
            pair = next(wanting, None) or min(spare, key=lambda x: given[x.key], default=None)
        return _swapped(pair) if pair and random.random() < 0.5 else pair

    def show(self, task: Task[Comparison]) -> dict[str, Any]:
        return {"question": QUESTIONS.get(task.item.question, task.item.question)}

    def accept(self, task: Task[Comparison], form: Form) -> Comparison:
        side = chosen(form, "chosen", ("0", "1"), "Please choose one of the speakers.")
        reason = typed(form, "reason", "Please give a short reason.")
        return replace(task.item, chosen=int(side), reason=reason)


def _read(file: str) -> list[Spoken]:
    """Each once, under an id that no other dialogue has, as a self-chat's already is."""
    found: dict[tuple[str, str], Spoken] = {}
    for each in islice(read_dialogues(file), MAX_DIALOGUES):
        if any(turn.system.text for turn in each.turns):
            system = str(each.meta.get("agent") or each.meta.get("system") or file)
            digest = fingerprint(each)
            id = each.id if "opener" in each.meta else f"{each.id}-{digest}"
            found.setdefault((system, digest), (system, replace(each, id=id)))
    if not found:
        raise InputError(f"{file} holds no replies in words; use `selfchat`, or `simulate --text`")
    return list(found.values())


def _pairs(pools: list[list[Spoken]], questions: list[str]) -> Iterator[Comparison]:
    """Every contest in turn. Two dialogues have the same place in their files, and so the same
    opener or goal, and each contest starts at a place of its own."""
    contests = list(product(questions, combinations(pools, 2)))
    for step in range(max(map(len, pools))):
        for number, (question, (first, second)) in enumerate(contests):
            if step < (size := min(len(first), len(second))):
                place = (step + number * size // len(contests)) % size
                if first[place][1].turns != second[place][1].turns:
                    yield _pair(question, first[place], second[place])


def _pair(question: str, first: Spoken, second: Spoken) -> Comparison:
    systems, dialogues = (first[0], second[0]), (first[1], second[1])
    key = repr((question, *sorted([(first[0], first[1].id), (second[0], second[1].id)])))
    return Comparison(key=key, question=question, systems=systems, dialogues=dialogues)


def _swapped(pair: Comparison) -> Comparison:
    known = None if pair.known is None else 1 - pair.known
    return replace(pair, systems=pair.systems[::-1], dialogues=pair.dialogues[::-1], known=known)


def is_screened_out(store: Store, rater: Rater) -> bool:
    answers = (task.item for task in store.answers(Comparison, rater))
    return any(item.known not in (None, item.chosen) for item in answers)


def counted(store: Store) -> dict[str, list[Task[Comparison]]]:
    """By question: the choices that are no screening, of raters who did not fail theirs."""
    tasks, by_question = store.answers(Comparison), defaultdict(list)
    out = {x for x in {task.rater for task in tasks} if is_screened_out(store, x)}
    for task in tasks:
        if task.item.known is None and task.rater not in out:
            by_question[task.item.question].append(task)
    return by_question


def vote(item: Comparison) -> Vote:
    return Vote(item.key, item.systems[item.chosen], item.systems[1 - item.chosen])
