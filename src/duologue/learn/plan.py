"""What a call of `train` asks for: checked, loaded, and put as the config of its run."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from msgspec.structs import replace
from pydantic_core import to_jsonable_python

from duologue.agents.python_files import file_version
from duologue.agents.registry import Agent, AgentSpec, Hardware, distinct, load_agent
from duologue.agents.settings import with_changes
from duologue.agents.users import tokens
from duologue.domain.load import load_domain
from duologue.domain.schema import Domain
from duologue.engine import features
from duologue.engine.judge import RULES
from duologue.errors import InputError
from duologue.files import PathLike
from duologue.language.channel import needs_words
from duologue.learn.learner import Learner
from duologue.learn.lookup import Found, find_method
from duologue.learn.registry import METHODS, weights_of
from duologue.learn.rewards.specs import JUDGE, Spec, read_spec
from duologue.runs.folder import WEIGHTS, Config, Run, installed_versions


@dataclass(frozen=True, kw_only=True)
class Plan:
    method: Found
    settings: Any
    domains: list[Domain]
    users: list[Agent]
    system: Agent | None
    init: Run | None
    rewards: list[Spec]
    config: Config

    @property
    def kind(self) -> type[Learner]:
        return self.method.kind

    @property
    def words(self) -> dict[str, Any]:
        """As `open_channel` and `crossplay` take them."""
        return {key: getattr(self.config, key) for key in ("text", "reader", "writer", "errors")}

    def changes(self, saved: Config) -> list[str]:
        """What a saved run's config has otherwise, each in words that follow "another"."""
        if _outside_method(saved) != _outside_method(self.config):
            return ["`method`"]
        # A setting that is newer than the run stood at its default.
        saved = replace(saved, settings=_as_stored(self.kind.defaults) | saved.settings)
        found = []
        for name in Config.__struct_fields__:
            old, new = getattr(saved, name), getattr(self.config, name)
            if name == "settings":
                found += [f"`{key}` ({x})" for key, x in old.items() if x != new.get(key)]
            elif old != new and name not in ("versions", "data"):
                is_edit = name == "domain_digest"
                found.append("version of the domain" if is_edit else f"`{name}` ({old})")
        return found

    def outdated(self, saved: Config) -> list[str]:
        """Likewise, what has a new version since then: the rules, the features or an agent."""
        libraries = installed_versions("torch")
        own = {name: each for name, each in self.config.versions.items() if name not in libraries}
        return [f"version of `{key}`" for key, x in own.items() if saved.versions.get(key) != x]


def plan_run(
    method: str,
    domain: PathLike | Domain | Sequence[PathLike | Domain],
    *,
    users: AgentSpec | Iterable[AgentSpec],
    system: AgentSpec | None,
    init: PathLike | None,
    noise: float = 0.0,
    error_mix: tuple[float, float, float] | None = None,
    text: bool = False,
    reader: PathLike | None = None,
    writer: PathLike | None = None,
    errors: PathLike = "typing",
    rewards: str | Iterable[str] = (),
    seconds: float | None = None,
    turns: int | None,
    settings: Mapping[str, Any],
    seed: int,
    hardware: Hardware,
) -> Plan:
    found = find_method(method)
    method, kind = found.name, found.kind
    _check_budget(seconds, turns)
    sources = domain if isinstance(domain, list | tuple) else [domain]
    domains = [load_domain(source) for source in sources]  # type: ignore[arg-type]
    partners = [load_agent("user", spec, domains[0], hardware) for spec in distinct(users, "user")]
    if "user" in kind.roles and [agent.name for agent in partners] != ["agenda"]:
        raise InputError(f"{method} trains a user and takes no --user; --init gives a warm start")
    opponent = None if system is None else load_agent("system", system, domains[0], hardware)
    start = None if init is None else _starting_run(Path(init), found)
    players = [agent.player for agent in (*partners, opponent) if agent]
    worded = needs_words(players, text=text, reader=reader, writer=writer, errors=errors)
    chosen = _settings(kind, start, settings, method, worded)
    typed = [rewards] if isinstance(rewards, str) else list(rewards)
    typed = [] if [text.strip().lower() for text in typed] == [JUDGE] else typed
    parts = [read_spec(text) for text in typed]
    config = Config(
        method=found.stored_as,
        domain=", ".join(each.name for each in domains),
        domain_digest=", ".join(each.digest for each in domains),
        users=[agent.name for agent in partners],
        system=opponent.name if opponent else None,
        noise=noise,
        error_mix=error_mix and (*error_mix,),  # a recipe gives a list
        text=text,
        reader=str(reader) if reader else None,
        writer=str(writer) if writer else None,
        errors=str(errors),
        rewards=typed,
        seed=seed,
        seconds=None if turns else seconds or kind.seconds,
        turns=turns,
        init=None if init is None else str(init),
        settings=_as_stored(chosen),
        versions=installed_versions("torch")
        | dict(_versions(found, partners, opponent, start, parts)),
    )
    return Plan(
        method=found,
        settings=chosen,
        domains=domains,
        users=partners,
        system=opponent,
        init=start,
        rewards=parts,
        config=config,
    )


def _as_stored(settings: Any) -> dict[str, Any]:
    """A method from outside may have tuples and paths among them."""
    return dict(to_jsonable_python(asdict(settings)))


def _versions(
    method: Found, users: list[Agent], system: Agent | None, init: Run | None, rewards: list[Spec]
) -> Iterator[tuple[str, str]]:
    if method.version:
        yield f"method {method.name}", method.version
    yield "rules", RULES
    yield "features", str(features.VERSION)
    yield "tokens", str(tokens.VERSION)
    yield from ((f"user {user.name}", user.version) for user in users)
    if system:
        yield f"system {system.name}", system.version
    if init and init.has_weights:
        yield "init", file_version(init.folder / WEIGHTS)
    for part in rewards:
        if part.file and part.file.is_file():
            yield f"reward {part.source}", file_version(part.file)


def _outside_method(config: Config) -> list[str]:
    return [name for name in config.versions if name.startswith("method ")]


def _check_budget(seconds: float | None, turns: int | None) -> None:
    if seconds is not None and turns is not None:
        raise InputError("give --seconds or --turns, not both")
    for name, budget in (("--seconds", seconds), ("--turns", turns)):
        if budget is not None and not 0 < budget < math.inf:
            raise InputError(f"{name} must be above zero, not {budget}")


def _starting_run(init: Path, method: Found) -> Run:
    run, wanted = Run(init), set(weights_of(method.stored_as))
    if wanted.isdisjoint(weights_of(run.config.method)):
        fitting = [name for name in METHODS if not wanted.isdisjoint(weights_of(name))]
        raise InputError(
            f"{init} was trained by {run.config.method}; {method.name} starts from a run of "
            + ", ".join(fitting or [method.name])
        )
    return run


def _settings(
    kind: type[Learner], start: Run | None, changes: Mapping[str, Any], method: str, worded: bool
) -> Any:
    """A warm start brings its network's shape with it."""
    shape = kind.inherited(start) if start else {}
    defaults = with_changes(kind.defaults, kind.changes_in_words if worded else {}, method)
    chosen = with_changes(defaults, {**shape, **changes}, method)
    for name, value in shape.items():
        if getattr(chosen, name) != value:
            raise InputError(f"--init was trained with {name}={value}; leave that setting out")
    return chosen
