"""The real corpora: each gives a sound domain, and dialogues that the engine can read."""

from typing import NamedTuple

import pytest

import duologue
from duologue.engine.catalog import Catalog
from duologue.engine.codec import Codec


class Expected(NamedTuple):
    format: str
    dialogues: dict
    goalless: int
    playable: float
    """The least share of goals that a system can meet."""
    passing: float
    """The least share of human dialogues that pass; 0 where the system has no labels."""


CORPORA = {
    "dstc2": Expected("dstc2", {"train": 1612, "val": 506, "test": 1116}, 0, 0.99, 0.72),
    "sgd": Expected("sgd", {"train": 6073, "val": 2098}, 198, 0.98, 0.92),
    "m2m": Expected("m2m", {"train": 384, "val": 469, "test": 264}, 76, 0.98, 0.7),
    "unified/camrest": Expected("unified", {"train": 406, "val": 135, "test": 135}, 0, 0.99, 0.68),
    "unified/woz": Expected("unified", {"train": 600, "val": 200, "test": 400}, 0, 1, 0),
    "unified/kvret": Expected("unified", {"train": 2424, "val": 302, "test": 304}, 77, 1, 0),
    "unified/multiwoz21": Expected("unified", {"train": 10}, 0, 0.6, 0.1),
}


@pytest.mark.parametrize("name", CORPORA)
def test_a_public_corpus(shared, imported, name):
    expected = CORPORA[name]
    corpus = imported(expected.format, shared(f"corpora/{name}"))
    assert corpus.summary.dialogues == expected.dialogues
    check = duologue.check(corpus.folder)
    assert (check.validation.errors, check.validation.warnings) == ((), ())
    assert check.trial.success >= 0.98

    dialogues = corpus.dialogues.values()
    verdicts = [dialogue.verdict.outcome for dialogue in dialogues if dialogue.goal]
    assert len(dialogues) - len(verdicts) == expected.goalless
    assert verdicts.count("pass") >= expected.passing * len(verdicts)

    file = corpus.folder / "dialogues/train.jsonl.gz"
    replayed = duologue.simulate(corpus.domain, goals=file, threads=1)
    assert replayed.dialogues >= expected.playable * corpus.summary.goals["train"]
    assert replayed.success >= 0.98

    codec = Codec(Catalog(corpus.domain))
    for turn in (turn for dialogue in dialogues if not dialogue.goal for turn in dialogue.turns):
        for act in turn.user.acts + turn.system.acts:
            codec.encode_act(act)
    for side in (s for d in dialogues for turn in d.turns for s in (turn.user, turn.system)):
        assert all(side.text[slice(*act.span)].strip() for act in side.acts if act.span)


def test_daily_chat_is_refused(shared, tmp_path):
    with pytest.raises(duologue.InputError, match="dailydialog has no task"):
        duologue.import_corpus("unified", shared("corpora/unified/dailydialog"), tmp_path / "out")
