"""The sentences for what one utterance says about one service."""

from collections.abc import Sequence

from duologue.domain.acts import DONTCARE, UNKNOWN, Act, Intent, Role
from duologue.domain.schema import Kind
from duologue.domain.values import tidy
from duologue.language.context import Context
from duologue.language.writing.draft import (
    Mention,
    clauses,
    each,
    marked,
    modifiers,
    noun_phrase,
)
from duologue.language.writing.english import listed
from duologue.language.writing.phrasebook import Draw, Y
from duologue.language.writing.services import ServiceWords, TaskWords

_IN_ONE_PHRASE = 4
"""More wishes or facts than this get sentences of their own."""
_FACTS = (Intent.INFORM, Intent.OFFER, Intent.DONE)


class Passage:
    """Takes acts one by one, then words them together. A subclass knows one side's habits."""

    speaker: Role
    listener: Role

    def __init__(self, words: ServiceWords, context: Context, draw: Draw) -> None:
        self.words, self.context, self.draw = words, context, draw
        later = context.service not in ("", words.service.name)
        self.book = words.books[self.speaker, later]
        self.mentions: dict[str, list[Mention]] = {}
        """By intent, which is here even if its acts name no slot."""
        self.tasks: dict[str, list[str]] = {}
        self.count = "", ""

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
        said: list[str] = []
        last: list[str] = []
        for intent, mentions in self.mentions.items():
            step = getattr(self, f"say_{intent}")
            (last if intent in ("confirm", "select", "propose") else said).extend(
                step(mentions, informs)
            )
        if informs:
            said += self.inform(informs, bool(said))
        return said + last + (self.request(requests) if requests else [])

    def inform(self, informs: list[Mention], follows: bool) -> list[str]:
        raise NotImplementedError

    def request(self, requests: list[Mention]) -> list[str]:
        raise NotImplementedError

    # Each step may take from `informs` those that it says.

    def say_want(self, _: list[Mention], informs: list[Mention]) -> list[str]:
        said = []
        for name in dict.fromkeys(self.tasks.get(Intent.WANT, [""])):
            task = self.words.task(name, transaction=False)
            room = _IN_ONE_PHRASE if self.draw() < 0.75 else int(self.draw() * 3)
            if task.is_plain_search:
                wishes = _take(informs, [m for m in informs if not m.words.is_detail], room)
                said.append(self._say("user", "search", self._thing(wishes)))
            else:
                fitting = [m for m in informs if m.act.slot in task.task.inputs or _is_name(m)]
                said.append(self._task(task, "want", _take(informs, fitting, room)))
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
        names = [mention.text for mention in mentions if _is_name(mention) and mention.text]
        informs[:0] = [mention for mention in mentions if not _is_name(mention)]
        traits = [m for m in informs if m.words.is_input and not m.words.is_detail]
        traits = _take(informs, traits, _IN_ONE_PHRASE + (not names))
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
        return self._report(Intent.DONE, _take(informs, details, _IN_ONE_PHRASE + 1))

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
        for count in mentions if task.counter and form == "want" else ():
            if count.act.slot == task.counter and count.text and count.act.value != "1":
                rest = modifiers((m for m in mentions if m is not count), self.draw, "target")
                return task.counted_book.say(form, self.draw, rest).replace(Y, count.text)
        return task.book.say(form, self.draw, modifiers(mentions, self.draw, "target"))

    def _thing(self, mentions: list[Mention], determiner: str = "a") -> str:
        nouns = self.words.nouns
        return noun_phrase(mentions, nouns[int(self.draw() * len(nouns))], self.draw, determiner)

    def _say(self, role: Role, form: str, x: str = "") -> str:
        book = self.book if role == self.speaker else self.words.books[role, False]
        return book.say(form, self.draw, x)

    def _heard(self) -> Sequence[Act]:
        return self.context.last(self.listener)


class UserPassage(Passage):
    speaker, listener = "user", "system"

    def inform(self, informs: list[Mention], follows: bool) -> list[str]:
        draw = self.draw
        changed: dict[str, list[Mention]] = {}
        heard = [act for act in self._heard() if act.service == self.words.service.name]
        asked = {act.slot for act in heard if act.intent in (Intent.REQUEST, Intent.SELECT)}
        for mention in list(informs):
            if form := self._change(mention.act, heard):
                changed.setdefault(form, []).append(mention)
                informs.remove(mention)
        said = [
            self.book.say(form, draw, listed(each("short", mentions, draw)))
            for form, mentions in changed.items()
        ]
        follows = follows or bool(said)
        if not follows and len(informs) == 1 and asked == {informs[0].act.slot} and draw() < 0.6:
            [alone] = each("alone", informs, draw)
            return [self.book.say("answer", draw, alone) if informs[0].text else f"{alone}."]
        style = 1.0 if follows else draw()
        if style < 0.35 and asked:
            answers = _take(informs, [m for m in informs if m.text or m.act.slot in asked], 4)
            if answers:
                said.append(self.book.say("answer", draw, listed(each("short", answers, draw))))
        elif style < 0.7:
            wishes = [mention for mention in informs if not mention.words.is_detail]
            if wishes := _take(informs, wishes, _IN_ONE_PHRASE):
                said.append(self.book.say("refine", draw, self._loosely(wishes)))
            details = [mention for mention in informs if mention.words.is_detail]
            if details := _take(informs, details, _IN_ONE_PHRASE + 1):
                said.append(self.book.say("details", draw, modifiers(details, draw)[1:]))
        return said + clauses("wish", informs, draw)

    def request(self, requests: list[Mention]) -> list[str]:
        draw = self.draw
        named = [mention for mention in requests if mention.words.kind != Kind.YESNO]
        if len(named) == 1 and draw() < 0.6:
            named = []
        said = [self.book.say("request", draw, listed(each("label", named, draw)))] if named else []
        return said + each("query", (m for m in requests if m not in named), draw)

    def _change(self, act: Act, heard: list[Act]) -> str:
        """How to put a value that differs from the one that the system has just spoken of."""
        for other in heard:
            if other.slot != act.slot or other.value in ("", act.value) or act.value == DONTCARE:
                continue
            if other.intent in (Intent.NOOFFER, Intent.FAILED):
                return "instead"
            if other.intent in (Intent.INFORM, Intent.CONFIRM):
                before = self._said_before(act)
                if before:
                    return "insist" if before == act.value else "correct"
        return ""

    def _said_before(self, act: Act) -> str:
        for speaker, acts, _ in reversed(self.context.history):
            for old in acts if speaker == "user" else ():
                if (old.slot, old.service, old.intent) == (act.slot, act.service, Intent.INFORM):
                    return old.value
        return ""

    def _loosely(self, wishes: list[Mention]) -> str:
        if self.context.service != self.words.service.name or _is_name(wishes[0]):
            return self._thing(wishes)
        return noun_phrase(wishes, "one", self.draw)


class SystemPassage(Passage):
    speaker, listener = "system", "user"

    def inform(self, informs: list[Mention], follows: bool) -> list[str]:
        details = _take(informs, [m for m in informs if m.words.is_detail], len(informs))
        said = clauses("fact", informs, self.draw)
        if details:
            said.append(self.book.say("details", self.draw, modifiers(details, self.draw)[1:]))
        return said

    def request(self, requests: list[Mention]) -> list[str]:
        joined = [mention for mention in requests if mention.book["which"]]
        if len(joined) < 2 or (len(requests) == 2 and self.draw() < 0.3):
            return each("ask", requests, self.draw)
        question = self.book.say("request", self.draw, listed(each("which", joined, self.draw)))
        return [question, *each("ask", (m for m in requests if m not in joined), self.draw)]


def _is_name(mention: Mention) -> bool:
    return mention.words.sense == "name"


def _take(mentions: list[Mention], wanted: list[Mention], room: int) -> list[Mention]:
    """Move out those that fit in a phrase. "Any" and "unknown" read better as clauses."""
    taken = [each for each in wanted if each.act.value not in (DONTCARE, UNKNOWN, "")][:room]
    for mention in taken:
        mentions.remove(mention)
    return taken
