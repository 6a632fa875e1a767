"""Playing users against systems."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from time import perf_counter
from typing import Any

from duologue.agents.registry import Agent, AgentSpec, Hardware, Role, distinct, load_agent
from duologue.domain.dialogues import Dialogue
from duologue.domain.goal_files import ListedGoal, read_goals
from duologue.domain.goals import Goal
from duologue.domain.jsonl import dialogue_writer
from duologue.domain.load import load_domain
from duologue.domain.schema import Domain
from duologue.engine.arena import Conditions
from duologue.engine.catalog import Catalog
from duologue.engine.codec import Codec
from duologue.engine.given import prepare_goals
from duologue.engine.noise import ERROR_MIX
from duologue.engine.runner import Runner, thread_count
from duologue.errors import InputError
from duologue.evaluate.comparison import differences, pooled
from duologue.evaluate.grading import rescored, scorer_for
from duologue.evaluate.protocols import Scorer
from duologue.evaluate.results import Crossplay, Simulation
from duologue.evaluate.tables import table_format, write_table
from duologue.evaluate.tally import Tally
from duologue.files import PathLike, free_outputs
from duologue.language.channel import open_channel

DEFAULT_DIALOGUES = 1000

Goals = PathLike | Iterable[Goal]
Progress = Callable[[int, int], None]
"""Told how many dialogues are done, and of how many."""


def simulate(
    domain: PathLike | Domain,
    user: AgentSpec = "agenda",
    system: AgentSpec = "rule",
    n: int | None = None,
    *,
    goals: Goals | None = None,
    noise: float = 0.0,
    error_mix: tuple[float, float, float] | None = None,
    text: bool = False,
    reader: PathLike | None = None,
    writer: PathLike | None = None,
    errors: PathLike = "typing",
    seed: int = 0,
    threads: int | None = None,
    device: str = "cpu",
    rules: str = "default",
    save: PathLike | None = None,
    report: PathLike | None = None,
    examples: bool = False,
    force: bool = False,
    progress: Progress | None = None,
) -> Simulation:
    """Play `n` dialogues and judge them.

    `n` defaults to the number of given goals, which repeat if it is larger, or else to 1,000.
    With `text`, acts pass as words, and `noise` is the rate of word `errors`.
    With `examples`, or a report, the result keeps a few transcripts of each kind.
    """
    free_outputs(save, report, force=force)
    match = Match(domain, n, goals, noise, seed, threads, rules, error_mix)
    agents = match.agent("user", user, device), match.agent("system", system, device)
    match.use_words(agents, device, text=text, reader=reader, writer=writer, errors=errors)
    with dialogue_writer(save) if save else nullcontext() as write:
        result = match.play(*agents, examples or bool(report), progress, write)
    if report:
        from duologue.evaluate.report import write_report

        write_report(report, [result])
    return result


def crossplay(
    domain: PathLike | Domain,
    users: Sequence[AgentSpec] = ("agenda",),
    systems: Sequence[AgentSpec] = ("rule",),
    n: int | None = None,
    *,
    goals: Goals | None = None,
    noise: float = 0.0,
    error_mix: tuple[float, float, float] | None = None,
    text: bool = False,
    reader: PathLike | None = None,
    writer: PathLike | None = None,
    errors: PathLike = "typing",
    seed: int = 0,
    threads: int | None = None,
    device: str = "cpu",
    rules: str = "default",
    report: PathLike | None = None,
    tables: PathLike | Sequence[PathLike] = (),
    examples: bool = False,
    force: bool = False,
    progress: Progress | None = None,
) -> Crossplay:
    """Play every user against every system, on the same goals. `tables` are .csv or .tex files."""
    tables = [tables] if isinstance(tables, str | os.PathLike) else tables
    for table in tables:
        table_format(table)  # a wrong name is refused before the work
    free_outputs(report, *tables, force=force)
    match = Match(domain, n, goals, noise, seed, threads, rules, error_mix)
    user_agents = [match.agent("user", spec, device) for spec in distinct(users, "user")]
    system_agents = [match.agent("system", spec, device) for spec in distinct(systems, "system")]
    agents = *user_agents, *system_agents  # if one needs words, all get them
    match.use_words(agents, device, text=text, reader=reader, writer=writer, errors=errors)
    cells: list[Simulation] = []

    def overall(done: int, total: int) -> None:
        if progress:
            progress(len(cells) * total + done, len(user_agents) * len(system_agents) * total)

    for user in user_agents:
        for system in system_agents:
            cells.append(match.play(user, system, examples or bool(report), overall))
    result = Crossplay(cells, differences(cells), pooled(cells, user_agents, system_agents))
    for table in tables:
        write_table(table, result)
    if report:
        from duologue.evaluate.report import write_report

        write_report(report, cells, result.differences, result.pooled)
    return result


class Match:
    """The domain, goals and rules that all the pairs of one evaluation share."""

    def __init__(
        self,
        source: PathLike | Domain,
        n: int | None,
        goals: Goals | None,
        noise: float,
        seed: int,
        threads: int | None,
        rules: str,
        error_mix: tuple[float, float, float] | None = None,
    ) -> None:
        if n is not None and n < 1:
            raise InputError(f"-n must be at least 1, not {n}")
        self.domain = load_domain(source)
        self.scorer: Scorer | None = scorer_for(rules, self.domain)
        self.threads = thread_count(threads)
        codec = Codec(Catalog(self.domain))
        given = None if goals is None else prepare_goals(codec, _listed(goals))
        self.conditions = Conditions(
            codec=codec, seed=seed, noise=noise, error_mix=error_mix or ERROR_MIX, given=given
        )
        self.n = n or (len(given.starts) if given else DEFAULT_DIALOGUES)

    def agent(self, role: Role, spec: AgentSpec, device: str) -> Agent:
        return load_agent(role, spec, self.domain, Hardware(device, self.threads))

    def use_words(self, agents: Iterable[Agent], device: str, **asked: Any) -> None:
        """Switch to text, if `asked` or an agent calls for it."""
        players, hardware = [agent.player for agent in agents], Hardware(device, self.threads)
        channel = open_channel(self.domain, hardware, players, **asked)
        self.conditions = replace(self.conditions, channel=channel)

    def play(
        self,
        user: Agent,
        system: Agent,
        examples: bool,
        progress: Progress | None,
        write: Callable[[Dialogue], object] | None = None,
    ) -> Simulation:
        conditions, tally, overlapping = self.conditions, Tally(self.domain), 0
        labels: dict[str, Any] = {
            "user": user.name,
            "user_version": user.version,
            "system": system.name,
            "system_version": system.version,
            "seed": conditions.seed,
            "noise": conditions.noise,
        }
        meta = labels | {"domain": self.domain.name, "domain_version": self.domain.digest}
        record = bool(examples or write or self.scorer)
        runner = Runner(conditions, user.player, system.player, self.n, self.threads, record)
        started = perf_counter()
        for played in runner:
            dialogues: Iterable[Dialogue] = played
            if self.scorer:
                dialogues = list(rescored(played, self.scorer))
                tally.add_dialogues(dialogues)
            else:
                tally.add_played(played)
            if write:
                for dialogue in dialogues:
                    dialogue.meta |= meta
                    write(dialogue)
            overlapping += int(played.results["overlaps"].sum())
            if progress:
                progress(len(tally), self.n)
        seconds = perf_counter() - started
        return Simulation(
            **tally.fields() | labels,
            goal_overlap=overlapping / self.n,
            turns=tally.turns,
            seconds=seconds,
            turns_per_second=tally.turns / seconds,
            curves={agent.name: agent.run.curve() for agent in (user, system) if agent.run},
        )


def _listed(goals: Goals) -> Iterable[ListedGoal]:
    if isinstance(goals, str | os.PathLike):
        return read_goals(Path(goals))
    return (ListedGoal(goal, f"goal {number}", True) for number, goal in enumerate(goals, 1))
