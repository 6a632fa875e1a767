"""`duologue score`: corpus metrics of predicted replies, or of a trained model's."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

from msgspec.structs import replace

from duologue.agents.end_to_end.examples import Example, examples_of, scope_of, states
from duologue.agents.end_to_end.player import EndToEndPlayer, Model
from duologue.agents.end_to_end.situation import Desk, Notebook
from duologue.agents.registry import Hardware, load_agent
from duologue.domain.dialogues import Dialogue
from duologue.domain.load import load_domain
from duologue.domain.schema import Domain
from duologue.domain.splits import check_split, worded
from duologue.domain.values import fold
from duologue.engine.catalog import Catalog
from duologue.errors import InputError, choices
from duologue.evaluate.corpus.multiwoz import rules_for
from duologue.evaluate.corpus.predictions import (
    Prediction,
    Predictions,
    as_predictions,
    paired,
    read_predictions,
    write_predictions,
)
from duologue.evaluate.corpus.success import Case, Mark, Rules, has_goal
from duologue.evaluate.corpus.wording import Richness, bleu, entity_f1, richness
from duologue.evaluate.intervals import Interval, wilson
from duologue.files import PathLike, free_outputs
from duologue.language.delexical import COUNT, PLACEHOLDER, joined, outputs, words
from duologue.memory import collecting_seldom
from duologue.workers.cores import thread_count

_BATCH = 512

Pairs = Sequence[tuple[Dialogue, list[Prediction]]]


@dataclass(frozen=True, kw_only=True)
class CorpusScore:
    domain: str
    split: str
    rules: str
    dialogues: int
    replies: int
    inform: float | None
    """Like `success`, over the dialogues that have a goal; None if there are none."""
    inform_interval: Interval | None
    success: float | None
    success_interval: Interval | None
    bleu: float
    combined: float | None
    """The mean of inform and success, plus BLEU."""
    entity_f1: float | None
    """None if the corpus's replies name no value of a table."""
    richness: Richness
    services: dict[str, dict[str, float]]
    """For each, the share of goals whose entity suits, and whose requests were answered too."""
    notes: list[str]
    marks: dict[str, Mark] = field(repr=False)
    """By dialogue id."""

    def measures(self) -> dict[str, float]:
        found = {name: getattr(self, name) for name in ("inform", "success", "bleu", "entity_f1")}
        rich = {"distinct_words": self.richness.words, "mean_length": self.richness.mean_length}
        return {name: x for name, x in found.items() if x is not None} | rich


@collecting_seldom()
def score(
    predictions: PathLike | Mapping[str, Any],
    domain: PathLike | Domain,
    *,
    split: str = "test",
    rules: str | None = None,
    save: PathLike | None = None,
    threads: int | None = None,
    device: str = "cpu",
    force: bool = False,
) -> CorpusScore:
    """Score a file of replies to a split's turns, its contents, or the replies of a run folder.

    An imported MultiWOZ is scored by its published protocol, unless `rules` is `default`.
    """
    free_outputs(save, force=force)
    domain = load_domain(domain)
    dialogues = split_in_words(domain, split)
    chosen = _rules(Desk(Catalog(domain)), rules)
    if isinstance(predictions, Mapping):
        place = "the predictions"
        given = as_predictions(predictions, place)
    elif Path(place := str(predictions)).is_dir():
        hardware = Hardware(device, thread_count(threads))
        player = load_agent("system", Path(place), domain, hardware).player
        if not isinstance(player, EndToEndPlayer):
            raise InputError(f"{place} does not reply in words; score an end-to-end run, or a file")
        given = predict(player.model, dialogues)
    else:
        given = read_predictions(Path(place))
    result = score_pairs(chosen, paired(given, dialogues, place, split), split)
    if left := len(dialogues) - result.dialogues:
        result.notes.append(f"{left:,} of the split's dialogues have no predictions")
    if save:
        write_predictions(Path(save), given)
    return result


def split_in_words(domain: Domain, split: str) -> list[Dialogue]:
    check_split(split)
    if not (dialogues := worded(domain, split)):
        raise InputError(
            f"{domain.name} has no {split} dialogues in words; import a corpus, or put some in "
            f"its dialogues/{split}.jsonl"
        )
    return dialogues


def _rules(desk: Desk, name: str | None) -> Rules:
    known = {each.name.partition("/")[0]: each for each in (Rules(desk), rules_for(desk))}
    if name is not None and name not in known:
        raise InputError(f"{desk.domain.name} has no corpus rules {name!r}; {choices(name, known)}")
    return known[name] if name else list(known.values())[-1]


def predict(model: Model, dialogues: Sequence[Dialogue]) -> Predictions:
    """The model's reply to each turn, given the true history."""
    examples = {each.id: examples_of(model.desk, each) for each in dialogues}
    situations = [example.situation for each in examples.values() for example in each]
    batches = (situations[start : start + _BATCH] for start in range(0, len(situations), _BATCH))
    replies = (reply for batch in batches for reply in model.replies(batch))
    return {
        id: [
            Prediction(
                joined(reply.words),
                None if reply.state is None else {k: dict(v) for k, v in reply.state.items()},
            )
            for _, reply in zip(turns, replies, strict=False)
        ]
        for id, turns in examples.items()
    }


def held_out_measures(model: Model, dialogues: Sequence[Dialogue]) -> dict[str, float]:
    pairs = list(zip(dialogues, predict(model, dialogues).values(), strict=True))
    return score_pairs(rules_for(model.desk), pairs, "val").measures()


def score_pairs(rules: Rules, pairs: Pairs, split: str) -> CorpusScore:
    """Replies with placeholders are compared with such references, and others with the text."""
    desk, replies = rules.desk, [reply for _, turns in pairs for reply in turns]
    names = Counter(name for r in replies for name in PLACEHOLDER.findall(r.response.lower()))
    unknown = [name for name in names if not rules.slot(name)]
    notes = [f"these stand for no slot: {', '.join(unknown[:8])}"] if unknown else []
    about = {name for r in replies for name in (*(r.state or ()), *(r.active_domains or ()))}
    if strays := sorted(name for name in about if rules.spelt(name) not in rules.services):
        notes.append(f"these are not services of the domain: {', '.join(strays[:8])}")
    examples = [examples_of(desk, dialogue) for dialogue, _ in pairs]
    spoken = [example.reply.text for each in examples for example in each]
    # A model that says the tables' values itself has placeholders for these alone.
    if names.keys() - {*unknown, COUNT, *outputs(desk.domain)}:
        said = [rules.normalised(reply.response) for reply in replies]
        references = [rules.normalised(text) for d, _ in pairs for text in rules.references(d)]
        texts = [text for pair in pairs for text in _filled(rules, *pair)]
    else:
        texts = [reply.response for reply in replies]
        said, references = ([joined(words(text)) for text in each] for each in (texts, spoken))
        pairs = [
            (d, _emptied(desk, x, turns)) for (d, turns), x in zip(pairs, examples, strict=True)
        ]
    if any(reply.state is None for reply in replies):
        notes.append("the corpus's own states were used where the predictions have none")
    marks = {d.id: Case(rules, d).mark(turns) for d, turns in pairs if has_goal(rules, d)}
    informed, passed = (sum(mark[index] is True for mark in marks.values()) for index in (0, 1))
    overlap, total = bleu(said, references), len(marks)
    return CorpusScore(
        domain=desk.domain.name,
        split=split,
        rules=rules.name,
        dialogues=len(pairs),
        replies=len(replies),
        inform=informed / total if total else None,
        inform_interval=wilson(informed, total) if total else None,
        success=passed / total if total else None,
        success_interval=wilson(passed, total) if total else None,
        bleu=overlap,
        combined=(informed + passed) / total / 2 + overlap if total else None,
        entity_f1=entity_f1(
            (_entities(desk, text), _entities(desk, reference))
            for text, reference in zip(texts, spoken, strict=True)
        ),
        richness=richness(said),
        services=_by_service(marks),
        notes=notes,
        marks=marks,
    )


def _entities(desk: Desk, text: str) -> set[str]:
    return {fold(meanings[0].value) for meanings in desk.delexicalise.values(text)}


def _emptied(desk: Desk, examples: list[Example], replies: list[Prediction]) -> list[Prediction]:
    """The replies with placeholders for the domain's values."""
    return [
        replace(reply, response=" ".join(desk.delexicalise(reply.response, (), s.state, s.service)))
        for (s, _, _), reply in zip(examples, replies, strict=True)
    ]


def _filled(rules: Rules, dialogue: Dialogue, replies: list[Prediction]) -> Iterator[str]:
    """The replies with the values that the state and the tables give."""
    notebook = Notebook(rules.desk, scope_of(dialogue))
    for reply, turn, state in zip(replies, dialogue.turns, states(dialogue), strict=False):
        believed = state if reply.state is None else rules.state(reply.state)
        service = notebook.hear("", turn.user.acts, believed).service
        tokens = words(reply.response)
        yield " ".join(
            notebook.fill([rules.own(word, service)]).text if PLACEHOLDER.match(word) else word
            for word in tokens
        )


def _by_service(marks: Mapping[str, Mark]) -> dict[str, dict[str, float]]:
    found = defaultdict(list)
    for mark in marks.values():
        for service, (suits, answered) in mark.services.items():
            found[service].append((suits, suits and answered))
    return {
        service: {"inform": fmean(x for x, _ in each), "success": fmean(x for _, x in each)}
        for service, each in sorted(found.items())
    }
