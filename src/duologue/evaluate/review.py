"""What the dialogues of a bot that speaks only in words show, beyond their verdicts."""

from collections import Counter, defaultdict
from functools import cached_property

import numpy as np

from duologue.domain.acts import Intent
from duologue.domain.dialogues import Dialogue, meant
from duologue.domain.schema import Domain
from duologue.domain.verdicts import Outcome
from duologue.engine.catalog import Catalog
from duologue.evaluate.diagnosis import diagnose
from duologue.evaluate.report.transcripts import replies_noted
from duologue.evaluate.results import BotReview, Case, Finding, Latency, Quote

_CASES_KEPT, _IDS_KEPT, _QUOTES_KEPT = 3, 20, 12


def is_from_bot(dialogue: Dialogue) -> bool:
    in_words = any(turn.user.text or turn.system.text for turn in dialogue.turns)
    has_acts = any(turn.system.acts for turn in dialogue.turns)
    return (in_words and not has_acts) or "replies" in dialogue.meta


class Review:
    def __init__(self, domain: Domain) -> None:
        self._domain, self._dialogues = domain, 0
        self._slots: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._ids: defaultdict[str, list[str]] = defaultdict(list)
        self._cases: defaultdict[str, list[Case]] = defaultdict(list)
        self._unclear: Counter[str] = Counter()
        self._not_understood: Counter[str] = Counter()
        self._seconds: list[float] = []
        self._unverified = self._silences = self._clicks = 0

    @cached_property
    def _catalog(self) -> Catalog:
        return Catalog(self._domain)

    def add(self, dialogue: Dialogue) -> None:
        assert dialogue.verdict is not None
        self._dialogues += 1
        self._unverified += bool(dialogue.meta.get("unverified"))
        for note in replies_noted(dialogue):
            self._clicks += "clicked" in note
            if isinstance(note.get("seconds"), int | float):
                self._seconds.append(note["seconds"])
        for turn in dialogue.turns[: len(dialogue.turns) - bool(dialogue.error)]:
            intents = {act.intent for act in meant(turn.system)}
            self._silences += not (turn.system.text or intents)
            if Intent.UNCLEAR in intents:
                self._unclear[turn.system.text] += 1
            if Intent.REPEAT in intents:
                self._not_understood[turn.user.garbled or turn.user.text] += 1
        if dialogue.verdict.outcome != Outcome.PASS:
            self._add_failure(Case(dialogue, diagnose(self._catalog, dialogue)))

    def _add_failure(self, case: Case) -> None:
        name, _, service, slot, _ = case.diagnosis
        self._slots[name][".".join(filter(None, (service, slot)))] += 1
        if len(self._ids[name]) < _IDS_KEPT:
            self._ids[name].append(case.dialogue.id)
        self._cases[name] = _shortest_of_each([*self._cases[name], case])

    def result(self) -> BotReview | None:
        if not self._dialogues:
            return None
        findings = [
            Finding(
                name=name,
                count=slots.total(),
                slots=dict(slots.most_common()),
                example=self._cases[name][0].diagnosis.evidence,
                dialogues=self._ids[name],
                cases=self._cases[name],
            )
            for name, slots in self._slots.items()
        ]
        latency = None
        if self._seconds:
            median, p95, slowest = np.quantile(self._seconds, [0.5, 0.95, 1]).round(4).tolist()
            latency = Latency(replies=len(self._seconds), median=median, p95=p95, slowest=slowest)
        return BotReview(
            findings=sorted(findings, key=lambda each: (-each.count, each.name)),
            latency=latency,
            unverified=self._unverified,
            silences=self._silences,
            clicks=self._clicks,
            unclear=[Quote(*each) for each in self._unclear.most_common(_QUOTES_KEPT)],
            not_understood=[Quote(*x) for x in self._not_understood.most_common(_QUOTES_KEPT)],
        )


def _shortest_of_each(cases: list[Case]) -> list[Case]:
    """The shortest, but one for each slot before a second for any."""
    seen: Counter[str] = Counter()
    ranked = []
    for case in sorted(cases, key=lambda each: len(each.dialogue.turns)):
        ranked.append((seen[case.diagnosis.slot], case))
        seen[case.diagnosis.slot] += 1
    return [case for _, case in sorted(ranked, key=lambda each: each[0])[:_CASES_KEPT]]
