"""Train and test dialogue agents against simulated users.

Each command has a function of the same name here. They load on first use, so importing is quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from duologue.memory import collecting_seldom

if TYPE_CHECKING:
    from duologue.agents.hosting import chat as chat
    from duologue.agents.plain import SystemTurn as SystemTurn
    from duologue.agents.plain import UserTurn as UserTurn
    from duologue.corpora import import_corpus as import_corpus
    from duologue.domain.acts import Act as Act
    from duologue.domain.goals import Goal as Goal
    from duologue.domain.goals import GoalTask as GoalTask
    from duologue.domain.jsonl import read_dialogues as read_dialogues
    from duologue.domain.load import load_domain as load_domain
    from duologue.domain.scaffold import init as init
    from duologue.errors import InputError as InputError
    from duologue.evaluate.assessment import assess as assess
    from duologue.evaluate.chat.selfchat import selfchat as selfchat
    from duologue.evaluate.checking import check as check
    from duologue.evaluate.corpus.auditing import audit as audit
    from duologue.evaluate.corpus.scoring import score as score
    from duologue.evaluate.grading import judge as judge
    from duologue.evaluate.simulation import crossplay as crossplay
    from duologue.evaluate.simulation import simulate as simulate
    from duologue.experiments.benchmark import bench as bench
    from duologue.experiments.listing import list_names as list_names
    from duologue.experiments.reproduction import reproduce as reproduce
    from duologue.experiments.showcase import demo as demo
    from duologue.experiments.sweeping import sweep as sweep
    from duologue.generation.formats import export as export
    from duologue.generation.rewriting import paraphrase as paraphrase
    from duologue.generation.rewriting import rewrite as rewrite
    from duologue.generation.self_play import generate as generate
    from duologue.generation.variety import diversity as diversity
    from duologue.language.writing.goals import describe_goal as describe_goal
    from duologue.language.writing.mining import wording as wording
    from duologue.learn.training import train as train
    from duologue.web.serving import serve as serve
    from duologue.web.studio.server import studio as studio

_HOMES = {
    "Act": "domain.acts",
    "Goal": "domain.goals",
    "GoalTask": "domain.goals",
    "InputError": "errors",
    "SystemTurn": "agents.plain",
    "UserTurn": "agents.plain",
    "assess": "evaluate.assessment",
    "audit": "evaluate.corpus.auditing",
    "bench": "experiments.benchmark",
    "chat": "agents.hosting",
    "check": "evaluate.checking",
    "crossplay": "evaluate.simulation",
    "demo": "experiments.showcase",
    "describe_goal": "language.writing.goals",
    "diversity": "generation.variety",
    "export": "generation.formats",
    "generate": "generation.self_play",
    "import_corpus": "corpora",
    "init": "domain.scaffold",
    "judge": "evaluate.grading",
    "list_names": "experiments.listing",
    "load_domain": "domain.load",
    "paraphrase": "generation.rewriting",
    "read_dialogues": "domain.jsonl",
    "reproduce": "experiments.reproduction",
    "rewrite": "generation.rewriting",
    "score": "evaluate.corpus.scoring",
    "selfchat": "evaluate.chat.selfchat",
    "serve": "web.serving",
    "simulate": "evaluate.simulation",
    "studio": "web.studio.server",
    "sweep": "experiments.sweeping",
    "train": "learn.training",
    "wording": "language.writing.mining",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'duologue' has no attribute {name!r}")
    with collecting_seldom():  # saves a tenth of a command's start
        return getattr(import_module(f"duologue.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
