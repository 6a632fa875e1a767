"""Steady rates of playing, saving and training, each without its start."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any, NamedTuple

import duologue
from duologue.domain.splits import labelled, split_file
from duologue.experiments.clerk import Clerk
from duologue.experiments.timing import limits
from duologue.experiments.timing.random_domains import write_random_domain, write_random_table

if TYPE_CHECKING:
    from duologue.evaluate.results import Simulation


class Job(NamedTuple):
    domain: str
    scratch: str
    quick: bool
    device: str
    seed: int

    @property
    def seconds(self) -> float:
        """The least that a timed run lasts."""
        return 0.1 if self.quick else 1.5

    def path(self, name: str) -> Path:
        return Path(self.scratch) / name


class Speed(NamedTuple):
    per_second: float
    success: float | None = None


class Workload(NamedTuple):
    description: str
    run: Callable[[Job], Speed]
    aim: float
    unit: str = "turns/s"


def _long_enough(job: Job, **options: Any) -> "Simulation":
    """The first run is a warm-up; later ones grow until one lasts long enough to time."""
    usual = partial(duologue.simulate, domain=job.domain, threads=1, device=job.device, force=True)
    play = partial(usual, seed=job.seed, **options)
    result = play(n=100)
    while True:
        growth = min(1.3 * job.seconds / result.seconds, 50)
        result = play(n=max(100, int(result.dialogues * growth)))
        if result.seconds >= job.seconds:
            return result


def _simulating(job: Job, **options: Any) -> Speed:
    result = _long_enough(job, **options)
    return Speed(result.turns_per_second, result.success)


def _searching_a_large_table(job: Job) -> Speed:
    write_random_table(job.path("large/rows.csv"), 10_000 if job.quick else 200_000, job.seed)
    duologue.init(job.path("large"), job.path("large/rows.csv"))
    return _simulating(job, domain=duologue.load_domain(job.path("large")))


def _playing_many_services(job: Job) -> Speed:
    folder = write_random_domain(job.path("wide"), 50, 20 if job.quick else 200, job.seed)
    return _simulating(job, domain=duologue.load_domain(folder))


def _saving(job: Job) -> Speed:
    return _simulating(job, save=job.path("saved.jsonl"))


def _judging(job: Job) -> Speed:
    file, domain = job.path("judged.jsonl"), duologue.load_domain(job.domain)
    duologue.simulate(domain, n=1, save=file)
    duologue.judge(file, domain)  # loads the kernels
    played = _long_enough(job, save=file)
    started = perf_counter()
    success = duologue.judge(file, domain).success
    return Speed(played.turns / (perf_counter() - started), success)


def _generating(job: Job) -> Speed:
    """It asks for few, as a small domain has only so many distinct dialogues."""
    file, n = job.path("generated.jsonl"), 100 if job.quick else 2000
    generate = partial(duologue.generate, job.domain, file, seed=job.seed, threads=1, force=True)
    generate(n=1)  # loads the kernels
    return Speed(generate(n=n).dialogues_per_second)


def _stepping(job: Job) -> Speed:
    """Moves are drawn among those allowed, and only the environment's part is timed."""
    import numpy as np

    from duologue.envs import DialogueVectorEnv

    env, random = DialogueVectorEnv(job.domain), np.random.default_rng(job.seed)
    env.reset(seed=job.seed)
    parts = np.cumsum(env.single_action_space.nvec)[:-1]  # type: ignore[attr-defined]

    def drawn() -> np.ndarray:
        allowed = env.action_masks()
        draws = np.split(allowed * random.random(allowed.shape), parts, axis=1)
        return np.stack([each.argmax(1) for each in draws], axis=1)

    while not env.step(drawn())[2].any():  # until every kernel is compiled
        pass
    seconds, turns, passed = 0.0, 0, list[bool]()
    while seconds < job.seconds or not passed:
        actions, started = drawn(), perf_counter()
        _, _, ended, _, info = env.step(actions)
        seconds, turns = seconds + perf_counter() - started, turns + env.num_envs
        if ended.any():
            passed += info["final_info"]["is_success"][ended].tolist()
    return Speed(turns / seconds, sum(passed) / len(passed))


def _training(job: Job, method: str = "ppo", text: bool = False, **settings: Any) -> Speed:
    seconds = 1 if job.quick else 10
    run = duologue.train(
        method,
        job.domain,
        job.path(f"{method}-text" if text else method),
        text=text,
        seconds=seconds,
        settings=settings,
        seed=job.seed,
        threads=2,
        device=job.device,
    )
    if not run.evaluation:
        raise KeyboardInterrupt
    return Speed(run.turns_per_second, run.evaluation.success)


def _training_both(job: Job) -> Speed:
    """From scratch, as imitating a corpus would take time and play no turns."""
    return _training(job, "madpl", warm_start=False)


def _playing_a_policy(job: Job) -> Speed:
    if not job.path("ppo").exists():
        _training(job)
    return _simulating(job, system=job.path("ppo"), threads=2)


def _playing_tus(job: Job) -> Speed:
    from duologue.experiments.materials import simulate_splits  # it loads the engine

    domain = duologue.load_domain(job.domain)
    if not any(labelled(split_file(domain, split), sample=True) for split in ("train", "val")):
        simulate_splits(domain, job.path("corpus"))
        domain = replace(domain, folder=job.path("corpus"))
    turns = 2000 if job.quick else 30_000
    if not duologue.train("tus", domain, job.path("tus"), turns=turns, device=job.device).finished:
        raise KeyboardInterrupt
    return _simulating(job, user=job.path("tus"))


_TURNS, _WORDS, _STORED = limits.TURNS, limits.TURNS_IN_WORDS, limits.STORED_TURNS
_TRAINING = limits.TRAINING_TURNS
WORKLOADS = {
    "rule": Workload("rule with agenda, one thread", _simulating, _TURNS),
    "threads": Workload("the same on two threads", partial(_simulating, threads=2), 1.8 * _TURNS),
    "noise": Workload("one thread, noise 0.3", partial(_simulating, noise=0.3), _TURNS),
    "table": Workload("one thread, a large random table", _searching_a_large_table, _TURNS),
    "services": Workload("one thread, 50 random services", _playing_many_services, _TURNS),
    "python": Workload("a system in plain Python", partial(_simulating, system=Clerk), 20_000),
    "text": Workload("in words, one thread", partial(_simulating, text=True), _WORDS),
    "generate": Workload(
        "generating in words, one thread", _generating, limits.GENERATED_DIALOGUES, "dialogues/s"
    ),
    "vector-env": Workload("the Gymnasium vector environment", _stepping, _TURNS / 2),
    "save": Workload("playing and saving dialogues", _saving, _STORED),
    "judge": Workload("reading and judging them", _judging, _STORED),
    "ppo": Workload("PPO with updates, two threads", _training, _TRAINING),
    "policy": Workload("playing its policy, two threads", _playing_a_policy, 4 * _TRAINING),
    "ppo-text": Workload(
        "PPO in words with updates, two threads",
        partial(_training, text=True),
        1 / (1 / _WORDS + 1 / _TRAINING),
    ),
    "madpl": Workload("both sides with updates, two threads", _training_both, _TRAINING / 2),
    "tus": Workload("rule with a briefly trained TUS, one thread", _playing_tus, 10_000),
}
