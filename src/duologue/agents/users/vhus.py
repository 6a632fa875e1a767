"""VHUS (Gür et al. 2018): encoders of the goal and of each reply, and a latent for each turn.

It is told nothing about how far its goal has come. Its context must keep track of that.
"""

import torch
from torch import Tensor, nn
from torch.distributions import Normal, kl_divergence

from duologue.agents.users import tokens as t
from duologue.agents.users.neural import Inputs, Shape, UserNetwork, certain, over_turns
from duologue.nn.decoder import ActDecoder

_KL_WEIGHT = 0.01
_IDENTITY = [
    t.EXISTS,
    t.IS_TASK,
    t.IN_TRANSACTION,
    t.IS_NAME,
    *range(t.SERVICE_NUMBER, t.LEFT_TO_STATE),
]
_GOAL = [*_IDENTITY, t.HAS_VALUE, t.IS_WANTED_FACT, t.OUTSIDE_GOAL]
_REPLY = [
    *_GOAL,
    t.CONTRADICTED,
    *range(t.INFORMED, t.REFUSED_FOR + 1),
    *range(t.SYSTEM_ON_TOPIC, t.ASKED_FOR_MORE + 1),
]


class VHUS(UserNetwork):
    def __init__(self, shape: Shape, dropout: float) -> None:
        super().__init__(shape, dropout)
        width = self.state_size = shape.width
        self.goal_encoder = nn.GRU(len(_GOAL), width, batch_first=True)
        self.reply_encoder = nn.GRU(len(_REPLY), width, batch_first=True)
        self.context = nn.GRU(width, width, batch_first=True)
        self.prior, self.posterior = nn.Linear(width, 2 * width), nn.Linear(width, 2 * width)
        self.start = nn.Sequential(nn.Dropout(dropout), nn.Linear(2 * width, width), nn.Tanh())
        self.embed = nn.Linear(len(_REPLY), width)
        self.decoder = ActDecoder(width, len(t.CHOICES))

    def loss(self, inputs: Inputs, labels: Tensor, lengths: list[int]) -> Tensor:
        firsts = torch.tensor([0, *lengths[:-1]], device=labels.device).cumsum(0)
        goals = _encode(self.goal_encoder, inputs.flags[firsts][..., _GOAL])
        replies = inputs.flags[..., _REPLY]
        contexts = over_turns(self.context, _encode(self.reply_encoder, replies), lengths, goals)
        before = contexts.roll(1, 0).index_copy(0, firsts, goals)
        prior, posterior = _gaussian(self.prior(before)), _gaussian(self.posterior(contexts))
        latent = prior.rsample() if self.training else prior.mean
        intent = self.start(torch.cat([contexts, latent], 1))
        errors = self.decoder.loss(intent, self.embed(replies), inputs.allowed, labels)
        return errors + _KL_WEIGHT * kl_divergence(prior, posterior).sum(1)

    def choose(
        self, inputs: Inputs, state: Tensor, temperature: float, generator: torch.Generator
    ) -> tuple[Tensor, Tensor]:
        if (new := ~state.any(1)).any():
            state[new] = _encode(self.goal_encoder, inputs.flags[new][..., _GOAL])
        replies, prior = inputs.flags[..., _REPLY], _gaussian(self.prior(state))
        state = self.context(_encode(self.reply_encoder, replies)[:, None], state[None])[1][0]
        noise = torch.randn(state.shape, generator=generator, device=state.device)
        intent = self.start(torch.cat([state, prior.mean + prior.stddev * noise], 1))
        keys = self.embed(replies)
        return certain(
            self.decoder.sample(intent, keys, inputs.allowed, temperature, generator)
        ), state


def _encode(rnn: nn.GRU, flags: Tensor) -> Tensor:
    """The state after the last token that is not padding."""
    last = flags[..., 0].sum(1).long() - 1
    return rnn(flags)[0][torch.arange(len(flags), device=flags.device), last]


def _gaussian(parameters: Tensor) -> Normal:
    mean, spread = parameters.chunk(2, 1)
    return Normal(mean, nn.functional.softplus(spread) + 1e-4, validate_args=False)
