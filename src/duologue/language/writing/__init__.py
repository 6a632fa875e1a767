"""Acts to words."""

from importlib import import_module

from duologue.domain.schema import Domain
from duologue.domain.text_files import typed_path
from duologue.errors import InputError
from duologue.language.models import PREFIXES, load_language_model
from duologue.language.protocols import Writer
from duologue.language.writing.checking import ValueCheck
from duologue.language.writing.goals import describe_goal
from duologue.language.writing.phrasebook import Share
from duologue.language.writing.rewording import RewordingWriter
from duologue.language.writing.templates import TemplateWriter
from duologue.runs.hardware import Hardware

__all__ = ["describe_goal", "load_writer"]

_SHARES: dict[str, Share] = {
    "templates": "all",
    "templates:train": "train",
    "templates:held-out": "held-out",
}


def load_writer(spec: str | None, domain: Domain, hardware: Hardware | None = None) -> Writer:
    """The templates or a share of them, a wording file, a language model, or a run folder."""
    spec, hardware = spec or "templates", hardware or Hardware()
    if spec in _SHARES:
        return TemplateWriter(domain, _SHARES[spec])
    if spec.startswith(PREFIXES):
        model = load_language_model(spec, hardware)
        return RewordingWriter(TemplateWriter(domain), model, ValueCheck(domain))
    path = typed_path(spec)
    if path.is_file():
        return TemplateWriter(domain, file=path)
    if path.is_dir():
        return import_module("duologue.language.neural_writer").load(path, domain, hardware)
    raise InputError(
        f"there is no writer {spec!r}; name a wording file, a run folder, openai:MODEL@URL, "
        f"hf:NAME, or one of: {', '.join(_SHARES)}"
    )
