"""Judging simulated users by how like people they are."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from random import Random

from duologue.agents.registry import AgentSpec, distinct
from duologue.arguments import plain_numbers
from duologue.domain.dialogues import Dialogue, meant
from duologue.domain.goal_files import ListedGoal
from duologue.domain.load import load_domain
from duologue.domain.schema import Domain
from duologue.domain.splits import SPLITS, check_split, labelled, split_file
from duologue.engine.catalog import Catalog
from duologue.engine.codec import Codec
from duologue.engine.given import prepare_goals
from duologue.engine.players import in_words
from duologue.errors import InputError
from duologue.evaluate.agreement import Agreement, Estimate, agreement, paired_turns
from duologue.evaluate.conduct import Conduct, conduct, length_distance
from duologue.evaluate.discrimination import discrimination
from duologue.evaluate.match import Match
from duologue.evaluate.overhearing import Overheard, UserInWords
from duologue.evaluate.phrasing import Phrasing, phrasing
from duologue.evaluate.results import Simulation
from duologue.files import PathLike
from duologue.language.channel import Channel
from duologue.language.protocols import Writer
from duologue.language.slot_errors import SlotCheck
from duologue.memory import collecting_seldom


@dataclass(frozen=True, kw_only=True)
class Likeness(Agreement, Conduct):
    """One user's turns beside people's, and its conduct with the rule system."""

    user: str
    data: list[str]
    """Which recorded dialogues it learnt from."""
    classifier_accuracy: Estimate | None
    """How well its dialogues can be told from people's. At best it is 0.5."""
    length_distance: float
    """From people's lengths, in turns."""
    user_faults: float
    play: Simulation
    words: Phrasing | None = None
    """In words, and if the people have some."""


@dataclass(frozen=True, kw_only=True)
class Assessment:
    domain: str
    split: str
    dialogues: int
    goals: int
    """How many of the dialogues' goals a system can meet. These are the ones played."""
    people: Conduct
    """In the dialogues with those goals."""
    users: list[Likeness]
    people_words: Phrasing | None = None
    writer_words: Phrasing | None = None
    """Of the writer alone, given the people's own acts."""


@plain_numbers
@collecting_seldom()
def assess(
    domain: PathLike | Domain,
    users: AgentSpec | Iterable[AgentSpec] = ("agenda",),
    *,
    split: str = "test",
    n: int | None = None,
    text: bool = False,
    reader: PathLike | None = None,
    writer: PathLike | None = None,
    seed: int = 0,
    threads: int | None = None,
    device: str = "cpu",
    rules: str = "default",
    progress: Callable[[str, float], None] | None = None,
) -> Assessment:
    """Compare users with the people of a split: turn by turn, and in play on the same goals.

    `n` keeps to its first dialogues. All is in words if that is asked for, or if a user writes.
    """
    if n is not None and n < 1:
        raise InputError(f"-n must be at least 1, not {n}")
    loaded = load_domain(domain)
    recorded, catalog = _recorded(loaded, split)[:n], Catalog(loaded)
    codec = Codec(catalog)
    if not (playable := [each for each in recorded if _can_be_met(codec, each)]):
        raise InputError(f"no system could meet any goal of the {split} split; choose another")
    goals = [each.goal for each in playable if each.goal]
    match = Match(loaded, None, goals, 0.0, seed, threads, rules)
    agents = [match.agent("user", spec, device) for spec in distinct(users, "user")]
    rule, people = match.agent("system", "rule", device), conduct(catalog, playable, seed)
    match.use_words(agents, device, text=text, reader=reader, writer=writer)
    channel, check = match.conditions.channel, SlotCheck(loaded)
    assert channel is None or isinstance(channel, Channel)
    results: list[Likeness] = []
    spoken: list[Overheard] = []
    for user in agents:
        if progress:
            progress(user.name, len(results) / len(agents))
        data = user.run.config.data if user.run else []
        if split != "test" and any(line.startswith(f"{loaded.name}:") for line in data):
            logging.getLogger("duologue").warning(
                "%s may have learnt from the %s split, which would flatter it", user.name, split
            )
        worded = UserInWords(user.player, recorded, channel, seed) if channel else None
        turns = paired_turns(catalog, recorded, worded or user.player, seed)
        spoken, played = worded.turns if worded else [], list[Dialogue]()
        play = match.play(user, rule, False, None, played.append)
        own = conduct(catalog, [*map(_as_meant, played)], seed)
        results.append(
            Likeness(
                **vars(agreement(turns, seed)) | vars(own),
                user=user.name,
                data=data,
                classifier_accuracy=discrimination(turns, seed),
                length_distance=length_distance(own.lengths, people.lengths),
                user_faults=play.user_faults,
                play=play,
                words=_own(check, spoken, in_words(user.player)) if spoken else None,
            )
        )
    return Assessment(
        domain=loaded.name,
        split=split,
        dialogues=len(recorded),
        goals=len(goals),
        people=people,
        users=results,
        people_words=phrasing(check, [x.recorded for x in spoken], None) if spoken else None,
        writer_words=_reworded(check, spoken, channel.writers["user"], seed)
        if channel and spoken
        else None,
    )


def _own(check: SlotCheck, turns: list[Overheard], writes: bool) -> Phrasing:
    own = sum(each.is_own for each in turns) / len(turns) if writes else None
    return phrasing(check, [x.said for x in turns], [x.recorded.text for x in turns], own)


def _reworded(
    check: SlotCheck, turns: list[Overheard], writer: Writer, seed: int
) -> Phrasing | None:
    if not (turns := [each for each in turns if each.recorded.acts]):
        return None
    meanings, contexts = [x.recorded.acts for x in turns], [x.context for x in turns]
    said = writer.write("user", meanings, contexts, [Random(seed)] * len(turns))
    return phrasing(check, said, [each.recorded.text for each in turns])


def _as_meant(dialogue: Dialogue) -> Dialogue:
    """Words alone mean what was read in them."""
    for turn in dialogue.turns:
        turn.user.acts = meant(turn.user)
    return dialogue


def _recorded(domain: Domain, split: str) -> list[Dialogue]:
    check_split(split)
    if dialogues := labelled(split_file(domain, split)):
        return dialogues
    others = [f"--split {name}" for name in SPLITS if name != split and split_file(domain, name)]
    remedy = f"try {' or '.join(others)}" if others else "import a corpus"
    raise InputError(
        f"{domain.name} has no {split} dialogues with goals and acts; put some in its "
        f"dialogues/{split}.jsonl, or {remedy}"
    )


def _can_be_met(codec: Codec, dialogue: Dialogue) -> bool:
    assert dialogue.goal is not None
    try:
        prepare_goals(codec, [ListedGoal(dialogue.goal, dialogue.id, True)])
    except InputError:
        return False
    return True
