"""Rebuilding a goal from a dialogue: what its user ended up wanting."""

from collections.abc import Iterable, Iterator, Mapping

from duologue.corpora.outline import Outline
from duologue.corpora.rows import Row, Rows
from duologue.domain.acts import DONTCARE, Act, Intent
from duologue.domain.dialogues import Call, Turn
from duologue.domain.goals import Goal, GoalTask
from duologue.domain.schema import MAX_TASKS


class InexpressibleError(Exception):
    """No goal can say what the user wanted. The message completes "dialogues that ..."."""


def rebuild_goal(turns: Iterable[Turn], services: Mapping[str, Outline], scope: str = "") -> Goal:
    wishes: dict[str, _Wishes] = {}
    for number, turn in enumerate(turns):
        for act in turn.user.acts:
            if act.service:
                if act.service not in wishes:
                    wishes[act.service] = _Wishes(act.service, services[act.service], scope)
                wishes[act.service].note_user(act, number)
        for name, wish in wishes.items():
            wish.note_state((turn.state or {}).get(name, {}))
            if not turn.system.acts:  # with no labels, only the table says what was refused
                wish.note_refusal()
        for call in turn.calls:
            if call.service in wishes:
                wishes[call.service].note_call(call, number)
        for act in turn.system.acts:
            if act.service in wishes:
                wishes[act.service].note_system(act)
    dated = [each for wish in wishes.values() for each in wish.tasks()]
    if not 0 < len(dated) <= MAX_TASKS:
        raise InexpressibleError(f"hold more than {MAX_TASKS} tasks" if dated else "ask nothing")
    return Goal(tuple(task for _, task in sorted(dated, key=lambda each: each[0])), scope)


class _Wishes:
    """What a user wants of one service, as the dialogue goes on."""

    def __init__(self, name: str, outline: Outline, scope: str) -> None:
        self.name, self.outline = name, outline
        self.scope = {outline.scope_slot: scope} if outline.scope_slot else {}
        self.wanted: dict[str, int] = {}
        """The turn in which each task came up."""
        self.opened: int | None = None
        self.values: dict[str, str] = {}
        self.answered: dict[str, bool] = {}
        """By slot that the user asked for."""
        self.state: Mapping[str, str] = {}
        self.suggested: set[tuple[str, str]] = set()
        self.offer: tuple[int | None, str] | None = None
        self.searched: dict[str, str] = {}
        """The constraints of an earlier search, which a later one may add to but not change."""
        self.refused: list[dict[str, str]] = []
        """Constraints that no row met, and details that a call failed with."""
        self.calls: list[Call] = []

    def note_user(self, act: Act, turn: int) -> None:
        if act.task and act.intent != Intent.NEGATE:
            if act.task not in self.wanted and not self.outline.tasks[act.task].transaction:
                self.searched = self._constraints() if self._kind(False) else {}
            self.wanted.setdefault(act.task, turn)
        elif act.intent == Intent.INFORM:
            self.values[act.slot] = act.value
        elif act.intent == Intent.REQUEST:
            self.answered[act.slot] = False
        else:
            return
        self.opened = turn if self.opened is None else self.opened

    def note_state(self, state: Mapping[str, str]) -> None:
        """A state adds what went without saying, and alternatives that the user accepted."""
        if state and state is not self.state:
            for slot, value in state.items():
                chosen = self.values.get(slot, DONTCARE) != DONTCARE
                own = chosen or (slot, value) not in self.suggested
                if own and value != self.state.get(slot):
                    self.values[slot] = value
            self.state = state

    def note_refusal(self) -> None:
        if self.outline.table and not self.outline.table.search(self.values | self.scope):
            self.refused.append(self._constraints())

    def note_call(self, call: Call, turn: int) -> None:
        self.wanted.setdefault(call.task, turn)
        self.calls.append(call)
        if not call.ok:
            self.refused.append(call.values)

    def note_system(self, act: Act) -> None:
        self.suggested.add((act.slot, act.value))
        if act.intent in (Intent.NOOFFER, Intent.FAILED):
            self.note_refusal()
        if act.intent == Intent.OFFER and self.offer != (act.entity, act.value):
            # What was asked about an entity that the user passed over is no part of the goal.
            stale = self.outline.columns if self.offer else ()
            self.answered = {s: a for s, a in self.answered.items() if not (a and s in stale)}
            self.offer = act.entity, act.value
        if act.intent in (Intent.OFFER, Intent.INFORM) and act.slot in self.answered:
            self.answered[act.slot] = True

    def tasks(self) -> Iterator[tuple[int, GoalTask]]:
        """Each task, with the turn in which it came up."""
        if self.opened is None:
            return
        if self.outline.table:
            yield self.opened, self._search(self.outline.table)
        elif not self.wanted:
            self.wanted[next(iter(self.outline.tasks))] = self.opened
        for task in self._kind(True):
            yield self.wanted[task], self._transaction(task)

    def _kind(self, transaction: bool) -> list[str]:
        return [t for t in self.wanted if self.outline.tasks[t].transaction == transaction]

    def _constraints(self) -> dict[str, str]:
        return self.outline.table.cells(self.values) if self.outline.table else {}

    def _search(self, table: Rows) -> GoalTask:
        values, made = self._constraints(), [call for call in self.calls if call.ok]
        row = self.offer and self.offer[0]
        moved_on = made and row not in (None, made[-1].entity)
        narrowed = not self.searched or (
            self.searched.items() <= values.items() and row in (None, *table.search(values))
        )
        if moved_on or not narrowed:
            raise InexpressibleError("search one service twice")
        usual = (name for name, task in self.outline.tasks.items() if not task.transaction)
        task = (self._kind(False) or [next(usual)])[-1]
        return self._task(task, values, self.outline.columns)

    def _transaction(self, task: str) -> GoalTask:
        spec, calls = self.outline.tasks[task], [call for call in self.calls if call.task == task]
        if sum(call.ok and not call.replaces for call in calls) > 1:
            raise InexpressibleError("make one transaction twice")
        given = {s: v for s, v in self.values.items() if s in spec.inputs and v != DONTCARE}
        used = {**self.state, **(calls[-1].values if calls else {})}
        values = {slot: used.get(slot, DONTCARE) for slot in spec.required} | given
        if DONTCARE in values.values():
            raise InexpressibleError("leave a transaction's details open")
        return self._task(task, values, spec.answers)

    def _task(self, task: str, values: dict[str, str], answers: list[str]) -> GoalTask:
        requests = tuple(slot for slot in self.answered if slot in answers and slot not in values)
        changes = (differing(tried, values) for tried in self.refused)
        return GoalTask(self.name, task, values, requests, next(filter(None, changes), {}))


def differing(first: Mapping[str, str], final: Mapping[str, str]) -> dict[str, str]:
    """The first choices that were given up for others."""
    return {slot: value for slot, value in first.items() if final.get(slot, value) != value}


def first_choice(values: Row, turns: Iterable[Turn], service: str, table: Rows) -> Row:
    """What a user who had been set these constraints tried first, and no row could give."""
    states = (turn.state.get(service, {}) for turn in turns if turn.state)
    tried = (differing(table.cells(state), values) for state in states)
    return next((each for each in tried if each and not table.search(values | each)), {})
