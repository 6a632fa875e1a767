"""Loading a domain from a built-in name or a folder."""

from dataclasses import replace
from pathlib import Path

from duologue.domain import flows, links
from duologue.domain.digest import digest
from duologue.domain.problems import DomainError, Place
from duologue.domain.schema import MAX_SERVICES, Domain
from duologue.domain.services import build_service
from duologue.domain.slot_values import fill_slots
from duologue.domain.spec import DomainSpec, read_spec
from duologue.domain.text_files import typed_path
from duologue.domain.yaml_files import read_yaml
from duologue.errors import InputError, choices
from duologue.files import PathLike, recover

FILE_NAME = "domain.yaml"
BUILTIN = Path(__file__).parent / "builtin"


def load_domain(source: PathLike | Domain) -> Domain:
    """Load a built-in domain, a domain's folder or its YAML file. A Domain passes through.

    Raises InputError with the file, line and remedy of each problem found.

    >>> list(load_domain("cafes").services["cafe"].tasks)
    ['find', 'book']
    """
    if isinstance(source, Domain):
        return source
    domain, top = read_domain(find_file(source))
    if domain is None:
        raise DomainError(*(problem for problem in top.found() if problem.fatal))
    return domain


def builtin_domains() -> dict[str, str]:
    """The description of each built-in domain, by name."""
    files = sorted(BUILTIN.glob(f"*/{FILE_NAME}"))
    return {file.parent.name: read_spec(*read_yaml(file)).description for file in files}


def find_file(source: PathLike) -> Path:
    """The YAML file that `source` stands for. A folder of the user's comes before a built-in."""
    recover(path := typed_path(source))
    builtin = sorted(file.parent.name for file in BUILTIN.glob(f"*/{FILE_NAME}"))
    for name in (FILE_NAME, "domain.yml"):
        if (path / name).is_file():
            return path / name
    if source in builtin:
        return BUILTIN / path / FILE_NAME
    if path.is_dir():
        raise InputError(f"{path} holds no {FILE_NAME}; start one with `duologue init`")
    if not path.exists():
        remedy = choices(str(source), builtin)
        raise InputError(f"{source} is neither a folder nor a built-in domain; {remedy}")
    if path.suffix.lower() not in (".yaml", ".yml"):
        remedy = f"to make one from a table, run `duologue init DIR --from {path}`"
        raise InputError(f"{path} is not a domain; {remedy}")
    return path


def read_domain(file: Path) -> tuple[Domain | None, Place]:
    """The domain, unless a problem is fatal, and the top of its file, which holds the problems."""
    try:
        document, top = read_yaml(file)
    except DomainError as error:
        return None, Place(str(file), problems=list(error.problems))
    return _build(read_spec(document, top), file.parent, top), top


def _build(spec: DomainSpec, folder: Path, top: Place) -> Domain | None:
    """Each stage runs on whatever is sound so far, so that every fault is reported, and once."""
    talk_only = not spec.services and (folder / "dialogues").is_dir()
    if not spec.services and not talk_only and top.sound:
        top["services"].error("there are no `services`; `duologue init` writes an example")
    if len(spec.services) > MAX_SERVICES:
        top["services"].error(f"there are over {MAX_SERVICES} services; split the domain")
    if not (talk_only or 0 < len(spec.services) <= MAX_SERVICES) or not top["format"].sound:
        return None

    read = list(links.slots_read(spec))
    services = {}
    for name, keys in spec.services.items():
        linked = [ref.name for ref in read if ref.service == name]
        if service := build_service(name, keys, linked, folder, top["services"][name]):
            services[name] = service
    joins = [links.build_link(keys, services, top["links"][i]) for i, keys in enumerate(spec.links)]
    services = fill_slots(services, spec, top)
    for index, link in enumerate(joins):
        if all(
            top["services"][ref.service].sound for ref in (*link.sources, *link.sources.values())
        ):
            links.check_kinds(link, services, top["links"][index])
    written = flows.written_flows(spec.goals, services, top["goals"]) if spec.goals else None
    if not top.sound:
        return None

    domain = Domain(
        name=spec.name or folder.resolve().name,
        description=spec.description,
        services=services,
        flows=written or flows.default_flows(services, joins),
        links=tuple(joins),
        max_turns=spec.max_turns,
        acts_per_turn=spec.acts_per_turn,
        folder=folder.resolve(),
    )
    return replace(domain, digest=digest(domain))
