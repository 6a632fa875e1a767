"""Dialogues for a reader to learn from: generated, and with their open values disguised."""

from collections import defaultdict
from dataclasses import replace as changed
from random import Random

from msgspec.structs import replace

from duologue.agents.registry import load_agent
from duologue.domain.acts import DONTCARE, ROLES
from duologue.domain.dialogues import Dialogue, Turn, Utterance
from duologue.engine.runner import Runner
from duologue.language.context import Context
from duologue.language.errors import garble
from duologue.language.reading.english import COMMON
from duologue.language.reading.rules import RuleReader
from duologue.language.writing import load_writer
from duologue.learn.learner import Setup
from duologue.runs.hardware import Hardware

_MISHEARING = 0.2
"""Errors in the acts make the system confirm, and the user correct it."""
_WORDS = sorted(COMMON)
_SYLLABLES = [start + end for start in "bdfgklmnprstvz" for end in ("a", "el", "in", "o", "ur")]


def generated(setup: Setup, count: int, word_errors: float) -> list[Dialogue]:
    """Played in acts and then worded, so that no reader's faults shape them."""
    domain, seed = setup.only_domain(), setup.conditions.seed
    system = setup.system or load_agent("system", "rule:confirm_below=0.6", domain, Hardware())
    conditions = changed(setup.conditions, noise=_MISHEARING, channel=None)
    each = -(-count // len(setup.users))
    dialogues = [
        dialogue
        for number, user in enumerate(setup.users)
        for played in Runner(
            conditions, user.player, system.player, each * (number + 1), 1, True, each * number
        )
        for dialogue in played
    ]
    writer = load_writer(None, domain)
    for dialogue in dialogues:
        context, random = Context(), Random(f"{seed} {dialogue.id}")
        errors = random.choice(("typing", "speech", ""))
        for turn in dialogue.turns:
            for role in ROLES:
                said = writer.write(role, [getattr(turn, role).acts], [context], [random])[0]
                if role == "user" and errors:
                    said.garbled = garble(said.text, word_errors, errors, random)
                context.note(role, said.acts, said.text)
                setattr(turn, role, said)
    return dialogues


def disguised(dialogue: Dialogue, rules: RuleReader, random: Random) -> Dialogue:
    """With invented words for its open values, so that they can only be told by their context."""
    services = rules.vocabulary.services
    masks: defaultdict[str, str] = defaultdict(lambda: _invented(random))

    def masked(said: Utterance) -> Utterance:
        text, acts, reached = said.text, [], len(said.text)
        for act in sorted(said.acts, key=lambda act: act.span or (0, 0), reverse=True):
            slots = services[act.service].open_details if act.slot else ()
            if any(slot.name == act.slot for slot in slots) and act.value not in ("", DONTCARE):
                act = replace(act, value=masks[act.value])
                if act.span and act.span[1] <= reached:
                    text, reached = (
                        text[: act.span[0]] + act.value + text[act.span[1] :],
                        act.span[0],
                    )
            acts.append(act)
        return (
            said
            if acts == [] or (text == said.text and not masks)
            else Utterance(acts[::-1], text=text)
        )

    return replace(dialogue, turns=[Turn(masked(x.user), masked(x.system)) for x in dialogue.turns])


def _invented(random: Random) -> str:
    def unknown() -> str:
        return "".join(random.choices(_SYLLABLES, k=random.randint(2, 3)))

    words = [unknown()]
    for _ in range(random.choice((0, 1, 1, 2, 3))):
        word = random.choice(
            (unknown(), unknown(), random.choice(_WORDS), "of", str(random.randint(2, 30)))
        )
        words.insert(random.randint(1, len(words)) if word != "of" else 1, word)
    words += [unknown()] * (words[-1] == "of")
    return " ".join(["the"] * (random.random() < 0.2) + words)
