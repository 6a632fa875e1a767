"""What views are built from."""

from collections.abc import Iterable, Iterator, Sequence

from rich.console import RenderableType
from rich.padding import Padding
from rich.table import Column, Table

from duologue.cli.terminal import Part, text

Blocks = Iterator[RenderableType]
Row = Sequence[Part]


def dim(words: Iterable[str]) -> Row:
    return [(word, "dim") for word in words]


def grid(rows: Iterable[Row], right: Sequence[int] = ()) -> RenderableType:
    cells = [[text(part) for part in row] for row in rows]
    columns = range(max(map(len, cells), default=0))
    table = Table.grid(
        *(Column(justify="right" if each in right else "left") for each in columns), padding=(0, 2)
    )
    for row in cells:
        table.add_row(*row)
    return Padding(table, (0, 0, 0, 2), expand=False)
