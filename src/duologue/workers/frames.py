"""Messages one after another in a pipe or a file, whose writer may be killed at any byte."""

from typing import IO

HEAD = 4
"""Bytes, which give the length."""


def write_frame(stream: IO[bytes], content: bytes) -> None:
    stream.write(len(content).to_bytes(HEAD))
    stream.write(content)
    stream.flush()


def read_frame(stream: IO[bytes]) -> bytes:
    """Empty at the end, and for a frame that was cut short."""
    size = int.from_bytes(stream.read(HEAD))
    return content if len(content := stream.read(size)) == size else b""
