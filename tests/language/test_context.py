from dataclasses import replace

from duologue.domain.acts import Act, Intent
from duologue.language.context import Context


def test_a_summary_follows_the_history_and_a_copy_has_its_own():
    context = Context()
    context.note(
        "user", [Act(Intent.WANT, "inn", task="book"), Act(Intent.INFORM, "inn", "day", "1")]
    )
    assert context.summary("inn").wishes == {"day": "1"}
    earlier = replace(context, history=list(context.history))
    context.note(
        "user", [Act(Intent.INFORM, "inn", "day", "2"), Act(Intent.INFORM, "bus", "day", "3")]
    )
    context.note("system", [Act(Intent.DONE, "inn", task="book")])
    now, then = context.summary("inn"), earlier.summary("inn")
    assert (now.wishes, now.wanted, now.made) == ({"day": "2"}, ["book"], True)
    assert (then.wishes, then.wanted, then.made) == ({"day": "1"}, ["book"], False)
