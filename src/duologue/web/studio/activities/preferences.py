"""Choices between dialogues, asked where the reward model's members disagree most."""

import logging
import random
from functools import partial
from itertools import islice
from threading import Thread
from time import monotonic
from typing import Any

from msgspec.structs import replace

from duologue.domain.dialogues import Dialogue
from duologue.domain.jsonl import read_dialogues
from duologue.domain.schema import Domain
from duologue.engine.replay import regrade
from duologue.errors import InputError
from duologue.language.writing.goals import goal_describer
from duologue.learn.rewards.choices import FORMAT, SHARES, Choice
from duologue.web.studio.activities.activity import Activity, Form, chosen, fingerprint
from duologue.web.studio.records import Preference
from duologue.web.studio.store import Rater, Store, Task
from duologue.web.studio.study import PreferencesSpec

MAX_DIALOGUES = 1000
"""Read from all the files together."""
_REFIT_EVERY, _SPARE_PAIRS, _DRAWS = 10, 20, 200
_BUSY = 0.1
"""The greatest share of the time that fitting takes from serving."""


class Preferences(Activity[Preference]):
    name, title, kind = "preferences", "Choose the better service", Preference
    summary = "Read two dialogues, and say in which the assistant did better."

    def __init__(self, store: Store, spec: PreferencesSpec, domain: Domain, seed: int) -> None:
        from duologue.learn.rewards.asking import next_pairs

        super().__init__(store, spec.each)
        self._describe, share = goal_describer(domain), MAX_DIALOGUES // len(spec.files) or 1
        found: dict[str, Dialogue] = {}
        for file in spec.files:
            usable = [x for x in islice(read_dialogues(file), share) if x.goal and x.turns]
            try:
                found |= {fingerprint(each): each for each in regrade(domain, usable)}
            except InputError as error:
                raise InputError(f"{file}: {error}") from None
        if len(found) < 2:
            raise InputError("`preferences` needs dialogues with goals; use `simulate --save`")
        self._keys, self._dialogues = list(found), list(found.values())
        self._ask = partial(next_pairs, domain, self._dialogues, seed=seed)
        a, b = self._dialogues[:2]
        self._ask([Choice(format=FORMAT, a=a, b=b, better="tie")], 0)  # what is slow to load
        self._disputed: list[tuple[int, int]] = []
        self._fitted, self._fitting, self._rested = 0, Thread(), 0.0
        self._refit()

    def propose(self, rater: Rater) -> Preference | None:
        """Nobody waits for the model: until it has pairs to ask about, they are drawn by chance."""
        self._refit()
        asked, disputed = {task.item.key for task in self.taken()}, self._disputed
        drawn = (random.sample(range(len(self._keys)), 2) for _ in range(_DRAWS))
        for pairs in (disputed, drawn):
            for a, b in pairs:
                if (key := " ".join(sorted((self._keys[a], self._keys[b])))) not in asked:
                    first, second = self._dialogues[a], self._dialogues[b]
                    return Preference(key=key, a=first, b=second, disputed=pairs is disputed)
        return None

    def _refit(self) -> None:
        answered = len(self.store.answers(Preference))
        is_free = not self._fitting.is_alive() and monotonic() >= self._rested
        if answered >= self._fitted + _REFIT_EVERY and is_free:
            self._fitted, self._fitting = answered, Thread(target=self._fit)
            self._fitting.start()

    def _fit(self) -> None:
        made, n = choices(self.store), _SPARE_PAIRS + 2 * len(self.store.raters)
        started = monotonic()
        try:
            if any(choice.better != "skip" for choice in made):
                self._disputed = self._ask(made, n)
        except InputError as error:
            logging.getLogger("duologue").warning("Pairs are drawn by chance: %s", error)
        self._rested = started + (monotonic() - started) / _BUSY

    def is_current(self, item: Preference) -> bool:
        return {*item.key.split()} <= {*self._keys}

    def show(self, task: Task[Preference]) -> dict[str, Any]:
        goals = (each.goal for each in (task.item.a, task.item.b) if each.goal)
        return {"goals": [self._describe(goal).splitlines() for goal in goals]}

    def accept(self, task: Task[Preference], form: Form) -> Preference:
        return replace(task.item, better=chosen(form, "better", SHARES, "Please choose an answer."))


def choices(store: Store) -> list[Choice]:
    return [
        Choice(
            format=FORMAT,
            a=task.item.a,
            b=task.item.b,
            better=task.item.better,
            meta={"rater": task.rater.id, "scripted": task.rater.scripted},
        )
        for task in store.answers(Preference)
    ]
