"""A corpus in our terms, and the domain folder that is made of it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import fill
from typing import Any

from duologue.corpora.outline import Outline, draft_service
from duologue.corpora.rows import is_value
from duologue.corpora.statistics import Draft, Sources, fill_statistics, shared_values
from duologue.corpora.summary import ImportSummary
from duologue.corpora.wishes import InexpressibleError, rebuild_goal
from duologue.corpora.writing import write_schema, write_table
from duologue.domain import spec
from duologue.domain.acts import Act
from duologue.domain.dialogues import FORMAT, Dialogue, Turn
from duologue.domain.goals import Goal
from duologue.domain.jsonl import write_dialogues
from duologue.domain.schema import MAX_TURNS
from duologue.domain.verdicts import Ending
from duologue.errors import InputError

SPLITS = {"train": "train", "dev": "val", "val": "val", "validation": "val", "test": "test"}
"""Our name for each that corpora give their splits."""

USUAL_REPLIES = 95
"""The percentage of a corpus's replies that its users take in whole."""
_FEWEST_TURNS = 20


@dataclass(kw_only=True)
class Corpus:
    name: str
    description: str
    credit: str
    services: dict[str, Outline]
    summary: ImportSummary
    intake: int = USUAL_REPLIES
    splits: defaultdict[str, list[Dialogue]] = field(default_factory=lambda: defaultdict(list))

    def __post_init__(self) -> None:
        for name in self.services:
            if not re.fullmatch(r"\w[\w &-]*", name):  # it also names the table's file
                raise InputError(f"{name!r} cannot name a service; rename it in the corpus")

    def add(
        self,
        split: str,
        file: str,
        id: str,
        turns: list[Turn],
        meta: dict[str, Any],
        goal: Goal | None = None,
    ) -> Dialogue:
        """Keep a dialogue. Without a goal, it gets the one that its acts and states show."""
        for number, turn in enumerate(turns):
            for act in self._drop_strays(turn):
                self.summary.skip(file, f"{id} turn {number}: {act}", "slots that no task has")
        try:
            goal = goal or rebuild_goal(turns, self.services, meta.get("scope", ""))
        except InexpressibleError as error:
            self.summary.skip(file, id, f"goals of dialogues that {error}")
        dialogue = Dialogue(
            format=FORMAT, id=id, goal=goal, turns=turns, ending=Ending.GOODBYE, meta=meta
        )
        self.splits[SPLITS[split]].append(dialogue)
        return dialogue

    def _drop_strays(self, turn: Turn) -> Iterator[Act]:
        for acts in (turn.user.acts, turn.user.heard or [], turn.system.acts):
            for act in [a for a in acts if a.slot and a.slot not in self.services[a.service].slots]:
                acts.remove(act)
                yield act

    def write(self, folder: Path) -> None:
        splits = {name: self.splits[name] for name in ("train", "val", "test") if self.splits[name]}
        goals = {name: [d.goal for d in held if d.goal] for name, held in splits.items()}
        seen = _values_seen(splits)
        services = {name: draft_service(name, s, seen[name]) for name, s in self.services.items()}
        for name, service in self.services.items():
            if service.table:
                write_table(folder / services[name]["table"], service.columns, service.table.rows)
        longest = max((len(d.turns) for held in splits.values() for d in held), default=0)
        counted = [goal for name in goals if name != "test" for goal in goals[name]]
        wanted = {(task.service, task.task) for goal in counted for task in goal.tasks}
        tasks = ((name, task) for name, service in self.services.items() for task in service.tasks)
        draft = {
            "format": spec.FORMAT,
            "name": self.name,
            "description": self.description,
            "max_turns": min(max(longest, _FEWEST_TURNS), MAX_TURNS),
            "acts_per_turn": spec.DomainSpec().acts_per_turn,
            "services": services,
            "goals": {".".join(task): 1 for task in tasks if task not in wanted},
        }
        links = shared_values(draft, counted)
        write_folder(folder, draft, self.credit, splits, goals, links, self.summary, self.intake)


def write_folder(
    folder: Path,
    draft: Draft,
    credit: str,
    splits: Mapping[str, Sequence[Dialogue]],
    goals: Mapping[str, Sequence[Goal]],
    links: Iterable[Sources],
    summary: ImportSummary,
    intake: int = USUAL_REPLIES,
) -> None:
    """Write the dialogues, and `domain.yaml` with statistics that owe nothing to the test split."""
    summary.goals = {name: len(held) for name, held in goals.items() if name != "test"}
    counted = [goal for name in summary.goals for goal in goals[name]]
    if not counted:
        raise InputError("the corpus holds no goals outside the test split; add its other files")
    for name, held in splits.items():
        summary.dialogues[name] = write_dialogues(folder / "dialogues" / f"{name}.jsonl.gz", held)
        about = {act.service for d in held for turn in d.turns for act in turn.user.acts}
        summary.split_services[name] = [
            service for service in draft["services"] if service in about
        ]
    replies = (t.system for name in splits if name != "test" for d in splits[name] for t in d.turns)
    if any(sizes := sorted(len(reply.acts) for reply in replies)):
        draft["acts_per_turn"] = max(1, sizes[min(len(sizes) * intake // 100, len(sizes) - 1)])
    fill_statistics(draft, counted, links)
    heading = [
        f"Imported from {credit}, which keeps its own licence.",
        f"Weights and chances are counted from {len(counted):,} goals, none of them from the test "
        "split.",
        *(f"Services {line}." for line in summary.unseen()),
    ]
    write_schema(folder / "domain.yaml", draft, "\n".join(fill(line, 98) for line in heading))


def _values_seen(
    splits: Mapping[str, Sequence[Dialogue]],
) -> defaultdict[str, defaultdict[str, Counter[str]]]:
    """By service and slot. The test split speaks only for slots that nothing else has values of."""
    seen = defaultdict[str, defaultdict[str, Counter[str]]](lambda: defaultdict(Counter))
    for name, held in splits.items():
        closed = {(service, slot) for service in seen for slot in seen[service] if name == "test"}
        for (service, slot, value), count in Counter(_values(held)).items():
            if (service, slot) not in closed and is_value(value):
                seen[service][slot][value] += count
    return seen


def _values(dialogues: Iterable[Dialogue]) -> Iterator[tuple[str, str, str]]:
    for dialogue in dialogues:
        for task in dialogue.goal.tasks if dialogue.goal else ():
            for pair in (*task.values.items(), *task.first.items()):
                yield task.service, *pair
        for turn in dialogue.turns:
            for call in turn.calls:
                yield from ((call.service, *pair) for pair in call.outputs.items())
