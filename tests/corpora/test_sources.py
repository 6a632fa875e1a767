import json
import re
import socket
from functools import partial
from hashlib import sha256
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import pytest

from duologue.corpora import FORMATS, import_corpus
from duologue.corpora.download import Download
from duologue.corpora.sources import SOURCES, Source
from duologue.errors import InputError

ACT = {"intent": "inform", "domain": "pizza", "slot": "size", "value": "large"}
TURN = {"speaker": "user", "utterance": "A large one", "dialogue_acts": {"categorical": [ACT]}}
RECORD = {"dataset": "pizza", "data_split": "train", "dialogue_id": "p1", "turns": [TURN]}
CORPUS = json.dumps([RECORD]).encode()


@pytest.fixture
def served(tmp_path, monkeypatch):
    """Serves a corpus on loopback. Gives a function that pins it, and the paths asked for."""
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

        def log_message(self, *_):
            pass

    (tmp_path / "site").mkdir()
    (tmp_path / "site/dialogues.json").write_bytes(CORPUS)
    server = HTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path / "site"))
    Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setenv("DUOLOGUE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def pin(name="dialogues.json", content=CORPUS, port=server.server_port, **more):
        files = {name: sha256(content).hexdigest()}
        source = Source("the makers' page", base=f"http://127.0.0.1:{port}/", files=files, **more)
        monkeypatch.setitem(SOURCES, "camrest", source)

    pin()
    yield pin, asked
    server.shutdown()
    server.server_close()


def cached(tmp_path):
    return [file for file in (tmp_path / "cache").rglob("*") if file.is_file()]


def test_a_corpus_is_downloaded_once_and_again_if_its_copy_changes(served, tmp_path):
    _, asked = served
    assert import_corpus("camrest", None, tmp_path / "a").dialogues == {"train": 1}
    import_corpus("camrest", None, tmp_path / "b")
    assert asked == ["/dialogues.json"]
    cached(tmp_path)[0].write_text("[]")
    assert import_corpus("camrest", None, tmp_path / "c").dialogues == {"train": 1}
    assert len(asked) == 2


def test_nothing_is_downloaded_for_a_path_or_for_an_output_that_is_taken(served, tmp_path):
    import_corpus("camrest", tmp_path / "site", tmp_path / "out")
    with pytest.raises(InputError, match="not empty"):
        import_corpus("camrest", None, tmp_path / "out")
    assert served[1] == []


def test_a_part_with_no_pin_is_named(served, tmp_path):
    served[0](lacks="more.json")
    (skip,) = import_corpus("camrest", None, tmp_path / "out").skipped
    assert skip.file.endswith("/more.json")
    assert "the makers' page" in skip.reason


@pytest.mark.parametrize(
    ("pin", "cause"),
    [({"content": b"other"}, "SHA-256 differs"), ({"name": "gone.json"}, "answered 404")],
)
def test_a_failed_download_gives_one_line_and_leaves_nothing(served, tmp_path, pin, cause):
    served[0](**pin)
    with pytest.raises(InputError, match=f"^[^\n]*{cause}[^\n]*the makers' page[^\n]*$"):
        import_corpus("camrest", None, tmp_path / "out")
    assert not cached(tmp_path)
    assert not (tmp_path / "out").exists()


def test_a_server_that_is_down_is_named(served, tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        served[0](port=deaf.getsockname()[1])
        with pytest.raises(InputError, match=r"cannot download .* could not be reached"):
            import_corpus("camrest", None, tmp_path / "out")


@pytest.mark.parametrize("format", ["dstc2", "sgd", "unified"])
def test_a_corpus_with_no_pin_says_where_to_get_it(format, tmp_path):
    assert not SOURCES[format].files
    with pytest.raises(InputError, match=r"download .* from https://github.com/.* give its path"):
        import_corpus(format, None, tmp_path / "out")


def test_every_format_has_a_source_and_every_pin_a_commit():
    assert SOURCES.keys() == FORMATS.keys()
    assert all(re.search("/[0-9a-f]{40}/", s.base) for s in SOURCES.values() if s.files)


@pytest.mark.parametrize("format", ["camrest", "woz", "kvret", "m2m", "multiwoz"])
def test_pins_are_the_hashes_of_the_published_files(shared, format):
    folder = shared(f"corpora/{format}" if format.startswith("m") else f"corpora/unified/{format}")
    for name, digest in SOURCES[format].files.items():
        path = folder / name
        content = path.read_bytes() if path.exists() else Download(folder).glob(name)[name].read()
        assert sha256(content).hexdigest() == digest
