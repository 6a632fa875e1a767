"""A recurrent decoder that says a turn one act at a time, by pointing at tokens."""

import torch
from torch import Tensor, nn

from duologue.nn.choices import IMPOSSIBLE, sample_first_axis

MAX_STEPS = 8


class ActDecoder(nn.Module):
    """At each step it picks a token and a choice for it, or stops. Choice 0, silence, is unused."""

    def __init__(self, width: int, choices: int) -> None:
        super().__init__()
        self.cell = nn.GRUCell(2 * width, width)
        self.choice_codes = nn.Embedding(choices, width)
        self.query = nn.Linear(width, width)
        self.point = nn.Linear(width, choices)
        self.stop = nn.Linear(width, 1)

    def loss(self, intent: Tensor, keys: Tensor, allowed: Tensor, labels: Tensor) -> Tensor:
        """The negative log-likelihood of each turn, with its acts in their tokens' order."""
        places, choices = labels.shape[1], allowed.shape[2]
        order = torch.where(labels > 0, torch.arange(places, device=labels.device), places)
        order = nn.functional.pad(order.sort(1).values, (0, 1), value=places)
        spoken = nn.functional.pad(labels, (0, 1)).gather(1, order)
        losses, going = keys.new_zeros(len(keys)), torch.arange(len(keys), device=keys.device)
        hidden, last, free = intent, torch.zeros_like(intent), allowed.clone()
        for step in range(min(MAX_STEPS, places + 1)):
            hidden, log_chances = self._step(intent[going], hidden, last, keys[going], free[going])
            place, choice = order[going, step], spoken[going, step]
            losses = losses.index_add(
                0, going, -log_chances.gather(1, (place * choices + choice)[:, None])[:, 0]
            )
            more = place < places
            going, hidden, place, choice = going[more], hidden[more], place[more], choice[more]
            if not len(going):
                break
            last, free[going, place] = keys[going, place] + self.choice_codes(choice), False
        return losses

    def sample(
        self,
        intent: Tensor,
        keys: Tensor,
        allowed: Tensor,
        temperature: float,
        generator: torch.Generator,
    ) -> Tensor:
        """A choice for each token."""
        places, choices = allowed.shape[1:]
        chosen = torch.zeros(allowed.shape[:2], dtype=torch.long, device=keys.device)
        going = torch.arange(len(keys), device=keys.device)
        hidden, last, free = intent, torch.zeros_like(intent), allowed.clone()
        for _ in range(MAX_STEPS):
            hidden, log_chances = self._step(intent[going], hidden, last, keys[going], free[going])
            picked = sample_first_axis(log_chances.T / temperature, generator)
            more = picked < places * choices
            going, hidden, picked = going[more], hidden[more], picked[more]
            if not len(going):
                break
            place, choice = picked // choices, picked % choices
            chosen[going, place] = choice
            last, free[going, place] = keys[going, place] + self.choice_codes(choice), False
        return chosen

    def _step(
        self, intent: Tensor, hidden: Tensor, last: Tensor, keys: Tensor, free: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The next state, and log-probabilities over (token, choice) pairs and, last, stopping."""
        hidden = self.cell(torch.cat([intent, last], 1), hidden)
        pairs = self.point((keys + self.query(hidden)[:, None]).relu_())
        pairs = pairs.masked_fill(~free, IMPOSSIBLE)
        pairs[:, :, 0] = IMPOSSIBLE
        return hidden, torch.cat([pairs.flatten(1), self.stop(hidden)], 1).log_softmax(1)
