"""Dialogues needed on goals of several linked services: options against a flat DQN."""

import shutil
from functools import partial
from statistics import fmean

from ruamel.yaml import YAML

from duologue.domain.load import FILE_NAME, load_domain
from duologue.experiments.recipe import Corpus
from duologue.experiments.studies._curves import dialogues_needed, read_tests
from duologue.experiments.study import Lab, Measures, Study
from duologue.files import atomic_folder

_SHARED = {"per_epoch": 4, "warm_start": 8, "imitation": 0}
_FULL = {"epochs": 50, "test_every": 2}
_QUICK = {"epochs": 2, "test_every": 1, "test_dialogues": 10, "updates": 1}
_ROWS = {"dqn": "flat", "hierarchical": "hierarchical"}


def _composite(corpus: str, lab: Lab) -> str:
    """A copy of the domain, whose goals all hold two services that a link joins."""
    domain, folder = load_domain(lab.domain(corpus)), lab.path(f"linked-{corpus}")
    links = [{to.service, of.service} for x in domain.links for to, of in x.sources.items()]
    assert domain.folder
    with atomic_folder(folder) as scratch:
        for file in (file for file in domain.folder.iterdir() if file.is_file()):
            shutil.copyfile(file, scratch / file.name)
        yaml = YAML()
        yaml.preserve_quotes = True
        document = yaml.load(scratch / FILE_NAME)
        document["goals"] = {
            ", ".join(map(str, flow)): weight
            for flow, weight in domain.flows.items()
            if any(link <= {task.service for task in flow} for link in links)
        }
        yaml.dump(document, scratch / FILE_NAME)
    return str(folder)


def _compare(corpus: str, lab: Lab) -> Measures:
    domain, settings = _composite(corpus, lab), _SHARED | (_QUICK if lab.quick else _FULL)
    measures: Measures = {}
    for method, title in _ROWS.items():
        tests = read_tests(lab.train(f"{method}-{corpus}", method, domain, settings=settings))
        row = f"{title} on {corpus}"
        measures[row, "dialogues_to_0.9"] = dialogues_needed(tests)
        measures[row, "mean_success"] = fmean(test.success for test in tests[1:])
        measures[row, "success"] = tests[-1].success
    return measures


STUDY = Study(
    trials={corpus: partial(_compare, corpus) for corpus in ("trips", "multiwoz")},
    seeds=5,
    corpora={"multiwoz": Corpus(stand_in="trips", folders=["mwoz"])},
    differences=[
        "Peng et al. 2017 book a flight and a hotel from the Frames corpus, where options reach "
        "about .62 and a flat DQN .34 to .44. Here each goal holds at least two linked services, "
        "in the user's own order and with its fallbacks.",
        "Both have the same actions, masks and settings, and 8 dialogues of the rule system that "
        "only fill the buffer. The paper's 100 are more than options need in all.",
        "Users lead the dialogue, so the top policy seldom has a choice. Any gain is the internal "
        "critic's, which reads only the tracker.",
        "`dialogues_to_0.9` counts dialogues until two tests in a row, of 200 held-out goals each, "
        "reach .9. A run that never gets there counts all of its own.",
    ],
)
