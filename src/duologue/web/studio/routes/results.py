"""The owner's side of a study: inviting raters, and reading what they said."""

from collections import Counter
from functools import cache, partial
from pathlib import Path
from typing import Any

from fastapi import FastAPI
from starlette.responses import Response

from duologue.agents.registry import AGENTS
from duologue.errors import InputError
from duologue.evaluate.acute import QUESTIONS, win_grid
from duologue.evaluate.ratings import opinions, rate_of
from duologue.evaluate.results import Score
from duologue.evaluate.simulation import simulate
from duologue.web.studio.access import RATERS
from duologue.web.studio.activities import acute, paraphrases, trials
from duologue.web.studio.exports import exports, question_name, write_rows
from duologue.web.studio.inspection import inspected
from duologue.web.studio.library import Cell
from duologue.web.studio.pages import Fields, download, found, page, see
from duologue.web.studio.records import Comparison, Item, Preference, Rewrite, Trial, Validation
from duologue.web.studio.store import Rater
from duologue.web.studio.workshop import Workshop

MAX_INVITED, MAX_NAME, LATEST = 1000, 80, 30
_KINDS: dict[str, type[Item]] = {
    "Trials": Trial,
    "ACUTE-Eval": Comparison,
    "Rewrites": Rewrite,
    "Checks": Validation,
    "Preferences": Preference,
}


def add_routes(app: FastAPI, shop: Workshop) -> None:
    store = shop.store

    def results_page(name: str, *kinds: type[Item], **facts: Any) -> Response:
        tasks = [x for kind in kinds for x in store.answers(kind)]
        return page(
            f"results/{name}",
            shop=shop,
            answers=len(tasks),
            raters=len({task.rater for task in tasks}),
            scripted=sum(task.rater.scripted for task in tasks),
            files=list(exports(store)),
            latest=LATEST,
            **facts,
        )

    def link(rater: Rater) -> str:
        return f"{app.state.address}{RATERS}{rater.token}"

    @app.get("/raters")
    def raters() -> Response:
        done = {name: Counter(x.rater for x in store.answers(k)) for name, k in _KINDS.items()}
        failed = {x for x in store.raters.values() if acute.is_screened_out(store, x)}
        facts = {"done": done, "failed": failed, "link": link}
        return results_page("raters", *_KINDS.values(), **facts)

    @app.post("/raters")
    def invite(form: Fields) -> Response:
        names = [line.strip() for line in form.get("names", "").splitlines() if line.strip()]
        if not store.path:
            raise InputError("There is no study yet; start the studio with one, or with --system.")
        if not 0 < len(names) <= MAX_INVITED or max(map(len, names)) > MAX_NAME:
            raise InputError(f"Give 1 to {MAX_INVITED:,} names, of {MAX_NAME} letters at most.")
        store.invite(names, scripted="scripted" in form)
        return see("/raters")

    @app.post("/raters/{id}")
    def withdraw(id: int, form: Fields) -> Response:
        rater = found(next((x for x in store.raters.values() if x.id == id), None))
        store.withdraw(rater, form.get("withdrawn") == "yes")
        return see("/raters")

    @app.get("/raters/links.csv")
    def links() -> Response:
        rows = [{"name": x.name, "link": link(x)} for x in store.raters.values() if not x.withdrawn]
        return download("links.csv", partial(write_rows, rows=rows))

    @app.get("/exports/{name}")
    def export(name: str) -> Response:
        return download(name, found(exports(store).get(name)))

    @app.get("/trials")
    def trial_results() -> Response:
        finished = trials.finished(store)
        systems = opinions(trials.rated(task.item, dialogue) for task, dialogue in finished)
        simulated, pending = _simulated(shop, list(systems))
        facts = {"systems": dict(sorted(systems.items())), "simulated": simulated}
        return results_page("trials", Trial, finished=finished, pending=pending, **facts)

    @app.get("/trials/{id}")
    def trial(id: int) -> Response:
        task, dialogue = found(next((x for x in trials.finished(store) if x[0].id == id), None))
        return page("results/trial", task=task, **inspected(shop, dialogue, ("trial", id)))

    @app.get("/acute")
    def acute_results() -> Response:
        questions = [
            {
                "name": question_name(question, number),
                "text": QUESTIONS.get(question, question),
                "grid": win_grid([acute.vote(task.item) for task in tasks]),
                "left": rate_of([not task.item.chosen for task in tasks]),
                "tasks": tasks,
            }
            for number, (question, tasks) in enumerate(acute.counted(store).items(), 1)
        ]
        failed = sum(acute.is_screened_out(store, rater) for rater in store.raters.values())
        return results_page("acute", Comparison, questions=questions, failed=failed)

    @app.get("/paraphrases")
    def paraphrase_results() -> Response:
        rewrites = paraphrases.standing_rewrites(store)
        verdicts = Counter(verdict for _, verdict in rewrites)
        return results_page("paraphrases", Rewrite, Validation, rows=rewrites, verdicts=verdicts)

    @app.get("/preferences")
    def preference_results() -> Response:
        tasks = store.answers(Preference)
        agreement = rate_of([x for task in tasks if (x := _prefers_pass(task.item)) is not None])
        return results_page("preferences", Preference, tasks=tasks, agreement=agreement)


def _prefers_pass(item: Preference) -> bool | None:
    """Where just one of the two passed, and one was preferred."""
    a, b = (bool(x.verdict and x.verdict.outcome == "pass") for x in (item.a, item.b))
    return (item.better == "a") == a if a != b and item.better in ("a", "b") else None


def _simulated(shop: Workshop, systems: list[str]) -> tuple[dict[str, Score | Cell], bool]:
    """Each system's score with the agenda user, and whether any is still being played.

    A bot or a class may cost money or act on the world, so only a saved run is taken for it.
    """
    if not (domain := shop.domain):
        return {}, False
    scores: dict[str, Score | Cell] = {}
    pending, n = False, shop.study.trials.simulated
    cells = cache(shop.library.cells)
    for name in systems:
        if n and (name.partition(":")[0].lower() in AGENTS["system"] or Path(name).is_dir()):
            options: dict[str, Any] = shop.options | {"threads": 1}
            play = partial(simulate, domain, "agenda", name, n, text=True, **options)
            future = shop.soon(("simulated", name), play, 0)
            pending |= not future.done()
            if future.done() and not future.exception():
                scores[name] = future.result()
        else:
            for cell in cells():
                if (cell.system, cell.domain, cell.user) == (name, domain.name, "agenda"):
                    scores[name] = cell
    return scores, pending
