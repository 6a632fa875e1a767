"""What the pairs of one evaluation share, and the playing of one pair."""

import hashlib
import logging
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, nullcontext
from dataclasses import replace
from itertools import chain
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from duologue.agents.challenge.user import Challenger
from duologue.agents.end_to_end.atlas import Atlas
from duologue.agents.registry import Agent, AgentSpec, Hardware, Role, load_agent
from duologue.agents.remote.player import BotPlayer
from duologue.domain.dialogues import Dialogue
from duologue.domain.goal_files import ListedGoal, read_goals
from duologue.domain.goals import Goal
from duologue.domain.load import load_domain
from duologue.domain.schema import Domain
from duologue.engine.catalog import Catalog
from duologue.engine.codec import Codec
from duologue.engine.conditions import Conditions
from duologue.engine.given import prepare_goals
from duologue.engine.noise import ERROR_MIX
from duologue.engine.played import Played
from duologue.engine.runner import Runner
from duologue.errors import InputError
from duologue.evaluate.challenge import Challenge
from duologue.evaluate.grading import rescored, scorer_for
from duologue.evaluate.groups import Personas
from duologue.evaluate.journal import Journal
from duologue.evaluate.protocols import Scorer
from duologue.evaluate.results import Simulation
from duologue.evaluate.tally import Tally
from duologue.files import PathLike
from duologue.language.channel import open_channel
from duologue.memory import collecting_seldom
from duologue.workers.cores import thread_count

DEFAULT_DIALOGUES = 1000
DEFAULT_REMOTE_DIALOGUES = 100
"""Each may cost money, and leave a booking behind."""
MAX_TRIALS, MAX_REPEATED_GOALS = 100, 100_000

Goals = PathLike | Iterable[Goal | ListedGoal]
Progress = Callable[[int, int], None]
"""Told how many dialogues are done, and of how many."""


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
        self.domain, self.rules = load_domain(source), rules
        self.scorer: Scorer | None = scorer_for(rules, self.domain)
        self.threads = thread_count(threads)
        codec = Codec(Catalog(self.domain))
        given = None if goals is None else prepare_goals(codec, _listed(goals))
        self.conditions = Conditions(
            codec=codec, seed=seed, noise=noise, error_mix=error_mix or ERROR_MIX, given=given
        )
        self.n = n or (len(given.starts) if given else DEFAULT_DIALOGUES)
        self._is_open_ended = not (n or given)
        self._trials, self._overlaps = 1, 0
        self._only: set[int] | None = None
        self.words: dict[str, str] = {}
        """The `reader`, `writer` and kind of `errors`, in words."""
        self.reworded_elsewhere = Counter[str]()

    def agent(self, role: Role, spec: AgentSpec, device: str) -> Agent:
        agent = load_agent(role, spec, self.domain, Hardware(device, self.threads))
        is_remote = isinstance(agent.player, BotPlayer) and agent.player.bot.is_remote
        if is_remote and self._is_open_ended:
            self.n = DEFAULT_REMOTE_DIALOGUES
        return agent

    def use_words(self, agents: Iterable[Agent], device: str, **asked: Any) -> None:
        """Switch to text, if `asked` or an agent calls for it."""
        players, hardware = [agent.player for agent in agents], Hardware(device, self.threads)
        channel = open_channel(self.domain, hardware, players, **asked)
        self.conditions = replace(self.conditions, channel=channel)
        parts = {"reader": "built-in", "writer": "built-in", "errors": "typing"} if channel else {}
        self.words = {part: str(asked.get(part) or usual) for part, usual in parts.items()}

    def rehearse(self, n: int) -> Iterator[Played]:
        """The first dialogues with a mute system: a quick way to learn their goals."""
        agents = self.agent("user", "agenda:impatient", "cpu"), self.agent("system", "mute", "cpu")
        conditions = replace(self.conditions, channel=None)
        return iter(Runner(conditions, agents[0].player, agents[1].player, n, 1, record=True))

    def repeat(self, trials: int) -> None:
        """Play all the goals so many times. The user's own choices differ from trial to trial."""
        if not 1 <= trials <= MAX_TRIALS:
            raise InputError(f"--trials must be from 1 to {MAX_TRIALS}, not {trials}")
        if trials == 1:
            return
        if self.n > MAX_REPEATED_GOALS:
            raise InputError(f"with --trials, -n may be {MAX_REPEATED_GOALS:,} at most")
        goals = []
        for played in self.rehearse(self.n):
            goals += [ListedGoal(x.goal, f"goal {x.id}", False) for x in played if x.goal]
            self._overlaps += trials * int(played.results["overlaps"].sum())
        given = prepare_goals(self.conditions.codec, goals)
        self.conditions = replace(self.conditions, given=given)
        self._trials, self.n = trials, trials * len(given.starts)

    def replay(self, saved: Sequence[tuple[str, ListedGoal]]) -> None:
        """Play only these goals, each under its old number, on which the user's choices depend."""
        codec, kept = self.conditions.codec, []
        for name, listed in saved:
            try:
                prepare_goals(codec, [listed])
                kept.append((name, listed))
            except InputError as error:
                logging.getLogger("duologue").warning("Left out %s", error)
        given = prepare_goals(codec, [listed for _, listed in kept])
        numbers = [int(name) for name, _ in kept if name.isdecimal() and len(name) < 7]
        if len(set(numbers)) < len(kept):  # a corpus's, or those of several runs
            numbers = list(range(len(kept)))
        starts = np.zeros(max(numbers) + 1, np.int64)
        starts[numbers] = given.starts
        self.conditions = replace(self.conditions, given=given._replace(starts=starts))
        self.n, self._only = len(starts), set(numbers)

    def labels(self, user: Agent, system: Agent) -> dict[str, Any]:
        """What every result and saved dialogue says of its run."""
        return {
            "user": user.name,
            "user_version": user.version,
            "system": system.name,
            "system_version": system.version,
            "seed": self.conditions.seed,
            "noise": self.conditions.noise,
            **({"words": self.words} if self.words else {}),
            "domain": self.domain.name,
            "domain_version": self.domain.digest,
        }

    def fingerprint(self, user: Agent, system: Agent) -> str:
        """Of all that decides a dialogue, besides its number."""
        goals = [np.asarray(array).tolist() for array in self.conditions.given or ()]
        facts = self.labels(user, system), self.rules, self._trials, goals
        return hashlib.sha256(repr(facts).encode(errors="replace")).hexdigest()[:16]

    def challenge(self, user: Agent) -> Challenge | None:
        if not isinstance(user.player, Challenger):
            return None
        return Challenge(user.player, self.conditions, self.words.get("writer") != "built-in")

    @collecting_seldom()
    def play(
        self,
        user: Agent,
        system: Agent,
        examples: bool,
        progress: Progress | None,
        write: Callable[[Dialogue], object] | None = None,
        journal: Journal | None = None,
        elsewhere: Callable[[bool], Iterator[Played]] | None = None,
    ) -> Simulation:
        """`elsewhere` has others play the dialogues, and is told whether to record them."""
        tally, overlaps, labels = Tally(self.domain), self._overlaps, self.labels(user, system)
        bot = system.player if isinstance(system.player, BotPlayer) else None
        challenge = self.challenge(user)
        closely = bool(bot or challenge or self.scorer or self._only or self._trials > 1)
        conditions = challenge.conditions if challenge else self.conditions
        record = closely or bool(examples or write)
        runs = elsewhere(record) if elsewhere else self._runs(conditions, user, system, record)
        personas = Personas(self.conditions, user.player) if bot else None
        if bot and (self._only or journal):
            bot.wanted = set(self._only or range(self.n)) - set(journal.kept if journal else ())
        started, turns, reworded = perf_counter(), 0, self.rewordings()
        with closing(bot) if bot else nullcontext():
            for played in runs:
                dialogues: Iterable[Dialogue] = played
                if closely or played.notes:
                    dialogues = list(self._finished(played, labels, personas, challenge, journal))
                    tally.add_dialogues(dialogues)
                else:
                    tally.add_played(played)
                if write:
                    for dialogue in dialogues:
                        dialogue.meta |= labels
                        write(dialogue)
                overlaps += int(played.results["overlaps"].sum())
                turns += int(played.results["turns"].sum())
                if progress:
                    progress(len(tally), len(self._only or range(self.n)))
        seconds = perf_counter() - started
        return Simulation(
            **tally.fields() | labels,
            goal_overlap=overlaps / self.n,
            turns=tally.turns,
            seconds=seconds,
            turns_per_second=turns / seconds,
            rewordings=self.rewordings(since=reworded),
            concurrency=min(bot.batch_size, self.n) if bot else None,
            curves={agent.name: agent.run.curve() for agent in (user, system) if agent.run},
            atlases={system.name: atlas}
            if system.run and (atlas := Atlas.load(system.run))
            else {},
        )

    def rewordings(self, since: dict[str, int] | None = None) -> dict[str, int]:
        writer = getattr(self.conditions.channel, "writers", {}).get("user")
        return {
            name: getattr(writer, name) + self.reworded_elsewhere[name] - (since or {}).get(name, 0)
            for name in ("attempts", "fallbacks")
            if hasattr(writer, name)
        }

    def _runs(
        self, conditions: Conditions, user: Agent, system: Agent, record: bool
    ) -> Iterator[Played]:
        """The first runner is made now, since that loads what the clock should leave out."""
        spans = [(0, self.n)]
        if self._only and not isinstance(system.player, BotPlayer):
            spans = [(number, number + 1) for number in sorted(self._only)]
        threads = 1 if self._only else self.threads
        runners = (
            Runner(conditions, user.player, system.player, stop, threads, record, start)
            for start, stop in spans
        )
        return chain(next(runners), chain.from_iterable(runners))

    def _finished(
        self,
        played: Played,
        labels: dict[str, Any],
        personas: Personas | None,
        challenge: Challenge | None,
        journal: Journal | None,
    ) -> Iterator[Dialogue]:
        for index, number in enumerate(played.results["number"].tolist()):
            if self._only and number not in self._only:
                continue
            if journal and number in journal.kept:
                yield journal.kept[number]
                continue
            dialogue = played.dialogue(index)
            dialogue.meta |= labels
            if self._trials > 1:
                dialogue.meta["goal_number"] = number % (self.n // self._trials)
            if personas and personas.vary:
                dialogue.meta.setdefault("groups", {})["persona"] = personas.of(number)
            if challenge:
                dialogue.meta.setdefault("groups", {})["challenge"] = challenge.group(
                    number, dialogue
                )
            if self.scorer:
                (dialogue,) = rescored([dialogue], self.scorer)
            if journal:
                journal.add(dialogue)
            yield dialogue


def _listed(goals: Goals) -> Iterable[ListedGoal]:
    if isinstance(goals, str | os.PathLike):
        return read_goals(Path(goals))
    return (
        goal if isinstance(goal, ListedGoal) else ListedGoal(goal, f"goal {number}", True)
        for number, goal in enumerate(goals, 1)
    )
