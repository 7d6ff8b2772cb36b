#!/usr/bin/env python3
"""Generate kernels, export them, fine-tune a small model with TRL, sample from it, and score it with kgen eval.

The defaults take a few minutes on one CPU core. docs/tutorial.md explains each step.
"""

import argparse
import json
import os
import shlex
import subprocess
from pathlib import Path
from typing import Any

# The libraries would report each use to their makers, and read these when they are imported.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_UPDATE_DOWNLOAD_COUNTS", "0")

import torch
from datasets import load_dataset
from transformers import AutoModelForCausalLM, set_seed
from trl import SFTConfig, SFTTrainer

ROOT = Path(__file__).resolve().parents[2]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("directory", type=Path, help="where the dataset, the model and the scores go")
    parser.add_argument("--kgen", default=str(ROOT / "scripts" / "kgen"), help="the command that runs kgen")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="a chat model's name or folder")
    parser.add_argument("--kernels", type=int, default=600, help="kernels to generate")
    parser.add_argument("--max-chars", type=int, default=1800, help="the longest row to keep")
    parser.add_argument("--steps", type=int, default=12, help="training steps")
    parser.add_argument("--batch-size", type=int, default=1, help="rows in a training step")
    parser.add_argument("--learning-rate", type=float, default=3e-4, help="at the first step")
    parser.add_argument("--problems", type=int, default=4, help="test kernels to translate")
    parser.add_argument("--samples", type=int, default=1, help="completions of each; one is decoded greedily")
    return parser.parse_args()


def kgen(args: argparse.Namespace, *arguments: object) -> None:
    words = [str(argument) for argument in arguments]
    print(f"\n$ kgen {shlex.join(words)}", flush=True)
    if status := subprocess.run([args.kgen, *words]).returncode:
        raise SystemExit(status)


def fine_tune(args: argparse.Namespace, rows: Any) -> SFTTrainer:
    has_gpu = torch.cuda.is_available()
    config = SFTConfig(
        output_dir=str(args.directory / "model"),
        max_steps=args.steps,
        per_device_train_batch_size=args.batch_size,
        learning_rate=args.learning_rate,
        max_length=None,  # The export has left out long rows. Cutting one would teach the model to stop early.
        use_cpu=not has_gpu,
        bf16=has_gpu,
        activation_checkpointing=False,
        logging_steps=1,
        disable_tqdm=True,
        save_strategy="no",
        report_to="none",
    )
    model = AutoModelForCausalLM.from_pretrained(args.model, dtype=torch.float32)
    trainer = SFTTrainer(model=model, args=config, train_dataset=rows)
    trainer.train()
    trainer.save_model()
    return trainer


def sample(args: argparse.Namespace, trainer: SFTTrainer, rows: Any) -> list[dict[str, str]]:
    """The lines that kgen eval reads."""
    model, tokenizer = trainer.model.eval(), trainer.processing_class
    tokenizer.padding_side = "left"
    longest_answer = max(len(tokenizer.encode(row["completion"][0]["content"])) for row in rows)
    wanted = [row for row in rows for _ in range(args.samples)]
    lines = []
    for start in range(0, len(wanted), 8):
        batch = wanted[start : start + 8]
        prompts = tokenizer.apply_chat_template(
            [row["prompt"] for row in batch], add_generation_prompt=True, padding=True, return_tensors="pt"
        ).to(model.device)
        tokens = model.generate(
            **prompts, max_new_tokens=longest_answer * 5 // 4, do_sample=args.samples > 1, use_cache=True
        )
        texts = tokenizer.batch_decode(tokens[:, prompts["input_ids"].shape[1] :], skip_special_tokens=True)
        lines += [{"id": row["id"], "completion": text} for row, text in zip(batch, texts, strict=True)]
    return lines


def main() -> None:
    args = parse_arguments()
    set_seed(0)
    dataset, export, completions = (args.directory / name for name in ("dataset", "export", "completions.jsonl"))

    settings = ["--size", "small", "--emit", "cpp", "--split", "80,0,20"]
    kgen(args, "batch", "-n", args.kernels, *settings, "--checkpoint", dataset)
    row_options = ["--self-contained", "--form", "chat", "--quoted-python", "strip", "--max-chars", args.max_chars]
    kgen(args, "export", dataset, "-o", export, "--overwrite", *row_options)

    rows = load_dataset(str(export))
    if set(rows) != {"train", "test"}:
        raise SystemExit("too few rows to train and test on: raise --kernels or --max-chars")
    trainer = fine_tune(args, rows["train"])
    lines = sample(args, trainer, rows["test"].take(min(args.problems, len(rows["test"]))))
    completions.write_text("".join(json.dumps(line) + "\n" for line in lines), encoding="utf-8")

    kgen(args, "eval", dataset, completions, "--self-contained")


if __name__ == "__main__":
    main()
