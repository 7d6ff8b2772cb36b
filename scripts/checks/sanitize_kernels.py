#!/usr/bin/env python3
"""Run records on their examples under AddressSanitizer, UndefinedBehaviorSanitizer and Warp's own bounds checks.

This builds each record's C++ with the clang++ command and shares no code with kgen's runner. A record fails on any
report, and also if it does not give its examples' outputs, so a kernel that never ran cannot pass.
"""

import argparse
import math
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import warp
from dataset import Record, sample_records
from warp._src import codegen

RTOL, ATOL = 1e-4, 1e-5
KERNELS_PER_UNIT = 250
HARNESS = Path(__file__).with_name("sanitize_harness.h")
# Without NDEBUG, Warp's headers check every array, vector, matrix and tile index.
FLAGS = ["-std=c++17", "-O0", "-w", "-ffp-contract=off", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


def input_names(record: Record) -> list[str]:
    return [entry["name"] for entry in record["examples"][0]["inputs"]]


def visit(name: str) -> str:
    """C++ that reads or prints one input. Any part of its dotted name may be an array."""
    first, *fields = name.split(".")
    action = "harness::Transfer{}"
    for field in reversed(fields):
        action = f"[](auto& owner) {{ harness::each(owner.{field}, {action}); }}"
    return f"harness::begin_input(); harness::each(args.{first}, {action});"


def unit_text(records: list[Record]) -> str:
    parts = [codegen.cpu_module_header.format(block_dim=1), f'#include "{HARNESS}"', codegen.codegen_cast_macros]
    for number, record in enumerate(records):
        name = record["metadata"]["kernel_name"]
        visits = "\n".join(map(visit, input_names(record)))
        forward = f"{name}_cpu_kernel_forward" + "<false>" * record["cpp_forward"].startswith("template")
        parts += [
            f"namespace kernel_{number} {{",
            f'#line 1 "{record["id"]} cpp_support"\n{record["cpp_support"]}',
            f'#line 1 "{record["id"]} cpp_forward"\n{record["cpp_forward"]}',
            f"void harness_visit(wp_args_{name}& args) {{\n{visits}\n}}",
            f"void harness_run() {{ harness::launch({forward}, harness_visit); }}\n}}",
        ]
    table = ", ".join(f"kernel_{number}::harness_run" for number in range(len(records)))
    parts.append(f"int main() {{ void (*kernels[])() = {{{table}}}; harness::serve(kernels); }}\n")
    return "\n".join(parts)


def find_fault(program: Path, number: int, record: Record) -> str | None:
    numbers: list[float] = [number, len(record["examples"])]
    expected: list[float] = []
    for example in record["examples"]:
        inputs = {entry["name"]: entry for entry in example["inputs"]}
        outputs = inputs | {entry["name"]: entry for entry in example["outputs"]}
        numbers += [len(example["dim"]), *example["dim"]]
        for name in input_names(record):
            numbers += [len(inputs[name]["shape"]), *inputs[name]["shape"], *inputs[name]["values"]]
            expected += outputs[name]["values"]
    try:
        result = subprocess.run(
            [program],
            input=" ".join(map(repr, numbers)),
            capture_output=True,
            text=True,
            timeout=120,
            env=os.environ | {"ASAN_OPTIONS": "detect_leaks=0:symbolize=0"},
        )
    except subprocess.TimeoutExpired:
        return "it does not finish"
    if result.returncode != 0 or result.stderr:
        printed = [line for line in result.stdout.splitlines() if not line.startswith("=")]
        return "\n".join([*printed, *result.stderr.splitlines()][:6]) or f"exit status {result.returncode}"
    values = [float(line[1:]) for line in result.stdout.splitlines() if line.startswith("=")]
    if len(values) != len(expected):
        return f"it gives {len(values)} values, the examples have {len(expected)}"
    for got, want in zip(values, expected, strict=True):
        if not math.isclose(got, want, rel_tol=RTOL, abs_tol=ATOL):
            return f"it gives {got} where an example has {want}"
    return None


def check_unit(records: list[Record], compiler: str) -> list[str]:
    with tempfile.TemporaryDirectory(prefix="sanitize-") as folder:
        source, program = Path(folder, "unit.cpp"), Path(folder, "unit")
        source.write_text(unit_text(records), encoding="utf-8")
        headers = Path(warp.__file__).with_name("native")
        build = subprocess.run([compiler, *FLAGS, "-I", headers, source, "-o", program], capture_output=True, text=True)
        if build.returncode != 0:
            raise SystemExit(f"the kernels do not build:\n{build.stderr[:4000]}")
        faults = [(record, find_fault(program, number, record)) for number, record in enumerate(records)]
    return [f"--- {record['id']} {record['metadata']['kernel_name']}\n{fault}" for record, fault in faults if fault]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path, help="a dataset directory, a .jsonl or a .json file")
    parser.add_argument("-n", type=int, default=2000, help="records to check")
    parser.add_argument("-j", type=int, default=os.cpu_count(), help="units to build at once")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--compiler", default="clang++-22")
    args = parser.parse_args()
    records = sample_records(args.dataset, args.n, args.seed)
    if not all(record.get("examples") and "cpp_forward" in record for record in records):
        raise SystemExit("every record needs C++ and examples: make the dataset with --emit cpp --verify run")
    # The harness cannot build a mesh, a grid or a volume.
    sampled = len(records)
    records = [record for record in records if not any("#" in name for name in input_names(record))]
    units = [records[start : start + KERNELS_PER_UNIT] for start in range(0, len(records), KERNELS_PER_UNIT)]
    with ThreadPoolExecutor(args.j) as pool:
        faults = [fault for found in pool.map(lambda unit: check_unit(unit, args.compiler), units) for fault in found]
    for fault in faults[:20]:
        print(fault)
    print(f"{len(records) - len(faults)} of {len(records)} run their examples with no report")
    print(f"{sampled - len(records)} more take a mesh, a grid or a volume, and were not run")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
