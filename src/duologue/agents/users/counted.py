"""Users whose behaviour is a table of counts: the bigram user and the graph user."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from duologue.agents.registry import Hardware
from duologue.agents.users import tokens as t
from duologue.agents.users.learned import PREFIX, LearnedUser, Scores, check_version
from duologue.agents.users.tokens import Tokens
from duologue.domain.schema import Domain
from duologue.engine.records import Ints
from duologue.errors import InputError
from duologue.runs.folder import Run

_BACKOFF = 2.0
"""How many observations the coarser estimate is worth."""


@dataclass
class Counted:
    """A token's choice depends only on its node: which of a few flags it has."""

    counts: NDArray[np.float64]
    """`[node, choice]`"""

    state_size: ClassVar[int] = 0
    faithful: ClassVar[bool] = False
    coarse: ClassVar[tuple[int, ...]]
    """The flags that a rare node backs off to."""
    fine: ClassVar[tuple[int, ...]]

    @classmethod
    def empty(cls) -> "Counted":
        return cls(np.zeros((1 << len(cls.coarse + cls.fine), len(t.CHOICES))))

    def nodes(self, tokens: Tokens) -> Ints:
        flags = tokens.words[..., 0]
        return sum(
            (flags >> flag & 1) << place for place, flag in enumerate(self.coarse + self.fine)
        )  # type: ignore[return-value]

    def count(self, tokens: Tokens, labels: NDArray[np.uint8]) -> None:
        real = tokens.has(t.EXISTS)
        np.add.at(self.counts, (self.nodes(tokens)[real], labels[real]), 1)
        self.__dict__.pop("log_chances", None)

    @cached_property
    def log_chances(self) -> Scores:
        by_coarse = self.counts.reshape(-1, 1 << len(self.coarse), len(t.CHOICES))
        prior = by_coarse.sum(0) + 0.01
        smoothed = by_coarse + _BACKOFF * prior / prior.sum(-1, keepdims=True)
        chances = smoothed / smoothed.sum(-1, keepdims=True)
        return np.log(chances, dtype=np.float32).reshape(self.counts.shape)

    def scores(self, tokens: Tokens, state: Scores, seed: int) -> Scores:
        return self.log_chances[self.nodes(tokens)]


class Bigram(Counted):
    """Eckert et al. 1997, with a goal's values: it reacts to the last reply, with no memory."""

    coarse = (t.IS_TASK, t.HAS_VALUE, t.IS_WANTED_FACT, t.REQUESTED, t.SYSTEM_ON_TOPIC)
    fine = (
        *(t.IN_TRANSACTION, t.OPENING, t.SERVICE_NUMBER, t.INFORMED, t.CONFIRMED_RIGHTLY),
        *(t.CONFIRMED_WRONGLY, t.OFFERED, t.REFUSED, t.REPORTED, t.PROPOSED, t.ASKED_FOR_MORE),
    )


class Graph(Counted):
    """Scheffler and Young 2002: the goal fixes the legal paths, and counts choose among them."""

    faithful = True
    coarse = (t.IS_TASK, t.CURRENT, t.TO_STATE, t.TO_ASK, t.REQUESTED, t.CONFIRMED_RIGHTLY)
    fine = (
        *(t.IN_TRANSACTION, t.HAS_VALUE, t.CONFIRMED_WRONGLY, t.CONTRADICTED, t.MISSTATED),
        *(t.BEGUN, t.SERVED, t.ALL_STATED, t.QUESTIONED, t.PROPOSED),
    )


MODELS: dict[str, type[Counted]] = {"bigram": Bigram, "graph": Graph}


def load_model(run: Run) -> Counted:
    check_version(run)
    model, counts = MODELS[run.config.method].empty(), run.load(PREFIX)[0].get("counts")
    if counts is None or counts.shape != model.counts.shape:
        raise InputError(f"the counts in {run.folder} do not fit a {run.config.method} user")
    model.counts = counts
    return model


def load(run: Run, domain: Domain, hardware: Hardware) -> LearnedUser:
    model = load_model(run)
    return LearnedUser(model, mindful=model.faithful, faithful=model.faithful)
