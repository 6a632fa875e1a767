"""Messages one after another in a pipe or a file, whose writer may be killed at any byte."""

from typing import IO

_MARK = b"duo1"
HEAD = len(_MARK) + 4
"""Bytes: the mark, without which stray text would pass for a length to wait for, and the length."""


def write_frame(stream: IO[bytes], content: bytes) -> None:
    stream.write(_MARK + len(content).to_bytes(HEAD - len(_MARK)))
    stream.write(content)
    stream.flush()


def read_frame(stream: IO[bytes]) -> bytes:
    """Empty at the end, for a frame that was cut short, and for whatever is no frame."""
    if not (head := stream.read(HEAD)).startswith(_MARK):
        return b""
    size = int.from_bytes(head.removeprefix(_MARK))
    return content if len(content := stream.read(size)) == size else b""
