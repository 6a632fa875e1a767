"""Simulated users beside people."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from rich.console import RenderableType

from duologue.cli.terminal import Part, text
from duologue.cli.views import shows
from duologue.cli.views.layout import Blocks, Row, dim, grid
from duologue.cli.views.scores import conditions
from duologue.evaluate.report.wording import interval, percent

if TYPE_CHECKING:
    from duologue.evaluate.agreement import Estimate
    from duologue.evaluate.assessment import Assessment
    from duologue.evaluate.phrasing import Phrasing


@shows("Assessment")
def _assessment(result: "Assessment") -> Blocks:
    users, people = result.users, result.people

    def row(label: str, name: str, human: "Estimate | None" = None, digits: int = 3) -> Row:
        estimates = human, *(getattr(user, name) for user in users)
        return label, *(_estimate(each, digits) for each in estimates)

    def plain(label: str, figures: Iterable[Part]) -> Row:
        return label, "", *figures

    yield text(("Users beside people", "bold"), f" on {result.domain}'s {result.split} split")
    yield grid(
        [
            [(name, "bold") for name in ("", "people", *(user.user for user in users))],
            dim([f"Turns of {result.dialogues:,} dialogues"]),
            row("act precision", "precision"),
            row("act recall", "recall"),
            row("act F1", "f1"),
            row("whole-turn accuracy", "turn_accuracy"),
            row("acts a turn", "acts_per_turn", users[0].human_acts_per_turn, 2),
            row("classifier (0.5 is best)", "classifier_accuracy"),
            dim([f"Playing {result.goals:,} goals with rule"]),
            row("turns", "mean_turns", people.mean_turns, 1),
            plain("length distance", (f"{user.length_distance:.1f}" for user in users)),
            row("goal consistency", "goal_consistency", people.goal_consistency),
            plain("success", (f"{percent(u.play.success)} ({interval(u.play)})" for u in users)),
            plain("user faults", (percent(user.user_faults) for user in users)),
        ]
    )
    if result.people_words:
        yield _words(result)
    rules = conditions(users[0].play)
    yield f"Acts are those that name a slot; intervals are at 95%. Rules {rules}"
    for user in users:
        yield from (f"{user.user} learnt from {source}" for source in user.data)


def _words(result: "Assessment") -> RenderableType:
    columns: list[tuple[str, Phrasing | None]] = [
        ("people", result.people_words),
        *((user.user, user.words) for user in result.users),
        ("writer, given people's acts", result.writer_words),
    ]

    def row(label: str, name: str, form: str) -> Row:
        figures = (getattr(words, name, None) for _, words in columns)
        return label, *("" if each is None else format(each, form) for each in figures)

    return grid(
        [
            [(name, "bold") for name in ("In words", *(name for name, _ in columns))],
            row("BLEU", "bleu", ".3f"),
            row("slot error rate", "slot_error_rate", ".1%"),
            row("self-BLEU (lower varies more)", "self_bleu", ".3f"),
            row("distinct words", "distinct_words", ","),
            row("distinct bigrams", "distinct_bigrams", ","),
            row("words a turn", "mean_length", ".1f"),
            row("turns in its own words", "own_words", ".1%"),
        ]
    )


def _estimate(estimate: "Estimate | None", digits: int) -> Part:
    if estimate is None:
        return ""
    value, low, high = (f"{each:.{digits}f}" for each in (estimate.value, *estimate.interval))
    return text(value, (f" ({low} to {high})", "dim"))
