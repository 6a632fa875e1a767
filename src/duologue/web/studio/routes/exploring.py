"""From runs and heat maps down to one turn of one dialogue."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import FastAPI, Query
from msgspec.structs import asdict
from pydantic import BaseModel, Field
from starlette.responses import Response

from duologue.domain.dialogues import Dialogue
from duologue.domain.index import Kind, Numbers
from duologue.domain.jsonl import write_dialogues
from duologue.evaluate.report.charts import compared_charts
from duologue.web.studio.exports import Row, write_rows
from duologue.web.studio.inspection import inspected
from duologue.web.studio.library import Cell, File, SavedRun
from duologue.web.studio.pages import download, found, page
from duologue.web.studio.workshop import Workshop

PAGE, MAX_COMPARED = 20, 8
_SEARCH_SECONDS = 0.4


class Filter(BaseModel):
    user: str = ""
    system: str = ""
    outcome: str = ""
    cause: str = ""
    service: str = ""
    q: Annotated[str, Field(max_length=200)] = ""
    start: Annotated[int, Field(ge=0, lt=1 << 48)] = 0

    def admits(self, kind: Kind) -> bool:
        origin, fate = kind
        given = (self.user, self.system, self.outcome, self.cause)
        actual = (origin.user, origin.system, fate.outcome, fate.cause)
        is_about = not self.service or self.service in (fate.service, *fate.goal_services)
        return is_about and all(a in ("", b) for a, b in zip(given, actual, strict=True))

    def shows(self, cell: Cell) -> bool:
        return self.user in ("", cell.user) and self.system in ("", cell.system)


Filters = Annotated[Filter, Query()]


def add_routes(app: FastAPI, shop: Workshop) -> None:
    library = shop.library

    @app.get("/")
    def home() -> Response:
        maps = _heat_maps(library.cells())
        maps = {key: cells for key, cells in maps.items() if len(cells) > 1} or maps
        facts = {"runs": library.runs(), "files": library.files(0), "maps": maps}
        return page("explore/home", folder=library.root.name, **facts)

    @app.get("/runs/{id}")
    def run(id: str) -> Response:
        shown = found(library.run(id))
        cells = [x for x in library.cells() if shown.name in map(_as_found, (x.user, x.system))]
        return page("explore/run", run=shown, maps=_heat_maps(cells))

    @app.get("/compare")
    def compare(run: Annotated[list[str], Query()] = []) -> Response:  # noqa: B006
        runs = [found(library.run(id)) for id in list(dict.fromkeys(run))[:MAX_COMPARED]]
        names = {each.name for each in runs}
        cells = [x for x in library.cells() if names & {*map(_as_found, (x.user, x.system))}]
        facts = {"charts": compared_charts([x.curve for x in runs]), "maps": _heat_maps(cells)}
        return page(
            "explore/compare", runs=runs, most=MAX_COMPARED, differences=_differences(runs), **facts
        )

    @app.get("/files/{id}")
    def listing(id: str, asked: Filters) -> Response:
        file = found(library.file(id))
        index, text = file.index, asked.q.strip()
        numbers, kinds = index.select(asked.admits), index.totals()
        place = int(np.searchsorted(numbers, asked.start))
        rows, following = index.search(numbers[place:], text, PAGE, _SEARCH_SECONDS)
        if text and not asked.start:
            rows = dict(index.take(index.with_id(text)[:PAGE].tolist())) | rows
        cells = [cell for cell in file.cells() if asked.shows(cell)]
        return page(
            "explore/file",
            file=file,
            asked=asked.model_dump(),
            cells=cells,
            maps=_heat_maps(cells),
            options=_options(list(kinds)),
            rows=rows,
            matches=len(numbers),
            previous=int(numbers[max(place - PAGE, 0)]) if place and not text else None,
            following=following,
            searched=place if following is None else int(np.searchsorted(numbers, following)),
        )

    @app.get("/files/{id}/dialogues.{kind}")
    def export(id: str, kind: Literal["csv", "jsonl"], asked: Filters) -> Response:
        file = found(library.file(id))
        every = _matching(file, file.index.advance().select(asked.admits), asked.q.strip())
        if kind == "csv":
            return download("dialogues.csv", lambda path: write_rows(path, map(_row, every)))
        return download("dialogues.jsonl", lambda path: write_dialogues(path, every))

    @app.get("/files/{id}/{number}")
    def dialogue(id: str, number: int, asked: Filters) -> Response:
        file = found(library.file(id))
        if number >= len(file.index) and not file.index.done:
            return page("explore/waiting", file=file, number=number)
        ((_, shown),) = file.index.take([found(number if 0 <= number < len(file.index) else None)])
        numbers = file.index.select(asked.admits)
        before, after = numbers[numbers < number][-1:], numbers[numbers > number][:1]
        return page(
            "explore/dialogue",
            file=file,
            asked=asked.model_dump(exclude={"start"}),
            neighbours={"previous": before.tolist(), "next": after.tolist()},
            **inspected(shop, shown, (file.id, file.changed, number)),
        )


def _as_found(name: str) -> str:
    return name.replace("\\", "/").removeprefix("./")


def _heat_maps(cells: list[Cell]) -> dict[tuple[str, str], list[Cell]]:
    """By domain and conditions, the fullest first."""
    maps = defaultdict(list)
    for cell in cells:
        maps[cell.domain, cell.conditions].append(cell)
    return dict(sorted(maps.items(), key=lambda each: -len(each[1])))


def _differences(runs: list[SavedRun]) -> dict[str, list[str]]:
    """Each run's value of every setting that those who have it do not all share."""
    facts = [asdict(run.config) | run.config.settings | asdict(run.progress) for run in runs]
    hidden = ("settings", "versions", "domain_digest")
    names = dict.fromkeys(name for each in facts for name in each if name not in hidden)
    differing = (x for x in names if len({repr(each[x]) for each in facts if x in each}) > 1)
    return {name: [_shown(each.get(name)) for each in facts] for name in differing}


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return f"{value:.4g}" if isinstance(value, float) else "" if value is None else str(value)


def _options(kinds: list[Kind]) -> dict[str, list[str]]:
    values: dict[str, set[str]] = {
        "user": {origin.user for origin, _ in kinds},
        "system": {origin.system for origin, _ in kinds},
        "outcome": {fate.outcome for _, fate in kinds},
        "cause": {fate.cause for _, fate in kinds},
        "service": {name for _, fate in kinds for name in fate.goal_services},
    }
    return {name: sorted(each - {""}) for name, each in values.items() if len(each) > 1}


def _matching(file: File, numbers: Numbers, text: str) -> Iterator[Dialogue]:
    start: int | None = 0
    while start is not None:
        rows, start = file.index.search(numbers[np.searchsorted(numbers, start) :], text, 1000)
        yield from rows.values()


def _row(dialogue: Dialogue) -> Row:
    verdict: dict[str, Any] = {
        name: str(getattr(dialogue.verdict, name, "")) for name in ("outcome", "cause", "service")
    }
    lines = (
        f"{role}: {side.text or ' '.join(map(str, side.acts))}"
        for turn in dialogue.turns
        for role, side in (("user", turn.user), ("system", turn.system))
    )
    players = {role: dialogue.meta.get(role) for role in ("user", "system")}
    facts = {"turns": len(dialogue.turns), "goal": dialogue.goal, "text": "\n".join(lines)}
    return {"id": dialogue.id} | players | verdict | facts
