"""Where a chart's marks go, in percentages, so that it fits any width and its type stays put."""

from collections.abc import Sequence
from math import ceil, floor, isfinite, log10, nan
from typing import NamedTuple

from duologue.evaluate.report.wording import GAUGES, LOSSES, percent, rounded
from duologue.runs.folder import Point

_MAX_POINTS = 400
_SUCCESS = "Success"

Line = Sequence[tuple[int, float]]


class Tick(NamedTuple):
    place: float
    label: str


class Chart(NamedTuple):
    """A line, from the top left corner."""

    title: str
    final: str
    points: list[tuple[float, float]]
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    note: str = ""


def learning_charts(curve: Sequence[Point]) -> list[Chart]:
    """Success and return or, where no dialogues were played, the losses."""
    return [_chart(title, line, title == _SUCCESS) for title, line in _lines(curve).items()]


def compared_charts(curves: Sequence[Sequence[Point]]) -> list[dict[int, Chart]]:
    """For each measure, the charts of the curves that have it, by place and on the same axes."""
    runs, compared = [_lines(curve) for curve in curves], []
    for title in dict.fromkeys(title for run in runs for title in run):
        lines = {place: run[title] for place, run in enumerate(runs) if title in run}
        every = [point for line in lines.values() for point in line]
        compared.append({n: _chart(title, x, title == _SUCCESS, every) for n, x in lines.items()})
    return compared


def _lines(curve: Sequence[Point]) -> dict[str, Line]:
    lines: dict[str, Line] = {
        _SUCCESS: [(x.turns, x.success) for x in curve if x.success is not None],
        "Mean return": [(x.turns, x.mean_return) for x in curve if x.mean_return is not None],
    }
    if lines[_SUCCESS]:
        for name in dict.fromkeys(name for point in curve for name in point.rewards):
            paid = [(x.turns, x.rewards[name]) for x in curve if name in x.rewards]
            lines[f"Return under {name}"] = paid
    else:
        lines = {title: _line(curve, key) for key, title in LOSSES.items()}
    return {title: line for title, line in lines.items() if line}


def gauge_charts(curve: Sequence[Point]) -> list[Chart]:
    """One for each gauge that the run has. All span the whole run, so that they line up."""
    return [
        _chart(gauge.title, line, gauge.unit == "rate", [(curve[-1].turns, 0)])._replace(
            final=gauge.reading(line[-1][1]), note=gauge.meaning
        )
        for key, gauge in GAUGES.items()
        if (line := _line(curve, key))
    ]


def _line(curve: Sequence[Point], key: str) -> Line:
    return [(point.turns, y) for point in curve if isfinite(y := point.diagnostics.get(key, nan))]


def _chart(title: str, line: Line, is_rate: bool = False, frame: Line = ()) -> Chart:
    """The axes take in the line, and the points of `frame` too."""
    kept = line[:: -ceil(len(line) / _MAX_POINTS)][::-1]  # counted from the end, which must stay
    xs, ys = zip(*kept, strict=True)
    right, heights = max(x for x, _ in (*kept, *frame)), [y for _, y in (*kept, *frame)]
    across = steps(0, right)
    up = [0, 0.25, 0.5, 0.75, 1] if is_rate else steps(min(heights), max(heights))
    right = right or 1

    def height(y: float) -> float:
        return round(100 * (up[-1] - y) / (up[-1] - up[0]), 2)

    return Chart(
        title,
        percent(ys[-1]) if is_rate else rounded(ys[-1]),
        [(round(100 * x / right, 2), height(y)) for x, y in zip(xs, ys, strict=True)],
        [Tick(round(100 * x / right, 2), abbreviated(x)) for x in across if x <= right],
        [Tick(height(y), f"{y:.0%}" if is_rate else rounded(y)) for y in up],
    )


def steps(low: float, high: float) -> list[float]:
    """A few round numbers that enclose a range.

    >>> steps(-47.5, 72.1)
    [-50, 0, 50, 100]
    """
    high = high if high > low else low + 1
    power = 10 ** floor(log10((high - low) / 5))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor * 5 >= high - low)
    return [step * index for index in range(floor(low / step), ceil(high / step) + 1)]


def abbreviated(number: float) -> str:
    """
    >>> [abbreviated(number) for number in (0, 50_000, 1_500_000)]
    ['0', '50k', '1.5M']
    """
    size, suffix = next(((s, x) for s, x in ((1e6, "M"), (1e3, "k")) if number >= s), (1, ""))
    return rounded(number / size) + suffix
