"""Showing that work goes on: a bar on a terminal, and now and then a line in a log."""

import sys
from time import monotonic
from typing import TYPE_CHECKING, Self

from duologue.cli import terminal

if TYPE_CHECKING:
    from duologue.runs.folder import Point

_SECONDS_BETWEEN_LINES = 4


class Meter:
    """Its methods are the `progress` callbacks of the library's functions."""

    def __init__(self, title: str) -> None:
        from rich.progress import BarColumn, Progress, RenderableColumn, TaskProgressColumn

        console = terminal.console(stderr=True)
        self._title, self._last_line, self._note = title, monotonic(), RenderableColumn()
        self._bar = Progress(
            RenderableColumn(terminal.text(title)),
            BarColumn(bar_width=20),
            TaskProgressColumn(),
            self._note,
            console=console,
            transient=True,
            redirect_stdout=sys.stdout.isatty(),
            refresh_per_second=5,
        )
        self._task = self._bar.add_task(title, total=None)
        self._live = console.is_interactive
        self._figures: dict[str, str] = {}

    def __enter__(self) -> Self:
        if self._live:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._bar.stop()

    def step(self, note: str, fraction: float) -> None:
        self._note.renderable = terminal.text(note)
        self._bar.update(self._task, completed=fraction, total=1)
        if not self._live and monotonic() - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._last_line = monotonic()
            terminal.tell(f"{self._title} {fraction:4.0%}  {note}")

    def dialogues(self, done: int, total: int) -> None:
        self.step(f"{done:,} of {total:,} dialogues", done / total)

    def training(self, point: "Point", fraction: float) -> None:
        from duologue.evaluate.report.wording import LOSSES  # `--help` loads this module

        if point.success is not None:
            self._figures["success"] = f"{point.success:.1%}"
        for key, label in LOSSES.items():  # the held-out loss is measured only now and then
            if point.success is None and key in point.diagnostics:
                self._figures[label.lower()] = f"{point.diagnostics[key]:.3f}"
        figures = "".join(f", {label} {figure}" for label, figure in self._figures.items())
        self.step(f"{point.seconds:.0f} s, {point.turns:,} turns{figures}", fraction)
