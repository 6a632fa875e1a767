"""Reaching a language model: on an OpenAI-compatible server, or loaded in this process."""

import os
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, NamedTuple, Protocol
from urllib.parse import urlsplit

from duologue.errors import InputError, UnreachableError, import_extra
from duologue.runs.hardware import Hardware

Message = dict[str, str]
"""A `role` (system, user or assistant) and its `content`."""

PREFIXES = ("openai:", "hf:")
_OPENAI = "https://api.openai.com/v1"
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
_AT_ONCE = 16
"""Requests in flight, or conversations in a local batch."""


class LanguageModel(Protocol):
    def complete(
        self,
        conversations: Sequence[Sequence[Message]],
        *,
        max_tokens: int = 128,
        temperature: float = 0.0,
        seed: int = 0,
    ) -> list[str]:
        """The next message of each conversation."""


@cache
def load_language_model(spec: str, hardware: Hardware) -> LanguageModel:
    """`openai:MODEL@URL`, or `hf:NAME_OR_FOLDER`. Those who name the same model share it."""
    if spec.startswith("openai:"):
        return ServedModel(parse_endpoint(spec))
    if spec.startswith("hf:"):
        return LocalModel(spec.removeprefix("hf:"), hardware)
    raise InputError(f"{spec!r} names no language model; write openai:MODEL@URL or hf:NAME")


class Endpoint(NamedTuple):
    """A model on an OpenAI-compatible server. It holds no key, so it is safe to show."""

    model: str
    url: str
    key_variable: str
    """The environment variable that holds this server's key."""

    def client(self, *, asynchronous: bool = False, timeout: float = 60, retries: int = 3) -> Any:
        """An `openai` client. It backs off between retries, and honours Retry-After."""
        openai = import_extra("openai", "llm")
        key = self._key()
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"{self.key_variable} holds characters that no key has; set it again")
        return (openai.AsyncOpenAI if asynchronous else openai.OpenAI)(
            base_url=self.url, api_key=key or "none", timeout=timeout, max_retries=retries
        )

    def failure(self, error: Exception) -> UnreachableError:
        """What an error of the client means. Raise it `from None`: servers may echo the key."""
        status = getattr(error, "status_code", None)
        said = " ".join(str(error).split())
        said = (said.replace(key, "[key]") if (key := self._key()) else said)[:300].rstrip(".")
        if status in (401, 403):
            cause = f"refused the request ({status}); put its key in {self.key_variable}"
        elif status == 404:
            cause = f"has no model {self.model!r} ({said}); check the name, and the /v1 in the URL"
        elif status:
            cause = f"failed ({said}); see the server's log"
        else:
            cause = f"gave no usable answer ({said}); start the server, or check the URL"
        return UnreachableError(f"{self.url} {cause}")

    def _key(self) -> str:
        return os.environ.get(self.key_variable, "").strip()


def parse_endpoint(spec: str) -> Endpoint:
    """Read `openai:MODEL@URL`, which may end in `#VARIABLE` to say where its key is.

    OPENAI_API_KEY goes only to OpenAI, to OPENAI_BASE_URL and to this machine.

    >>> parse_endpoint("openai:small@https://models.example/v1/")
    Endpoint(model='small', url='https://models.example/v1', key_variable='DUOLOGUE_API_KEY')
    """
    home = os.environ.get("OPENAI_BASE_URL") or _OPENAI
    address, _, variable = spec.removeprefix("openai:").strip().partition("#")
    model, *given = re.split(r"(?i)@(?=https?://)", address, maxsplit=1)
    url = (given[0] if given else home).rstrip("/")
    example = "write it as openai:MODEL@http://localhost:8000/v1"
    try:
        parts = urlsplit(url)
        sound = bool(model and parts.hostname) and parts.port != 0
    except ValueError:
        sound = False
    if not sound or "://" in model or (not given and re.search(r".@.*[:/.]|@$", model)):
        raise InputError(f"an `openai:` name needs a model and a whole URL; {example}")
    if "@" in parts.netloc or parts.query or not re.fullmatch(r"[A-Z_][A-Z\d_]*|", variable):
        remedy = "put the key in an environment variable, and end the URL with #ITS_NAME"
        raise InputError(f"an `openai:` URL is shown in reports, so it holds no key; {remedy}")
    trusted = parts.hostname in _THIS_MACHINE or any(
        parts[:2] == urlsplit(known)[:2] for known in (home, _OPENAI)
    )
    return Endpoint(model, url, variable or ("OPENAI_API_KEY" if trusted else "DUOLOGUE_API_KEY"))


class ServedModel:
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self._client = endpoint.client()

    def complete(
        self,
        conversations: Sequence[Sequence[Message]],
        *,
        max_tokens: int = 128,
        temperature: float = 0.0,
        seed: int = 0,
    ) -> list[str]:
        from openai import OpenAIError

        # OpenAI has renamed the limit; many other servers know only its first name.
        limit = "max_completion_tokens" if self.endpoint.url == _OPENAI else "max_tokens"
        options = {"model": self.endpoint.model, "temperature": temperature, limit: max_tokens}

        def ask(number: int, messages: Sequence[Message]) -> str:
            try:
                reply = self._client.chat.completions.create(
                    messages=list(messages), seed=seed + number, **options
                )
                return (reply.choices[0].message.content or "").strip()
            except (OpenAIError, ValueError, AttributeError, LookupError, TypeError) as error:
                raise self.endpoint.failure(error) from None  # the client checks no reply's shape

        with ThreadPoolExecutor(_AT_ONCE) as pool:
            return list(pool.map(ask, range(len(conversations)), conversations))


class LocalModel:
    """A causal, chat or sequence-to-sequence model. Only safetensors weights are read."""

    def __init__(self, name: str, hardware: Hardware) -> None:
        library = import_extra("transformers", "llm")
        library.logging.disable_progress_bar()
        try:
            config = library.AutoConfig.from_pretrained(name, trust_remote_code=False)
            self.continues = not config.is_encoder_decoder
            kind = "AutoModelForCausalLM" if self.continues else "AutoModelForSeq2SeqLM"
            self.tokenizer = library.AutoTokenizer.from_pretrained(
                name,
                trust_remote_code=False,
                padding_side="left" if self.continues else "right",
                truncation_side="left",
            )
            self.network = getattr(library, kind).from_pretrained(
                name, use_safetensors=True, trust_remote_code=False
            )
        except (OSError, ValueError) as error:
            cause = str(error).strip().partition("\n")[0]
            remedy = "name a text generator on the Hugging Face hub, or its folder"
            raise InputError(f"cannot load hf:{name} ({cause}); {remedy}") from None
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token
        self.room = getattr(config, "max_position_embeddings", None) or 2048
        self._hardware = hardware
        self.network.to(hardware.device).eval()
        if hardware.device == "cpu":
            self.network.float()  # half precision is slow on most processors

    def complete(
        self,
        conversations: Sequence[Sequence[Message]],
        *,
        max_tokens: int = 128,
        temperature: float = 0.0,
        seed: int = 0,
    ) -> list[str]:
        import torch

        torch.set_num_threads(self._hardware.threads)
        prompts = [self.prompt(messages) for messages in conversations]
        by_length = sorted(range(len(prompts)), key=lambda index: len(prompts[index]))
        replies: dict[int, str] = {}
        device = self.network.device
        with torch.random.fork_rng([device] if device.type == "cuda" else []):
            torch.manual_seed(seed)
            for start in range(0, len(prompts), _AT_ONCE):
                batch = by_length[start : start + _AT_ONCE]
                texts = self._generate([prompts[i] for i in batch], max_tokens, temperature)
                replies.update(zip(batch, texts, strict=True))
        return [replies[index] for index in range(len(prompts))]

    def prompt(self, messages: Sequence[Message]) -> str:
        if self.tokenizer.chat_template:
            return self.tokenizer.apply_chat_template(
                list(messages), tokenize=False, add_generation_prompt=True
            )
        if not self.continues and all(message["role"] != "assistant" for message in messages):
            return "\n".join(message["content"] for message in messages)
        lines = (f"{message['role'].title()}: {message['content']}\n" for message in messages)
        return "".join(lines) + "Assistant:"

    def _generate(self, prompts: list[str], max_tokens: int, temperature: float) -> list[str]:
        tokenizer, max_tokens = self.tokenizer, min(max_tokens, self.room // 2)
        inputs = tokenizer(
            prompts,
            padding=True,
            truncation=True,
            max_length=self.room - max_tokens,
            add_special_tokens=not tokenizer.chat_template,
            return_token_type_ids=False,
            return_tensors="pt",
        ).to(self.network.device)
        tokens = self.network.generate(
            **inputs,
            max_new_tokens=max_tokens,
            pad_token_id=tokenizer.pad_token_id,
            do_sample=temperature > 0,
            **({"temperature": float(temperature)} if temperature > 0 else {}),
        )
        new = tokens[:, inputs["input_ids"].shape[1] :] if self.continues else tokens
        texts = [text.strip() for text in tokenizer.batch_decode(new, skip_special_tokens=True)]
        # A model with no notion of turns would go on to write the other side's.
        return texts if tokenizer.chat_template else [text.partition("\n")[0] for text in texts]
