"""The two halves of a centralised agent. Each needs the other's view, so they play together."""

from weakref import WeakKeyDictionary

import numpy as np
import torch

from duologue.agents.registry import Hardware
from duologue.agents.systems.policy import PolicyPlayer, load_policy
from duologue.agents.users.learned import LearnedUser, Scores
from duologue.agents.users.neural import load_model
from duologue.agents.users.tokens import THIS_TURN, Tokens
from duologue.domain.schema import Domain
from duologue.engine.codec import Codec
from duologue.engine.features import DIALOGUE_FEATURES
from duologue.engine.players import Side
from duologue.engine.records import Ints
from duologue.errors import InputError
from duologue.nn.policies import View
from duologue.runs.folder import Run


class _Board:
    """What each half last saw, by row."""

    def __init__(self, rows: int) -> None:
        self.user = np.zeros((rows, THIS_TURN), np.float32)
        self.system = np.zeros((rows, DIALOGUE_FEATURES), np.float32)
        self.has_system = False


_BOARDS: WeakKeyDictionary[Codec, _Board] = WeakKeyDictionary()
"""The two sides of a batch share their codec, and nothing else."""
_ALONE = (
    "a centralised run is one agent that sees both the goal and the tracker, so it cannot be "
    "deployed with a partner; give it as both --user and --system"
)


class _UserHalf(LearnedUser):
    def recall(self, side: Side, rows: Ints, tokens: Tokens, state: Scores) -> Scores:
        board = _BOARDS.setdefault(side.codec, _Board(len(side.views)))
        going = side.turns[rows] > 0
        if going.any() and not board.has_system:
            raise InputError(_ALONE)
        board.user[rows] = tokens.digest()
        return board.system[rows] * going[:, None]


class _SystemHalf(PolicyPlayer):
    def view(self, side: Side, rows: Ints) -> View:
        if (board := _BOARDS.get(side.codec)) is None:
            raise InputError(_ALONE)
        view = super().view(side, rows)
        board.system[rows], board.has_system = view.whole.numpy(force=True), True
        return view._replace(hints=torch.from_numpy(board.user[rows]).to(view.whole.device))


def load_user(run: Run, domain: Domain, hardware: Hardware) -> LearnedUser:
    return _UserHalf(load_model(run, hardware))


def load_system(run: Run, domain: Domain, hardware: Hardware) -> PolicyPlayer:
    return _SystemHalf(load_policy(run, domain), hardware)
