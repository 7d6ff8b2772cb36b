#!/usr/bin/env python3
"""Train a small model from scratch on generated kernels alone, and score it on real ones.

The same command resumes. docs/recipe.md explains the method.
"""

import argparse
import itertools
import json
import random
from collections import Counter
from pathlib import Path
from typing import Any

import kgen
import torch
from data import Rows, fits, lowered_again, make_rows, read_records
from model import Learner, Shape, batches
from pair import Pair
from restore import Malformed
from tqdm import tqdm

WARM_UP_STEPS = 100
SAVE_EVERY_STEPS = 200


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("benchmark", type=Path, help="records of real kernels, which are only scored")
    parser.add_argument("directory", type=Path, help="for the rows, the model, the answers and curve.jsonl")
    parser.add_argument("--sources", type=Path, help="train on this dataset's kernels, in place of new ones")
    parser.add_argument("--rows", type=int, default=50_000, help="kernels to train on")
    parser.add_argument("--tokens", type=float, default=10e6, help="to train on, over all passes")
    parser.add_argument("--context", type=int, default=256, help="tokens in a prompt and its answer")
    parser.add_argument("--width", type=int, default=128, help="a multiple of 32")
    parser.add_argument("--layers", type=int, default=4)
    parser.add_argument("--batch-tokens", type=int, default=2048)
    parser.add_argument("--learning-rate", type=float, default=4e-3)
    parser.add_argument("--points", type=int, default=4, help="how often to score")
    parser.add_argument("--sample", type=int, default=150, help="kernels to score, but for all real ones at the end")
    parser.add_argument("--seed", type=int, default=0)
    return parser.parse_args()


def keep_settings(args: argparse.Namespace) -> None:
    settings = {name: str(value) for name, value in vars(args).items() if name not in ("benchmark", "directory")}
    file = args.directory / "settings.json"
    if file.exists() and (changed := [it for it in json.loads(file.read_text()).items() if it not in settings.items()]):
        raise SystemExit(f"{args.directory} was started with {dict(changed)}: repeat that, or name a new folder")
    args.directory.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(settings))


def save(value: object, file: Path) -> None:
    torch.save(value, file.with_suffix(".partial"))
    file.with_suffix(".partial").replace(file)


def training_rows(args: argparse.Namespace, real: list[Pair]) -> Rows:
    file = args.directory / "rows.pt"
    if not file.exists():
        version = real[0].record["metadata"]["warp_version"]
        records = (
            lowered_again(args.sources, version)
            if args.sources
            else kgen.generate(seed=args.seed, emit=["cpp"], verify="none", warp_version=version)
        )
        save(vars(make_rows(records, args.rows, args.sample, args.context, real)), file)
    return Rows(**torch.load(file))


def score(learner: Learner, pairs: list[Pair], judge: kgen.Judge, answers_file: Path) -> dict[str, Any]:
    verdicts = []
    with answers_file.open("w") as lines:
        for pair, tokens in zip(tqdm(pairs, "scoring"), learner.answers([it.prompt for it in pairs]), strict=True):
            try:
                text = pair.cpp(tokens)
                [verdict] = judge.score(pair.record, [text])
                reason, detail = verdict.reason, verdict.detail
            except Malformed as error:
                text, reason, detail = "", "malformed", str(error)
            line = {"id": pair.record["id"], "completion": text, "reason": reason, "detail": detail, "tokens": tokens}
            lines.write(json.dumps(line) + "\n")
            verdicts.append((pair.record["metadata"].get("project"), reason))
    projects = Counter(project for project, _ in verdicts if project)
    return {
        "judged": len(verdicts),
        "correct": sum(reason == "correct" for _, reason in verdicts) / len(verdicts),
        "projects": {name: verdicts.count((name, "correct")) / count for name, count in projects.items()},
        "reasons": dict(Counter(reason for _, reason in verdicts).most_common()),
    }


def learning_rate(args: argparse.Namespace, step: int, tokens: int) -> float:
    """Level until the last 40%, over which it falls to nothing."""
    return float(args.learning_rate * min(1, (step + 1) / WARM_UP_STEPS, 2.5 * (1 - tokens / args.tokens)))


def main() -> None:
    args = parse_arguments()
    keep_settings(args)
    torch.manual_seed(args.seed)
    torch.set_flush_denormal(True)  # A confident model makes many, and they slow a CPU down.
    real = [Pair(record) for record in read_records(args.benchmark)]
    fitting = [pair for pair in real if fits(pair, args.context)]
    if not fitting:
        raise SystemExit(f"no kernel of {args.benchmark} fits in {args.context} tokens")
    print(f"{len(fitting)} of {len(real)} real kernels fit in {args.context} tokens")
    random.Random(0).shuffle(fitting)
    rows = training_rows(args, real)
    learner = Learner(rows.vocabulary, Shape(args.width, args.layers, args.context))

    checkpoint = args.directory / "checkpoint.pt"
    state: dict[str, Any] = {"step": 0, "tokens": 0, "curve": []}
    if checkpoint.exists():
        state, saved = torch.load(checkpoint, map_location=learner.device)
        learner.load(saved)
    stream = itertools.islice(batches(rows.train, args.batch_tokens, args.seed), state["step"], None)
    for point in range(len(state["curve"]) + 1, args.points + 1):
        goal = int(args.tokens * point / args.points)
        with tqdm(desc="training", total=goal, initial=state["tokens"], unit="token", unit_scale=True) as progress:
            while state["tokens"] < goal:
                batch = next(stream)
                loss = learner.step(batch, learning_rate(args, state["step"], state["tokens"]))
                state["step"] += 1
                state["tokens"] += sum(map(len, batch))
                progress.set_postfix(loss=f"{loss:.3f}", refresh=False)
                progress.update(sum(map(len, batch)))
                if state["step"] % SAVE_EVERY_STEPS == 0 or state["tokens"] >= goal:
                    save((state, learner.state()), checkpoint)
        scored = {
            "generated": [*map(Pair, rows.held_out)],
            "real": fitting[: args.sample if point < args.points else None],
        }
        with kgen.Judge() as judge:
            scores = {name: score(learner, it, judge, args.directory / f"{name}.jsonl") for name, it in scored.items()}
        state["curve"].append({"tokens": state["tokens"]} | scores)
        (args.directory / "curve.jsonl").write_text("".join(json.dumps(line) + "\n" for line in state["curve"]))
        save((state, learner.state()), checkpoint)
        print(
            f"{state['tokens']:,} tokens:",
            *(f"{name} {it['correct']:.1%} of {it['judged']}" for name, it in scores.items()),
        )


if __name__ == "__main__":
    main()
