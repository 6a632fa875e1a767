"""A dialogue in words as an environment of tools, for TRL's `GRPOTrainer`."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

from duologue.agents.plain import SystemTurn
from duologue.agents.registry import AgentSpec, Hardware, load_agent
from duologue.domain.load import load_domain
from duologue.domain.schema import Domain
from duologue.domain.values import is_dontcare
from duologue.engine.arena import Arena
from duologue.engine.catalog import Catalog
from duologue.engine.codec import Codec
from duologue.engine.codes import PASS
from duologue.engine.conditions import Conditions
from duologue.engine.players import Absent, Player
from duologue.files import PathLike
from duologue.language.channel import open_channel

OVER = "The customer has left."
_ROWS_SHOWN, _MOST_COUNTED = 3, 1000
_LONGEST_REPLY = 2000


def text_environment(
    domain: PathLike | Domain,
    *,
    user: AgentSpec = "agenda",
    noise: float = 0.0,
    reader: PathLike | None = None,
    writer: PathLike | None = None,
    seed: int = 0,
    held_out: bool = False,
) -> Callable[[], "TextEnv"]:
    """An `environment_factory`. Its environments share one domain, reader and writer."""
    loaded, hardware = load_domain(domain), Hardware()
    conditions = Conditions(
        codec=Codec(Catalog(loaded)),
        seed=seed,
        noise=noise,
        channel=open_channel(loaded, hardware, text=True, reader=reader, writer=writer),
        training=not held_out,
    )
    return partial(TextEnv, conditions, load_agent("user", user, loaded, hardware).player)


def instructions(domain: PathLike | Domain) -> str:
    """A system prompt that names the domain's services, slots and transactions."""
    loaded = load_domain(domain)
    lines = [f"You help a customer. {loaded.description} Speak only with `say`, and only truly."]
    for service in loaded.services.values():
        for task in service.tasks.values():
            call = f"transact {service.name}, task {task.name}, with"
            call = call if task.transaction else f"search {service.name} by"
            lines.append(f"You can {call}: {', '.join(task.inputs or [service.name_slot or ''])}.")
    return "\n".join(lines)


class TextEnv:
    """TRL offers the model each public method but `reset` and `get_reward`.

    They and the properties go through the system's view, which holds no goal and no verdict.
    """

    def __init__(self, conditions: Conditions, user: Player) -> None:
        self._domain = conditions.codec.catalog.domain
        self._arena = Arena(conditions, user, Absent(), rows=1, capacity=1)

    def reset(self, dialogue: int, **_: Any) -> str:
        """Begin the dialogue with this number, and return the customer's opening."""
        self._arena.begin(dialogue)
        return self._heard()

    def say(self, text: str) -> str:
        """Speak to the customer.

        Args:
            text: Your reply.

        Returns:
            The customer's answer.
        """
        if self.is_open:
            self._arena.systems.say_text(0, str(text)[:_LONGEST_REPLY])
            self._arena.settle()
        return self._heard()

    def search(self, service: str, values: dict[str, str]) -> str:
        """Look in a service's table.

        Args:
            service: Its name.
            values: What the customer wants, by slot.

        Returns:
            How many rows match, and the first few.
        """
        if not self.is_open:
            return OVER
        wishes = {slot: x for slot, x in values.items() if x and not is_dontcare(str(x))}
        rows = self._turn().search(service, wishes, _MOST_COUNTED)
        shown = [{"row": each.row, **each} for each in rows[:_ROWS_SHOWN]]
        return json.dumps({"matches": len(rows), "rows": shown}, ensure_ascii=False)

    def transact(
        self,
        service: str,
        task: str,
        values: dict[str, str],
        row: int | None = None,
        amend: bool = False,
    ) -> str:
        """Make a transaction.

        Args:
            service: Its service.
            task: Its name.
            values: Its details, by slot.
            row: The row that it is for.
            amend: Change the one already made.

        Returns:
            Whether it was made, and its outputs.
        """
        if not self.is_open:
            return OVER
        call = self._turn().transact(service, task, values, row, replace=amend)
        return json.dumps({"ok": call.ok, **call.outputs}, ensure_ascii=False)

    def get_reward(self) -> float:
        """1 for a pass, and else half the share of the goal that was honestly met.

        Turns cost nothing, or a group of failures would teach silence. A model that has stopped
        stays silent until the customer leaves.
        """
        while self.is_open:
            self.say("")
        result = self._arena.batch.results[0]
        return float(result["outcome"] == PASS or result["progress"] * result["honest"] / 2)

    @property
    def is_open(self) -> bool:
        return bool(len(self._arena.systems.to_speak()))

    @property
    def best_match(self) -> dict[str, str]:
        """For a model that calls no tools: a row that suits what the tracker has heard, if any."""
        name = self._arena.systems.context(0).service
        has_table = name and self._domain.services[name].table
        return dict(*self._turn().search(name, limit=1)) if has_table else {}

    def _heard(self) -> str:
        return self._arena.systems.heard_text(0) if self.is_open else OVER

    def _turn(self) -> SystemTurn:
        return SystemTurn(self._arena.systems, 0, self._domain)
