"""What a personal link opens."""

import logging
from asyncio import wrap_future
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from fastapi import FastAPI, HTTPException
from starlette.responses import Response

from duologue.agents.registry import AGENTS
from duologue.errors import InputError
from duologue.web.studio.access import RATERS
from duologue.web.studio.activities.activity import MAX_TEXT, Activity, Form
from duologue.web.studio.activities.paraphrases import Paraphrases
from duologue.web.studio.activities.trials import Trials
from duologue.web.studio.pages import Fields, found, page, see
from duologue.web.studio.store import Rater, UnsavedError
from duologue.web.studio.workshop import Workshop

_FEW, _MANY = 2, 256


def add_routes(app: FastAPI, shop: Workshop) -> None:
    def rater_of(token: str) -> Rater:
        rater = found(shop.store.raters.get(token))
        return found(None if rater.withdrawn else rater)

    def frame(rater: Rater) -> dict[str, Any]:
        return {"rater": rater, "home": RATERS + rater.token, "study": shop.study}

    def task_page(rater: Rater, activity: Activity[Any], form: Form, error: str = "") -> Response:
        facts = frame(rater) | {"activity": activity, "done": activity.done(rater)}
        if not (task := activity.next_task(rater)):
            return page("rater/finished", **facts)
        try:
            facts |= activity.show(task)
        except UnsavedError:
            raise
        except (InputError, OSError) as failure:  # its message may name the system
            logging.getLogger("duologue").warning("%s", failure)
            raise HTTPException(503, "This task cannot be shown; please try again soon.") from None
        facts |= {"task": task, "item": task.item, "form": form, "error": error, "most": MAX_TEXT}
        return page(f"rater/{activity.name}", 422 if error else 200, **facts)

    @app.get(RATERS + "{token}")
    def home(token: str) -> Response:
        return page("rater/home", **frame(rater_of(token)), activities=shop.activities.values())

    def serve(rater: Rater, activity: Activity[Any], form: Form | None) -> Response:
        """A form for any task but the rater's open one changes nothing."""
        with rater.lock:
            if form is None:
                return task_page(rater, activity, {})
            task = activity.open_task(rater)
            try:
                if task and form.get("task") == str(task.id):
                    if isinstance(activity, Trials) and "turn" in form:
                        activity.say(task, form)
                    elif isinstance(activity, Paraphrases) and "draft" in form:
                        return page("rater/remarks", remarks=activity.remarks(task, form))
                    else:
                        activity.answer(task, form)
            except InputError as error:
                return task_page(rater, activity, form, str(error))
        return see(f"{RATERS}{rater.token}/{activity.name}")

    # Busy threads take turns unfairly, so few are used unless they may wait for a bot or a model.
    few, many = ThreadPoolExecutor(_FEW), ThreadPoolExecutor(_MANY)
    is_prompt = not (shop.options["reader"] or shop.options["writer"]) and all(
        spec in AGENTS["system"] or Path(spec).is_dir() for spec in shop.study.systems
    )

    async def queued(token: str, name: str, form: Form | None) -> Response:
        rater, activity = rater_of(token), found(shop.activities.get(name))
        return await wrap_future((few if is_prompt else many).submit(serve, rater, activity, form))

    @app.get(RATERS + "{token}/{name}")
    async def show(token: str, name: str) -> Response:
        return await queued(token, name, None)

    @app.post(RATERS + "{token}/{name}")
    async def submit(token: str, name: str, form: Fields) -> Response:
        return await queued(token, name, form)
