"""A choice for each token, as acts; and a person's acts, as choices.

A model says where each value comes from, never the value, so it speaks of any domain.
"""

from math import exp
from typing import Any

from duologue.agents.users.needs import say_goodbye
from duologue.agents.users.tokens import (
    ALL_STATED,
    ASK,
    CONFIRMED_RIGHTLY,
    CURRENT,
    ECHO,
    GOAL,
    HAS_VALUE,
    IS_TASK,
    NO,
    RANDOM,
    SERVED,
    SILENT,
    TO_ASK,
    TO_STATE,
    UNSETTLED,
    WAIVE,
    YES,
    Recall,
    Token,
)
from duologue.engine.bits import members
from duologue.engine.codes import (
    AFFIRM,
    BLANK,
    DONTCARE,
    INFORM,
    NEGATE,
    NOTHING,
    REQALTS,
    REQUEST,
    WANT,
)
from duologue.engine.jit import Kernel, helper
from duologue.engine.records import Ints, Rows
from duologue.engine.speech import CodedAct, say
from duologue.engine.streams import Stream, uniform
from duologue.engine.views import SPOKEN, UserView
from duologue.engine.world import World, draw_other

MAX_SAID = 12
_NEGLIGIBLE = -60.0


@Kernel
def speak_choices(
    world: World,
    views: Rows[UserView],
    recalls: Rows[Recall],
    rows: Ints,
    logits: Any,
    mindful: bool,
) -> None:
    """Draw each token's choice from `logits[dialogue, token, choice]`.

    Code, not the model, ends the dialogue: when the goal seems met, or has been refused. Until
    then the user must say something. Where the model draws silence, one act is drawn by its
    scores: for a `mindful` user among those that the goal still needs, else among all.
    """
    for index in range(len(rows)):
        view, recall = views[rows[index]], recalls[rows[index]]
        said, stream = view.seat.said, view.seat.stream
        view.seat.status = SPOKEN
        if recall.finished or view.refused:
            say_goodbye(view)
            continue
        total, spare_place, spare_choice = 0.0, 0, GOAL
        for place in range(recall.count):
            token, scores = recall.tokens[place], logits[index, place]
            choice, _ = _draw(scores, token.choices, stream)
            if choice != SILENT and said.count < MAX_SAID:
                _speak(world, view, token, choice)
                recall.browsed += choice == ASK and token.slot == NOTHING
            spares = token.choices & (_needed(token) if mindful else ~(1 << SILENT))
            if spares and not said.count:
                choice, score = _draw(scores, spares, stream)
                odds = exp(min(max(score - scores[SILENT], _NEGLIGIBLE), 0.0))
                total += odds
                if uniform(stream) * total < odds:
                    spare_place, spare_choice = place, choice
        if not said.count:
            _speak(world, view, recall.tokens[spare_place], spare_choice)


@helper
def _needed(token: Token) -> int:
    """The choices that would bring the current task nearer to its end."""
    flags = token.flags
    if not flags >> CURRENT & 1:
        return 0
    if flags >> TO_STATE & 1:
        return 1 << (GOAL if flags >> HAS_VALUE & 1 else WAIVE)
    waiting = flags >> ALL_STATED & 1 and not flags >> SERVED & 1
    again = waiting and (flags >> IS_TASK | flags >> UNSETTLED) & 1
    return (flags >> TO_ASK & 1) << ASK | again << GOAL


@helper
def _draw(scores: Any, choices: int, stream: Stream) -> tuple[int, float]:
    """One of the choices by its softmax weight, and the greatest of their scores."""
    top = -1e30
    for choice in members(choices):
        top = max(top, scores[choice])
    total, chosen = 0.0, SILENT
    for choice in members(choices):
        weight = exp(max(scores[choice] - top, _NEGLIGIBLE))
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
    """Fill `labels[dialogue, token]` from what was said. An inform outranks a yes or a no."""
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
