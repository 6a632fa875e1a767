import os
import shutil
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """Gives a path in the public data beside the repository, or skips the test."""

    def find(name):
        if not (SHARED / name).exists():
            pytest.skip(f"needs ../shared/{name}, which is not part of the repository")
        return SHARED / name

    return find


@pytest.fixture(scope="session")
def multiwoz(shared, tmp_path_factory):
    """The domain folder imported from the real corpus."""
    from duologue.corpora import import_corpus

    folder = tmp_path_factory.mktemp("imported") / "multiwoz"
    import_corpus("multiwoz", shared("corpora/multiwoz"), folder)
    return folder


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if not program:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("needs Chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)
