"""Saved runs put to use: as a baseline to compare with, or as failures to play again."""

import logging
from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator
from typing import Any, NamedTuple

from duologue.domain.dialogues import Dialogue
from duologue.domain.goal_files import ListedGoal
from duologue.domain.goals import Goal
from duologue.domain.jsonl import read_dialogues
from duologue.domain.verdicts import Outcome, Verdict
from duologue.engine.catalog import Catalog
from duologue.errors import InputError
from duologue.evaluate.diagnosis import diagnose
from duologue.evaluate.intervals import paired
from duologue.evaluate.results import Baseline, Case
from duologue.evaluate.trials import design_effect
from duologue.files import PathLike

_IDS_KEPT, _EXAMPLES_KEPT = 50, 3
_COMPARED = {"user": "user", "noise": "noise", "domain_version": "version of the domain"}


class Saved(NamedTuple):
    id: str
    goal: Goal
    verdict: Verdict
    goal_number: Any


class SavedRun:
    def __init__(self, file: PathLike) -> None:
        self.file, self.meta = str(file), dict[str, Any]()
        self.dialogues: list[Saved] = []
        for each in self._read():
            if each.goal is None or each.verdict is None:
                remedy = "give a file that `simulate --save` or `judge --save` wrote"
                raise InputError(f"{file}: dialogue {each.id} has no verdict; {remedy}")
            self.meta = self.meta or each.meta
            number = each.meta.get("goal_number")
            self.dialogues.append(Saved(each.id, each.goal, each.verdict, number))
        if not self.dialogues:
            raise InputError(f"{file} holds no dialogues")

    def _read(self) -> Iterator[Dialogue]:
        try:
            yield from read_dialogues(self.file)
        except InputError as error:
            raise InputError(f"{error}; give a file that `simulate --save` wrote") from None

    def noted(self, name: str, default: Any) -> Any:
        """A condition of the run, if it is of the same type as the default."""
        return value if type(value := self.meta.get(name)) is type(default) else default

    def _listed(self, saved: Saved) -> ListedGoal:
        return ListedGoal(saved.goal, f"{self.file}: dialogue {saved.id}", typed=False)

    def goals(self) -> list[ListedGoal]:
        """A goal's trials count once."""
        distinct = {
            -index - 1 if each.goal_number is None else str(each.goal_number): each
            for index, each in enumerate(self.dialogues)
        }
        return [self._listed(each) for each in distinct.values()]

    def failures(self) -> list[tuple[str, ListedGoal]]:
        failed = [each for each in self.dialogues if each.verdict.outcome != Outcome.PASS]
        if not failed:
            raise InputError(f"{self.file} has no failure to replay; --goals plays all its goals")
        return [(each.id, self._listed(each)) for each in failed]


def _content(goal: Goal) -> Hashable:
    """First choices are left out, since a bot with its own back end is spared some."""
    tasks = (
        (x.service, x.task, frozenset([*x.values.items(), *x.links.items(), *x.requests]))
        for x in goal.tasks
    )
    return goal.scope, *tasks


class Pairing:
    """Sets each new dialogue beside one of the baseline's that had the same goal."""

    def __init__(
        self, run: SavedRun, catalog: Catalog, planned: Iterable[Goal], rules: str
    ) -> None:
        self._run, self._catalog = run, catalog
        self._waiting: defaultdict[Hashable, deque[Saved]] = defaultdict(deque)
        for each in run.dialogues:
            if each.verdict.rules.partition("/")[0] != rules.lower():
                remedy = f"judge it afresh with `duologue judge --rules {rules} --save`"
                raise InputError(f"{run.file} was judged by {each.verdict.rules}; {remedy}")
            self._waiting[_content(each.goal)].append(each)
        if all(each.verdict.outcome == Outcome.ERROR for each in run.dialogues):
            raise InputError(f"{run.file} holds only errors, so it is no baseline")
        if not any(_content(goal) in self._waiting for goal in planned):
            raise InputError(f"{run.file} has none of these goals; leave out --goals and -n")
        self._pairs: defaultdict[Hashable, list[tuple[bool, bool]]] = defaultdict(list)
        self._fixed: list[str] = []
        self._broken: list[str] = []
        self._examples: list[Dialogue] = []

    def warn_of_differences(self, meta: dict[str, Any]) -> None:
        for name, label in _COMPARED.items():
            if (before := self._run.meta.get(name, meta[name])) != meta[name]:
                message = "The baseline had another %s: %s, not %s."
                logging.getLogger("duologue").warning(message, label, before, meta[name])

    def add(self, dialogue: Dialogue) -> None:
        assert dialogue.goal is not None and dialogue.verdict is not None
        if not (waiting := self._waiting.get(_content(dialogue.goal))):
            return
        if (outcome := waiting.popleft().verdict.outcome) == Outcome.ERROR:
            return  # else an outage then would hide a regression now
        before, now = outcome == Outcome.PASS, dialogue.verdict.outcome == Outcome.PASS
        self._pairs[dialogue.meta.get("goal_number", dialogue.id)].append((before, now))
        if before != now:
            (self._fixed if now else self._broken).append(dialogue.id)
            if before and len(self._examples) < _EXAMPLES_KEPT:
                self._examples.append(dialogue)

    def result(self) -> Baseline:
        pairs = [pair for trials in self._pairs.values() for pair in trials]
        wins, losses, total = len(self._fixed), len(self._broken), max(len(pairs), 1)
        worth = design_effect([[b - a for a, b in trials] for trials in self._pairs.values()])
        low, high = paired(wins / worth, losses / worth, total / worth)
        return Baseline(
            file=self._run.file,
            system=self._run.noted("system", ""),
            pairs=len(pairs),
            success=sum(before for before, _ in pairs) / total,
            difference=(wins - losses) / total,
            interval=(low, high),
            wins=wins,
            losses=losses,
            regressed=high < 0,
            fixed=self._fixed[:_IDS_KEPT],
            broken=self._broken[:_IDS_KEPT],
            cases=[Case(each, diagnose(self._catalog, each)) for each in self._examples],
        )
