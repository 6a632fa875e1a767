"""The patterns by name, and finding them in a finished dialogue, whoever played it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from duologue.domain.acts import DONTCARE, Act, Intent
from duologue.domain.dialogues import Dialogue, Utterance, meant
from duologue.domain.schema import Domain, Ref
from duologue.errors import InputError, choices

IN_PATTERN, OUT_OF_TEMPLATE = "in-pattern", "out-of-template"
BEHAVIOURS = COMPRESSION, NEW_API, REORDERING, ANOTHER_SLOT, AUDIT_MORE = (
    "turn-compression",
    "new-api",
    "reordering",
    "another-slot",
    "audit-more",
)
PATTERNS = (IN_PATTERN, *BEHAVIOURS, OUT_OF_TEMPLATE)
HELD_OUT_WRITER, TRAINING_WRITER = "templates:held-out", "templates:train"

_SHORT = {"compression": COMPRESSION, "reorder": REORDERING, "oot": OUT_OF_TEMPLATE}
_QUESTIONS, _REFUSALS = (Intent.REQUEST, Intent.SELECT), (Intent.NOOFFER, Intent.FAILED)


def named_patterns(typed: str | Iterable[str]) -> list[str]:
    """Each once, in a fixed order.

    >>> named_patterns(["Audit more", "compression,new_api"])
    ['turn-compression', 'new-api', 'audit-more']
    """
    names = set[str]()
    for each in ",".join([typed] if isinstance(typed, str) else typed).split(",") if typed else ():
        name = "-".join(each.lower().replace("_", " ").split())
        if name == "all":
            names.update(BEHAVIOURS, [OUT_OF_TEMPLATE])
        elif (name := _SHORT.get(name, name)) in PATTERNS:
            names.add(name)
        else:
            raise InputError(f"there is no pattern {each!r}; {choices(name, [*PATTERNS, 'all'])}")
    return [name for name in PATTERNS if name in names]


def patterns_in(domain: Domain, dialogue: Dialogue) -> dict[str, list[int]]:
    """The turns, from 0, in which the user shows each of the five behaviours."""
    found, watch = defaultdict[str, list[int]](list), _Watch(domain, dialogue)
    for number, turn in enumerate(dialogue.turns):
        for name in watch.user(meant(turn.user)):
            found[name].append(number)
        watch.system(turn.system)
    return dict(found)


class _Watch:
    def __init__(self, domain: Domain, dialogue: Dialogue) -> None:
        self._domain, self._tasks = domain, dialogue.goal.tasks if dialogue.goal else ()
        self._wanted, self._told = set[Ref](), set[Ref]()
        self._stated: dict[Ref, str] = {}
        self._served: dict[Ref, str] = {}
        """The values behind an offer or a transaction that stands."""
        self._reply: Sequence[Act] = ()

    def user(self, acts: Sequence[Act]) -> Iterator[str]:
        opens = False
        for act in acts:
            if (
                act.intent == Intent.WANT
                and (task := Ref(act.service, act.task)) not in self._wanted
            ):
                opens = True
                self._wanted.add(task)
                for slot in self._inputs(task):  # two tasks may share a slot
                    self._served.pop(slot, None)
        given = {
            Ref(act.service, act.slot): act.value
            for act in acts
            if act.intent == Intent.INFORM and act.slot and act.value
        }
        asked = {Ref(act.service, act.slot) for act in self._reply if act.intent in _QUESTIONS}
        unprompted = given.keys() - {Ref(act.service, act.slot) for act in self._reply}
        if any(self._served.get(slot, value) != value for slot, value in given.items()):
            yield NEW_API
        elif asked and not opens:
            if unprompted:
                yield AUDIT_MORE if asked & given.keys() else ANOTHER_SLOT
        else:
            fresh = unprompted - self._stated.keys()
            if len(fresh) > 1:
                yield COMPRESSION
            if any(self._skips(slot, {*given, *self._stated, *self._told}) for slot in fresh):
                yield REORDERING
        self._stated |= given

    def system(self, reply: Utterance) -> None:
        self._reply = reply.acts if reply.heard is None else reply.heard
        for act in self._reply:
            if act.intent in _REFUSALS:
                self._served = {x: v for x, v in self._served.items() if x.service != act.service}
            elif act.intent in (Intent.OFFER, Intent.DONE) and act.service:
                slots = self._inputs(Ref(act.service, act.task)) or self._columns(act.service)
                self._served |= {x: self._stated[x] for x in slots if x in self._stated}
            if act.intent in (Intent.OFFER, Intent.INFORM):
                self._told.add(Ref(act.service, act.slot))

    def _skips(self, slot: Ref, known: set[Ref]) -> bool:
        """Whether its task in the goal still lacks a slot that the domain lists earlier."""
        order = list(self._domain.services[slot.service].slots)
        for task in self._tasks:
            held = {name for name, x in (task.values | task.links).items() if x != DONTCARE}
            if task.service == slot.service and slot.name in held:
                inputs = self._inputs(Ref(task.service, task.task))
                earlier = {
                    Ref(slot.service, x) for x in order[: order.index(slot.name)] if x in held
                }
                return bool(earlier.intersection(inputs) - known)
        return False

    def _inputs(self, task: Ref) -> list[Ref]:
        service = self._domain.services.get(task.service)
        spec = service.tasks.get(task.name) if service else None
        return [Ref(task.service, slot) for slot in spec.inputs] if spec else []

    def _columns(self, service: str) -> list[Ref]:
        table = self._domain.services[service].table
        return [Ref(service, slot) for slot in table.columns] if table else []
