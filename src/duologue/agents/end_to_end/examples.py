"""Recorded dialogues, from a corpus or generated, as the situations and replies to learn from."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from duologue.agents.end_to_end.situation import Desk, Notebook, Said, Situation
from duologue.domain.acts import Act, Intent
from duologue.domain.dialogues import Dialogue, meant
from duologue.language.delexical import State


class Example(NamedTuple):
    situation: Situation
    reply: Said
    acts: Sequence[Act]
    """The reply's, where they are known."""


def examples_of(desk: Desk, dialogue: Dialogue) -> list[Example]:
    """One for each turn, but for a last one that got no reply."""
    notebook, found = Notebook(desk, scope_of(dialogue)), []
    for turn, state in zip(dialogue.turns[: replies_in(dialogue)], states(dialogue), strict=False):
        situation, acts = notebook.hear(turn.user.text, meant(turn.user), state), meant(turn.system)
        for act in acts:
            if act.intent == Intent.OFFER and act.entity is not None and act.service in state:
                notebook.choose(act.service, act.entity)
        reply = Said(
            turn.system.text, desk.delexicalise(turn.system.text, acts, state, situation.service)
        )
        # Which row a person booked need not be the one that the notebook would have chosen.
        notebook.note_reply(reply, (replace(call, entity=None) for call in turn.calls))
        found.append(Example(situation, reply, acts))
    return found


def replies_in(dialogue: Dialogue) -> int:
    return len(dialogue.turns) - bool(dialogue.turns and not dialogue.turns[-1].system.text)


def scope_of(dialogue: Dialogue) -> str:
    return dialogue.goal.scope if dialogue.goal else str(dialogue.meta.get("scope", ""))


def states(dialogue: Dialogue) -> Iterator[State]:
    """The corpus's labels or, without them, the last value that the user gave for each slot."""
    state: State = {}
    for turn in dialogue.turns:
        if turn.state is not None:
            state = turn.state
        for act in meant(turn.user) if turn.state is None else ():
            if act.intent == Intent.INFORM and act.slot and act.value:
                values = {**state.get(act.service, {}), act.slot: act.value}
                state = {**state, act.service: values}
        yield state
