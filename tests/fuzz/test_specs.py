"""What is typed after --user, --system, --reward and --set. Nothing here is played or called."""

import pytest

from duologue.agents.registry import load_agent
from duologue.agents.settings import split_pairs, with_changes
from duologue.domain.load import load_domain
from duologue.language.models import parse_endpoint
from duologue.learn.ppo import PPO
from duologue.learn.rewards.specs import read_spec
from duologue.runs.hardware import Hardware


def typed(damage, *texts):
    """Short enough for a file's name, and with no zero byte, which a command line cannot hold."""
    return (
        damage.bytes(damage.random.choice(texts))[:80].replace(b"\0", b"").decode(errors="replace")
    )


@pytest.mark.parametrize(
    ("role", "specs"),
    [("user", ["agenda:terse,patience=3", "agents.py:Mine"]), ("system", ["flawed:crowded=yes"])],
)
def test_a_damaged_agent(fuzz, role, specs):
    cafes = load_domain("cafes")

    @fuzz(50)
    def load(damage):
        load_agent(role, typed(damage, *specs), cafes, Hardware())


def test_a_damaged_setting(fuzz):
    @fuzz(50)
    def change(damage):
        pair = typed(damage, *(f"{key}={value}" for key, value in vars(PPO.defaults).items()))
        assert type(with_changes(PPO.defaults, split_pairs([pair]), "ppo")) is type(PPO.defaults)


def test_a_damaged_reward(fuzz):
    @fuzz(50)
    def read(damage):
        assert read_spec(
            typed(damage, "judge:weight=0.5", "gdpl:a.jsonl,weight=1", "a.py:f")
        ).target


def test_a_damaged_endpoint(fuzz):
    @fuzz(50)
    def parse(damage):
        assert parse_endpoint(typed(damage, "openai:small@http://localhost:8000/v1#KEY")).model
