"""Train a small language model to serve a domain in words, with TRL's GRPO.

python examples/trainers/grpo.py [MODEL] [DOMAIN] [STEPS] [TURNS]

A model this small cannot call tools, so it is shown the best match and only talks. It can earn
the share of a goal that needs no transaction. docs/environments.md shows the way with tools.
"""

import sys
from functools import partial
from tempfile import TemporaryDirectory

import torch
from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

from duologue.envs import text_environment

ADVICE = "You help a customer. Recommend the match by name, and answer questions from its facts."
REPLY_TOKENS = 24


class Rollout:
    """One dialogue's tokens. Only the model's own are learnt from."""

    def __init__(self, env, number, tokenizer):
        self.env, self.tokenizer = env, tokenizer
        opening = [{"role": "system", "content": ADVICE}, self.message(env.reset(number))]
        self.prompt, self.completion, self.own = self.encode(self.render(opening)), [], []

    def message(self, heard):
        facts = "; ".join(f"{slot}: {value}" for slot, value in self.env.best_match.items())
        return {"role": "user", "content": f"(Match: {facts or 'none'})\n{heard}"}

    def render(self, messages):
        return self.tokenizer.apply_chat_template(
            messages, tokenize=False, add_generation_prompt=True
        )

    def encode(self, text):
        return self.tokenizer.encode(text, add_special_tokens=False)

    def add(self, tokens, own):
        self.completion += tokens
        self.own += [own] * len(tokens)

    def speak(self, tokens, last):
        end = self.tokenizer.eos_token_id
        tokens = tokens[: tokens.index(end) + 1] if end in tokens else tokens
        self.add(tokens, own=1)
        heard = self.env.say(self.tokenizer.decode(tokens, skip_special_tokens=True))
        if self.env.is_open and not last:
            marked = [self.message(""), {"role": "assistant", "content": "\0"}, self.message(heard)]
            between = self.encode(self.render(marked).partition("\0")[2])
            self.add(between[between[0] == tokens[-1] == end :], own=0)


def play(prompts, trainer, make_env, turns):
    """A prompt is a dialogue's number, so all the rollouts of a group meet the same customer."""
    tokenizer, model = trainer.processing_class, trainer.model
    rollouts = [Rollout(make_env(), int(number), tokenizer) for number in prompts]
    for turn in range(1, turns + 1):
        if not (talking := [each for each in rollouts if each.env.is_open]):
            break
        so_far = {"input_ids": [each.prompt + each.completion for each in talking]}
        batch = tokenizer.pad(so_far, padding_side="left", return_tensors="pt").to(model.device)
        replies = model.generate(
            **batch,
            max_new_tokens=REPLY_TOKENS,
            do_sample=True,
            temperature=trainer.args.temperature,
            top_k=0,
            use_cache=True,
        )
        for each, reply in zip(talking, replies[:, batch["input_ids"].shape[1] :], strict=True):
            each.speak(reply.tolist(), last=turn == turns)
    return {
        "prompt_ids": [each.prompt for each in rollouts],
        "completion_ids": [each.completion for each in rollouts],
        "env_mask": [each.own for each in rollouts],
        "logprobs": None,
        "earned": [each.env.get_reward() for each in rollouts],
    }


def judge(earned, **_):
    return earned


def main(model="HuggingFaceTB/SmolLM2-135M-Instruct", domain="cafes", steps=3, turns=2):
    with TemporaryDirectory() as scratch:
        settings = GRPOConfig(
            scratch,
            max_steps=int(steps),
            num_generations=4,
            per_device_train_batch_size=4,
            learning_rate=1e-5,
            temperature=0.7,
            use_cpu=not torch.cuda.is_available(),
            bf16=False,
            activation_checkpointing=False,
            logging_steps=1,
            save_strategy="no",
        )
        trainer = GRPOTrainer(
            model,
            judge,
            settings,
            Dataset.from_dict({"prompt": [str(number) for number in range(1000)]}),
            rollout_func=partial(play, make_env=text_environment(domain), turns=int(turns)),
        )
        trainer.train()
    return trainer  # `trainer.save_model(FOLDER)` keeps it


if __name__ == "__main__":
    main(*sys.argv[1:])
