"""Playing many dialogues, on several threads where both sides are compiled."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue

from duologue.engine.arena import Arena
from duologue.engine.conditions import Conditions
from duologue.engine.played import Played
from duologue.engine.players import CompiledPlayer, Player, in_words

_CHUNK = 16384
_ROWS_IN_WORDS = 256
_RECORDED_TURNS = 1 << 15
"""How many turns one thread's logs have room for."""


class Runner:
    """Making one loads all that it needs, so that playing can be timed alone."""

    def __init__(
        self,
        conditions: Conditions,
        user: Player,
        system: Player,
        n: int,
        threads: int,
        record: bool,
        start: int = 0,
    ) -> None:
        wishes = [
            each.batch_size for each in (user, system) if not isinstance(each, CompiledPlayer)
        ]
        if conditions.channel and not wishes:
            wishes = [_ROWS_IN_WORDS]
        self._start, self._n, self._threads = start, n, 1 if wishes else threads
        self._streams = in_words(user, system)  # such a player may keep a row waiting
        # Equal chunks, a whole number of them a thread, let the threads finish together.
        logs = _RECORDED_TURNS // conditions.codec.catalog.domain.max_turns
        rounds = -(-n // (self._threads * (logs if record else _CHUNK)))
        self._chunk = -(-n // (rounds * self._threads))
        if wishes:  # a network must see the same batches whether or not they are recorded
            self._chunk = min(n, 4 * max(wishes), 2 * logs)
        if self._streams:
            self._chunk = min(n, 2 * logs)
        rows = min(max(wishes, default=1), self._chunk)
        self._idle: SimpleQueue[Arena] = SimpleQueue()
        for _ in range(self._threads):
            self._idle.put(
                Arena(conditions, user, system, rows=rows, capacity=self._chunk, record=record)
            )

    def part(self, index: int) -> Iterator[Played]:
        """One of the runs that are played apart, if there are so many. Each has a fresh codec."""
        start = self._start + index * (_CHUNK if self._streams else self._chunk)
        if start < self._n and self._streams:
            arena = self._idle.get()
            self._idle.put(arena)  # it has but one thread
            yield from arena.stream(start, min(start + _CHUNK, self._n))
        elif start < self._n:
            yield self._play(start)

    def __iter__(self) -> Iterator[Played]:
        """Dialogues `start` to n - 1 in order, a chunk at a time."""
        if self._streams:
            for index, _ in enumerate(range(self._start, self._n, _CHUNK)):
                yield from self.part(index)
            return
        starts = range(self._start, self._n, self._chunk)
        if self._threads == 1:
            yield from map(self._play, starts)
            return
        pool = ThreadPoolExecutor(self._threads)
        ahead: deque[Future[Played]] = deque()
        try:
            for start in starts:
                ahead.append(pool.submit(self._play, start))
                if len(ahead) > 2 * self._threads:
                    yield ahead.popleft().result()
            while ahead:
                yield ahead.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)

    def _play(self, start: int) -> Played:
        arena = self._idle.get()
        try:
            return arena.play(start, min(start + self._chunk, self._n))
        finally:
            self._idle.put(arena)
