"""The folder of files that the timed commands read."""

import csv
import json
from pathlib import Path
from typing import Any, NamedTuple

import duologue

_PARROT = """\
class Parrot:
    def reply(self, text):
        return " ".join(reversed(text.split()))
"""
_SPEAKERS = 30
"""The dialogues whose users' words are said to `chat` and `serve`."""


class Size(NamedTuple):
    services: int
    rows: int
    """Of each service's table."""
    dialogues: int


SIZES = {"small": Size(3, 100, 100), "large": Size(50, 200, 1000)}


class Inputs(NamedTuple):
    """How much the folder holds. Its fields fill the gaps in a command line."""

    rows: int
    n: int
    turns: int
    device: str

    @property
    def few(self) -> int:
        return self.n // 10

    @property
    def many(self) -> int:
        return self.n * 50

    @property
    def budget(self) -> int:
        """The turns to train for."""
        return self.n * 20


def write_inputs(folder: Path, size: Size, seed: int, device: str) -> Inputs:
    # Timed processes import this module, so what only this function needs is imported here.
    from duologue.experiments.timing.random_domains import write_random_domain, write_random_table

    domain = write_random_domain(folder / "domain", size.services, size.rows, seed)
    loaded, talk = duologue.load_domain(domain), folder / "talk.jsonl"
    made = duologue.generate(loaded, talk, size.dialogues, seed=seed, threads=1)
    inputs = Inputs((size.services - 1) * size.rows, size.dialogues, made.turns, device)
    write_random_table(folder / "table.csv", inputs.many, seed)
    duologue.export(talk, loaded, folder / "corpus", format="unified")
    duologue.paraphrase(talk, loaded, folder / "sheet.csv", n=inputs.few)
    _fill_in(folder / "sheet.csv")
    dialogues = list(duologue.read_dialogues(talk))
    said = [turn.user.text for each in dialogues[:_SPEAKERS] for turn in each.turns]
    replies = {each.id: [turn.system.text for turn in each.turns] for each in dialogues}
    lines = talk.read_text(encoding="utf-8")
    (domain / "dialogues").mkdir()
    for name, text in {
        "domain/dialogues/train.jsonl": lines,
        "domain/dialogues/test.jsonl": lines,
        "said.txt": "\n".join(said),
        "parrot.py": _PARROT,
        "replies.json": json.dumps(replies),
        **_experiments(inputs),
    }.items():
        (folder / name).write_text(text, encoding="utf-8")
    return inputs


def _fill_in(sheet: Path) -> None:
    with sheet.open(newline="", encoding="utf-8-sig") as file:
        rows = [row | {"rewrite": f"Well. {row['original']}"} for row in csv.DictReader(file)]
    with sheet.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])


def _experiments(inputs: Inputs) -> dict[str, str]:
    """Each trains one policy, and tests it."""
    turns, dialogues = inputs.budget, inputs.n
    grid = {"domain": "domain", "methods": ["ppo"], "turns": turns, "dialogues": dialogues}
    recipe = {
        "summary": "one policy",
        "corpora": {"random": {"stand_in": "trips", "folders": ["domain"]}},
        "policies": {"ppo": {"method": "ppo", "turns": turns}},
        "crossplay": {"dialogues": dialogues},
        "rows": [{"name": "ppo", "user": "agenda", "system": "ppo"}],
    }
    files: dict[str, dict[str, Any]] = {"grid.yaml": grid, "recipe.yaml": recipe}
    return {name: json.dumps(keys | {"seeds": 1}) for name, keys in files.items()}
