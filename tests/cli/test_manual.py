"""The commands in `docs/commands.md`, run as they are written."""

import re
from pathlib import Path

import pytest

from duologue.cli.commands import app

PAGES = {
    page.stem: page.read_text(encoding="utf-8").replace("\\\n", "")
    for page in (Path(__file__).parents[2] / "docs").glob("*.md")
}
MANUAL = "\n".join(PAGES.values())
LINES = re.findall(r"^duologue (.+)", PAGES["commands"], re.MULTILINE)
COMMANDS = [name for name in app if not name.startswith("-")]


def test_the_examples_run_in_order(duologue):
    for line in LINES:
        if not line.startswith("import"):
            status, out, err = duologue(line)
            assert status == 0 and out, f"{line}\n{err}"


def test_the_import_example_runs(duologue, shared):
    Path("downloads").symlink_to(shared("corpora"))
    for line in LINES:
        if line.startswith("import"):
            status, out, err = duologue(line)
            assert status == 0 and out.startswith("Imported"), f"{line}\n{err}"


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_an_example_and_every_option_a_mention(duologue, command):
    assert re.search(f"^duologue {command}\\b", MANUAL, re.MULTILINE)
    options = set(re.findall(r"--[a-z-]+", duologue(f"{command} --help").out))
    assert "--json" in options
    assert options <= set(re.findall(r"--[a-z-]+", MANUAL))
