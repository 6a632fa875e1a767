"""What `train` gives a method, and what it needs from one."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Protocol

import torch

from duologue.agents.registry import Agent, Role
from duologue.engine.arena import Conditions
from duologue.runs.folder import Arrays, Run


@dataclass(frozen=True, kw_only=True)
class Setup:
    conditions: Conditions
    users: list[Agent]
    system: Agent | None
    device: torch.device
    start: int
    """The turns already trained on, when a run resumes. Later dialogues must be new ones."""


@dataclass
class Step:
    """What one step of learning, or the sum of several, went through."""

    turns: int = 0
    dialogues: int = 0
    passes: int = 0
    finished_turns: int = 0
    """The turns of the dialogues that ended."""
    diagnostics: dict[str, float] = field(default_factory=dict)

    def add(self, other: "Step") -> None:
        self.turns += other.turns
        self.dialogues += other.dialogues
        self.passes += other.passes
        self.finished_turns += other.finished_turns
        self.diagnostics |= other.diagnostics


class Learner(Protocol):
    role: ClassVar[Role]
    """The side that it trains."""
    defaults: ClassVar[Any]
    """A frozen dataclass of its settings."""
    shape: ClassVar[Any]
    """The dataclass, among their bases, of the settings that decide its network's shape."""
    seconds: ClassVar[float]
    """How long it trains unless told."""

    def __init__(self, setup: Setup, settings: Any, init: Run | None) -> None: ...

    def step(self, done: float) -> Step:
        """Learn for a fraction of a second. `done` is the share of the budget that is spent."""

    def arrays(self) -> Arrays:
        """The weights, and all else that it needs to resume."""

    def resume(self, run: Run) -> None: ...
