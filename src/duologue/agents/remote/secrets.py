"""Keeping keys out of all that is shown or saved. A bot may well echo them."""

import json
import os
import re
from urllib.parse import quote

_SECRET_NAME = re.compile(r"(?i)(key|token|secret|password|signature|auth\w*|cookie)s?($|[-_])")


class Secrets:
    """
    >>> secrets = Secrets()
    >>> secrets.consider("token", "hunter/2"), secrets.consider("language", "english")
    ('hunter/2', 'english')
    >>> secrets.hide("no english for ?token=hunter%2F2")
    'no english for ?token=[hidden]'
    """

    def __init__(self) -> None:
        self._spellings: list[str] = []
        for name, value in os.environ.items():
            if _SECRET_NAME.search(name) and len(value) >= 8:
                self.add(value)

    def consider(self, name: str, value: str) -> str:
        """Hide a value if its name or its length suggests a key. Others may be ordinary words."""
        if _SECRET_NAME.search(name) or len(value) >= 16:
            self.add(value)
        return value

    def add(self, value: str) -> None:
        if len(bare := re.sub(r"(?i)^(bearer|basic|token) +", "", value.strip())) >= 4:
            escaped = json.dumps(bare)[1:-1]
            quoted = quote(bare, safe="", errors="replace")
            spellings = {bare, quoted, escaped, escaped.replace("/", "\\/"), *self._spellings}
            self._spellings = sorted(spellings, key=len, reverse=True)

    def hide(self, text: str) -> str:
        for spelling in self._spellings:
            text = text.replace(spelling, "[hidden]")
        return text
