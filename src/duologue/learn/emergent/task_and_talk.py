"""Task and Talk (Kottur et al. 2017): two bots invent symbols to name an object's values.

Most pairs settle in a code that loses some games for good. So pairs are trained one after another,
and the one that wins most games on the seen objects is kept.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
import torch
from pydantic import Field

from duologue.agents.saved import saved_settings, saved_values
from duologue.domain.schema import Domain
from duologue.engine.records import Ints
from duologue.learn.emergent.lexicon import lexicon, topographic_similarity
from duologue.learn.emergent.objects import Objects, Subject, find_objects
from duologue.learn.learner import Learner, Positive, Setup, Step, Weight
from duologue.nn.sequences.reinforce import against_siblings, policy_gradient_loss
from duologue.nn.talkers import ROUNDS, Games, Pair
from duologue.nn.weights import arrays_of, restore, stored
from duologue.runs.folder import Arrays, Run

LEXICON = "lexicon.txt"
_OVERCOMPLETE = 64
_COPIES = 4
"""How often each game of a batch is played. The others are each one's baseline."""
_POINTS = 3.0
"""For each right value."""
_CHECK_EVERY = 50
_MOST_JUDGED = 500
"""Objects. A larger table is judged on an even spread of them."""


@dataclass(frozen=True, kw_only=True)
class Game(Subject):
    vocabulary: Literal["overcomplete", "attribute-value", "memoryless"] = "memoryless"


@dataclass(frozen=True, kw_only=True)
class Settings(Game):
    pairs: Annotated[int, Field(ge=1)] = 8
    """How many are tried, unless one wins every game on the seen objects."""
    updates: Annotated[int, Field(ge=1)] = 500
    """For each pair."""
    batch: Annotated[int, Field(ge=1, le=10_000)] = 64
    learning_rate: Positive = 0.1
    entropy: Weight = 0.25
    """The bonus for trying other symbols. It fades over each pair's updates."""


class TaskAndTalk(Learner):
    roles = ()
    defaults: ClassVar[Settings] = Settings()

    @classmethod
    def inherited(cls, run: Run) -> dict[str, Any]:
        return saved_values(Game, run)

    def __init__(self, setup: Setup, settings: Settings, init: Run | None) -> None:
        setup.refuse_system()
        self.settings, self.device = settings, setup.device
        self.objects = find_objects(setup.only_domain(), settings, setup.conditions.seed, init)
        setup.sources.append(self.objects.source)
        self.seen = torch.from_numpy(self.objects.seen).to(self.device)
        self.generator = torch.Generator(self.device).manual_seed(torch.initial_seed())
        self.updates, self.best_accuracy = 0, -1.0
        self.best = _new_pair(self.objects, settings).to(self.device)
        self._start_pair()
        if init:
            restore(init, {"pair.": self.pair})
            self._check()

    def _start_pair(self) -> None:
        self.pair = _new_pair(self.objects, self.settings).to(self.device)
        rate = self.settings.learning_rate
        self.optimiser = torch.optim.Adam(self.pair.parameters(), rate, fused=True)

    def step(self, done: float) -> Step:
        settings, age = self.settings, self.updates % self.settings.updates
        if self.updates and not age:
            self._start_pair()
        count = min(_CHECK_EVERY, settings.updates - age)
        for update in range(age, age + count):
            self._update(settings.entropy * (1 - update / settings.updates))
        self.updates += count
        diagnostics = {"seen_accuracy": self._check(), "pair": -(-self.updates // settings.updates)}
        tried = self.updates / (settings.updates * settings.pairs)
        return Step(
            turns=count * settings.batch * _COPIES * ROUNDS,
            done=1.0 if self.best_accuracy == 1 else tried,
            diagnostics=diagnostics,
        )

    def _update(self, entropy: float) -> None:
        objects, tasks = (
            torch.randint(
                len(each), (self.settings.batch,), generator=self.generator, device=self.device
            ).repeat_interleave(_COPIES)
            for each in (self.seen, self.pair.tasks)
        )
        games: Games = self.pair(self.seen[objects], tasks, self.generator)
        guessed = games.guesses.gather(0, games.wanted[None])[0]
        # Points for each value favour a symbol that settles one over a symbol that halves two.
        advantages = against_siblings(_POINTS * guessed.detach().exp().sum(0), _COPIES)
        talking = policy_gradient_loss(games.log_probabilities, advantages)
        loss = talking - (guessed.sum(0) + entropy * games.entropies.sum(1)).mean()
        self.optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        self.optimiser.step()

    def _check(self) -> float:
        accuracy = _share(_play(self.pair, self.objects.seen)[1].right.all(0))
        if accuracy > self.best_accuracy:
            self.best_accuracy = accuracy
            self.best.load_state_dict(self.pair.state_dict())
        return accuracy

    def arrays(self, final: bool) -> Arrays:
        kept = arrays_of(self.best, "pair.") | self.objects.arrays()
        if final:
            return kept
        progress = {"progress": np.array([self.updates, self.best_accuracy])}
        return kept | progress | stored({"latest.": self.pair, "optimiser.": self.optimiser})

    def resume(self, run: Run) -> None:
        updates, self.best_accuracy = run.load("progress")[0][""].tolist()
        self.updates = int(updates)
        restore(run, {"pair.": self.best, "latest.": self.pair, "optimiser.": self.optimiser})

    def measure(self) -> dict[str, float]:
        return _measure(self.best, self.objects)

    def write(self, folder: Path) -> None:
        seen, unseen = (_play(self.best, each) for each in (self.objects.seen, self.objects.unseen))
        (folder / LEXICON).write_text(lexicon(self.objects, seen, unseen), encoding="utf-8")


def measure_run(run: Run, domain: Domain) -> dict[str, float]:
    game = saved_settings(Game, run)
    objects = find_objects(domain, game, run.config.seed, run)
    pair = _new_pair(objects, game)
    restore(run, {"pair.": pair})
    return _measure(pair, objects)


def _new_pair(objects: Objects, game: Game) -> Pair:
    sizes = objects.sizes
    questions, answers = {
        "overcomplete": (_OVERCOMPLETE, _OVERCOMPLETE),
        "attribute-value": (len(sizes), sum(sizes)),
        "memoryless": (len(sizes), max(sizes)),
    }[game.vocabulary]
    return Pair(sizes, questions, answers, memory=game.vocabulary != "memoryless")


def _play(pair: Pair, cells: Ints) -> tuple[Ints, Games]:
    judged = cells[np.linspace(0, len(cells) - 1, min(len(cells), _MOST_JUDGED), dtype=int)]
    return judged, pair.every_game(torch.from_numpy(judged).to(pair.tasks.device))


def _measure(pair: Pair, objects: Objects) -> dict[str, float]:
    seen, unseen = (_play(pair, each)[1].right for each in (objects.seen, objects.unseen))
    cells, games = _play(pair, objects.cells)
    answers = games.symbols[:, 1::2].reshape(len(cells), -1).numpy(force=True)
    return {
        "unseen_accuracy": _share(unseen.all(0)),
        "unseen_one_right": _share(unseen.any(0)),
        "seen_accuracy": _share(seen.all(0)),
        "topographic_similarity": topographic_similarity(cells, answers),
    }


def _share(flags: torch.Tensor) -> float:
    return int(flags.sum()) / len(flags)
