"""Speech in through Whisper, and out through a Piper voice."""

import wave
from pathlib import Path

from duologue.errors import InputError, import_extra
from duologue.files import PathLike, atomic_file
from duologue.runs.hardware import Hardware

RECOGNISER, VOICE = "openai/whisper-base", "en_US-ljspeech-medium"
MAX_SECONDS = 30
"""What Whisper hears at once."""
_VOICES = "rhasspy/piper-voices"


class Ears:
    def __init__(self, model: str, hardware: Hardware) -> None:
        self._sound, self._soxr = (import_extra(name, "speech") for name in ("soundfile", "soxr"))
        transformers = import_extra("transformers", "speech")
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            self._whisper = transformers.pipeline(
                "automatic-speech-recognition", model, device=hardware.device
            )
        except OSError as error:
            raise InputError(f"cannot load {model}: {str(error).splitlines()[0]}") from None

    def hear(self, file: PathLike) -> str:
        try:
            with Path(file).open("rb") as stream, self._sound.SoundFile(stream) as sound:
                if sound.frames > MAX_SECONDS * sound.samplerate:
                    raise InputError(f"{file} lasts over {MAX_SECONDS} seconds; record one turn")
                samples, rate = sound.read(dtype="float32", always_2d=True), sound.samplerate
        except self._sound.LibsndfileError:
            raise InputError(f"{file} is not sound that can be read; save it as WAV") from None
        if not samples.any():  # Whisper makes words up for silence
            return ""
        wanted = self._whisper.feature_extractor.sampling_rate
        return str(
            self._whisper(self._soxr.resample(samples.mean(1), rate, wanted))["text"]
        ).strip()


class Voice:
    """`name` is one of Piper's voices, or an `.onnx` file with its `.onnx.json` beside it."""

    def __init__(self, name: str) -> None:
        piper = import_extra("piper", "speech")
        self._voice = piper.PiperVoice.load(name if name.endswith(".onnx") else _download(name))
        # Piper's noise takes no seed, and with it no two readings of a text are the same.
        self._manner = piper.SynthesisConfig(noise_scale=0.0, noise_w_scale=0.0)

    def speak(self, text: str, file: Path) -> None:
        with atomic_file(file) as scratch, wave.open(str(scratch), "wb") as sound:
            sound.setparams((1, 2, self._voice.config.sample_rate, 0, "NONE", ""))
            for sentence in self._voice.synthesize(text, self._manner):
                sound.writeframes(sentence.audio_int16_bytes)


def _download(name: str) -> str:
    hub = import_extra("huggingface_hub", "speech")
    path = "/".join([name.partition("_")[0], *name.split("-"), f"{name}.onnx"])
    try:
        hub.hf_hub_download(_VOICES, f"{path}.json")
        return str(hub.hf_hub_download(_VOICES, path))
    except (OSError, hub.errors.EntryNotFoundError):
        raise InputError(
            f"cannot fetch the voice {name!r}; name one from {_VOICES}, such as {VOICE}"
        ) from None
