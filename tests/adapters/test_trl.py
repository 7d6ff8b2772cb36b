import json

import kgen
import pytest
from kgen.adapters.trl import several_turns

trl = pytest.importorskip("trl", reason="TRL needs PyTorch: run scripts/test-adapters trl")
import torch  # noqa: E402
from byte_tokenizer import byte_tokenizer  # noqa: E402
from datasets import Dataset  # noqa: E402
from transformers import LlamaConfig, LlamaForCausalLM  # noqa: E402
from trl.chat_template_utils import qwen2_5_chat_template  # noqa: E402

WRONG = "I do not know."


def call(*answers):
    calls = (json.dumps({"name": "submit", "arguments": {"answer": answer}}) for answer in answers)
    return "\n".join(f"<tool_call>\n{it}\n</tool_call>" for it in calls)


def train(folder, row, scripts, **arguments):
    """One step on a group whose replies follow the scripts. Gives its rewards, its chats, and if the weights moved."""
    tokenizer = byte_tokenizer(qwen2_5_chat_template, [row["prompt"], row["completion"], json.dumps(row["completion"])])
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    model = LlamaForCausalLM(LlamaConfig(vocab_size=len(tokenizer), max_position_embeddings=20_000, **sizes))
    replies = iter([script[turn] for turn in range(9) for script in scripts if turn < len(script)])

    def generate(input_ids, **_):
        texts = [next(replies) + tokenizer.eos_token for _ in input_ids]
        return torch.cat([input_ids, tokenizer(texts, padding=True, return_tensors="pt")["input_ids"]], 1)

    model.generate = generate
    seen = {}

    class Trainer(trl.GRPOTrainer):
        def _calculate_rewards(self, inputs, prompts, completions, *others):
            rewards = super()._calculate_rewards(inputs, prompts, completions, *others)
            seen.update(rewards=[None if it.isnan() else float(it) for it in rewards[:, 0]], chats=completions)
            return rewards

    config = trl.GRPOConfig(
        str(folder),
        max_steps=1,
        num_generations=len(scripts),
        per_device_train_batch_size=len(scripts),
        max_completion_length=10_000,
        learning_rate=0.01,
        use_cpu=True,
        bf16=False,
        save_strategy="no",
        report_to="none",
    )
    before = model.lm_head.weight.detach().clone()
    dataset = Dataset.from_list([row | {"prompt": [{"role": "user", "content": row["prompt"]}]}])
    trainer = Trainer(model, args=config, train_dataset=dataset, processing_class=tokenizer, **arguments)
    trainer.train()
    assert next(replies, None) is None
    assert "rewards/kgen/mean" in trainer.state.log_history[-1] or "rewards/kgen/mean" in trainer.state.log_history[0]
    return seen["rewards"], seen["chats"], not torch.equal(before, model.lm_head.weight)


def test_one_turn(rows, tmp_path):
    with kgen.Reward() as reward:
        for row in rows:
            rewards, _, has_moved = train(tmp_path, row, [[WRONG], [row["completion"]]], reward_funcs=reward)
            assert (rewards, has_moved) == ([0, 1], True)


def test_a_second_try_earns_the_reward_in_every_task(rows, tmp_path):
    arguments = several_turns(2)
    for row in rows:
        scripts = [[call(WRONG), call(row["completion"]), "Done."], [call(WRONG), call(WRONG), "Sorry."]]
        rewards, chats, has_moved = train(tmp_path, row, scripts, **arguments)
        assert (rewards, has_moved) == ([1, 0], True)
        with kgen.Environment(2) as environment:
            assert (chats[0][1]["role"], chats[0][1]["content"]) == (
                "tool",
                environment.start(row).step(WRONG).feedback,
            )


def test_tries_are_counted_however_they_are_sent(rows, tmp_path):
    row = next(row for row in rows if json.loads(row["record"])["task"] == "predict")
    right = row["completion"]
    scripts_and_rewards = [
        ([right], 1),
        ([call(json.loads(right)), "Done."], 1),
        ([call(WRONG), right], 1),
        ([call(WRONG), call(WRONG), right], 0),
        ([call(WRONG), call(WRONG), call(right), "Done."], 0),
        ([call(WRONG, WRONG, right), "Done."], 0),
    ]
    scripts, expected = zip(*scripts_and_rewards, strict=True)
    assert train(tmp_path, row, scripts, **several_turns(2))[0] == list(expected)


def test_a_row_that_cannot_be_judged_is_left_out(unjudged_row, tmp_path):
    scripts = [[call(WRONG), "Done."], [unjudged_row["completion"]]]
    rewards, _, has_moved = train(tmp_path, unjudged_row, scripts, **several_turns(2))
    assert (rewards, has_moved) == ([None, None], False)


def test_a_bad_row_stops_training(rows, tmp_path):
    with pytest.raises(kgen.Error):
        train(tmp_path, rows[0] | {"record": "{"}, [[call(WRONG), call(WRONG), ""]] * 2, **several_turns(3))
    with pytest.raises(kgen.UsageError, match="chat=True"):
        several_turns()["environment_factory"]().reset(**rows[0])
