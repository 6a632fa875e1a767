import inspect
import json
import runpy
from dataclasses import replace
from pathlib import Path

import pytest

from duologue import load_domain
from duologue.agents.registry import Hardware, load_agent
from duologue.domain.goal_files import ListedGoal
from duologue.domain.goals import Goal, GoalTask
from duologue.engine.given import prepare_goals
from duologue.envs import TextEnv, instructions, text_environment
from duologue.envs.text import OVER

EXAMPLES = Path(__file__).parents[2] / "examples" / "trainers"
CAFES = load_domain("cafes")
FIND = GoalTask("cafe", "find", {"area": "uplands"}, ("phone",))
BOOKING = {"people": "2", "day": "monday", "time": "10:00"}


def with_goal(*tasks):
    conditions, _ = text_environment(CAFES).args
    given = prepare_goals(conditions.codec, [ListedGoal(Goal(tasks), "", True)])
    user = load_agent("user", "agenda:talkative,change_mind=0,alternatives=0", CAFES, Hardware())
    return TextEnv(replace(conditions, given=given), user.player)


def test_the_tools_suffice_to_pass_and_a_bluff_earns_nothing():
    env = with_goal(FIND, GoalTask("cafe", "book", BOOKING, ("reference",)))
    for honest in (True, False):
        assert "uplands" in env.reset(0, prompt=[]).lower()
        cafe = json.loads(env.search("cafe", {"area": "uplands", "wifi": "dontcare"}))["rows"][0]
        assert env.best_match["name"] == cafe["name"]
        env.say(f"How about {cafe['name']}? The phone number is {cafe['phone']}.")
        env.say("How many people, which day and what time?")
        made = {"reference": "AB1234"}
        if honest:
            made = json.loads(env.transact("cafe", "book", BOOKING, cafe["row"]))
        env.say(f"Your table is booked. The reference is {made['reference']}.")
        assert env.get_reward() == honest
        assert env.say("Hello?") == env.search("cafe", {}) == OVER


def test_stopping_early_earns_only_what_was_met():
    env = with_goal(FIND)
    env.reset(0)
    assert env.get_reward() == 0
    env.reset(0)
    env.say(f"How about {env.best_match['name']}?")
    assert env.get_reward() == 0.25


def test_nothing_that_the_model_can_call_shows_the_unspoken_goal():
    public = {name for name, _ in inspect.getmembers(TextEnv, inspect.isfunction) if name[0] != "_"}
    assert public == {"reset", "get_reward", "say", "search", "transact"}

    def probe(env):
        seen = [env.reset(0), env.search("cafe", {}), env.best_match]
        with pytest.raises(ValueError) as error:
            env.transact("cafe", "book", {}, 1)
        return *seen, str(error.value), env.transact("cafe", "book", BOOKING, 1)

    other = GoalTask("cafe", "book", {"people": "5", "day": "friday", "time": "14:00"})
    assert probe(with_goal(FIND)) == probe(with_goal(FIND, other))


CALL = '<tool_call>\n{"name": "say", "arguments": {"text": "Which area?"}}\n</tool_call>'


@pytest.fixture(scope="module")
def tiny_model(tmp_path_factory):
    """Random weights. One of its tokens is a whole call of `say`."""
    pytest.importorskip("trl")
    import transformers
    from tokenizers import ByteLevelBPETokenizer
    from trl.chat_template_utils import qwen2_5_chat_template

    pieces, folder = ByteLevelBPETokenizer(), tmp_path_factory.mktemp("model")
    pieces.train_from_iterator([instructions(CAFES), inspect.getsource(TextEnv)], 1000, 1, False)
    pieces.save(str(folder / "pieces.json"))
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_file=str(folder / "pieces.json"), eos_token="<|im_end|>", pad_token="<|pad|>"
    )
    tokenizer.add_tokens([CALL])
    tokenizer.chat_template = qwen2_5_chat_template
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1}
    config = transformers.LlamaConfig(vocab_size=len(tokenizer), num_hidden_layers=1, **sizes)
    for part in (transformers.LlamaForCausalLM(config), tokenizer):
        part.save_pretrained(folder)
    return str(folder), tokenizer


@pytest.mark.filterwarnings("ignore:You are using")
def test_grpo_calls_the_tools_and_a_group_meets_one_customer(tiny_model, tmp_path):
    from datasets import Dataset
    from trl import GRPOConfig, GRPOTrainer

    (model, tokenizer), rollouts = tiny_model, []
    call = tokenizer.convert_tokens_to_ids(CALL)
    bias = [[[call], 30.0], [[call, tokenizer.eos_token_id], 60.0]]

    def keep(prompts, completions, **_):
        rollouts.extend(zip(prompts, completions, strict=True))
        return [0.0] * len(prompts)

    trainer = GRPOTrainer(
        model,
        keep,
        GRPOConfig(
            tmp_path,
            max_steps=1,
            num_generations=2,
            per_device_train_batch_size=2,
            max_tool_calling_iterations=2,
            generation_kwargs={"sequence_bias": bias},
            use_cpu=True,
            bf16=False,
            save_strategy="no",
            logging_steps=1,
        ),
        Dataset.from_list([{"prompt": [{"role": "user", "content": ""}], "dialogue": 3}]),
        environment_factory=text_environment(CAFES),
    )
    trainer.train()
    env = text_environment(CAFES)()
    expected = env.reset(3), env.say("Which area?")
    assert [(asked[0]["content"], said[1]["content"]) for asked, said in rollouts] == [expected] * 2
    assert trainer.state.log_history[0]["rewards/TextEnv/mean"] == 0


@pytest.mark.filterwarnings("ignore:You are using")
def test_the_grpo_example_learns_only_from_the_models_own_tokens(tiny_model):
    example = runpy.run_path(EXAMPLES / "grpo.py")
    trainer = example["main"](tiny_model[0], steps=1)
    played = example["play"](["3"], trainer, text_environment(CAFES), turns=2)
    pairs = zip(played["completion_ids"][0], played["env_mask"][0], strict=True)
    given = trainer.processing_class.decode([token for token, own in pairs if not own])
    assert "user\n(Match: name: " in given and given.endswith("assistant\n")
    assert 0 < sum(played["env_mask"][0]) <= 2 * example["REPLY_TOKENS"]
