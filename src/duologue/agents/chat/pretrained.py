"""A causal language model from Hugging Face as a speaker.

Only its biases and norms are tuned, so that its copies share the rest and a run folder stays small.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from duologue.agents.chat.outside import as_messages
from duologue.agents.chat.speaker import MEMORY, Line, Lines, Options, Speaker
from duologue.errors import InputError
from duologue.language.models import LocalModel
from duologue.nn.sequences.batches import Padded
from duologue.nn.sequences.words import tokenise

_LENGTH, _BATCH = 40, 16


class Pretrained(Speaker):
    def __init__(self, name: str, model: LocalModel) -> None:
        super().__init__()
        if not model.continues:
            raise InputError(
                f"{name} is not a causal model; name one such as hf:distilbert/distilgpt2"
            )
        self.network, self._model = model.network.float(), model
        self._tokenizer = tokenizer = model.tokenizer
        self._gap = "" if tokenizer.chat_template else " "
        self._ends = [tokenizer.eos_token_id]
        if not tokenizer.chat_template:  # it would go on to write the other side's line
            texts = tokenizer.batch_decode([[token] for token in range(len(tokenizer))])
            breaks = [token for token, text in enumerate(texts) if "\n" in text]
            self._ends = sorted(breaks, key=lambda token: texts[token] != "\n") + self._ends
        for weights in self.parameters():
            weights.requires_grad_(weights.ndim == 1)

    def shared(self) -> list[Any]:
        return [*super().shared(), self._tokenizer, self._model]

    @property
    def token_count(self) -> int:
        return self.network.get_input_embeddings().num_embeddings

    def encode(self, text: str) -> Line:
        tokens = self._tokenizer.encode(self._gap + text, add_special_tokens=False)
        return (*tokens, self._ends[0])[:_LENGTH]

    def decode(self, line: Line) -> str:
        return " ".join(self._tokenizer.decode(line, skip_special_tokens=True).split())

    def word_count(self, line: Line) -> int:
        return len(tokenise(self.decode(line))) + 1

    @torch.no_grad()
    def sample(
        self,
        histories: Sequence[Lines],
        copies: int = 1,
        temperature: float = 1.0,
        prefixes: Lines | None = None,
    ) -> list[Line]:
        starts = [prefix for prefix in prefixes or [()] * len(histories) for _ in range(copies)]
        drawing = {"temperature": temperature, "top_k": 0, "top_p": 1.0} if temperature else {}
        lines = {}
        for rows, inputs in self._batches(histories, starts):
            tokens = self.network.generate(
                **inputs,
                max_new_tokens=_LENGTH,
                eos_token_id=self._ends,
                pad_token_id=self._ends[0],
                do_sample=temperature > 0,
                **drawing,
            )
            for row, rest in zip(
                rows, tokens[:, inputs["input_ids"].shape[1] :].tolist(), strict=True
            ):
                lines[row] = self._ended((*starts[row], *rest))
        return [lines[row] for row in range(len(starts))]

    def score(self, histories: Sequence[Lines], replies: Lines) -> Tensor:
        said = Padded.of(replies, self.device)
        options = self.options(histories, replies, said.flat(said.ids)[:, None])
        return said.spread(options.chances[:, 0])

    def options(self, histories: Sequence[Lines], replies: Lines, words: Tensor | int) -> Options:
        found = dict[int, tuple[Tensor, Tensor]]()
        by_row = () if isinstance(words, int) else torch.split(words, [*map(len, replies)])
        for rows, inputs in self._batches(histories, replies):
            lengths = [len(replies[row]) for row in rows]
            wanted = torch.cat([by_row[row] for row in rows]) if by_row else words
            # Keeping every batch's activations for the gradient would take gigabytes.
            both = checkpoint(self._last_options, inputs, lengths, wanted, use_reentrant=False)
            parts = zip(*(each.split(lengths) for each in both), strict=True)
            found.update(zip(rows, parts, strict=True))
        return Options.joined(found[row] for row in range(len(replies)))

    def _last_options(
        self, inputs: dict[str, Tensor], lengths: list[int], words: Tensor | int
    ) -> Options:
        places = (inputs["attention_mask"].cumsum(1) - 1).clamp(min=0)
        logits = self.network(
            **inputs, position_ids=places, logits_to_keep=max(lengths) + 1, use_cache=False
        ).logits
        own = [row[-length - 1 : -1] for row, length in zip(logits, lengths, strict=True)]
        return Options.among(torch.cat(own).log_softmax(1), words)

    def vectors(self, lines: Lines) -> Tensor:
        """The mean of its input vectors: the hidden states of any two lines are nearly parallel."""
        table = self.network.get_input_embeddings().weight
        means = [table[torch.tensor(line, device=self.device)].mean(0) for line in lines]
        return torch.stack(means) - table.mean(0)

    def _context(self, history: Lines) -> Line:
        prompt = self._model.prompt(as_messages([*map(self.decode, history[-MEMORY:])]))
        tokens = self._tokenizer.encode(prompt, add_special_tokens=bool(self._gap))
        return tuple(tokens[-max(self._model.room - 2 * _LENGTH, 1) :])

    def _batches(
        self, histories: Sequence[Lines], endings: Lines
    ) -> Iterator[tuple[list[int], dict[str, Tensor]]]:
        """Rows of a like length, and their inputs: each history with each of its endings."""
        contexts, copies = [*map(self._context, histories)], len(endings) // len(histories)
        tokens = [[*contexts[row // copies], *ending] for row, ending in enumerate(endings)]
        order = sorted(range(len(tokens)), key=lambda row: len(tokens[row]))
        for rows in (order[start : start + _BATCH] for start in range(0, len(order), _BATCH)):
            batch = self._tokenizer.pad(
                {"input_ids": [tokens[row] for row in rows]}, return_tensors="pt"
            )
            yield (
                rows,
                {name: batch[name].to(self.device) for name in ("input_ids", "attention_mask")},
            )

    def _ended(self, tokens: Line) -> Line:
        ends = (place + 1 for place, token in enumerate(tokens) if token in self._ends)
        return tokens[: min(next(ends, _LENGTH), _LENGTH)]
