"""The way from one side's acts to the other's: wording, errors, and reading."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from random import Random

from duologue.domain.acts import ROLES, Act, Role
from duologue.domain.dialogues import Utterance
from duologue.domain.schema import Domain
from duologue.engine.conditions import Conditions
from duologue.engine.players import Player, Side, in_words
from duologue.engine.records import Ints
from duologue.files import PathLike
from duologue.language.context import LISTENER, Context
from duologue.language.protocols import Reader, Writer
from duologue.runs.hardware import Hardware


@dataclass(frozen=True, kw_only=True)
class Channel:
    """Each side has its own writer and reader, so that a learner can swap the system's."""

    writers: dict[Role, Writer]
    """By speaker."""
    readers: dict[Role, Reader]
    """By listener."""
    garble: Callable[[str, float, Random], str]

    def __call__(
        self, conditions: Conditions, systems: Side, record: bool, system: Player
    ) -> "Relay":
        """A system may bring an `own_reader` and an `own_writer`."""
        readers, writers = dict(self.readers), dict(self.writers)
        readers["system"] = getattr(system, "own_reader", readers["system"])
        writers["system"] = getattr(system, "own_writer", writers["system"])
        return Relay(replace(self, readers=readers, writers=writers), conditions, systems, record)


def needs_words(
    players: Iterable[Player],
    *,
    text: bool,
    reader: PathLike | None,
    writer: PathLike | None,
    errors: PathLike,
) -> bool:
    """Whether text is asked for, a part of it is named, or a player cannot do without it."""
    return bool(text or reader or writer or errors != "typing" or in_words(*players))


def open_channel(
    domain: Domain,
    hardware: Hardware,
    players: Iterable[Player] = (),
    *,
    text: bool = False,
    reader: PathLike | None = None,
    writer: PathLike | None = None,
    errors: PathLike = "typing",
) -> Channel | None:
    if not needs_words(players, text=text, reader=reader, writer=writer, errors=errors):
        return None
    from duologue.language.errors import load_errors
    from duologue.language.reading import load_reader
    from duologue.language.writing import load_writer

    return Channel(
        writers=dict.fromkeys(
            ROLES, load_writer(str(writer) if writer else None, domain, hardware)
        ),
        readers=dict.fromkeys(
            ROLES, load_reader(str(reader) if reader else None, domain, hardware)
        ),
        garble=load_errors(str(errors)),
    )


@dataclass(slots=True)
class _Talk:
    """One dialogue."""

    number: int
    contexts: dict[Role, Context]
    randoms: dict[Role, Random]
    utterances: list[Utterance] = field(default_factory=list)
    understood: dict[tuple[Role, str], list[Act]] = field(default_factory=dict)
    """Readings that the speaker has asked for in this turn."""


class Relay:
    """One arena's use of a channel."""

    def __init__(
        self, channel: Channel, conditions: Conditions, systems: Side, record: bool
    ) -> None:
        self._systems = systems
        self._channel, self._conditions, self._record = channel, conditions, record
        self._talks: dict[int, _Talk] = {}
        self._transcripts: dict[int, list[Utterance]] = {}

    def relay(self, side: Side, rows: Ints) -> list[list[Act]]:
        speaker, listener, listed = side.role, LISTENER[side.role], rows.tolist()
        talks = [self._talk(side, row) for row in listed]
        own = [side.own_words.pop(row, None) for row in listed]
        spoken = self._word(side, listed, talks, own)
        # Words alone mean what is read in them, before any errors.
        bare = [index for index, words in enumerate(own) if words and not words[1]]
        meanings = self._read(speaker, [talks[i] for i in bare], [spoken[i].text for i in bare])
        for index, acts in zip(bare, meanings, strict=True):
            side.say(listed[index], acts)
            spoken[index].acts = acts

        noisy = speaker == "user" and self._conditions.noise > 0
        for talk, utterance in zip(talks, spoken, strict=True) if noisy else ():
            text = self._channel.garble(
                utterance.text, self._conditions.noise, talk.randoms["user"]
            )
            utterance.garbled = "" if text == utterance.text else text
        texts = [utterance.garbled or utterance.text for utterance in spoken]
        readings = self._read(speaker, talks, texts)

        for talk, utterance, text, acts in zip(talks, spoken, texts, readings, strict=True):
            talk.contexts[speaker].note(speaker, utterance.acts, utterance.text)
            talk.contexts[listener].note(speaker, acts, text)
            talk.utterances.append(utterance)
            talk.understood.clear()
        for index in () if noisy else bare:
            spoken[index].acts, spoken[index].heard = [], readings[index]
        return readings

    def _word(
        self,
        side: Side,
        rows: list[int],
        talks: list[_Talk],
        own: Sequence[tuple[str, bool] | None],
    ) -> list[Utterance]:
        spoken = [
            Utterance(side.said(row), text=words[0] if words else "")
            for row, words in zip(rows, own, strict=True)
        ]
        wordless = [index for index, each in enumerate(spoken) if each.acts and not own[index]]
        if wordless:
            written = self._channel.writers[side.role].write(
                side.role,
                [spoken[index].acts for index in wordless],
                [talks[index].contexts[side.role] for index in wordless],
                [talks[index].randoms[side.role] for index in wordless],
            )
            for index, utterance in zip(wordless, written, strict=True):
                spoken[index] = utterance
        return spoken

    def _read(self, speaker: Role, talks: list[_Talk], texts: list[str]) -> list[list[Act]]:
        """Silence is no act. A text is read once, as a second reading might differ."""
        listener, pairs = LISTENER[speaker], list(zip(talks, texts, strict=True))
        new = [
            (talk, text)
            for talk, text in pairs
            if text.strip() and (speaker, text) not in talk.understood
        ]
        if new:
            readings = self._channel.readers[listener].read(
                speaker, [text for _, text in new], [talk.contexts[listener] for talk, _ in new]
            )
            for (talk, text), acts in zip(new, readings, strict=True):
                talk.understood[speaker, text] = acts
        return [talk.understood.get((speaker, text), []) for talk, text in pairs]

    def understand(self, side: Side, row: int, text: str, speaker: Role) -> list[Act]:
        return self._read(speaker, [self._talk(side, row)], [text])[0]

    def heard_text(self, side: Side, row: int) -> str:
        said = self._talk(side, row).utterances
        return said[-1].garbled or said[-1].text if said else ""

    def context(self, side: Side, row: int) -> Context:
        return self._talk(side, row).contexts[side.role]

    def clear(self) -> None:
        self._talks.clear()
        self._transcripts.clear()

    def transcript(self, number: int, keep: bool = True) -> list[Utterance]:
        return self._transcripts.get(number, []) if keep else self._transcripts.pop(number, [])

    def _talk(self, side: Side, row: int) -> _Talk:
        number, talk = int(side.numbers[row]), self._talks.get(row)
        if talk is None or talk.number != number:
            key = f"{self._conditions.seed} {self._conditions.training} {number}"
            scope = _scope(self._systems, row)
            talk = self._talks[row] = _Talk(
                number,
                {role: Context(scope=scope, number=number) for role in ROLES},
                {role: Random(f"{key} {role}") for role in ROLES},
            )
            if self._record:
                self._transcripts[number] = talk.utterances
        return talk


def _scope(side: Side, row: int) -> str:
    code = int(side.views["scope"][row])
    for service in range(len(side.codec.catalog.slots) if code else 0):
        if (slot := int(side.world.schema.services[service].scope)) >= 0:
            return side.codec.text(service, slot, code)
    return ""
