import json
import shlex
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, NamedTuple

import pytest

from duologue.agents.remote import transport
from duologue.cli.running import run

EXAMPLES = Path(__file__).parents[2] / "examples" / "bots"


class Request(NamedTuple):
    path: str
    headers: Any
    body: Any


@pytest.fixture(autouse=True)
def surroundings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "DUOLOGUE_BOT_TOKEN", "FORCE_COLOR"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The pauses between tries, which are noted and not sat out."""
    noted = []
    monkeypatch.setattr(transport, "sleep", noted.append)
    return noted


@pytest.fixture(scope="session")
def bots():
    """The example bots."""
    sys.path.append(str(EXAMPLES))
    import faulty_bots

    return faulty_bots


@pytest.fixture
def serve():
    """Starts a server. `answer(request)` gives a body, or a status, a body and headers."""
    servers = []

    def start(answer):
        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                raw = self.rfile.read(int(self.headers["Content-Length"] or 0))
                server.requests.append(
                    request := Request(self.path, self.headers, json.loads(raw or "0"))
                )
                given = answer(request)
                status, body, headers = given if isinstance(given, tuple) else (200, given, {})
                content = body if isinstance(body, bytes) else json.dumps(body).encode()
                self.send_response(status)
                for name, value in {"Content-Length": len(content), **headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(content)

            def do_GET(self):
                self.do_POST()

            def log_message(self, *_):
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 128

            def handle_error(self, *_):
                pass  # a client that has timed out is gone

        servers.append(server := Server(("127.0.0.1", 0), Handler))
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def cafe(bots):
    """Gives the example bot's text and new effects for a session's words."""
    sessions = {}

    def reply(session, text):
        bot = sessions.setdefault(session, bots.CafeBot())
        said = bot.reply(text)
        effects, bot.effects = bot.effects, []
        return said, effects

    return reply


@pytest.fixture
def command(capfd):
    """Runs `duologue simulate` on the cafes, and gives its status, output and messages."""
    return lambda line: (run(shlex.split(f"simulate --domain cafes {line}")), *capfd.readouterr())
