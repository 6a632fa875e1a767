"""Phrases mined from a domain's dialogues."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from msgspec import Struct

from duologue.domain.acts import ROLES, Role
from duologue.domain.dialogues import Utterance
from duologue.domain.jsonl import read_dialogues
from duologue.domain.load import load_domain
from duologue.domain.problems import counted
from duologue.domain.schema import Domain
from duologue.domain.splits import split_file
from duologue.domain.text_files import typed_path
from duologue.domain.values import fold, tidy
from duologue.domain.wording import FILE_NAME, PLACEHOLDER, Shape, Shapes, shape_of
from duologue.errors import InputError
from duologue.files import PathLike, atomic_file, check_free
from duologue.language.writing.checking import ValueCheck, remainder
from duologue.language.writing.services import Services
from duologue.memory import collecting_seldom

_ENTRIES = 250
"""For each side. With the two limits below, the file stays within what YAML may hold."""
_MOST_PHRASES = 20
_LONGEST = 160
_TOKENISED = re.compile(
    r" (?=[.,?!;:](?: |$)|n't\b)| ?(') (?=(?:s|m|d|t|ll|re|ve)\b)| (?='\w\w?\b)"
)
_HEADER = """\
# Phrases from the dialogues of {name}, the most common first. Labels miss things, so read them,
# and remove any that says more or less than its acts.
format: 1
use: whole_turns
"""


class Mined(Struct, frozen=True):
    file: str
    entries: int
    phrases: int
    utterances: int
    coverage: float
    """The share of the corpus's utterances whose acts have an entry."""

    def __str__(self) -> str:
        return (
            f"Wrote {self.file}: {counted('phrase', self.phrases)} for {self.entries:,} sets of "
            f"acts, which cover {self.coverage:.0%} of {counted('utterance', self.utterances)}.\n"
            f"Read it, then pass it as --writer, or keep it as {FILE_NAME} in the domain's folder."
        )


@collecting_seldom()
def wording(
    domain: PathLike | Domain, out: PathLike, *, phrases: int = 8, force: bool = False
) -> Mined:
    """Write a wording file from the train and val dialogues, with up to `phrases` an entry."""
    if not 1 <= phrases <= _MOST_PHRASES:
        raise InputError(f"--phrases is {phrases}; give a number from 1 to {_MOST_PHRASES}")
    path, loaded = typed_path(out), load_domain(domain)
    check_free(path, force)
    seen, found = _collect(loaded)
    lines, kept = [_HEADER.format(name=tidy(loaded.name))], []
    for role in ROLES:
        keys = [key for key, _ in seen.most_common() if key[0] == role and key in found][:_ENTRIES]
        lines += [f"{role}:"] * bool(keys)
        for key in keys:
            lines.append(f"  {_quoted(' + '.join(map(str, key[1])))}:  # {seen[key]:,} seen")
            lines += [f"    - {_quoted(phrase)}" for phrase in _ranked(found[key])[:phrases]]
        kept += keys
    if not kept:
        raise InputError(
            f"{loaded.name} has no wording to mine; put dialogues with text, acts and spans in its "
            "dialogues/train.jsonl, or import a corpus"
        )
    with atomic_file(path) as scratch:
        scratch.write_text("\n".join(lines) + "\n", encoding="utf-8")
    written = sum(min(len(found[key]), phrases) for key in kept)
    coverage = sum(seen[key] for key in kept) / seen.total()
    return Mined(str(path), len(kept), written, seen.total(), coverage)


def _collect(
    domain: Domain,
) -> tuple[Counter[tuple[Role, Shapes]], Mapping[tuple[Role, Shapes], Counter[str]]]:
    check, services = ValueCheck(domain), Services(domain)
    seen: Counter[tuple[Role, Shapes]] = Counter()
    found: dict[tuple[Role, Shapes], Counter[str]] = defaultdict(Counter)
    for role, said in _utterances(domain):
        shapes = [shape_of(act, domain) for act in said.acts]
        key = role, tuple(sorted(shapes))
        seen[key] += 1
        rest = remainder(said)
        phrase = _delexicalised(said, shapes, services, is_terse=len(rest.split()) < 4)
        if phrase and len(" + ".join(map(str, shapes))) < 900 and not check.values_in(rest):
            found[key][phrase] += 1
    return seen, found


def _utterances(domain: Domain) -> Iterator[tuple[Role, Utterance]]:
    for path in filter(None, (split_file(domain, split) for split in ("train", "val"))):
        for turn in (turn for dialogue in read_dialogues(path) for turn in dialogue.turns):
            for role, said in zip(ROLES, (turn.user, turn.system), strict=True):
                if said.acts and said.text:
                    yield role, said


def _delexicalised(said: Utterance, shapes: list[Shape], services: Services, is_terse: bool) -> str:
    """The text with placeholders, or nothing if other values could not take their places."""
    text, end, names = said.text, len(said.text), set()
    if len(text) > _LONGEST or re.search("[{}]", text):
        return ""
    for act, shape in sorted(
        zip(said.acts, shapes, strict=True), key=lambda p: p[0].span or (0, 0)
    )[::-1]:
        service = services[act.service].service
        if act.slot not in ("", *service.slots) or act.task not in ("", *service.tasks):
            return ""
        if not shape.placeholder:
            continue
        if not act.span or act.span[1] > end or shape.placeholder in names:
            return ""
        if act.slot:
            words = services[act.service].slots[act.slot]
            ways = [act.value, *words.saying(act.value).spellings]
            if fold(text[slice(*act.span)]) not in map(fold, ways):  # "moderately priced"
                return ""
            # A value that is nearly alone means its slot only straight after the question.
            if not words.given["distinct"] and is_terse:
                return ""
        names.add(shape.placeholder)
        text, end = (
            f"{text[: act.span[0]]}{{{shape.placeholder}}}{text[act.span[1] :]}",
            act.span[0],
        )
    phrase = re.sub(r"\bi\b(?![^{]*})", "I", _TOKENISED.sub(r"\1", tidy(text)))
    phrase = re.sub(r"\b([Aa])n (?=\{)", r"\1 ", phrase)
    return phrase if len(PLACEHOLDER.findall(phrase)) == len(names) else ""


def _ranked(phrases: Counter[str]) -> list[str]:
    """The most common first, then by their words: rare words say unlabelled things."""
    words = {phrase: set(re.findall(r"\w+", phrase.lower())) for phrase in phrases}
    uses = Counter(word for each in words.values() for word in each)
    oddness = {phrase: sum(1 / uses[word] for word in each) for phrase, each in words.items()}
    return sorted(phrases, key=lambda phrase: (-phrases[phrase], oddness[phrase]))


def _quoted(text: str) -> str:
    quoted = json.dumps(text, ensure_ascii=False)
    return "".join(each if each.isprintable() else f"\\U{ord(each):08x}" for each in quoted)
