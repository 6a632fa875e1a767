"""Dialogues as JUnit XML, which CI services show as tests."""

import re
from collections import Counter
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from duologue.domain.dialogues import Dialogue, Utterance, meant
from duologue.domain.verdicts import Outcome
from duologue.engine.catalog import Catalog
from duologue.evaluate.diagnosis import diagnose
from duologue.evaluate.report.transcripts import phrases, replies_noted
from duologue.evaluate.report.wording import meaning, spaced
from duologue.evaluate.results import Simulation
from duologue.files import PathLike, atomic_file

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_TAGS = {Outcome.FAIL: "failure", Outcome.ERROR: "error"}
"""What is neither a pass nor the system's fault is `skipped`."""


class JUnit:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self._suite, self._counts = catalog, Element("testsuite"), Counter[str]()

    def add(self, dialogue: Dialogue) -> None:
        assert dialogue.verdict is not None
        seconds = sum(note.get("seconds", 0) for note in replies_noted(dialogue))
        case = SubElement(
            self._suite,
            "testcase",
            classname=_plain(f"duologue.{self._catalog.domain.name}"),
            name=_plain(f"dialogue {dialogue.id}: {dialogue.goal}"),
            time=f"{seconds:.3f}",
        )
        if (outcome := dialogue.verdict.outcome) == Outcome.PASS:
            return
        found, tag = diagnose(self._catalog, dialogue), _TAGS.get(outcome, "skipped")
        message = f"{spaced(found.name).capitalize()}. {found.evidence or meaning(found.name)}"
        lines = [message, ""]  # some services show only the text
        for number, turn in enumerate(dialogue.turns):
            mark = ">>" if number == found.turn else "  "
            lines += [
                f"{mark} {number + 1:2} user:   {_words(turn.user)}",
                f"{mark}    system: {_words(turn.system)}",
            ]
        detail = SubElement(case, tag, type=found.name, message=_plain(message))
        detail.text = _plain("\n".join(lines))
        self._counts[tag] += 1

    def write(self, path: PathLike, result: Simulation) -> None:
        self._suite.attrib = {
            "name": _plain(f"{result.system} with {result.user} on {result.domain}"),
            "tests": str(len(self._suite)),
            "failures": str(self._counts["failure"]),
            "errors": str(self._counts["error"]),
            "skipped": str(self._counts["skipped"]),
            "time": f"{result.seconds:.3f}",
        }
        (root := Element("testsuites")).append(self._suite)
        indent(root)
        with atomic_file(Path(path)) as scratch:
            ElementTree(root).write(scratch, "utf-8", xml_declaration=True)


def _words(utterance: Utterance) -> str:
    return " ".join(utterance.text.split()) or "; ".join(map(str, phrases(meant(utterance))))


def _plain(text: str) -> str:
    return _NOT_XML.sub("\ufffd", text)
