"""Each command as it is typed, beside the Python call that does the same.

Both run in a copy of the folder of inputs. A call returns the seconds that its work is allowed.
"""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import duologue
from duologue.experiments.timing import limits as aim
from duologue.experiments.timing.inputs import Inputs
from duologue.experiments.timing.limits import ENGINE, NETWORKS, PARSING, READING, SERVING
from duologue.experiments.timing.visits import Visit, browse, first_reply, talk

Call = Callable[[Inputs], float]


class Command(NamedTuple):
    line: str
    call: Call
    libraries: tuple[str, ...]
    scales: bool
    """Whether its work depends on the size of the inputs."""
    visit: tuple[Visit, int] | None
    """A server's client, and the aim for its requests a second."""


COMMANDS: dict[str, Command] = {}


def _timed(
    line: str,
    libraries: tuple[str, ...] = ENGINE,
    *,
    variant: str = "",
    scales: bool = True,
    visit: tuple[Visit, int] | None = None,
) -> Callable[[Call], None]:
    def register(call: Call) -> None:
        COMMANDS[line.split()[0] + variant] = Command(line, call, libraries, scales, visit)

    return register


def _loading(x: Inputs) -> float:
    return x.rows / aim.ROWS


def _reading(x: Inputs) -> float:
    """The domain and the dialogues."""
    return _loading(x) + x.turns / aim.STORED_TURNS


def _training(x: Inputs) -> float:
    return _loading(x) + (x.budget + x.turns) / aim.TRAINING_TURNS


@_timed("list", READING, scales=False)
def _list(x: Inputs) -> float:
    duologue.list_names()
    return 0


@_timed("init new --from table.csv", READING)
def _init(x: Inputs) -> float:
    duologue.init("new", "table.csv")
    return x.many / aim.ROWS


@_timed("check domain")
def _check(x: Inputs) -> float:
    trial = duologue.check("domain").trial
    return _loading(x) + (trial.turns if trial else 0) / aim.TURNS


@_timed("import unified corpus --out new", READING)
def _import(x: Inputs) -> float:
    duologue.import_corpus("unified", "corpus", "new")
    return 2 * _reading(x)


@_timed("simulate --domain domain -n {x.many} --threads 1")
def _simulate(x: Inputs) -> float:
    return _loading(x) + duologue.simulate("domain", n=x.many, threads=1).turns / aim.TURNS


@_timed("simulate --domain domain -n {x.few} --text --threads 1", variant="-text")
def _simulate_in_words(x: Inputs) -> float:
    result = duologue.simulate("domain", n=x.few, text=True, threads=1)
    return _loading(x) + result.turns / aim.TURNS_IN_WORDS


@_timed("crossplay --domain domain --system rule --system liar -n {x.n} --report out.html")
def _crossplay(x: Inputs) -> float:
    result = duologue.crossplay("domain", systems=["rule", "liar"], n=x.n, report="out.html")
    return _loading(x) + sum(cell.turns for cell in result.cells) / aim.TURNS


@_timed("judge talk.jsonl --domain domain")
def _judge(x: Inputs) -> float:
    duologue.judge("talk.jsonl", "domain")
    return _reading(x)


@_timed("assess --domain domain --threads 1")
def _assess(x: Inputs) -> float:
    duologue.assess("domain", threads=1)
    return _reading(x) + x.turns / aim.TEXTS


@_timed("audit talk.jsonl --domain domain", READING)
def _audit(x: Inputs) -> float:
    duologue.audit("talk.jsonl", "domain")
    return _reading(x) + 2 * x.turns / aim.TEXTS


@_timed("score replies.json --domain domain")
def _score(x: Inputs) -> float:
    duologue.score("replies.json", "domain")
    return _reading(x) + 2 * x.turns / aim.TEXTS


@_timed("generate --domain domain -n {x.n} --out out.jsonl --threads 1")
def _generate(x: Inputs) -> float:
    duologue.generate("domain", "out.jsonl", x.n, threads=1)
    return _loading(x) + x.n / aim.GENERATED_DIALOGUES


@_timed("export talk.jsonl --domain domain --format unified --out out", READING)
def _export(x: Inputs) -> float:
    duologue.export("talk.jsonl", "domain", "out", format="unified")
    return 2 * _reading(x)


@_timed("paraphrase talk.jsonl --domain domain -n {x.few} --out out.xlsx", READING)
def _paraphrase(x: Inputs) -> float:
    result = duologue.paraphrase("talk.jsonl", "domain", "out.xlsx", n=x.few)
    return _loading(x) + result.tasks / aim.TEXTS


@_timed("rewrite talk.jsonl --domain domain --from sheet.csv --out out.jsonl", READING)
def _rewrite(x: Inputs) -> float:
    result = duologue.rewrite("talk.jsonl", "domain", "sheet.csv", "out.jsonl")
    return 2 * _reading(x) + (result.rewritten + result.doubtful) / aim.TURNS_IN_WORDS


@_timed("diversity talk.jsonl -n {x.n}", READING)
def _diversity(x: Inputs) -> float:
    duologue.diversity("talk.jsonl", x.n)
    return x.turns / aim.STORED_TURNS + 2 * x.turns / aim.TEXTS


@_timed("wording --domain domain --out out.yaml", READING)
def _wording(x: Inputs) -> float:
    duologue.wording("domain", "out.yaml")
    return _reading(x) + 2 * x.turns / aim.TEXTS


@_timed("selfchat --system parrot.py:Parrot --domain domain -n {x.few}", READING)
def _selfchat(x: Inputs) -> float:
    result = duologue.selfchat("parrot.py:Parrot", "domain", x.few)
    return _reading(x) + 2 * (x.turns + x.few * result.turns) / aim.TEXTS


@_timed("chat --domain domain")
def _chat(x: Inputs) -> float:
    conversation = duologue.chat("rule", "domain")
    for line in Path("said.txt").read_text(encoding="utf-8").splitlines():
        conversation.say(line)
        if conversation.dialogue.ending:
            break
    return _loading(x) + len(conversation.dialogue.turns) / aim.TURNS_IN_WORDS


@_timed("serve --domain domain --port 0", SERVING, visit=(talk, aim.MESSAGES))
def _serve(x: Inputs) -> float:
    first_reply(lambda ready: duologue.serve("rule", "domain", port=0, ready=ready), talk)
    return _loading(x)


@_timed("studio --port 0", SERVING, visit=(browse, aim.PAGES))
def _studio(x: Inputs) -> float:
    first_reply(lambda ready: duologue.studio(port=0, ready=ready), browse)
    return 1 / aim.PAGES


_ONE_THREAD = "--threads 1 --device {x.device}"


@_timed(f"train ppo --domain domain --turns {{x.budget}} --out out {_ONE_THREAD}", NETWORKS)
def _train(x: Inputs) -> float:
    run = duologue.train("ppo", "domain", "out", turns=x.budget, threads=1, device=x.device)
    tested = run.evaluation.turns if run.evaluation else 0
    return _loading(x) + (run.turns + tested) / aim.TRAINING_TURNS


@_timed(f"sweep grid.yaml {_ONE_THREAD}", NETWORKS)
def _sweep(x: Inputs) -> float:
    duologue.sweep("grid.yaml", threads=1, device=x.device)
    return _training(x)


@_timed(f"reproduce recipe.yaml {_ONE_THREAD}", NETWORKS)
def _reproduce(x: Inputs) -> float:
    duologue.reproduce("recipe.yaml", threads=1, device=x.device)
    return _training(x)


@_timed(f"demo --seconds 0.5 -n 100 {_ONE_THREAD}", NETWORKS, scales=False)
def _demo(x: Inputs) -> float:
    result = duologue.demo(seconds=0.5, n=100, threads=1, device=x.device)
    return 0.5 + sum(cell.turns for cell in result.cells) / aim.TRAINING_TURNS


@_timed("bench --only help --quick", PARSING, scales=False)
def _bench(x: Inputs) -> float:
    return 2 * duologue.bench(only=["help"], quick=True).rows[0].value
