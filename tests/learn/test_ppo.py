import numpy as np
import pytest
import torch

import duologue
from duologue import InputError
from duologue.agents.registry import Hardware, load_agent
from duologue.engine.catalog import Catalog
from duologue.engine.codec import Codec
from duologue.engine.conditions import Conditions
from duologue.engine.moves import REFUSE
from duologue.engine.players import Absent
from duologue.learn.on_policy import Tuning, generalised_advantages
from duologue.learn.rollout import Dialogues
from duologue.nn.choices import sample_first_axis
from duologue.nn.policies import Shape, SlotPolicy, View
from duologue.runs.folder import Run


def dialogues(rows, users=("agenda",)):
    catalog = Catalog(duologue.load_domain("trips"))
    players = [load_agent("user", user, catalog.domain, Hardware()).player for user in users]
    return Dialogues(Conditions(codec=Codec(catalog), training=True), players, Absent(), rows, 0)


def test_it_learns_from_scratch(ppo):
    assert Run(ppo.out).curve()[0].success < 0.2
    assert ppo.evaluation.success >= 0.95
    assert ppo.evaluation.goal_overlap == 0


def test_the_checkpoint_runs_on_a_domain_it_never_saw(ppo, tmp_path):
    rows = [f"Book {i},{'abc'[i % 3]},{'xy'[i % 2]},0{1000 + i},Shelf {i}" for i in range(40)]
    (tmp_path / "books.csv").write_text("\n".join(["title,genre,cover,code,place", *rows]))
    duologue.init(tmp_path / "books", tmp_path / "books.csv")
    assert duologue.simulate(tmp_path / "books", system=ppo.out, threads=1).success >= 0.85


def test_a_flat_network_learns_and_keeps_to_its_domain(train, tmp_path):
    run = train("ppo", "cafes", tmp_path / "flat", turns=300_000, settings={"network": "flat"})
    assert run.evaluation.success >= 0.9
    with pytest.raises(InputError, match="flat network"):
        duologue.simulate("trips", system=run.out)


def test_a_budget_of_turns_repeats_exactly(train, tmp_path):
    def weights(name, seed, threads=1):
        run = train("ppo", "cafes", tmp_path / name, turns=30_000, seed=seed, threads=threads)
        return Run(run.out).load()[0]["system.main_head.weight"]

    first = weights("a", 1)
    assert np.array_equal(first, weights("b", 1, threads=2))
    assert not np.array_equal(first, weights("c", 2))


def test_the_rewards_add_up_to_the_judges_return():
    batch = dialogues(32)
    silence = np.zeros(32, np.int64), np.zeros(batch.observe().slots.shape[:2], np.int64)
    feedback = []
    for _ in range(3):
        batch.reply(*silence)
        feedback.append(batch.end_turn())
    assert [each.ended.all() for each in feedback] == [False, False, True]
    assert (sum(each.reward for each in feedback) == -3 - 40).all()
    tally = batch.take_tally()
    assert (tally.turns, tally.dialogues, tally.passes, tally.finished_turns) == (96, 32, 0, 96)


def test_the_mask_allows_a_false_refusal():
    observation = dialogues(256).observe()
    has_matches = observation.whole[:, 20] > 0
    assert has_matches.any()
    assert observation.main_allowed[REFUSE, has_matches].all()


def test_users_of_a_mixture_share_the_rows():
    batch = dialogues(64, ["agenda:terse", "agenda:talkative"])
    slots_given = batch.observe().slots[:, :, 8].sum(1)
    assert slots_given[:32].max() == 1
    assert slots_given[32:].mean() > 1.5


def test_the_order_of_slots_does_not_matter_to_the_network():
    view = View.of(dialogues(16).observe(), torch.device("cpu"))
    flipped = view._replace(slots=view.slots.flip(1), slot_mask=view.slot_mask.flip(2))
    policy = SlotPolicy(Shape())
    (one, _), (other, _) = policy(view), policy(flipped)
    assert torch.allclose(one.factors[0], other.factors[0], atol=1e-4)
    assert torch.allclose(one.factors[1], other.factors[1].flip(2), atol=1e-2)


@pytest.mark.parametrize("chances", [[0.2, 0, 0.8], [0.1] * 5 + [0, 0, 0.5, 0]])
def test_sampling_follows_the_chances_and_never_draws_a_masked_move(chances):
    logits = torch.tensor(chances).log().clamp(min=-1e4)[:, None].repeat(1, 20_000)
    drawn = sample_first_axis(logits, torch.Generator().manual_seed(0))
    shares = np.bincount(drawn, minlength=len(chances)) / 20_000
    assert shares == pytest.approx(chances, abs=0.015)
    assert ((shares == 0) == (np.array(chances) == 0)).all()


def test_advantages_do_not_cross_the_end_of_a_dialogue():
    rewards, values = np.array([[1.0], [2.0], [4.0]]), np.array([[1.0], [1.0], [3.0], [8.0]])
    ended = np.array([[False], [True], [False]])
    tuning = Tuning(discount=0.5, gae_lambda=0.5)
    advantages, _ = generalised_advantages(rewards, values, ended, tuning)
    assert advantages[:, 0].tolist() == [0.5 + 0.25 * 1, 1, 5]


def test_a_user_that_always_fails_stops_the_run(train, tmp_path):
    class Broken:
        def act(self, turn):
            raise KeyError("oops")

    with pytest.raises(InputError, match=r"keeps failing.*oops"):
        train("ppo", "cafes", tmp_path / "run", users=[Broken], turns=10_000)


def test_it_learns_in_words_with_its_default_settings(tmp_path):
    result = duologue.train("ppo", "cafes", tmp_path / "run", text=True, turns=40_000, threads=1)
    assert result.evaluation.words and result.evaluation.success > 0.8
