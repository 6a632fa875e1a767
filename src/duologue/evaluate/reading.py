"""How well a reader understands people: its acts against the labels, and its verdicts too."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from duologue.domain.acts import ROLES, Act, Intent, Role
from duologue.domain.dialogues import Dialogue, Turn, Utterance
from duologue.domain.goals import Goal
from duologue.domain.schema import Domain
from duologue.domain.verdicts import Outcome
from duologue.engine.replay import regrade
from duologue.errors import InputError
from duologue.evaluate.understanding import understood
from duologue.language.protocols import Reader
from duologue.language.reading.matching import act_key


@dataclass(frozen=True)
class SideScore:
    utterances: int
    act_f1: float
    """Over whole acts: intent, service, slot, value and task must all be right."""
    slot_f1: float
    """Over the slots and values that are given, whatever the intent."""
    exact: float
    """The share of utterances whose acts are all right."""
    unclear: float


@dataclass(frozen=True)
class VerdictAgreement:
    passing: int
    failing: int
    """By the labelled acts."""
    passing_recall: float
    failing_recall: float
    """An `unclear` verdict is wrong for both."""
    balanced_accuracy: float
    unclear: int


def score_reader(
    domain: Domain, dialogues: Iterable[Dialogue], reader: Reader
) -> dict[Role, SideScore]:
    """Each utterance is read in the context of the reader's own earlier readings, never the labels.

    A side that has no utterance with both text and acts is left out.
    """
    labelled = list(dialogues)
    read = list(understood(domain, map(words_alone, labelled), reader))
    scores = {}
    for role in ROLES:
        pairs = [
            (said.acts, getattr(reading, role).heard or [])
            for truth, guess in zip(labelled, read, strict=True)
            for turn, reading in zip(truth.turns, guess.turns, strict=True)
            if (said := getattr(turn, role)).text
        ]
        if any(acts for acts, _ in pairs):
            scores[role] = _score(domain, pairs)
    if not scores:
        raise InputError(
            "no utterance has both text and acts, so a reader cannot be scored on them"
        )
    return scores


def verdict_agreement(
    domain: Domain, dialogues: Iterable[Dialogue], reader: Reader, *, calls: bool = True
) -> VerdictAgreement:
    """The judge's verdict on what is read in the text, against its verdict on the labels.

    Without `calls`, the recorded transactions are hidden too, as those of an outside bot are.
    """
    labelled = [each for each in dialogues if each.goal]
    read = understood(domain, (words_alone(each, calls) for each in labelled), reader)
    counts = Counter(
        (truth.verdict.outcome == Outcome.PASS, guess.verdict.outcome)
        for truth, guess in zip(regrade(domain, labelled), regrade(domain, read), strict=True)
        if truth.verdict and guess.verdict
    )
    passing = sum(count for (passed, _), count in counts.items() if passed)
    failing = counts.total() - passing
    caught = counts[False, Outcome.FAIL] + counts[False, Outcome.USER_FAULT]
    recalls = counts[True, Outcome.PASS] / max(passing, 1), caught / max(failing, 1)
    unclear = counts[True, Outcome.UNCLEAR] + counts[False, Outcome.UNCLEAR]
    present = bool(passing) + bool(failing)
    return VerdictAgreement(passing, failing, *recalls, sum(recalls) / max(present, 1), unclear)


def words_alone(dialogue: Dialogue, calls: bool = True) -> Dialogue:
    turns = [
        Turn(
            Utterance(text=turn.user.garbled or turn.user.text),
            Utterance(text=turn.system.text),
            turn.calls if calls else [],
        )
        for turn in dialogue.turns
    ]
    goal = dialogue.goal or Goal(())  # one without a goal would not be read
    return replace(dialogue, goal=goal, turns=turns, verdict=None, meta={"verified": calls})


def _score(domain: Domain, pairs: list[tuple[Sequence[Act], Sequence[Act]]]) -> SideScore:
    keyed = [
        [{act_key(domain, act) for act in acts if act.intent != Intent.UNCLEAR} for acts in pair]
        for pair in pairs
    ]
    filled = [[{key[1:4] for key in keys if key[2] and key[3]} for keys in pair] for pair in keyed]
    unclear = sum(any(act.intent == Intent.UNCLEAR for act in heard) for _, heard in pairs)
    exact = sum(truth == guess for truth, guess in keyed)
    return SideScore(len(pairs), _f1(keyed), _f1(filled), exact / len(pairs), unclear / len(pairs))


def _f1(pairs: Sequence[Sequence[set[tuple[object, ...]]]]) -> float:
    right = sum(len(truth & guess) for truth, guess in pairs)
    return 2 * right / max(sum(len(truth) + len(guess) for truth, guess in pairs), 1)
