"""The steps of a recipe. Each runs on one thread, in a worker's process."""

from dataclasses import asdict
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from msgspec import Struct

from duologue.agents.registry import Hardware, load_agent
from duologue.agents.settings import with_changes
from duologue.agents.users import tokens
from duologue.domain.load import load_domain
from duologue.domain.splits import labelled
from duologue.engine import features
from duologue.engine.catalog import Catalog
from duologue.engine.judge import RULES
from duologue.errors import InputError, choices
from duologue.evaluate.agreement import agreement, paired_turns
from duologue.evaluate.simulation import simulate
from duologue.learn.registry import METHODS
from duologue.runs.folder import CONFIG, Run


class Outcome(Struct):
    value: float = 0.0
    user_faults: float | None = None
    """As a share of the dialogues played."""
    data: list[str] = []
    """Which recorded dialogues a run learnt from."""
    reused: bool = False


class Train(Struct, frozen=True, tag=True, kw_only=True):
    method: str
    domains: tuple[str, ...]
    out: str
    users: tuple[str, ...]
    turns: int
    settings: tuple[tuple[str, str], ...]
    seed: int
    device: str
    force: bool

    @property
    def agents(self) -> tuple[str, ...]:
        return self.users

    def run(self) -> Outcome:
        from duologue.learn import training  # only a worker loads torch

        run = Run(self.out) if Path(self.out, CONFIG).is_file() else None
        changed = run and self._changed(run)
        if changed and not self.force:
            raise InputError(
                f"{self.out} was trained with another `{changed}`; choose another --out, or pass "
                "--force to train again the runs that differ"
            )
        if run and not changed and run.has_weights and run.load()[1].finished:
            return Outcome(data=run.config.data, reused=True)
        result = training.train(
            self.method,
            self.domains,
            self.out,
            users=self.users,
            turns=self.turns,
            settings=dict(self.settings),
            seed=self.seed,
            threads=1,
            device=self.device,
            force=bool(changed),
            evaluate=False,
        )
        if not result.finished:
            raise KeyboardInterrupt
        return Outcome(data=result.data)

    def _changed(self, run: Run) -> str:
        """The first thing in which the run's config is not this job's."""
        if self.method not in METHODS:
            raise InputError(f"there is no method {self.method!r}; {choices(self.method, METHODS)}")
        defaults = resolve_name(f"duologue.learn.{METHODS[self.method].target}").defaults
        domains = [load_domain(source) for source in self.domains]
        users = [load_agent("user", spec, domains[0], Hardware()) for spec in self.users]
        config: dict[str, Any] = {
            "method": self.method,
            "domain_digest": ", ".join(domain.digest for domain in domains),
            "users": list(self.users),
            "system": None,
            "noise": 0,
            "seed": self.seed,
            "turns": self.turns,
            "init": None,
        }
        settings = asdict(with_changes(defaults, dict(self.settings), self.method))
        versions = {"rules": RULES, "features": features.VERSION, "tokens": tokens.VERSION}
        versions |= {f"user {user.name}": user.version for user in users}
        changed = [
            *(key for key, value in config.items() if getattr(run.config, key) != value),
            *(key for key, value in settings.items() if run.config.settings.get(key) != value),
            *(key for key, value in versions.items() if run.config.versions.get(key) != str(value)),
        ]
        return changed[0] if changed else ""


class Play(Struct, frozen=True, tag=True, kw_only=True):
    """Its value is success."""

    domain: str
    user: str
    system: str
    n: int
    goals: str | None
    rules: str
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
        return Outcome(result.success, result.user_faults)


class Predict(Struct, frozen=True, tag=True, kw_only=True):
    """Its value is act F1."""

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
        turns = paired_turns(Catalog(domain), dialogues, user.player, self.seed)
        return Outcome(agreement(turns, self.seed).f1.value)


Job = Train | Play | Predict
