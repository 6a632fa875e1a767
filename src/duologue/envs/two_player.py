"""The game that the joint methods train in, one dialogue at a time, for PettingZoo."""

from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray
from pettingzoo import AECEnv

from duologue.agents.users.tokens import CHOICES, FLAGS, MAX_TOKENS, SILENT, unpack
from duologue.domain.load import load_domain
from duologue.domain.schema import Domain
from duologue.domain.verdicts import Cause, Outcome
from duologue.engine.catalog import Catalog
from duologue.engine.codec import Codec
from duologue.engine.conditions import Conditions
from duologue.engine.features import DIALOGUE_FEATURES, SLOT_FEATURES
from duologue.engine.moves import MAIN_MOVES, SLOT_MOVES
from duologue.engine.observing import widest_service
from duologue.engine.records import Ints
from duologue.errors import InputError
from duologue.files import PathLike
from duologue.learn.game import STATE_SIZE, Game
from duologue.learn.rollout import Floats

USER, SYSTEM = "user", "system"

Sight = tuple[NDArray[Any], list[NDArray[np.bool_]]]
"""An agent's features, and the options allowed in each part of its action."""


class DialogueGame(AECEnv[str, dict[str, Any], ArrayLike]):
    """The user speaks, the system replies, and then each gets its own reward plus the shared one.

    Goals are those that training draws or, with `held_out`, those that evaluation does.
    """

    metadata = {"name": "duologue_v0", "render_modes": [], "is_parallelizable": False}

    def __init__(
        self, domain: PathLike | Domain, *, noise: float = 0.0, held_out: bool = False
    ) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        catalog = Catalog(load_domain(domain))
        self._conditions = Conditions(codec=Codec(catalog), noise=noise, training=not held_out)
        self._dialogue, slots = 0, widest_service(catalog.world)
        self._options = {
            USER: [len(CHOICES)] * MAX_TOKENS,
            SYSTEM: [len(MAIN_MOVES), *[len(SLOT_MOVES)] * slots],
        }
        self._features: dict[str, spaces.Box[Any]] = {
            USER: spaces.Box(0, 1, (MAX_TOKENS, FLAGS), np.int8),
            SYSTEM: spaces.Box(-np.inf, np.inf, (DIALOGUE_FEATURES + slots * SLOT_FEATURES,)),
        }
        self.possible_agents, self.render_mode = [USER, SYSTEM], None
        self.state_space = spaces.Box(-np.inf, np.inf, (STATE_SIZE,))
        self.action_spaces, self.observation_spaces = {}, {}
        for agent, options in self._options.items():
            masks = spaces.Tuple(map(spaces.MultiBinary, options))
            self.action_spaces[agent] = spaces.MultiDiscrete(options)
            self.observation_spaces[agent] = spaces.Dict(
                observation=self._features[agent], action_mask=masks
            )

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Begin a seed's first dialogue or, without one, the next."""
        if seed is not None:
            self._conditions, self._dialogue = replace(self._conditions, seed=seed), 0
        self._game = Game(self._conditions, rows=1, start=self._dialogue)
        self._dialogue += 1
        self.agents = self.possible_agents.copy()
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos = {agent: {} for agent in self.agents}
        self._sights = {agent: self._blank(agent) for agent in self.agents}
        self._prompt_user()

    def observe(self, agent: str) -> dict[str, Any]:
        """What the agent saw when it last had the floor."""
        features, allowed = self._sights[agent]
        masks = tuple(each.astype(np.int8) for each in allowed)
        return {"observation": features.copy(), "action_mask": masks}

    def state(self) -> Floats:
        """Both sides' views and the judge's, as the last turn began. It is for critics only."""
        return self._state.copy()

    def step(self, action: ArrayLike) -> None:
        agent = self.agent_selection
        if self.terminations[agent]:
            self._was_dead_step(action)
            return
        chosen = self._within_range(agent, action)
        self._cumulative_rewards[agent] = 0.0
        self._clear_rewards()
        if agent == USER:
            self._game.speak(chosen[:, : self._game.user_view.choices.shape[1]])
            self._prompt_system()
        else:
            self._game.reply(chosen[:, 0], chosen[:, 1:])
            self._end_turn()
        self._accumulate_rewards()

    def _within_range(self, agent: str, action: ArrayLike) -> Ints:
        """As a batch of one. The game takes a masked option for silence; so too an unknown one."""
        chosen, options = np.asarray(action), self._options[agent]
        if chosen.shape != (len(options),):
            raise InputError(f"the {agent}'s action is {len(options)} integers, not {action!r}")
        return np.where((chosen >= 0) & (chosen < options), chosen, SILENT).astype(np.int64)[None]

    def _blank(self, agent: str) -> Sight:
        space = self._features[agent]
        only_silence = [np.arange(count) == SILENT for count in self._options[agent]]
        return np.zeros(space.shape, space.dtype), only_silence

    def _prompt_user(self) -> None:
        view, (features, allowed) = self._game.user_view, self._blank(USER)
        count = view.choices.shape[1]
        features[:count] = unpack(view.words[0])
        if not self._game.leaving[0]:
            allowed[:count] = view.allowed()[0]
        self._sights[USER], self.agent_selection = (features, allowed), USER
        self._state = self._game.state()[0]

    def _prompt_system(self) -> None:
        seen = self._game.system_view()
        features = np.concatenate([seen.whole[0], seen.slots[0].ravel()])
        allowed = [seen.main_allowed[:, 0], *seen.slot_allowed[:, 0].T]
        self._sights[SYSTEM], self.agent_selection = (features, allowed), SYSTEM

    def _end_turn(self) -> None:
        user, system, shared = self._game.end_turn()
        own = {USER: user, SYSTEM: system}
        self.rewards = {agent: float(own[agent][0] + shared.reward[0]) for agent in own}
        if not shared.ended[0]:
            self._prompt_user()
            return
        # The game has already drawn another goal, which neither agent may see. The turn limit is
        # a way to fail the task, so it too terminates, and nothing is ever truncated.
        outcome, cause = list(Outcome)[shared.outcome[0]], [*Cause, ""][shared.cause[0]]
        self.infos = {agent: {"outcome": str(outcome), "cause": str(cause)} for agent in own}
        self.terminations, self.agent_selection = dict.fromkeys(own, True), USER
