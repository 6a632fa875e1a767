import pytest

import duologue
from duologue.experiments.materials import stand_in


@pytest.fixture(scope="package")
def logged(tmp_path_factory):
    """The cafes, with simulated dialogues in words."""
    return stand_in("cafes", tmp_path_factory.mktemp("logged") / "cafes", withhold=False)


@pytest.fixture(scope="package")
def nlg(tmp_path_factory):
    settings = {"demonstrations": 120, "width": 48, "epochs": 10, "batch": 32, "dropout": 0}
    settings["learning_rate"] = 0.015
    out = tmp_path_factory.mktemp("nlg") / "run"
    return duologue.train("nlg", "cafes", out, turns=10**6, settings=settings, threads=1)
