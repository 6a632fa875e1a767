"""A corpus that `duologue generate` wrote. Its acts are ours, and its ontology names its tasks."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from duologue.corpora.corpus import Corpus
from duologue.corpora.download import Download
from duologue.corpora.outline import Outline, TaskOutline
from duologue.corpora.rows import Rows
from duologue.corpora.summary import ImportSummary
from duologue.corpora.unified.records import Ontology, SourceAct, SourceDialogue, SourceTurn
from duologue.domain.acts import Act, Intent
from duologue.domain.dialogues import Turn, Utterance
from duologue.domain.goals import Goal
from duologue.domain.schema import Match
from duologue.errors import InputError

Numbers = Mapping[str, Sequence[int]]
"""For each service, the number that each exported row has now: equal rows are kept once."""


def read_corpus(
    download: Download,
    ontology: Ontology,
    dialogues: Sequence[SourceDialogue],
    place: str,
    summary: ImportSummary,
) -> Corpus:
    services, numbers = {}, {}
    for name, entry in ontology.domains.items():
        if not entry.tasks:
            continue
        file = download.find(f"{name}_db.json")
        rows = file.json(list[dict[str, str]]) if file else []
        bounds = {slot: x.match for slot, x in entry.slots.items() if x.match != Match.EQUAL}
        table = Rows.of(entry.slots, rows, bounds)
        numbers[name] = [table.add(row) for row in rows]
        services[name] = Outline(
            description=entry.description,
            tasks=dict[str, TaskOutline](entry.tasks),
            table=table if rows else None,
            name_slot=entry.name_slot,
            scope_slot=entry.scope_slot,
            descriptions={slot: each.description for slot, each in entry.slots.items()},
        )
    name = dialogues[0].dataset
    corpus = Corpus(
        name=name,
        description=f"The services of the {name} corpus.",
        credit=f"{name}, a generated corpus",
        services=services,
        summary=summary,
        intake=100,
    )
    for source in dialogues:
        goal = source.goal.exact if source.goal else None
        try:
            turns = _turns(source, numbers)
            _check_names(turns, goal, services)
        except (ValueError, LookupError) as error:
            raise InputError(
                f"{place}: {source.dialogue_id} does not fit ontology.json ({error}); "
                "export it again"
            ) from None
        corpus.add(source.data_split, place, source.dialogue_id, turns, {}, goal)
    return corpus


def _check_names(turns: list[Turn], goal: Goal | None, services: Mapping[str, Outline]) -> None:
    tasks = goal.tasks if goal else ()
    acts = [act for turn in turns for act in (*turn.user.acts, *turn.system.acts)]
    named = [(task.service, task.task) for task in tasks]
    named += [(call.service, call.task) for turn in turns for call in turn.calls]
    for service, task in named + [(act.service, act.task) for act in acts if act.task]:
        if service not in services or task not in services[service].tasks:
            raise LookupError(f"there is no task {service}.{task}")
    for act in acts:
        if act.slot and act.service not in services:
            raise LookupError(f"there is no service {act.service!r}")
    for each in tasks:
        if strays := {*each.values, *each.first} - {*services[each.service].slots}:
            raise LookupError(f"there is no slot {each.service}.{min(strays)}")


def _turns(dialogue: SourceDialogue, numbers: Numbers) -> list[Turn]:
    turns: list[Turn] = []
    for source in dialogue.turns:
        if source.speaker == "user":
            wishes = {
                name: {s: x for s, x in slots.items() if x} for name, slots in source.state.items()
            }
            state = {name: values for name, values in wishes.items() if values}
            turns.append(Turn(_utterance(source, numbers), Utterance(), state=state))
            continue
        turns = turns or [Turn(Utterance(), Utterance())]
        turns[-1].system = _utterance(source, numbers)
        turns[-1].calls = [
            replace(x, entity=_row(numbers, x.service, x.entity)) for x in source.calls
        ]
    return turns


def _utterance(turn: SourceTurn, numbers: Numbers) -> Utterance:
    acts = sorted(turn.acts, key=lambda act: act.order)
    return Utterance([_act(act, numbers) for act in acts], text=turn.utterance)


def _act(act: SourceAct, numbers: Numbers) -> Act:
    service = act.domain if act.domain in numbers or act.slot else ""
    span = None if act.start is None or act.end is None else (act.start, act.end)
    row, value = _row(numbers, service, act.row), act.canonical or act.value
    return Act(Intent(act.intent), service, act.slot, value, act.task, row, span=span)


def _row(numbers: Numbers, service: str, row: int | None) -> int | None:
    if row is not None and not 0 <= row < len(numbers.get(service, ())):
        raise LookupError(f"{service!r} has no row {row}")
    return None if row is None else numbers[service][row]
