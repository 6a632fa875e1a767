"""The steps of a recipe or a sweep. Each runs on one thread, in a worker's process.

Only a worker imports what they need, so that its driver can start it at once.
"""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from msgspec import Struct

from duologue.agents.registry import Hardware, load_agent
from duologue.domain.load import load_domain
from duologue.errors import InputError
from duologue.memory import collecting_seldom
from duologue.workers.desk import unsealed
from duologue.workers.local import Processes
from duologue.workers.parcels import Parcel

if TYPE_CHECKING:
    from duologue.experiments.study import Trial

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
    roles: dict[str, list[str]] = {}
    """By method, the sides that it trains."""
    format: int = 1
    """Of a sweep's receipts."""


class Train(Struct, frozen=True, kw_only=True):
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
        from duologue.learn.plan import plan_run
        from duologue.learn.training import train
        from duologue.runs.folder import CONFIG, Run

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
                f"{self.out} was trained with another {changed[0]}; choose another --out, or "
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


class SentTrain(Train, frozen=True):
    """Its run comes back with its outcome."""

    def run(self) -> Outcome:
        outcome = super().run()
        outcome.files = {x.name: x.read_bytes() for x in Path(self.out).iterdir() if x.is_file()}
        return outcome


class Play(Struct, frozen=True, kw_only=True):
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
        from duologue.evaluate.simulation import simulate

        result = simulate(**{key: getattr(self, key) for key in self.__struct_fields__}, threads=1)
        if not result.measured:
            pair = f"{self.user} with {self.system}"
            raise InputError(f"{pair} gave too many errors to measure: {result.first_error}")
        values = result.scores | {"success": result.success, "turns": result.mean_turns}
        return Outcome(values, result.user_faults)


class Predict(Struct, frozen=True, kw_only=True):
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
        from duologue.domain.splits import labelled
        from duologue.engine.catalog import Catalog
        from duologue.evaluate.agreement import agreement, paired_turns
        from duologue.evaluate.overhearing import UserInWords
        from duologue.language.channel import open_channel

        domain, dialogues = load_domain(self.domain), labelled(Path(self.dialogues))[: self.n]
        user = load_agent("user", self.user, domain, Hardware(self.device))
        channel = open_channel(domain, Hardware(self.device), [user.player])
        player = UserInWords(user.player, dialogues, channel, self.seed) if channel else user.player
        turns = paired_turns(Catalog(domain), dialogues, player, self.seed)
        return Outcome({"act_f1": agreement(turns, self.seed).f1.value})


class Check(Struct, frozen=True, kw_only=True):
    """All that can be checked of a sweep before any work. It gives each method's roles."""

    domain: str
    rules: str
    users: tuple[str, ...]
    systems: tuple[str, ...]
    """Both as they are tested."""
    partners: tuple[str, ...]
    """The users that systems train with."""
    methods: tuple[tuple[str, tuple[tuple[str, str], ...]], ...]
    """Each with one choice of its settings."""
    turns: int

    @property
    def agents(self) -> tuple[str, ...]:
        return *self.users, *self.systems, *self.partners

    @collecting_seldom()  # which takes a quarter off the imports
    def run(self) -> Outcome:
        from duologue.evaluate.grading import scorer_for

        domain, roles = load_domain(self.domain), dict[str, list[str]]()
        scorer_for(self.rules, domain)
        for user in (*self.users, *self.partners):
            load_agent("user", user, domain, Hardware())
        for system in self.systems:
            load_agent("system", system, domain, Hardware())

        from duologue.learn.lookup import find_method
        from duologue.learn.plan import plan_run

        for method, settings in self.methods:
            kind = find_method(method).kind
            if not (kind.roles and kind.deployable):
                raise InputError(f"{method} makes no agent that can join a cross-play")
            asked: dict[str, Any] = {"users": "agenda", "system": None, "init": None, "seed": 0}
            plan_run(
                method,
                domain,
                **asked,
                turns=self.turns,
                settings=dict(settings),
                hardware=Hardware(),
            )
            roles[method] = list(kind.roles)
        return Outcome(roles=roles)


Job: TypeAlias = "Train | Play | Predict | Trial"
J = TypeVar("J", bound="Job | Check")


def outcomes_of(
    jobs: Iterable[Job], processes: int, progress: Callable[[str, float], None] | None
) -> dict[Job, Outcome]:
    """Do them on this machine, each once the runs that it needs are trained."""
    needs, outcomes = needs_of(jobs), {}
    with Processes(processes) as pool:
        for job, outcome in pool.as_finished(needs, Parcel.in_place):
            assert outcome
            outcomes[job] = unsealed(outcome, Outcome)
            if progress:
                progress(f"{len(outcomes)} of {len(needs)} steps", len(outcomes) / len(needs))
    return outcomes


def needs_of(jobs: Iterable[J]) -> dict[J, list[J]]:
    """For each job, those that train its agents."""
    listed = list(jobs)
    trainings = {job.out: job for job in listed if isinstance(job, Train)}
    return {job: [trainings[x] for x in job.agents if x in trainings] for job in listed}
