"""Chat messages with tool calls. The tools are an `openai:` system's, so a tuned model is one."""

import json
from collections.abc import Iterator
from typing import Any

import msgspec

from duologue.agents.remote.tools import (
    MOST_MATCHES,
    ROWS_SHOWN,
    Toolbox,
    call_result,
    search_result,
)
from duologue.domain.dialogues import Dialogue
from duologue.engine.catalog import Catalog
from duologue.generation.formats import Render
from duologue.generation.formats.frames import searches, states


def chat_lines(catalog: Catalog) -> Render:
    toolbox = Toolbox(catalog.domain)
    tools = {"tools": msgspec.Raw(msgspec.json.encode(toolbox.schemas))} if toolbox.schemas else {}

    def render(dialogue: Dialogue) -> bytes:
        return msgspec.json.encode({"messages": _messages(catalog, toolbox, dialogue), **tools})

    return render


def _messages(catalog: Catalog, toolbox: Toolbox, dialogue: Dialogue) -> list[dict[str, Any]]:
    messages: list[dict[str, Any]] = [{"role": "system", "content": toolbox.instructions}]
    shown: dict[str, tuple[dict[str, str], list[int]]] = {}
    for turn, state in zip(dialogue.turns, states(dialogue), strict=True):
        if turn.user.text:
            messages.append({"role": "user", "content": turn.user.garbled or turn.user.text})
        for service, constraints, rows in searches(catalog, dialogue, turn, state, MOST_MATCHES):
            asked, seen = shown.get(service.name, (None, []))
            if service.table and (asked != constraints or (rows and rows[0] not in seen)):
                shown[service.name] = constraints, rows[:ROWS_SHOWN]
                found = {row: service.table.row(row) for row in rows[:ROWS_SHOWN]}
                name, result = toolbox.names[service.name, ""], search_result(len(rows), found)
                messages += _use(len(messages), name, constraints, result)
        for call in turn.calls:
            name = toolbox.names[call.service, call.task]
            messages += _use(len(messages), name, toolbox.arguments(call), call_result(call))
        messages.append({"role": "assistant", "content": turn.system.text})
    return [each for each in messages if each["content"] or "tool_calls" in each]


def _use(number: int, name: str, arguments: object, result: object) -> Iterator[dict[str, Any]]:
    id, function = (
        f"call{number:05}",
        {"name": name, "arguments": json.dumps(arguments, ensure_ascii=False)},
    )
    call = {"id": id, "type": "function", "function": function}
    yield {"role": "assistant", "content": "", "tool_calls": [call]}
    yield {"role": "tool", "tool_call_id": id, "content": json.dumps(result, ensure_ascii=False)}
