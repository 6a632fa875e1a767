import gzip
import subprocess
import sys
from pathlib import Path

import pytest
from msgspec.structs import replace

from duologue.domain.acts import Act
from duologue.domain.dialogues import FORMAT, Call, Dialogue, Turn, Utterance
from duologue.domain.goals import Goal, GoalTask
from duologue.domain.load import load_domain
from duologue.errors import InputError
from duologue.evaluate.protocols import protocol

BENCHMARK = Path(__file__).parents[2] / "benchmarks" / "peer_agreement.py"

# Row 0 of the hotel table is in the east and has no parking; row 1 is in the north.
FIND = GoalTask("hotel", "find", {"area": "east"}, ("phone",))
BOOK = GoalTask("hotel", "book", {"people": "2", "day": "monday"}, ("reference",))
DONE = Act("done", "hotel", task="book")


@pytest.fixture(scope="module")
def domain(multiwoz):
    return load_domain(multiwoz)


@pytest.fixture(scope="module")
def score(domain):
    scorer = protocol("convlab", domain)

    def score(tasks, *turns, **fields):
        return scorer(
            Dialogue(format=FORMAT, id="d", goal=Goal(tasks), turns=list(turns), **fields)
        )

    return score


@pytest.fixture
def phone(domain):
    return inform("phone", domain.services["hotel"].table.row(0)["phone"])


def inform(slot, value):
    return Act("inform", "hotel", slot, value)


def reply(*acts, calls=(), to="thank"):
    return Turn(Utterance([Act(to)]), Utterance(list(acts)), list(calls))


def booking(row, **details):
    call = Call("hotel", "book", BOOK.values | details, row, outputs={"reference": "XY1Z23A4"})
    return reply(DONE, inform("reference", "XY1Z23A4"), calls=[call])


def test_a_good_dialogue(score, phone):
    verdict = score((FIND, BOOK), reply(phone), booking(0), reply(Act("bye"), to="bye"))
    assert (verdict.outcome, verdict.rules, verdict.cause) == ("pass", "convlab/1", "")
    assert verdict.scores == {
        "success": 1,
        "success_strict": 1,
        "complete": 1,
        "book_rate": 1,
        "book_details_rate": 1,
        "goal_consistency": 1,
        "inform_precision": 0.5,  # the reference counts against it
        "inform_recall": 1,
        "inform_f1": pytest.approx(2 / 3),
        "inform_tp": 1,
        "inform_fp": 1,
        "inform_fn": 0,
        "return": 78,
    }


def test_each_failure_has_its_cause(score, phone):
    both = (FIND, BOOK)
    assert score(both, reply(inform("phone", "12")), booking(0)).cause == "unanswered_request"
    assert score(both, reply(phone, DONE)).cause == "missing_booking"
    assert score(both, reply(phone), booking(1)).cause == "wrong_booking"
    assert score((FIND,), reply(inform("phone", "01223000000"))).cause == "inconsistent_answer"
    lenient = score(both, reply(phone), booking(0, people="3"))
    assert (lenient.cause, lenient.scores["success"]) == ("wrong_booking_details", 1)
    assert (lenient.scores["book_details_rate"], lenient.scores["return"]) == (0.5, -42)
    assert score((FIND,), reply(phone), ending="error").outcome == "error"


def test_late_replies_do_not_count(score, phone):
    assert score((FIND,), reply(phone, to="bye")).outcome == "fail"
    assert score((FIND,), *[reply()] * 20, reply(phone)).scores["return"] == -60
    assert score((FIND,), *[reply()] * 19, reply(phone)).scores["return"] == 60


def test_the_flaws_are_kept(score, phone):
    hidden_lie = reply(inform("phone", "01223000000"), inform("phone", "dont care"))
    assert score((FIND,), hidden_lie).outcome == "pass"
    assert score((FIND,), reply(phone), booking(1)).outcome == "pass"
    assert score((FIND, BOOK), reply(phone), booking(1), booking(0)).outcome == "fail"
    true_no = reply(inform("parking", "no"))
    assert score((replace(FIND, requests=("parking",)),), true_no).outcome == "fail"


def test_measures_that_do_not_apply_are_none(score):
    scores = score((replace(FIND, requests=()),), reply()).scores
    assert scores["inform_f1"] is scores["book_rate"] is None


def test_bad_input(domain, score):
    with pytest.raises(InputError, match="did you mean 'convlab'"):
        protocol("convlab3", domain)
    with pytest.raises(InputError, match="dialogue d has no goal"):
        score(())
    with pytest.raises(InputError, match="no such goal for spa"):
        score((GoalTask("spa", "find"),))
    with pytest.raises(InputError, match="hotel has no row 33"):
        score((FIND, BOOK), booking(33))


def test_another_domain_is_refused(tmp_path):
    (tmp_path / "cafes.csv").write_text("name,area\nbean,north\nleaf,south\n")
    (tmp_path / "domain.yaml").write_text(
        "services: {cafe: {table: cafes.csv, tasks: {find: {optional: [area]}}}}"
    )
    with pytest.raises(InputError, match="need MultiWOZ"):
        protocol("convlab", load_domain(tmp_path))


def benchmark(file, multiwoz):
    command = [sys.executable, BENCHMARK, file, "--multiwoz", multiwoz]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize("name", ["judged_dialogues", "db_queries"])
def test_we_agree_with_the_peer(shared, multiwoz, name):
    result = benchmark(shared(f"peer/{name}.jsonl.gz"), multiwoz)
    assert result.returncode == 0, result.stderr
    assert float(result.stdout.splitlines()[-1]) >= 0.99


def test_the_benchmark_names_a_bad_record(multiwoz, tmp_path):
    file = tmp_path / "records.jsonl.gz"
    file.write_bytes(gzip.compress(b'\n{"turns": []}\n'))
    result = benchmark(file, multiwoz)
    assert (result.returncode, result.stdout) == (2, "")
    assert "records.jsonl.gz:2: not a recorded dialogue" in result.stderr
