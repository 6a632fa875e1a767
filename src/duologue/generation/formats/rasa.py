"""A Rasa project's training data. Each distinct set of acts is an intent, or an action."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TextIO

from duologue.domain.acts import DONTCARE, Act, Intent
from duologue.domain.dialogues import Dialogue, Utterance, meant
from duologue.engine.catalog import Catalog
from duologue.generation.formats import WriteSplit

_HEAD = 'version: "3.1"\n'
_VARIATIONS, _EXAMPLES_HELD = 5, 50_000
_PLAIN = str.maketrans("[]{}\n\r\x85\u2028\u2029", "()()     ")
"""Brackets are Rasa's markup. One letter replaces one, so spans stay right."""


@contextmanager
def writer(folder: Path, catalog: Catalog) -> Iterator[WriteSplit]:
    """The train split is `data/`, so that `rasa train` sees no other."""
    project = _Project(several=len(catalog.domain.services) > 1)
    with ExitStack() as stack:
        parts: dict[str, _Part] = {}

        def write(dialogue: Dialogue, split: str) -> None:
            if split not in parts:
                place = folder / split.replace("train", "data")
                place.mkdir()
                stories = "stories.yml" if split == "train" else "test_stories.yml"
                files = (
                    stack.enter_context((place / name).open("w", encoding="utf-8"))
                    for name in ("nlu.yml", stories)
                )
                parts[split] = _Part(project, *files)
            parts[split].add(dialogue)

        yield write
        for part in parts.values():
            part.flush()
    (folder / "domain.yml").write_text(project.domain(), "utf-8")


def _quoted(value: object) -> str:
    """JSON is YAML."""
    return json.dumps(value, ensure_ascii=False)


class _Project:
    """The names that have been used."""

    def __init__(self, several: bool) -> None:
        self._several = several
        self._intents, self._entities, self._actions = set[str](), set[str](), set[str]()
        self._responses = defaultdict[str, dict[str, None]](dict)

    def _name(self, act: Act, *parts: str) -> str:
        words = filter(None, [*parts[:-1], act.service if self._several else "", parts[-1]])
        return re.sub(r"\W+", "_", "_".join(words).lower())

    def entity(self, act: Act) -> str:
        self._entities.add(name := self._name(act, act.slot))
        return name

    def intent(self, acts: list[Act]) -> str:
        """A value with no span cannot be an entity, so it goes into the intent."""
        labels = set()
        for act in acts:
            label = self._name(act, act.intent, act.task or ("" if act.span else act.slot))
            if act.value and not act.span:
                label += "_" + ("any" if act.value == DONTCARE else re.sub(r"\W+", "_", act.value))
            labels.add(label)
        self._intents.add(name := "+".join(sorted(labels)) or Intent.UNCLEAR.value)
        return name

    def action(self, reply: Utterance) -> str:
        """A reply that holds no values is a response. Any other is left to a custom action."""
        acts = meant(reply)
        if acts and not any(act.value or act.intent == Intent.DONE for act in acts):
            labels = {self._name(act, act.intent, act.slot or act.task) for act in acts}
            texts = self._responses[name := "utter_" + "_".join(sorted(labels))]
            if len(texts) < _VARIATIONS:
                texts[reply.text.translate(_PLAIN)] = None
            return name
        labels = {self._name(act, act.intent, act.task) for act in acts}
        self._actions.add(name := "action_" + ("_".join(sorted(labels)) or "silence"))
        return name

    def domain(self) -> str:
        entities = sorted(self._entities)
        slot = {"type": "text", "influence_conversation": True}
        sections = {
            "intents": sorted(self._intents),
            "entities": entities,
            "slots": {
                x: slot | {"mappings": [{"type": "from_entity", "entity": x}]} for x in entities
            },
            "responses": {
                name: [{"text": x} for x in texts]
                for name, texts in sorted(self._responses.items())
            },
            "actions": sorted(self._actions),
        }
        lines = [_HEAD]
        for title, section in sections.items():
            if isinstance(section, dict):
                entries = [f"  {_quoted(key)}: {_quoted(value)}" for key, value in section.items()]
            else:
                entries = [f"  - {_quoted(name)}" for name in section]
            lines += [f"{title}:", *entries, ""] if entries else []
        return "\n".join(lines)


class _Part:
    """One split's two files."""

    def __init__(self, project: _Project, nlu: TextIO, stories: TextIO) -> None:
        self._project, self._nlu, self._stories = project, nlu, stories
        self._examples: dict[str, str] = {}
        """Each with its intent. Words that mean two things are listed under the first."""
        nlu.write(f"{_HEAD}\nnlu:\n")
        stories.write(f"{_HEAD}\nstories:\n")

    def add(self, dialogue: Dialogue) -> None:
        lines = [f"- story: {_quoted(f'dialogue {dialogue.id}')}", "  steps:"]
        for turn in dialogue.turns:
            if turn.user.text:
                acts = meant(turn.user)
                intent, marked = (
                    self._project.intent(acts),
                    sorted((x for x in acts if x.span and x.slot), key=lambda x: x.span or ()),
                )
                self._examples.setdefault(self._annotated(turn.user.text, marked), intent)
                entities = [{self._project.entity(act): act.value} for act in marked]
                lines += [f"  - intent: {_quoted(intent)}"]
                lines += [f"    entities: {_quoted(entities)}"] if entities else []
            lines.append(f"  - action: {_quoted(self._project.action(turn.system))}")
        self._stories.write("\n".join(lines) + "\n")
        if len(self._examples) > _EXAMPLES_HELD:
            self.flush()

    def _annotated(self, text: str, acts: list[Act]) -> str:
        text, parts, done = text.translate(_PLAIN), [], 0
        for act in acts:
            start, end = act.span or (0, 0)
            if start >= done:
                label = {"entity": self._project.entity(act)}
                if act.value != text[start:end]:
                    label["value"] = act.value.translate(_PLAIN)
                parts += [text[done:start], f"[{text[start:end]}]{_quoted(label)}"]
                done = end
        return "".join([*parts, text[done:]])

    def flush(self) -> None:
        by_intent = defaultdict(list)
        for example, intent in self._examples.items():
            by_intent[intent].append(f"    - {example}\n")
        for intent, examples in sorted(by_intent.items()):
            self._nlu.writelines([f"- intent: {_quoted(intent)}\n  examples: |\n", *examples])
        self._examples.clear()
