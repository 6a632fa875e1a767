"""The steps of a recipe. Each runs on one thread, in a worker's process."""

from pathlib import Path
from typing import Any

from msgspec import Struct

from duologue.agents.registry import Hardware, load_agent
from duologue.domain.load import load_domain
from duologue.domain.splits import labelled
from duologue.engine.catalog import Catalog
from duologue.errors import InputError
from duologue.evaluate.agreement import agreement, paired_turns
from duologue.evaluate.overhearing import UserInWords
from duologue.evaluate.simulation import simulate
from duologue.language.channel import open_channel
from duologue.runs.folder import CONFIG, Run

QUICK_SEEDS, QUICK_TURNS, QUICK_DIALOGUES = 2, 500, 30
NO_LIMIT = 10**12
"""Turns. Without a budget in turns, the clock would shape a run."""


class Outcome(Struct):
    values: dict[str, float] = {}
    """By metric."""
    user_faults: float | None = None
    """As a share of the dialogues played."""
    data: list[str] = []
    """Which recorded dialogues a run learnt from."""
    reused: bool = False
    rows: list[tuple[str, str, float]] = []
    """A trial's measures, each with its row and metric."""
    files: dict[str, bytes] = {}
    """A run that was trained elsewhere."""


class Train(Struct, frozen=True, tag=True, kw_only=True):
    method: str
    domains: tuple[str, ...]
    out: str
    users: tuple[str, ...]
    system: str | None
    init: str | None
    turns: int
    settings: tuple[tuple[str, Any], ...]
    options: tuple[tuple[str, Any], ...] = ()
    """Further arguments of `train`, such as `noise`."""
    seed: int
    device: str
    force: bool

    @property
    def agents(self) -> tuple[str, ...]:
        return (*self.users, *filter(None, (self.system, self.init)))

    def run(self) -> Outcome:
        from duologue.learn.plan import plan_run  # only a worker loads torch
        from duologue.learn.training import train

        asked: dict[str, Any] = {
            "users": self.users,
            "system": self.system,
            "init": self.init,
            "turns": self.turns,
            "settings": dict(self.settings),
            "seed": self.seed,
            **dict(self.options),
        }
        run, changed = Run(self.out) if Path(self.out, CONFIG).is_file() else None, []
        if run:
            plan = plan_run(self.method, self.domains, **asked, hardware=Hardware())
            changed = plan.changes(run.config) + plan.outdated(run.config)
        if changed and not self.force:
            raise InputError(
                f"{self.out} was trained with another `{changed[0]}`; choose another --out, or "
                "pass --force to train again the runs that differ"
            )
        if run and not changed and run.has_weights and run.load()[1].finished:
            return Outcome(data=run.config.data, reused=True)
        result = train(
            self.method,
            self.domains,
            self.out,
            **asked,
            threads=1,
            device=self.device,
            force=bool(changed),
            evaluate=False,
        )
        if not result.finished:
            raise KeyboardInterrupt
        return Outcome(data=result.data)


class Play(Struct, frozen=True, tag=True, kw_only=True):
    """It gives success, turns, and the rules' own measures."""

    domain: str
    user: str
    system: str
    n: int
    goals: str | None
    rules: str
    text: bool = False
    noise: float = 0.0
    seed: int
    device: str

    @property
    def agents(self) -> tuple[str, ...]:
        return self.user, self.system

    def run(self) -> Outcome:
        result = simulate(**{key: getattr(self, key) for key in self.__struct_fields__}, threads=1)
        if not result.measured:
            pair = f"{self.user} with {self.system}"
            raise InputError(f"{pair} gave too many errors to measure: {result.first_error}")
        values = result.scores | {"success": result.success, "turns": result.mean_turns}
        return Outcome(values, result.user_faults)


class Predict(Struct, frozen=True, tag=True, kw_only=True):
    """It gives act F1."""

    domain: str
    user: str
    dialogues: str
    n: int
    seed: int
    device: str

    @property
    def agents(self) -> tuple[str, ...]:
        return (self.user,)

    def run(self) -> Outcome:
        domain, dialogues = load_domain(self.domain), labelled(Path(self.dialogues))[: self.n]
        user = load_agent("user", self.user, domain, Hardware(self.device))
        channel = open_channel(domain, Hardware(self.device), [user.player])
        player = UserInWords(user.player, dialogues, channel, self.seed) if channel else user.player
        turns = paired_turns(Catalog(domain), dialogues, player, self.seed)
        return Outcome({"act_f1": agreement(turns, self.seed).f1.value})
