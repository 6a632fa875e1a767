import json
import tomllib
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "extension"


@pytest.fixture(autouse=True)
def installed(monkeypatch, tmp_path):
    """The example package, as pip would record it."""
    groups = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]["entry-points"]
    groups["duologue.systems"]["broken"] = "duologue_extension:Missing"
    (record := tmp_path / "duologue_extension-1.0.dist-info").mkdir()
    (record / "METADATA").write_text("Name: duologue-extension\nVersion: 1.0\n")
    sections = (
        f"[{group}]\n" + "".join(f"{name} = {target}\n" for name, target in entries.items())
        for group, entries in groups.items()
    )
    (record / "entry_points.txt").write_text("".join(sections))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.syspath_prepend(EXAMPLE)


def test_an_outside_importer_user_and_system_work_together(duologue):
    shelves = ["toys", "books", "tools"]
    Path("wishlist.txt").write_text("".join(f"Thing {n} = {shelves[n % 3]}\n" for n in range(12)))
    assert duologue("import wishlist wishlist.txt --out shop").status == 0
    result = json.loads(duologue("simulate --domain shop --user blunt --system finder --json").out)
    assert result["success"] > 0.8 and result["system_version"] == "duologue-extension 1.0"
    assert "from duologue-extension 1.0" in duologue("list").out


def test_an_outside_reward_is_paid(duologue):
    assert duologue("train ppo --domain cafes --reward brief --turns 9000 --out run").status == 0
    last = json.loads(Path("run/metrics.jsonl").read_text().splitlines()[-1])
    assert last["rewards"]["brief"] < 0


def test_a_broken_one_names_its_package(duologue):
    status, _, err = duologue("simulate --domain cafes --system broken")
    assert status == 2 and "from duologue-extension 1.0, does not load" in err
