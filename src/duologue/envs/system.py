"""The system's seat as a Gymnasium environment: many dialogues at once, or one."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import Env, spaces
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from duologue.agents.registry import AgentSpec, Hardware, distinct, load_agent
from duologue.domain.load import load_domain
from duologue.domain.schema import MAX_SLOTS, Domain
from duologue.domain.verdicts import Cause, Outcome
from duologue.engine.catalog import Catalog
from duologue.engine.codec import Codec
from duologue.engine.codes import PASS
from duologue.engine.conditions import Conditions
from duologue.engine.features import DIALOGUE_FEATURES, SLOT_FEATURES
from duologue.engine.moves import MAIN_MOVES, SLOT_MOVES
from duologue.engine.observing import widest_service
from duologue.engine.players import Absent
from duologue.errors import InputError
from duologue.files import PathLike
from duologue.language.channel import open_channel
from duologue.learn.rollout import Dialogues, Feedback, Floats

Flags = NDArray[np.bool_]
Info = dict[str, Any]

_OUTCOMES = np.array([*map(str, Outcome)], object)
_CAUSES = np.array([*map(str, Cause), ""], object)


class DialogueVectorEnv(VectorEnv[Any, Any, Any]):
    """All the dialogues step in one call of the engine. One that ends begins anew in that step.

    Goals are those that training draws or, with `held_out`, those that evaluation does.
    `shaping` is a further reward for meeting a whole goal, paid part by part.
    """

    metadata = {"render_modes": [], "autoreset_mode": AutoresetMode.SAME_STEP}

    def __init__(
        self,
        domain: PathLike | Domain,
        num_envs: int = 256,
        *,
        user: AgentSpec | Iterable[AgentSpec] = "agenda",
        noise: float = 0.0,
        text: bool = False,
        shaping: float = 0.0,
        held_out: bool = False,
        render_mode: str | None = None,  # trainers pass it, though there is nothing to draw
    ) -> None:
        catalog, hardware = Catalog(load_domain(domain)), Hardware()
        self._users = [
            load_agent("user", spec, catalog.domain, hardware).player
            for spec in distinct(user, "user")
        ]
        if num_envs < 1 or num_envs % len(self._users):
            raise InputError(f"num_envs must be a multiple of {len(self._users)}, not {num_envs}")
        channel = open_channel(catalog.domain, hardware, self._users, text=text)
        self._conditions = Conditions(
            codec=Codec(catalog), noise=noise, channel=channel, training=not held_out
        )
        self._shaping, self._start = shaping, 0
        self._dialogues: Dialogues | None = None
        self._options = np.array(
            [len(MAIN_MOVES), *[len(SLOT_MOVES)] * widest_service(catalog.world)]
        )
        firsts = np.cumsum(self._options) - self._options
        self._places = firsts + self._options.sum() * np.arange(num_envs)[:, None]
        """Where in the masks each part of each action has its first option."""
        size = DIALOGUE_FEATURES + (len(self._options) - 1) * SLOT_FEATURES
        self._nothing_seen = np.empty(1, object)
        self._nothing_seen[0] = np.broadcast_to(np.float32(0), size)
        self.num_envs = num_envs
        self.single_observation_space = spaces.Box(0, MAX_SLOTS, (size,))
        self.single_action_space = spaces.MultiDiscrete(self._options)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Floats, Info]:
        """Begin a seed's first dialogues or, without one, some that have not been played."""
        super().reset(seed=seed)
        if seed is None and self._dialogues:
            self._start += max(each.job.finished for each in self._dialogues.arenas) + self.num_envs
        else:
            seed = int(self.np_random.integers(1 << 62)) if seed is None else seed
            self._conditions, self._start = replace(self._conditions, seed=seed), 0
        self._dialogues = Dialogues(
            self._conditions, self._users, Absent(), self.num_envs, self._start
        )
        return self._observe(self._dialogues)

    def step(self, actions: ArrayLike) -> tuple[Floats, Floats, Flags, Flags, Info]:
        """A masked or unknown option counts as option 0, silence."""
        if not (dialogues := self._dialogues):
            raise ResetNeeded("call reset() before step()")
        chosen = np.asarray(actions, np.int64)
        if chosen.shape != self._places.shape:
            raise InputError(f"actions have the shape {self._places.shape}, not {chosen.shape}")
        chosen = chosen * ((chosen >= 0) & (chosen < self._options))
        chosen *= self._masks.take(self._places + chosen)
        dialogues.reply(chosen[:, 0], chosen[:, 1:])
        feedback = dialogues.end_turn()
        seen, info = self._observe(dialogues)
        if feedback.ended.any():
            info |= self._endings(feedback)
        reward = feedback.reward + self._shaping * feedback.progress
        # The turn limit is a way to fail the task, so it too terminates.
        return seen, reward, feedback.ended, np.zeros_like(feedback.ended), info

    def action_masks(self) -> Flags:
        """`[dialogue, option]`, with the parts of an action side by side."""
        return self._masks.copy()

    def _observe(self, dialogues: Dialogues) -> tuple[Floats, Info]:
        seen, count = dialogues.observe(), self.num_envs
        by_slot = np.stack(tuple(seen.slot_allowed), 2).reshape(count, -1)
        self._masks: Flags = np.concatenate([seen.main_allowed.T, by_slot], 1)
        info = {"action_mask": self._masks.astype(np.int8), "_action_mask": np.ones(count, bool)}
        return np.concatenate([seen.whole, seen.slots.reshape(count, -1)], 1), info

    def _endings(self, feedback: Feedback) -> Info:
        def spread(**columns: NDArray[Any]) -> Info:
            info: Info = {}
            for name, values in columns.items():
                column = np.full(self.num_envs, None).astype(values.dtype, copy=False)
                column[feedback.ended] = values
                info |= {name: column, f"_{name}": feedback.ended.copy()}
            return info

        verdicts = spread(
            outcome=_OUTCOMES[feedback.outcome],
            cause=_CAUSES[feedback.cause],
            is_success=feedback.outcome == PASS,
        )
        final = {"final_info": verdicts, "_final_info": feedback.ended.copy()}
        return spread(final_obs=self._nothing_seen) | final


class DialogueEnv(Env[Floats, Any]):
    """One dialogue at a time. It takes the options of `DialogueVectorEnv`."""

    def __init__(self, domain: PathLike | Domain, **options: Any) -> None:
        self._batch = DialogueVectorEnv(domain, 1, **options)
        self._next: Floats | None = None
        """The opening of the dialogue that began as the last one ended."""
        self.observation_space = self._batch.single_observation_space
        self.action_space = self._batch.single_action_space

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Floats, Info]:
        """Begin a seed's first dialogue or, without one, the next."""
        super().reset(seed=seed)
        seen, self._next = self._next, None
        if seed is not None or seen is None:
            seen, _ = self._batch.reset(seed=seed)
        return seen[0], self._info()

    def step(self, action: ArrayLike) -> tuple[Floats, float, bool, bool, Info]:
        if self._next is not None:
            raise ResetNeeded("this dialogue is over; call reset()")
        seen, reward, ended, _, info = self._batch.step(np.asarray(action)[None])
        if not ended[0]:
            return seen[0], float(reward[0]), False, False, self._info()
        self._next, final = seen, info["final_info"]
        verdict = {name: final[name].item(0) for name in ("outcome", "cause", "is_success")}
        return np.zeros_like(seen[0]), float(reward[0]), True, False, self._info() | verdict

    def action_masks(self) -> Flags:
        """The parts' options side by side, as MaskablePPO takes them."""
        return self._batch.action_masks()[0]

    def _info(self) -> Info:
        """The mask as `action_space.sample` takes it."""
        main, rest = np.split(self.action_masks().astype(np.int8), [len(MAIN_MOVES)])
        return {"action_mask": (main, *rest.reshape(-1, len(SLOT_MOVES)))}
