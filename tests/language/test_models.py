import json
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from random import Random
from threading import Barrier, Thread

import pytest

from duologue import Act, load_domain
from duologue.errors import InputError, UnreachableError
from duologue.language.context import Context
from duologue.language.models import load_language_model, parse_endpoint
from duologue.language.writing import load_writer
from duologue.runs.hardware import Hardware

KEY = "sk-not-a-real-key"


@pytest.fixture
def serve(monkeypatch):
    """Starts a chat server whose `answer(last message, headers)` gives a status and a body."""
    pytest.importorskip("openai")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    servers = []

    def start(answer):
        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                status, body = answer(request["messages"][-1]["content"], self.headers)
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.end_headers()
                self.wfile.write(json.dumps(body).encode())

            def log_message(self, *_):
                pass

        servers.append(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        Thread(target=servers[-1].serve_forever, args=(0.01,), daemon=True).start()
        return f"openai:small@http://127.0.0.1:{servers[-1].server_port}/v1"

    yield start
    load_language_model.cache_clear()
    for server in servers:
        server.shutdown()
        server.server_close()


def saying(text):
    return 200, {"choices": [{"message": {"role": "assistant", "content": text}}]}


def asking(*texts):
    return [[{"role": "user", "content": text}] for text in texts]


def test_a_served_model_answers_at_once_and_in_order(serve):
    together = Barrier(3, timeout=20)

    def answer(text, headers):
        together.wait()
        return saying(f"{text} {headers['Authorization'] == f'Bearer {KEY}'}")

    model = load_language_model(serve(answer), Hardware())
    assert model.complete(asking("a", "b", "c")) == ["a True", "b True", "c True"]


@pytest.mark.parametrize(
    ("status", "cause"),
    [(401, "OPENAI_API_KEY"), (404, "no model 'small'"), (400, "failed"), (200, "no usable")],
)
def test_a_failure_names_its_cause_and_never_the_key(serve, status, cause):
    spec = serve(lambda _, headers: (status, {"error": {"message": headers["Authorization"]}}))
    with pytest.raises(UnreachableError, match=cause) as raised:
        load_language_model(spec, Hardware()).complete(asking("a"))
    assert KEY not in "".join(traceback.format_exception(raised.value))


@pytest.mark.parametrize(
    ("spec", "model", "variable"),
    [
        ("openai:big", "big", "OPENAI_API_KEY"),
        ("openai:@org/big@2@http://localhost:1/v1", "@org/big@2", "OPENAI_API_KEY"),
        ("openai:big@https://models.example/v1", "big", "DUOLOGUE_API_KEY"),
        ("openai:big@https://api.openai.com.example/v1", "big", "DUOLOGUE_API_KEY"),
        ("openai:big@http://api.openai.com/v1", "big", "DUOLOGUE_API_KEY"),
        ("openai:big@https://models.example/v1#MY_KEY", "big", "MY_KEY"),
    ],
)
def test_each_server_is_matched_with_its_own_key(monkeypatch, spec, model, variable):
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    endpoint = parse_endpoint(spec)
    assert (endpoint.model, endpoint.key_variable) == (model, variable)


@pytest.mark.parametrize(
    "address",
    ["", "m@localhost:8000", "http://localhost/v1", "m@http://", f"m@http://u:{KEY}@localhost"],
)
def test_a_faulty_name_is_refused_without_being_repeated(address):
    with pytest.raises(InputError) as raised:
        parse_endpoint(f"openai:{address}")
    assert KEY not in str(raised.value)


def test_a_rewording_is_used_only_if_it_keeps_the_values(serve):
    writer = load_writer(serve(lambda *_: saying('"Got any brunch spots?"')), load_domain("cafes"))
    meanings = [[Act("inform", "cafe", "speciality", value)] for value in ("brunch", "coffee")]
    kept, template = writer.write("user", meanings, [Context()] * 2, [Random(0)] * 2)
    assert (kept.text, kept.acts[0].span) == ("Got any brunch spots?", (8, 14))
    assert template.text[slice(*template.acts[0].span)].lower() == "coffee"
    assert (writer.attempts, writer.fallbacks) == (2, 1)


@pytest.mark.parametrize("kind", ["causal", "seq2seq"])
def test_a_local_model_answers_alike_alone_and_in_a_batch(tmp_path, kind):
    transformers = pytest.importorskip("transformers")
    import torch
    from tokenizers import Tokenizer, models, pre_tokenizers

    words = ["<end>", "?", *"abcdefghijklmn"]
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(words)}, "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    fast = transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="<end>")
    fast.save_pretrained(tmp_path)
    torch.manual_seed(0)
    shared = {"vocab_size": len(words), "eos_token_id": 0, "bos_token_id": 0}
    if kind == "causal":
        config = transformers.GPT2Config(n_embd=8, n_layer=1, n_head=1, n_positions=32, **shared)
        transformers.GPT2LMHeadModel(config).save_pretrained(tmp_path)
    else:
        config = transformers.T5Config(
            d_model=8, d_ff=8, d_kv=4, num_layers=1, decoder_start_token_id=2, **shared
        )
        transformers.T5ForConditionalGeneration(config).save_pretrained(tmp_path)
    model = load_language_model(f"hf:{tmp_path}", Hardware())
    prompts = asking("a b c d " * 20, "e")
    replies = model.complete(prompts, max_tokens=3)
    assert replies == [model.complete([each], max_tokens=3)[0] for each in prompts]
    drawn = [model.complete(prompts, max_tokens=6, temperature=5, seed=seed) for seed in (1, 1, 2)]
    assert drawn[0] == drawn[1] != drawn[2]


def test_a_folder_without_a_model_is_refused(tmp_path):
    pytest.importorskip("transformers")
    with pytest.raises(InputError, match="cannot load"):
        load_language_model(f"hf:{tmp_path}", Hardware())
