"""The error model between what a user says and what the tracker hears.

Each act becomes an n-best list, whose best hypothesis is wrong at the given rate on average.
Confidences are calibrated: a hypothesis is the true one with the probability that it claims.
An act that has no wrong form, such as `want`, is lost instead.
"""

from duologue.engine.codes import AFFIRM, BLANK, INFORM, NEGATE, NOTHING, REQUEST
from duologue.engine.jit import helper
from duologue.engine.records import Ints, Record
from duologue.engine.speech import CodedAct, Speech, repeat
from duologue.engine.streams import Stream, any_of, uniform
from duologue.engine.world import ServiceSpec, World, draw_other, draw_value

N_BEST = 3
ERROR_MIX = 0.6, 0.2, 0.2
"""The usual shares of errors of value, slot and intent."""
_WORTH_LISTING = 0.02


class Noise(Record):
    rate: float
    value_errors: float
    slot_errors: float
    spares_intents: bool


@helper
def mishear(world: World, said: Speech, heard: Speech, noise: Noise, stream: Stream) -> None:
    heard.count, rate = 0, noise.rate
    for index in range(said.count):
        act = said.acts[index]
        spared = noise.spares_intents and act.intent != INFORM and act.intent != REQUEST
        if rate == 0 or act.service == NOTHING or spared:
            repeat(heard, act)
            continue
        confidence = uniform(stream) ** (rate / (1 - rate))  # mean 1 - rate
        ticket, left = uniform(stream), 1.0
        for _ in range(N_BEST):
            if confidence < _WORTH_LISTING:
                break
            guess = repeat(heard, act)
            guess.confidence = confidence
            if not 0 <= ticket < confidence:
                service = world.schema.services[act.service]
                if not _corrupt(world.pools, service, guess, noise, stream):
                    heard.count -= 1
            ticket, left = ticket - confidence, left - confidence
            confidence = min(confidence, left / 2)


@helper
def _corrupt(
    pools: Ints, service: ServiceSpec, act: CodedAct, noise: Noise, stream: Stream
) -> bool:
    """Change the act into a wrong one. Return False where it is lost instead."""
    if act.intent == AFFIRM or act.intent == NEGATE:
        act.intent = AFFIRM + NEGATE - act.intent
        return True
    if act.slot == NOTHING or (act.intent != INFORM and act.intent != REQUEST):
        return False
    kind = uniform(stream)
    if kind >= noise.value_errors + noise.slot_errors:
        was_inform = act.intent == INFORM
        act.intent, act.value = REQUEST, BLANK
        return was_inform
    if act.intent == REQUEST:
        act.slot = any_of(stream, service.askable & ~(1 << act.slot))
        return act.slot != NOTHING
    givable = service.searchable | service.details
    if kind < noise.value_errors and givable >> act.slot & 1:
        true_value = act.value
        act.value = draw_other(pools, service.slots[act.slot], stream, true_value)
        return act.value != true_value
    act.slot = any_of(stream, givable & ~(1 << act.slot))
    if act.slot != NOTHING:
        act.value = draw_value(pools, service.slots[act.slot], stream)
    return act.slot != NOTHING
