"""A policy that learns from the trials while they go on, one run folder after another."""

import logging
import subprocess
import sys
from itertools import count
from pathlib import Path
from threading import Event, Lock, Thread

from duologue.domain.jsonl import read_dialogues, write_dialogues
from duologue.errors import InputError, explained
from duologue.runs.folder import CONFIG, Run
from duologue.web.studio.activities.trials import Trials, finished
from duologue.web.studio.study import LearningSpec

_EPOCHS = 30
"""Of a generation after the first. Its few trials would be learnt by heart in many more."""
_LOG = logging.getLogger("duologue")


class Generations:
    """`0` learns from a simulated user alone, and each later one from `trials-N.jsonl`.

    Training has a process of its own, so that raters do not wait for it.
    """

    def __init__(self, trials: Trials, spec: LearningSpec, options: dict[str, object]) -> None:
        self._trials, self._spec, self._options = trials, spec, options
        self._due, self._lock, self._closed = Event(), Lock(), False
        self._process: subprocess.Popen[str] | None = None
        self.problem = ""
        self.number = next(n for n in count() if not _is_finished(self.folder(n))) - 1
        if self.number < 0:
            _LOG.warning("Training %s with a simulated user first.", self.folder(0))
            self._train(0, {}, spec.settings)
            self.number = 0
        for number in range(max(self.number - 1, 0), self.number + 1):
            self._enrol(number)
        files = map(self._lessons, range(1, self.number + 1))
        self._learnt = {x.id for file in files if file.exists() for x in read_dialogues(file)}
        trials.on_answer = self._due.set
        self._due.set()
        Thread(target=self._learn, daemon=True).start()

    @property
    def training(self) -> bool:
        return self._process is not None

    def folder(self, number: int) -> Path:
        return Path(self._spec.out, str(number))

    def _lessons(self, number: int) -> Path:
        return Path(self._spec.out, f"trials-{number}.jsonl")

    def _enrol(self, number: int) -> None:
        self._trials.enrol(str(self.folder(number)), instead_of=str(self.folder(number - 1)))

    def _learn(self) -> None:
        while self._due.wait() and not self._closed:
            self._due.clear()
            new = [x for _, x in finished(self._trials.store) if x.id not in self._learnt]
            if len(new) < self._spec.every:
                continue
            number, file = self.number + 1, self._lessons(self.number + 1)
            settings = {"epochs": str(_EPOCHS), **self._spec.settings, "real": str(file)}
            try:
                write_dialogues(file, new)
                self._train(number, {"init": self.folder(self.number)}, settings)
                self._enrol(number)
            except (InputError, OSError) as error:
                self.problem = explained(error) if isinstance(error, OSError) else str(error)
                continue
            self._learnt |= {each.id for each in new}
            self.number, self.problem = number, ""

    def _train(self, number: int, options: dict[str, object], settings: dict[str, str]) -> None:
        folder = self.folder(number)
        command = [sys.executable, "-m", "duologue", "train", "ddq", f"--out={folder}"]
        command += [f"--{name}={value}" for name, value in (self._options | options).items()]
        command += [f"--set={name}={value}" for name, value in settings.items()]
        command += ["--force"] * bool(number and (folder / CONFIG).exists())  # one cut short
        with self._lock:
            if self._closed:
                raise InputError("the studio has stopped")
            process = self._process = subprocess.Popen(
                command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
            )
        said, self._process = process.communicate()[1].strip(), None
        if process.returncode:
            cause = said.rpartition("\n")[2].removeprefix("error: ")
            raise InputError(f"{folder} could not be trained: {cause}")

    def close(self) -> None:
        with self._lock:
            self._closed = True
            if process := self._process:
                process.terminate()
        self._due.set()


def _is_finished(folder: Path) -> bool:
    return (folder / CONFIG).is_file() and Run(folder).progress().finished
