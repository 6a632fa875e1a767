"""The lines that self-chats start from."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from duologue.domain.text_files import check_size, read_text
from duologue.domain.values import tidy
from duologue.errors import InputError

BUILT_IN = (
    "Hi! How has your day been?",
    "What are you doing this weekend?",
    "I have just started a new job.",
    "Have you seen any good films lately?",
    "It looks like rain again.",
    "I am thinking of getting a dog.",
    "Where would you like to go on holiday?",
    "What shall we have for dinner?",
    "I could not sleep at all last night.",
    "My sister is getting married next month.",
    "Do you play any sports?",
    "The train was late again this morning.",
    "What kind of music do you like?",
    "I have an exam tomorrow and I am nervous.",
    "Excuse me, is there a bank near here?",
    "We are moving to a bigger house.",
    "That is a nice coat. Where did you buy it?",
    "I think I am catching a cold.",
    "What is the best book that you have read?",
    "My computer has stopped working.",
)


def read_openers(path: Path) -> list[str]:
    check_size(path, 100)
    text, warnings = read_text(path)
    for warning in warnings:
        logging.getLogger("duologue").warning("%s: %s", path, warning.message)
    if not (lines := [*filter(None, map(tidy, text.splitlines()))]):
        raise InputError(f"{path} is empty; write an opening line on each line of it")
    return lines


def drawn(lines: Sequence[str], n: int, seed: int) -> list[str]:
    """None comes twice until all have come once."""
    pool = list(dict.fromkeys(lines))
    return [pool[each] for each in np.resize(np.random.default_rng(seed).permutation(len(pool)), n)]
