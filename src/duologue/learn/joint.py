"""What the methods that learn in the two-player game share: its sides, its play and its checks."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import nn

from duologue.agents.registry import Hardware, Role
from duologue.agents.saved import saved_values
from duologue.agents.systems.policy import PolicyPlayer, load_policy
from duologue.agents.users import neural
from duologue.agents.users.learned import LearnedUser
from duologue.engine.judge import PASS_REWARD
from duologue.engine.players import Player
from duologue.errors import InputError
from duologue.learn.diversity import Styles
from duologue.learn.game import Game, Rewards
from duologue.learn.learner import Learner, Setup, Step, Weight
from duologue.learn.on_policy import ActorCritic, Decision, Trainee, Tuning
from duologue.learn.registry import weights_of
from duologue.learn.warm_start import Corpus
from duologue.learn.watch import Watch
from duologue.nn.hardware import side_by_side
from duologue.nn.policies import Shape, View, make_policy
from duologue.runs.folder import Arrays, Run


@dataclass(frozen=True, kw_only=True)
class Settings(Shape, neural.TunedShape, neural.Manner, Tuning):
    temperature: Annotated[float, Field(ge=0.01, le=10)] = 1.0
    warm_start: bool = True
    """First imitate the domain's dialogues, if it has any, with each side that `--init` lacks."""
    user_entropy: Weight = 0.02
    """The user's bonus for variety. It stays to the end."""
    styles: Annotated[int, Field(ge=0, le=neural.HINTS)] = 0
    """The size of a population of users, who are rewarded for being told apart."""
    style_reward: Weight = 3.0


class Turn(NamedTuple):
    state: np.ndarray
    decisions: dict[Role, Decision]
    rewards: dict[str, np.ndarray]
    """Each role's own, and the `shared` one."""
    ended: np.ndarray


class Experience(list[Turn]):
    """Turns in a row. The last is there for its values, and opens the next experience."""

    def decisions(self, role: Role) -> list[Decision]:
        return [turn.decisions[role] for turn in self]

    def rewards(self, *names: str) -> np.ndarray:
        return np.array([[turn.rewards[name] for name in names] for turn in self[:-1]]).sum(1)

    def ended(self) -> np.ndarray:
        return np.stack([turn.ended for turn in self[:-1]])


class Joint(Learner):
    """A method says only how a side learns from experience."""

    roles: ClassVar[tuple[Role, ...]] = ("user", "system")
    defaults: ClassVar[Settings] = Settings()
    seconds = 120.0
    trainee: ClassVar[type[Trainee]] = Trainee
    faithful: ClassVar[bool] = False

    @classmethod
    def inherited(cls, run: Run) -> dict[str, Any]:
        has = weights_of(run.config.method)
        shapes: dict[str, Any] = {}
        if "policy" in has:
            shapes |= saved_values(Shape, run)
        if "token policy" in has:
            name, shape = neural.network_of(run)
            shapes |= {"user_network": name, "user_width": shape.width, "user_layers": shape.layers}
        return shapes

    def __init__(
        self, setup: Setup, settings: Settings, init: Run | None, *, watched: bool = True
    ) -> None:
        self.setup, self.settings, domain = setup, settings, setup.only_domain()
        if "system" in self.roles:
            setup.refuse_system()
        given = weights_of(init.config.method) if init else ()
        networks: dict[Role, nn.Module] = {}
        if init and "token policy" in given:
            networks["user"] = neural.load_network(init)
        if init and "policy" in given and "system" in self.roles:
            networks["system"] = load_policy(init, domain)
        self.corpus = Corpus.of(setup) if settings.warm_start else None
        self.cold = [role for role in self.roles if role not in networks and not setup.start]
        if settings.kl_tie and self.cold and not self.corpus:
            raise InputError("kl_tie needs a warm start: dialogues in the domain, or --init")
        shape = neural.Shape(width=settings.user_width, layers=settings.user_layers)
        networks.setdefault("user", neural.make_network(settings.user_network, shape))
        networks.setdefault("system", make_policy(settings, domain))
        widths = {"user": settings.user_width, "system": settings.width}
        self.sides = {
            role: self.trainee(role, ActorCritic(networks[role], widths[role], 0), settings, setup)
            for role in self.roles
        }
        self.game = Game(
            setup.conditions, settings.dialogues, setup.start, self.opponent(), self.faithful
        )
        self.styles = Styles(settings.styles, settings.dialogues, setup)
        self.watch, self.experience = Watch(setup, self.corpus) if watched else None, Experience()

    def opponent(self) -> Player | None:
        """The system, where it is not one that learns."""
        return None

    def learn(self, role: Role, experience: Experience, left: float) -> dict[str, float]:
        raise NotImplementedError

    def prepare(self, experience: Experience, left: float) -> None:
        """Work that both sides' learning needs."""

    def step(self, done: float) -> Step:
        left, last, checks = 1 - done, self.experience, {}
        if self.corpus and self.cold:
            self.corpus.imitate({role: self.sides[role] for role in self.cold})
        if self.styles.count and not self.setup.start and not last:
            self.styles.set_apart(self.sides["user"].networks.policy)
        self.cold = []
        for side in self.sides.values():
            side.begin_step(left)
        if self.watch and self.watch.is_due(done):
            checks = self.watch.check(self.players())
        if last:
            self.prepare(last, left)

        def learn(role: Role) -> dict[str, float]:
            return self.learn(role, last, left) if last and role in self.sides else {}

        def learn_both() -> dict[str, float]:  # three unequal jobs keep even two cores busier
            of_system, of_user = side_by_side(
                lambda: learn("system"), lambda: learn("user"), self.setup.threads
            )
            return of_system | of_user

        self.experience, learnt = side_by_side(
            lambda: self.collect(left), learn_both, self.setup.threads
        )
        step = self.game.dialogues.take_tally()
        language = self.watch.language() if self.watch else {}
        step.diagnostics = learnt | checks | self.styles.learn() | language
        return step

    def entropy_weight(self, role: Role, left: float) -> float:
        return self.settings.user_entropy if role == "user" else self.settings.entropy * left

    def collect(self, left: float) -> Experience:
        experience = Experience(self.experience[-1:])
        while len(experience) <= self.settings.horizon:
            experience.append(self.play_turn(left))
        return experience

    def play_turn(self, left: float) -> Turn:
        game, state, device = self.game, self.game.state(), self.setup.device
        no_insights, view, leaving = state[:, :0], game.user_view, game.leaving
        inputs = neural.Inputs(view, device, self.user_hints(state))
        decisions: dict[Role, Decision] = {"user": self.sides["user"].decide(inputs, no_insights)}
        game.speak(inputs.padded(decisions["user"].moves[0]).numpy(force=True))
        said = {"user": np.count_nonzero(game.spoken, 1), "system": np.zeros(len(state))}
        bonus = self.styles.reward(view, game.spoken, leaving) * self.settings.style_reward
        if self.watch:
            self.watch.note_user(view, game.spoken, leaving)
        if "system" in self.sides:
            seen = self.hinted(View.of(game.system_view(), device), state)
            decisions["system"] = self.sides["system"].decide(seen, no_insights)
            main, moves = (each.numpy(force=True) for each in decisions["system"].moves)
            game.reply(main, moves)
            said["system"] = np.count_nonzero(moves, 1)
            if self.watch:
                self.watch.note_system(main, moves)
        given = game.end_turn()
        rewards = self.rewards(given, left)
        rewards["user"] = rewards["user"] + bonus
        for role, count in said.items():
            rewards[role] = rewards[role] - self.settings.act_cost * count
        scaled = {name: (each / PASS_REWARD).astype(np.float32) for name, each in rewards.items()}
        return Turn(state, decisions, scaled, given.shared.ended)

    def rewards(self, given: Rewards, left: float) -> dict[str, np.ndarray]:
        shared = given.shared.reward + self.settings.shaping * left * given.shared.progress
        return {"user": given.user, "system": given.system, "shared": shared}

    def user_hints(self, state: np.ndarray) -> torch.Tensor:
        return self.styles.hints(self.game.new)

    def hinted(self, view: View, state: np.ndarray) -> View:
        return view

    def players(self) -> dict[Role, Player]:
        """The sides as they would play if training stopped now."""
        hardware, actors = Hardware(str(self.setup.device)), self.sides
        network: Any = actors["user"].actor.policy
        model = neural.NeuralModel(network, self.settings.temperature, hardware)
        user = LearnedUser(model, styles=self.settings.styles, faithful=self.faithful)
        players: dict[Role, Player] = {"user": user}
        if "system" in actors:
            policy: Any = actors["system"].actor.policy
            players["system"] = PolicyPlayer(policy, hardware)
        return players

    def arrays(self, final: bool) -> Arrays:
        arrays = {} if final else self.styles.arrays()
        for side in self.sides.values():
            arrays |= side.arrays(final)
        return arrays

    def resume(self, run: Run) -> None:
        self.styles.resume(run)
        for side in self.sides.values():
            side.resume(run)
