import numpy as np
import pytest
import torch

import duologue
from duologue import InputError
from duologue.agents.users import tokens as t
from duologue.engine.catalog import Catalog
from duologue.engine.codec import Codec
from duologue.engine.conditions import Conditions
from duologue.engine.features import REQUESTED
from duologue.learn import loop
from duologue.learn.game import Game
from duologue.learn.q_learning import climb
from duologue.runs.folder import Run

PAIRS = ["independent", "iql", "iterdpl", "wolf-phc", "crl", "madpl", "centralised"]
SMALL = {"dialogues": 192, "horizon": 8}


def last(run, name):
    return [p.diagnostics[name] for p in Run(run.out).curve() if name in p.diagnostics][-1]


@pytest.fixture(scope="module")
def game():
    def start():
        return Game(Conditions(codec=Codec(Catalog(duologue.load_domain("trips")))), 64)

    return start


@pytest.fixture(scope="module")
def madpl(train, tmp_path_factory):
    """A pair trained from nothing but a schema and a table."""
    out = tmp_path_factory.mktemp("runs") / "madpl"
    return train("madpl", "cafes", out, turns=350_000, settings=SMALL)


def silent_reply(game):
    seen = game.system_view()
    game.reply(np.zeros(64, np.int64), np.zeros(seen.slots.shape[:2], np.int64))
    return seen, game.end_turn()


def test_each_role_pays_for_an_empty_turn(game):
    game = game()
    game.speak(np.zeros(game.user_view.choices.shape, np.int64))
    seen, rewards = silent_reply(game)
    requests = seen.slots[..., REQUESTED].sum(1)  # a silent user is made to say one thing
    assert (rewards.user == -5).all() and (rewards.system == -5 - requests).all()
    assert (rewards.shared.reward == -1).all()


def test_asking_early_costs_the_user_and_not_answering_the_system(game):
    game = game()
    view = game.user_view
    asked = view.has(t.CURRENT) & view.has(t.IS_WANTED_FACT)
    game.speak(asked * t.ASK)
    _, rewards = silent_reply(game)
    rows = asked.any(1)
    unstated = (view.has(t.CURRENT) & view.has(t.TO_STATE)).sum(1)
    assert rows.any()
    assert (rewards.user[rows] == -unstated[rows]).all()
    assert (rewards.system[rows] == -5 - asked.sum(1)[rows]).all()


def test_the_system_sees_nothing_of_an_unspoken_goal(game):
    game = game()
    first_task = np.zeros(game.user_view.choices.shape, np.int64)
    first_task[:, 0] = t.GOAL
    game.speak(first_task)
    seen = game.system_view()
    alike = np.flatnonzero(seen.service == seen.service[0])
    assert len(alike) > 3
    assert (seen.slots[alike] == seen.slots[0]).all() and (seen.whole[alike] == seen.whole[0]).all()


def test_a_pair_with_no_corpus_works_with_rule_based_partners(madpl):
    assert Run(madpl.out).curve()[0].success < 0.3
    assert madpl.evaluation.success >= 0.9
    for user, system in ((madpl.out, "rule"), ("agenda", madpl.out)):
        assert duologue.simulate("cafes", user, system, 500, threads=1).success >= 0.8
    assert last(madpl, "user_with_rule") >= 0.8 and last(madpl, "system_with_agenda") >= 0.8


@pytest.mark.parametrize("method", [name for name in PAIRS if name != "madpl"])
def test_every_pair_learns(method, train, tmp_path):
    run = train(method, "cafes", tmp_path / "run", turns=250_000, settings=SMALL)
    assert run.evaluation.success > Run(run.out).curve()[0].success + 0.3


def test_a_centralised_agent_cannot_be_deployed(train, tmp_path):
    run = train("centralised", "cafes", tmp_path / "run", turns=1, settings=SMALL)
    for user, system in ((run.out, "rule"), ("agenda", run.out)):
        with pytest.raises(InputError, match="cannot be deployed"):
            duologue.simulate("cafes", user, system, 10)


@pytest.mark.parametrize("method", ["madpl", "wolf-phc", "league"])
def test_a_crashed_run_resumes(method, train, tmp_path, monkeypatch):
    def crash(point, done):
        if done > 0.5:
            raise MemoryError

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    call = {"turns": 20_000, "settings": SMALL}
    with pytest.raises(MemoryError):
        train(method, "cafes", tmp_path / "run", progress=crash, **call)
    run = train(method, "cafes", tmp_path / "run", **call)
    assert run.resumed and run.finished


def test_the_warm_start_is_included_and_a_tie_holds_the_pair_near_it(train, logged, tmp_path):
    free, tied = (
        train("madpl", logged, tmp_path / str(tie), turns=120_000, settings=SMALL | {"kl_tie": tie})
        for tie in (0, 1)
    )
    assert Run(free.out).curve()[1].success > 0.4
    assert last(tied, "user_distance") < last(free, "user_distance")
    assert last(tied, "system_distance") < 0.01
    with pytest.raises(InputError, match="needs a warm start"):
        train("madpl", "cafes", tmp_path / "cold", settings={"kl_tie": 1})


def test_a_user_learns_against_a_fixed_system(train, tmp_path):
    run = train("rl-user", "cafes", tmp_path / "run", turns=150_000, settings=SMALL)
    untrained = train("rl-user", "cafes", tmp_path / "start", turns=1, settings=SMALL).evaluation
    assert run.evaluation.success >= 0.95
    assert run.evaluation.mean_return > untrained.mean_return + 10


def test_tus_can_be_fine_tuned(train, logged, tmp_path):
    tus = train("tus", logged, tmp_path / "tus", settings={"epochs": 4, "width": 16})
    tuned = train("rl-user", logged, tmp_path / "rl", init=tus.out, turns=40_000, settings=SMALL)
    assert Run(tuned.out).config.settings["user_network"] == "tus"
    assert tuned.evaluation.mean_return > tus.evaluation.mean_return


def test_styles_become_distinct_and_a_bonus_adds_variety(train, madpl, tmp_path):
    def tune(name, **settings):
        options = {"init": madpl.out, "turns": 120_000, "settings": SMALL | settings}
        return train("rl-user", "cafes", tmp_path / name, **options)

    assert last(tune("styles", styles=3), "style_accuracy") > 0.55
    plain, varied = tune("plain", user_entropy=0), tune("varied", user_entropy=0.1)
    assert last(varied, "user_diversity") > last(plain, "user_diversity") + 0.5


def test_the_hill_climber_steps_further_where_it_is_losing():
    q = torch.tensor([[1.0, 1.0], [0.0, 0.0]])
    policy = torch.tensor([[0.5, 0.5], [0.5, 0.5]]).log()
    mean_policy = torch.tensor([[0.2, 0.8], [0.8, 0.2]]).log()
    assert climb(q, policy, mean_policy)[0].tolist() == pytest.approx([0.525, 0.6])
