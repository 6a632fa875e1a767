"""Words to acts."""

from importlib import import_module

from duologue.domain.schema import Domain
from duologue.domain.text_files import typed_path
from duologue.errors import InputError
from duologue.language.models import PREFIXES, load_language_model
from duologue.language.protocols import Reader
from duologue.language.reading.prompted import PromptedReader
from duologue.language.reading.rules import RuleReader
from duologue.runs.folder import Run
from duologue.runs.hardware import Hardware

__all__ = ["load_reader"]


def load_reader(spec: str | None, domain: Domain, hardware: Hardware | None = None) -> Reader:
    """The rules, the reader in a run folder, or a language model."""
    hardware = hardware or Hardware()
    if not spec or spec == "rules":
        return RuleReader(domain)
    if spec.startswith(PREFIXES):
        return PromptedReader(RuleReader(domain), load_language_model(spec, hardware))
    if (path := typed_path(spec)).is_dir():
        return import_module(f"{__name__}.trained").load(Run(path), domain, hardware)
    raise InputError(
        f"there is no reader {spec!r}; name a run of `duologue train nlu`, openai:MODEL@URL, "
        "hf:NAME or rules"
    )
