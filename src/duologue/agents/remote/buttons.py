"""When a user clicks a button instead of typing."""

from collections.abc import Callable, Sequence

from duologue.agents.remote.conversation import Button
from duologue.domain.acts import Act, Intent
from duologue.domain.values import fold

_COURTESIES = (Intent.GREET, Intent.THANK, Intent.UNCLEAR)


def titled(buttons: Sequence[Button], text: str) -> Button | None:
    """Typing a button's title is a click on it."""
    return next((each for each in buttons if fold(each.title) == fold(text)), None)


def choose_button(
    buttons: Sequence[Button], said: Sequence[Act], read: Callable[[str], list[Act]], eager: bool
) -> Button | None:
    """The first whose title says all that the user did or, if `eager`, the most of it."""
    meant = _meaning(said)
    fitting = [(each, says) for each in buttons if (says := _meaning(read(each.title))) <= meant]
    button, says = max(fitting, key=lambda pair: len(pair[1]), default=(None, set()))
    return button if says and (eager or says == meant) else None


def _meaning(acts: Sequence[Act]) -> set[tuple[str, ...]]:
    """A yes is a yes, whether or not it repeats the question."""
    return {
        (act.intent,)
        if act.intent in (Intent.AFFIRM, Intent.NEGATE)
        else (act.intent, act.service, act.slot, act.value, act.task)
        for act in acts
        if act.intent not in _COURTESIES
    }


def spelt_out(text: str, buttons: Sequence[Button]) -> str:
    """
    >>> spelt_out("Pick one:", [Button("North", "/n"), Button("East", "/e"), Button("West", "/w")])
    'Pick one: North, East or West?'
    """
    *others, last = (button.title for button in buttons)
    return f"{text} {', '.join(others)}{' or ' if others else ''}{last}?".strip()
