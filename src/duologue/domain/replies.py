"""What a domain folder may hold for models that pick their replies from a list."""

import re
from collections.abc import Iterable, Iterator

from duologue.domain.dialogues import Dialogue
from duologue.domain.schema import Domain
from duologue.domain.text_files import read_text

CANDIDATES = "candidates.txt"
"""The replies to pick from, one a line."""
KNOWLEDGE = "facts.txt"
"""Facts, one a line."""
FACTS = "facts"
"""The key, in a dialogue's `meta`, of the facts that come before each turn and after the last."""
FACT = re.compile(r"(\S+) R_(\S+)\s+(\S+)")
"""A subject, a type and a value."""


def listed(domain: Domain, name: str) -> list[str]:
    """The lines of one of those files, if the domain has it."""
    if not (domain.folder and (path := domain.folder / name).is_file()):
        return []
    return [line.strip() for line in read_text(path).text.splitlines() if line.strip()]


def facts_before(dialogue: Dialogue, turn: int) -> list[str]:
    facts = dialogue.meta.get(FACTS)  # one's own dialogues may use the key for something else
    own = facts[turn] if isinstance(facts, list) and turn < len(facts) else None
    return [*map(str, own)] if isinstance(own, list) else []


def typed_values(facts: Iterable[str]) -> Iterator[tuple[str, str]]:
    """
    >>> list(typed_values(["inn R_area north", "no result"]))
    [('north', 'area')]
    """
    return ((found[3], found[2]) for fact in facts if (found := FACT.fullmatch(fact)))
