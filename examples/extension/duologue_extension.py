"""A user, a system, a reward and an importer, as another package adds them."""

from pathlib import Path

from duologue import Act, SystemTurn, UserTurn, init
from duologue.corpora.download import Download
from duologue.corpora.summary import ImportSummary
from duologue.domain.dialogues import Dialogue


class Blunt:
    """Says each task of its goal in one breath."""

    def act(self, turn: UserTurn) -> list[Act]:
        for task in turn.goal.tasks[turn.number :]:
            wishes = [Act("inform", task.service, *wish) for wish in task.values.items()]
            questions = [Act("request", task.service, slot) for slot in task.requests]
            return [Act("want", task.service, task=task.task), *wishes, *questions]
        return [Act("bye")]


class Finder:
    """Offers the first match, and answers questions about it. It books nothing."""

    def act(self, turn: SystemTurn) -> list[Act]:
        if not (service := turn.heard[-1].service):
            return [Act("bye")]
        if not (matches := turn.search(service)):
            return [Act("nooffer", service)]
        row, name = matches[0], turn.domain.services[service].name_slot or ""
        asked = [act.slot for act in turn.heard if act.intent == "request" and act.slot in row]
        offer = Act("offer", service, name, row.get(name, ""), entity=row.row)
        return [offer, *(Act("inform", service, slot, row[slot]) for slot in asked)]


def brief(dialogue: Dialogue) -> float:
    return -sum(len(turn.system.acts) for turn in dialogue.turns)


def import_wishlist(download: Download, folder: Path, summary: ImportSummary) -> None:
    """Lines such as `Kite = toys`."""
    table = folder / "wishes.csv"
    table.write_bytes(b"name,shelf\n" + download.need("wishlist.txt").read().replace(b" = ", b","))
    init(folder, table, force=True)
