"""Conversations in text files: DailyDialog's, Persona-Chat's, and a line for each utterance."""

import re
from collections.abc import Iterator

from duologue.corpora.chat.records import Conversation, Message

_END_OF_UTTERANCE = "__eou__"
_PERSONA = re.compile(r"(your|partner's) persona: ")
_SPOKEN = re.compile(r"(?:\[[^\]]{1,40}\] *)?(\w[\w .'-]{0,29}?) *(?::(?!\d|//)|\t)\s*(.*)")
_GAP = re.compile(r"\n(?:[ \t]*(?:[-=*_]{3,}[ \t]*)?\n)+")


def read_plain(text: str) -> Iterator[Conversation]:
    lines = [line.strip() for line in re.split(r"\r\n?|\n", text.strip())]
    if _END_OF_UTTERANCE in lines[0]:
        return _daily_dialog(lines)
    numbered = all(re.match(r"\d+ |$", line) for line in lines)
    return _persona_chat(lines) if numbered and _has_pairs(lines) else _transcripts(lines)


def _has_pairs(lines: list[str]) -> bool:
    return lines[0].startswith("1 ") and any("\t" in line for line in lines)


def _daily_dialog(lines: list[str]) -> Iterator[Conversation]:
    for number, line in enumerate(filter(None, lines), 1):
        line = line.replace(" \u2019 ", "'")  # as in "I ' m"
        messages = [Message("", text) for text in line.split(_END_OF_UTTERANCE)]
        yield Conversation(str(number), messages, corpus="dailydialog")


def _persona_chat(lines: list[str]) -> Iterator[Conversation]:
    """Only the numbering's return to 1 starts a conversation. Candidate replies are left out."""
    corpus = "personachat" if _PERSONA.search(lines[0]) else ""
    for number, block in enumerate(re.split(r"\n(?=1 )", "\n".join(filter(None, lines))), 1):
        rows = [line.partition(" ")[2] for line in block.split("\n")]
        said = [text for row in rows if not _PERSONA.match(row) for text in row.split("\t")[:2]]
        messages = [Message("", text) for text in said if text != "__SILENCE__"]
        persona = tuple(filter(_PERSONA.match, rows))
        yield Conversation(str(number), messages, corpus=corpus, persona=persona)


def _transcripts(lines: list[str]) -> Iterator[Conversation]:
    """Where most lines start with `Name:`, one that does not goes on from the line above."""
    spoken = {line: match for line in lines if (match := _SPOKEN.fullmatch(line))}
    has_names = sum(line in spoken for line in lines) > sum(map(bool, lines)) / 2
    blocks = _GAP.split("\n".join(lines))
    if all("\n" not in block for block in blocks):  # an empty line after every utterance
        blocks = ["\n".join(blocks)]
    for number, block in enumerate(blocks, 1):
        messages: list[Message] = []
        for line in block.split("\n"):
            if not has_names:
                messages.append(Message("", line))
            elif line in spoken:
                messages.append(Message(*spoken[line].groups()))
            elif messages:  # before the first speaker, it is a heading
                messages.append(Message(messages[-1].speaker, line))
        yield Conversation(str(number), messages)
