import runpy
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from duologue import InputError
from duologue.envs import DialogueEnv, DialogueVectorEnv

EXAMPLES = Path(__file__).parents[2] / "examples" / "trainers"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("options", [{"domain": "cafes"}, {"domain": "trips", "noise": 0.3}])
def test_it_passes_gymnasiums_checks(options):
    check_env(gymnasium.make("Duologue-v0", **options).unwrapped)


def test_one_row_of_the_vector_is_what_gymnasium_makes_of_the_single_environment():
    native = gymnasium.make_vec("Duologue-v0", 1, domain="trips")
    mode = native.metadata["autoreset_mode"]
    wrapped = gymnasium.vector.SyncVectorEnv([lambda: DialogueEnv("trips")], autoreset_mode=mode)
    assert isinstance(native, DialogueVectorEnv) and native.action_space == wrapped.action_space
    assert np.array_equal(native.reset(seed=3)[0], wrapped.reset(seed=3)[0])
    native.action_space.seed(0)
    endings = 0
    for _ in range(60):
        action = native.action_space.sample()
        (*ours, info), (*theirs, expected) = native.step(action), wrapped.step(action)
        assert all(map(np.array_equal, ours, theirs)) and info.keys() == expected.keys()
        assert np.array_equal(native.action_masks(), wrapped.call("action_masks"))
        if "final_obs" in info:
            endings += 1
            assert np.array_equal(info["final_obs"][0], expected["final_obs"][0])
            assert info["final_info"]["cause"] == expected["final_info"]["cause"]
    assert endings > 5


def test_returns_are_the_judges_and_a_masked_option_is_silence():
    loud, quiet = (DialogueVectorEnv("trips", 32, user=["agenda", "agenda:terse"]) for _ in "ab")
    returns = lengths = np.zeros(32)
    loud.reset(seed=0), quiet.reset(seed=0)
    random, options = np.random.default_rng(0), quiet.single_action_space.nvec
    for _ in range(30):
        action = random.integers(-1, 7, (32, len(options)))
        parts = np.split(quiet.action_masks(), np.cumsum(options)[:-1], axis=1)
        allowed = [
            [0 <= x < part.shape[1] and part[row, x] for x, part in zip(each, parts, strict=True)]
            for row, each in enumerate(action)
        ]
        seen, reward, ended, truncated, info = loud.step(action)
        assert np.array_equal(seen, quiet.step(action * allowed)[0]) and not truncated.any()
        assert seen in loud.observation_space
        returns, lengths = returns + reward, lengths + 1
        if ended.any():
            ending = np.where(info["final_info"]["is_success"], 80, -40)
            assert np.array_equal(returns[ended], (ending - lengths)[ended])
        returns, lengths = returns * ~ended, lengths * ~ended


def test_a_reset_without_a_seed_goes_on_to_other_goals():
    env = DialogueVectorEnv("trips", 16)
    first, second = env.reset(seed=0)[0], env.reset()[0]
    assert not np.array_equal(first, second) and np.array_equal(first, env.reset(seed=0)[0])
    with pytest.raises(InputError, match="shape"):
        env.step([0])


def test_maskable_ppo_learns():
    pytest.importorskip("sb3_contrib")
    from stable_baselines3.common.env_checker import check_env as check_for_sb3

    check_for_sb3(DialogueEnv("cafes"))
    before, after = runpy.run_path(EXAMPLES / "maskable_ppo.py")["main"](turns=80_000)
    assert before < 0.1 and after > 0.5
