"""Letting chat agents talk to themselves, and measuring what they say."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from math import inf
from pathlib import Path
from statistics import fmean
from typing import Any

from duologue.agents.chat import TEMPERATURE, ChatSpec, load_chat_agent
from duologue.agents.chat.conversations import Talks, talks_in, utterances
from duologue.arguments import plain_numbers
from duologue.domain.dialogues import FORMAT, Dialogue, Turn, Utterance
from duologue.domain.jsonl import write_dialogues
from duologue.domain.load import load_domain
from duologue.domain.schema import Domain
from duologue.domain.splits import SPLITS, check_split
from duologue.errors import InputError
from duologue.evaluate.chat.dullness import DULL
from duologue.evaluate.chat.hybrid import Hybrid, fit_hybrid, read_rated
from duologue.evaluate.chat.meanings import Meanings
from duologue.evaluate.chat.measures import Features, features, variety
from duologue.evaluate.chat.openers import BUILT_IN, drawn, read_openers
from duologue.evaluate.chat.playing import converse
from duologue.evaluate.intervals import Interval, over_seeds
from duologue.files import PathLike, free_outputs
from duologue.memory import collecting_seldom
from duologue.runs.hardware import Hardware
from duologue.workers.cores import thread_count

MAX_CHATS, MAX_TURNS = 20_000, 50


@dataclass(frozen=True, kw_only=True)
class ChatScore:
    system: str
    measures: Features
    intervals: dict[str, Interval | None]
    """At 95%, of the measures that are means over conversations."""
    example: list[str]
    chats: Talks = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class SelfChat:
    dialogues: int
    """For each system."""
    turns: int
    temperature: float
    data: str | None
    """The split that gave the openers and the human replies."""
    systems: list[ChatScore]
    hybrid: Hybrid | None


@plain_numbers
@collecting_seldom()
def selfchat(
    systems: ChatSpec | Iterable[ChatSpec],
    domain: PathLike | Domain | None = None,
    n: int = 100,
    *,
    turns: int = 5,
    split: str | None = None,
    openers: PathLike | None = None,
    temperature: float = TEMPERATURE,
    dull: Sequence[str] = (),
    vectors: str | None = None,
    ratings: PathLike | None = None,
    rated: PathLike | Iterable[PathLike] = (),
    save: PathLike | None = None,
    seed: int = 0,
    threads: int | None = None,
    device: str = "cpu",
    force: bool = False,
    progress: Callable[[str, float], None] | None = None,
) -> SelfChat:
    """Each system holds `n` conversations of `turns` exchanges, from the same opening lines.

    A domain adds perplexity and likeness to people's replies. `ratings` of the dialogues in the
    `rated` files add a hybrid score.
    """
    for name, value, most in (("-n", n, MAX_CHATS), ("--turns", turns, MAX_TURNS)):
        if not 1 <= value <= most:
            raise InputError(f"{name} must be from 1 to {most:,}, not {value}")
    if not 0 <= seed < 1 << 62:
        raise InputError(f"--seed must be from 0 to 2**62 - 1, not {seed}")
    free_outputs(save, force=force)
    opinions, judged = read_rated(ratings, _listed(rated))
    human, background, data = _corpus(domain, split)
    lines = read_openers(Path(openers)) if openers else [talk[0] for talk in human] or BUILT_IN
    starts, exchanges = drawn(lines, n, seed), [talk for talk in human if len(talk) > 1][:n]
    if vectors:
        Meanings((), starts, vectors)  # wrong vectors must not come to light only after the play
    hardware = Hardware(device, thread_count(threads))
    agents = [load_chat_agent(spec, hardware, seed, temperature) for spec in _listed(systems)]
    if not agents:
        raise InputError("name at least one system")

    cut = [talk[: 1 + number % (len(talk) - 1)] for number, talk in enumerate(exchanges)]
    played, answers = [], []
    for number, agent in enumerate(agents):

        def show(share: float, number: int = number) -> None:
            if progress:
                progress(agents[number].name, (number + share) / len(agents))

        played.append(converse(agent, [[line] for line in starts], 2 * turns - 1, show))
        answers.append(converse(agent, cut, 1))
    if save:
        pairs = zip(agents, played, strict=True)
        write_dialogues(save, (d for a, chats in pairs for d in _dialogues(a.name, chats, seed)))

    said = [text for chats in (*played, *answers, exchanges) for chat in chats for text in chat]
    said += [text for dialogue in judged for text in utterances(dialogue)]
    meanings, dull = Meanings(background, said, vectors), dull or DULL
    hybrid = fit_hybrid(opinions, judged, meanings, dull) if opinions else None
    scores = []
    for agent, chats, answered in zip(agents, played, answers, strict=True):
        rows = features(chats, meanings, dull)
        columns = {"hybrid": [*map(hybrid.score, rows)]} if hybrid else {}
        columns |= _by_name(rows) | _by_name(
            meanings.likeness(ours[-1], talk[len(ours) - 1])
            for ours, talk in zip(answered, exchanges, strict=True)
        )
        own = agent.measure(human[:n]) if human and hasattr(agent, "measure") else {}
        means = {name: fmean(values) for name, values in columns.items()}
        scores.append(
            ChatScore(
                system=agent.name,
                measures=means | variety(chats) | own,
                intervals={name: over_seeds(x, -inf, inf) for name, x in columns.items()},
                example=chats[0],
                chats=chats,
            )
        )
    return SelfChat(
        dialogues=n, turns=turns, temperature=temperature, data=data, systems=scores, hybrid=hybrid
    )


def _listed(given: Any) -> list[Any]:
    several = isinstance(given, Iterable) and not isinstance(given, str | os.PathLike)
    return list(given) if several else [given]


def _corpus(
    source: PathLike | Domain | None, split: str | None
) -> tuple[Talks, list[str], str | None]:
    """The conversations to compare with, the text to count word vectors from, and their name."""
    if source is None:
        if split:
            raise InputError("--split names a part of a domain; give --domain too")
        return [], [], None
    if split:
        check_split(split)
    domain = load_domain(source)
    for name in [split] if split else reversed(SPLITS):
        if talks := talks_in(domain, name):
            background = [text for talk in talks_in(domain, "train") or talks for text in talk]
            return talks, background, f"{domain.name}'s {name} split"
    raise InputError(
        f"{domain.name} has no {f'{split} ' if split else ''}dialogues in words; leave --domain "
        "out, or bring some with `duologue import chat`"
    )


def _dialogues(agent: str, chats: Talks, seed: int) -> Iterator[Dialogue]:
    """An id stands for its words too, so that a rating can never pass to another conversation."""
    openers: dict[str, int] = {}
    for number, chat in enumerate(chats):
        digest = hashlib.sha256(repr((agent, seed, chat)).encode()).hexdigest()[:10]
        pairs = zip(chat[::2], chat[1::2], strict=True)
        yield Dialogue(
            format=FORMAT,
            id=f"chat-{number}-{digest}",
            turns=[Turn(Utterance(text=first), Utterance(text=second)) for first, second in pairs],
            meta={"agent": agent, "opener": openers.setdefault(chat[0], number), "seed": seed},
        )


def _by_name(rows: Iterable[Features]) -> dict[str, list[float]]:
    columns = defaultdict(list)
    for row in rows:
        for name, value in row.items():
            columns[name].append(value)
    return dict(columns)
