"""A cross-play as a table for a spreadsheet or a paper."""

import csv
import io
import re
from collections.abc import Callable
from pathlib import Path

from duologue.domain.sheet_writing import no_formula
from duologue.errors import InputError
from duologue.evaluate.results import Crossplay, Pooled, Simulation
from duologue.files import PathLike, atomic_file

_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def table_format(path: PathLike) -> Callable[[Crossplay], str]:
    formats = {".csv": _csv, ".tex": _latex}
    if (suffix := Path(path).suffix.lower()) not in formats:
        raise InputError(f"{path}: a table is CSV or LaTeX, so end its name in .csv or .tex")
    return formats[suffix]


def write_table(path: PathLike, result: Crossplay) -> None:
    with atomic_file(Path(path)) as scratch:
        scratch.write_text(table_format(path)(result), "utf-8", "replace", newline="")


def _rates(result: Crossplay) -> list[Simulation | Pooled]:
    return [*result.cells, *result.pooled]


def _csv(result: Crossplay) -> str:
    writer = csv.writer(text := io.StringIO())
    figures = ["success", "success_low", "success_high", "user_faults", "mean_turns"]
    writer.writerow(["user", "system", "seeds", "dialogues", *figures, "domain", "rules"])
    first = result.cells[0]
    for rate in _rates(result):
        seeds = len(rate.seeds) if isinstance(rate, Pooled) else 1
        values = rate.success, *rate.success_interval, rate.user_faults, rate.mean_turns
        row = [rate.user, rate.system, seeds, rate.dialogues, *(f"{x:.6g}" for x in values)]
        writer.writerow(no_formula(str(cell)) for cell in (*row, first.domain, first.rules))
    return text.getvalue()


def _latex(result: Crossplay) -> str:
    """Users down and systems across, as in the heat map. It needs no package."""
    rates, first = {(rate.user, rate.system): rate for rate in _rates(result)}, result.cells[0]
    users, systems = (list(dict.fromkeys(names)) for names in zip(*rates, strict=True))

    def line(*cells: str) -> str:
        return " & ".join(cells) + r" \\"

    lines = [
        f"% {_escaped(first.domain)}, rules {first.rules}, {first.dialogues} dialogues a pair.",
        "% Success in per cent [95% interval] (failures caused by the user).",
        "% For a group of runs, the interval is over their seeds.",
        rf"\begin{{tabular}}{{l{'r' * len(systems)}}}",
        r"\hline",
        line("User", *map(_escaped, systems)),
        r"\hline",
        *(line(_escaped(u), *(_figures(rates.get((u, s))) for s in systems)) for u in users),
        r"\hline",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def _figures(rate: Simulation | Pooled | None) -> str:
    if rate is None:
        return ""
    values = rate.success, *rate.success_interval, rate.user_faults
    return r"{:.1f} {{\scriptsize [{:.1f}, {:.1f}] ({:.1f})}}".format(*(100 * x for x in values))


def _escaped(text: str) -> str:
    r"""In braces, since a `[` or `*` that starts a row would be read as part of the `\\` before."""
    return "{" + re.sub(r"[\x00-\x1f\x7f]", " ", text).translate(_LATEX) + "}"
