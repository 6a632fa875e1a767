import json
from random import Random

import pytest
import torch

import duologue
from duologue.agents.writing_users.gentus import MOST_ACTS, Answer
from duologue.cli.running import run as run_command
from duologue.engine.catalog import Catalog
from duologue.errors import InputError
from duologue.evaluate.conduct import conduct
from duologue.learn.language.gentus import GenTUS
from duologue.runs.folder import Run


def trained(method, domain, out, **settings):
    turns = settings.pop("turns", 10**6)
    return duologue.train(
        method, domain, out, turns=turns, settings=settings, threads=1, evaluate=False
    ).out


def played(domain, user, folder, n):
    result = duologue.simulate(domain, user=user, n=n, threads=1, save=folder / "talk.jsonl")
    return result, list(duologue.read_dialogues(folder / "talk.jsonl"))


@pytest.fixture(scope="module")
def nus(logged, tmp_path_factory):
    out = tmp_path_factory.mktemp("nus") / "run"
    return trained("nus-words", logged, out, width=48, epochs=12, batch=8, learning_rate=0.02)


@pytest.fixture(scope="module")
def tiny_model(logged, tmp_path_factory):
    transformers = pytest.importorskip("transformers")
    from tokenizers import ByteLevelBPETokenizer

    pieces, folder = ByteLevelBPETokenizer(add_prefix_space=True), tmp_path_factory.mktemp("t5")
    dialogues = duologue.read_dialogues(logged / "dialogues" / "train.jsonl")
    texts = [turn.user.text for each in dialogues for turn in each.turns]
    texts += ["system: tell ask said any want"] * 50
    pieces.train_from_iterator(texts, 500, 1, False, ["<pad>", "</s>"])
    pieces.save(str(folder / "pieces.json"))
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_file=str(folder / "pieces.json"), eos_token="</s>", pad_token="<pad>"
    )
    sizes = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 1}
    config = transformers.T5Config(vocab_size=len(tokenizer), decoder_start_token_id=0, **sizes)
    torch.manual_seed(0)
    for part in (transformers.T5ForConditionalGeneration(config), tokenizer):
        part.save_pretrained(folder)
    return f"hf:{folder}"


def test_nus_gives_words_alone_and_gets_its_goal_across(nus, tmp_path):
    result, dialogues = played("cafes", nus, tmp_path, 40)
    said = [turn.user for each in dialogues for turn in each.turns]
    assert result.success > 0.7
    assert sum(not each.acts and bool(each.heard) for each in said) > 0.8 * len(said)
    assert not any("[" in each.text for each in said)


def test_code_decides_the_ending_whatever_nus_writes(logged, tmp_path):
    untaught = trained("nus-words", logged, tmp_path / "run", width=8, turns=1, beam=2)
    result, _ = played("cafes", untaught, tmp_path, 10)
    assert result.success >= 0.9


def test_nus_refuses_a_domain_that_it_has_no_words_for(nus):
    with pytest.raises(InputError, match="train nus-words on trips"):
        duologue.simulate("trips", user=nus)


def test_any_allowed_tokens_spell_legal_acts_about_distinct_items():
    more, then = 8, 9
    acts = {(1,): (0, 4), (1, 2): (1, 4), (3, 2): (1, 1)} | {(4, n): (n, 1) for n in range(2, 8)}
    sizes = set()
    for seed in range(300):
        answer, random, drawn = Answer(acts, more, then), Random(seed), [()]
        while answer.words is None:
            answer.add(token := random.choice(answer.allowed()))
            drawn = [*drawn, ()] if token in (more, then) else [*drawn[:-1], (*drawn[-1], token)]
        assert list(answer.choices.items()) == [acts[each] for each in drawn[:-1]]
        sizes.add(len(answer.choices))
    assert sizes == set(range(1, MOST_ACTS + 1))


def test_gentus_learns_and_keeps_to_its_goal_on_any_domain(logged, tiny_model, tmp_path):
    settings = {"model": tiny_model, "rank": 8, "learning_rate": 0.03, "batch": GenTUS.step_turns}
    run = trained("gentus", logged, tmp_path / "run", turns=480, **settings)
    losses = [point.diagnostics["loss"] for point in Run(run).curve()]
    assert losses[-1] < 0.8 * losses[0]
    _, dialogues = played("shapes", run, tmp_path, 4)
    assert conduct(Catalog(duologue.load_domain("shapes")), dialogues).goal_consistency.value == 1
    assert all(turn.user.acts and turn.user.text for each in dialogues for turn in each.turns)


def test_assess_sets_each_users_words_beside_the_peoples(logged, nus, capsys):
    result = duologue.assess(logged, [nus, "agenda"], n=20, threads=1)
    writes, worded = (user.words for user in result.users)
    assert result.dialogues == 20 and result.users[0].f1.value > 0.3
    assert writes.own_words > 0.8 and worded.own_words is None
    assert 0.05 < writes.bleu < result.writer_words.bleu < 1
    assert writes.self_bleu > result.people_words.self_bleu
    assert result.people_words.slot_error_rate < 0.02
    assert duologue.assess(logged, n=5).people_words is None

    command = ["assess", "--domain", str(logged), "-n", "5", "--text"]
    for options in ([], ["--json"]):
        assert run_command(command + options) == 0
    shown, brace, document = capsys.readouterr().out.partition("{")
    assert "slot error rate" in shown
    assert json.loads(brace + document)["users"][0]["words"]["bleu"] > 0
