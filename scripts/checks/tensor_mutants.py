#!/usr/bin/env python3
"""Measure how well `kgen eval` tells wrong tensor programs from right: change one thing in each cuda_source.

Many mutants mean the same as the original, such as `<=` in a maximum. So each that passes is run beside the original on
inputs that this script draws, apart from the judge's. If one makes it fault or differ, the judge has missed it.
"""

import argparse
import json
import os
import random
import re
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from dataset import Record, sample_records
from eval_mutants import COMPARISONS, swaps
from eval_verdicts import judge
from tensor_records import Declared, declared_in, parameters_of, prompted_outputs, tolerance_of, values_of

ROOT = Path(__file__).resolve().parents[2]
MOST_ELEMENTS = 60_000
CALLS = swaps("fmaxf fminf", "max min", "expf exp2f", "logf log2f", "sqrtf rsqrtf", "sinf cosf", "floorf ceilf")
CALLS |= {"fabsf": [""], "tanhf": ["sinf"], "erff": ["tanhf"], "log1pf": ["logf"], "expm1f": ["expf"]}
CALLS |= {"atomicAdd": ["atomicExch"]}
OPERATORS = COMPARISONS | swaps("+ -", "* /", "+ *", "/ %", "+= -=", "&& ||") | {"+=": ["-=", "="]}


def mutants(text: str) -> list[Record]:
    """Each with the kind of its change, that change on its line, and its text."""
    blank = re.sub(r"//.*|^#.*", lambda match: "_" * len(match[0]), text, flags=re.MULTILINE)
    rules: list[tuple[str, str, Any]] = [
        ("call", r"\b(\w+)\(", lambda old: CALLS.get(old, [])),
        ("operator", r"(?<= )(\S+)(?= )", lambda old: OPERATORS.get(old, [])),
        ("float", r"\b(\d+\.\d*(?:e-?\d+)?)f", lambda old: [repr(float(old) * 1.1 or 1.0)]),
        ("integer", r"(?<![\w.-])(\d+)(?![\w.])", lambda old: [str(int(old) + 1)]),
        ("statement", r"^ *((?:__syncthreads|cudaMemset\w*)\(.*\));", lambda _: [""]),
    ]
    found = []
    for kind, pattern, replacements in rules:
        for match in re.finditer(pattern, blank, re.MULTILINE):
            before, after = text[: match.start(1)], text[match.end(1) :]
            for new in replacements(match[1]):
                line = before.rpartition("\n")[2].lstrip() + f"[[{match[1]} => {new}]]" + after.partition("\n")[0]
                found.append({"kind": kind, "change": line, "completion": before + new + after})
    return found


def drawn(declared: Declared, sizes: dict[str, Any], rng: np.random.Generator, scale: float, coarse: bool) -> Any:
    shape = declared.shape(sizes)
    values = rng.normal(size=shape) * (scale if declared.type.startswith("float") else 5)
    if coarse:  # For ties.
        values = np.round(2 * values) / 2
    if (bound := declared.bound(sizes)) is not None:
        values = rng.integers(0, bound, shape)
    values = {
        ", positive": np.abs(values) + (0.25 if declared.type.startswith("float") else 1),
        ", strictly between 0 and 1": rng.uniform(0.01, 0.99, shape),
        ", -1 or 1": np.where(values < 0, -1, 1),
    }.get(declared.promise, values)
    return np.asarray(values > 0 if declared.type == "bool" else values).astype(declared.type)


def difference(kgen: Any, record: Record, outputs: dict[str, Declared], mutant: str, rounds: int) -> str | None:
    """How the mutant behaves otherwise than the original, if it does."""
    parameters = parameters_of(record["cuda_source"])
    inputs = declared_in(record["torch_source"])
    rng = np.random.default_rng(int(record["id"], 16))
    example = values_of(record["examples"][0], parameters)
    names = [it.name for it in parameters if not it.is_array and it.type == "int32"]
    for turn in range(rounds):
        sizes = example | {name: example[name] + int(rng.integers(4)) for name in names}
        for name in rng.permutation(names)[: 1 + turn % 2]:
            sizes[name] += int(rng.choice([30, 70, 300, 1100, 5000]))
            while (
                max(np.prod(it.shape(sizes)) for it in (inputs | outputs).values()) > MOST_ELEMENTS
                and sizes[name] > example[name]
            ):
                sizes[name] = max(example[name], sizes[name] // 2)
        scale = [1, 1, 0.1, 4][turn % 4]
        given = sizes | {name: drawn(it, sizes, rng, scale, turn % 3 == 1) for name, it in inputs.items()}
        results = []
        for program in (record["cuda_source"], mutant):
            arrays: dict[str, Any] = {
                name: np.full(it.shape(sizes), 77).astype(it.type) for name, it in outputs.items()
            }
            results.append((kgen.run_cuda(program, *((given | arrays)[it.name] for it in parameters)), arrays))
        (original, wanted), (run, got) = results
        where = ", ".join(f"{name} = {sizes[name]}" for name in names) + f", scale {scale}"
        if original.ok and not run.ok:
            return f"{run.reason} for {where}"
        for name, array in wanted.items() if original.ok else ():
            finite = np.isfinite(array)
            tolerance = tolerance_of(record, array.dtype.name)
            absolute = tolerance * float(np.abs(array[finite].astype(float)).max(initial=0))
            if not np.isclose(got[name][finite], array[finite], tolerance, absolute).all():
                return f"{name} differs for {where}"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("-n", type=int, default=300, help="records to mutate")
    parser.add_argument("--per-record", type=int, default=3, help="mutants of each")
    parser.add_argument("--rounds", type=int, default=8, help="inputs on which to run each mutant that passes")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--at-least", type=float, default=0.97, help="the share of wrong ones that must fail")
    parser.add_argument("--kgen", type=Path, default=os.environ.get("KGEN", ROOT / "build/kgen"))
    parser.add_argument("--survivors", type=Path, help="write the mutants that pass here, as completions")
    args = parser.parse_args()
    os.environ["KGEN"] = str(args.kgen)
    sys.path.insert(0, str(ROOT / "python"))
    import kgen

    rng = random.Random(args.seed)
    records = {record["id"]: record for record in sample_records(args.dataset, args.n, args.seed)}
    lines = []
    for key, record in records.items():
        found = mutants(record["cuda_source"])
        lines += [line | {"id": key} for line in rng.sample(found, min(len(found), args.per_record))]
    verdicts = judge(args.kgen, args.dataset, "cuda", lines)
    failures = Counter(it["reason"] for it in verdicts if it["compiles"] and not it["correct"])
    survivors = [line for line, verdict in zip(lines, verdicts, strict=True) if verdict["correct"]]
    outputs = prompted_outputs(args.kgen, list(records.values()))
    for line in survivors:
        record = records[line["id"]]
        line["missed"] = difference(kgen, record, outputs[line["id"]], line["completion"], args.rounds)
        print(f"index {record['metadata']['index']}: {line['change']}\n    {line['missed'] or 'no difference found'}")
    if args.survivors:
        args.survivors.write_text("".join(json.dumps(line) + "\n" for line in survivors))
    failed, missed = failures.total(), sum(line["missed"] is not None for line in survivors)
    if failed + missed == 0:
        raise SystemExit("no mutant changes the meaning")
    print(f"Of {failed + len(survivors)} mutants that compile, {failed} fail: {dict(failures.most_common())}")
    print(f"{missed} of the {len(survivors)} that pass are shown to change the meaning")
    print(f"{failed / (failed + missed):.1%} of those that change it fail")
    return int(failed / (failed + missed) < args.at_least)


if __name__ == "__main__":
    sys.exit(main())
