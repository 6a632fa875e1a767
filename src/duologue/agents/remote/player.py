"""A bot in the system's seat, with many conversations open at once."""

import logging
from collections.abc import Container
from dataclasses import dataclass, field
from functools import partial
from math import inf
from queue import Empty, SimpleQueue
from time import monotonic
from typing import Any
from weakref import finalize

from duologue.agents.plain import SystemTurn, record_call
from duologue.agents.remote.bookings import Bookings
from duologue.agents.remote.buttons import choose_button, spelt_out, titled
from duologue.agents.remote.conversation import (
    Bot,
    BotError,
    Button,
    NoAnswerError,
    Reply,
    too_slow,
)
from duologue.agents.remote.lines import Errand, Line, News
from duologue.domain.acts import Intent
from duologue.domain.schema import Domain
from duologue.engine.players import Side
from duologue.engine.records import Ints
from duologue.errors import InputError, UnreachableError

MAX_UNANSWERED = 8
"""A bot is unreachable once this many turns, all sent since its last reply, have got none."""
_POLL_SECONDS = 0.1
_NEWS_AT_ONCE = 8
"""Replies that are taken together are answered together, and so go on queueing for each other."""


@dataclass(eq=False)
class _Seat:
    """One dialogue."""

    side: Side
    row: int
    bookings: Bookings
    line: Line = field(init=False)
    sent_at: float | None = None
    """While a reply is awaited."""
    buttons: list[Button] = field(default_factory=list)
    has_hook: bool = False


class BotPlayer:
    """It notes each reply's time and buttons as the dialogue's `meta["replies"]`."""

    in_words = True

    def __init__(self, bot: Bot, domain: Domain) -> None:
        self.bot, self._domain, self.has_backend = bot, domain, bot.uses_tools
        self.wanted: Container[int] | None = None
        """If given, dialogues with other numbers end at once, and the bot hears none of them."""
        self._seats: dict[tuple[Side, int], _Seat] = {}
        self._news: SimpleQueue[tuple[_Seat, News]] = SimpleQueue()
        self._answered_at, self._unanswered = -inf, 0
        self._is_cautioned = not bot.is_remote or bot.uses_tools
        finalize(self, _hang_up, self._seats)

    @property
    def batch_size(self) -> int:
        return self.bot.manners.concurrency

    @batch_size.setter
    def batch_size(self, size: int) -> None:
        self.bot.manners.concurrency = size

    def twin(self) -> "BotPlayer":
        """For another thread, which must not take this one's replies. It gives no caution."""
        twin = BotPlayer(self.bot, self._domain)
        twin._is_cautioned = True
        return twin

    def close(self) -> None:
        _hang_up(self._seats)

    def reset(self, side: Side, rows: Ints) -> None:
        for row in rows.tolist():
            if seat := self._seats.pop((side, row), None):
                seat.line.close()

    def act(self, side: Side, rows: Ints) -> None:
        ended = False
        for row in rows.tolist():
            seat = self._seats.get((side, row))
            if not seat and self.wanted is not None and int(side.numbers[row]) not in self.wanted:
                side.fail(row, "not played")
                ended = True
            elif not seat or seat.sent_at is None:
                self._send(seat or self._open(side, row))
        try:
            self._receive(*self._news.get(timeout=0 if ended else _POLL_SECONDS))
            for _ in range(min(self._news.qsize(), _NEWS_AT_ONCE - 1)):
                self._receive(*self._news.get())
        except Empty:
            pass
        if not self.bot.is_remote:  # a server's requests keep their own time
            self._end_overdue()

    def _open(self, side: Side, row: int) -> _Seat:
        if not self._is_cautioned:
            self._is_cautioned = True
            logging.getLogger("duologue").warning(
                "%s really carries out what its users ask for, so use a test back end.",
                self.bot.name,
            )
        bookings = Bookings(side.codec.catalog, side.context(row).scope)
        seat = self._seats[side, row] = _Seat(side, row, bookings)
        seat.line = Line(self.bot, partial(_post, self._news, seat))
        side.notes(row)["replies"] = []
        return seat

    def _send(self, seat: _Seat) -> None:
        side, row, click = seat.side, seat.row, self.bot.manners.click
        said, text = side.heard(row), side.heard_text(row)
        seat.bookings.hear(said, from_user=True)
        if seat.buttons and click != "never":
            read = partial(side.understand, row, speaker="user")
            typed = titled(seat.buttons, text)
            if button := typed or choose_button(seat.buttons, said, read, eager=click == "eager"):
                text = button.payload
                side.notes(row).get("replies", [{}])[-1]["clicked"] = button.title
        seat.sent_at = monotonic()
        seat.line.send(text)

    def _receive(self, seat: _Seat, news: News) -> None:
        is_awaited = seat.sent_at is not None and self._seats.get((seat.side, seat.row)) is seat
        if isinstance(news, Errand):
            try:
                if not is_awaited:
                    raise BotError("this turn is over")
                news.result.set_result(news.run(SystemTurn(seat.side, seat.row, self._domain)))
            except Exception as error:
                news.result.set_exception(error)
        elif is_awaited and isinstance(news, Reply):
            seat.sent_at, self._answered_at, self._unanswered = None, monotonic(), 0
            try:
                self._say(seat, news)
            except InputError as error:
                seat.side.fail(seat.row, f"{self.bot.name}: {error}")
        elif is_awaited and isinstance(news, Exception):
            self._fail(seat, news)

    def _say(self, seat: _Seat, reply: Reply) -> None:
        side, row, notes = seat.side, seat.row, seat.side.notes(seat.row)
        note: dict[str, Any] = {"seconds": round(reply.seconds, 4)}
        notes.setdefault("replies", []).append(note)
        text, acts, seat.buttons = reply.text, side.understand(row, reply.text), [*reply.buttons]
        if reply.buttons:
            note["buttons"] = [button.title for button in reply.buttons]
            if all(act.intent == Intent.UNCLEAR for act in acts):  # the question is in the buttons
                acts = side.understand(row, text := spelt_out(text, reply.buttons))
        if not self.has_backend:
            seat.bookings.hear(acts, from_user=False)
            seat.has_hook |= reply.effects is not None
            if seat.has_hook:
                calls = [seat.bookings.reported(effect) for effect in reply.effects or ()]
            elif calls := seat.bookings.confirmed(acts):
                notes["unverified"] = True
            for call in calls:
                record_call(side, row, call)
        if self.has_backend or seat.has_hook:
            notes["verified"] = "unverified" not in notes
        side.say_text(row, text)

    def _fail(self, seat: _Seat, error: Exception) -> None:
        is_gone = isinstance(error, UnreachableError)
        if is_gone or isinstance(error, NoAnswerError):
            self._unanswered += (seat.sent_at or 0) > self._answered_at
            if is_gone and (self._answered_at == -inf or self._unanswered >= MAX_UNANSWERED):
                raise error
            if self._unanswered >= MAX_UNANSWERED:
                raise UnreachableError(f"{self.bot.name} is not answering: {error}")
        known = is_gone or isinstance(error, BotError)
        seat.sent_at = None
        seat.side.fail(
            seat.row, str(error) if known else f"{self.bot.name}: {type(error).__name__}"
        )

    def _end_overdue(self) -> None:
        timeout, now = self.bot.manners.timeout, monotonic()
        for seat in self._seats.values() if self._news.empty() else ():
            if seat.sent_at is not None and now - seat.sent_at > timeout:
                self._fail(seat, too_slow(timeout))


def _post(queue: SimpleQueue[tuple[_Seat, News]], seat: _Seat, news: News) -> None:
    queue.put((seat, news))


def _hang_up(seats: dict[tuple[Side, int], _Seat]) -> None:
    while seats:
        seats.popitem()[1].line.close()
