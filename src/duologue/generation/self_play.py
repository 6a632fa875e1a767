"""From scenarios to outlines to text, with labels that are right by construction (Shah 2018)."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random
from time import perf_counter
from typing import Any

import numpy as np

from duologue.agents.registry import AgentSpec
from duologue.domain.acts import Role
from duologue.domain.dialogues import Dialogue
from duologue.domain.load import load_domain
from duologue.domain.schema import Domain
from duologue.engine.arena import Played
from duologue.engine.codes import ERROR, PASS
from duologue.engine.runner import Runner
from duologue.errors import InputError
from duologue.evaluate.match import Goals, Match, Progress
from duologue.files import PathLike
from duologue.generation.formats import Destination
from duologue.generation.formats.frames import states
from duologue.generation.selection import Coverage, Seen, Splitter, with_flows
from duologue.language.context import Context
from duologue.language.protocols import Writer
from duologue.language.writing import load_writer
from duologue.runs.hardware import Hardware

USER, SYSTEM = "agenda:mixed", "concierge"
_BATCH = 128
MAX_DIALOGUES = 100_000_000
_ENDLESS = 1 << 40
_PATIENCE, _PATIENCE_IN_WORDS = 50_000, 200
"""It stops after playing this many dialogues in a row with none to keep."""


@dataclass(frozen=True, kw_only=True)
class Generation:
    domain: str
    format: str
    dialogues: int
    turns: int
    splits: dict[str, int]
    coverage: dict[str, float]
    """The share of the dialogues with each service, task and intent."""
    dropped: dict[str, int]
    """Those played and not kept, by reason."""
    files: list[str]
    seconds: float
    dialogues_per_second: float


def generate(
    domain: PathLike | Domain,
    out: PathLike,
    n: int = 1000,
    *,
    format: str = "duologue",
    split: Sequence[float] = (),
    user: AgentSpec = USER,
    system: AgentSpec = SYSTEM,
    goals: Goals | None = None,
    services: Iterable[str] = (),
    flows: Iterable[str] = (),
    cover: Mapping[str, float] | None = None,
    keep_failures: bool = False,
    noise: float = 0.0,
    writer: PathLike | None = None,
    seed: int = 0,
    threads: int | None = None,
    device: str = "cpu",
    force: bool = False,
    progress: Progress | None = None,
) -> Generation:
    """Write `n` distinct dialogues, on goals that `simulate` does not test with.

    `split` gives the shares of train, val and test. `cover` gives the least share of dialogues
    that have a service, a `service.task` or an intent.
    """
    if not 0 < n <= MAX_DIALOGUES:
        raise InputError(f"-n must be from 1 to {MAX_DIALOGUES:,}, not {n}")
    loaded, splitter = load_domain(domain), Splitter(split)
    destination = Destination(out, format, splitter.names, force)
    match = Match(with_flows(loaded, services, flows), n, goals, noise, seed, threads, "default")
    source = _Source(
        match, user, system, writer, device, keep_failures, Coverage(loaded, cover or {})
    )
    started, splits, turns = perf_counter(), Counter[str](), 0
    with destination.writer(loaded) as write:
        for done, dialogue in enumerate(source.dialogues(n), 1):
            part = splitter.of(dialogue)
            write(dialogue, part)
            splits[part] += 1
            turns += len(dialogue.turns)
            if progress and (done % _BATCH == 0 or done == n):
                progress(done, n)
    seconds = perf_counter() - started
    return Generation(
        domain=loaded.name,
        format=destination.format,
        dialogues=n,
        turns=turns,
        splits={name: splits[name] for name in splitter.names},
        coverage=source.coverage.shares(),
        dropped=dict(+source.dropped),
        files=destination.files,
        seconds=seconds,
        dialogues_per_second=n / seconds,
    )


class _Source:
    """Outlines are played in acts and worded afterwards, unless a player needs the words."""

    def __init__(
        self,
        match: Match,
        user: AgentSpec,
        system: AgentSpec,
        writer: PathLike | None,
        device: str,
        keep_failures: bool,
        coverage: Coverage,
    ) -> None:
        self.coverage, self.dropped = coverage, Counter[str]()
        self._keep_failures, self._seed = keep_failures, match.conditions.seed
        agents = match.agent("user", user, device), match.agent("system", system, device)
        match.use_words(agents, device)
        self._writer: Writer | None = None
        if match.conditions.channel:
            match.use_words(agents, device, writer=writer)
        else:
            hardware = Hardware(device, match.threads)
            self._writer = load_writer(str(writer) if writer else None, match.domain, hardware)
        self._meta: dict[str, Any] = match.labels(*agents)
        self._meta["writer"] = str(writer or "built-in")
        conditions = replace(match.conditions, training=True)
        self._runner = Runner(conditions, agents[0].player, agents[1].player, _ENDLESS, 1, True)
        self._error, self._kept, self._fruitless = "", 0, 0

    def dialogues(self, n: int) -> Iterator[Dialogue]:
        seen, batch = Seen(n), list[Dialogue]()
        for outline in self._outlines():
            if not self.coverage.admit(outline):
                self.dropped["off the coverage asked for"] += 1
                continue
            batch.append(outline)
            if len(batch) < min(n - self._kept, _BATCH if self._writer else 1):
                continue
            for dialogue in self._finished(batch):
                if seen.is_new(dialogue):
                    self._kept, self._fruitless = self._kept + 1, 0
                    yield dialogue
                else:
                    self.coverage.withdraw(dialogue)
                    self.dropped["duplicates"] += 1
            if self._kept == n:
                return
            batch = []

    def _outlines(self) -> Iterator[Dialogue]:
        patience = _PATIENCE if self._writer else _PATIENCE_IN_WORDS
        for played in self._runner:
            for index, usable in enumerate(self._usable(played).tolist()):
                self._fruitless += 1
                if usable:
                    yield played.dialogue(index)
                else:
                    self.dropped["failures"] += 1
                if self._fruitless > patience:
                    raise self._stuck()

    def _usable(self, played: Played) -> Any:
        self._error = self._error or next(iter(played.errors.values()), "")
        outcomes = played.results["outcome"]
        return np.not_equal(outcomes, ERROR) if self._keep_failures else np.equal(outcomes, PASS)

    def _stuck(self) -> InputError:
        reason = max(self.dropped, key=self.dropped.__getitem__, default="failures")
        remedy = {
            "failures": self._error or "choose other agents, or pass --keep-failures",
            "duplicates": "ask for fewer",
        }.get(reason, "these agents and goals may never do that; lower or leave out --cover")
        return InputError(
            f"after {self._kept:,} dialogues, nearly all were dropped as {reason}; {remedy}"
        )

    def _finished(self, dialogues: list[Dialogue]) -> list[Dialogue]:
        if self._writer:
            _put_in_words(dialogues, self._writer, self._seed)
        for dialogue in dialogues:
            dialogue.meta |= self._meta
            for turn, state in zip(dialogue.turns, states(dialogue), strict=True):
                turn.state = state
        return dialogues


def _put_in_words(dialogues: Sequence[Dialogue], writer: Writer, seed: int) -> None:
    talks = [
        (
            each.turns,
            Context(scope=each.goal.scope if each.goal else ""),
            Random(f"{seed} {each.id}"),
        )
        for each in dialogues
    ]
    speakers: tuple[Role, Role] = "user", "system"
    for number in range(max(len(each.turns) for each in dialogues)):
        talks = [talk for talk in talks if number < len(talk[0])]
        _, contexts, randoms = zip(*talks, strict=True)
        for speaker in speakers:
            utterances = [getattr(turns[number], speaker) for turns, _, _ in talks]
            written = writer.write(speaker, [each.acts for each in utterances], contexts, randoms)
            for utterance, words, context in zip(utterances, written, contexts, strict=True):
                utterance.acts, utterance.text = words.acts, words.text
                context.note(speaker, words.acts, words.text)
