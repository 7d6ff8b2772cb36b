#!/usr/bin/env python3
"""Build a benchmark of real kernels from pinned releases of Newton, MuJoCo Warp and Warp. This runs their tests.

The same command resumes, and gives the tests that have not run yet more time.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

Record = dict[str, Any]

HERE = Path(__file__).resolve().parent
DISTRIBUTIONS = {"mujoco_warp": "mujoco_warp", "warp": "warp_lang", "newton": "newton"}
RECORD_FLAGS = ["--license", "Apache-2.0", "--split", "0,0,1", "--warp-version", "1.20.1", "-q"]


def read_lines(*files: Path) -> list[Record]:
    return [json.loads(line) for file in files for line in file.read_bytes().splitlines()]


def write_lines(file: Path, lines: list[Record]) -> None:
    partial = file.with_suffix(".partial")
    partial.write_text("".join(json.dumps(line) + "\n" for line in lines))
    partial.replace(file)


class Builder:
    def __init__(self, output: Path, kgen: Path, jobs: int, emit: str) -> None:
        self.output, self.work = output, output / "work"
        self.kgen, self.jobs, self.emit = kgen, str(jobs), emit
        self.flags = [*RECORD_FLAGS, "--emit", emit, "-j", self.jobs]
        self.python = self.work / "venv/bin/python"

    def install(self) -> Path:
        """Returns the folder that holds the packages."""
        if not self.python.exists():
            subprocess.run([sys.executable, "-m", "venv", self.work / "venv"], check=True)
        pip = ["-m", "pip", "install", "-q", "--disable-pip-version-check", "-r", str(HERE / "requirements.txt")]
        subprocess.run([self.python, *pip], check=True)
        return next(self.work.glob("venv/lib/python*/site-packages"))

    def capture(self, minutes: float) -> list[Record]:
        dataset = self.work / "captured"
        if minutes == 0 and not dataset.exists():
            return []  # To `capture`, seeing no launch is an error.
        shutil.rmtree(dataset, ignore_errors=True)
        suites = [self.python, HERE / "run_suite.py", self.work / "logs", *DISTRIBUTIONS, "--minutes", str(minutes)]
        capture = [self.kgen, "capture", "-o", dataset, "--keep", self.work / "raw", *self.flags]
        environment = os.environ | {"WARP_CACHE_PATH": str(self.work / "cache"), "CUDA_VISIBLE_DEVICES": ""}
        subprocess.run(list(map(str, [*capture, "--", *suites, "-j", self.jobs])), check=True, env=environment)
        return read_lines(*sorted(dataset.glob("data/*")))

    def extract(self, packages: Path, package: str) -> list[Record]:
        dataset = self.work / f"extracted-{package}-{self.emit}"
        if not dataset.exists():
            partial = self.work / "extracting"
            shutil.rmtree(partial, ignore_errors=True)
            extract = [self.kgen, "extract", packages / package, "-o", partial, *self.flags]
            environment = os.environ | {"KGEN_WARP_DIR": str(packages / "warp")}
            subprocess.run(list(map(str, extract)), check=True, env=environment)
            partial.rename(dataset)
        return read_lines(*sorted(dataset.glob("data/*")))

    def judge(self, records: list[Record]) -> list[tuple[Record, Record]]:
        """The verdicts on each record's reference, and on its function with no body."""
        candidates, answers, verdicts = (self.work / f"{name}.jsonl" for name in ("candidates", "answers", "verdicts"))
        write_lines(candidates, records)
        texts = ((it["id"], it["cpp_forward"]) for it in records)
        pairs = [(key, answer) for key, text in texts for answer in (text, text[: text.index("{")] + "{}")]
        write_lines(answers, [{"id": key, "completion": answer} for key, answer in pairs])
        command = [self.kgen, "eval", candidates, answers, "-o", verdicts, "-j", self.jobs]
        subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
        lines = read_lines(verdicts)
        return list(zip(lines[::2], lines[1::2], strict=True))


def fault(reference: Record, empty: Record, fewest_branches: float) -> str | None:
    """Why a kernel cannot be in the benchmark."""
    if not reference["correct"]:
        return str(reference["reason"])
    if empty["correct"]:
        return "an empty body passes"
    return "too few branches reached" if reference["branches_reached"] < fewest_branches else None


def one_of_each_structure(records: list[Record]) -> list[Record]:
    """Those with examples come first, so a kernel that was both captured and extracted keeps its launches."""
    chosen: dict[str, Record] = {}
    with_examples = {(it["metadata"]["file"], it["metadata"]["kernel_name"]) for it in records if it["examples"]}
    for record in sorted(records, key=lambda it: not it["examples"]):
        metadata = record["metadata"]
        is_repeated = (
            metadata["category"] == "extracted" and (metadata["file"], metadata["kernel_name"]) in with_examples
        )
        if metadata["project"] in DISTRIBUTIONS and not is_repeated:
            chosen.setdefault(metadata["structure"], record)
    return list(chosen.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="a folder, which gets benchmark.jsonl")
    parser.add_argument("--minutes", type=float, default=60, help="for the projects' tests [60]")
    parser.add_argument(
        "--branches", type=float, default=0.75, help="the share that a kernel's tests must reach [0.75]"
    )
    parser.add_argument("--emit", default="cpp", help="with cpp,cuda it scores CUDA too, on fewer kernels [cpp]")
    parser.add_argument("-j", "--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--kgen", type=Path, default=HERE.parent / "kgen")
    args = parser.parse_args()

    builder = Builder(args.output.resolve(), args.kgen.resolve(), args.jobs, args.emit)
    packages = builder.install()
    records = builder.capture(args.minutes)
    for package, distribution in DISTRIBUTIONS.items():
        records += builder.extract(packages, package)
        licences = next(packages.glob(f"{distribution}-*.dist-info/licenses"))
        shutil.copytree(licences, builder.output / "licenses" / package, dirs_exist_ok=True)

    records = one_of_each_structure(records)
    verdicts = builder.judge(records)
    faults = [fault(reference, empty, args.branches) for reference, empty in verdicts]
    kept = [(record, pair[0]) for record, pair, why in zip(records, verdicts, faults, strict=True) if why is None]
    write_lines(builder.output / "benchmark.jsonl", [record for record, _ in kept])
    for package in DISTRIBUTIONS:
        shares = [verdict["branches_reached"] for record, verdict in kept if record["metadata"]["project"] == package]
        print(
            f"{package}: {len(shares)} kernels, whose tests reach {sum(shares) / max(len(shares), 1):.1%} of branches"
        )
    print("Left out:", ", ".join(f"{why} {count}" for why, count in Counter(filter(None, faults)).most_common()))


if __name__ == "__main__":
    main()
