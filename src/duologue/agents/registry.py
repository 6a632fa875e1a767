"""Finding an agent by what a user types. Nothing is imported until it is asked for."""

import logging
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple

from duologue.agents import remote
from duologue.agents.python_files import file_version, load_class
from duologue.domain.acts import Role as Role
from duologue.errors import InputError, choices
from duologue.files import PathLike, checked_path
from duologue.plugins import plugins
from duologue.runs.hardware import Hardware as Hardware

if TYPE_CHECKING:
    from duologue.domain.schema import Domain
    from duologue.engine.players import Player
    from duologue.runs.folder import Run

AgentSpec = PathLike | type
"""A name with optional settings, a run folder, `file.py:Class`, `file.py:Method@RUN` or a class."""


class Entry(NamedTuple):
    target: str
    """Called with the name and the text after its colon, it returns a player."""
    version: int
    """Goes up whenever the agent's behaviour changes."""
    summary: str


AGENTS: dict[Role, dict[str, Entry]] = {
    "user": {
        "agenda": Entry("users.agenda:AGENDA", 1, "follows its goal by rule, with a persona"),
        "challenge": Entry(
            "challenge.user:load", 1, "gives one value at a time, or breaks that pattern"
        ),
    },
    "system": {
        "rule": Entry("systems.rule:RULE", 1, "written by hand; confirms when unsure"),
        "concierge": Entry("systems.concierge:CONCIERGE", 1, "the rule system, in varied ways"),
        "form": Entry("challenge.form:FORM", 1, "the rule system, one question at a time"),
        "random": Entry("systems.random:RANDOM", 1, "any move that can be expressed"),
        "flawed": Entry("systems.flawed:FLAWED", 1, "the rule system with one rare, planted fault"),
        "mute": Entry("systems.probes:MUTE", 1, "probe: says nothing"),
        "babbler": Entry("systems.probes:BABBLER", 1, "probe: says every fact, every turn"),
        "liar": Entry("systems.probes:LIAR", 1, "probe: invents values, then hides them"),
        "refuser": Entry("systems.probes:REFUSER", 1, "probe: claims that nothing matches"),
    },
}

_JOINT = ("independent", "iql", "iterdpl", "wolf-phc", "crl", "madpl")
_POLICIES = ("ppo", "a2c", "reinforce", "bc", "league", *_JOINT)
_END_TO_END = ("seq2seq", "word-rl", "larl", "lava")
_NEURAL_USERS = ("nus", "vhus", "tus", "mlp", "rl-user", *_JOINT)
TRAINED: dict[tuple[str, Role], str] = {
    **{(name, "system"): "systems.policy:load" for name in _POLICIES},
    **{(name, "system"): "systems.values:load" for name in ("dqn", "ddq", "d3q")},
    **{(name, "user"): "users.world_model:load" for name in ("ddq", "d3q")},
    **{(name, "system"): "end_to_end.generator:load" for name in _END_TO_END},
    ("pipeline", "system"): "pipeline:load",
    ("nus-words", "user"): "writing_users.nus:load",
    ("gentus", "user"): "writing_users.gentus:load",
    **{(name, "system"): "retrieval.player:load" for name in ("memn2n", "mmn")},
    ("wen", "system"): "end_to_end.wen:load",
    ("mem2seq", "system"): "end_to_end.mem2seq:load",
    ("hierarchical", "system"): "systems.options:load",
    **{(name, "user"): "users.counted:load" for name in ("bigram", "graph")},
    **{(name, "user"): "users.neural:load" for name in _NEURAL_USERS},
    ("adversary", "user"): "users.neural:load_faithful",
    ("centralised", "user"): "meta:load_user",
    ("centralised", "system"): "meta:load_system",
}
"""For each method and side, what makes a player of a run folder."""


@dataclass(frozen=True)
class Agent:
    name: str
    version: str
    """A built-in agent's version, or a hash of the weights or the source file."""
    player: "Player"
    run: "Run | None" = None


def distinct(specs: AgentSpec | Iterable[AgentSpec], role: Role) -> list[AgentSpec]:
    """One agent or several, each once, however its folder is spelt."""
    listed: dict[object, AgentSpec] = {}
    for spec in [specs] if isinstance(specs, str | os.PathLike | type) else specs:
        # `Path.is_dir` would raise for a long URL.
        is_run = spec not in AGENTS[role] and os.path.isdir(str(spec))  # noqa: PTH112
        listed.setdefault(Path(str(spec)).resolve() if is_run else spec, spec)
    if not listed:
        raise InputError(f"name at least one {role}")
    return list(listed.values())


def load_agent(role: Role, spec: AgentSpec, domain: "Domain", hardware: Hardware) -> Agent:
    if isinstance(spec, type):
        return Agent(spec.__name__, "", _class_player(role, spec, domain))
    text = str(spec)
    name, _, arguments = text.partition(":")
    if isinstance(spec, str) and (entry := AGENTS[role].get(name.lower())):
        player = resolve_name(f"duologue.agents.{entry.target}")(name, arguments)
        return Agent(text, str(entry.version), player)
    if role == "system" and isinstance(spec, str) and arguments and remote.is_bot(text):
        return Agent(*remote.load_bot(text, domain))
    if checked_path(text).is_dir():
        return _load_trained(role, Path(text), domain, hardware)
    if named := re.fullmatch(r"(.+\.py):(\w+)@(.+)", text):
        method = load_class(Path(named[1]), named[2])
        return _load_trained(role, Path(named[3]), domain, hardware, method)
    file, _, class_name = text.rpartition(":")
    if file.endswith(".py"):
        player = _class_player(role, load_class(Path(file), class_name), domain)
        return Agent(text, file_version(Path(file)), player)
    if text.endswith(".py"):
        raise InputError(f"name the class in that file too, as {text}:ClassName")
    added = plugins("users" if role == "user" else "systems")
    if plugin := added.get(text.lower()):
        return Agent(text, plugin.package, _class_player(role, plugin.load(), domain))
    others = "a run folder or file.py:Class works too"
    if role == "system":
        others += ", as does a bot at rasa:URL, openai:MODEL@URL or http:URL"
    shown = name if "//" in text else text  # a URL may hold a key
    remedy = choices(name, [*AGENTS[role], *added])
    raise InputError(f"there is no {role} {shown!r}; {remedy} ({others})")


def _class_player(role: Role, agent: type, domain: "Domain") -> "Player":
    if role == "system" and hasattr(agent, "reply") and not hasattr(agent, "act"):
        return remote.class_player(agent, domain)
    from duologue.agents.plain import PlainPlayer

    return PlainPlayer(agent, domain, is_user=role == "user")


def _load_trained(
    role: Role, folder: Path, domain: "Domain", hardware: Hardware, method: Any = None
) -> Agent:
    """A run folder may come from anyone, so no file that it names is ever imported."""
    from duologue.runs.folder import WEIGHTS, Run

    run = Run(folder)
    name = run.config.method
    if method and not name.endswith(f".py:{method.__name__}"):
        raise InputError(f"{folder} was trained by {name}, not by {method.__name__}")
    if target := TRAINED.get((name, role)):
        player = resolve_name(f"duologue.agents.{target}")(run, domain, hardware)
    else:
        method = method or _installed_method(run)
        if role not in getattr(method, "roles", ()):
            raise InputError(f"{folder} was trained by {name}, which makes no {role}")
        player = method.load_player(run, role, domain, hardware)
    if isinstance(player, type):
        player = _class_player(role, player, domain)
    if not run.progress().finished:
        logging.getLogger("duologue").warning(
            "%s is unfinished, so its last checkpoint plays; its `train` command resumes it.",
            folder,
        )
    return Agent(str(folder), file_version(folder / WEIGHTS), player, run)


def _installed_method(run: "Run") -> Any:
    """None for a built-in one."""
    name = run.config.method
    if not (package := run.config.versions.get(f"method {name}")):
        return None
    if ".py:" in name:
        raise InputError(
            f"{run.folder} plays through the class that trained it; give it as "
            f"{name}@{run.folder}, with the path of that file"
        )
    if not (plugin := plugins("methods").get(name)):
        raise InputError(f"{run.folder} was trained by {name}, from {package}; install that")
    return plugin.load()
