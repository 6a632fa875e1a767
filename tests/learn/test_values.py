import signal

import numpy as np
import pytest
import torch

import duologue
from duologue import InputError
from duologue.agents.registry import Hardware, load_agent
from duologue.agents.systems import subtasks
from duologue.agents.systems.actions import ACTIONS, LAYOUT, Repertoire
from duologue.agents.users.world_model import REPEATS, SITUATION, WorldModel
from duologue.domain.acts import Act
from duologue.domain.jsonl import read_dialogues, write_dialogues
from duologue.engine.catalog import Catalog
from duologue.engine.codec import Codec
from duologue.engine.conditions import Conditions
from duologue.learn.value.partners import RealUser, converse
from duologue.learn.value.planning import ImaginedUser
from duologue.learn.value.realism import Discriminator
from duologue.learn.value.replay import Replay, Transitions
from duologue.learn.value.saved import read_saved, relive
from duologue.learn.value.update import QLearner, Tuning
from duologue.learn.value.world import Lessons, WatchedUser, saved_lessons
from duologue.nn.values import Layout, QNetwork, Shape
from duologue.runs.folder import Run

NO_LIMIT = 10**9
TINY = {"epochs": 3, "warm_start": 5, "per_epoch": 2, "updates": 1, "batch": 16}
TINY_DYNA = TINY | {"model_warm_updates": 2, "model_updates": 1}


@pytest.fixture(scope="module")
def trips():
    return Catalog(duologue.load_domain("trips"))


@pytest.fixture(scope="module")
def learn(train):
    def learn(method, domain, out, settings, **options):
        return train(method, domain, out, settings=settings, turns=NO_LIMIT, **options)

    return learn


@pytest.fixture(scope="module")
def ddq(learn, tmp_path_factory):
    """It has nothing to imitate, so all that it does well it has learnt from rewards."""
    settings = {"epochs": 40, "imitation": 0, "warm_start": 50}
    return learn("ddq", "cafes", tmp_path_factory.mktemp("runs") / "ddq", settings)


def seated(catalog, rows, kind=RealUser, *more, noise=0.0):
    conditions = Conditions(codec=Codec(catalog), noise=noise)
    user = load_agent("user", "agenda", catalog.domain, Hardware()).player
    repertoire = Repertoire(catalog.domain, True)
    return kind(conditions, user, repertoire, rows, 0, *more), repertoire


def test_dqn_learns_from_nothing(learn, tmp_path):
    settings = {"epochs": 50, "warm_start": 0, "test_every": 50}
    run = learn("dqn", "cafes", tmp_path / "run", settings)
    assert Run(run.out).curve()[0].diagnostics["test_success"] < 0.3
    assert run.evaluation.success >= 0.9


def test_a_warm_start_serves_and_carries_to_another_domain(learn, tmp_path):
    run = learn("dqn", "trips", tmp_path / "run", {"epochs": 0})
    assert run.dialogues == 100
    assert run.evaluation.success >= 0.95
    assert duologue.simulate("cafes", system=run.out, n=200, threads=1).success >= 0.9
    more = learn("dqn", "cafes", tmp_path / "more", TINY, init=run.out)
    assert (more.dialogues, more.evaluation.success >= 0.9) == (6, True)


def test_ddq_learns_and_its_world_model_is_a_user(ddq):
    assert ddq.dialogues == 90
    assert ddq.evaluation.success >= 0.85
    assert duologue.simulate("cafes", ddq.out, "rule", 200, threads=1).success >= 0.9
    assert duologue.simulate("cafes", ddq.out, "refuser", 50, threads=1).success == 0


def test_options_learn_from_nothing(learn, tmp_path):
    settings = {"epochs": 40, "warm_start": 0, "per_epoch": 8}
    assert learn("hierarchical", "trips", tmp_path / "run", settings).evaluation.success >= 0.85


@pytest.mark.parametrize("method", ["a2c", "reinforce"])
def test_the_plainer_policy_gradients_learn(train, method, tmp_path):
    run = train(method, "cafes", tmp_path / "run", turns=150_000)
    assert Run(run.out).curve()[0].success < 0.4
    assert run.evaluation.success >= 0.8


@pytest.mark.parametrize("method", ["dqn", "d3q", "hierarchical"])
def test_real_dialogues_are_counted_exactly(learn, method, tmp_path):
    answered = []

    class Counting:
        def act(self, turn):
            if turn.number == 0:
                return [Act("want", "cafe", task="find")]
            answered.append(self)
            return [Act("bye")]

    settings = TINY_DYNA if method == "d3q" else TINY
    run = learn(method, "cafes", tmp_path / "run", settings, users=[Counting], evaluate=False)
    assert len(answered) == run.dialogues == run.diagnostics["real_dialogues"] == 5 + 3 * 2


@pytest.mark.parametrize("method", ["d3q", "hierarchical"])
def test_a_run_repeats_and_resumes(learn, method, tmp_path):
    def run(name, **options):
        settings, users = TINY_DYNA if method == "d3q" else TINY, ["agenda", "agenda:terse"]
        return learn(
            method, "trips", tmp_path / name, settings, users=users, evaluate=False, **options
        )

    first, second = (Run(run(name).out).load()[0] for name in "ab")
    assert all(np.array_equal(first[name], second[name]) for name in first)
    cut = run("c", progress=lambda *_: signal.raise_signal(signal.SIGINT))
    assert not cut.finished and 0 < cut.dialogues < 11
    whole = run("c")
    assert (whole.resumed, whole.finished, whole.dialogues) == (True, True, 11)
    assert len(Run(whole.out).load("system_replay.")[0]["action"]) == whole.turns


def test_it_learns_from_saved_dialogues_and_then_from_more(learn, tmp_path):
    for seed, n in enumerate([40, 5]):
        duologue.simulate("trips", n=n, seed=seed, save=tmp_path / f"{seed}.jsonl", threads=1)
    settings = {"epochs": 3, "model_warm_updates": 60}
    first = learn("ddq", "trips", tmp_path / "a", settings | {"real": str(tmp_path / "0.jsonl")})
    assert (first.dialogues, first.diagnostics["real_dialogues"]) == (0, 40)
    assert first.evaluation.success >= 0.9
    settings["real"] = str(tmp_path / "1.jsonl")
    more = learn("ddq", "trips", tmp_path / "b", settings, init=first.out)
    assert more.evaluation.success >= 0.9
    turns = sum(len(x.turns) for name in "01" for x in read_dialogues(tmp_path / f"{name}.jsonl"))
    assert len(Run(more.out).load("system_replay.")[0]["action"]) == turns


def test_saved_dialogues_teach_what_live_ones_do(trips, tmp_path):
    duologue.simulate("trips", n=10, save=tmp_path / "ten.jsonl", threads=1)
    saved, lessons = read_saved(trips, tmp_path / "ten.jsonl"), Replay(Lessons, 1000)
    user, repertoire = seated(trips, 1, WatchedUser, lessons)
    live = converse(user, repertoire, 10, None, 0.9)
    turns, owners = relive(trips, saved, repertoire, 0.9)
    going = live.carry > 0
    assert all(np.allclose(*pair) for pair in zip(live[:4], turns[:4], strict=True))
    assert np.array_equal(live.after[going], turns.after[going])
    taught, kept = saved_lessons(trips, saved, turns, owners), lessons.arrays("")
    for name in ("labels", "situation", "reward", "ended"):
        assert np.allclose(getattr(taught, name), kept[name], atol=1e-3)


def test_a_failed_dialogue_is_not_imitated(trips, tmp_path):
    duologue.simulate("trips", system="refuser", n=5, save=tmp_path / "bad.jsonl", threads=1)
    saved = read_saved(trips, tmp_path / "bad.jsonl")
    turns, _ = relive(trips, saved, Repertoire(trips.domain, True), 0.9)
    assert not turns.shown.any()
    assert turns.reward[turns.carry == 0] == pytest.approx([-41 / 80] * 5)
    assert turns.action[0] == ACTIONS.index("refuse")


def test_a_file_with_nothing_to_learn_from_is_refused(learn, tmp_path):
    duologue.simulate("cafes", n=2, save=tmp_path / "all.jsonl", threads=1)
    dialogues = list(read_dialogues(tmp_path / "all.jsonl"))
    for dialogue in dialogues:
        dialogue.goal = None
    write_dialogues(tmp_path / "bare.jsonl", dialogues)
    for name, domain, cause in [
        ("bare", "cafes", "needs a goal"),
        ("all", "trips", r"all\.jsonl.*no service"),
        ("lost", "cafes", "cannot read"),
    ]:
        with pytest.raises(InputError, match=cause):
            learn("dqn", domain, tmp_path / "run", {"real": str(tmp_path / f"{name}.jsonl")})
    assert not (tmp_path / "run").exists()


def test_every_allowed_action_says_something_that_the_masks_allow(trips):
    user, repertoire = seated(trips, 64, noise=0.3)
    rows, random = np.arange(64), np.random.default_rng(0)
    for _ in range(8):
        states, observation = repertoire.look(user.side, rows), user.dialogues.observe()
        allowed = LAYOUT.allowed(states)
        actions = (allowed * (1 + random.random(allowed.shape))).argmax(1)
        main, moves = repertoire.spell(user.side, rows, actions)
        assert ((main > 0) | moves.any(1)).all()
        assert observation.main_allowed[main, rows].all()
        assert np.take_along_axis(observation.slot_allowed, moves[None], 0).all()
        again = repertoire.spell(user.side, rows, repertoire.nearest(user.side, rows, main, moves))
        assert np.array_equal(again[0], main) and np.array_equal(again[1], moves)
        user.answer(rows, states, actions)


def test_a_linked_value_is_seen_to_agree_or_to_clash(trips):
    user, repertoire = seated(trips, 128)
    turns = converse(user, repertoire, 128, None, 0.9)
    agrees, clashes = LAYOUT.items(turns.state)[..., -6:-4].transpose(2, 0, 1)
    assert agrees.any() and clashes.any() and not (agrees * clashes).any()
    assert not (agrees + clashes)[turns.state[:, 15] == 0].any()  # nothing precedes a first turn


@pytest.mark.parametrize("reply", [None, "refuse"])
def test_the_internal_critic_pays_for_served_subtasks_alone(trips, reply):
    user, repertoire = seated(trips, 32)
    side, rows, verdicts = user.side, np.arange(32), []
    while len(rows):
        chosen = subtasks.at_hand(states := subtasks.survey(side, rows))
        assert subtasks.LAYOUT.allowed(states)[np.arange(len(rows)), chosen].all()
        actions = repertoire.advice(side, rows)
        user.speak(rows, np.full_like(actions, ACTIONS.index(reply)) if reply else actions)
        ended = user.listen(rows)[1]
        stopped, met = subtasks.review(side, rows, chosen)
        verdicts += met[stopped & ~ended].tolist()
        rows = rows[~ended]
    assert len(verdicts) > 20
    assert set(verdicts) == {reply is None}


def test_plans_owe_their_rewards_and_ends_to_the_model_alone(trips):
    model, repertoire = WorldModel(), Repertoire(trips.domain, True)
    user = ImaginedUser(
        Conditions(codec=Codec(trips)), model, repertoire, 4, np.random.default_rng(0)
    )

    def plan(end):
        with torch.no_grad():
            model.heads[-1].weight.zero_()
            model.heads[-1].bias[:] = torch.tensor([0, 50, end])
        closing = ACTIONS.index("close")
        return converse(user, repertoire, 6, lambda x: np.full(len(x), closing), 0.9)

    assert plan(50).reward == pytest.approx([79 / 80] * 6)  # the judge would fail them all
    assert len(plan(-50).reward) == 6 * trips.domain.max_turns  # and the engine would hang up


def test_the_models_rewards_widen_to_those_it_meets():
    model, rewards = WorldModel(), torch.tensor([0.5, 3.0])
    inputs = torch.zeros(2, model.speaker.hint.shape[1]), torch.zeros(2, SITUATION + REPEATS)
    assert model.forecast_loss(*inputs, rewards, torch.tensor([False, True])).isfinite()
    assert model.ranges.flatten().tolist() == pytest.approx([-1 / 80, 0.5, -41 / 80, 3])


def test_the_discriminator_doubts_plans_that_are_unlike_real_turns(trips):
    user, repertoire = seated(trips, 64)
    real, random = Replay(Transitions, 1000), np.random.default_rng(0)
    real.add(converse(user, repertoire, 64, None, 0.9))
    planned = converse(user, repertoire, 64, None, 0.9)
    false = random.random(len(planned.reward)) < 0.3
    planned.reward[false], planned.carry[false] = -0.5, 0
    torch.manual_seed(0)
    chances = Discriminator(torch.device("cpu")).assess(planned, real, random)
    assert chances[false].mean() < 0.25 < 0.45 < chances[~false].mean()


def test_q_reaches_the_known_values_of_a_chain():
    """From the first state, action 1 leads to the second, where action 0 pays 1."""
    torch.manual_seed(0)
    states = np.array([[1, 0, 1, 1, 0], [0, 1, 1, 1, 0]], np.float32)
    tuning = Tuning(updates=300, batch=16, learning_rate=3e-3)
    network = QNetwork(Shape(width=16, slot_width=4), Layout(4, 2, 1, 1))
    learner = QLearner("q.", network, tuning, np.random.default_rng(0))
    rewards, carries = np.float32([0.2, 0, 1, -1]), np.float32([0, 0.5, 0, 0])
    turns = states[[0, 0, 1, 1]], np.array([0, 1, 0, 1]), rewards, carries, states[[1] * 4]
    learner.replay.add(Transitions(*turns, np.zeros(4, bool)))
    learner.learn()
    advantages, values = learner.target(torch.from_numpy(states))
    assert learner.target.best(states).tolist() == [1, 0]
    assert values.tolist() == pytest.approx([0.5, 1], abs=0.05)
    assert (advantages[2] < -1000).all()


def test_a_full_buffer_keeps_its_latest_turns():
    replay = Replay(Transitions, 5)
    for start in (0, 3, 6):
        replay.add(Transitions(*[np.arange(start, start + 3)] * 6))
    assert replay.arrays("")["action"].tolist() == [4, 5, 6, 7, 8]
    assert replay.arrays("", 2)["action"].tolist() == [7, 8]
    assert set(replay.sample(200, np.random.default_rng(0)).action) == {4, 5, 6, 7, 8}
