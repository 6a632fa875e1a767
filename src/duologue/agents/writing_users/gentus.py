"""GenTUS (Lin et al. 2022): a pretrained model reads the goal, and writes acts and then words.

While it writes acts, only tokens that go on to a legal one can be drawn.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor

from duologue.agents.registry import Hardware
from duologue.agents.saved import saved_settings
from duologue.agents.users.learned import PREFIX, Scores, check_version
from duologue.agents.writing_users.player import Draft, WritingUser
from duologue.agents.writing_users.prompts import GOODBYE, legal_acts, prompt_of
from duologue.agents.writing_users.scenes import Scene
from duologue.domain.dialogues import Utterance
from duologue.domain.schema import Domain
from duologue.domain.values import tidy
from duologue.engine.players import Side
from duologue.errors import InputError
from duologue.language.models import LocalModel
from duologue.language.slot_errors import SlotCheck
from duologue.nn.adapters import Adapters
from duologue.nn.hardware import WIDE, low_precision
from duologue.nn.sequences.softmax import draw
from duologue.nn.weights import load_arrays
from duologue.runs.folder import Run

MOST_ACTS = 5
LONGEST = 64
"""Tokens in an answer. A prompt may have twice as many."""

Ids = tuple[int, ...]


@dataclass(frozen=True, kw_only=True)
class Shape:
    model: str = "hf:google/flan-t5-small"
    """An encoder-decoder on the Hugging Face hub, or in a folder."""
    rank: Annotated[int, Field(ge=1, le=256)] = 16
    """Of the adapters, which are all that a run learns and holds."""

    @property
    def width(self) -> int:
        return WIDE


@dataclass(frozen=True, kw_only=True)
class Manner:
    temperature: Annotated[float, Field(ge=0.01, le=10)] = 0.5


class Answer:
    """One answer as it is drawn: `act; act: words`."""

    def __init__(self, acts: Mapping[Ids, tuple[int, int] | None], more: int, then: int) -> None:
        """Each act has its item and choice; `more` stands between acts, and `then` after them."""
        self._acts, self._more, self._then = dict(acts), more, then
        self._begun: Ids = ()
        self.choices: dict[int, int] = {}
        self.words: list[int] | None = None

    def allowed(self) -> list[int]:
        size = len(self._begun)
        onward = {ids[size] for ids in self._acts if ids[:size] == self._begun and ids[size:]}
        if self._begun not in self._acts:
            return list(onward)
        has_room = len(self.choices) + 1 < MOST_ACTS and self._left()
        return [*onward, self._then, *[self._more] * bool(has_room)]

    def add(self, token: int) -> None:
        if self.words is not None:
            self.words.append(token)
        elif token in (self._more, self._then) and self._begun in self._acts:
            self.choices.update(filter(None, [self._acts[self._begun]]))
            self._acts, self._begun = self._left(), ()
            self.words = [] if token == self._then else None
        else:
            self._begun += (token,)

    def _left(self) -> dict[Ids, tuple[int, int] | None]:
        """The acts about other items than the one just written."""
        last = self._acts[self._begun]
        return {ids: x for ids, x in self._acts.items() if x and last and x[0] != last[0]}


class GenTUSAuthor:
    state_size, width, batch_size = 0, WIDE, 64

    def __init__(
        self, shape: Shape, manner: Manner, domain: Domain, hardware: Hardware, dropout: float = 0.0
    ) -> None:
        model = LocalModel(shape.model.removeprefix("hf:"), hardware)
        if model.continues:
            raise InputError(
                f"gentus needs an encoder-decoder, and {shape.model} is none; try {Shape.model}"
            )
        self.network, self.tokenizer = model.network, model.tokenizer
        self.device = self.network.device
        self.adapters, self.check = Adapters(self.network, shape.rank, dropout), SlotCheck(domain)
        self._temperature, self.ids = manner.temperature, lru_cache(1 << 14)(self._ids)
        self._more, self._then = self.ids("a;")[-1], self.ids("a:")[-1]

    def _ids(self, text: str) -> Ids:
        return tuple(self.tokenizer.encode(text, add_special_tokens=False))

    def answer(self, acts: Sequence[str], text: str) -> list[int]:
        """The tokens that it should draw, to give these acts and these words."""
        ids = [token for act in acts for token in (*self.ids(act), self._more)]
        return [*ids[:-1], self._then, *self._ids(text), self.tokenizer.eos_token_id]

    def inputs(self, scenes: Sequence[Scene]) -> dict[str, Tensor]:
        return self.tokenizer(
            [prompt_of(scene) for scene in scenes],
            padding=True,
            pad_to_multiple_of=8,  # a CPU compiles a product for each new shape
            truncation=True,
            max_length=2 * LONGEST,
            return_token_type_ids=False,
            return_tensors="pt",
        ).to(self.device)

    def draft(
        self, scenes: Sequence[Scene], state: Scores, generator: torch.Generator
    ) -> list[Draft]:
        answers = []
        for scene in scenes:
            acts: Mapping[str, tuple[int, int] | None] = legal_acts(scene)
            acts = acts or {GOODBYE: None}
            answers.append(Answer({self.ids(x): acts[x] for x in acts}, self._more, self._then))
        with low_precision(self.device, WIDE):
            self._decode(self.inputs(scenes), answers, generator)
        return [Draft(each.choices, self._texts(each)) for each in answers]

    def _decode(
        self, inputs: dict[str, Tensor], answers: list[Answer], generator: torch.Generator
    ) -> None:
        """A row that has ended costs nothing more."""
        memory, mask = self.network.get_encoder()(**inputs)[0], inputs["attention_mask"]
        start, cache = self.network.generation_config.decoder_start_token_id, None
        tokens = torch.full((len(answers),), start, device=self.device)
        for _ in range(LONGEST):
            step = self.network(
                encoder_outputs=(memory,),
                attention_mask=mask,
                decoder_input_ids=tokens[:, None],
                cache=cache,
                use_cache=True,
            )
            logits, cache = step.logits[:, -1].float(), step.cache
            _keep_to_acts(logits, answers)
            tokens = draw(logits / self._temperature, generator)
            for answer, token in zip(answers, tokens.tolist(), strict=True):
                answer.add(token)
            if not len(going := (tokens != self.tokenizer.eos_token_id).nonzero()[:, 0]):
                return
            if len(going) < len(answers):
                answers = [answers[row] for row in going.tolist()]
                memory, mask, tokens = memory[going], mask[going], tokens[going]
                cache.batch_select_indices(going)

    def _texts(self, answer: Answer) -> list[str]:
        """Words that ran out of room are not offered."""
        if not answer.words or answer.words[-1] != self.tokenizer.eos_token_id:
            return []
        return [tidy(self.tokenizer.decode(answer.words, skip_special_tokens=True))]

    def offer(self, side: Side, row: int, scene: Scene, text: str) -> bool:
        """Words that do not say its acts would be held against the system."""
        said = Utterance(side.said(row), text=text)
        if will_do := self.check.reads_back("user", said, side.context(row)):
            side.say(row, said.acts, text)
        return will_do


def _keep_to_acts(logits: Tensor, answers: Sequence[Answer]) -> None:
    """In one go, since a GPU would be waited for at each row."""
    allowed = {row: answer.allowed() for row, answer in enumerate(answers) if answer.words is None}
    if allowed:
        pairs = [(row, token) for row, tokens in allowed.items() for token in tokens]
        rows, tokens = torch.tensor(pairs, device=logits.device).T
        kept = logits[rows, tokens]
        logits[list(allowed)] = -torch.inf
        logits[rows, tokens] = kept


def load(run: Run, domain: Domain, hardware: Hardware) -> WritingUser:
    check_version(run)
    author = GenTUSAuthor(saved_settings(Shape, run), saved_settings(Manner, run), domain, hardware)
    load_arrays(author.adapters.eval(), run.load(PREFIX)[0], run.folder)
    return WritingUser(author, hardware)
