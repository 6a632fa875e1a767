import json
import random
from functools import partial

import pytest

import duologue

THINGS = ("tea", "jazz")


def small_talk(draw):
    """A dull answer is the likeliest, and the last line needs the first."""
    thing, number = draw.choice(THINGS), " ".join(draw.choices("0123456789", k=3))
    if draw.random() < 0.4:
        return [f"{number} i like {thing}", *["i don't know."] * 3]
    why = draw.choice(["why is that?", "since when?", "how come?", "tell me more."])
    return [f"{number} i like {thing}", why, f"because {thing} matters."]


@pytest.fixture(scope="session")
def talk(tmp_path_factory):
    folder, draw = tmp_path_factory.mktemp("talk"), random.Random(0)
    lines = [json.dumps({"messages": small_talk(draw)}) for _ in range(800)]
    (folder / "talk.jsonl").write_text("\n".join(lines))
    duologue.import_corpus("chat", folder / "talk.jsonl", folder / "talk")
    return folder / "talk"


@pytest.fixture(scope="session")
def learn(talk, tmp_path_factory):
    def run(method, *, turns=10**9, init=None, out=None, domain=talk, progress=None, **settings):
        if "hred" in method:
            small = {"embedding": 48, "width": 48, "length": 8, "learning_rate": 0.01}
            settings = small | {"batch": 16, "updates": 100, "epochs": 1, "dropout": 0} | settings
        out = out or tmp_path_factory.mktemp("run")
        train = partial(duologue.train, threads=1, progress=progress)
        return train(method, domain, out, init=init, turns=turns, settings=settings)

    return run


@pytest.fixture(scope="session")
def hred(learn):
    return learn("hred", updates=300)


@pytest.fixture(scope="session")
def pretrained(tmp_path_factory):
    """A tiny, random GPT-2 that reads bytes."""
    transformers, tokenizers = map(pytest.importorskip, ("transformers", "tokenizers"))
    import torch

    letters = ["<|endoftext|>", *sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())]
    folder, numbers = tmp_path_factory.mktemp("gpt"), {each: n for n, each in enumerate(letters)}
    transformers.GPT2Tokenizer(vocab=numbers, merges=[]).save_pretrained(folder)
    sizes = {"n_positions": 128, "n_embd": 8, "n_layer": 1, "n_head": 1, "initializer_range": 0.5}
    config = transformers.GPT2Config(vocab_size=257, bos_token_id=0, eos_token_id=0, **sizes)
    torch.manual_seed(0)
    transformers.GPT2LMHeadModel(config).save_pretrained(folder)
    return f"hf:{folder}"
