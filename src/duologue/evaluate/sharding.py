"""Playing a pair's dialogues in workers, just as they would be played here."""

import os
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from msgspec import Struct

from duologue.agents.plain import PlainPlayer
from duologue.agents.registry import Agent, AgentSpec
from duologue.agents.remote.player import BotPlayer
from duologue.domain.dialogues import Utterance
from duologue.domain.load import BUILTIN, find_file, load_domain
from duologue.domain.schema import Domain
from duologue.engine.events import Event
from duologue.engine.judge import Result
from duologue.engine.loop import GivenGoals
from duologue.engine.played import Played
from duologue.engine.players import in_words
from duologue.engine.records import dtype_of, zeros
from duologue.engine.runner import Runner
from duologue.errors import InputError
from duologue.evaluate.match import Match
from duologue.files import PathLike
from duologue.language.models import PREFIXES
from duologue.workers.needs import corpus_files, domain_files, named_files, under
from duologue.workers.parcels import Files
from duologue.workers.shards import Shards

WORTH_A_PROCESS = {
    "streams": 16_384,
    "words": 1024,
    "class": 2500,
    "generated": 5000,
    "network": 100_000,
}
"""How many dialogues of each kind are worth the start of a process."""

Named = tuple[PathLike | Domain, AgentSpec, AgentSpec]
"""A domain, a user and a system, as they were given."""


class Pair(Struct, frozen=True, kw_only=True):
    """Two agents and the conditions of a `Match`, by name, for a worker to load."""

    source: str
    name: str
    user: str
    system: str
    words: dict[str, str]
    """As `Match.words`."""
    seed: int
    noise: float
    error_mix: tuple[float, float, float]
    device: str
    goals: dict[str, bytes]
    """By field of their events, since the padding between those may hold anything."""
    starts: list[int]
    foreign: list[str]

    @classmethod
    def of(cls, named: Named, match: Match, device: str) -> Self:
        source, *agents = named
        assert not isinstance(source, Domain)
        conditions, file = match.conditions, find_file(source)
        events: Any
        events, starts = conditions.given or (zeros(Event, 0), np.zeros(0, np.int64))
        # A `Path` is a folder, even if it has the name of a built-in agent.
        user, system = (x if isinstance(x, str) else os.path.join(".", str(x)) for x in agents)  # noqa: PTH118
        return cls(
            source=file.parent.name if file.is_relative_to(BUILTIN) else str(file),
            name=match.domain.name,
            user=user,
            system=system,
            words={part: os.path.expanduser(x) for part, x in match.words.items()},  # noqa: PTH111
            seed=conditions.seed,
            noise=conditions.noise,
            error_mix=conditions.error_mix,
            device=device,
            goals={field: events[field].tobytes() for field in events.dtype.names},
            starts=starts.tolist(),
            foreign=conditions.codec.foreign_texts,
        )

    def files(self) -> Files:
        files = domain_files(self.source) | named_files(self.user) | named_files(self.system)
        for part, spec in self.words.items():
            if part != "errors":
                files |= named_files(spec)
            elif Path(spec).exists():
                files |= domain_files(spec) | corpus_files(spec)
        return files

    def domain(self, root: str) -> Domain:
        return replace(load_domain(under(root, self.source)), name=self.name)

    def load(self, root: str, domain: Domain, n: int) -> tuple[Match, Agent, Agent]:
        match = Match(domain, n, None, self.noise, self.seed, 1, "default", self.error_mix)
        if self.starts:
            fields = dtype_of(Event)
            columns = {name: np.frombuffer(x, fields[name]) for name, x in self.goals.items()}
            events = zeros(Event, len(columns["kind"]))
            for name, column in columns.items():
                events[name] = column
            given = GivenGoals(events, np.array(self.starts))
            codec = match.conditions.codec.fork(self.foreign)
            match.conditions = replace(match.conditions, given=given, codec=codec)
        user = match.agent("user", under(root, self.user), self.device)
        system = match.agent("system", under(root, self.system), self.device)
        words = {part: under(root, x) for part, x in self.words.items() if x != "built-in"}
        match.use_words((user, system), self.device, text=bool(self.words), **words)
        return match, user, system


def shares_of(
    shards: Shards,
    n: int,
    named: Named,
    agents: Sequence[Agent],
    parts: Sequence[PathLike | None],
    kind: str | None,
    obstacle: str = "",
) -> int:
    """How many processes a job is worth, or 0 if it is to be done here. It may have a `kind`.

    `parts` are its reader and writer. With an obstacle it stays here, or is refused a cluster.
    """
    players = [agent.player for agent in agents]
    if any(isinstance(spec, Domain | type) for spec in named):
        obstacle = "workers load by name; give the domain's folder, and a class as file.py:Class"
    elif any(isinstance(player, BotPlayer) for player in players):
        obstacle = "a bot is talked to from one machine; raise --concurrency instead"
    elif any(str(part).startswith(PREFIXES) for part in parts):
        obstacle = "a language model's words would not repeat; use a trained reader or writer"
    if obstacle and shards.ray:
        raise InputError(f"this job cannot use --ray, since {obstacle}")
    has_class = any(isinstance(player, PlainPlayer) for player in players)
    has_run = any(agent.run for agent in agents) or any(x and Path(x).is_dir() for x in parts)
    kinds = kind, "class" if has_class else None, "network" if has_run else None
    sizes = [WORTH_A_PROCESS[x] for x in (["streams"] if in_words(*players) else kinds) if x]
    # Each process would load its own copy, which may be more than the machine can hold.
    is_unasked = shards.threads is None and (has_class or has_run)
    shares = n // min(sizes) if sizes and not (obstacle or is_unasked) else 0
    return max(shares, 1) if shards.are_wanted(shares) else 0


class _Run(Struct):
    """A `Played`, as it travels."""

    results: bytes
    events: bytes | None
    errors: dict[int, str]
    notes: dict[int, dict[str, Any]]
    words: dict[int, list[Utterance]]


class _Shard(Struct):
    runs: list[_Run] = []
    foreign: list[str] = []
    rewordings: dict[str, int] = {}


class Playing(Struct, frozen=True):
    pair: Pair
    n: int
    record: bool

    def prepare(self, root: str) -> Callable[[int], _Shard]:
        match, user, system = self.pair.load(root, self.pair.domain(root), self.n)
        conditions = (match.challenge(user) or match).conditions
        runner = Runner(conditions, user.player, system.player, self.n, 1, self.record)

        def play(index: int) -> _Shard:
            shard, before = _Shard(), match.rewordings()
            for played in runner.part(index):
                events = None if played.events is None else played.events.tobytes()
                errors = {number: x.replace(root, "") for number, x in played.errors.items()}
                shard.runs.append(
                    _Run(played.results.tobytes(), events, errors, played.notes, played.words)
                )
                shard.foreign = played.codec.foreign_texts
            shard.rewordings = match.rewordings(since=before)
            return shard

        return play


def played_by_workers(
    shards: Shards, shares: int, pair: Pair, match: Match, record: bool
) -> Generator[Played, None, None]:
    left = match.n
    with closing(shards.of(Playing(pair, left, record), pair.files(), _Shard, shares)) as made:
        while left:
            shard = next(made)
            codec = match.conditions.codec.fork(shard.foreign)
            match.reworded_elsewhere.update(shard.rewordings)
            for run in shard.runs:
                results = np.frombuffer(run.results, dtype_of(Result))
                events = None if run.events is None else np.frombuffer(run.events, dtype_of(Event))
                left -= len(results)
                yield Played(results, codec, run.errors, events, run.notes, run.words)
