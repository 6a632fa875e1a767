"""Measurements, those farthest from their limits first."""

from operator import attrgetter
from typing import TYPE_CHECKING

from duologue.cli.terminal import Part, text
from duologue.cli.views import shows
from duologue.cli.views.layout import Blocks, Row, dim, grid
from duologue.evaluate.report.wording import percent, rounded

if TYPE_CHECKING:
    from duologue.experiments.benchmark import Benchmark, Measurement
    from duologue.experiments.timing.stopwatch import CommandTime

_DISTANCE = attrgetter("distance")


@shows("Benchmark")
def _benchmark(result: "Benchmark") -> Blocks:
    yield text(("Benchmark", "bold"), f" with seed {result.seed}: {result.machine}")
    if rates := sorted(result.rows, key=_DISTANCE, reverse=True):
        yield text(("Rates", "bold"), f" on the domain {result.domain}")
        header = ["name", "what", "measured", "", "limit", "distance", "success", "memory"]
        yield grid([dim(header), *map(_rate, rates)], right=[2, 4, 5, 6, 7])
    if commands := sorted(result.commands, key=_DISTANCE, reverse=True):
        yield text(("Commands", "bold"), " and their Python calls, in seconds")
        header = ["name", "command", "limit", "distance", "cold call", "warm call", "memory"]
        yield grid([dim([*header, "a request"]), *map(_command, commands)], right=range(1, 8))
    yield "A distance is how many times slower than its limit a measurement is."


def _rate(row: "Measurement") -> Row:
    value, limit = (f"{x:.2f}" if row.unit == "s" else rounded(x) for x in (row.value, row.limit))
    success = "" if row.success is None else percent(row.success)
    judged = limit, _distance(row.distance), success, _memory(row.peak_megabytes)
    return [row.name, row.description, (value, "bold"), row.unit, *judged]


def _command(row: "CommandTime") -> Row:
    return [
        f"{row.name}:{row.size}",
        (f"{row.seconds:.2f}", "bold"),
        f"{row.limit:.2f}",
        _distance(row.distance),
        f"{row.cold_call:.2f}",
        f"{row.warm_call:.3f}",
        _memory(row.peak_megabytes),
        f"{row.request_seconds:.4f}" if row.request_seconds else "",
    ]


def _distance(times: float) -> Part:
    return f"{times:.1f}", "yellow" if times > 1 else "green"


def _memory(megabytes: float | None) -> str:
    return f"{megabytes:,.0f} MB" if megabytes else ""
