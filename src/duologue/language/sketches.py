"""Acts and their words with the values taken out, which is all that a neural writer sees."""

import re
from collections import Counter
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from msgspec.structs import replace

from duologue.domain.acts import Act, Intent, Role
from duologue.domain.dialogues import Utterance
from duologue.domain.values import fold
from duologue.language.context import LISTENER, Context
from duologue.language.delexical import (
    COUNT,
    PLACEHOLDER,
    joined,
    placeholder,
    with_spans_replaced,
    words,
)
from duologue.language.slot_errors import SlotCheck
from duologue.language.writing.draft import finish, marked

_ORDER = {intent: place for place, intent in enumerate(Intent)}
_AN = re.compile(r"\b([Aa])n (?=\[)")
_DOUBLED = re.compile(r"(?i)\bthe (?=[\x01\x02].the )")


class Meaning(NamedTuple):
    tokens: tuple[str, ...]
    """The acts, such as `<user> <cafe> <inform> [area] <request> <phone>`."""
    blanks: list[tuple[str, int]]
    """The placeholder of each value that must be said, and the number of its act."""

    def errors(self, sketch: Sequence[str]) -> int:
        """How many placeholders these words lack, or have to spare."""
        counts = Counter(token for token in sketch if PLACEHOLDER.match(token))
        counts.subtract(name for name, _ in self.blanks)
        return sum(map(abs, counts.values()))


def meaning_of(check: SlotCheck, speaker: Role, acts: Sequence[Act], context: Context) -> Meaning:
    """The same whatever the acts' order, but for that of one slot's values."""
    heard = context.last(LISTENER[speaker])
    asked = {(x.service, x.slot) for x in heard if x.intent == Intent.REQUEST}
    tokens, blanks, service = [f"<{speaker}>"], [], ""
    order = sorted(enumerate(acts), key=lambda x: (x[1].service, _ORDER[x[1].intent], x[1].slot))
    for number, act in order:
        if act.service != service:
            service = act.service
            tokens += [_tag(service), *["<new subject>"] * (service != context.service)]
        tokens.append(_tag(act.intent))
        if check.must_be_said(act):
            blanks.append((placeholder("", act.slot) if act.slot else COUNT, number))
            tokens += [blanks[-1][0], *["<one>"] * (act.value == "1")]
        else:
            value = "" if check.spellings(act) else act.value
            tokens += [_tag(part) for part in (act.slot or act.task, value) if part]
        tokens += ["<asked>"] * ((act.service, act.slot) in asked)
    return Meaning(tuple(tokens), blanks)


def _tag(name: str) -> str:
    return f"<{fold(name)}>"


def sketch_of(check: SlotCheck, said: Utterance, meaning: Meaning) -> list[str] | None:
    """Its words with placeholders; None unless other values could take their places."""
    said = check.located(said)
    for act in said.acts:
        ways = map(fold, (act.value, *check.spellings(act)))
        if act.span and fold(said.text[slice(*act.span)]) not in ways:  # "moderately priced"
            return None
    sketch = words(with_spans_replaced(said.text, (replace(x, service="") for x in said.acts)))
    return None if meaning.errors(sketch) or check.count(said).redundant else sketch


def filled(
    check: SlotCheck, sketch: Sequence[str], meaning: Meaning, acts: Sequence[Act], random: Random
) -> Utterance:
    """The sketch must have no errors."""
    waiting = list(meaning.blanks)

    def fill(found: re.Match[str]) -> str:
        blank = next(each for each in waiting if each[0] == found[0])
        waiting.remove(blank)
        return marked(blank[1], random.choice(check.spellings(acts[blank[1]])))

    text = PLACEHOLDER.sub(fill, _AN.sub(r"\1 ", joined(sketch, capitals=True)))
    return finish([_DOUBLED.sub("", text)], acts)
