"""The settings that a trained agent was saved with."""

from dataclasses import fields
from typing import Any, TypeVar

from duologue.agents.settings import with_changes
from duologue.runs.folder import Run

T = TypeVar("T")


def saved_values(kind: Any, run: Run) -> dict[str, Any]:
    """Those of the run's settings that are fields of this dataclass."""
    saved = run.config.settings
    return {field.name: saved[field.name] for field in fields(kind) if field.name in saved}


def saved_settings(kind: type[T], run: Run) -> T:
    return with_changes(kind(), saved_values(kind, run), str(run.folder))
