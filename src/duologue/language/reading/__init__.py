"""From words to acts."""

from duologue.domain.schema import Domain
from duologue.language.protocols import Reader
from duologue.language.reading.rules import RuleReader
from duologue.runs.hardware import Hardware


def load_reader(spec: str | None, domain: Domain, hardware: Hardware | None = None) -> Reader:
    return RuleReader(domain)
