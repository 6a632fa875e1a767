"""A memory network as a system in words or, in a domain without services, as a chat agent."""

from collections.abc import Sequence

from duologue.agents.end_to_end.generator import check_services
from duologue.agents.end_to_end.player import EndToEndPlayer, Reply
from duologue.agents.end_to_end.situation import Desk, Situation
from duologue.agents.retrieval.model import Retriever, load_retriever
from duologue.agents.retrieval.stories import Narrator, candidate, chat_story
from duologue.domain.schema import Domain
from duologue.engine.catalog import Catalog
from duologue.errors import InputError
from duologue.language.delexical import words
from duologue.runs.folder import Run
from duologue.runs.hardware import Hardware

_MOST_LINES = 4


class RetrievingModel:
    def __init__(self, retriever: Retriever, desk: Desk) -> None:
        self._retriever, self.desk = retriever, desk
        self._narrator = Narrator(desk, retriever.shape.match_types)

    def replies(self, situations: Sequence[Situation]) -> list[Reply]:
        answers = self._retriever.answer([self._narrator.live(now) for now in situations])
        return [
            Reply(words(text), {"intent": intent} if intent else {}) for text, intent in answers
        ]


def load(run: Run, domain: Domain, hardware: Hardware) -> EndToEndPlayer:
    retriever, desk = load_retriever(run, hardware), Desk(Catalog(domain))
    if not retriever.book.repertoire.has_services:
        raise InputError(
            f"{run.folder} learnt from {run.config.domain}, which has no services; chat with it "
            f"without --domain, or train one on {domain.name}"
        )
    check_services(run, retriever.book.vocabulary, desk)
    return EndToEndPlayer(RetrievingModel(retriever, desk))


class RetrievingChat:
    """It speaks on where users stay silent. A call is a reply, which nothing answers."""

    def __init__(self, run: Run, hardware: Hardware) -> None:
        self.name, self._retriever = str(run.folder), load_retriever(run, hardware)
        if self._retriever.book.repertoire.has_services:
            raise InputError(f"{run.folder} serves {run.config.domain}; name that with --domain")

    def reply(self, histories: Sequence[Sequence[str]]) -> list[str]:
        unfinished, said = self._retriever.book.repertoire.unfinished, [""] * len(histories)
        speaking = dict(enumerate(histories))
        for _ in range(_MOST_LINES):
            answers = self._retriever.answer([chat_story(each) for each in speaking.values()])
            for row, (text, _) in zip(list(speaking), answers, strict=True):
                said[row] = f"{said[row]}\n{text}".lstrip()
                speaking[row] = [*histories[row], said[row], ""]
                if candidate(text).meaning not in unfinished:
                    del speaking[row]
            if not speaking:
                break
        return said
