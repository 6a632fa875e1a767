"""Figures and verdicts in words, the same in a report and in the terminal."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal, NamedTuple

from duologue.domain.problems import counted
from duologue.domain.verdicts import Cause

if TYPE_CHECKING:
    from duologue.evaluate.results import Baseline, Rate, Score

LOSSES = {"loss": "Loss", "held_out_loss": "Held-out loss"}
"""The diagnostics that stand in for success where a method plays no dialogues."""


class Gauge(NamedTuple):
    title: str
    unit: Literal["rate", "bits", "users"]
    meaning: str

    def reading(self, value: float) -> str:
        return percent(value) if self.unit == "rate" else f"{rounded(value)} {self.unit}"


_DRIFT = "Jensen-Shannon divergence of its acts from the corpus's: 0 is alike, and 1 is disjoint."
GAUGES = {
    "user_with_rule": Gauge("User with the rule system", "rate", "Success on held-out goals."),
    "system_with_agenda": Gauge(
        "System with the agenda user", "rate", "Success on held-out goals."
    ),
    "user_distance": Gauge("User's distance from people", "bits", _DRIFT),
    "system_distance": Gauge("System's distance from people", "bits", _DRIFT),
    "user_diversity": Gauge(
        "User's diversity", "bits", "The entropy of the mixes of acts in its turns."
    ),
    "style_accuracy": Gauge(
        "Styles told apart", "rate", "How often a classifier names the style of a user's turn."
    ),
    "with_adversary": Gauge(
        "System with its adversary", "rate", "Its success with a user that is learning to break it."
    ),
    "population": Gauge("Population", "users", "How many users the system trains with."),
}
"""The diagnostics that are worth showing, of runs in which a user learns by reinforcement."""

_MEANINGS = {cause.value: cause.meaning for cause in Cause} | {
    "ignored_constraint": "The bot offered something other than what the user had asked for.",
    "lost_correction": "The user changed a value, and the bot went on with the old one.",
    "loop": "The bot kept giving the same reply, until the user left.",
    "silence": "The bot sent nothing back, until the user left.",
    "not_understood": "The bot asked to hear something again, until the user left.",
    "unread_answer": "The reply holds the true value, which was not read: the bot may be right.",
    "unread_outcome": "The answer to a full request was read as neither yes nor no: the bot may "
    "be right. A word such as “booked” or “unavailable” settles it.",
    "missing_output": "Users wanted a reference or the like, and none was found. If the bot gives "
    "none, take it out of the task's answers in domain.yaml.",
    "overlong_reply": "The bot said more at once than a user takes in.",
}


def percent(rate: float) -> str:
    """Rounding never hides the last failure, or the only pass.

    >>> [percent(rate) for rate in (0, 0.0001, 0.5, 0.9999, 1)]
    ['0%', '<0.1%', '50.0%', '>99.9%', '100%']
    """
    if rate in (0, 1):
        return f"{rate:.0%}"
    shown = f"{rate:.1%}"
    return {"0.0%": "<0.1%", "100.0%": ">99.9%"}.get(shown, shown)


def interval(rate: "Rate") -> str:
    low, high = rate.success_interval
    return f"{percent(low)} to {percent(high)}"


def points(difference: float) -> str:
    """A difference of rates, in percentage points.

    >>> points(0.0312), points(-0.5)
    ('+3.1', '-50.0')
    """
    return f"{100 * difference:+.1f}"


def rounded(number: float) -> str:
    """Three digits, which is as many as a speed can be trusted to.

    >>> rounded(1_234_567), rounded(0.51234)
    ('1,230,000', '0.512')
    """
    return f"{float(f'{number:.3g}'):,.12g}"


def spaced(name: str) -> str:
    return name.replace("_", " ")


def meaning(cause: str) -> str:
    """Empty for a cause that only a published protocol has."""
    return _MEANINGS.get(cause, "")


def player(score: "Score", role: str) -> str:
    """Who played the role. Of saved dialogues, only the examples' own notes can tell."""
    noted = sorted({str(each.meta[role]) for each in score.examples if role in each.meta})
    return getattr(score, role, "") or ", ".join(noted) or "(not recorded)"


def overlap(scores: Iterable["Score"]) -> str:
    """A warning if the goals are not all held out from training."""
    share = max(getattr(score, "goal_overlap", 0.0) for score in scores)
    if not share:
        return ""
    return (
        f"Goal overlap: training can also draw {percent(share)} of these goals, "
        "as the domain has few like them."
    )


def duration(seconds: float) -> str:
    """
    >>> duration(0.0002), duration(0.2034), duration(12.34)
    ('<1 ms', '203 ms', '12.3 s')
    """
    if seconds < 0.001:
        return "<1 ms"
    return f"{1000 * seconds:.0f} ms" if seconds < 0.9995 else f"{seconds:.1f} s"


def latency(score: "Score") -> str:
    if not (score.bot and (times := score.bot.latency)):
        return ""
    median, p95, slowest = map(duration, (times.median, times.p95, times.slowest))
    load = f", with {at_once} at once" if (at_once := getattr(score, "concurrency", 0)) else ""
    return f"median {median}, 95% within {p95}, slowest {slowest}{load}"


def change(baseline: "Baseline") -> str:
    low, high = baseline.interval
    return "regressed" if high < 0 else "improved" if low > 0 else "no significant change"


def bot_caveats(score: "Score") -> list[str]:
    """What limits the trust in a bot's score, each with its remedy."""
    if not (bot := score.bot):
        return []
    caveats = []
    if bot.unverified:
        caveats.append(
            f"Unverified: in {counted('dialogue', bot.unverified)}, transactions are known only "
            "from the bot's own words. Have it report its effects to check what it really did."
        )
    if unclear := score.outcomes["unclear"]:
        caveats.append(
            f"Unclear: {counted('dialogue', unclear)} held a reply that could not be read. That "
            "is neither a pass nor the bot's fault. Add the bot's words to the domain as synonyms "
            "or wording, or read with a language model (--reader)."
        )
    if bot.silences:
        rasa = player(score, "system").startswith("rasa:") and bot.silences > 1
        hint = " That is how Rasa shows a crashed action: check the action server." if rasa else ""
        caveats.append(f"Silence: the bot sent nothing back {counted('time', bot.silences)}.{hint}")
    return caveats
