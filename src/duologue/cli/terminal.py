"""Writing to the terminal. Results go to standard output, and all else to standard error."""

import io
import logging
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from functools import cache

from rich.console import Console, RenderableType
from rich.text import Text

Part = str | Text | tuple[str, str]
"""Text, or text and its style."""

# Control characters but the line feed, overrides of the writing direction, and lone surrogates.
_UNSAFE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LABELS = {"error": "bold red", "warning": "bold yellow"}
_PIPE_WIDTH = 160


def text(*parts: Part) -> Text:
    r"""Everything shown passes through here, so that no table or agent can steer the terminal.

    >>> print(text("[red]caf\x1b[2Je"))
    [red]caf\x1b[2Je
    """
    joined = Text(overflow="fold")
    for part in parts:
        if isinstance(part, Text):
            joined.append_text(part)
        else:
            words, style = (part, "") if isinstance(part, str) else part
            joined.append(_UNSAFE.sub(lambda found: ascii(found[0])[1:-1], words), style)
    return joined


@cache
def console(*, stderr: bool) -> Console:
    made = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if isinstance(made.file, io.TextIOWrapper):
        made.file.reconfigure(errors="backslashreplace")
    if not made.is_terminal:
        made.width = _PIPE_WIDTH
    return made


def show(*blocks: RenderableType) -> None:
    """Lines are left for the terminal to wrap, so that a path or a command can be copied whole."""
    out = console(stderr=False)
    with out.capture() as captured:
        for block in blocks:
            line = isinstance(block, str | Text)
            out.print(text(block) if isinstance(block, str) else block, soft_wrap=line)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def tell(message: str, label: str = "") -> None:
    prefix = (f"{label}: ", _LABELS[label]) if label else ""
    console(stderr=True).print(text(prefix, message), soft_wrap=True)


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(record.getMessage(), "warning")


@contextmanager
def warnings_shown() -> Iterator[None]:
    logger, handler = logging.getLogger("duologue"), _Warnings(logging.WARNING)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


@contextmanager
def output_diverted() -> Iterator[None]:
    """Send to standard error all that is printed, by C code and child processes too."""
    original, kept = sys.stdout, os.dup(1)
    original.flush()
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        original.flush()
        os.dup2(kept, 1)
        os.close(kept)
