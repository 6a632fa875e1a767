"""What a cross-play's cells say together: differences between systems, and means over seeds."""

from collections.abc import Sequence
from itertools import combinations
from os.path import commonprefix
from statistics import fmean

from msgspec.structs import replace

from duologue.agents.registry import Agent
from duologue.evaluate.intervals import over_seeds, paired
from duologue.evaluate.results import Difference, Pooled, Simulation

FEW_SYSTEMS = 6
"""Of more than these, each is compared only with the first."""


def differences(cells: Sequence[Simulation]) -> list[Difference]:
    found = []
    for user in dict.fromkeys(cell.user for cell in cells):
        row = [cell for cell in cells if cell.user == user]
        for first, second in combinations(row, 2):
            if len(row) <= FEW_SYSTEMS or first is row[0]:
                found.append(_difference(first, second))
    return found


def _difference(first: Simulation, second: Simulation) -> Difference:
    wins = int((first.passed & ~second.passed).sum())
    losses = int((second.passed & ~first.passed).sum())
    return Difference(
        user=first.user,
        system=first.system,
        other=second.system,
        difference=(wins - losses) / first.dialogues,
        interval=paired(wins, losses, first.dialogues),
        wins=wins,
        losses=losses,
    )


def pooled(
    cells: Sequence[Simulation], users: Sequence[Agent], systems: Sequence[Agent]
) -> list[Pooled]:
    """One side at a time, as cells that share a run are not independent."""
    by_pair = {(cell.user, cell.system): cell for cell in cells}
    groups = [
        *(
            {seed: by_pair[user.name, name] for seed, name in family.items()}
            for user in users
            for family in _families(systems)
        ),
        *(
            {seed: by_pair[name, system.name] for seed, name in family.items()}
            for family in _families(users)
            for system in systems
        ),
    ]
    return [_pool(group) for group in groups]


def _families(agents: Sequence[Agent]) -> list[dict[int, str]]:
    """The names, by seed, of runs that differ in nothing else. A copy of a run counts once."""
    runs = [(agent.name, agent.run.config) for agent in agents if agent.run]
    families: list[dict[int, str]] = []
    for _, config in runs:
        kin = {each.seed: name for name, each in runs if replace(each, seed=config.seed) == config}
        if len(kin) > 1 and kin not in families:
            families.append(kin)
    return families


def _pool(by_seed: dict[int, Simulation]) -> Pooled:
    cells = by_seed.values()
    rates = [cell.success for cell in cells]
    interval = over_seeds(rates)
    assert interval is not None
    return Pooled(
        user=_joined([cell.user for cell in cells]),
        system=_joined([cell.system for cell in cells]),
        seeds=list(by_seed),
        dialogues=sum(cell.dialogues for cell in cells),
        success=fmean(rates),
        success_interval=interval,
        user_faults=fmean(cell.user_faults for cell in cells),
        mean_turns=fmean(cell.mean_turns for cell in cells),
    )


def _joined(names: list[str]) -> str:
    """As a shell would expand it.

    >>> _joined(["runs/ppo-0", "runs/ppo-1"]), _joined(["agenda", "agenda"])
    ('runs/ppo-{0,1}', 'agenda')
    """
    start = commonprefix(names)  # noqa: RUF071, as letters are meant, not folders
    ends = [name.removeprefix(start) for name in names]
    return f"{start}{{{','.join(ends)}}}" if any(ends) else start
