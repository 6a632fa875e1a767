"""The bytes and the text of a file that a person saved."""

from pathlib import Path

from charset_normalizer import from_bytes

from duologue.domain.problems import fault


def check_size(path: Path, megabytes: int) -> None:
    """Refuse a file that is missing, or too large to be what it should."""
    if not path.is_file():
        cause = "is a folder" if path.is_dir() else "does not exist"
        raise fault(path, None, f"this {cause}; give the path of a file")
    if (size := path.stat().st_size / 1e6) > megabytes:
        raise fault(path, None, f"{size:,.1f} MB is over the limit of {megabytes} MB; trim it")


def read_text(path: Path, encoding: str | None = None) -> str:
    """Decode a file, in whatever encoding it has unless one is given."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise fault(path, None, f"cannot be read ({error.strerror}); check who may") from None
    text = from_bytes(data, cp_isolation=[encoding] if encoding else None).best()
    if text is None:
        raise fault(path, None, f"this is not {encoding or 'readable'} text; save it as UTF-8")
    return str(text)
