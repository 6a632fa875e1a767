"""PPO that makes no difference among the turns that went worse than its critic expected."""

from duologue.learn.ppo import PPO


class Optimist(PPO):
    stored_as = "ppo"

    def estimate(self, decisions, rewards, ends):
        rollout = super().estimate(decisions, rewards, ends)
        return rollout._replace(advantages=rollout.advantages.clip(min=0))
