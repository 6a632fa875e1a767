"""A person talks to a system chosen blind, and rates it."""

import logging
import random
from collections import Counter, OrderedDict
from collections.abc import Callable
from threading import Lock
from typing import Any

from msgspec.structs import replace

from duologue.agents.hosting import Conversation, Host
from duologue.agents.remote import is_bot
from duologue.domain.dialogues import Dialogue
from duologue.domain.schema import Domain
from duologue.engine.replay import regrade
from duologue.errors import InputError, UnreachableError
from duologue.evaluate.ratings import BEST, WORST, Rated
from duologue.language.writing.goals import goal_describer
from duologue.web.studio.activities.activity import Activity, Form, chosen, typed
from duologue.web.studio.records import Trial
from duologue.web.studio.store import Rater, Store, Task, UnsavedError

MAX_TURNS = 100
_MAX_LIVE = 500
_FIRST = 1 << 32
"""Of the dialogues' numbers, past those that a simulation draws its goals by."""
_LOG = logging.getLogger("duologue")


class Trials(Activity[Trial]):
    name, title, kind = "trials", "Talk to an assistant", Trial
    summary = "Have a conversation, then say how it went."

    def __init__(
        self, store: Store, each: int, domain: Domain | None, load: Callable[[str], Host]
    ) -> None:
        """The domain is one with services, or None where people just chat."""
        super().__init__(store, each)
        self.domain, self._load = domain, load
        self._describe = goal_describer(domain) if domain else None
        self.specs: dict[str, str] = {}
        """By the system's name, which holds no secret."""
        self._hosts: dict[str, Host] = {}
        self._playing: list[str] = []
        self._live: OrderedDict[int, Conversation] = OrderedDict()
        self._live_lock = Lock()
        self.on_answer: Callable[[], object] = lambda: None

    def enrol(self, spec: str, instead_of: str = "") -> None:
        """A system that has made way finishes the trials that it has begun."""
        host = self._load(spec)
        self._hosts[host.name], self.specs[host.name] = host, spec
        self._playing = [x for x in self._playing if x not in (instead_of, host.name)] + [host.name]

    def propose(self, rater: Rater) -> Trial:
        """Any of the systems that this rater has met least."""
        tasks = self.store.tasks(Trial)
        own = Counter(task.item.system for task in self.store.tasks(Trial, rater))
        system = min(self._playing, key=lambda name: (own[name], random.random()))
        return Trial(key=str(int(tasks[-1].item.key) + 1 if tasks else _FIRST), system=system)

    def is_current(self, item: Trial) -> bool:
        return item.system in self._hosts

    def show(self, task: Task[Trial]) -> dict[str, Any]:
        dialogue = self._dialogue(task)
        goal = self._describe(dialogue.goal) if dialogue.goal and self._describe else ""
        return {"dialogue": dialogue, "goal": goal.splitlines(), "over": _is_over(dialogue)}

    def say(self, task: Task[Trial], form: Form) -> None:
        """The form names the turn that it is for, so that sending it twice says it once."""
        dialogue = self._dialogue(task)
        if _is_over(dialogue) or form.get("turn") != str(len(dialogue.turns)):
            return
        text, conversation = typed(form, "text", "Type a message first."), self._resumed(task)
        try:
            conversation.say(text)
        except (InputError, UnreachableError) as error:  # its message would name the system
            _LOG.warning("%s", error)
            self._hang_up(task)
            raise InputError("The assistant cannot be reached; please try again soon.") from None
        try:
            self.store.update(task, replace(task.item, dialogue=_copy(conversation.dialogue)))
        except UnsavedError:
            self._hang_up(task)  # or the rater would see, and rate, a turn that was not kept
            raise

    def accept(self, task: Task[Trial], form: Form) -> Trial:
        dialogue, succeeded = task.item.dialogue, None
        if not (dialogue and dialogue.turns):
            raise InputError("Please talk to the assistant first.")
        if dialogue.goal and self.domain:
            said = chosen(form, "succeeded", ("yes", "no"), "Please say whether it succeeded.")
            succeeded, dialogue = said == "yes", next(regrade(self.domain, [dialogue]))
        marks = map(str, range(WORST, BEST + 1))
        rating = int(chosen(form, "rating", marks, "Please give a rating."))
        notes = {
            "user": "scripted" if task.rater.scripted else "person",
            "rater": task.rater.id,
            "agent": task.item.system,
            "succeeded": succeeded,
            "rating": rating,
        }
        dialogue = replace(dialogue, id=f"trial-{task.id}", meta=dialogue.meta | notes)
        answers = {"succeeded": succeeded, "rating": rating, "comment": typed(form, "comment")}
        return replace(task.item, dialogue=dialogue, **answers)

    def answer(self, task: Task[Trial], form: Form) -> None:
        super().answer(task, form)
        self._hang_up(task)
        self.on_answer()

    def _dialogue(self, task: Task[Trial]) -> Dialogue:
        saved = task.item.dialogue
        return saved if saved and _is_over(saved) else self._resumed(task).dialogue

    def _resumed(self, task: Task[Trial]) -> Conversation:
        with self._live_lock:
            if conversation := self._live.get(task.id):
                self._live.move_to_end(task.id)
                return conversation
        conversation = self._replayed(task)
        with self._live_lock:
            self._live[task.id] = conversation
            if len(self._live) > _MAX_LIVE:
                self._live.popitem(last=False)[1].close()
        return conversation

    def _replayed(self, task: Task[Trial]) -> Conversation:
        """A system that answers as before goes on where it was. With any other, it starts again."""
        item = task.item
        host, number, saved = self._hosts[item.system], int(item.key), item.dialogue
        conversation = host.open(number)
        if saved and saved.turns:
            # What a bot hears twice, it may book twice.
            has_effects = is_bot(self.specs[item.system]) or "replies" in saved.meta
            if not has_effects and _repeats(conversation, saved):
                return conversation
            conversation.close()
            conversation = host.open(number)
            item = replace(item, interrupted=[*item.interrupted, saved])
        self.store.update(task, replace(item, dialogue=_copy(conversation.dialogue)))
        return conversation

    def _hang_up(self, task: Task[Trial]) -> None:
        with self._live_lock:
            if conversation := self._live.pop(task.id, None):
                conversation.close()


def _repeats(conversation: Conversation, saved: Dialogue) -> bool:
    return conversation.dialogue.goal == saved.goal and all(
        not conversation.dialogue.ending
        and conversation.say(turn.user.text).system.text == turn.system.text
        for turn in saved.turns
    )


def _is_over(dialogue: Dialogue) -> bool:
    return bool(dialogue.ending) or len(dialogue.turns) >= MAX_TURNS


def _copy(dialogue: Dialogue) -> Dialogue:
    return replace(dialogue, turns=dialogue.turns[:])


def finished(store: Store) -> list[tuple[Task[Trial], Dialogue]]:
    return [(task, task.item.dialogue) for task in store.answers(Trial) if task.item.dialogue]


def rated(trial: Trial, dialogue: Dialogue) -> Rated:
    services = dict.fromkeys(x.service for x in dialogue.goal.tasks) if dialogue.goal else {}
    passed = dialogue.verdict.outcome == "pass" if dialogue.verdict else None
    return Rated(
        trial.system, list(services), len(dialogue.turns), trial.rating, trial.succeeded, passed
    )
