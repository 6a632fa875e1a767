"""Published scoring rules, flaws included, for comparing with papers."""

from collections.abc import Callable
from pkgutil import resolve_name

from duologue.domain.dialogues import Dialogue
from duologue.domain.schema import Domain
from duologue.domain.verdicts import Verdict
from duologue.errors import InputError, choices

Scorer = Callable[[Dialogue], Verdict]

PROTOCOLS = {
    "convlab": "duologue.evaluate.protocols.convlab:ConvLab",
    "madpl": "duologue.evaluate.protocols.madpl:MADPL",
    "movie": "duologue.evaluate.protocols.movie:Movie",
}


def protocol(name: str, domain: Domain) -> Scorer:
    """The function that scores a finished dialogue of this domain under the named rules."""
    if name not in PROTOCOLS:
        raise InputError(f"there is no published protocol {name!r}; {choices(name, PROTOCOLS)}")
    scorer: Scorer = resolve_name(PROTOCOLS[name])(domain)
    return scorer
