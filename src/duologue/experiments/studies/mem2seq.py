"""Copying from a multi-hop memory on KVRET, with and without match features."""

from functools import partial

from duologue.experiments.recipe import Corpus
from duologue.experiments.studies._end_to_end import KEPT, measured
from duologue.experiments.study import Lab, Measures, Study

_QUICK = {"width": 16, "embedding": 8, "epochs": 0.02}


def _trial(row: str, matching: bool, lab: Lab) -> Measures:
    settings = {"matching": matching} | (_QUICK if lab.quick else {})
    run = lab.train(row, "mem2seq", "kvret", settings=settings)
    return measured(lab, row, run, "kvret", (*KEPT, "entity_f1"))


STUDY = Study(
    trials={
        row: partial(_trial, row, matching)
        for row, matching in (("mem2seq", True), ("mem2seq-plain", False))
    },
    seeds=3,
    corpora={"kvret": Corpus(stand_in="cafes")},
    source="Madotto et al. 2018, three hops",
    published={("mem2seq", "bleu"): 0.126, ("mem2seq", "entity_f1"): 0.334},
    differences=(
        "BLEU is sacreBLEU's on the corpus's text in lower case. The paper's text has no "
        "punctuation, and joins each value into one word.",
        "Entity F1 is micro-averaged over the tables' values, in the turns whose reference has "
        "one. The authors' code takes the mean of those turns' F1, over a list of entities.",
        "The memory holds the eight rows of the dialogue's table that its words point to most, "
        "where the paper's holds all. A cell holds its whole row, and not a triple.",
        "A cell is told which of its row's values have been said; in mem2seq-plain, as in the "
        "paper, it is not. No label of acts or state is read.",
        "The first query is the user's last words, and not zero. The decoder is an LSTM, always "
        "teacher-forced; any cell with the word is a right pointer; and decoding adds the "
        "chances of copying and of writing a word.",
        "Interactive success is by the default judge, against the agenda user in template words.",
    ),
)
