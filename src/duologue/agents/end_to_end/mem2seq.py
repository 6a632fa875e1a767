"""A trained `mem2seq` as a model of replies. It says values by copying them from its memory."""

from collections.abc import Iterable, Sequence

import numpy as np

from duologue.agents.end_to_end.cells import Cell, Recall, Recollection
from duologue.agents.end_to_end.generator import MAX_WORDS
from duologue.agents.end_to_end.player import EndToEndPlayer, Reply
from duologue.agents.end_to_end.situation import Desk, Situation
from duologue.agents.saved import saved_settings
from duologue.domain.schema import Domain, Kind
from duologue.domain.values import fold
from duologue.engine.catalog import Catalog
from duologue.engine.records import Ints
from duologue.errors import InputError
from duologue.nn.hardware import find_device, using_threads
from duologue.nn.pointer import SENTINEL, Memories, MemoryShape, Pointer
from duologue.nn.sequences.batches import Sequences
from duologue.nn.sequences.search import unsayable
from duologue.nn.sequences.words import END, PAD, UNKNOWN, Vocabulary
from duologue.nn.weights import restore
from duologue.runs.folder import Run
from duologue.runs.hardware import Hardware

PREFIX, TAGS = "system.", "tags"
_SHOWN = 5


class Copier:
    def __init__(
        self,
        recall: Recall,
        shape: MemoryShape,
        vocabulary: Vocabulary,
        tags: Vocabulary,
        hardware: Hardware,
        dropout: float = 0.0,
    ) -> None:
        self.desk, self.recall, self.vocabulary, self.tags = recall.desk, recall, vocabulary, tags
        self.device, self._threads = find_device(hardware.device), (hardware.threads, shape.width)
        self.network = Pointer(shape, len(vocabulary), len(tags), dropout).to(self.device)
        self._banned = unsayable(
            len(vocabulary), self.device, *_only_copied(self.desk.domain, vocabulary)
        )

    def replies(self, situations: Sequence[Situation]) -> list[Reply]:
        recalled = [self.recall(each) for each in situations]
        memories = Remembered(self, recalled).take(np.arange(len(recalled)))
        with using_threads(*self._threads):
            written = self.network.eval().write(memories, self._banned, MAX_WORDS)
        rows = zip(recalled, *(each.tolist() for each in written), strict=True)
        return [self._reply(each.cells, *rest) for each, *rest in rows]

    def _reply(
        self, cells: list[Cell], words: list[int], sources: list[int], attention: list[float]
    ) -> Reply:
        said = [(word, cell) for word, cell in zip(words, sources, strict=True) if word > END]
        copied = [cells[cell] for _, cell in said if cell != SENTINEL]
        most = sorted(range(SENTINEL + 1, len(cells)), key=lambda n: -attention[n])

        def attended(values: bool) -> list[str]:
            shown = [n for n in most if cells[n].is_value == values][:_SHOWN]
            return [f"{attention[n]:.2f} {_described(cells[n])}" for n in shown]

        return Reply(
            [self.vocabulary.words[word] if n == SENTINEL else cells[n].text for word, n in said],
            {
                "attended": attended(values=True),
                "attended_words": attended(values=False),
                "copied": [_described(cell) for cell in copied if cell.is_value],
            },
            entities=dict(cell.names for cell in copied if cell.names),
        )


def _only_copied(domain: Domain, vocabulary: Vocabulary) -> list[int]:
    """Names and other free text are never written from the vocabulary, which would invent them."""
    values = (
        fold(value)
        for service in domain.services.values()
        for slot, column in (service.table.columns.items() if service.table else ())
        if service.slots[slot].kind == Kind.TEXT
        for value in column.values
    )
    return [vocabulary.numbers[value] for value in values if value in vocabulary.numbers]


def _described(cell: Cell) -> str:
    return f"{cell.text} ({cell.source})"


class Remembered:
    """The memories of some turns, as numbers."""

    def __init__(self, copier: Copier, turns: Iterable[Recollection]) -> None:
        self._numbers, self._device = copier.vocabulary.numbers, copier.device
        known, size = self._numbers.get, len(self._numbers)
        tagged = {tag: size + number for tag, number in copier.tags.numbers.items()}

        def bag(words: Iterable[str], tags: Iterable[str]) -> list[int]:
            return [known(x, UNKNOWN) for x in words] + [tagged[x] for x in tags if x in tagged]

        questions, bags, says = [], [], list[list[int]]()
        self._strangers: list[dict[str, int]] = []
        for cells, question, facts in turns:
            questions.append(bag(question, facts))
            bags += [bag((cell.word, *cell.neighbours), cell.tags) for cell in cells]
            self._strangers.append({cell.word: size + n for n, cell in enumerate(cells)})
            says.append([PAD, *self.numbered(len(says), (cell.word for cell in cells[1:]))])
        self._questions, self._bags, self._says = map(Sequences, (questions, bags, says))
        self.sizes = self._says.lengths
        self._starts = np.cumsum(self.sizes) - self.sizes

    def numbered(self, turn: int, words: Iterable[str]) -> list[int]:
        """A word that only the turn's memory holds is numbered after the vocabulary."""
        known, strangers = self._numbers, self._strangers[turn]
        return [known.get(word) or strangers.get(word, UNKNOWN) for word in words]

    def take(self, turns: Ints) -> Memories:
        cells = np.concatenate([self._starts[n] + np.arange(self.sizes[n]) for n in turns])
        return Memories(
            self._questions.take(turns, self._device),
            self._bags.take(cells, self._device),
            self._says.take(turns, self._device),
        )


def load_copier(run: Run, desk: Desk, hardware: Hardware, dropout: float = 0.0) -> Copier:
    shape, tags = saved_settings(MemoryShape, run), Vocabulary.load(run, TAGS)
    slots = {f"{ref.service}.{ref.name}" for ref in desk.placeholders.values()}
    if any("." in tag for tag in tags.words) and slots.isdisjoint(tags.words):
        raise InputError(
            f"{run.folder} knows only the tables of {run.config.domain}; train one on "
            f"{desk.domain.name}"
        )
    recall = Recall(desk, shape.rows, shape.matching)
    copier = Copier(recall, shape, Vocabulary.load(run), tags, hardware, dropout)
    restore(run, {PREFIX: copier.network})
    return copier


def load(run: Run, domain: Domain, hardware: Hardware) -> EndToEndPlayer:
    return EndToEndPlayer(load_copier(run, Desk(Catalog(domain)), hardware))
