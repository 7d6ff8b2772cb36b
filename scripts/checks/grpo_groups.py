#!/usr/bin/env python3
"""Run the README's GRPO line in two processes on the CPU, and check that each group holds answers to one prompt.

It needs the tutorial's packages and kgen's. The model is tiny and random, and nothing is downloaded.
"""

import argparse
import json
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

PROCESSES = 2
GENERATIONS = 8  # TRL's default.


def save_model(folder: Path) -> None:
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

    words = Tokenizer(models.WordLevel({"<end>": 0, "<other>": 1, "void": 2, "kernel": 3}, unk_token="<other>"))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    PreTrainedTokenizerFast(tokenizer_object=words, eos_token="<end>", pad_token="<end>").save_pretrained(folder)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    LlamaForCausalLM(LlamaConfig(vocab_size=4, bos_token_id=0, eos_token_id=0, **sizes)).save_pretrained(folder)


def train(args: argparse.Namespace) -> None:
    """One process, which writes down the ids that its rewards are called with."""
    import kgen
    from trl import GRPOConfig, GRPOTrainer

    calls = []

    def watch(**columns: Any) -> list[float]:
        calls.append(columns["id"])
        return [0.0] * len(columns["id"])

    config = GRPOConfig(
        str(args.folder / "output"),
        max_steps=args.steps,
        shuffle_dataset=False,
        per_device_train_batch_size=args.batch_size,
        max_completion_length=4,
        use_cpu=True,
        bf16=False,
        save_strategy="no",
        report_to="none",
    )
    GRPOTrainer(str(args.folder / "model"), [kgen.Reward(), watch], config, kgen.problems(difficulty="easy")).train()
    (args.folder / f"{os.environ['RANK']}.json").write_text(json.dumps(calls))


def train_in_processes(folder: Path) -> None:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    shared = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port, "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": 1}
    shared |= {"WORLD_SIZE": PROCESSES, "LOCAL_WORLD_SIZE": PROCESSES}
    processes = []
    for rank in range(PROCESSES):
        variables = {name: str(value) for name, value in (shared | {"RANK": rank, "LOCAL_RANK": rank}).items()}
        processes.append(subprocess.Popen([sys.executable, *sys.argv, "--folder", folder], env=os.environ | variables))
    if any([process.wait() for process in processes]):
        raise SystemExit("training failed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=2)
    parser.add_argument("--batch-size", type=int, default=4, help="for each process; at 4 a group spans both")
    parser.add_argument("--folder", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    os.environ |= {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
    if args.folder:
        return train(args)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        save_model(folder / "model")
        train_in_processes(folder)
        calls = [json.loads((folder / f"{rank}.json").read_text()) for rank in range(PROCESSES)]
    # As TRL gathers the rewards of a step: by process, and then cut into groups.
    ids = [each for step in zip(*calls, strict=True) for call in step for each in call]
    groups = [set(ids[start : start + GENERATIONS]) for start in range(0, len(ids), GENERATIONS)]
    mixed = sum(len(group) > 1 for group in groups)
    print(f"{len(groups)} groups, of {len(set(ids))} prompts: {mixed} hold more than one")
    sys.exit(1 if mixed or len(set(ids)) != len(groups) else 0)


if __name__ == "__main__":
    main()
