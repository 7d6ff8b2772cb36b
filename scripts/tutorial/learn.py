#!/usr/bin/env python3
"""Teach a model to write short Warp kernels from their specifications: fine-tune it, run GRPO, and score each stage.

docs/tutorial.md explains each step.
"""

import argparse
import json
import os
from pathlib import Path
from typing import Any

# The libraries would report each use to their makers, and read these when they are imported.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_UPDATE_DOWNLOAD_COUNTS", "0")

import kgen
import torch
from datasets import Dataset
from pass_rates import report
from small_model import make_model, make_optimiser, make_tokenizer
from transformers import AutoModelForCausalLM, AutoTokenizer, set_seed
from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer

LEFT_OUT = "comment docstring constant static struct helper_call random vec_or_mat quat_or_transform float16 float64"
TASK: dict[str, Any] = {
    "target": "python",
    "categories": ["transfer", "arithmetic"],
    "size": "small",
    "difficulty": "easy",
    "features": dict.fromkeys(LEFT_OUT.split(), 0),
    "warp_version": "1.20.1",
    "shares": (80, 10, 10),
}
STAGES = ("start", "fine-tuned", "grpo")
GROUP = 8


def problems(**options: Any) -> Any:
    return kgen.problems(chat=True, **TASK, **options)


def trainer_settings(args: argparse.Namespace, stage: str) -> dict[str, Any]:
    has_gpu = torch.cuda.is_available()
    return {
        "output_dir": str(args.directory / stage),
        "seed": args.seed,
        "use_cpu": not has_gpu,
        "bf16": has_gpu,
        "activation_checkpointing": has_gpu,
        "disable_tqdm": True,
        "save_strategy": "no",
        "report_to": "none",
    }


def fine_tune(args: argparse.Namespace) -> None:
    # Only the text is needed here, and kernels come a hundred times as fast if they are not run.
    stream = problems(seed=args.seed, verify="none").select_columns(["prompt", "completion"])
    rows = list(stream.take(args.rows))
    if args.model:
        tokenizer = AutoTokenizer.from_pretrained(args.model)
        model, optimiser = AutoModelForCausalLM.from_pretrained(args.model, dtype=torch.float32), None
    else:
        tokenizer = make_tokenizer(*([row[it][0]["content"] for row in rows[:5000]] for it in ("prompt", "completion")))
        model = make_model(tokenizer)
        optimiser = make_optimiser(model, args.learning_rate)
    model.save_pretrained(args.directory / "start")
    tokenizer.save_pretrained(args.directory / "start")
    config = SFTConfig(
        **trainer_settings(args, "fine-tuned"),
        num_train_epochs=1,
        per_device_train_batch_size=args.batch_size,
        train_sampling_strategy="group_by_length",
        learning_rate=args.learning_rate,
        lr_scheduler_type="warmup_stable_decay",
        lr_scheduler_kwargs={"num_decay_steps": args.rows // args.batch_size * 2 // 5, "decay_type": "linear"},
        warmup_steps=0.03,
        max_length=None,  # Cutting a row would teach the model to stop early.
        logging_steps=50,
    )
    dataset = Dataset.from_list(rows)
    trainer = SFTTrainer(model, config, train_dataset=dataset, processing_class=tokenizer, optimizers=(optimiser, None))
    trainer.train()
    trainer.save_model()


def grpo(args: argparse.Namespace) -> None:
    config = GRPOConfig(
        **trainer_settings(args, "grpo"),
        max_steps=args.grpo_steps,
        num_generations=GROUP,
        per_device_train_batch_size=2 * GROUP,
        gradient_accumulation_steps=args.groups // 2,
        learning_rate=args.grpo_learning_rate,
        warmup_steps=0.05,
        max_completion_length=args.answer_tokens,
        shuffle_dataset=False,  # The stream is random already.
        logging_steps=5,
    )
    with kgen.Reward() as reward:
        trainer = GRPOTrainer(str(args.directory / "fine-tuned"), reward, config, problems(seed=args.seed + 1))
        trainer.train()
    trainer.save_model()
    trainer.save_state()


def answers_of(args: argparse.Namespace, stage: str, rows: list[Any], is_sampled: bool) -> list[str]:
    tokenizer = AutoTokenizer.from_pretrained(args.directory / stage, padding_side="left")
    model = AutoModelForCausalLM.from_pretrained(args.directory / stage)
    model.to("cuda" if torch.cuda.is_available() else "cpu")
    as_in_grpo = {"temperature": 1.0, "top_k": 0, "top_p": 1.0} if is_sampled else {}
    answers = []
    for start in range(0, len(rows), 32):
        chats = [row["prompt"] for row in rows[start : start + 32]]
        prompts = tokenizer.apply_chat_template(chats, add_generation_prompt=True, padding=True, return_tensors="pt")
        tokens = model.generate(
            **prompts.to(model.device),
            max_new_tokens=args.answer_tokens,
            do_sample=is_sampled,
            use_cache=True,
            **as_in_grpo,
        )
        answers += tokenizer.batch_decode(tokens[:, prompts["input_ids"].shape[1] :], skip_special_tokens=True)
    return answers


def score(args: argparse.Namespace) -> None:
    rows = list(problems(split=args.split).take(args.problems))
    runs = [(stage, decoding) for stage in STAGES for decoding in ("sampled", "greedy")]
    answers = [answers_of(args, stage, rows, decoding == "sampled") for stage, decoding in runs]
    lines = []
    with kgen.Judge(seed=1) as judge:  # Other inputs than the reward draws.
        for row, *texts in zip(rows, *answers, strict=True):
            for (stage, decoding), text, verdict in zip(runs, texts, judge.score(row, texts), strict=True):
                outcome = {"correct": verdict.correct, "reason": verdict.reason, "detail": verdict.detail}
                lines.append({"id": row["id"], "stage": stage, "decoding": decoding, "completion": text} | outcome)
    (args.directory / f"{args.split}.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    print(report(lines))


STEPS = {"fine-tune": fine_tune, "grpo": grpo, "score": score}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("directory", type=Path, help="for the model at each stage, and its answers")
    parser.add_argument("--only", choices=STEPS, help="take this step alone, or again, with the same other flags")
    parser.add_argument("--model", help="a pretrained chat model, in the place of a new small one")
    parser.add_argument("--rows", type=int, default=32_000, help="to fine-tune on, once each")
    parser.add_argument("--batch-size", type=int, default=16, help="rows in a step of fine-tuning")
    parser.add_argument("--learning-rate", type=float, help="of fine-tuning; 4e-3, or 5e-5 with --model")
    parser.add_argument("--grpo-steps", type=int, default=80, help="steps of GRPO")
    parser.add_argument("--groups", type=int, default=8, help=f"problems in such a step, with {GROUP} answers each")
    parser.add_argument("--grpo-learning-rate", type=float, help="2e-4, or 2e-6 with --model")
    parser.add_argument("--answer-tokens", type=int, help="the longest answer; 128, or 512 with --model")
    parser.add_argument("--split", choices=("test", "validation"), default="test", help="of the problems to score")
    parser.add_argument("--problems", type=int, default=1000, help="how many to score")
    parser.add_argument("--seed", type=int, default=0, help="of the weights, the training problems and the sampling")
    rates = (5e-5, 2e-6, 512) if parser.parse_args().model else (4e-3, 2e-4, 128)
    parser.set_defaults(learning_rate=rates[0], grpo_learning_rate=rates[1], answer_tokens=rates[2])
    args = parser.parse_args()
    if args.groups < 2 or args.groups % 2:
        parser.error("--groups must be even, and at least 2")
    if not args.only and args.directory.exists() and any(args.directory.iterdir()):
        parser.error(f"{args.directory} is not empty: name a new folder, or a step with --only")
    needed = {"grpo": "fine-tuned", "score": "grpo"}.get(args.only)
    if needed and not (args.directory / needed / "config.json").exists():
        parser.error(f"{args.directory / needed} has no model: take the earlier steps first")
    return args


def main() -> None:
    args = parse_arguments()
    torch.set_flush_denormal(True)  # A confident model makes many, and they slow a CPU down.
    for name in [args.only] if args.only else STEPS:
        set_seed(args.seed)
        STEPS[name](args)


if __name__ == "__main__":
    main()
