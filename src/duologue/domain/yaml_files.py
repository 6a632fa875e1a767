"""YAML as mappings, lists and text, with the line of every key.

Every scalar stays as it was typed, so `no`, `5:45` and `01223` are not turned into anything else.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from duologue.domain.problems import DomainError, KeyPath, Place, fault
from duologue.domain.text_files import check_size, read_text

MAX_MEGABYTES = 2
MAX_NODES = 500_000
"""With every alias written out. A long text counts as several."""
MAX_DEPTH = 16
_LETTERS_A_NODE = 20

Node = str | list["Node"] | dict[str, "Node"] | None


def read_yaml(path: Path) -> tuple[Node, Place]:
    """The file's one document, and the place of its top."""
    check_size(path, MAX_MEGABYTES)
    text, warnings = read_text(path)
    text = text.replace("\u00a0", " ")  # pasted from a page, it looks like a space
    top = Place(str(path), problems=warnings)
    try:
        return _Composer(YAML(typ="safe", pure=True).parse(text), top).document(), top
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1
        if "'\\t'" in error.problem:
            raise fault(path, line, "YAML does not allow a tab here; use spaces") from None
        start = error.context_mark.line + 1 if error.context_mark else line
        within = f" in what starts on line {start}" if start != line else ""
        remedy = "check the indentation and brackets, and quote text that holds `:`, `#` or `?`"
        raise fault(path, line, f"not valid YAML{within}: {error.problem}; {remedy}") from None
    except DomainError:
        raise
    except (YAMLError, ValueError, OverflowError, AssertionError) as error:  # odd escapes, versions
        cause = str(error).partition("\n")[0]
        raise fault(path, None, f"not valid YAML: {cause}; save it as plain UTF-8") from None


def quoted(text: str) -> str:
    """Any text, as YAML reads it back."""
    written = json.dumps(text, ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in written)


def _scalar(text: str, style: str | None) -> str | None:
    if style == '"':  # as in JSON, a rare character may be escaped in two halves
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return None if not style and text in ("", "~", "null") else text


class _Composer:
    """Builds the document from the parser's events, and stops as soon as it passes a limit."""

    def __init__(self, stream: Iterator[Any], top: Place) -> None:
        self.stream = stream
        self.top = top
        self.anchors: dict[str, tuple[Node, int, int]] = {}
        """Each with its size and its height."""
        self.nodes = self.deepest = 0

    def document(self) -> Node:
        found = None
        for event in self.stream:
            if isinstance(event, events.NodeEvent) and (node := self.node(event, ())):
                if found:
                    raise self.fault(event, "a second document starts here; remove the `---`")
                found = node
        return found

    def node(self, event: Any, path: KeyPath) -> Node:
        node: Node
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self.anchors:
                raise self.fault(
                    event, f"*{event.anchor} is not defined; put &{event.anchor} first"
                )
            node, size, height = self.anchors[event.anchor]
            self.count(event, size, len(path) + height)
            return node
        before, deepest, self.deepest = self.nodes, self.deepest, 0
        self.count(event, 1, len(path))
        if isinstance(event, events.ScalarEvent):
            self.nodes += len(event.value) // _LETTERS_A_NODE
            node = _scalar(event.value, event.style)
        elif isinstance(event, events.SequenceStartEvent):
            node = []
            for index, item in enumerate(self.children()):
                self.top.lines[*path, index] = item.start_mark.line + 1
                node.append(self.node(item, (*path, index)))
        else:
            node = self.mapping(path)
        if event.anchor:
            self.anchors[event.anchor] = node, self.nodes - before, self.deepest - len(path)
        self.deepest = max(self.deepest, deepest)
        return node

    def count(self, event: Any, nodes: int, depth: int) -> None:
        self.nodes, self.deepest = self.nodes + nodes, max(self.deepest, depth)
        if self.nodes > MAX_NODES or depth > MAX_DEPTH:
            limits = f"{MAX_NODES:,} values or {MAX_DEPTH} levels, counting aliases"
            raise self.fault(event, f"the file has over {limits}; move long lists to a table")

    def mapping(self, path: KeyPath) -> dict[str, Node]:
        merged: list[dict[str, Node]] = []
        own: dict[str, Node] = {}
        for event in self.children():
            key = self.node(event, (*path, ""))
            if not isinstance(key, str) or not (key := key.strip()):
                raise self.fault(
                    event, "a key must be text; write it without brackets, or quote it"
                )
            if key in own:
                first = self.top.lines[*path, key]
                raise self.fault(event, f"{key!r} was already given on line {first}; keep one")
            self.top.lines[*path, key] = event.start_mark.line + 1
            value = self.node(next(self.stream), (*path, key))
            if key != "<<":
                own[key] = value
                continue
            for other in value if isinstance(value, list) else [value]:
                if not isinstance(other, dict):
                    raise self.fault(event, "`<<` merges mappings; give it an alias of one")
                merged.append(other)
        return {key: value for each in (*reversed(merged), own) for key, value in each.items()}

    def children(self) -> Iterator[Any]:
        while not isinstance(event := next(self.stream), events.CollectionEndEvent):
            yield event

    def fault(self, event: Any, message: str) -> Exception:
        return fault(self.top.file, event.start_mark.line + 1, message)
