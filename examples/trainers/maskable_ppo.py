"""Train a dialogue system with sb3-contrib's MaskablePPO.

python examples/trainers/maskable_ppo.py [DOMAIN] [TURNS]
"""

import sys

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecEnv

from duologue.envs import DialogueVectorEnv


class Batched(VecEnv):
    """Stable-Baselines3 has a vector interface of its own. This puts ours behind it."""

    def __init__(self, env):
        self.env = env
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)

    def reset(self):
        return self.env.reset(seed=self._seeds[0])[0]

    def step_async(self, actions):
        self.actions = actions

    def step_wait(self):
        seen, rewards, ended, _, _ = self.env.step(self.actions)
        return seen, rewards / 80, ended, [{} for _ in ended]  # returns near 1 suit its critic

    def env_method(self, name, *args, indices=None, **options):
        return getattr(self.env, name)(*args, **options)

    def get_attr(self, name, indices=None):
        return [getattr(self.env, name)] * self.num_envs

    def set_attr(self, name, value, indices=None):
        setattr(self.env, name, value)

    def env_is_wrapped(self, wrapper_class, indices=None):
        return [False] * self.num_envs

    def close(self):
        self.env.close()


def success(model, domain, dialogues=500):
    """On goals that training never draws. Only each row's first dialogue counts."""
    env = DialogueVectorEnv(domain, dialogues, held_out=True)
    seen, _ = env.reset(seed=0)
    playing, passes = np.ones(dialogues, bool), 0
    while playing.any():
        actions, _ = model.predict(seen, action_masks=env.action_masks(), deterministic=True)
        seen, _, ended, _, info = env.step(actions)
        if ended.any():
            passes += info["final_info"]["is_success"][playing].sum()
        playing &= ~ended
    return passes / dialogues


def main(domain="cafes", turns=200_000, seed=0):
    torch.distributions.Distribution.set_default_validate_args(False)  # checking them is slow
    env = Batched(DialogueVectorEnv(domain, 256, shaping=40))
    model = MaskablePPO(
        "MlpPolicy",
        env,
        learning_rate=2e-3,
        n_steps=16,
        batch_size=1024,
        n_epochs=3,
        gae_lambda=0.8,
        seed=int(seed),
        device="cpu",
    )
    before = success(model, domain)
    after = success(model.learn(int(turns)), domain)
    print(f"Success on held-out goals: {before:.3f} before training, and {after:.3f} after")
    return before, after


if __name__ == "__main__":
    main(*sys.argv[1:])
