"""Li et al.'s (2016) rewards for a reply. Models learnt by likelihood give them, not the policy."""

from collections.abc import Sequence

import torch
from torch import Tensor

from duologue.agents.chat.speaker import Lines, Speaker

_LEAST_COSINE = 0.2
"""Two lines cannot be made more worthwhile by being ever less alike."""


def by_token(log_probabilities: Tensor, lines: Lines) -> Tensor:
    lengths = torch.tensor([*map(len, lines)], device=log_probabilities.device)
    return log_probabilities.sum(1) / lengths


def ease_of_answering(model: Speaker, replies: Lines, dull: Lines) -> Tensor:
    """How unlikely a dull answer is to each reply."""
    rows = {reply: row for row, reply in enumerate(dict.fromkeys(replies))}
    answers = [*dull] * len(rows)
    chances = by_token(model.score([[reply] for reply in rows], answers), answers)
    return -chances.view(len(rows), -1).mean(1)[[rows[reply] for reply in replies]]


def information_flow(model: Speaker, histories: Sequence[Lines], replies: Lines) -> Tensor:
    """How unlike each reply is to its speaker's last utterance or, at first, to the opener."""
    own = model.vectors([history[-2:][0] for history in histories])
    vectors = model.vectors(replies).view(len(own), -1, own.shape[1])
    return (
        -torch.cosine_similarity(vectors, own[:, None], 2).clamp(min=_LEAST_COSINE).log().flatten()
    )


def recall(backward: Speaker, histories: Sequence[Lines], replies: Lines) -> Tensor:
    """How well each reply tells what it answers: the backward half of the coherence reward."""
    prompts = [history[-1] for history in histories for _ in range(len(replies) // len(histories))]
    return by_token(backward.score([[reply] for reply in replies], prompts), prompts)
