"""The agenda user's manners. They stand apart so that listing them loads no compiler."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

_Chance = Annotated[float, Field(ge=0, le=1)]


@dataclass(frozen=True, kw_only=True)
class Persona:
    initiative: Annotated[int, Field(ge=1, le=8)] = 4
    """It says from one to this many things in a turn of its own."""
    patience: Annotated[int, Field(ge=1, le=1000)] = 3
    """It hangs up at this many strikes for repeated, empty or overlong replies."""
    volunteer: _Chance = 0.5
    """The chance that it adds more when it answers a question."""
    change_mind: _Chance = 0.1
    """The chance, in each search, that it first asks for a value that it then takes back."""
    alternatives: _Chance = 0.1
    """The chance, in each search, that it asks for another option."""
    shuffle: bool = True
    """Whether it raises slots in any order, or in the domain's."""
    mixed: bool = False
    """Draw all of the above afresh for each dialogue."""


PERSONAS = {
    "terse": Persona(initiative=1, volunteer=0),
    "talkative": Persona(initiative=8, volunteer=1),
    "impatient": Persona(patience=1),
    "fickle": Persona(change_mind=0.8, alternatives=0.8),
    "methodical": Persona(initiative=2, change_mind=0, alternatives=0, shuffle=False),
    "mixed": Persona(mixed=True),
}
