"""Pretrained word vectors."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from duologue.domain.jsonl import numbered_lines
from duologue.errors import InputError, import_extra

Vector = NDArray[np.float32]


def pretrained_vectors(source: str, words: Collection[str]) -> dict[str, Vector]:
    """Those of these lower-case words that a GloVe or word2vec text file, or `hf:NAME`, knows."""
    if source.startswith("hf:"):
        return _from_model(source.removeprefix("hf:"), list(words))
    if not (found := _from_file(Path(source), set(words))):
        raise InputError(f"{source} has none of the words in use; give vectors for their language")
    return found


def _from_file(path: Path, wanted: set[str]) -> dict[str, Vector]:
    found, size = dict[str, Vector](), 0
    for number, line in numbered_lines(path):
        first, *rest = line.split(None, 1)
        word = first.decode(errors="replace").lower()
        counts = number == 1 and b"".join(line.split()).isdigit()  # word2vec's heading
        if word in wanted and word not in found and not counts:
            try:
                vector = np.array(b"".join(rest).split(), np.float32)
            except ValueError:
                if size:  # a phrase that starts with this word
                    continue
                vector = np.empty(0, np.float32)
            size = size or len(vector)
            if not size or len(vector) != size or not np.isfinite(vector).all():
                remedy = "each line must be a word and then as many numbers as the others"
                raise InputError(f"{path}:{number}: this is not a word vector; {remedy}")
            found[word] = vector
    return found


def _from_model(name: str, words: list[str]) -> dict[str, Vector]:
    """The mean of the input vectors of each word's pieces."""
    library = import_extra("transformers", "llm")
    library.logging.disable_progress_bar()
    try:
        tokenizer = library.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        model = library.AutoModel.from_pretrained(
            name, use_safetensors=True, trust_remote_code=False
        )
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"cannot load hf:{name} ({cause}); check its name") from None
    table = model.get_input_embeddings().weight.float().numpy(force=True)
    pieces = tokenizer([f" {word}" for word in words], add_special_tokens=False)["input_ids"]
    return {word: table[each].mean(0) for word, each in zip(words, pieces, strict=True) if each}
