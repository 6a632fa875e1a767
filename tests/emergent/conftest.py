from functools import partial
from itertools import product

import pytest

import duologue


@pytest.fixture(scope="session")
def train():
    return partial(duologue.train, threads=1)


@pytest.fixture(scope="session")
def plants(tmp_path_factory):
    """A user's table: columns of unequal size, a row twice, and an empty cell."""
    folder = tmp_path_factory.mktemp("plants")
    kinds = product(["sun", "shade"], ["sand", "clay", "chalk"], ["tall", "short", "medium"])
    rows = [*kinds, ("sun", "sand", "tall"), ("", "sand", "tall")]
    lines = [f"Plant {number};{';'.join(row)}" for number, row in enumerate(rows)]
    (folder / "plants.csv").write_text("\n".join(["name;light;soil;height", *lines]))
    duologue.init(folder / "domain", folder / "plants.csv")
    return folder / "domain"
