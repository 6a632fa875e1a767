import shutil
import signal

import pytest
from msgspec.structs import replace

from duologue import InputError, load_domain, read_dialogues, score, simulate, train
from duologue.agents.end_to_end.cells import Recall
from duologue.agents.end_to_end.examples import examples_of
from duologue.agents.end_to_end.situation import Desk
from duologue.agents.registry import Hardware, load_agent
from duologue.domain.acts import Act
from duologue.domain.dialogues import Dialogue, Turn, Utterance
from duologue.domain.jsonl import write_dialogues
from duologue.domain.load import BUILTIN
from duologue.engine.catalog import Catalog
from duologue.evaluate.corpus.scoring import predict
from duologue.experiments.study import Lab, load_study
from duologue.learn.end_to_end.spellings import near_spellings
from duologue.runs.folder import Run

SMALL = {"width": 32, "embedding": 32, "batch": 8, "learning_rate": 0.015, "dropout": 0.05}
TRACKERS = {"tracker_width": 32, "beam": 3}
DIARY = """format: 1
name: diary
services:
  diary:
    table: diary.csv
    name: none
    scope: owner
    slots: {event: {kind: category}, host: {kind: text}, time: {kind: time}, owner: {kind: text}}
    tasks:
      find: {optional: {event: 1}, answers: {host: 1}}
"""
EVENTS = ("dinner", "tennis", "yoga")


def trained(method, domain, out, progress=None, init=None, **settings):
    options = {"progress": progress, "init": init, "settings": SMALL | settings}
    return train(method, domain, out, turns=10**9, threads=1, evaluate=False, **options)


def dialogue(id, user, system, acts=(), **meta):
    turn = Turn(Utterance(list(acts), text=user), Utterance(text=system))
    return Dialogue(format=1, id=id, turns=[turn], meta=meta)


@pytest.fixture(scope="module")
def cafes(tmp_path_factory):
    folder = shutil.copytree(BUILTIN / "cafes", tmp_path_factory.mktemp("worded") / "cafes")
    for seed, (split, n) in enumerate({"train": 150, "val": 10, "test": 20}.items()):
        file = folder / f"dialogues/{split}.jsonl"
        simulate(folder, n=n, seed=seed, threads=1, text=True, save=file)
    return folder


@pytest.fixture(scope="module")
def diary(tmp_path_factory):
    """Each owner has hosts of its own, so the test split's can only be copied."""
    folder = tmp_path_factory.mktemp("diary")
    (folder / "domain.yaml").write_text(DIARY)
    rows = [f"{x},Dr Host{n}{x[0]},2pm,{n}" for n in range(120) for x in EVENTS]
    (folder / "diary.csv").write_text("\n".join(["event,host,time,owner", *rows]))
    for split, owners in {"train": range(90), "val": range(90, 99), "test": range(99, 120)}.items():
        asked = ((str(n), EVENTS[n % 3]) for n in owners)
        write_dialogues(
            folder / f"dialogues/{split}.jsonl",
            (dialogue(n, f"Who hosts {x}?", f"It is Dr Host{n}{x[0]}.", scope=n) for n, x in asked),
        )
    return folder


@pytest.fixture(scope="module")
def wen(cafes, tmp_path_factory):
    out = tmp_path_factory.mktemp("runs") / "wen"
    trained("wen", cafes, out, tracker_epochs=6, epochs=5, **TRACKERS)
    return out


def test_mem2seq_copies_values_that_it_never_saw_and_says_from_where(diary, tmp_path):
    trained("mem2seq", diary, tmp_path, epochs=8, vocabulary=10, dropout=0.2)
    assert score(tmp_path, diary, threads=1).entity_f1 > 0.9
    model = load_agent("system", tmp_path, load_domain(diary), Hardware()).player.model
    asked = dialogue("x", "Who hosts yoga?", "?", scope="100")
    (reply,) = model.replies([examples_of(model.desk, asked)[0].situation])
    assert reply.explanation["copied"] == ["Dr Host100y (diary row 302, host)"]
    assert any("row 302" in cell for cell in reply.explanation["attended"])
    with pytest.raises(InputError, match="knows only the tables of diary"):
        simulate("cafes", system=tmp_path, n=1)


def test_the_memory_holds_the_dialogues_own_rows_and_no_label(diary):
    desk = Desk(Catalog(load_domain(diary)))
    plain = dialogue("x", "Is tennis at 2 pm?", "Yes.", scope="7")
    labelled = dialogue(
        "x", "Is tennis at 2 pm?", "Yes.", [Act("inform", "diary", "event", "yoga")], scope="7"
    )
    first, second = (
        Recall(desk, 1, True)(examples_of(desk, x)[0].situation) for x in (plain, labelled)
    )
    assert first == second
    assert {cell.text for cell in first.cells if "row" in cell.source} == {
        "tennis",
        "Dr Host7t",
        "2pm",
    }
    assert "2pm" in first.question
    nobodys = examples_of(desk, dialogue("x", "Who hosts yoga?", "?"))[0].situation
    assert not any("row" in cell.source for cell in Recall(desk, 8, True)(nobodys).cells)


def test_mem2seq_offers_and_books_in_conversation(cafes, tmp_path):
    trained("mem2seq", cafes, run := tmp_path / "run", epochs=6, rows=1, hops=2)
    played = simulate(cafes, system=run, n=30, threads=1, save=tmp_path / "played.jsonl")
    assert played.success > 0.3
    assert any(turn.calls for x in read_dialogues(tmp_path / "played.jsonl") for turn in x.turns)
    assert score(run, cafes, threads=1).bleu > 0.1


def test_wen_tracks_and_replies_without_reading_a_label(cafes, wen):
    assert (found := score(wen, cafes, threads=1)).success > 0.6 and found.bleu > 0.15
    model = load_agent("system", wen, load_domain(cafes), Hardware()).player.model
    labelled = list(read_dialogues(cafes / "dialogues/test.jsonl"))[:8]
    bare = [
        replace(x, turns=[Turn(Utterance(text=t.user.text), t.system) for t in x.turns])
        for x in labelled
    ]
    states = (
        [reply.state for turns in predict(model, each).values() for reply in turns]
        for each in (labelled, bare)
    )
    assert any(believed := next(states)) and believed == next(states)


def test_wen_plays_and_explains_itself(cafes, wen, tmp_path):
    assert simulate(cafes, system=wen, n=30, threads=1, save=tmp_path / "played").success > 0.3
    reasons = [x for each in read_dialogues(tmp_path / "played") for x in each.meta["explanations"]]
    assert any(x["requested"] and x["belief"] and x["matches"] and x["attended"] for x in reasons)
    with pytest.raises(InputError, match="trackers only for the slots of cafes"):
        simulate("trips", system=wen, n=1)


def test_the_generator_learns_with_the_trackers_frozen_and_a_run_resumes(cafes, tmp_path):
    settings, trackers = {"tracker_epochs": 0.2, "epochs": 0.2, **TRACKERS}, []
    for share in (0.2, 0.7, 2):

        def interrupt(point, done, share=share):
            if done > share:
                signal.raise_signal(signal.SIGINT)

        result = trained("wen", cafes, tmp_path, interrupt, **settings)
        trackers.append(Run(tmp_path).load("system.trackers.")[0]["fixed.weight"].tobytes())
    assert result.finished and result.resumed
    assert trackers[0] != trackers[1] == trackers[2]


def test_mem2seq_resumes_and_starts_from_another_run(diary, tmp_path):
    def interrupt(point, done):
        signal.raise_signal(signal.SIGINT)

    assert not trained("mem2seq", diary, tmp_path / "a", interrupt, epochs=2).finished
    first = trained("mem2seq", diary, tmp_path / "a", epochs=2)
    trained("mem2seq", diary, tmp_path / "b", init=tmp_path / "a", epochs=1)
    starts = [Run(tmp_path / name).curve()[0].diagnostics["loss"] for name in "ab"]
    assert first.resumed and starts[1] < starts[0] / 2


def test_spellings_are_learnt_from_labels_without_spans():
    desk, wish = Desk(Catalog(load_domain("cafes"))), Act("inform", "cafe", "price", "expensive")
    said = [dialogue("1", text, "Yes.", [wish]) for text in ("An expnsive one", "A dear one")]
    assert near_spellings(desk, said) == [("expnsive", ("cafe", "price", "expensive"))]


@pytest.mark.parametrize(("name", "corpus"), [("wen", "camrest"), ("mem2seq", "kvret")])
def test_a_quick_recipe_has_its_rows(cafes, tmp_path, name, corpus):
    corpora = ((corpus, str(cafes)),)
    lab = Lab(corpora=corpora, out=str(tmp_path), seed=0, quick=True, device="cpu", force=False)
    rows = next(iter((study := load_study(name)).trials.values()))(lab)
    metrics = ("inform", "success", "bleu", "interactive_success")
    assert {*study.published, *((name, metric) for metric in metrics)} <= {*rows}
