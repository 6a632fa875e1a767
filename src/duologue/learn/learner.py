"""What `train` gives a method, and what it needs from one."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from pydantic import Field

from duologue.agents.registry import Agent, Hardware, Role
from duologue.agents.settings import NoSettings, split_list
from duologue.domain.schema import Domain
from duologue.domain.splits import Lessons, lessons
from duologue.engine.catalog import Catalog
from duologue.engine.conditions import Conditions
from duologue.engine.players import Player
from duologue.errors import InputError, choices
from duologue.evaluate.results import Simulation
from duologue.runs.folder import Arrays, Run

if TYPE_CHECKING:
    import torch

    from duologue.learn.rewards.mixture import Mixture

Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Weight = Annotated[float, Field(ge=0, allow_inf_nan=False)]


@dataclass(frozen=True, kw_only=True)
class Rewarded(Conditions):
    """Conditions under which a system in training is paid something else than the judge pays."""

    reward: "Mixture"


@dataclass(frozen=True, kw_only=True)
class Setup:
    method: str
    conditions: Conditions
    catalogs: list[Catalog]
    """Dialogues are played on the first, and read from all."""
    users: list[Agent]
    system: Agent | None
    device: "torch.device"
    threads: int
    start: int
    """The turns already trained on, when a run resumes. Later dialogues must be new ones."""
    sources: list[str] = field(default_factory=list)
    """Which recorded dialogues the learner has read."""

    @property
    def hardware(self) -> Hardware:
        return Hardware(str(self.device), self.threads)

    @property
    def judged(self) -> bool:
        """Whether the judge is part of the reward. If not, no verdict may steer the learner."""
        conditions = self.conditions
        return not isinstance(conditions, Rewarded) or conditions.reward.judge_weight != 0

    def only_domain(self) -> Domain:
        if len(self.catalogs) > 1:
            raise InputError(f"{self.method} plays one domain; name only one")
        return self.catalogs[0].domain

    def refuse_system(self) -> None:
        if self.system:
            raise InputError(
                f"{self.method} trains a system and takes no --system; --init gives a warm start"
            )

    def left_out(self, without: str) -> list[str]:
        """The services that the setting `without` lists."""
        known = [name for catalog in self.catalogs for name in catalog.domain.services]
        for name in (services := split_list(without)):
            if name not in known:
                raise InputError(f"without: there is no service {name!r}; {choices(name, known)}")
        return services

    def lessons(self, without: str) -> Iterator[tuple[Catalog, Lessons]]:
        """Each domain's dialogues, but for those that touch the services listed in `without`."""
        services = self.left_out(without)
        for catalog in self.catalogs:
            found = lessons(catalog.domain, services)
            self.sources.append(f"{found.source} ({len(found.training):,} dialogues)")
            yield catalog, found


@dataclass
class Step:
    """What one step of learning, or the sum of several, went through."""

    turns: int = 0
    dialogues: int = 0
    passes: int = 0
    finished_turns: int = 0
    """The turns of the dialogues that ended."""
    done: float = 0.0
    """The share of its own work that a learner has done, if it has an end of its own."""
    diagnostics: dict[str, float] = field(default_factory=dict)

    def add(self, other: "Step") -> None:
        self.turns += other.turns
        self.dialogues += other.dialogues
        self.passes += other.passes
        self.finished_turns += other.finished_turns
        self.diagnostics |= other.diagnostics


class Learner:
    roles: ClassVar[tuple[Role, ...]] = ("system",)
    """The sides that it trains. With none, no dialogues are played to evaluate it."""
    defaults: ClassVar[Any] = NoSettings()
    """A frozen dataclass of its settings."""
    deployable: ClassVar[bool] = True
    """Whether its sides can play with other partners."""
    seconds: ClassVar[float] = 60.0
    """How long it trains unless told."""
    evaluation_dialogues: ClassVar[int] = 2000
    """How many the finished model plays."""
    changes_in_words: ClassVar[Mapping[str, Any]] = {}
    """To its defaults, for a run in words, where a turn costs far more."""
    stored_as: ClassVar[str] = ""
    """For a method from outside: the built-in one whose runs its own pass for."""

    @staticmethod
    def load_player(run: Run, role: Role, domain: Domain, hardware: Hardware) -> Player | type:
        """For a method from outside with runs of its own: a player, or a plain class."""
        raise NotImplementedError

    @classmethod
    def inherited(cls, run: Run) -> dict[str, Any]:
        """The settings that a warm start from this run fixes, such as its network's shape."""
        return {}

    def __init__(self, setup: Setup, settings: Any, init: Run | None) -> None:
        raise NotImplementedError

    def step(self, done: float) -> Step:
        """Learn for a fraction of a second. `done` is the share of the budget that is spent."""
        raise NotImplementedError

    def arrays(self, final: bool) -> Arrays:
        """The weights and, unless they are final, all else that it needs to resume."""
        raise NotImplementedError

    def resume(self, run: Run) -> None:
        raise NotImplementedError

    def measure(self) -> dict[str, float]:
        """The finished model's own figures, on data that it has not learnt from."""
        return {}

    def write(self, folder: Path) -> None:
        """Write what the finished model shows of itself. It enters the run with the weights."""

    def conclude(self, folder: Path, evaluation: Simulation) -> list[Path]:
        """Write what follows from the final evaluation."""
        return []
