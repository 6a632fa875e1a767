"""From scenarios to outlines to text, with labels that are right by construction (Shah 2018)."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from os.path import expanduser
from pathlib import Path
from time import perf_counter

from msgspec.structs import replace

from duologue.agents.registry import AgentSpec
from duologue.arguments import plain_numbers
from duologue.domain.load import load_domain
from duologue.domain.schema import Domain
from duologue.errors import InputError
from duologue.evaluate.match import Goals, Match, Progress
from duologue.evaluate.sharding import Pair, shares_of
from duologue.files import PathLike
from duologue.generation.challenge import ChallengeSet, Portion
from duologue.generation.drafting import BATCH, Brief, Draft, Drafter, Drafting, Drafts
from duologue.generation.formats import Destination
from duologue.generation.selection import Coverage, Seen, Splitter, with_flows
from duologue.generation.sifting import Kept, Sieve, StuckError
from duologue.memory import collecting_seldom
from duologue.workers.needs import named_files
from duologue.workers.shards import Shards

USER, SYSTEM = "agenda:mixed", "concierge"
MAX_DIALOGUES = 100_000_000


@dataclass(frozen=True, kw_only=True)
class Generation:
    domain: str
    format: str
    dialogues: int
    turns: int
    splits: dict[str, int]
    coverage: dict[str, float]
    """The share of the dialogues with each service, task and intent."""
    dropped: dict[str, int]
    """Those played and not kept, by reason."""
    files: list[str]
    seconds: float
    dialogues_per_second: float
    patterns: dict[str, dict[str, int]] = field(default_factory=dict)
    """In a challenge set, by split, the dialogues that hold each pattern."""


@plain_numbers
@collecting_seldom()
def generate(
    domain: PathLike | Domain,
    out: PathLike,
    n: int = 1000,
    *,
    format: str = "duologue",
    split: Sequence[float] = (),
    user: AgentSpec = USER,
    system: AgentSpec = SYSTEM,
    goals: Goals | None = None,
    services: Iterable[str] = (),
    flows: Iterable[str] = (),
    cover: Mapping[str, float] | None = None,
    challenge: str | Sequence[str] = (),
    train_on_patterns: bool = False,
    keep_failures: bool = False,
    noise: float = 0.0,
    writer: PathLike | None = None,
    seed: int = 0,
    threads: int | None = None,
    ray: str | None = None,
    device: str = "cpu",
    force: bool = False,
    progress: Progress | None = None,
) -> Generation:
    """Write `n` distinct dialogues, on goals that `simulate` does not test with.

    `split` gives the shares of train, val and test. `cover` gives the least share of dialogues
    that have a service, a `service.task` or an intent. The patterns of a `challenge` go in the
    test split, and in the others only if they are to be trained on.
    A large job is shared among `threads` processes, and any job among the nodes of the cluster at
    `ray`. The files are the same, and the same call resumes it.
    """
    if not 0 < n <= MAX_DIALOGUES:
        raise InputError(f"-n must be from 1 to {MAX_DIALOGUES:,}, not {n}")
    loaded, splitter = load_domain(domain), Splitter(split)
    destination = Destination(out, format, splitter.names, force)
    services, flows = list(services), list(flows)
    match = Match(with_flows(loaded, services, flows), n, goals, noise, seed, threads, "default")
    portions, challenges = [Portion(n=n, writer=str(writer or ""))], None
    if challenge:
        if user != USER:
            raise InputError("--challenge brings its own user; leave out --user")
        challenges = ChallengeSet(challenge, split, writer, train_on_patterns)
        portions = list(challenges.portions(n))
    elif train_on_patterns:
        raise InputError("--train-on-patterns needs --challenge, such as --challenge all")
    familiar = challenges.familiar if challenges else set()
    kept = Kept(Coverage(loaded, cover or {}), Seen(n), familiar, Counter())
    shards = Shards(threads, ray, device, destination.files[0], force)

    def source(portion: Portion) -> Iterator[Draft]:
        named = domain, f"challenge:{portion.kind}" if portion.kind else user, system
        agents = match.agent("user", named[1], device), match.agent("system", system, device)
        match.use_words(agents, device)
        if match.words:
            match.use_words(agents, device, writer=portion.writer)
        writers = {"writer": portion.user_writer or portion.writer or "built-in"}
        brief = Brief(
            portion=replace(portion, writer=expanduser(portion.writer)),  # noqa: PTH111
            split=[float(share) for share in split],
            format=destination.format,
            keep_failures=keep_failures,
            with_pairs=bool(challenges and challenges.reworded),
            meta=match.labels(*agents) | writers,
        )
        sieve, obstacle = Sieve(portion, kept, in_words=bool(match.words)), ""
        if writer and Path(brief.portion.writer).is_dir():
            obstacle = "a trained writer's batches depend on what is kept; leave out --ray"
        if shares := shares_of(shards, portion.n, named, agents, [writer], "generated", obstacle):
            job = Drafting(Pair.of(named, match, device), services, flows, brief)
            return _drafted_by_workers(sieve, shards, shares, job)
        return _drafted_here(sieve, Drafter(match, agents, brief, device))

    sources = [(portion, source(portion)) for portion in portions]
    made = ((portion, draft) for portion, drafts in sources for draft in drafts)
    started, splits, turns = perf_counter(), Counter[str](), 0
    with shards, destination.rendered_writer(loaded) as write:
        for done, (portion, draft) in enumerate(made, 1):
            if challenges:
                challenges.add(draft.pairs, portion)
            write(draft.content, draft.split)
            splits[draft.split] += 1
            turns += draft.turns
            if progress and (done % BATCH == 0 or done == n):
                progress(done, n)
    seconds = perf_counter() - started
    return Generation(
        domain=loaded.name,
        format=destination.format,
        dialogues=n,
        turns=turns,
        splits={name: splits[name] for name in splitter.names},
        coverage=kept.coverage.shares(),
        dropped=dict(+kept.dropped),
        files=destination.files,
        seconds=seconds,
        dialogues_per_second=n / seconds,
        patterns={name: dict(x) for name, x in challenges.counts.items()} if challenges else {},
    )


def _drafted_here(sieve: Sieve, drafter: Drafter) -> Iterator[Draft]:
    outlines = (each for played in drafter.runner for each in drafter.outlines(played))
    return sieve.sift(outlines, drafter.finished, lambda: drafter.error)


def _drafted_by_workers(
    sieve: Sieve, shards: Shards, shares: int, job: Drafting
) -> Iterator[Draft]:
    files, error = job.pair.files() | named_files(job.brief.portion.writer), ""

    def offers() -> Iterator[Draft | str]:
        nonlocal error
        for shard in made:
            error = error or shard.error
            yield from shard.offers

    with closing(shards.of(job, files, Drafts, shares)) as made:
        try:
            yield from sieve.sift(offers(), lambda drafts: drafts, lambda: error)
        except StuckError:
            shards.drop()
            raise
