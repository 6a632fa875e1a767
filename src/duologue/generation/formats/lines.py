"""The formats that are one file of lines: ours, and dialog bAbI."""

import re
from collections.abc import Iterator

import msgspec

from duologue.domain.dialogues import Dialogue
from duologue.domain.values import tidy
from duologue.engine.catalog import Catalog
from duologue.generation.formats import Render
from duologue.generation.formats.frames import known_cells, searches, states

SILENCE = "<SILENCE>"
_BABI_RESULTS = 3


def own_lines(_: Catalog) -> Render:
    return msgspec.json.Encoder().encode


def babi_lines(catalog: Catalog) -> Render:
    def render(dialogue: Dialogue) -> bytes:
        lines = enumerate(_exchanges(catalog, dialogue), 1)
        return "".join(f"{number} {line}\n" for number, line in lines).encode()

    return render


def _exchanges(catalog: Catalog, dialogue: Dialogue) -> Iterator[str]:
    """A call is a reply of its own, and its results are lines with no tab."""
    facts = iter(dialogue.meta.get("facts", ()))  # those of a dialogue imported from this format
    for turn, state in zip(dialogue.turns, states(dialogue), strict=True):
        yield from next(facts, ())
        user = tidy(turn.user.text) or SILENCE
        for service, constraints, rows in searches(catalog, dialogue, turn, state, _BABI_RESULTS):
            yield f"{user}\t{_api_call(service.name, constraints)}"
            for row in rows:
                cells = known_cells(service, row)
                yield from _facts(
                    cells.pop(service.name_slot or "", f"{service.name} {row}"), cells
                )
            user = SILENCE
        for call in turn.calls:
            name = f"{call.service} {call.task}"
            yield f"{user}\t{_api_call(name, call.values)}"
            yield from _facts(name, {"status": "done" if call.ok else "failed"} | call.outputs)
            user = SILENCE
        yield f"{user}\t{tidy(turn.system.text) or SILENCE}"
    yield from next(facts, ())


def _word(text: str) -> str:
    return re.sub(r"\s+", "_", text.strip())


def _api_call(name: str, values: dict[str, str]) -> str:
    return " ".join(["api_call", _word(name), *(_word(values[slot]) for slot in sorted(values))])


def _facts(subject: str, cells: dict[str, str]) -> Iterator[str]:
    return (f"{_word(subject)} R_{_word(slot)} {_word(cell)}" for slot, cell in cells.items())
