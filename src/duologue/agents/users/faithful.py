"""The choices left to a user that must stay true to its goal, and may not stall."""

from duologue.agents.users.tokens import (
    ALL_STATED,
    ASK,
    ASKED,
    BEGUN,
    CONFIRMED_RIGHTLY,
    CONFIRMED_WRONGLY,
    CURRENT,
    GOAL,
    HAS_VALUE,
    IN_TRANSACTION,
    IS_TASK,
    MISSTATED,
    NEXT,
    NO,
    OFFERED,
    ON_OFFER,
    OUTSIDE_GOAL,
    REFUSED_FOR,
    REQUESTED,
    SELECTED,
    SERVED,
    SILENT,
    TO_ASK,
    TO_STATE,
    WAIVE,
    YES,
)
from duologue.engine.bits import bits_of
from duologue.engine.jit import helper

_QUESTIONS = bits_of([REQUESTED, SELECTED, CONFIRMED_WRONGLY])
_MOST_ALTERNATIVES = 2


@helper
def _has(flags: int, flag: int) -> bool:
    return flags >> flag & 1 == 1


@helper
def faithful_choices(flags: int, browsed: int) -> int:
    """The choices that are true to the goal, and that answer the system or move the goal on."""
    current, all_stated = _has(flags, CURRENT), _has(flags, ALL_STATED)
    on_offer = _has(flags, ON_OFFER)
    near = current or (on_offer and _has(flags, NEXT) and _has(flags, IN_TRANSACTION))
    waiting = current and all_stated and not _has(flags, SERVED)
    if _has(flags, IS_TASK):
        browses = current and all_stated and _has(flags, OFFERED) and browsed < _MOST_ALTERNATIVES
        opens = waiting or (near and not _has(flags, BEGUN))
        answer = NO if _has(flags, OUTSIDE_GOAL) else YES
        return 1 << SILENT | browses << ASK | opens << GOAL | 1 << answer

    give, to_state = GOAL if _has(flags, HAS_VALUE) else WAIVE, _has(flags, TO_STATE)
    # To ignore a question, or to hold back a fallback, is to make the system repeat itself.
    if flags & _QUESTIONS or (current and to_state and _has(flags, MISSTATED)):
        return 1 << give
    if _has(flags, CONFIRMED_RIGHTLY):
        return 1 << YES
    restates = waiting and (_has(flags, HAS_VALUE) or _has(flags, REFUSED_FOR))
    early = on_offer and not _has(flags, ASKED)  # once; asking on and on would hold values back
    asks = current and _has(flags, TO_ASK) and (all_stated or early)
    return 1 << SILENT | (restates or (near and to_state)) << give | asks << ASK
