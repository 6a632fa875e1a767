"""A call's turns: what the caller said, what the system heard, and what it answered."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from duologue.corpora.dstc2.records import Label, Log, Output, SourceAct, Understanding
from duologue.corpora.rows import Row, Rows
from duologue.corpora.spans import locate
from duologue.corpora.summary import Skipper
from duologue.domain.acts import Act, Intent
from duologue.domain.dialogues import Turn, Utterance

SERVICE, FIND = "restaurant", "find"
SLOTS = {
    "name": "name",
    "food": "food",
    "area": "area",
    "pricerange": "price",
    "addr": "address",
    "postcode": "postcode",
    "phone": "phone",
}

_COURTESIES = {
    "hello": Intent.GREET,
    "welcomemsg": Intent.GREET,
    "thankyou": Intent.THANK,
    "repeat": Intent.REPEAT,
    "bye": Intent.BYE,
}
_USER = {
    "inform": Intent.INFORM,
    "request": Intent.REQUEST,
    "confirm": Intent.REQUEST,  # "is it cheap?"
    "affirm": Intent.AFFIRM,
    "negate": Intent.NEGATE,
    "deny": Intent.NEGATE,
    "reqalts": Intent.REQALTS,
}
_SYSTEM = {
    "offer": Intent.OFFER,
    "inform": Intent.INFORM,
    "request": Intent.REQUEST,
    "expl-conf": Intent.CONFIRM,
    "impl-conf": Intent.CONFIRM,
    "confirm-domain": Intent.CONFIRM,
    "select": Intent.SELECT,
    "canthelp": Intent.NOOFFER,
    "reqmore": Intent.REQMORE,
}
_ASKING = ("request", "select", "expl-conf")


def facts(acts: Iterable[SourceAct]) -> Row:
    told = (pair for act in acts if act.act in ("offer", "inform") for pair in act.slots)
    return {SLOTS[slot]: str(value) for slot, value in told if slot in SLOTS}


def convert_turns(log: Log, label: Label, table: Rows, skip: Skipper) -> list[Turn]:
    """The system opens, so each of our turns is a caller's words and the next turn's output."""
    turns = [Turn(Utterance(), Utterance())]
    for logged, labelled in zip(log.turns, label.turns, strict=True):
        turns[-1].system = _reply(logged.output, table)
        asked, text = _asked_slot(logged.output.dialog_acts), labelled.transcription
        # Only the labels' other notation has "I am looking for a restaurant".
        said = [Act(Intent.WANT, SERVICE, task=FIND)] * (
            "type=restaurant" in labelled.semantics.cam
        )
        for source in labelled.semantics.json:
            acts = list(_convert(source, _USER, text, asked))
            if not acts:
                skip(f"turn {len(turns)}: {source.act}", "acts that we have no meaning for")
            said += acts
        state = {SLOTS[slot]: v for slot, v in labelled.goal_labels.items() if slot in SLOTS}
        user = Utterance(said, _heard(logged.input.live.slu_hyps, asked), text)
        turns.append(Turn(user, Utterance(), state={SERVICE: state} if state else {}))
    return turns


def _reply(output: Output, table: Rows) -> Utterance:
    text = output.transcript
    acts = [act for source in output.dialog_acts for act in _convert(source, _SYSTEM, text)]
    for index, act in enumerate(acts):
        if act.intent == Intent.OFFER:
            acts[index] = replace(act, entity=table.find({"name": act.value}))
    return Utterance(acts, text=text)


def _asked_slot(reply: Iterable[SourceAct]) -> str:
    """What a caller means by `this`, as in "I don't care"."""
    pairs = (pair for act in reply if act.act in _ASKING for pair in act.slots)
    return next((str(value) if slot == "slot" else slot for slot, value in pairs), "")


def _heard(hypotheses: Iterable[Understanding], asked: str) -> list[Act]:
    """Each act of the n-best list once, with the total chance of the hypotheses that hold it."""
    chances: defaultdict[Act, float] = defaultdict(float)
    for hypothesis in hypotheses:
        acts = (act for source in hypothesis.slu_hyp for act in _convert(source, _USER, "", asked))
        for act in dict.fromkeys(acts):
            chances[act] += hypothesis.score
    return [
        replace(act, confidence=confidence)
        for act, chance in sorted(chances.items(), key=lambda item: -item[1])
        if (confidence := min(round(chance, 4), 1.0)) > 0
    ]


def _convert(
    source: SourceAct, intents: dict[str, Intent], text: str, asked: str = ""
) -> Iterator[Act]:
    if source.act in _COURTESIES:
        yield Act(_COURTESIES[source.act])
    if not (intent := intents.get(source.act)):
        return
    if not source.slots:
        yield Act(intent, "" if intent == Intent.REQMORE else SERVICE)
    for key, given in source.slots:
        value = str(given)
        slot = SLOTS.get({"slot": value, "this": asked}.get(key, key))
        if key == "count":
            yield Act(Intent.COUNT, SERVICE, value=value, span=locate(text, value))
        elif slot and intent == Intent.REQUEST:
            yield Act(intent, SERVICE, slot)
        elif slot:
            yield Act(intent, SERVICE, slot, value, span=locate(text, value))
