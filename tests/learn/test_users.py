import shutil

import numpy as np
import pytest

import duologue
from duologue import Act, Goal, GoalTask, InputError
from duologue.agents.registry import Hardware, load_agent
from duologue.agents.users import tokens
from duologue.domain.dialogues import Dialogue, Turn, Utterance
from duologue.domain.splits import lessons
from duologue.engine.catalog import Catalog
from duologue.engine.rehearsal import predict_user_turns
from duologue.learn.user_lessons import user_turns
from duologue.runs.folder import Run

METHODS = ["bigram", "graph", "nus", "vhus", "tus"]


@pytest.fixture(scope="module")
def users(train, logged, tmp_path_factory):
    folder = tmp_path_factory.mktemp("users")
    settings = {method: {"epochs": 8} if "us" in method else {} for method in METHODS}
    return {name: train(name, logged, folder / name, settings=settings[name]) for name in METHODS}


def act_f1(domain, dialogues, user):
    player = load_agent("user", user, domain, Hardware()).player
    hits = total = 0
    for dialogue, turns in zip(
        dialogues, predict_user_turns(Catalog(domain), dialogues, player), strict=True
    ):
        for turn, acts in turns.items():
            said, recorded = (
                {(act.intent, act.service, act.slot) for act in each if act.slot}
                for each in (acts, dialogue.turns[turn].user.acts)
            )
            hits, total = hits + 2 * len(said & recorded), total + len(said) + len(recorded)
    return hits / total


@pytest.mark.parametrize("method", ["nus", "vhus", "tus"])
def test_the_held_out_loss_falls(method, users):
    points = [point.diagnostics for point in Run(users[method].out).curve()]
    losses = [each["held_out_loss"] for each in points if "held_out_loss" in each]
    assert losses[-1] < 0.75 * losses[0]


@pytest.mark.parametrize("method", METHODS)
def test_it_predicts_turns_better_than_before_it_learnt(method, users, logged, train, tmp_path):
    blank = Run(train(method, logged, tmp_path / "blank", turns=1).out)
    if method in ("bigram", "graph"):
        arrays, progress = blank.load()
        blank.save({name: 0 * counts for name, counts in arrays.items()}, progress, [])
    domain = duologue.load_domain(logged)
    held_out = lessons(domain).held_out
    before, after = (act_f1(domain, held_out, run) for run in (blank.folder, users[method].out))
    assert after > before + 0.02


@pytest.mark.parametrize("method", ["nus", "tus"])
def test_it_takes_on_the_manner_of_its_logs(method, users, logged):
    terse, usual = (
        duologue.simulate(logged, name).mean_turns for name in ("agenda:terse", "agenda")
    )
    assert users[method].evaluation.mean_turns > (terse + usual) / 2


@pytest.mark.parametrize("method", ["graph", "nus", "tus"])
def test_it_reaches_its_goals_on_a_domain_it_never_saw(method, users):
    assert duologue.simulate("cafes", users[method].out, n=300, threads=1).success >= 0.9


@pytest.mark.parametrize("method", METHODS)
def test_no_probe_gets_past_it(method, users):
    probes = ["mute", "babbler", "liar", "refuser"]
    cells = duologue.crossplay("trips", [users[method].out], probes, 200, threads=1).cells
    assert max(cell.success for cell in cells) <= 0.05


@pytest.mark.parametrize("method", METHODS)
def test_it_repeats_and_its_dialogues_regrade_alike(method, users, tmp_path):
    options = {"n": 200, "noise": 0.2, "threads": 1}
    saved = duologue.simulate("trips", users[method].out, save=tmp_path / "a.jsonl", **options)
    again = duologue.simulate("trips", users[method].out, **options)
    assert (saved.turns, saved.failures) == (again.turns, again.failures)
    assert duologue.judge(tmp_path / "a.jsonl", "trips").failures == saved.failures


def test_the_graph_user_never_contradicts_its_goal(users, tmp_path):
    duologue.simulate("trips", users["graph"].out, n=300, save=tmp_path / "a.jsonl")
    for dialogue in duologue.read_dialogues(tmp_path / "a.jsonl"):
        tasks = dialogue.goal.tasks
        held = {(t.service, *pair) for t in tasks for pair in (*t.values.items(), *t.first.items())}
        linked = {(task.service, slot) for task in tasks for slot in task.links}
        for act in (act for turn in dialogue.turns for act in turn.user.acts):
            if act.intent == "inform" and act.value != "dontcare":
                assert (act.service, act.slot, act.value) in held or (
                    act.service,
                    act.slot,
                ) in linked


def test_a_policy_learns_against_a_mixture(train, users, tmp_path):
    mixture = ["agenda:mixed", users["graph"].out]
    run = train("ppo", "cafes", tmp_path / "ppo", users=mixture, turns=250_000)
    cells = duologue.crossplay("cafes", mixture, [run.out], 500, threads=1).cells
    assert min(cell.success for cell in cells) >= 0.9


def test_acts_are_labelled_by_the_source_of_their_value():
    goal = Goal((GoalTask("cafe", "find", {"area": "harbour", "price": "cheap"}, ("phone",)),))

    def said(*acts):
        return Utterance([Act(intent, "cafe", *rest) for intent, *rest in acts])

    turns = [
        Turn(said(("inform", "area", "harbour")), said(("confirm", "area", "harbour"))),
        Turn(said(("affirm",), ("request", "phone")), said(("confirm", "price", "expensive"))),
        Turn(said(("inform", "price", "expensive")), said(("request", "wifi"))),
        Turn(said(("inform", "wifi", "dontcare"), ("inform", "price", "moderate")), said()),
    ]
    dialogue = Dialogue(format=1, id="a", goal=goal, turns=turns)
    labels = user_turns(Catalog(duologue.load_domain("cafes")), [dialogue], 0).labels
    spoken = [sorted(tokens.CHOICES[label] for label in row if label) for row in labels]
    assert spoken == [["goal"], ["ask", "yes"], ["echo"], ["random", "waive"]]


def test_tokens_carry_their_last_two_turns(logged):
    domain = duologue.load_domain(logged)
    turns = user_turns(Catalog(domain), lessons(domain).held_out[:1], 0)
    first_token = turns.tokens.words[:, 0].view(np.uint64)
    now, history = first_token[:, 0] >> 32, first_token[:, 1]
    assert history[0] == 0
    assert history[2] == now[0] << np.uint64(32) | now[1]


def test_the_test_split_is_never_read_and_a_service_can_be_left_out(train, logged, tmp_path):
    folder = shutil.copytree(logged, tmp_path / "domain")
    (folder / "dialogues" / "test.jsonl").write_text("not a dialogue")
    domain = duologue.load_domain(folder)
    kept = lessons(domain, ["hotel"]).training
    assert 0 < len(kept) < 270
    assert all(task.service != "hotel" for each in kept for task in each.goal.tasks)
    run = train("graph", folder, tmp_path / "run", settings={"without": "hotel"})
    assert f"({len(kept)} dialogues)" in run.data[0]
    with pytest.raises(InputError, match="did you mean 'hotel'"):
        train("graph", folder, tmp_path / "other", settings={"without": "hotl"})


def test_several_domains_train_one_user_and_a_warm_start_goes_on(train, users, logged, tmp_path):
    options = {"init": users["tus"].out, "settings": {"epochs": 0.2}}
    run = train("tus", [logged, logged], tmp_path / "tus", **options)
    assert len(run.data) == 2
    cold, warm = (Run(each.out).curve()[0].diagnostics["loss"] for each in (users["tus"], run))
    assert warm < cold / 2


def test_a_service_that_is_left_out_of_a_file_must_exist(train, logged, tmp_path):
    settings = {"real": str(logged / "dialogues" / "train.jsonl"), "without": "hotl"}
    with pytest.raises(InputError, match="did you mean 'hotel'"):
        train("mlp", logged, tmp_path / "run", settings=settings)


def test_a_domain_without_dialogues_says_what_to_do(train, tmp_path):
    with pytest.raises(InputError, match=r"dialogues/train\.jsonl"):
        train("tus", "cafes", tmp_path / "tus")


def test_tus_predicts_people_better_than_the_agenda_user(train, multiwoz, tmp_path):
    run = train("tus", multiwoz, tmp_path / "tus", settings={"epochs": 4})
    domain = duologue.load_domain(multiwoz)
    held_out = lessons(domain).held_out
    assert act_f1(domain, held_out, run.out) > act_f1(domain, held_out, "agenda") + 0.05
