"""What can be named on the command line."""

import ast
from dataclasses import asdict, dataclass
from importlib.util import find_spec
from pathlib import Path

from duologue.agents.registry import AGENTS
from duologue.agents.users.personas import PERSONAS, Persona
from duologue.corpora import FORMATS
from duologue.domain.load import builtin_domains
from duologue.evaluate.protocols import PROTOCOLS
from duologue.experiments.study import all_recipes
from duologue.learn.registry import METHODS
from duologue.plugins import Group, plugins

_CORPORA = {
    "dailydialog": "DailyDialog: everyday conversations, with no task.",
    "camrest": "CamRest676: restaurant searches in Cambridge, in ConvLab's unified format.",
    "woz": "WOZ 2.0: typed restaurant searches, in ConvLab's unified format.",
    "kvret": "KVRET: an in-car assistant with a table for each dialogue, in the unified format.",
}
"""Those that share an importer, whose summary would not tell them apart."""


@dataclass(frozen=True, kw_only=True)
class Names:
    """Each name, as it is typed, with a line about it."""

    domains: dict[str, str]
    users: dict[str, str]
    personas: dict[str, str]
    systems: dict[str, str]
    methods: dict[str, str]
    rules: dict[str, str]
    formats: dict[str, str]
    recipes: dict[str, str]


def list_names() -> Names:
    """The built-in domains, agents, methods, rules, corpus formats and recipes."""
    return Names(
        domains=builtin_domains(),
        users={name: entry.summary for name, entry in AGENTS["user"].items()} | _added("users"),
        personas={f"agenda:{name}": _traits(persona) for name, persona in PERSONAS.items()},
        systems={name: entry.summary for name, entry in AGENTS["system"].items()}
        | _added("systems"),
        methods={name: method.summary for name, method in METHODS.items()} | _added("methods"),
        rules={"default": "checks every offer, answer and transaction against the goal and tables"}
        | {name: _summary(target) for name, target in PROTOCOLS.items()},
        formats={name: _CORPORA.get(name) or _summary(each) for name, each in FORMATS.items()}
        | _added("importers"),
        recipes=all_recipes(),
    )


def _added(group: Group) -> dict[str, str]:
    return {name: f"from {plugin.package}" for name, plugin in plugins(group).items()}


def _traits(persona: Persona) -> str:
    usual = asdict(Persona())
    return ", ".join(f"{key}={x}" for key, x in asdict(persona).items() if x != usual[key])


def _summary(target: str) -> str:
    """The first line of the module that `module:name` lives in, which is slow to import."""
    spec = find_spec(target.partition(":")[0])
    assert spec and spec.origin
    return (ast.get_docstring(ast.parse(Path(spec.origin).read_bytes())) or "").partition("\n")[0]
