"""Acts to words."""

from duologue.domain.schema import Domain
from duologue.language.protocols import Writer
from duologue.language.writing.templates import TemplateWriter
from duologue.runs.hardware import Hardware


def load_writer(spec: str | None, domain: Domain, hardware: Hardware | None = None) -> Writer:
    share = (spec or "").partition(":")[2] or "all"
    return TemplateWriter(domain, share)
