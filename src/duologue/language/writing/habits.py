"""How each side gives values and asks for them."""

from duologue.domain.acts import DONTCARE, Act, Intent
from duologue.domain.schema import Kind
from duologue.language.writing.draft import Mention, clauses, each, modifiers, noun_phrase
from duologue.language.writing.english import listed
from duologue.language.writing.passages import IN_ONE_PHRASE, Passage, is_name, take


class UserPassage(Passage):
    speaker = "user"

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
            answers = [m for m in informs if m.text or m.act.slot in asked]
            answers = take(informs, answers, IN_ONE_PHRASE)
            if any(mention.words.sense in ("origin", "destination") for mention in answers):
                said.append(self.book.say("answer", draw, modifiers(answers, draw, "target")[1:]))
            elif answers:
                said.append(self.book.say("answer", draw, listed(each("short", answers, draw))))
        elif style < 0.7:
            wishes = [mention for mention in informs if not mention.words.is_detail]
            if wishes := take(informs, wishes, IN_ONE_PHRASE):
                said.append(self.book.say("refine", draw, self._loosely(wishes)))
            details = [mention for mention in informs if mention.words.is_detail]
            if details := take(informs, details, IN_ONE_PHRASE + 1):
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
        if self.context.service != self.words.service.name or is_name(wishes[0]):
            return self._thing(wishes)
        return noun_phrase(wishes, "one", self.draw)


class SystemPassage(Passage):
    speaker = "system"

    def inform(self, informs: list[Mention], follows: bool) -> list[str]:
        details = take(informs, [m for m in informs if m.words.is_detail], len(informs))
        said = clauses("fact", informs, self.draw)
        if details:
            said.append(self.book.say("details", self.draw, modifiers(details, self.draw)[1:]))
        return said

    def request(self, requests: list[Mention]) -> list[str]:
        joined = [mention for mention in requests if mention.book["which"]]
        if len(requests) > 2 and len(joined) < len(requests) - 1:
            named = [mention for mention in requests if mention.words.kind != Kind.YESNO]
            labels = listed(each("label", named, self.draw)) if named else ""
            asked = each("ask", (m for m in requests if m not in named), self.draw)
            return [self.book.say("request_labels", self.draw, labels)] * bool(named) + asked
        if len(joined) < 2 or (len(requests) == 2 and self.draw() < 0.3):
            return each("ask", requests, self.draw)
        question = self.book.say("request", self.draw, listed(each("which", joined, self.draw)))
        return [question, *each("ask", (m for m in requests if m not in joined), self.draw)]
