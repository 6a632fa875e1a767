"""Sound input, damaged at random. A reader must take it or refuse it with InputError.

`pytest tests/fuzz` tries the same few cases each time; `FUZZ=50` before it, fifty times as many.
"""

import json
import os
from contextlib import suppress
from functools import partial
from itertools import count, islice
from random import Random

import pytest

ODD_TEXTS = [
    *("", " ", "\0", "\x7f", "\x85", "\u2028", "\u200b", "\ufeff", "İ", "²", "٣", "😀", "x" * 300),
    *("0", "-1", "5.-", "+-1", "1e999", "1,200", "9" * 5000, "50%", "nan", "25:61", "31 feb 2030"),
    *("?", "none", "null", "yes", "dontcare", "a.b", "a, b", "a: b", "a|b", "#", "{x}", "..", "/"),
]
ODD_VALUES = [None, True, 0, -1, 2.5, 2**31, 2**70, [], {}, [[]], [None], {"": ""}]
ODD_BYTES = [
    *(bytes([byte]) for byte in b"\0\n\r\t \"',;|:=#&*!?-[]{}()<>\\%@.+/19\x81\xe9\xff"),
    *(
        b"\xef\xbb\xbf",
        b"\\ud800",
        b"\\U99999999",
        b"<<: ",
        b"---\n",
        b"&a ",
        b"*a",
        b"%YAML 9.9\n",
    ),
]


class Damage:
    def __init__(self, random, folder):
        self.random, self.folder = random, folder

    def bytes(self, content):
        """With a few stretches cut, replaced or repeated."""
        content, random = (
            bytearray(content.encode() if isinstance(content, str) else content),
            self.random,
        )
        for _ in range(random.randint(1, 3)):
            start, other = (random.randint(0, len(content)) for _ in range(2))
            new = [
                b"",
                content[other : other + 12],
                random.choice(ODD_BYTES),
                random.choice(ODD_TEXTS).encode(),
            ]
            content[start : start + random.choice([0, 1, 1, 8])] = random.choice(new)
        return bytes(content)

    def document(self, document):
        """A copy with a few parts removed, renamed, repeated, or replaced by odd or other ones."""
        document, random = json.loads(json.dumps(document)), self.random
        for _ in range(random.randint(1, 3)):
            if not (places := list(_places(document))):
                break
            node, key = random.choice(places)
            texts = [x for other, at in places for x in (at, other[at]) if isinstance(x, str)]
            text = random.choice(random.choice([ODD_TEXTS, texts or ODD_TEXTS]))
            match random.randrange(7):
                case 0:
                    del node[key]
                case 1 if isinstance(node, dict):
                    node[text] = node.pop(key)
                case 1:
                    node.insert(key, node[key])
                case 2:
                    node[key] = random.choice(ODD_VALUES)
                case 3:  # everywhere, as when something is given another name
                    old = json.dumps(random.choice(texts or ODD_TEXTS))
                    document = json.loads(
                        json.dumps(document).replace(f" {old}", f" {json.dumps(text)}")
                    )
                case _ if type(node[key]) is int:
                    node[key] = random.choice([-1, 0, 1, 99, 2**31, 2**63])
                case _:
                    node[key] = text if isinstance(node[key], str) else type(node[key])()
            document = json.loads(json.dumps(document))
        return document

    def write(self, name, content):
        (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path


def _places(node):
    if isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield node, key
            yield from _places(node[key])


@pytest.fixture
def fuzz(tmp_path):
    """`@fuzz(cases)` runs a function of a `Damage` that many times. It may raise InputError."""
    from duologue.errors import InputError

    numbers = count()

    def run(cases, attempt):
        # Seeds from Hypothesis would vary with the constants in whichever modules are loaded.
        for seed in islice(numbers, cases * int(os.getenv("FUZZ", 1))):
            with suppress(InputError):
                attempt(Damage(Random(seed), tmp_path / str(seed)))

    return lambda cases: partial(run, cases)
