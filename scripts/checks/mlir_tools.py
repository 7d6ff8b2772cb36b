#!/usr/bin/env python3
"""Check a dataset's MLIR and AMD assembly with LLVM's own command-line tools. Needs no GPU.

coverage  at least 98% of the kernels got MLIR, going by the manifest's refusals
lower     mlir-opt verifies each module, and takes it to NVVM and to ROCDL with nothing of another dialect left
link      llvm-mc and ld.lld turn each assembly into a code object with the kernel and no undefined symbol
atomics   where Warp's code has an atomic, the AMD assembly has an atomic instruction
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from dataset import Record, sample_records

# As in docs/mlir-and-amd.md.
COMMON_PASSES = (
    "convert-vector-to-scf{full-unroll},expand-strided-metadata,lower-affine,convert-scf-to-cf,convert-vector-to-llvm"
)
TARGET_PASSES = {
    "nvvm": "convert-gpu-to-nvvm,convert-math-to-llvm,reconcile-unrealized-casts",
    "rocdl": "convert-gpu-to-rocdl{chipset=gfx90a},reconcile-unrealized-casts",
}
LEAST_COVERAGE = 0.98
MODULES_PER_RUN = 100


class ToolFailure(Exception):
    pass


def run_tool(name: str, *arguments: str, text: str = "", folder: str | None = None) -> str:
    program = shutil.which(f"{name}-22") or shutil.which(name) or sys.exit(f"{name} was not found")
    result = subprocess.run([program, *arguments], input=text, cwd=folder, capture_output=True, text=True)
    if result.returncode:
        raise ToolFailure(f"{name} failed: {result.stderr[:600]}")
    return result.stdout


def lowering_problem(records: list[Record]) -> str | None:
    text = "// -----\n".join(record["mlir"] for record in records)
    for dialect, passes in TARGET_PASSES.items():
        pipeline = f"--pass-pipeline=builtin.module(gpu.module({COMMON_PASSES},{passes}))"
        try:
            lowered = run_tool("mlir-opt", "--split-input-file", "--mlir-disable-threading", pipeline, text=text)
        except ToolFailure as failure:
            return str(failure)
        operations = set(re.findall(r'^\s*(?:%\S+ = )?"?([a-z]+\.[\w.]+)', lowered, re.MULTILINE)) - {"gpu.module"}
        if left := sorted(name for name in operations if name.split(".")[0] not in ("llvm", dialect)):
            return f"{left} is left on the way to {dialect}"
        if len(re.findall(rf"\b{dialect}\.kernel\b", lowered)) != len(records):
            return f"there is no {dialect} kernel"
    return None


def lowering_problems(records: list[Record]) -> list[str | None]:
    """Starting mlir-opt costs more than a module does, so modules go alone only to find the one that failed."""
    problems: list[str | None] = []
    for start in range(0, len(records), MODULES_PER_RUN):
        group = records[start : start + MODULES_PER_RUN]
        failed = lowering_problem(group)
        problems += [lowering_problem([record]) if failed else None for record in group]
    return problems


def link_problem(record: Record) -> str | None:
    arch = next(name for name in record["metadata"]["target"].split(",") if name.startswith("gfx"))
    with tempfile.TemporaryDirectory() as scratch:
        try:
            options = ["-triple=amdgcn-amd-amdhsa", f"-mcpu={arch}", "-filetype=obj", "-o", "kernel.o"]
            run_tool("llvm-mc", *options, text=record["amdgcn"], folder=scratch)
            run_tool("ld.lld", "-shared", "--no-undefined", "kernel.o", "-o", "kernel.hsaco", folder=scratch)
            listing = run_tool("llvm-nm", "--dynamic", "--portability", "kernel.hsaco", folder=scratch)
        except ToolFailure as failure:
            return str(failure)
    kinds = dict(line.split()[:2] for line in listing.splitlines())
    if undefined := sorted(name for name, kind in kinds.items() if kind in "Uwv"):
        return f"undefined: {undefined}"
    entry = record["metadata"]["kernel_name"].removesuffix("_kernel") + "_kernel"
    entry = "".join(chr(byte) if byte < 0x80 else f"x{byte:02x}" for byte in entry.encode())
    return None if kinds.get(entry) == "T" and f"{entry}.kd" in kinds else "the kernel or its descriptor is missing"


def has_atomics(record: Record) -> bool:
    """Warp's C++ also shows the atomics that `+=` stands for."""
    if "cpp_forward" in record:
        return "wp::atomic_" in record["cpp_support"] + record["cpp_forward"]
    return "wp.atomic_" in record["python_source"]


def atomic_problem(record: Record) -> str | None:
    found = re.search(r"^\s*(global|flat)_atomic_\w+", record["amdgcn"], re.MULTILINE)
    return None if found else "it has no atomic instruction"


def report(name: str, records: list[Record], problems: list[str | None]) -> bool:
    faults = [f"{record['id']}: {problem}" for record, problem in zip(records, problems, strict=True) if problem]
    print(*faults[:10], f"{name}: {len(records) - len(faults)} of {len(records)} pass", sep="\n")
    return bool(records) and not faults


def check_coverage(dataset: Path) -> bool:
    """A kernel that reaches the MLIR stage can also meet a size limit there, or a bug."""
    manifest = json.loads((dataset / "manifest.json").read_text(encoding="utf-8"))
    counts = manifest["counts"]
    reasons = ("mlir_", "amdgcn_", "limit_exceeded", "internal_error")
    refused = {reason: count for reason, count in manifest["rejects"].items() if reason.startswith(reasons)}
    total: int = counts["records"] + sum(refused.values())
    print(f"coverage: {counts['records']} of {total} kernels got MLIR; refused: {refused or 'none'}")
    return bool(counts["records"] >= LEAST_COVERAGE * total)


def main() -> int:
    fields = {"coverage": "mlir", "lower": "mlir", "link": "amdgcn", "atomics": "amdgcn"}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("checks", nargs="+", choices=list(fields))
    parser.add_argument("--count", type=int, default=2000, help="records to check")
    args = parser.parse_args()
    records = sample_records(args.dataset, args.count)
    for check in args.checks:
        if fields[check] not in records[0]:
            parser.error(f"{check} needs records with {fields[check]}")
    atomic = list(filter(has_atomics, records))
    checks: dict[str, Callable[[], bool]] = {
        "coverage": lambda: check_coverage(args.dataset),
        "lower": lambda: report("lower", records, lowering_problems(records)),
        "link": lambda: report("link", records, list(map(link_problem, records))),
        "atomics": lambda: report("atomics", atomic, list(map(atomic_problem, atomic))),
    }
    passed = [checks[name]() for name in args.checks]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
