"""Adding verdicts up, in memory that hardly grows with their number."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from duologue.domain.dialogues import Dialogue
from duologue.domain.goals import Goal
from duologue.domain.index import Fate
from duologue.domain.schema import Domain
from duologue.domain.verdicts import Cause, Ending, Outcome
from duologue.engine.bits import members
from duologue.engine.codes import ERROR, PASS
from duologue.engine.judge import FAIL_REWARD, PASS_REWARD, RULES, TURN_REWARD
from duologue.engine.played import Played
from duologue.evaluate.groups import goal_types, noted_groups
from duologue.evaluate.intervals import wilson
from duologue.evaluate.results import Rate
from duologue.evaluate.review import Review, is_from_bot
from duologue.evaluate.trials import design_effect, pass_k

_PASSES_KEPT, _FAILURES_KEPT = 5, 3
_OUTCOMES, _ENDINGS, _CAUSES = list(Outcome), list(Ending), [*Cause, ""]


class Tally:
    def __init__(self, domain: Domain) -> None:
        self._domain, self._rules = domain, RULES
        self._kinds: Counter[Fate] = Counter()
        self._passed: list[NDArray[np.bool_]] = []
        self._examples: defaultdict[tuple[str, str], list[Dialogue]] = defaultdict(list)
        self._scores: defaultdict[str, list[float]] = defaultdict(lambda: [0.0, 0])
        self._groups: defaultdict[tuple[str, str], Counter[bool]] = defaultdict(Counter)
        self._trials: defaultdict[str, list[bool]] = defaultdict(list)
        self._review = Review(domain)
        self._first_error = ""
        self.turns = 0

    def add_played(self, played: Played) -> None:
        """Count the engine's own verdicts, without making transcripts of any but the examples."""
        results, names = played.results, [*self._domain.services, ""]
        fault = results["fault"]
        columns = results["outcome"], fault["cause"], fault["service"], results["ending"]
        packed = np.zeros(len(results), np.int64)
        for column in columns:
            packed = packed << 8 | column + 1
        packed |= np.unique(results["services"], return_inverse=True)[1] << 32
        _, firsts, counts = np.unique(packed, return_index=True, return_counts=True)
        rows = np.stack([*columns, results["services"]], axis=1)[firsts].tolist()
        for first, count, row in zip(firsts.tolist(), counts.tolist(), rows, strict=True):
            outcome, cause, service, ending, services = row
            goal = tuple(names[number] for number in members(services))
            kind = Fate(_OUTCOMES[outcome], _CAUSES[cause], names[service], _ENDINGS[ending], goal)
            self._kinds[kind] += count
            if played.events is not None:
                alike = np.flatnonzero(packed == packed[first])
                if outcome != PASS:
                    alike = alike[np.argsort(results["turns"][alike], kind="stable")]
                for index in alike[: 1 if outcome == PASS else _FAILURES_KEPT].tolist():
                    if self._would_keep(kind, results["turns"][index] + (outcome == ERROR)):
                        self._keep(kind, played.dialogue(index))
        self._passed.append(results["outcome"] == PASS)
        self.turns += int(results["turns"].sum())
        if played.errors and not self._first_error:
            self._first_error = played.errors[min(played.errors)]

    def add_dialogues(self, dialogues: Iterable[Dialogue]) -> None:
        """Count dialogues that carry their verdicts."""
        passed = []
        for dialogue in dialogues:
            verdict = dialogue.verdict
            assert verdict is not None and dialogue.goal is not None
            goal = tuple({task.service: None for task in dialogue.goal.tasks})
            kind = Fate(
                verdict.outcome, verdict.cause, verdict.service, dialogue.ending or "", goal
            )
            self._kinds[kind] += 1
            if self._would_keep(kind, len(dialogue.turns)):
                self._keep(kind, dialogue)
            for name, score in verdict.scores.items():
                if score is not None:
                    self._scores[name][0] += score
                    self._scores[name][1] += 1
            passed.append(verdict.outcome == Outcome.PASS)
            self._break_down(dialogue, dialogue.goal, passed[-1])
            self.turns += len(dialogue.turns) - (dialogue.ending == Ending.ERROR)
            self._rules, self._first_error = verdict.rules, self._first_error or dialogue.error
        self._passed.append(np.array(passed, np.bool_))

    def _break_down(self, dialogue: Dialogue, goal: Goal, passed: bool) -> None:
        groups = list(noted_groups(dialogue))
        if is_from_bot(dialogue):
            self._review.add(dialogue)
            groups += [("goal type", name) for name in goal_types(goal)]
        for group in groups:
            self._groups[group][passed] += 1
        if "goal_number" in dialogue.meta:
            self._trials[str(dialogue.meta["goal_number"])].append(passed)

    def _would_keep(self, kind: Fate, turns: int) -> bool:
        """The first few passes are kept, and the shortest few of each kind of failure."""
        kept = self._examples[kind.cause, kind.service]
        if kind.outcome == Outcome.PASS:
            return len(kept) < _PASSES_KEPT
        return len(kept) < _FAILURES_KEPT or turns < len(kept[-1].turns)

    def _keep(self, kind: Fate, dialogue: Dialogue) -> None:
        kept = self._examples[kind.cause, kind.service]
        kept.append(dialogue)
        if kind.outcome != Outcome.PASS:
            kept[:] = sorted(kept, key=lambda each: len(each.turns))[:_FAILURES_KEPT]

    def __len__(self) -> int:
        return self._kinds.total()

    def fields(self) -> dict[str, Any]:
        """Those of a `Score`."""
        worth = design_effect(trials := list(self._trials.values()))
        success_by: defaultdict[str, dict[str, Rate]] = defaultdict(dict)
        for (dimension, name), counts in sorted(self._groups.items()):
            success_by[dimension][name] = _rate(counts[True], counts.total(), worth)
        return summed(self._kinds, self.turns, worth) | {
            "success_by": dict(success_by),
            "pass_k": pass_k(trials),
            "bot": self._review.result(),
            "scores": {name: total / count for name, (total, count) in self._scores.items()},
            "first_error": self._first_error,
            "rules": self._rules,
            "domain": self._domain.name,
            "domain_version": self._domain.digest,
            "passed": np.concatenate(self._passed),
            "examples": [each for group in self._examples.values() for each in group],
        }


def summed(kinds: Counter[Fate], turns: int, worth: float = 1.0) -> dict[str, Any]:
    """The fields of a `Score` that counts alone decide."""
    outcomes = Counter({outcome.value: 0 for outcome in Outcome})
    failures: Counter[str] = Counter()
    endings: Counter[str] = Counter()
    by_service: defaultdict[str, Counter[str]] = defaultdict(Counter)
    tried: Counter[str] = Counter()
    passes: Counter[str] = Counter()
    for kind, count in sorted(kinds.items()):
        outcomes[str(kind.outcome)] += count
        if kind.ending:
            endings[str(kind.ending)] += count
        if kind.outcome != Outcome.PASS:
            failures[str(kind.cause)] += count
            by_service[kind.service][str(kind.cause)] += count
        for service in kind.goal_services:
            tried[service] += count
            passes[service] += count * (kind.outcome == Outcome.PASS)
    total, passed = kinds.total(), outcomes[Outcome.PASS]
    return vars(_rate(passed, total, worth)) | {
        "scored": total - outcomes[Outcome.ERROR],
        "mean_turns": turns / total,
        "mean_return": mean_return(total, passed, turns),
        "outcomes": dict(outcomes),
        "failures": dict(failures.most_common()),
        "failures_by_service": {
            name: dict(by_service[name].most_common()) for name in sorted(by_service)
        },
        "success_by_service": {
            name: _rate(passes[name], tried[name], worth) for name in sorted(tried)
        },
        "endings": dict(endings.most_common()),
    }


def mean_return(dialogues: int, passes: int, turns: int) -> float:
    """Under the default judge's rewards."""
    ended = passes * PASS_REWARD + (dialogues - passes) * FAIL_REWARD
    return (turns * TURN_REWARD + ended) / dialogues


def _rate(passes: int, total: int, worth: float) -> Rate:
    """It takes `worth` dialogues to tell as much as an independent one."""
    interval = wilson(passes / worth, total / worth)
    return Rate(dialogues=total, success=passes / total, success_interval=interval)
