"""A corpus as the supervised start of both sides, and as the language that they drift from."""

from collections.abc import Mapping
from functools import cached_property

from duologue.agents.registry import Role
from duologue.domain.splits import has_lessons
from duologue.learn.imitation import SystemExamples
from duologue.learn.learner import Setup
from duologue.learn.on_policy import Trainee
from duologue.learn.supervised import Examples, Schedule, Supervised
from duologue.learn.user_lessons import UserTurns, user_turns
from duologue.learn.users import UserExamples
from duologue.nn.hardware import spread
from duologue.nn.weights import load_arrays

_TURNS = 200_000
"""Each side is shown about this many, however large the corpus."""
_MOST_EPOCHS = 30


class Corpus:
    """A side's examples are made when they are first needed."""

    def __init__(self, setup: Setup) -> None:
        self._setup, self._seed = setup, setup.conditions.seed
        ((self._catalog, self._lessons),) = setup.lessons("")

    @cached_property
    def user(self) -> UserTurns:
        return user_turns(self._catalog, self._lessons.training, self._seed)

    @cached_property
    def system(self) -> SystemExamples:
        return SystemExamples(self._catalog, self._lessons.training)

    def _examples(self, role: Role) -> tuple[Examples, Examples]:
        """Those to learn from, and those held out."""
        if role == "system":
            return self.system, SystemExamples(self._catalog, self._lessons.held_out)
        held_out = user_turns(self._catalog, self._lessons.held_out, self._seed)
        return UserExamples(self.user), UserExamples(held_out)

    @classmethod
    def of(cls, setup: Setup) -> "Corpus | None":
        return cls(setup) if has_lessons(setup.only_domain()) else None

    def imitate(self, sides: Mapping[Role, Trainee]) -> None:
        examples = {role: self._examples(role) for role in sides}

        def teach(role: Role) -> None:
            (training, held_out), policy = examples[role], sides[role].networks.policy
            epochs = min(_TURNS / training.lengths.sum(), _MOST_EPOCHS)
            schedule = Schedule(epochs=float(epochs), batch=32)
            lesson = Supervised(self._setup, schedule, policy, [training], [held_out])
            while lesson.step(0).done < 1:
                pass
            load_arrays(policy, lesson.arrays(final=True), "the warm start")
            sides[role].warmed()

        spread(teach, list(sides), self._setup.threads)
