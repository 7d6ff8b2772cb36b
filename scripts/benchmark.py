#!/usr/bin/env python3
"""Measure kgen beside real Warp, on the same kernels, and print Markdown tables. Run it with .venv's Python.

CPU time includes start-up and worker processes. Memory is the peak of the proportional set sizes of kgen and its
workers added up, so that a library they share counts once. Thread scaling and resuming use the wall clock, and need
an idle machine.
"""

import argparse
import importlib
import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from types import ModuleType
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
KGEN = Path(os.environ.get("KGEN", ROOT / "build" / "kgen"))
MB = 2**20
TEXT = "--emit cpp --verify none"
CHECKED = "--emit cpp --verify compile"
COMPILED = "--emit cpp,llvm --verify compile"
DEFAULT = "--emit cpp,llvm --verify run"
MLIR = "--emit cpp,llvm,mlir --verify run"


@dataclass
class Run:
    cpu: float
    wall: float
    peak_bytes: int
    output: str

    @property
    def summary(self) -> Any:
        return json.loads(self.output)

    @property
    def cpu_ms_per_pair(self) -> float:
        return 1e3 * self.cpu / int(self.summary["new_records"])

    def share(self, part: str) -> float:
        return float(self.summary["cpu_seconds"][part]) / self.cpu


@dataclass
class Round:
    """Everything once, close together in time, so that a machine whose speed drifts treats both sides alike."""

    runs: dict[str, Run]
    one_thread: Run
    warp: dict[str, float]
    sample: Run
    importing_warp: Run

    def ratios(self) -> dict[str, float]:
        default = self.runs[DEFAULT]
        return {
            "CPU time of `--verify run` over `--verify compile`": default.cpu / self.runs[COMPILED].cpu,
            "Speed of two threads over one": self.one_thread.wall / default.wall,
            "Time of `kgen sample` over importing Warp": self.sample.wall / self.importing_warp.wall,
        }


def children_of(pid: int) -> list[int]:
    return [int(word) for file in Path(f"/proc/{pid}/task").glob("*/children") for word in file.read_text().split()]


def memory_of(pid: int) -> int:
    """Bytes that the process and its descendants hold now."""
    try:
        rollup, children = Path(f"/proc/{pid}/smaps_rollup").read_text(), children_of(pid)
    except OSError:
        return 0  # It has just ended.
    own = sum(1024 * int(line.split()[1]) for line in rollup.splitlines() if line.startswith("Pss:"))
    return own + sum(map(memory_of, children))


def cpu_of(pid: int) -> float:
    """Seconds that the process and its descendants have used, living or ended."""
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK") + sum(map(cpu_of, children_of(pid)))


def measure(*command: object) -> Run:
    print(*command, file=sys.stderr)
    samples = [0]
    ended = threading.Event()
    began = time.monotonic()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:

        def watch() -> None:
            while not ended.wait(0.25):
                samples.append(memory_of(process.pid))

        threading.Thread(target=watch, daemon=True).start()
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.monotonic() - began
        ended.set()
    if status != 0:
        raise SystemExit(f"that command failed:\n{output}")
    return Run(usage.ru_utime + usage.ru_stime, wall, max(samples), output)


def table(heading: list[str], rows: list[list[str]]) -> None:
    for row in [heading, ["---"] + ["---:"] * (len(heading) - 1), *rows]:
        print("| " + " | ".join(row) + " |")
    print(flush=True)


def spread(values: list[float], form: str) -> str:
    return f"**{median(values):{form}}** ({min(values):{form}} to {max(values):{form}})"


def hardware() -> str:
    names = [line.split(":")[1].strip() for line in open("/proc/cpuinfo") if line.startswith("model name")]
    return f"{names[0] if names else platform.machine()}, {len(os.sched_getaffinity(0))} cores"


def python_package() -> ModuleType:
    sys.path.insert(0, str(ROOT / "python"))
    os.environ["KGEN"] = str(KGEN)
    return importlib.import_module("kgen")


class Benchmark:
    def __init__(self, scratch: Path, kernel_options: list[str]) -> None:
        self.scratch = scratch
        self.kernel_options = kernel_options

    def batch(self, name: str, options: str, threads: int = 2) -> Run:
        flags = [*options.split(), *self.kernel_options, "-j", threads, "--json", "-q"]
        return measure(KGEN, "batch", *flags, "--checkpoint", self.scratch / name)

    def supports(self, options: str) -> bool:
        return subprocess.run([KGEN, "sample", *options.split()], capture_output=True).returncode == 0

    def round(self, counts: dict[str, int]) -> Round:
        for folder in self.scratch.iterdir():
            shutil.rmtree(folder)
        runs = {mode: self.batch(mode, f"{mode} -n {count}") for mode, count in counts.items()}
        one_thread = self.batch("one thread", f"{DEFAULT} -n {counts[DEFAULT]}", threads=1)
        warp = measure(sys.executable, ROOT / "scripts/checks/warp_baseline.py", self.scratch / DEFAULT).summary
        sample = measure(KGEN, "sample", *self.kernel_options)
        return Round(runs, one_thread, warp, sample, measure(sys.executable, "-c", "import warp"))

    def beside_warp(self, records: int, repeats: int) -> None:
        # Each mode gets enough records to run for a similar time. Trying them first also fills the header cache.
        counts = {TEXT: 25 * records, CHECKED: 4 * records, COMPILED: records, MLIR: records, DEFAULT: records}
        counts = {mode: count for mode, count in counts.items() if self.supports(mode) or mode != MLIR}
        rounds = [self.round(counts) for _ in range(repeats)]

        rows = []
        for mode, count in counts.items():
            way = "codegen" if mode == TEXT else "compile_batched"
            ours = [each.runs[mode].cpu_ms_per_pair for each in rounds]
            warps = [each.warp[way] for each in rounds]
            ratios = [warp / our for warp, our in zip(warps, ours, strict=True)]
            figures = [f"{median(ours):.3f}", f"{median(warps):.1f} (`{way}`)", spread(ratios, ".1f")]
            rows.append([f"`{mode}`", str(count), *figures])
        table(["mode", "pairs", "CPU ms a pair", "Warp's CPU ms a pair", "times faster"], rows)

        rows = []
        for mode, count in counts.items():
            runs = [each.runs[mode] for each in rounds]
            size = runs[0].summary["bytes"] / MB
            figures = [f"{1024 * size / count:.1f}", f"{size / median(run.wall for run in runs):.2f}"]
            figures.append(f"{max(run.peak_bytes for run in runs) / MB:.0f}")
            figures += [
                f"{median(run.share(part) for run in runs):.1%}" for part in ("optimizer", "frontend", "serial")
            ]
            rows.append([f"`{mode}`", *figures])
        shares = ["in LLVM's passes", "in Clang", "in serial stages"]
        table(["mode, two threads", "KB a pair", "MB/s", "peak MB", *shares], rows)

        others = [each.ratios() for each in rounds]
        table(["ratio", "measured"], [[name, spread([each[name] for each in others], ".2f")] for name in others[0]])

    def growth(self, megabytes: float, mode: str) -> None:
        def jobs(size: float) -> list[Run]:
            make = f"{mode} --target-mb {size}"
            runs = [self.batch("grown", make), measure(KGEN, "validate", self.scratch / "grown", "-j", 2)]
            runs.append(self.batch("grown", f"{mode} -n {runs[0].summary['records'] + 1}"))
            shutil.rmtree(self.scratch / "grown")
            return runs

        small, large = jobs(megabytes), jobs(10 * megabytes)
        rows = []
        for name, a, b in zip([f"batch {mode}", "validate"], small, large, strict=False):
            rows.append([f"`{name}`", *(f"{r.wall:.1f} s, {r.peak_bytes / MB:.0f} MB" for r in (a, b))])
            rows[-1] += [
                f"{b.wall / a.wall:.1f}",
                f"{b.peak_bytes / a.peak_bytes:.2f}" if a.peak_bytes else "too short",
            ]
        table(["job", f"{megabytes:g} MB", f"{10 * megabytes:g} MB", "time ratio", "memory ratio"], rows)
        print(f"Resuming the larger one for one more record takes {large[2].wall / large[0].wall:.2%} of making it.")

    def judge_time(self) -> None:
        """Each group is 8 right answers, which differ in a comment, so that every one is compiled and fully tested."""
        kgen = python_package()

        def score(record: Any, round_number: int) -> float:
            began = cpu_of(os.getpid())
            verdicts = judge.score(record, [f"{record['cpp_forward']} // {round_number} {n}" for n in range(8)])
            assert all(verdict.correct for verdict in verdicts)
            return cpu_of(os.getpid()) - began

        def evaluate(record: Any) -> float:
            (self.scratch / "one.jsonl").write_text(json.dumps(record))
            answer = {"id": record["id"], "completion": record["cpp_forward"]}
            (self.scratch / "answer.jsonl").write_text(json.dumps(answer))
            return measure(KGEN, "eval", self.scratch / "one.jsonl", self.scratch / "answer.jsonl").cpu

        records = list(kgen.generate(40, emit=["cpp"]))
        with kgen.Judge() as judge:
            score(records.pop(), 0)
            commands, firsts, seconds = zip(
                *((evaluate(it), score(it, 0), score(it, 1)) for it in records), strict=True
            )
            rows = [
                [name, f"{median(times):.3f}", f"{median(a / b for a, b in zip(times, commands, strict=True)):.2f}"]
                for name, times in [
                    ("`kgen eval`, one record and one answer", commands),
                    ("`Judge`, 8 answers to a new record", firsts),
                    ("`Judge`, 8 more answers to it", seconds),
                ]
            ]
        table(["scoring", "CPU seconds", "over `kgen eval`"], rows)


def judge_memory(answers: int) -> None:
    """As in training: the records keep changing, and most answers are wrong, each in its own way."""
    kgen = python_package()
    groups = max(answers // 8, 5)
    records = list(kgen.generate(groups // 2 + 1, emit=["cpp"], size="small", verify="none"))
    rows = []
    reasons: Counter[str] = Counter()
    with kgen.Judge() as judge:
        for group in range(1, groups + 1):
            record = records[group // 2]
            code = record["cpp_forward"]
            head, unclosed = code[: code.index("{")], code[: code.rindex("}")]
            texts = [code, code.replace("wp::add(", "wp::sub("), head + "{}", head + "{ __builtin_trap(); }"]
            texts += [head + "{ return; }", unclosed + "unknown; }", code[: len(code) // 2], "I cannot."]
            reasons.update(it.reason for it in judge.score(record, [f"{text} // {group}" for text in texts]))
            if group % (groups // 5) == 0:
                rows.append([str(8 * group), f"{sum(map(memory_of, children_of(os.getpid()))) / MB:.0f}"])
    table(["answers", "the judge's MB"], rows)
    print("Verdicts:", ", ".join(f"{count} {reason}" for reason, count in reasons.most_common()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("-n", "--records", type=int, default=2000, help="pairs for the slowest modes; 0 skips them all")
    parser.add_argument("--rounds", type=int, default=5, help="how often to measure; the tables give the median")
    parser.add_argument("--growth", type=float, metavar="MB", help="also compare a job of this size with ten times it")
    parser.add_argument("--growth-mode", default=DEFAULT, metavar="FLAGS", help=f"default: {DEFAULT}")
    parser.add_argument("--judge", type=int, metavar="N", help="also time a Judge, and weigh it over this many answers")
    parser.add_argument("kernel_options", nargs="*", help="after --, flags that choose kernels, such as --backward")
    args = parser.parse_args()
    if args.rounds < 1:
        parser.error("--rounds must be at least 1")
    print(f"{hardware()}. {subprocess.check_output([KGEN, '--version'], text=True)}")
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(Path(scratch), args.kernel_options)
        if args.records:
            benchmark.beside_warp(args.records, args.rounds)
        if args.growth:
            benchmark.growth(args.growth, args.growth_mode)
        if args.judge:
            benchmark.judge_time()
            judge_memory(args.judge)


if __name__ == "__main__":
    main()
