"""Every phrase that means something in a domain, found by its letters alone."""

import re
from bisect import bisect_right
from collections import Counter
from functools import cached_property
from operator import itemgetter

from msgspec import Struct
from msgspec.structs import replace
from rapidfuzz import process
from rapidfuzz.distance import OSA

from duologue.domain.schema import Domain, Kind
from duologue.language.reading import english
from duologue.language.reading.english import COMMON, HINT, NOUN, PLAIN, VERB, forms, name_words
from duologue.language.reading.labels import PROPER, service_phrases, slot_phrases
from duologue.language.reading.profiles import FEW, ServiceProfile, SlotProfile
from duologue.language.reading.text import inner_stops, squash, unaccented, undecorated
from duologue.memory import Memo

_EVERYDAY = PLAIN | {"day", "night"}
_OUTCOMES = {squash(each) for tag in ("lack", "full", "done") for each in english.CUES[tag]}
_ARTICLE = re.compile(r"^the (?=\S)", re.IGNORECASE | re.MULTILINE)
_WORDS = re.compile(r"[^\W\d_]{2,}")


class Meaning(Struct, gc=False):
    """All that a phrase can stand for. The inner mappings are by service."""

    tags: set[str] = set()
    """Its cues in `english.toml`."""
    values: dict[str, dict[str, list[str]]] = {}
    slots: dict[str, dict[str, float]] = {}
    tasks: dict[str, dict[str, float]] = {}
    services: dict[str, float] = {}
    partial: bool = False
    """It is only the start of a name."""
    plural: bool = False
    spaced: bool = False
    """It is a cue of several words."""
    everyday: bool = False
    """It is a title made of everyday words."""
    passing: bool = False
    """It is a name from the domain's description, which anyone may say in passing."""
    is_name: bool = False
    is_output: bool = False
    features: dict[str, str] = {}
    """The yes-or-no slot that it names."""
    sure: dict[str, tuple[SlotProfile, str]] = {}
    """The slot and the value, where the phrase can be nothing else."""
    labels: dict[str, tuple[str, float]] = {}
    """The slot that it points at most, where that is enough to name one."""
    pointers: dict[str, float] = {}
    """How far its slots point at their service."""

    def is_thing(self, service: str) -> bool:
        """Whether it speaks of the service's entities, as "options" or "museums" does."""
        kinds = self.plural and service in self.values
        return kinds or "thing" in self.tags or self.services.get(service) == NOUN


class Vocabulary:
    """A trie that is never built: keys are sorted, and each step that text takes is remembered."""

    def __init__(self, domain: Domain) -> None:
        self._background = frozenset(map(squash, PROPER.findall(domain.description)))
        self.services = {
            name: ServiceProfile(each, self._background) for name, each in domain.services.items()
        }
        self.unbroken: set[str] = set()
        self._cues: dict[str, Meaning] = {}
        self._texts: list[str] = [" ".join(COMMON), domain.description]
        self._values: list[tuple[str, str, dict[str, str], bool]] = []
        for tag, phrases in english.CUES.items():
            for phrase in phrases:
                self._cue(phrase).tags.add(tag)
        for service in self.services.values():
            self._add_service(service)
        self._known = {*self._cues}.union(*(keys for _, _, keys, _ in self._values))
        valued = (self._cues.keys() & keys.keys() for _, _, keys, _ in self._values)
        self._mere_cues = set(self._cues).difference(*valued)
        self._keys = sorted(self._known)
        self.step = Memo(self._step).__getitem__

    def _cue(self, phrase: str) -> Meaning:
        self._texts.append(phrase)
        cue = self._cues.setdefault(squash(phrase), Meaning())
        cue.spaced |= " " in phrase
        return cue

    def _add_service(self, service: ServiceProfile) -> None:
        name, nouns = service.name, service.words
        for phrase, weight in service_phrases(service):
            services = self._cue(phrase).services
            services[name] = max(weight, services.get(name, 0))
        for task in service.spec.tasks.values():
            for words in filter(None, (name_words(task.name), name_words(task.description))):
                for word in set(words) - PLAIN - nouns:
                    self._cue(word).tasks.setdefault(name, {})[task.name] = HINT
            for words in filter(None, (name_words(task.name), name_words(task.description))):
                for form in forms(words[0]) if task.transaction and words[0] not in PLAIN else ():
                    cue = self._cue(form)
                    cue.tasks.setdefault(name, {})[task.name] = NOUN
                    cue.tags.add("done" if form.endswith("ed") else "transact")
        for slot in service.slots.values():
            for phrase, weight in slot_phrases(slot, nouns).items():
                cue = self._cue(phrase)
                slots = cue.slots.setdefault(name, {})
                slots[slot.name] = max(weight, slots.get(slot.name, 0))
                if (surest := max(slots.items(), key=itemgetter(1)))[1] >= VERB:
                    cue.labels[name] = surest
                cue.pointers[name] = 1.3 * max(slots.values()) ** 2
                cue.is_output |= slot.is_output and weight == NOUN and "phone" not in slot.concepts
                if slot.kind == Kind.YESNO and weight == NOUN:
                    cue.features.setdefault(name, slot.name)
                if " " in phrase and not nouns.isdisjoint(phrase.split()):
                    cue.services.setdefault(name, VERB)
                if phrase.partition(" ")[0] in english.CUES["wh"]:
                    cue.tags.add("wh")
            self.unbroken |= inner_stops(slot.name)
            if slot.kind != Kind.YESNO:
                self._add_values(name, slot)
            elif (word := slot.header.rpartition(" ")[2]).endswith("ed") and word not in PLAIN:
                cue = self._cue(f"un{word}")
                cue.features.setdefault(name, slot.name)
                cue.tags.add("lacking")

    def _add_values(self, service: str, slot: SlotProfile) -> None:
        """Whole columns are keyed at once, which keeps a large table quick to open."""
        values = () if slot.kind.ordered else slot.values
        lines = "\n".join(value.replace("\n", " ") for value in values)
        lines = undecorated(lines) if "<" in lines else lines
        keys = squash(lines).split("\n") if values else []
        exact = slot.by_key = dict(zip(keys, values, strict=True))
        if len(exact) < len(set(values)):  # values that only punctuation tells apart
            twins = {
                key: value for key, value in zip(keys, values, strict=True) if exact[key] != value
            }
            self._values.append((service, slot.name, twins, False))
        others = {}
        if _ARTICLE.search(lines):
            others = dict(zip(squash(_ARTICLE.sub("", lines)).split("\n"), values, strict=True))
        said = {word: value for value, words in slot.spec.synonyms.items() for word in words}
        for group in english.ALIKE:
            if value := next((exact[key] for key in map(squash, group) if key in exact), None):
                said = dict.fromkeys(group, value) | said
        others |= {squash(word): value for word, value in said.items()}
        self._values.append((service, slot.name, others | exact, False))
        self.services[service].has_cue_values |= not exact.keys().isdisjoint(_OUTCOMES)
        if len(values) <= FEW and (slot.is_name or (slot.is_detail and slot.kind == Kind.TEXT)):
            self._values.append((service, slot.name, _beginnings(values), True))
        self._texts += [lines, *said] if slot.is_input or len(values) <= FEW else []
        self.unbroken |= inner_stops(lines)

    def _step(self, key: str) -> tuple[Meaning | None, bool]:
        """What the key means, and whether a longer one starts with it."""
        place = bisect_right(self._keys, key)
        longer = place < len(self._keys) and self._keys[place].startswith(key)
        meaning = self._meaning(key)
        if meaning and meaning.services and not meaning.values and key.endswith("s"):
            singular = self._meaning(key[:-1])  # a kind may have the name of its service
            meaning.values, meaning.plural = singular.values if singular else {}, bool(singular)
        if meaning is None and len(key) > 3 and key not in COMMON and key[-1].isalpha():
            singulars = (key[:-1], key.removesuffix("es"), key.removesuffix("ies") + "y")
            for other in singulars if key.endswith("s") else (key + "s",):
                if (found := self._meaning(other)) and other not in PLAIN:
                    if found.spaced and not (found.values or found.slots or found.services):
                        continue  # "such a" is not the singular of "such as"
                    found.plural = key.endswith("s")
                    found.tags = set()
                    return found, longer
        return meaning, longer

    def _meaning(self, key: str) -> Meaning | None:
        if not key or key not in self._known:
            return None
        cue = self._cues.get(key) or Meaning()
        meaning = replace(cue, values={}, sure={}, passing=key in self._background)
        holders = [] if key in self._mere_cues else [x for x in self._values if key in x[2]]
        for partial in (False, True):
            for service, slot, keys, is_partial in holders:
                if is_partial == partial:
                    meaning.values.setdefault(service, {}).setdefault(slot, []).append(keys[key])
                    meaning.partial = partial
                    meaning.is_name |= self.services[service].slots[slot].is_name
                    words = name_words(keys[key])
                    meaning.everyday |= keys[key].istitle() and _EVERYDAY.issuperset(words)
            if meaning.values or key in self._cues:
                break
        for service, slots in (
            () if key in self._cues or meaning.passing else meaning.values.items()
        ):
            (name, values), *others = slots.items()
            profile = self.services[service].slots[name]
            ordinary = PLAIN.issuperset(name_words(values[0])) or len(key) < 3 or key in PLAIN
            if profile.is_input and not others and len(values) == 1 and not ordinary:
                meaning.sure[service] = profile, values[0]
        return meaning

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(_WORDS.findall(unaccented("\n".join(self._texts))))

    @cached_property
    def _by_initial(self) -> dict[tuple[str, int], list[str]]:
        groups: dict[tuple[str, int], list[str]] = {}
        for word in sorted(self.words, key=lambda word: (word in COMMON, word)):
            groups.setdefault((word[0], len(word)), []).append(word)
        return groups

    @cached_property
    def _by_ending(self) -> dict[str, str]:
        """A slip in the first letter is allowed for only in a long word of a short list."""
        words = self.words if len(self.words) < 2 * FEW else ()
        return {word[1:]: word for word in sorted(words) if len(word) > 5}

    def corrected(self, word: str, shortest: int) -> str:
        """The known word that this one misspells, or else itself."""
        if not shortest <= len(word) < 30 or word in COMMON:
            return word
        meaning, goes_on = self.step(word)
        if meaning or (goes_on and len(word) < 6):
            return word
        stems = (word, *(word.removesuffix(end) for end in ("s", "ed", "d", "ing", "ly", "er")))
        if not word.isalpha() or word in self.words or not COMMON.isdisjoint(stems):
            return word
        slips = 1 + (len(word) > 8)
        lengths = range(len(word) + slips, max(len(word) - slips, min(len(word), 5)) - 1, -1)
        alike = [each for length in lengths for each in self._by_initial.get((word[0], length), ())]
        found = process.extractOne(word, alike, scorer=OSA.distance, score_cutoff=slips)
        return found[0] if found else self._by_ending.get(word[1:], word)


def _beginnings(names: tuple[str, ...]) -> dict[str, str]:
    """The first words of a name stand for it, if no other name starts so and they are unusual."""
    found: list[tuple[str, str]] = []
    for name in dict.fromkeys(names):
        words = _ARTICLE.sub("", name.lower()).split()
        for count in range(1, min(len(words), 6) + 1):
            key = squash("".join(words[:count]))
            unusual = not COMMON.issuperset(words[:count]) and words[count - 1] not in PLAIN
            if len(key) > 4 and unusual:
                found.append((key, name))
    counts = Counter(key for key, _ in found)
    return {key: name for key, name in found if counts[key] == 1}
