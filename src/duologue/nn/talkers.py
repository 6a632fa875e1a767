"""The two bots of Task and Talk. Each is log-linear in pairs of the things that it knows."""

from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

import torch
from torch import Tensor, nn

from duologue.nn.choices import IMPOSSIBLE, sample_first_axis

ROUNDS = 2


class Scores(nn.Module):
    """A table with a score for each option, for every pair of two features."""

    def __init__(self, first: int, second: int, options: int, spread: float = 0.0) -> None:
        super().__init__()
        self.second = second
        self.table = nn.Parameter(spread * torch.randn(first * second, options))

    def forward(self, first: Tensor, second: Tensor) -> Tensor:
        return nn.functional.embedding(first * self.second + second, self.table)


class Answerer(nn.Module):
    """It sees the object. Without memory it cannot even tell which round it is in."""

    def __init__(self, values: int, questions: int, answers: int, memory: bool) -> None:
        super().__init__()
        self.asked = Scores(questions, values, answers, 0.1)
        recalled = (ROUNDS, questions, answers) if memory else ()
        self.memory = nn.ModuleList(Scores(size, values, answers, 0.1) for size in recalled)

    def forward(self, objects: Tensor, question: Tensor, earlier: Sequence[Tensor]) -> Tensor:
        """`earlier` is the last round's question and answer, if there was one."""
        scores = self.asked(question[:, None], objects)
        recalled = (torch.full_like(question, bool(earlier)), *earlier)
        for table, feature in zip(self.memory, recalled, strict=False):
            scores = scores + table(feature[:, None], objects)
        return scores.sum(1)


class Asker(nn.Module):
    """It knows the task, which is to name the object's values in two of the columns."""

    def __init__(self, tasks: int, values: int, questions: int, answers: int) -> None:
        super().__init__()
        self.opening = nn.Parameter(0.1 * torch.randn(tasks, questions))
        self.after_question = Scores(tasks, questions, questions, 0.1)
        self.after_answer = Scores(tasks, answers, questions)
        self.exchange = Scores(questions, answers, values)
        self.position = nn.ModuleList(Scores(tasks, answers, values) for _ in range(ROUNDS))

    def forward(self, tasks: Tensor, earlier: Sequence[Tensor]) -> Tensor:
        if not earlier:
            return nn.functional.embedding(tasks, self.opening)
        return self.after_question(tasks, earlier[0]) + self.after_answer(tasks, earlier[1])

    def believe(self, tasks: Tensor, symbols: Sequence[Tensor]) -> Tensor:
        """A score for every value of every column."""
        rounds = zip(self.position, symbols[::2], symbols[1::2], strict=True)
        return torch.stack([self.exchange(q, a) + table(tasks, a) for table, q, a in rounds]).sum(0)


class Games(NamedTuple):
    symbols: Tensor
    """`[game, utterance]`: question, answer, question, answer."""
    log_probabilities: Tensor
    entropies: Tensor
    guesses: Tensor
    """`[value, wanted, game]`: log-probabilities for each of the two values that are wanted."""
    wanted: Tensor
    """`[wanted, game]`: the true values."""

    @property
    def right(self) -> Tensor:
        return self.guesses.max(0).indices == self.wanted


class Pair(nn.Module):
    tasks: Tensor
    """`[task, wanted]`: every ordered pair of columns."""
    owners: Tensor
    """The column of each value."""

    def __init__(self, sizes: Sequence[int], questions: int, answers: int, memory: bool) -> None:
        super().__init__()
        tasks = torch.tensor(list(permutations(range(len(sizes)), 2)))
        self.register_buffer("tasks", tasks, persistent=False)
        self.register_buffer(
            "owners", torch.repeat_interleave(torch.tensor(sizes)), persistent=False
        )
        self.asker = Asker(len(tasks), sum(sizes), questions, answers)
        self.answerer = Answerer(sum(sizes), questions, answers, memory)

    def forward(
        self, objects: Tensor, tasks: Tensor, generator: torch.Generator | None = None
    ) -> Games:
        """Without a generator, each bot says its likeliest symbol."""
        symbols: list[Tensor] = []
        chances, entropies = [], []

        def say(scores: Tensor) -> None:
            logs = scores.T.log_softmax(0)
            said = sample_first_axis(logs.detach(), generator) if generator else logs.max(0).indices
            symbols.append(said)
            chances.append(logs.gather(0, said[None])[0])
            entropies.append(-(logs.softmax(0) * logs).sum(0))

        for _ in range(ROUNDS):
            earlier = symbols[-2:]
            say(self.asker(tasks, earlier))
            say(self.answerer(objects, symbols[-1], earlier))
        columns = self.tasks[tasks].T
        beliefs = self.asker.believe(tasks, symbols).T[:, None]
        guesses = beliefs.where(self.owners[:, None, None] == columns, IMPOSSIBLE).log_softmax(0)
        said = (torch.stack(each, 1) for each in (symbols, chances, entropies))
        return Games(next(said), next(said), next(said), guesses, objects.T.gather(0, columns))

    @torch.no_grad()
    def every_game(self, objects: Tensor) -> Games:
        """Object after object, each with every task."""
        tasks = torch.arange(len(self.tasks), device=objects.device)
        return self(objects.repeat_interleave(len(tasks), 0), tasks.repeat(len(objects)))
