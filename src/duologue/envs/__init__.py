"""Dialogues behind the interfaces that reinforcement learning libraries expect."""

from duologue.envs.two_player import DialogueGame

__all__ = ["DialogueGame"]
