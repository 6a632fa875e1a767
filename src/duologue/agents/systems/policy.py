"""A trained policy as a system. It plays its likeliest moves."""

import torch

from duologue.agents.registry import Hardware
from duologue.agents.saved import saved_settings
from duologue.domain.schema import Domain
from duologue.engine import features
from duologue.engine.observing import observe, respond
from duologue.engine.players import Side
from duologue.engine.records import Ints
from duologue.errors import InputError
from duologue.nn.hardware import find_device, using_threads
from duologue.nn.policies import FlatPolicy, Policy, Shape, View, make_policy
from duologue.nn.weights import load_arrays
from duologue.runs.folder import Run

PREFIX = "system."


class PolicyPlayer:
    batch_size = 1024

    def __init__(self, policy: Policy, hardware: Hardware) -> None:
        self._device, self._threads = find_device(hardware.device), hardware.threads
        self._policy, self._width = policy.to(self._device), policy.main_head.in_features

    def reset(self, side: Side, rows: Ints) -> None:
        """The tracker holds all of its state."""

    def view(self, side: Side, rows: Ints) -> View:
        return View.of(observe(side, rows), self._device)

    def act(self, side: Side, rows: Ints) -> None:
        with torch.inference_mode(), using_threads(self._threads, self._width):
            choices, _ = self._policy(self.view(side, rows))
            respond(side, rows, *(moves.numpy(force=True) for moves in choices.likeliest()))


def check_features(run: Run) -> None:
    if run.config.versions.get("features") != str(features.VERSION):
        raise InputError(f"{run.folder} was trained on other features than this version's")


def load_policy(run: Run, domain: Domain) -> Policy:
    check_features(run)
    policy, arrays = make_policy(saved_settings(Shape, run), domain), run.load(PREFIX)[0]
    if isinstance(policy, FlatPolicy) and arrays.get("layout") != policy.layout.numpy():
        raise InputError(
            f"{run.folder} has a flat network, which only fits the services and slots of "
            f"{run.config.domain}; train with the default network to change domain"
        )
    load_arrays(policy, arrays, run.folder)
    return policy


def load(run: Run, domain: Domain, hardware: Hardware) -> PolicyPlayer:
    return PolicyPlayer(load_policy(run, domain), hardware)
