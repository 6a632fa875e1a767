"""From scenarios to outlines to text, with labels that are right by construction (Shah 2018)."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from random import Random
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from duologue.agents.registry import AgentSpec
from duologue.domain.acts import ROLES, Role
from duologue.domain.dialogues import Dialogue
from duologue.domain.load import load_domain
from duologue.domain.schema import Domain
from duologue.engine.arena import Played
from duologue.engine.codes import ERROR, PASS
from duologue.engine.runner import Runner
from duologue.errors import InputError
from duologue.evaluate.match import Goals, Match, Progress
from duologue.files import PathLike
from duologue.generation.challenge import FAMILIAR, OFF_PATTERN, OTHER_SPLIT, ChallengeSet, Portion
from duologue.generation.formats import Destination
from duologue.generation.formats.frames import states
from duologue.generation.selection import Coverage, Seen, Splitter, with_flows
from duologue.language.channel import Channel
from duologue.language.context import Context
from duologue.language.protocols import Writer
from duologue.language.writing import load_writer
from duologue.memory import collecting_seldom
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
    patterns: dict[str, dict[str, int]] = field(default_factory=dict)
    """In a challenge set, by split, the dialogues that hold each pattern."""


@collecting_seldom()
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
    challenge: str | Sequence[str] = (),
    train_on_patterns: bool = False,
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
    that have a service, a `service.task` or an intent. The patterns of a `challenge` go in the
    test split, and in the others only if they are to be trained on.
    """
    if not 0 < n <= MAX_DIALOGUES:
        raise InputError(f"-n must be from 1 to {MAX_DIALOGUES:,}, not {n}")
    loaded, splitter = load_domain(domain), Splitter(split)
    destination = Destination(out, format, splitter.names, force)
    match = Match(with_flows(loaded, services, flows), n, goals, noise, seed, threads, "default")
    portions, challenges = [Portion(n=n, user=user, writer=writer)], None
    if challenge:
        if user != USER:
            raise InputError("--challenge brings its own user; leave out --user")
        challenges = ChallengeSet(loaded, challenge, split, writer, train_on_patterns)
        portions = list(challenges.portions(n))
    elif train_on_patterns:
        raise InputError("--train-on-patterns needs --challenge, such as --challenge all")
    kept = _Kept(Coverage(loaded, cover or {}), Seen(n), Counter())
    sources = [_Source(match, each, system, device, keep_failures, kept) for each in portions]
    made = ((source.portion, dialogue) for source in sources for dialogue in source.dialogues())
    started, splits, turns = perf_counter(), Counter[str](), 0
    with destination.writer(loaded) as write:
        for done, (portion, dialogue) in enumerate(made, 1):
            part = splitter.of(dialogue)
            if challenges:
                challenges.add(dialogue, portion, part)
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
        coverage=kept.coverage.shares(),
        dropped=dict(+kept.dropped),
        files=destination.files,
        seconds=seconds,
        dialogues_per_second=n / seconds,
        patterns={name: dict(x) for name, x in challenges.counts.items()} if challenges else {},
    )


class _Kept(NamedTuple):
    """What the portions of one call share."""

    coverage: Coverage
    seen: Seen
    dropped: Counter[str]


class _Source:
    """Outlines are played in acts and worded afterwards, unless a player needs the words."""

    def __init__(
        self,
        match: Match,
        portion: Portion,
        system: AgentSpec,
        device: str,
        keep_failures: bool,
        kept: _Kept,
    ) -> None:
        self.portion, self._all, self.dropped = portion, kept, Counter[str]()
        self._keep_failures, self._seed = keep_failures, match.conditions.seed
        agents = match.agent("user", portion.user, device), match.agent("system", system, device)
        match.use_words(agents, device)
        writer, hardware = portion.writer, Hardware(device, match.threads)
        if match.conditions.channel:
            match.use_words(agents, device, writer=writer)
        self._writers: dict[Role, Writer] | None = None
        if isinstance(channel := match.conditions.channel, Channel):
            writers = channel.writers
        else:
            loaded = load_writer(str(writer) if writer else None, match.domain, hardware)
            writers = self._writers = {"user": loaded, "system": loaded}
        if portion.user_writer:
            writers["user"] = load_writer(portion.user_writer, match.domain, hardware)
        self._meta: dict[str, Any] = match.labels(*agents)
        self._meta["writer"] = str(portion.user_writer or writer or "built-in")
        conditions = replace(match.conditions, training=True)
        players = agents[0].player, agents[1].player
        self._runner = Runner(conditions, *players, _ENDLESS, 1, True, portion.start)
        self._error, self._kept, self._fruitless = "", 0, 0

    def dialogues(self) -> Iterator[Dialogue]:
        n, (coverage, seen, dropped), batch = self.portion.n, self._all, list[Dialogue]()
        for outline in self._outlines():
            if objection := self.portion.to_outline(outline):
                self.dropped[objection] += 1
                continue
            if not coverage.admit(outline):
                self.dropped["off the coverage asked for"] += 1
                continue
            batch.append(outline)
            if len(batch) < min(n - self._kept, _BATCH if self._writers else 1):
                continue
            for dialogue in self._finished(batch):
                objection = self.portion.to_words(dialogue)
                if not objection and seen.is_new(dialogue):
                    self._kept, self._fruitless = self._kept + 1, 0
                    yield dialogue
                else:
                    coverage.withdraw(dialogue)
                    self.dropped[objection or "duplicates"] += 1
            if self._kept == n:
                del self.dropped[OTHER_SPLIT]  # nothing was wrong with those
                dropped.update(self.dropped)
                return
            batch = []

    def _outlines(self) -> Iterator[Dialogue]:
        patience = _PATIENCE if self._writers else _PATIENCE_IN_WORDS / self.portion.share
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
        faults = [reason for reason in self.dropped if reason != OTHER_SPLIT] or self.dropped
        reason = max(faults, key=self.dropped.__getitem__, default="failures")
        remedy = {
            "failures": self._error or "choose other agents, or pass --keep-failures",
            "duplicates": "ask for fewer",
            OTHER_SPLIT: "there are too few goals to divide; give each split a larger share",
            OFF_PATTERN: "this domain and system give it no opening; leave it out, or try "
            "--system form",
            FAMILIAR: "this domain has no held-out wording; leave that pattern out",
        }.get(reason, "these agents and goals may never do that; lower or leave out --cover")
        kind = f" of {' and '.join(self.portion.patterns)}" if self.portion.patterns else ""
        return InputError(
            f"after {self._kept:,} dialogues{kind}, nearly all were dropped as {reason}; {remedy}"
        )

    def _finished(self, dialogues: list[Dialogue]) -> list[Dialogue]:
        if self._writers:
            _put_in_words(dialogues, self._writers, self._seed)
        for dialogue in dialogues:
            dialogue.meta |= self._meta
            for turn, state in zip(dialogue.turns, states(dialogue), strict=True):
                turn.state = state
        return dialogues


def _put_in_words(dialogues: Sequence[Dialogue], writers: Mapping[Role, Writer], seed: int) -> None:
    talks = [
        (
            each.turns,
            Context(scope=each.goal.scope if each.goal else ""),
            Random(f"{seed} {each.id}"),
        )
        for each in dialogues
    ]
    for number in range(max(len(each.turns) for each in dialogues)):
        talks = [talk for talk in talks if number < len(talk[0])]
        _, contexts, randoms = zip(*talks, strict=True)
        for speaker in ROLES:
            utterances = [getattr(turns[number], speaker) for turns, _, _ in talks]
            written = writers[speaker].write(
                speaker, [each.acts for each in utterances], contexts, randoms
            )
            for utterance, words, context in zip(utterances, written, contexts, strict=True):
                utterance.acts, utterance.text = words.acts, words.text
                context.note(speaker, words.acts, words.text)
