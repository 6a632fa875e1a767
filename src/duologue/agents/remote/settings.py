"""Where a bot is and how to speak to it: a URL alone, or a YAML file."""

import hashlib
import json
import os
import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import msgspec

from duologue.agents.remote.conversation import Manners
from duologue.agents.remote.secrets import Secrets
from duologue.domain.problems import fault
from duologue.domain.yaml_files import read_yaml
from duologue.errors import InputError, choices

_MANNERS = ("concurrency", "timeout", "click")
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_LITERAL = re.compile(r"(?i)true|false|-?(0|[1-9]\d{0,8})(\.\d+)?")


class Settings:
    """`keys` are those that this kind of bot takes, besides the ones that all do."""

    def __init__(self, address: str, keys: Collection[str], manners: Manners) -> None:
        self.secrets, self.manners, self.version = Secrets(), manners, ""
        self.file: Path | None = None
        self._values: dict[str, Any] = {"url": address.strip()}
        self._lines: dict[str, int | None] = {}
        if "://" not in address and address.strip().lower().endswith((".yaml", ".yml")):
            self.file = Path(address.strip())
            self._read(self.file, ["url", "headers", "request", *keys, *_MANNERS])

    def _read(self, file: Path, keys: list[str]) -> None:
        document, top = read_yaml(file)
        self.version = hashlib.sha256(repr(document).encode(errors="replace")).hexdigest()[:12]
        if not isinstance(document, dict):
            raise fault(file, 1, "write settings as `key: value` lines, such as `url: http://...`")
        self._values = {key.lower(): value for key, value in document.items() if value is not None}
        self._lines = {key.lower(): top[key].line for key in document}
        for key in self._values:
            if key not in keys:
                raise self.fault(key, f"there is no setting {key!r}; {choices(key, keys)}")
        for key in _MANNERS:
            kind = Manners.__annotations__[key]
            given = self.get(key, str, str(getattr(self.manners, key))).lower()
            try:
                setattr(self.manners, key, msgspec.convert(given, kind, strict=False))
                self.manners.check()
            except msgspec.ValidationError:
                wanted = "exact, eager or never" if key == "click" else "a plain number"
                raise self.fault(key, f"{key} must be {wanted}, not {given!r}") from None
            except InputError as error:
                raise self.fault(key, str(error)) from None

    def fault(self, key: str, message: str) -> InputError:
        return fault(self.file, self._lines.get(key), message) if self.file else InputError(message)

    def get(self, key: str, kind: Any, default: Any) -> Any:
        """As it was typed."""
        try:
            return msgspec.convert(self._values[key], kind) if key in self._values else default
        except msgspec.ValidationError:
            wanted = "text" if kind is str else "`name: value` lines, indented below it"
            raise self.fault(key, f"{key} must be {wanted}") from None

    def filled(self, key: str, text: str, spell: Callable[[str], str] = str) -> str:
        """With each `${NAME}` taken from the environment."""

        def look_up(found: re.Match[str]) -> str:
            if not (value := os.environ.get(found[1], "").strip()):
                raise self.fault(key, f"{found[1]} is not set; export it, and run this again")
            return spell(self.secrets.consider(found[1], value))

        return _VARIABLE.sub(look_up, text)

    def headers(self, key_variable: str) -> dict[str, str]:
        """Those of the file, and a bearer token if the variable holds one."""
        given = self.get("headers", dict[str, str], {})
        if os.environ.get(key_variable, "").strip() and "authorization" not in map(
            str.lower, given
        ):
            given["Authorization"] = f"Bearer ${{{key_variable}}}"
        headers = {name: self.filled("headers", text).strip() for name, text in given.items()}
        for name, value in headers.items():
            self.secrets.consider(name, value)
            if not (re.fullmatch(r"[\w-]+", name, re.ASCII) and re.fullmatch("[ -~]*", value)):
                raise self.fault("headers", f"the header {name!r} must be one line of plain ASCII")
        return headers

    def request(self, default: dict[str, Any]) -> Any:
        """A mapping, in which numbers, true and false are what they look like; or exact JSON."""
        given = self.get("request", Any, default)
        if not isinstance(given, str):
            return map_texts(
                given,
                lambda text: (
                    json.loads(text.lower())
                    if _LITERAL.fullmatch(text)
                    else self.filled("request", text)
                ),
            )
        try:
            exact = json.loads(given)
        except (ValueError, RecursionError):
            raise self.fault("request", "request must be `name: value` lines, or JSON") from None
        return map_texts(exact, lambda text: self.filled("request", text))


def map_texts(node: Any, change: Callable[[str], Any]) -> Any:
    if isinstance(node, dict):
        return {key: map_texts(value, change) for key, value in node.items()}
    if isinstance(node, list):
        return [map_texts(item, change) for item in node]
    return change(node) if isinstance(node, str) else node
