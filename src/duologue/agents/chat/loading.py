"""Making a speaker of a run folder or of a pretrained model's name."""

import msgspec

from duologue.agents.chat.hierarchical import SHAPE, Hierarchical, Shape
from duologue.agents.chat.pretrained import Pretrained
from duologue.agents.chat.speaker import PREFIX, Speaker
from duologue.errors import InputError
from duologue.language.models import LocalModel
from duologue.nn.hardware import find_device
from duologue.nn.sequences.words import Vocabulary
from duologue.nn.weights import load_arrays
from duologue.runs.folder import Run
from duologue.runs.hardware import Hardware

METHODS = ("hred", "vhred", "chat-rl", "seqgan")


def load_speaker(run: Run, hardware: Hardware) -> Speaker:
    if run.config.method not in METHODS:
        raise InputError(
            f"{run.folder} was trained by {run.config.method}, which makes no chat agent; name a "
            f"run of {', '.join(METHODS)}, or give a task system its --domain"
        )
    speaker: Speaker
    if model := run.config.settings.get("model"):
        speaker = pretrained_speaker(model, hardware)
    else:
        speaker = Hierarchical(saved_shape(run), Vocabulary.load(run))
        speaker.draws_latents = run.config.method == "vhred"
    load_arrays(speaker.tuned(), run.load(PREFIX)[0], run.folder)
    return speaker.to(find_device(hardware.device)).eval()


def pretrained_speaker(name: str, hardware: Hardware) -> Speaker:
    find_device(hardware.device)
    return Pretrained(name, LocalModel(name.removeprefix("hf:"), hardware)).eval()


def saved_shape(run: Run) -> Shape:
    if (stored := run.load(SHAPE)[0].get("")) is None:
        raise InputError(
            f"{run.folder} tunes a pretrained model; start from a run of hred or vhred"
        )
    return msgspec.json.decode(stored.tobytes(), type=Shape)
