import shutil
from functools import partial

import pytest

import duologue


@pytest.fixture(scope="session")
def train():
    return partial(duologue.train, threads=1)


@pytest.fixture(scope="session")
def ppo(train, tmp_path_factory):
    """A finished run on the built-in trip planner."""
    return train("ppo", "trips", tmp_path_factory.mktemp("runs") / "ppo", turns=350_000)


@pytest.fixture(scope="session")
def logged(tmp_path_factory):
    """A copy of a built-in domain, with logs of a user who says one thing a turn."""
    folder = tmp_path_factory.mktemp("logged") / "trips"
    shutil.copytree(duologue.load_domain("trips").folder, folder)
    user = "agenda:terse,change_mind=0,alternatives=0"
    duologue.simulate(folder, user, "rule", 300, save=folder / "dialogues" / "train.jsonl")
    return folder
