"""A corpus as the supervised start of both sides, and as the language that they drift from."""

from collections.abc import Mapping

from duologue.agents.registry import Role
from duologue.domain.splits import has_lessons
from duologue.learn.imitation import SystemExamples
from duologue.learn.learner import Setup
from duologue.learn.on_policy import Trainee
from duologue.learn.supervised import Examples, Schedule, Supervised
from duologue.learn.user_lessons import user_turns
from duologue.learn.users import UserExamples
from duologue.nn.hardware import spread
from duologue.nn.weights import load_arrays

_TURNS = 200_000
"""Each side is shown about this many, however large the corpus."""
_MOST_EPOCHS = 30


class Corpus:
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        ((catalog, lessons),) = setup.lessons("")
        self.user = user_turns(catalog, lessons.training, setup.conditions.seed)
        self.system = SystemExamples(catalog, lessons.training)
        held_out = user_turns(catalog, lessons.held_out, setup.conditions.seed)
        self._examples: dict[Role, tuple[Examples, Examples]] = {
            "user": (UserExamples(self.user), UserExamples(held_out)),
            "system": (self.system, SystemExamples(catalog, lessons.held_out)),
        }

    @classmethod
    def of(cls, setup: Setup) -> "Corpus | None":
        return cls(setup) if has_lessons(setup.only_domain()) else None

    def imitate(self, sides: Mapping[Role, Trainee]) -> None:
        def teach(role: Role) -> None:
            (training, held_out), policy = self._examples[role], sides[role].networks.policy
            epochs = min(_TURNS / training.lengths.sum(), _MOST_EPOCHS)
            schedule = Schedule(epochs=float(epochs), batch=32)
            lesson = Supervised(self._setup, schedule, policy, [training], [held_out])
            while lesson.step(0).done < 1:
                pass
            load_arrays(policy, lesson.arrays(final=True), "the warm start")
            sides[role].warmed()

        spread(teach, list(sides), self._setup.threads)
