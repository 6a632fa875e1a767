"""A network of trackers, database pointer and attentive decoder on CamRest."""

from duologue.experiments.recipe import Corpus
from duologue.experiments.studies._end_to_end import measured
from duologue.experiments.study import Lab, Measures, Study

_QUICK = {"width": 16, "embedding": 8, "tracker_width": 8, "beam": 2}
_QUICK_EPOCHS = {"epochs": 0.02, "tracker_epochs": 0.02}


def _attentive(lab: Lab) -> Measures:
    settings = _QUICK | _QUICK_EPOCHS if lab.quick else {}
    return measured(lab, "wen", lab.train("wen", "wen", "camrest", settings=settings), "camrest")


STUDY = Study(
    trials={"attentive": _attentive},
    seeds=3,
    corpora={"camrest": Corpus(stand_in="cafes")},
    source="Wen et al. 2017, and the NNDIAL toolkit's best attentive model",
    published={("wen", "success"): 0.801, ("wen", "bleu"): 0.24},
    differences=(
        "The split is ConvLab's 406, 135 and 135 dialogues. The published figures are the best "
        "of a grid search.",
        "Success needs every row that matches the tracked state to suit the goal, where the "
        "toolkit checks the one that it picked. It also counts dialogues that were left "
        "unfinished, which the toolkit fails.",
        "BLEU is sacreBLEU's, with placeholders for values alone. The toolkit also has them for "
        "the names of slots, and finds values with a dictionary written for the corpus.",
        "The trackers share their convolutions, and choose between keeping a slot and taking a "
        "value that the turn mentions. The intent network also reads the last reply, and the "
        "generator is told which slots changed or were already given.",
        "Decoding has a bonus for requested slots, and a smaller one for describing an offer.",
        "Interactive success is by the default judge, against the agenda user in template words.",
    ),
)
