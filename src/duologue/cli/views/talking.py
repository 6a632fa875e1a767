"""What lies behind the words of a conversation."""

from duologue.cli.views import shows
from duologue.cli.views.layout import Blocks, grid
from duologue.domain.dialogues import Dialogue, Utterance, meant


@shows("Dialogue")
def _ended(dialogue: Dialogue) -> Blocks:
    count = len(dialogue.turns)
    yield f"The conversation ended after {count} turn{'s' * (count != 1)}."


def inner_workings(dialogue: Dialogue) -> Blocks:
    """Of the last turn."""
    turn = dialogue.turns[-1]
    calls = (
        f"{call.service}.{call.task}({_pairs(call.values | call.outputs)})"
        + " failed" * (not call.ok)
        for call in turn.calls
    )
    state = (f"{service}({_pairs(values)})" for service, values in (turn.state or {}).items())
    facts = {
        "heard": _acts(turn.user),
        "state": "; ".join(state),
        "calls": "; ".join(calls),
        "said": _acts(turn.system),
    }
    rows = [[(label, "dim"), (fact, "dim")] for label, fact in facts.items() if fact]
    yield grid(rows) if rows else "There are no acts here, only words."


def explanation(dialogue: Dialogue) -> Blocks:
    """Of the last reply."""
    if not (explanations := dialogue.meta.get("explanations")):
        yield "This system gives no explanations; /acts shows what it heard and meant."
        return
    yield grid(
        [(key, "dim"), "\n".join(map(str, value)) if isinstance(value, list) else str(value)]
        for key, value in explanations[-1].items()
    )


def _acts(utterance: Utterance) -> str:
    return "; ".join(map(str, meant(utterance)))


def _pairs(values: dict[str, str]) -> str:
    return ", ".join(f"{slot}={value}" for slot, value in values.items())
