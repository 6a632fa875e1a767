from dataclasses import replace

import numpy as np
import pytest
from pettingzoo.test import api_test, seed_test

from duologue import InputError, load_domain
from duologue.agents.users import tokens as t
from duologue.engine import features, moves
from duologue.envs import DialogueGame


@pytest.fixture(scope="module")
def env():
    return DialogueGame("cafes")


def sensible_user(seen):
    flags = seen["observation"].T.astype(bool)
    current, stated = flags[t.CURRENT], flags[t.ALL_STATED]
    says = flags[t.TO_STATE] | flags[t.IS_TASK] & (~flags[t.BEGUN] | ~flags[t.SERVED])
    return np.select([current & says, current & stated & flags[t.TO_ASK]], [t.GOAL, t.ASK])


def requests(seen):
    slots = seen["observation"][features.DIALOGUE_FEATURES :].reshape(-1, features.SLOT_FEATURES)
    return slots[:, features.REQUESTED] > 0


def sensible_system(seen):
    wishes = moves.TRANSACT, moves.MAKE_OFFER, moves.REFUSE
    main = next((move for move in wishes if seen["action_mask"][0][move]), moves.NO_MOVE)
    return [main, *requests(seen) * moves.INFORM_MOVE]


def play(env, seed, **players):
    """The rewards that each side was told, and the verdict."""
    env.reset(seed=seed)
    told = {"user": [], "system": []}
    for agent in env.agent_iter():
        seen, reward, terminated, truncated, info = env.last()
        assert not truncated and env.state_space.contains(env.state())
        told[agent].append(reward)
        env.step(None if terminated else players[agent](seen))
    return told, info


@pytest.mark.filterwarnings("ignore::UserWarning:pettingzoo")
@pytest.mark.parametrize("domain", ["cafes", "trips"])
def test_it_passes_pettingzoos_checks(domain):
    api_test(DialogueGame(domain, noise=0.2), num_cycles=50)
    seed_test(lambda: DialogueGame(domain, noise=0.2))


def test_a_sensible_pair_gets_its_role_rewards_and_the_shared_one(env):
    for seed in range(10):
        told, info = play(env, seed, user=sensible_user, system=sensible_system)
        assert info == {"outcome": "pass", "cause": ""}
        for rewards in told.values():
            assert rewards == [0, *[-1] * (len(rewards) - 2), -1 + 80 + 20]


@pytest.mark.parametrize("option", [0, -1, 99])
def test_an_unknown_option_is_silence_and_costs_only_its_own_side(env, option):
    action = np.full(env.action_space("system").shape, option)
    told, info = play(env, 0, user=sensible_user, system=lambda _: action)
    assert info["outcome"] == "fail"
    assert (told["user"][1], told["system"][1]) == (-1, -1 - 5)
    assert told["system"][-1] == -1 - 5 - requests(env.observe("system")).sum() - 40 - 5


def test_actions_that_ignore_the_masks_do_not_raise(env):
    players = {
        agent: lambda _, a=agent: env.action_space(a).sample() for agent in env.possible_agents
    }
    for seed in range(10):
        assert play(env, seed, **players)[1]["outcome"]
    env.reset()
    with pytest.raises(InputError, match="128 integers"):
        env.step(3)


def test_the_turn_limit_terminates_as_a_failure():
    domain = replace(load_domain("trips"), max_turns=1)
    told, info = play(DialogueGame(domain), 0, user=sensible_user, system=sensible_system)
    assert (len(told["user"]), info["cause"]) == (2, "turn_limit")


def test_the_system_sees_nothing_of_the_unspoken_goal(env):
    wants_a_cafe = np.zeros(t.MAX_TOKENS, int)
    wants_a_cafe[0] = t.GOAL
    states, seen = set(), set()
    for seed in range(20):
        env.reset(seed=seed)
        states.add(env.state().tobytes())
        env.step(wants_a_cafe)
        view = env.observe("system")
        seen.add((view["observation"].tobytes(), np.concatenate(view["action_mask"]).tobytes()))
    assert len(states) > 10 and len(seen) == 1


def test_a_reset_without_a_seed_goes_on_to_another_goal(env):
    def goal(seed):
        env.reset(seed=seed)
        return env.observe("user")["observation"].tobytes()

    first = [goal(seed) for seed in (3, None, None)]
    assert len(set(first)) == 3 and first == [goal(seed) for seed in (3, None, None)]
