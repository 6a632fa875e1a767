"""What version 0.1.0 wrote opens whole. These files are never written again."""

from pathlib import Path

import duologue
from duologue.runs.folder import Run

STORED = Path(__file__).parent / "format-1"


def test_the_domain_is_the_one_that_its_run_was_trained_on():
    assert (
        duologue.load_domain(STORED / "domain").digest == Run(STORED / "run").config.domain_digest
    )


def test_dialogues_keep_every_field_and_their_verdicts(tmp_path):
    duologue.judge(STORED / "dialogues.jsonl", STORED / "domain", save=tmp_path / "again.jsonl")
    rules = duologue.simulate(STORED / "domain", n=1).rules
    stored = (STORED / "dialogues.jsonl").read_text().replace("default/1", rules)
    assert (tmp_path / "again.jsonl").read_text() == stored


def test_the_run_plays_as_it_did_and_keeps_its_curve():
    assert duologue.simulate(STORED / "domain", system=STORED / "run", n=2000).success > 0.98
    assert Run(STORED / "run").curve()[-1].turns >= 150_000
