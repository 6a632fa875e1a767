"""Agents that chat with no task: trained runs, pretrained models and bots elsewhere."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol, runtime_checkable

from duologue.errors import InputError
from duologue.files import PathLike
from duologue.runs.folder import Run
from duologue.runs.hardware import Hardware

TEMPERATURE = 0.7

History = Sequence[str]
"""The utterances so far, oldest first. The last is the other side's."""


@runtime_checkable
class ChatAgent(Protocol):
    name: str

    def reply(self, histories: Sequence[History]) -> list[str]:
        """The next utterance of each conversation."""


ChatSpec = PathLike | type | ChatAgent


def load_chat_agent(
    spec: ChatSpec, hardware: Hardware, seed: int = 0, temperature: float = TEMPERATURE
) -> ChatAgent:
    """A run folder, `hf:NAME`, `openai:MODEL@URL`, `rasa:URL`, `http:URL` or `file.py:Class`.

    At a temperature of 0, a model says its likeliest word each time.
    """
    from duologue.agents.chat.outside import BotChat, ModelChat
    from duologue.agents.python_files import load_class
    from duologue.agents.remote import is_bot, open_bot
    from duologue.language.models import load_language_model

    if not 0 <= temperature <= 2:
        raise InputError(f"--temperature is from 0 to 2, not {temperature}")
    if isinstance(spec, type):
        return BotChat(open_bot(spec))
    if not isinstance(spec, str | os.PathLike):
        return spec
    text = str(spec)
    if text.startswith("openai:"):
        return ModelChat(text, load_language_model(text, hardware), seed, temperature)
    is_run = os.path.isdir(text)  # noqa: PTH112, as `Path` raises for a long URL
    if is_run and Run(text).config.method in ("memn2n", "mmn"):
        from duologue.agents.retrieval.player import RetrievingChat

        return RetrievingChat(Run(text), hardware)
    if text.startswith("hf:") or is_run:
        from duologue.agents.chat.loading import load_speaker, pretrained_speaker
        from duologue.agents.chat.speaker import SpeakerChat

        hub = text.startswith("hf:")
        speaker = pretrained_speaker(text, hardware) if hub else load_speaker(Run(text), hardware)
        return SpeakerChat(text, speaker, hardware, seed, temperature)
    if is_bot(text):
        return BotChat(open_bot(text))
    if (file := text.rpartition(":")[0]).endswith(".py"):
        return BotChat(open_bot(load_class(Path(file), text.rpartition(":")[2])), text)
    if text.endswith(".py"):
        raise InputError(f"name the class in that file too, as {text}:ClassName")
    raise InputError(
        f"there is no chat agent {text!r}; name a run of hred, vhred, chat-rl or seqgan, hf:NAME, "
        "openai:MODEL@URL, rasa:URL, http:URL or file.py:Class. A task system needs --domain"
    )
