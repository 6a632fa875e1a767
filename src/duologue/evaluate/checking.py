"""Checking a domain: read it, then play it."""

from dataclasses import dataclass

from duologue.domain.load import load_domain
from duologue.domain.schema import Domain
from duologue.domain.validate import Validation, validate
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
    validation = validate(domain)
    trial = simulate(load_domain(domain), threads=1, examples=True) if validation.ok else None
    return Check(validation.ok, validation, trial)
