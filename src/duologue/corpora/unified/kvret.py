"""What KVRET needs before it fits a table and a search."""

import re
from collections.abc import Iterator

from duologue.corpora.rows import Row
from duologue.corpora.unified.records import SourceDialogue

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_FORECAST = re.compile(r"(?P<weather_attribute>.+), low of (?P<low>\S+), high of (?P<high>\S+)")


def mend(dialogue: SourceDialogue) -> None:
    calendar = any(turn.db_results.get("schedule") for turn in dialogue.turns)
    if not calendar and not any(act.intent == "request" for act in dialogue.acts("user")):
        _rename(dialogue, "schedule", "reminder")  # the driver adds an entry, and looks none up
    weeks = next((t.db_results["weather"] for t in dialogue.turns if "weather" in t.db_results), [])
    days = [row for week in weeks for row in _days(week)]
    dates = _relative_dates(weeks[0].get("today")) if weeks else {}
    for turn in dialogue.turns:
        if "weather" in turn.db_results:
            turn.db_results["weather"] = days
        weather = turn.state.get("weather", {})
        weather.pop("weather_attribute", None)
        if date := dates.get(weather.get("date", "").lower()):
            weather["date"] = date
        for act in turn.acts:
            if act.slot == "weather_attribute":  # "will it rain?" asks, and does not constrain
                act.intent, act.value = "request", ""
            elif act.domain == "weather" and act.slot == "date":
                act.value = dates.get(act.value.lower(), act.value)


def _rename(dialogue: SourceDialogue, old: str, new: str) -> None:
    for turn in dialogue.turns:
        if old in turn.state:
            turn.state[new] = turn.state.pop(old)
        for act in turn.acts:
            act.domain = new if act.domain == old else act.domain


def _days(week: Row) -> Iterator[Row]:
    """The source has a column for each day, which no search could constrain."""
    for day in _DAYS:
        if forecast := _FORECAST.fullmatch(str(week.get(day))):
            yield {"location": week.get("location", ""), "date": day, **forecast.groupdict()}


def _relative_dates(today: str | None) -> dict[str, str]:
    if today not in _DAYS:
        return {}
    return {"today": today, "tomorrow": _DAYS[(_DAYS.index(today) + 1) % len(_DAYS)]}
