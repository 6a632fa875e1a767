"""A choice for each token, as acts; and a person's acts, as choices.

A model says where each value comes from, never the value, so it speaks of any domain.
"""

from math import exp
from typing import Any

from duologue.agents.users.tokens import (
    ASK,
    CONFIRMED_RIGHTLY,
    ECHO,
    GOAL,
    NO,
    RANDOM,
    SILENT,
    WAIVE,
    YES,
    Recall,
    Token,
)
from duologue.engine.bits import members
from duologue.engine.codes import (
    AFFIRM,
    BLANK,
    BYE,
    DONTCARE,
    INFORM,
    NEGATE,
    NOTHING,
    REQALTS,
    REQUEST,
    THANK,
    WANT,
)
from duologue.engine.jit import Kernel, helper
from duologue.engine.records import Ints, Rows
from duologue.engine.speech import CodedAct, say
from duologue.engine.streams import Stream, uniform
from duologue.engine.views import SPOKEN, UserView
from duologue.engine.world import World, draw_other

MAX_SAID = 12


@Kernel
def speak_choices(
    world: World, views: Rows[UserView], recalls: Rows[Recall], rows: Ints, logits: Any
) -> None:
    """Draw each token's choice from `logits[dialogue, token, choice]`.

    Code, not the model, ends the dialogue: when the goal seems met, or has been refused. Until
    then the user must say something, so a silent turn is drawn again among the other choices.
    """
    for index in range(len(rows)):
        view, recall = views[rows[index]], recalls[rows[index]]
        said, stream = view.seat.said, view.seat.stream
        view.seat.status = SPOKEN
        if recall.finished or view.refused:
            if not view.refused:
                say(said, THANK, NOTHING, NOTHING, BLANK)
            say(said, BYE, NOTHING, NOTHING, BLANK)
            continue
        total, spare_place, spare_choice = 0.0, 0, GOAL
        for place in range(recall.count):
            token, scores = recall.tokens[place], logits[index, place]
            choice, _ = _draw(scores, token.choices, stream)
            if choice != SILENT and said.count < MAX_SAID:
                _speak(world, view, token, choice)
            elif not said.count and token.choices != 1 << SILENT:
                choice, size = _draw(scores, token.choices & ~(1 << SILENT), stream)
                odds = exp(min(size - scores[SILENT], 0.0))
                total += odds
                if uniform(stream) * total < odds:
                    spare_place, spare_choice = place, choice
        if not said.count:
            _speak(world, view, recall.tokens[spare_place], spare_choice)


@helper
def _draw(scores: Any, choices: int, stream: Stream) -> tuple[int, float]:
    """One of the choices by its softmax weight, and the greatest of their scores."""
    top = -1e30
    for choice in members(choices):
        top = max(top, scores[choice])
    total, chosen = 0.0, SILENT
    for choice in members(choices):
        weight = exp(max(scores[choice] - top, -60.0))
        total += weight
        if uniform(stream) * total < weight:
            chosen = choice
    return chosen, top


@helper
def _speak(world: World, view: UserView, token: Token, choice: int) -> None:
    said, service, slot = view.seat.said, token.service, token.slot
    if choice == YES or choice == NO:
        say(said, AFFIRM if choice == YES else NEGATE, service, slot, token.put).task = token.task
    elif slot == NOTHING:
        act = say(said, WANT if choice == GOAL else REQALTS, service, NOTHING, BLANK)
        act.task = token.task if choice == GOAL else NOTHING
    elif choice == ASK:
        say(said, REQUEST, service, slot, BLANK)
    else:
        value = token.value if choice == GOAL else token.put if choice == ECHO else DONTCARE
        if choice == RANDOM:
            spec = world.schema.services[service].slots[slot]
            value = draw_other(world.pools, spec, view.seat.stream, token.value)
        if token.flags >> CONFIRMED_RIGHTLY & 3 and value != token.put:
            say(said, NEGATE, service, slot, token.put)
        say(said, INFORM, service, slot, value)


@Kernel
def label_choices(views: Rows[UserView], recalls: Rows[Recall], rows: Ints, labels: Any) -> None:
    """Fill `labels[dialogue, token]` from what each user has said. An inform outranks a yes or no."""
    for index in range(len(rows)):
        said, recall = views[rows[index]].seat.said, recalls[rows[index]]
        for place in range(recall.count):
            token = recall.tokens[place]
            for number in range(said.count):
                choice = _choice_of(token, said.acts[number])
                free = labels[index, place] == SILENT or labels[index, place] >= YES
                if choice != SILENT and token.choices >> choice & 1 and free:
                    labels[index, place] = choice


@helper
def _choice_of(token: Token, act: CodedAct) -> int:
    bare = act.slot == NOTHING and act.task == NOTHING
    if act.service != token.service and not (bare and act.service == NOTHING):
        return SILENT
    own = not bare and act.slot == token.slot and (act.slot != NOTHING or act.task == token.task)
    if act.intent == AFFIRM and (own or bare):
        return YES
    if act.intent == NEGATE and (own or bare):
        # A bare no to several confirmations is about the wrong ones.
        return NO if own or not token.flags >> CONFIRMED_RIGHTLY & 1 else SILENT
    if token.slot == NOTHING:
        return ASK if act.intent == REQALTS else GOAL if own and act.intent == WANT else SILENT
    if not own or (act.intent != INFORM and act.intent != REQUEST):
        return SILENT
    if act.intent == REQUEST:
        return ASK
    if act.value == DONTCARE or act.value == token.value:
        return WAIVE if act.value == DONTCARE else GOAL
    return ECHO if act.value == token.put else RANDOM
