"""All that one studio holds: what it found, what the study names, and the answers so far."""

from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from duologue.agents.hosting import host
from duologue.domain.load import load_domain
from duologue.domain.schema import Domain
from duologue.errors import InputError
from duologue.generation.tasks import Checker
from duologue.web.studio.activities.activity import Activity
from duologue.web.studio.activities.acute import Acute
from duologue.web.studio.activities.paraphrases import Paraphrases, Validations
from duologue.web.studio.activities.preferences import Preferences
from duologue.web.studio.activities.trials import Trials
from duologue.web.studio.generations import Generations
from duologue.web.studio.library import Library
from duologue.web.studio.store import Store
from duologue.web.studio.study import Study

R = TypeVar("R")
_KEPT_RESULTS = 256


class Workshop:
    """Making one loads all that the study names, so that a fault in it shows at once."""

    def __init__(self, study: Study, store: Store, options: dict[str, Any]) -> None:
        """`options` are those of `host`."""
        self.study, self.store, self.options = study, store, options
        self.library = Library(Path.cwd())
        domain = load_domain(study.domain) if study.domain else None
        self.domain = domain if domain and domain.services else None
        """Where there are goals to give."""
        self.trials: Trials | None = None
        self.generations: Generations | None = None
        self.activities: dict[str, Activity[Any]] = {}
        self._workers, self._results = ThreadPoolExecutor(2), dict[Hashable, Future[Any]]()
        seed = options["seed"]
        if study.trials.each and (study.systems or study.trials.learn.out):
            load = partial(host, domain=self.domain, goals=bool(self.domain), **options)
            self._add(trials := Trials(store, study.trials.each, self.domain, load))
            self.trials = trials
            for system in study.systems:
                trials.enrol(system)
        if study.acute:
            self._add(Acute(store, study.acute, seed))
        if spec := study.paraphrase:
            domain = self._needed("paraphrase")
            checker = Checker(domain, options["reader"], options["device"])
            self._add(Paraphrases(store, spec, domain, checker))
            if spec.validators:
                self._add(Validations(store, spec))
        if study.preferences:
            self._add(Preferences(store, study.preferences, self._needed("preferences"), seed))
        if self.trials and study.trials.learn.out:
            self._needed("learn")
            passed = {"domain": study.domain, "seed": seed, "device": options["device"]}
            self.generations = Generations(self.trials, study.trials.learn, passed | {"threads": 1})

    def _add(self, activity: Activity[Any]) -> None:
        self.activities[activity.name] = activity

    def _needed(self, section: str) -> Domain:
        if not self.domain:
            raise InputError(f"`{section}` needs a domain with services; give --domain")
        return self.domain

    def soon(self, key: Hashable, work: Callable[[], R], seconds: float) -> Future[R]:
        """Slow work is done once, and a page waits only so long for it."""
        if not (future := self._results.get(key)):
            if len(self._results) >= _KEPT_RESULTS:
                self._results = {}
            future = self._results[key] = self._workers.submit(work)
        wait([future], seconds)
        return future

    def close(self) -> None:
        self._workers.shutdown(wait=False, cancel_futures=True)
        if self.generations:
            self.generations.close()
