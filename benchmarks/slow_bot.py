"""How near a run comes to the ideal rate, with a bot that takes 200 ms and 64 dialogues at once.

python benchmarks/slow_bot.py [DIALOGUES]
"""

import asyncio
import json
import multiprocessing
import re
import socket
import sys
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "examples" / "bots"))

DELAY, AT_ONCE = 0.2, 64


async def serve(listener):
    """Far lighter than a web framework, so that it is the client that is measured."""
    from cafe_bot import CafeBot

    bots = defaultdict(CafeBot)

    async def converse(reader, writer):
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while head := await reader.readuntil(b"\r\n\r\n"):
                due = time.monotonic() + DELAY
                size = int(re.search(rb"(?i)content-length: (\d+)", head)[1])
                request = json.loads(await reader.readexactly(size))
                body = json.dumps({"text": bots[request["session"]].reply(request["text"])})
                await asyncio.sleep(due - time.monotonic())
                writer.write(
                    f"HTTP/1.1 200 OK\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
                )
        writer.close()

    await (await asyncio.start_server(converse, sock=listener, backlog=256)).serve_forever()


def run_server(listener):
    asyncio.run(serve(listener))


if __name__ == "__main__":
    listener = socket.create_server(("127.0.0.1", 0))
    multiprocessing.Process(target=run_server, args=[listener], daemon=True).start()
    import duologue

    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    duologue.simulate("cafes", system=url, n=AT_ONCE)  # loads the kernels
    started = time.process_time()
    result = duologue.simulate("cafes", system=url, n=int(sys.argv[1]) if sys.argv[1:] else 2000)
    cost = (time.process_time() - started) / result.turns
    print(f"{result.turns_per_second * DELAY / AT_ONCE:.1%} of the ideal rate")
    print(f"{result.turns_per_second:.0f} turns/s, {1000 * cost:.2f} ms of CPU a turn")
    print(f"success {result.success:.3f}, median reply {result.bot.latency.median:.3f} s")
