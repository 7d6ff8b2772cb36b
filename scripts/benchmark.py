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


def python_package(program: Path = KGEN, folder: Path = ROOT / "python") -> ModuleType:
    """Objects of the package that was asked for last start that program."""
    os.environ["KGEN"] = str(program)
    if sys.path[0] != str(folder):
        sys.path.insert(0, str(folder))
        for name in [name for name in sys.modules if name.partition(".")[0] == "kgen"]:
            del sys.modules[name]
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


def right_but_for_comments(code: str, serial: int) -> list[str]:
    return [f"{code} // {serial} {n}" for n in range(8)]


def right_and_all_different(code: str, serial: int) -> list[str]:
    return [f"{code[: code.rindex('}')]}(void){serial}{n}1; }}" for n in range(8)]


def half_of_them_wrong(code: str, serial: int) -> list[str]:
    """Three that are alike, one more that is right, two that compile, one that does not, and one without code."""
    other = right_and_all_different(code, serial)
    wrong = [other[1].replace("wp::array_store(", "if (false) wp::array_store(", 1), other[2].replace("add(", "sub(")]
    return [
        *right_but_for_comments(code, serial)[:3],
        other[0],
        *wrong,
        other[3].replace("(void)", "x + "),
        "I cannot.",
    ]


GROUPS = {
    "right, and alike but for comments": right_but_for_comments,
    "half of them wrong": half_of_them_wrong,
    "right, and all different": right_and_all_different,
}


def judge_time(count: int, earlier: list[Path] | None) -> None:
    """Each record is new to the judge, so its tests are drawn too. The two programs take turns."""
    kgen = python_package()
    records = list(kgen.generate(count + 4, emit=["cpp"]))
    judges = [kgen.Judge(jobs=1)] + ([python_package(*earlier).Judge(jobs=1)] if earlier else [])

    def seconds(judge: Any, record: Any, answers: list[str]) -> float:
        began = cpu_of(os.getpid())
        assert judge.score(record, answers)[0].correct
        return cpu_of(os.getpid()) - began

    rows = []
    for serial, (name, group) in enumerate(GROUPS.items(), 1):
        # Another id makes it another record.
        renamed = [it | {"id": f"{serial:x}{it['id'][1:]}"} for it in records]
        times = [[seconds(judge, it, group(it["cpp_forward"], serial)) for judge in judges] for it in renamed][4:]
        means = [sum(column) / count for column in zip(*times, strict=True)]
        ratios = [f"{means[0] / means[1]:.2f}", f"{median(ours / its for ours, its in times):.2f}"] if earlier else []
        rows.append([name, *(f"{mean:.3f}" for mean in means), *ratios])
    beside = ["the earlier kgen's", "ratio", "median ratio"] if earlier else []
    table(["8 answers to a new record", "CPU seconds", *beside], rows)
    for judge in judges:
        judge.close()


def judge_scaling(count: int, repeats: int) -> None:
    """One batch with a group for each record. A batch without code shows what cannot be shared among cores."""
    kgen = python_package()
    records = list(kgen.generate(count, emit=["cpp"]))
    batch = [record for record in records for _ in range(8)]
    answers = [text for record in records for text in right_and_all_different(record["cpp_forward"], 1)]

    def times(judge: Any, seed: int, texts: list[str]) -> tuple[float, float]:
        began = time.monotonic(), cpu_of(os.getpid())
        judge.score_batch(batch, texts, seed=seed)
        return time.monotonic() - began[0], cpu_of(os.getpid()) - began[1]

    with kgen.Judge(jobs=1) as one, kgen.Judge(jobs=2) as two:
        for judge in (one, two):
            judge.score_batch(batch[:64], answers[:64])
        rounds = [(times(one, seed, answers), times(two, seed, answers)) for seed in range(1, repeats + 1)]
        idle = sum(times(two, repeats, ["\n" * len(text) for text in answers])[1] for _ in range(10)) / 10
    rows = [
        ["Speed of two cores over one", spread([a[0] / b[0] for a, b in rounds], ".2f")],
        ["CPU time of two cores over one", spread([b[1] / a[1] for a, b in rounds], ".2f")],
        ["Serial share of the CPU time, at most", spread([idle / b[1] for _, b in rounds], ".1%")],
    ]
    table([f"a batch of {len(batch)} answers", "measured"], rows)


def judge_memory(answers: int) -> None:
    """As in training, the records keep changing. To be quick, most answers are prose or Python that Warp rejects."""
    kgen = python_package()
    size, groups = 100, max(answers // 100, 5)
    rows = []
    reasons: Counter[str] = Counter()
    with kgen.Judge("python", fresh_inputs=4) as judge:
        for group, record in enumerate(kgen.generate(groups, emit=["cpp"], size="small", verify="none"), 1):
            code = record["python_source"].rstrip()
            texts = [code, code.replace(" + ", " - "), f"{code}\n    unused = {group}", f"{code}\n    x = ("]
            texts += [f"{code}\n    print(unknown_{n})" for n in range(6)]
            texts += [f"I cannot do {group}, {n}." for n in range(size - len(texts))]
            reasons.update(it.reason for it in judge.score(record, texts))
            if group % (groups // 5) == 0:
                rows.append([str(size * group), f"{sum(map(memory_of, children_of(os.getpid()))) / MB:.0f}"])
    table(["answers", "the judge's MB"], rows)
    print("Verdicts:", ", ".join(f"{count} {reason}" for reason, count in reasons.most_common()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("-n", "--records", type=int, default=2000, help="pairs for the slowest modes; 0 skips them all")
    parser.add_argument("--rounds", type=int, default=5, help="how often to measure; the tables give the median")
    parser.add_argument("--growth", type=float, metavar="MB", help="also compare a job of this size with ten times it")
    parser.add_argument("--growth-mode", default=DEFAULT, metavar="FLAGS", help=f"default: {DEFAULT}")
    parser.add_argument("--judge", type=int, metavar="N", help="also time a Judge, and weigh it over this many answers")
    parser.add_argument("--judge-records", type=int, default=40, metavar="N", help="how many to time it on")
    parser.add_argument(
        "--beside", type=Path, nargs=2, metavar=("KGEN", "PYTHON"), help="an earlier program, and its python/ folder"
    )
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
            judge_time(args.judge_records, args.beside)
            judge_scaling(args.judge_records, args.rounds)
            judge_memory(args.judge)


if __name__ == "__main__":
    main()
