"""Stories as numbers, and batches of them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from msgspec import Struct

from duologue.agents.retrieval.stories import Line, Story
from duologue.engine.records import Ints
from duologue.nn.retrieval import Matches, Questions
from duologue.nn.sequences.batches import Padded, Sequences
from duologue.nn.sequences.words import Vocabulary, tokenise

UNLISTED = -1


class Repertoire(Struct, frozen=True):
    """What a run keeps besides its weights and its vocabulary."""

    replies: list[tuple[str, str]]
    """Each candidate's meaning and text."""
    intents: list[str]
    """The first also stands for any that is not listed."""
    types: dict[str, str]
    """Of the values that match features look for."""
    has_services: bool
    unfinished: list[str]
    """The meanings of the replies after which the user mostly stays silent."""

    def bags(self) -> list[list[str]]:
        """Acts are among a candidate's words, since replies that differ in them may read alike."""
        texts = (
            f"{meaning} {text}" if self.has_services else text for meaning, text in self.replies
        )
        return list(map(tokenise, texts))


class Ragged:
    """Lists of numbers, end to end."""

    def __init__(self, lists: Sequence[Sequence[int]]) -> None:
        self.lengths: Ints = np.fromiter(map(len, lists), np.int64)
        self.starts = np.cumsum(self.lengths) - self.lengths
        self.values = np.fromiter((each for held in lists for each in held), np.int64)

    def take(self, rows: Ints) -> tuple[Ints, Ints]:
        """For each number in those lists: which of the `rows` it is from, and itself."""
        lengths = self.lengths[rows]
        owners = np.repeat(np.arange(len(rows)), lengths)
        places = (self.starts[rows] - np.cumsum(lengths) + lengths)[owners] + np.arange(len(owners))
        return owners, self.values[places]


@dataclass(frozen=True)
class Codebook:
    repertoire: Repertoire
    vocabulary: Vocabulary

    @cached_property
    def candidates(self) -> list[list[str]]:
        return self.repertoire.bags()

    @cached_property
    def answers(self) -> Mapping[str, int]:
        return {meaning: number for number, (meaning, _) in enumerate(self.repertoire.replies)}

    @cached_property
    def type_names(self) -> list[str]:
        return sorted(set(self.repertoire.types.values()))

    @cached_property
    def values(self) -> "Values":
        holders, types = defaultdict[str, list[int]](list), self.repertoire.types
        for number, words in enumerate(self.candidates):
            for word in dict.fromkeys(filter(types.__contains__, words)):
                holders[word].append(number)
        return Values(
            {word: number for number, word in enumerate(holders)},
            np.array([self.type_names.index(types[word]) for word in holders], np.int64),
            Ragged(list(holders.values())),
        )


class Values(NamedTuple):
    """The typed values that candidates hold."""

    numbers: Mapping[str, int]
    types: Ints
    holders: Ragged


class Coded:
    """Each distinct line is kept once, and embedded once in a batch."""

    def __init__(self, book: Codebook, stories: Sequence[Story]) -> None:
        numbers: dict[Line, int] = {}
        questions = [question for story in stories for question in story.questions]
        self._lines = Sequences(
            [numbers.setdefault(x, len(numbers)) for x in s.lines] for s in stories
        )
        self._asked = np.array([numbers.setdefault(x.words, len(numbers)) for x in questions])
        self._bags = Sequences(map(book.vocabulary.encode, numbers))
        self._seen = np.array([question.seen for question in questions])
        self._values = book.values
        self._mentioned = Ragged([x for story in stories for x in self._mentions(story)])
        self.lengths: Ints = np.array([len(story.questions) for story in stories])
        self.sizes = self._lines.lengths
        self.owners = np.repeat(np.arange(len(stories)), self.lengths)
        """The story of each question."""
        self.answers = np.array([book.answers.get(x.answer.meaning, UNLISTED) for x in questions])
        intents = {name: number for number, name in enumerate(book.repertoire.intents)}
        self.intents = np.array([intents.get(x.intent, 0) for x in questions])

    def _mentions(self, story: Story) -> Iterator[list[int]]:
        """For each question, the values in it or before it."""
        known, found, read = self._values.numbers, set[int](), 0
        for question in story.questions:
            for words in (*story.lines[read : question.seen], question.words) if known else ():
                found.update(known[word] for word in words if word in known)
            read = question.seen
            yield sorted(found)

    def take(self, questions: Ints, device: torch.device) -> Questions:
        """Those of one story must stand together."""
        owners = self.owners[questions]
        starts = np.flatnonzero(np.diff(owners, prepend=-1))
        counts = np.diff(starts, append=len(owners))
        lines = self._lines.take(owners[starts], "cpu").ids.numpy()
        lines = lines[:, : max(self._seen[questions].max(), 1)]
        bags, places = np.unique(np.append(self._asked[questions], lines), return_inverse=True)
        numbers = torch.from_numpy(places).to(device)
        asker, values = self._mentioned.take(questions)
        value, holders = self._values.holders.take(values)
        matches = asker[value], holders, self._values.types[values[value]]
        return Questions(
            self._bags.take(bags, device),
            numbers[len(questions) :].view(lines.shape),
            numbers[: len(questions)],
            torch.from_numpy(self._seen[questions]).to(device),
            Padded(torch.empty(len(counts), counts.max(), device=device), counts),
            Matches(*(torch.from_numpy(each).to(device) for each in matches)),
        )
