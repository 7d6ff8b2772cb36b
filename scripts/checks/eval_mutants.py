#!/usr/bin/env python3
"""Measure how well `kgen eval` tells wrong code from right: change one operator in each reference, and score that.

A mutant that does not compile proves nothing about the inputs, so the share is of those that compile. Some mutants
compute the same as the reference, such as `<=` for `<` where both branches agree, so 100% is out of reach. In backward
code many do so plainly, as adjoint_flow.py explains. They are counted apart, and each of them must be judged right.
"""

import argparse
import json
import random
import re
import sys
from collections import Counter
from pathlib import Path

from adjoint_flow import is_inert
from dataset import Record, sample_records
from eval_verdicts import judge

COMPARISONS = {
    "<": [">", ">=", "<="],
    "<=": [">", ">=", "<"],
    ">": ["<", "<=", ">="],
    ">=": ["<", "<=", ">"],
    "==": ["!="],
    "!=": ["=="],
}


def swaps(*pairs: str) -> dict[str, list[str]]:
    """From "a b", a becomes b and b becomes a."""
    table: dict[str, list[str]] = {}
    for first, second in map(str.split, pairs):
        table.setdefault(first, []).append(second)
        table.setdefault(second, []).append(first)
    return table


CALLS = swaps("min max", "sin cos", "floor ceil", "atomic_add atomic_sub", "atomic_min atomic_max")
# For each target: the record's field, what starts a comment, and patterns whose group is a key of their table.
TARGETS = {
    "cpp": (
        "cpp_forward",
        "//",
        [
            (r"wp::(\w+)\(", CALLS | swaps("add sub", "mul div", "add mul", "bit_and bit_or", "lshift rshift")),
            (r"\(var_\w+ (\S+) var_\w+\)", COMPARISONS),
        ],
    ),
    "python": (
        "python_source",
        "#",
        [
            (r"wp\.(\w+)\(", CALLS),
            (r"(?<= )(\S+)(?= )", COMPARISONS | swaps("+ -", "* /", "+ *", "+= -=", "and or", "& |", "<< >>")),
        ],
    ),
    "llvm": (
        "llvm_ir",
        ";",
        [
            (r"= (\w+) ", swaps("fadd fsub", "fmul fdiv", "fadd fmul", "add sub", "and or")),
            (r"= [fi]cmp (\w+) ", swaps("olt ogt", "ole oge", "slt sgt", "ult ugt", "eq ne")),
        ],
    ),
}
TARGETS["cuda"] = ("cuda_forward", *TARGETS["cpp"][1:])
# Only the reverse sweep calls adjoints.
TARGETS["backward"] = (
    "cpp_backward",
    "//",
    [(r"wp::adj_(\w+)\(", swaps("min max", "sin cos", "atomic_add atomic_sub", "add sub", "mul div", "add mul"))],
)


def mutants(text: str, target: str, inert: bool = False) -> list[tuple[str, str]]:
    """The single-operator mutants that may change a result, or else those that cannot, as (the change, its text)."""
    _, comment, rules = TARGETS[target]
    blank = re.sub(f'""".*?"""|{comment}[^\n]*', lambda match: "_" * len(match[0]), text, flags=re.DOTALL)
    return [
        (f"{match[1]} -> {new}", text[: match.start(1)] + new + text[match.end(1) :])
        for pattern, table in rules
        for match in re.finditer(pattern, blank)
        for new in table.get(match[1], [])
        if inert == (target == "backward" and is_inert(text, match.start(), new))
    ]


def judge_mutants(args: argparse.Namespace, per_record: int, inert: bool) -> list[Record]:
    """A sample of the mutants, each with its verdict. Those that do not compile are left out."""
    rng = random.Random(args.seed)
    lines = []
    for record in sample_records(args.dataset, args.n, args.seed):
        found = mutants(record[TARGETS[args.target][0]], args.target, inert)
        for change, text in rng.sample(found, min(len(found), per_record)):
            lines.append({"id": record["id"], "change": change, "completion": text})
    verdicts = judge(args.kgen, args.dataset, args.target, lines) if lines else []
    return [
        line | {"correct": verdict["correct"]}
        for line, verdict in zip(lines, verdicts, strict=True)
        if verdict["compiles"] and verdict["correct"] is not None
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("-n", type=int, default=500, help="records to mutate")
    parser.add_argument("--per-record", type=int, default=4, help="mutants of each")
    parser.add_argument("--target", choices=TARGETS, default="cpp")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--at-least", type=float, default=0.97, help="the share that must be judged wrong")
    parser.add_argument("--kgen", type=Path, default=Path(__file__).resolve().parents[2] / "build" / "kgen")
    parser.add_argument("--survivors", type=Path, help="write the mutants judged correct here, as completions")
    args = parser.parse_args()

    judged = judge_mutants(args, args.per_record, inert=False)
    if not judged:
        raise SystemExit("no mutant could be judged")
    survivors = [line for line in judged if line["correct"]]
    if args.survivors:
        args.survivors.write_text("".join(json.dumps(line) + "\n" for line in survivors))
    totals = Counter(line["change"] for line in judged)
    for change, count in Counter(line["change"] for line in survivors).most_common(12):
        print(f"{count:5} of {totals[change]:5} survive: {change}")
    share = 1 - len(survivors) / len(judged)
    print(f"{share:.1%} of {len(judged)} mutants that compile are judged wrong")

    inert = judge_mutants(args, 1, inert=True)
    misjudged = [line for line in inert if not line["correct"]]
    if inert:
        print(f"{len(inert) - len(misjudged)} of {len(inert)} that can change no gradient are judged right")
    for line in misjudged:
        print(f"judged wrong: {line['change']} in record {line['id']}")
    return int(share < args.at_least or bool(misjudged))


if __name__ == "__main__":
    sys.exit(main())
