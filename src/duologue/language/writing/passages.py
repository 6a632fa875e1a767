"""The sentences for what one utterance says about one service."""

from collections.abc import Sequence

from duologue.domain.acts import Act, Intent, Role
from duologue.domain.values import STAND_INS, tidy
from duologue.language.context import LISTENER, Context
from duologue.language.writing.draft import (
    Mention,
    each,
    marked,
    modifiers,
    noun_phrase,
)
from duologue.language.writing.english import listed
from duologue.language.writing.phrasebook import Draw, Y
from duologue.language.writing.services import ServiceWords, TaskWords

IN_ONE_PHRASE = 4
"""More wishes or facts than this get sentences of their own."""
_STAGES = {"affirm": 0, "negate": 0, "count": 0, "inform": 2} | dict.fromkeys(
    ("confirm", "select", "propose", "request"), 3
)
"""The order in which intents are said. The rest come at 1."""
_TIMES = ("leaving", "arriving", "clock", "day")
_FACTS = (Intent.INFORM, Intent.OFFER, Intent.DONE)


class Passage:
    """Takes acts one by one, then words them together. A subclass knows one side's habits."""

    speaker: Role

    def __init__(self, words: ServiceWords, context: Context, draw: Draw) -> None:
        self.words, self.context, self.draw = words, context, draw
        later = context.service not in ("", words.service.name)
        self.book = words.books[self.speaker, later]
        self.mentions: dict[str, list[Mention]] = {}
        """By intent, which is here even if its acts name no slot."""
        self.tasks: dict[str, list[str]] = {}
        self.count = "", ""
        self.own: list[tuple[str, str]] = []
        """Sentences in the domain's own wording, by intent."""

    def add(self, number: int, act: Act) -> None:
        mentions = self.mentions.setdefault(act.intent, [])
        if act.task:
            self.tasks.setdefault(act.intent, []).append(act.task)
        if act.intent == Intent.COUNT:
            self.count = act.value, marked(number, tidy(act.value)) if act.value else "several"
        elif act.slot and (act.value or act.intent in (Intent.REQUEST, Intent.INFORM)):
            words = self.words.slots[act.slot]
            if act.intent == Intent.REQUEST:
                mentions.append(Mention(act, words, words.book(), ""))
                return
            ways, wish, fact = words.saying(act.value)
            text = marked(number, ways[int(self.draw() * len(ways))]) if ways else ""
            is_fact = self.speaker == "system" and act.intent in _FACTS
            mentions.append(Mention(act, words, fact if is_fact else wish, text))

    def sentences(self) -> list[str]:
        """Either side may use any intent, if seldom, so both sides' steps are taken."""
        informs = self.mentions.pop(Intent.INFORM, [])
        requests = self.mentions.pop(Intent.REQUEST, [])
        stages: tuple[list[str], ...] = [], [], [], []
        for intent, sentence in self.own:
            stages[_STAGES.get(intent, 1)].append(sentence)
        for intent, mentions in self.mentions.items():
            stages[_STAGES.get(intent, 1)].extend(getattr(self, f"say_{intent}")(mentions, informs))
        opening, news, values, questions = stages
        if informs:
            values += self.inform(informs, bool(news or values))
        if requests:
            questions += self.request(requests)
        return opening + news + values + questions

    def inform(self, informs: list[Mention], follows: bool) -> list[str]:
        raise NotImplementedError

    def request(self, requests: list[Mention]) -> list[str]:
        raise NotImplementedError

    # Each step may take from `informs` those that it says.

    def say_want(self, _: list[Mention], informs: list[Mention]) -> list[str]:
        said = []
        for name in dict.fromkeys(self.tasks.get(Intent.WANT, [""])):
            task = self.words.task(name, transaction=False)
            room = IN_ONE_PHRASE if self.draw() < 0.75 else int(self.draw() * 3)
            if task.is_plain_search:
                wishes = take(informs, [m for m in informs if not m.words.is_detail], room)
                said.append(self._say("user", "search", self._thing(wishes)))
            else:
                fitting = [m for m in informs if m.act.slot in task.task.inputs or is_name(m)]
                said.append(self._task(task, "want", take(informs, fitting, room)))
        return said

    def say_affirm(self, mentions: list[Mention], _: list[Mention]) -> list[str]:
        return self._answer(Intent.AFFIRM, mentions)

    def say_negate(self, mentions: list[Mention], _: list[Mention]) -> list[str]:
        return self._answer(Intent.NEGATE, mentions)

    def say_reqalts(self, *_: list[Mention]) -> list[str]:
        return [self._say("user", "reqalts")]

    def say_count(self, *_: list[Mention]) -> list[str]:
        value, text = self.count
        return [self._say("system", "count_one" if value == "1" else "count", text)]

    def say_offer(self, mentions: list[Mention], informs: list[Mention]) -> list[str]:
        names = [mention.text for mention in mentions if is_name(mention) and mention.text]
        informs[:0] = [mention for mention in mentions if not is_name(mention)]
        traits = [m for m in informs if m.words.is_input and not m.words.is_detail]
        if not names:  # it is known by its times
            traits += [m for m in informs if m.words.sense in _TIMES and m not in traits]
        # A phrase has room for one value of a slot, and describes one entity.
        traits = list({m.act.slot: m for m in traits}.values()) if len(names) < 2 else []
        traits = take(informs, traits, IN_ONE_PHRASE + (not names))
        if not names:
            return [self._say("system", "offer_nameless", self._thing(traits))]
        if not traits:
            return [self._say("system", "offer", listed(names, "or"))]
        described = self._say("system", "offer_described", listed(names, "or"))
        return [described.replace(Y, self._thing(traits))]

    def say_nooffer(self, mentions: list[Mention], _: list[Mention]) -> list[str]:
        again = any(act.intent == Intent.REQALTS for act in self._heard())
        thing = self._thing(mentions, "another" if again else "a")
        return [self._say("system", "nooffer", thing if mentions else f"{thing} like that")]

    def say_confirm(self, mentions: list[Mention], _: list[Mention]) -> list[str]:
        if len(mentions) > 1 and all(m.words.is_detail and m.text for m in mentions):
            return [self._say("system", "confirm_details", modifiers(mentions, self.draw)[1:])]
        what = listed(each("short", mentions, self.draw)) if mentions else "that"
        return [self._say("system", "confirm", what)]

    def say_select(self, mentions: list[Mention], _: list[Mention]) -> list[str]:
        by_slot: dict[str, list[str]] = {}
        same = self.draw()  # so that the choices are put alike
        for mention, text in zip(mentions, each("short", mentions, lambda: same), strict=True):
            by_slot.setdefault(mention.act.slot, []).append(text)
        choices = [listed(texts, "or") for texts in by_slot.values()] or ["one of these"]
        return [self._say("system", "select", choice) for choice in choices]

    def say_propose(self, mentions: list[Mention], _: list[Mention]) -> list[str]:
        return self._report(Intent.PROPOSE, mentions)

    def say_done(self, mentions: list[Mention], informs: list[Mention]) -> list[str]:
        informs[:0] = mentions
        details = [mention for mention in informs if mention.words.is_detail]
        return self._report(Intent.DONE, take(informs, details, IN_ONE_PHRASE + 1))

    def say_failed(self, mentions: list[Mention], _: list[Mention]) -> list[str]:
        return self._report(Intent.FAILED, mentions)

    def _report(self, intent: Intent, mentions: list[Mention]) -> list[str]:
        names = dict.fromkeys(self.tasks.get(intent, [""]))
        tasks = (self.words.task(name, transaction=True) for name in names)
        return [self._task(task, intent, mentions) for task in tasks]

    def _answer(self, intent: Intent, mentions: list[Mention]) -> list[str]:
        said = []
        if mentions:
            what = listed(each("short", mentions, self.draw), "and" if intent == "affirm" else "or")
            said.append(self.book.say(f"{intent}_value", self.draw, what))
        for name in self.tasks.get(intent, ()):
            said.append(self._task(self.words.task(name, transaction=True), intent, []))
        if said:
            return said
        asked = {act.intent for act in self._heard()}
        forms = (f"{intent}_{each}" for each in ("confirm", "propose") if each in asked)
        return [self.book.say(next((f for f in forms if self.book[f]), intent), self.draw)]

    def _task(self, task: TaskWords, form: str, mentions: list[Mention]) -> str:
        for count in mentions if task.counter else ():
            if count.act.slot == task.counter and count.text:
                rest = modifiers([m for m in mentions if m is not count], self.draw, "target")
                book = task.counted_books[count.act.value == "1"]
                return book.say(form, self.draw, rest).replace(Y, count.text)
        return task.book.say(form, self.draw, modifiers(mentions, self.draw, "target"))

    def _thing(self, mentions: list[Mention], determiner: str = "a") -> str:
        nouns = self.words.nouns
        return noun_phrase(mentions, nouns[int(self.draw() * len(nouns))], self.draw, determiner)

    def _say(self, role: Role, form: str, x: str = "") -> str:
        book = self.book if role == self.speaker else self.words.books[role, False]
        return book.say(form, self.draw, x)

    def _heard(self) -> Sequence[Act]:
        return self.context.last(LISTENER[self.speaker])


def is_name(mention: Mention) -> bool:
    return mention.words.sense == "name"


def take(mentions: list[Mention], wanted: list[Mention], room: int) -> list[Mention]:
    """Move out those that fit in a phrase. "Any" and "unknown" read better as clauses."""
    taken = [each for each in wanted if each.act.value not in STAND_INS][:room]
    for mention in taken:
        mentions.remove(mention)
    return taken
