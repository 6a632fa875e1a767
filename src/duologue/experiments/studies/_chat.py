"""What the open-domain recipes share."""

from typing import Any

from duologue.agents.chat.conversations import Talks, talks_in
from duologue.domain.load import load_domain
from duologue.experiments.recipe import Corpus
from duologue.experiments.study import Lab

CORPUS = "dailydialog"
CORPORA = {CORPUS: Corpus(stand_in="cafes")}
_TINY = {"embedding": 8, "width": 8, "length": 6}


def likelihood_run(lab: Lab, name: str, method: str = "hred", **settings: Any) -> str:
    return lab.train(name, method, CORPUS, settings=settings | (_TINY if lab.quick else {}))


def tested_talks(lab: Lab) -> Talks:
    return talks_in(load_domain(lab.domain(CORPUS)), "test")[: 20 if lab.quick else None]
