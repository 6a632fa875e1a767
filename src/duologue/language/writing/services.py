"""What a service's rows are called, and how its tasks are put."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from duologue.domain.schema import Domain, Service, Task
from duologue.language.writing import english
from duologue.language.writing.phrasebook import Phrasebook, Share, Y, lineage
from duologue.language.writing.senses import Slots, slot_words

_SENTENCES = english.read_data("sentences")
_SEARCHING = ("find", "search", "lookup", "look", "browse", "discover")
_ACQUIRING = ("book", "buy", "order", "purchase", "reserve", "rent")
_ARTICLES = ("a", "an", "the", "some", "selected", "given")


class Outline(NamedTuple):
    nouns: list[str]
    values: set[str]
    """A sample of what its rows are searched by."""


class TaskWords:
    def __init__(self, task: Task, service: "ServiceWords", is_only: bool, share: Share) -> None:
        """With `is_only`, no other transaction could be meant, so its words may be looser."""
        verb, thing = _action(task, service.nouns[0])
        self.task = task
        self.is_plain_search = (
            not task.transaction
            and is_only
            and (verb.split()[0] in _SEARCHING or service.service.name_slot is not None)
        )
        verbs = [verb, verb, *english.KNOWN["verbs"].get(verb, ())] if is_only else [verb]
        things = [thing] if thing.startswith(("a ", "an ")) else english.with_synonyms(thing)
        head = thing.rpartition(" ")[2]
        # "I need a cafe" would be a search, whatever the verb.
        is_new = thing != "it" and not (service.service.table and head in service.nouns)
        self.counter = next(
            (name for name in task.inputs if service.slots[name].parts.get("unit") == head), None
        )
        """The slot whose value can stand in the object, as in "buy 3 tickets"."""

        def book(objects: Sequence[str], deeds: Sequence[str]) -> Phrasebook:
            given = {
                "do": [f"{each} {what}" for each in verbs for what in objects],
                "did": [f"{english.participle(verb)} {what}" for what in objects],
                "deed": deeds,
                "wanted": objects if is_only and verb in _ACQUIRING and is_new else [],
            }
            return Phrasebook([_SENTENCES["task"]], given, share)

        deeds = english.KNOWN["deeds"].get(verb, []) if is_only else []
        self.book = book(things, deeds)
        self.counted_books = [
            book(
                [f"{Y} {form(each)}" for each in (*things, head)],
                [f"{deed} of {Y} {form(head)}" for deed in deeds],
            )
            for form in (str, english.singular)
        ]
        """For several, and for one."""


class ServiceWords:
    def __init__(
        self, service: Service, share: Share, nouns: list[str], others: Sequence[Outline]
    ) -> None:
        self.service = service
        self.slots = Slots(slot_words(service, share), share)
        self.nouns = nouns
        title = english.words_of(service.name).title()
        self.has_twin = any(set(self.nouns) & set(other.nouns) for other in others)
        """Whether only its own name tells it from another service, as in "On Hotels 2"."""
        things = [english.plural(noun) for noun in self.nouns]
        given = {"thing": self.nouns, "things": things, "title": [title]}
        self.books = {
            (role, later): Phrasebook(
                [_SENTENCES[name] for name in lineage(_SENTENCES, role)],
                given | {"also": ["also ", "also ", ""] if later else [""]},
                share,
            )
            for role in ("user", "system")
            for later in (False, True)
        }
        """By speaker, and by whether another service came before."""
        tasks = service.tasks.values()
        self.tasks = {
            task.name: TaskWords(
                task, self, sum(each.transaction == task.transaction for each in tasks) == 1, share
            )
            for task in tasks
        }
        self._share = share
        sorts = {v.lower() for s in self.slots.values() if s.sense == "sort" for v in s.values}
        sorts = sorts.difference(*(other.values for other in others))
        self._signs = {title.lower()} if self.has_twin else {*self.nouns, *things, *sorts}

    def is_named_in(self, sentence: str) -> bool:
        """By a noun of its own, such as "sight" or "museum"."""
        text = sentence.lower()
        return any(sign in text for sign in self._signs)

    def task(self, name: str, *, transaction: bool) -> TaskWords:
        """An act that names no task means the service's first of that kind."""
        if name in self.tasks:
            return self.tasks[name]
        fitting = (each for each in self.tasks.values() if each.task.transaction == transaction)
        if not name and (first := next(fitting, None) or next(iter(self.tasks.values()), None)):
            return first
        return TaskWords(Task(name=name or "book", transaction=True), self, True, self._share)


class Services(dict[str, ServiceWords]):
    """Each service's words, worked out when it is first spoken of."""

    def __init__(self, domain: Domain, share: Share = "all") -> None:
        self._domain, self._share = domain, share
        self._outlines = {name: _outline(service) for name, service in domain.services.items()}

    def __missing__(self, name: str) -> ServiceWords:
        service = self._domain.services.get(name) or Service(name=name, slots={}, tasks={})
        others = [outline for other, outline in self._outlines.items() if other != name]
        nouns, _ = self._outlines.get(name) or _outline(service)
        self[name] = ServiceWords(service, self._share, nouns, others)
        return self[name]


def _outline(service: Service) -> Outline:
    columns = service.table.columns if service.table else {}
    inputs = {name for task in service.tasks.values() for name in task.inputs} & columns.keys()
    values = {value.lower() for name in inputs for value in columns[name].values[:50]}
    return Outline(_nouns(service, values), values)


def _nouns(service: Service, values: set[str]) -> list[str]:
    """From the search's description ("find a cafe"), the service's name, or its name column."""
    words = re.sub(r"[\d\W]+", " ", english.words_of(service.name)).split()
    named = english.singular(" ".join(word for word in words if word not in english.FILLER))
    is_coded = any(map(str.isdigit, service.name))
    tasks = [each for each in service.tasks.values() if not each.transaction]
    described = []
    for task in tasks or (service.tasks.values() if is_coded else ()):
        verb, thing = _described(task)
        if (task.transaction or verb.partition(" ")[0] in _SEARCHING) and "something" not in thing:
            described.append(english.singular(_bare(thing)))
    described = [noun for noun in described[: len(tasks) <= 1] if noun]
    if described and (is_coded or f"{named} " in described[0]):
        named = ""
    column = english.words_of(service.name_slot or "")
    by_column = column.removesuffix(" name") if column.endswith(" name") else ""
    # A noun that is also a value would be read as a wish for it.
    nouns = [noun for noun in dict.fromkeys([named, *described]) if noun and noun not in values]
    return nouns or [by_column or "option"]


def _action(task: Task, noun: str) -> tuple[str, str]:
    """The verb and its object: from a name of several words, or else from the description."""
    verb, _, thing = english.words_of(task.name).partition(" ")
    if not thing and all(described := _described(task)):
        return described
    verb = {"search": "search for", "lookup": "look up"}.get(verb, verb)
    thing, link, owner = (thing.removeprefix("for ") or noun).partition(" for ")
    thing = f"the {thing}" if verb in ("check", "cancel") or link else english.indefinite(thing)
    return verb, f"{thing} for {english.indefinite(owner)}" if link else thing


def _described(task: Task) -> tuple[str, str]:
    verb, *rest = task.description.rstrip(".").split() or [""]
    if rest[:1] in (["for"], ["up"]):
        verb = f"{verb} {rest.pop(0)}"
    thing = list(takewhile(lambda word: word not in english.PREPOSITIONS, rest))
    return (verb.lower(), " ".join(thing)) if len(thing) <= 4 else ("", "")


def _bare(thing: str) -> str:
    return " ".join(word for word in thing.split() if word not in _ARTICLES)
