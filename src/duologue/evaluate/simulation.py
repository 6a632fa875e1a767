"""Playing users against systems."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

from duologue.agents.registry import Agent, AgentSpec, distinct
from duologue.agents.remote.player import BotPlayer
from duologue.arguments import plain_numbers
from duologue.domain.dialogues import Dialogue
from duologue.domain.jsonl import dialogue_writer
from duologue.domain.schema import Domain
from duologue.errors import InputError
from duologue.evaluate.challenge import challenge_user
from duologue.evaluate.comparison import differences, pooled
from duologue.evaluate.earlier import Pairing, SavedRun
from duologue.evaluate.journal import open_journal
from duologue.evaluate.junit import JUnit
from duologue.evaluate.match import Goals, Match, Progress
from duologue.evaluate.results import Crossplay, Simulation
from duologue.evaluate.sharding import Pair, played_by_workers, shares_of
from duologue.evaluate.tables import table_format, write_table
from duologue.files import PathLike, check_free_folder, free_outputs
from duologue.workers.shards import Shards

_GOALS_CHECKED = 2000
"""A baseline must share one of the first so many."""


@plain_numbers
def simulate(
    domain: PathLike | Domain,
    user: AgentSpec = "agenda",
    system: AgentSpec = "rule",
    n: int | None = None,
    *,
    goals: Goals | None = None,
    challenge: str | Sequence[str] = (),
    trials: int = 1,
    replay: PathLike | None = None,
    baseline: PathLike | None = None,
    noise: float = 0.0,
    error_mix: tuple[float, float, float] | None = None,
    text: bool = False,
    reader: PathLike | None = None,
    writer: PathLike | None = None,
    errors: PathLike = "typing",
    concurrency: int | None = None,
    timeout: float | None = None,
    seed: int = 0,
    threads: int | None = None,
    ray: str | None = None,
    device: str = "cpu",
    rules: str = "default",
    save: PathLike | None = None,
    report: PathLike | None = None,
    junit: PathLike | None = None,
    examples: bool = False,
    force: bool = False,
    progress: Progress | None = None,
) -> Simulation:
    """Play `n` goals, `trials` times each, and judge the dialogues.

    `n` defaults to the number of given goals, which repeat if it is larger, or else to 1,000
    (100 with a remote bot).
    `replay` plays a saved run's failures again, and `baseline` is a saved run to compare with.
    With `challenge`, the user takes those patterns in turn, and each gets a score.
    With `text`, acts pass as words, and `noise` is the rate of word `errors`.
    With `examples`, or a report, the result keeps a few transcripts of each kind.
    A large job that runs in Python is shared among `threads` processes, and any job among the nodes
    of the cluster at `ray`. The result is the same, and the same call resumes it.
    """
    free_outputs(save, report, junit, force=force)
    if challenge:
        user, needs_words = challenge_user(challenge, user)
        text = text or needs_words
    before, failed = (SavedRun(file) if file else None for file in (baseline, replay))
    if failed:
        if goals is not None or trials != 1:
            raise InputError("--replay brings its own goals; leave out --goals and --trials")
        seed, noise = seed or failed.noted("seed", 0), noise or failed.noted("noise", 0.0)
        words = failed.noted("words", {})
        text = text or bool(words)
        errors = "speech" if (errors, words.get("errors")) == ("typing", "speech") else errors
        # Only a persona is taken from the file: another name might be code to run.
        if user == "agenda" and failed.noted("user", "").startswith(("agenda:", "challenge:")):
            user = failed.noted("user", "")
    elif before:
        seed = seed or before.noted("seed", 0)
        if goals is None and (n or 0) <= len(saved_goals := before.goals()):
            goals = saved_goals
    match = Match(domain, n, goals, noise, seed, threads, rules, error_mix)
    agents = match.agent("user", user, device), match.agent("system", system, device)
    match.repeat(trials)
    if failed:
        match.replay(failed.failures()[:n])
    _pace(agents, concurrency, timeout)
    match.use_words(agents, device, text=text, reader=reader, writer=writer, errors=errors)
    shards, elsewhere = Shards(threads, ray, device, save, force), None
    kind = "words" if match.words else None
    obstacle = "--replay plays single dialogues; leave out --ray" if failed else ""
    named = domain, user, system
    if shares := shares_of(shards, match.n, named, agents, (reader, writer), kind, obstacle):
        elsewhere = partial(played_by_workers, shards, shares, Pair.of(named, match, device), match)
    pairing = _pairing(before, match, *agents) if before else None
    cases = JUnit(match.conditions.codec.catalog) if junit else None
    takers: list[Callable[[Dialogue], object]] = [each.add for each in (pairing, cases) if each]

    def hand_out(dialogue: Dialogue) -> None:
        for take in takers:
            take(dialogue)

    with shards, ExitStack() as stack:
        journal = None
        if save and isinstance(agents[1].player, BotPlayer):
            journal = stack.enter_context(open_journal(save, match.fingerprint(*agents), force))
        if save:
            takers.append(stack.enter_context(dialogue_writer(save)))
        write = hand_out if takers else None
        result = match.play(*agents, examples or bool(report), progress, write, journal, elsewhere)
    if pairing:
        result = replace(result, baseline=pairing.result())
    if junit and cases:
        cases.write(junit, result)
    if report:
        from duologue.evaluate.report import write_report

        write_report(report, [result])
    return result


@plain_numbers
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
    concurrency: int | None = None,
    timeout: float | None = None,
    seed: int = 0,
    threads: int | None = None,
    device: str = "cpu",
    rules: str = "default",
    save: PathLike | None = None,
    report: PathLike | None = None,
    tables: PathLike | Sequence[PathLike] = (),
    examples: bool = False,
    force: bool = False,
    progress: Progress | None = None,
) -> Crossplay:
    """Play every user against every system, on the same goals.

    `tables` are .csv or .tex files, and `save` is a folder for each pair's dialogues.
    """
    tables = [tables] if isinstance(tables, str | os.PathLike) else tables
    for table in tables:
        table_format(table)  # a wrong name is refused before the work
    free_outputs(report, *tables, force=force)
    if save:
        check_free_folder(Path(save), force)
    match = Match(domain, n, goals, noise, seed, threads, rules, error_mix)
    user_agents = [match.agent("user", spec, device) for spec in distinct(users, "user")]
    system_agents = [match.agent("system", spec, device) for spec in distinct(systems, "system")]
    _pace(system_agents, concurrency, timeout)
    agents = *user_agents, *system_agents  # if one needs words, all get them
    match.use_words(agents, device, text=text, reader=reader, writer=writer, errors=errors)
    cells: list[Simulation] = []

    def overall(done: int, total: int) -> None:
        if progress:
            progress(len(cells) * total + done, len(user_agents) * len(system_agents) * total)

    for number, (user, system) in enumerate(product(user_agents, system_agents), 1):
        name = re.sub(r"\W+", "-", f"{number} {system.name[-40:]} with {user.name[-40:]}")
        with dialogue_writer(Path(save, f"{name}.jsonl.gz")) if save else nullcontext() as write:
            cells.append(match.play(user, system, examples or bool(report), overall, write))
    result = Crossplay(cells, differences(cells), pooled(cells, user_agents, system_agents))
    for table in tables:
        write_table(table, result)
    if report:
        from duologue.evaluate.report import write_report

        write_report(report, cells, result.differences, result.pooled)
    return result


def _pace(agents: Sequence[Agent], concurrency: int | None, timeout: float | None) -> None:
    for agent in agents:
        if isinstance(agent.player, BotPlayer):
            manners = agent.player.bot.manners
            manners.concurrency = manners.concurrency if concurrency is None else concurrency
            manners.timeout = manners.timeout if timeout is None else timeout
            manners.check()


def _pairing(before: SavedRun, match: Match, user: Agent, system: Agent) -> Pairing:
    rehearsed = match.rehearse(min(match.n, _GOALS_CHECKED))
    planned = (each.goal for played in rehearsed for each in played if each.goal)
    pairing = Pairing(before, match.conditions.codec.catalog, planned, match.rules)
    pairing.warn_of_differences(match.labels(user, system))
    return pairing
