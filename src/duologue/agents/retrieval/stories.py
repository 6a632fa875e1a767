"""A dialogue as a memory network takes it: lines of words, and questions that see some of them."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from duologue.agents.end_to_end.examples import Example, examples_of, replies_in
from duologue.agents.end_to_end.situation import Desk, Said, Situation
from duologue.domain.acts import Intent
from duologue.domain.dialogues import Dialogue, meant
from duologue.domain.replies import facts_before
from duologue.domain.schema import Kind
from duologue.language.delexical import joined
from duologue.nn.sequences.words import tokenise

Line = tuple[str, ...]
USER, SYSTEM = "<user>", "<system>"
SILENCE: Line = (USER,)


class Candidate(NamedTuple):
    meaning: str
    """Replies that have the same one are equally right: their acts, or else their words."""
    text: str


class Question(NamedTuple):
    words: Line
    seen: int
    """How many of the story's lines came before it."""
    answer: Candidate = Candidate("", "")
    intent: str = ""
    """The task under discussion, where acts say so."""


class Story(NamedTuple):
    lines: list[Line]
    questions: list[Question]


@lru_cache(1 << 16)
def line(speaker: str, text: str) -> Line:
    return speaker, *tokenise(text)


def candidate(text: str) -> Candidate:
    return Candidate(" ".join(line(SYSTEM, text)[1:]), text)


def plain_story(dialogue: Dialogue) -> Story:
    """For a domain without services. Facts are lines of the user's side, as in the paper."""
    lines, questions = list[Line](), list[Question]()
    for number, turn in enumerate(dialogue.turns[: replies_in(dialogue)]):
        lines += [line(USER, fact) for fact in facts_before(dialogue, number)]
        questions.append(
            Question(line(USER, turn.user.text), len(lines), candidate(turn.system.text))
        )
        lines += [questions[-1].words, line(SYSTEM, turn.system.text)]
    return Story(lines, questions)


def chat_story(history: Sequence[str]) -> Story:
    """Each line of a reply is a turn of its own, after the user's silence."""
    lines: list[Line] = []
    for number, text in enumerate(history, len(history) + 1):
        if number % 2:
            lines += [x for part in text.split("\n") for x in (SILENCE, line(SYSTEM, part))][1:]
        else:
            lines.append(line(USER, text))
    return Story(lines[:-1], [Question(lines[-1], len(lines) - 1)])


class Narrator:
    """For a domain with services, where replies have placeholders in place of their values.

    If `typed`, so do the user's words.
    """

    def __init__(self, desk: Desk, typed: bool) -> None:
        self._desk, self._typed = desk, typed

    def recorded(self, dialogue: Dialogue) -> Story:
        examples, questions, intent = examples_of(self._desk, dialogue), [], ""
        for example, turn in zip(examples, dialogue.turns, strict=False):
            now = example.situation
            wanted = (act for act in meant(turn.user) if act.intent == Intent.WANT)
            intent = next((f"{act.service}.{act.task}" for act in wanted), intent)
            intent = intent if intent.startswith(f"{now.service}.") else f"{now.service}."
            questions.append(self._question(now)._replace(answer=_answer(example), intent=intent))
        return Story(self._lines(examples[-1].situation.history if examples else ()), questions)

    def live(self, now: Situation) -> Story:
        return Story(self._lines(now.history[:-1]), [self._question(now)])

    def _lines(self, history: Sequence[Said]) -> list[Line]:
        return [
            (SYSTEM, *said.words) if number % 2 else self._heard(said)
            for number, said in enumerate(history)
        ]

    def _heard(self, said: Said) -> Line:
        return (USER, *said.words) if self._typed else line(USER, said.text)

    def _question(self, now: Situation) -> Question:
        """Of a table it is told what no placeholder gives: whether rows match, and yes or no."""
        found, service = [], self._desk.domain.services.get(now.service)
        if service and service.table:
            found.append(f"<{min(len(now.matches), 2)} rows>")
            for slot, column in service.table.columns.items():
                if now.entity is not None and service.slots[slot].kind == Kind.YESNO:
                    found.append(f"<{slot} {column[now.entity]}>")
        return Question((*self._heard(now.history[-1]), *found), len(now.history) - 1)


def _answer(example: Example) -> Candidate:
    acts = {
        f"{act.intent} {act.service} {act.task} {act.slot} "
        + (act.value if act.value in ("yes", "no") else "")
        for act in example.acts
    }
    text = joined(example.reply.words)
    return Candidate("; ".join(sorted(acts)) or text, text)
