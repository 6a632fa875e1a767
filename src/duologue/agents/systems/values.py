"""Learnt action values as a system. It plays the best action."""

from duologue.agents.registry import Hardware
from duologue.agents.saved import saved_settings
from duologue.agents.systems.actions import LAYOUT, Repertoire
from duologue.agents.systems.policy import PREFIX, check_features
from duologue.domain.schema import Domain
from duologue.engine.observing import respond
from duologue.engine.players import Side
from duologue.engine.records import Ints
from duologue.nn.hardware import find_device, using_threads
from duologue.nn.values import Layout, QNetwork, Shape
from duologue.nn.weights import restore
from duologue.runs.folder import Run


class ValuePlayer:
    batch_size = 1024

    def __init__(self, network: QNetwork, repertoire: Repertoire) -> None:
        self._network, self._repertoire = network, repertoire

    def reset(self, side: Side, rows: Ints) -> None:
        """The tracker holds all of its state."""

    def act(self, side: Side, rows: Ints) -> None:
        with using_threads(1):
            actions = self._network.best(self._repertoire.look(side, rows))
        respond(side, rows, *self._repertoire.spell(side, rows, actions))


def load_network(run: Run, prefix: str, layout: Layout, hardware: Hardware) -> QNetwork:
    check_features(run)
    network = QNetwork(saved_settings(Shape, run), layout)
    restore(run, {prefix: network})
    return network.to(find_device(hardware.device))


def load(run: Run, domain: Domain, hardware: Hardware) -> ValuePlayer:
    repertoire = Repertoire(domain, saved_settings(Shape, run).compound)
    return ValuePlayer(load_network(run, PREFIX, LAYOUT, hardware), repertoire)
