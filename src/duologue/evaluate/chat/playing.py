"""An agent's conversations with itself."""

from collections.abc import Callable

from duologue.agents.chat import ChatAgent
from duologue.agents.chat.conversations import Talks
from duologue.agents.chat.outside import BotChat


def converse(
    agent: ChatAgent, starts: Talks, replies: int, progress: Callable[[float], None] | None = None
) -> Talks:
    """Each start with so many more replies, and the agent in both seats."""
    bot = agent if isinstance(agent, BotChat) else None
    at_once, finished = max(bot.at_once // 2 if bot else len(starts), 1), list[list[str]]()
    for first in range(0, len(starts), at_once):
        chats = starts[first : first + at_once]
        try:
            for done in range(1, replies + 1):
                chats = [
                    [*chat, text] for chat, text in zip(chats, agent.reply(chats), strict=True)
                ]
                if progress:
                    progress((first + len(chats) * done / replies) / len(starts))
        finally:
            if bot:
                bot.close()
        finished += chats
    if bot and starts and not bot.has_answered:
        raise bot.given_up()
    return finished
