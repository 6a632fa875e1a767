import pytest

import duologue


@pytest.fixture(scope="package")
def trips(tmp_path_factory):
    """A file of generated dialogues."""
    file = tmp_path_factory.mktemp("generated") / "trips.jsonl"
    duologue.generate("trips", file, 60)
    return file


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
