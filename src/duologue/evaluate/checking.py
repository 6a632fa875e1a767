"""Checking a domain: read it, then play it."""

from dataclasses import dataclass

from duologue.domain.schema import Domain
from duologue.domain.validate import Validation, validate_and_load
from duologue.evaluate.results import Simulation
from duologue.evaluate.simulation import simulate
from duologue.files import PathLike


@dataclass(frozen=True)
class Check:
    ok: bool
    validation: Validation
    trial: Simulation | None
    """The rule system with the agenda user, where the files are sound."""


def check(domain: PathLike | Domain) -> Check:
    """List a domain's problems, each with its file, line and remedy."""
    validation, loaded = validate_and_load(domain)
    trial = simulate(loaded, threads=1, examples=True) if loaded else None
    return Check(validation.ok, validation, trial)
