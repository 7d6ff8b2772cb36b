import json
from concurrent.futures import ThreadPoolExecutor

import kgen
import pytest
from kgen.adapters.verl import compute_score, write_parquet


def test_threads_score_rows_of_every_task(rows):
    def scores(row):
        extras = {"extra_info": {}, "reward_router_address": "unused", "reward_model_tokenizer": object()}
        results = [compute_score("kgen", it, row["record"], **extras) for it in (row["completion"], "No.")]
        return [(it["score"], it["acc"], it["judged"]) for it in results]

    with ThreadPoolExecutor() as threads:
        assert list(threads.map(scores, rows)) == [[(1, 1, 1), (0, 0, 1)]] * len(rows)


def test_what_cannot_be_judged_is_marked(unjudged_row):
    result = compute_score("kgen", unjudged_row["completion"], unjudged_row["record"])
    assert result == {"score": 0, "acc": 0, "judged": 0, "reason": "reference_fails"}


def test_a_misspelt_option_is_an_error(rows):
    with pytest.raises(kgen.UsageError, match="time_out"):
        compute_score("kgen", "", rows[0]["record"], time_out=3)


def test_verl_loads_the_rows_and_the_function_and_scores_with_them(rows, tmp_path):
    verl = pytest.importorskip("verl", reason="verl needs PyTorch and Ray: run scripts/test-adapters verl")
    import torch
    from byte_tokenizer import byte_tokenizer
    from hydra import compose, initialize_config_module
    from verl.trainer.ppo.metric_utils import process_validation_metrics
    from verl.trainer.ppo.reward import load_reward_manager
    from verl.utils.dataset.rl_dataset import RLHFDataset, collate_fn

    write_parquet(rows, tmp_path / "train.parquet")
    with initialize_config_module("verl.trainer.config", version_base=None):
        flags = [
            f"data.train_files={tmp_path / 'train.parquet'}",
            "reward.custom_reward_function.path=pkg://kgen.adapters.verl",
            "+reward.custom_reward_function.reward_kwargs.fresh_inputs=8",
        ]
        config = compose("ppo_trainer", flags)
    tokenizer = byte_tokenizer("{% for message in messages %}{{ message.content }}{% endfor %}")
    dataset = RLHFDataset(config.data.train_files, tokenizer, config.data)
    manager = load_reward_manager(config, tokenizer)

    def scored(item, text):
        tokens = torch.tensor(tokenizer.encode(text + tokenizer.eos_token))
        item = item | {"responses": tokens, "attention_mask": torch.ones_like(tokens)}
        return manager.loop.run_until_complete(manager.run_single(verl.DataProto.from_single_dict(collate_fn([item]))))

    for index, row in enumerate(rows):
        item = dataset[index]
        assert item["raw_prompt"] == [{"role": "user", "content": row["prompt"]}]
        assert item["data_source"] == "kgen/" + json.loads(row["record"])["task"]
        results = [scored(item, text) for text in (row["completion"], "No.")]
        assert [it["reward_score"] for it in results] == [1, 0]
    columns = {key: [it["reward_extra_info"][key] for it in results] for key in results[0]["reward_extra_info"]}
    assert process_validation_metrics(["kgen"] * 2, ["one"] * 2, columns)["kgen"]["acc"]["mean@2"] == 0.5
