#!/usr/bin/env python3
"""Check that `kgen eval` fails each kind of wrong answer in eval_answers.py, and passes each kind of right one."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from dataset import Record, read_records, sample_records
from eval_answers import FIELDS, RIGHT, WRONG, Rewrite, tiny_kernels, zeros_for_tiny

MOST_WRONG_PASSING = 0.05


def judge(kgen: Path, dataset: Path, target: str, lines: list[Record]) -> list[Record]:
    """The verdict on each line, which holds an id and a completion."""
    with tempfile.TemporaryDirectory(prefix="eval-") as folder:
        completions, verdicts = Path(folder, "completions.jsonl"), Path(folder, "verdicts.jsonl")
        completions.write_text("".join(json.dumps(line) + "\n" for line in lines))
        command = [str(kgen), "eval", str(dataset), str(completions), "--target", target, "-o", str(verdicts)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return list(read_records(verdicts))


def answers(records: list[Record], target: str, kinds: list[Rewrite], most: int) -> list[Record]:
    lines: list[Record] = []
    for kind in kinds:
        found = ((record["id"], kind(record, target)) for record in records)
        lines += [{"id": key, "kind": kind.__name__, "completion": text} for key, text in found if text][:most]
    return lines


def report(lines: list[Record], verdicts: list[Record], right: bool) -> list[Record]:
    """Print each kind's share. Returns the misjudged lines, and whether their kind fails the check."""
    misjudged = []
    for kind in dict.fromkeys(line["kind"] for line in lines):
        own = [line | verdict for line, verdict in zip(lines, verdicts, strict=True) if line["kind"] == kind]
        # A wrong answer that does not compile says nothing about the tests.
        counted = own if right else [each for each in own if each["compiles"]]
        missed = [each for each in counted if each["correct"] is not right]
        fails = bool(missed) if right else len(missed) >= MOST_WRONG_PASSING * len(counted)
        passed = sum(each["correct"] is True for each in counted)
        print(f"{kind:24}{'right' if right else 'wrong'}: {passed} of {len(counted)} pass{'  FAILS' if fails else ''}")
        misjudged += [each | {"fails": fails} for each in missed or (own if fails else [])]
    return misjudged


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("-n", type=int, default=300, help="answers of each kind, at most")
    parser.add_argument("--tiny", type=int, default=40, help="kernels with tiny values to make and extract")
    parser.add_argument("--target", choices=FIELDS, default="cpp")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--kgen", type=Path, default=Path(__file__).resolve().parents[2] / "build" / "kgen")
    parser.add_argument("--misjudged", type=Path, help="write the misjudged answers here, with their verdicts")
    args = parser.parse_args()

    # Few records have a float64 or an atomic, so the wrong answers come from many more.
    records = sample_records(args.dataset, 50 * args.n, args.seed)
    right, wrong = answers(records[: args.n], args.target, RIGHT, args.n), answers(records, args.target, WRONG, args.n)
    verdicts = judge(args.kgen, args.dataset, args.target, right + wrong)
    misjudged = report(right, verdicts[: len(right)], True) + report(wrong, verdicts[len(right) :], False)

    if args.tiny > 0 and args.target != "llvm":
        with tempfile.TemporaryDirectory(prefix="tiny-") as folder:
            source, dataset = Path(folder, "tiny.py"), Path(folder, "dataset")
            source.write_text(tiny_kernels(args.tiny, args.seed))
            emit = "cpp,cuda" if args.target == "cuda" else "cpp"
            subprocess.run(
                [args.kgen, "extract", source, "-o", dataset, "--emit", emit], check=True, capture_output=True
            )
            wrong = answers(list(read_records(dataset)), args.target, [zeros_for_tiny], args.tiny)
            misjudged += report(wrong, judge(args.kgen, dataset, args.target, wrong), False)
    if args.misjudged:
        args.misjudged.write_text("".join(json.dumps(line) + "\n" for line in misjudged))
    return int(any(line["fails"] for line in misjudged))


if __name__ == "__main__":
    sys.exit(main())
