"""The cafe bot as a web service, in the shape that `http:URL` expects by default.

python examples/bots/serve.py
duologue simulate --domain cafes --system http://127.0.0.1:8765 --report bot.html
"""

import json
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cafe_bot import CafeBot

BOTS = defaultdict(CafeBot)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        bot = BOTS[request["session"]]
        text = bot.reply(request["text"])
        body, bot.effects = json.dumps({"text": text, "effects": bot.effects}).encode(), []
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


class Server(ThreadingHTTPServer):
    request_queue_size = 128


if __name__ == "__main__":
    Server(("127.0.0.1", 8765), Handler).serve_forever()
