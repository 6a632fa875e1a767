"""Dialogues behind the interfaces that reinforcement learning libraries expect."""

from gymnasium import register

from duologue.envs.system import DialogueEnv, DialogueVectorEnv
from duologue.envs.text import TextEnv, instructions, text_environment
from duologue.envs.two_player import DialogueGame

__all__ = [
    "DialogueEnv",
    "DialogueGame",
    "DialogueVectorEnv",
    "TextEnv",
    "instructions",
    "text_environment",
]

register(
    "Duologue-v0", f"{__name__}:DialogueEnv", vector_entry_point=f"{__name__}:DialogueVectorEnv"
)
