#!/usr/bin/env python3
"""Record which code kgen runs, into cmake/tuning/. Usage: record_profile.py [compiler | layout], by default both.

`compiler` counts the branches of kgen's own code, for Clang. It builds kgen in build-counting/, in about three minutes.
`layout` records the paths of the whole program, for BOLT. It builds the target `tuned` in build/, and needs Debian's
libbolt-22-dev, 16 GB of memory and about five minutes.

It needs scripts/setup first. Run it after a new LLVM, or a large change to a hot path. Then build again.
"""

import io
import os
import re
import signal
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LINKED = ROOT / "build/tuning/linked"
ARCHIVE = ROOT / "cmake/tuning/profile.tar.xz"
BRANCHES = ROOT / "cmake/tuning/branches.profdata"
BOLT = "llvm-bolt-22"

# Clang takes a path that none of these runs to be cold, so they also read a dataset and draw inputs.
COUNTED_JOBS = [
    "-n 8000 --emit cpp --verify none",
    "-n 800 --emit cpp,cuda --backward --verify none",
    "-n 100 --emit cpp,llvm --verify run",
]

# Each job's flags, and whether to record its worker in place of kgen itself. The seed is not the benchmark's.
JOBS = [
    ("-n 10000 --emit cpp --verify none", False),
    ("-n 1500 --emit cpp --verify compile", False),
    ("-n 800 --emit cpp,llvm --verify compile", False),
    ("-n 60 --emit cpp,cuda,ptx,asm --verify compile", False),
    ("-n 800 --emit cpp,llvm --verify run", True),
]
SEED = 2718

FUNCTIONS_KEPT = 12_000  # With all 24,000, kgen is under 2% quicker.


def run_quietly(*command: str | Path, folder: Path = ROOT) -> None:
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if result.returncode != 0:
        raise SystemExit(f"{command[0]} failed with status {result.returncode}:\n{result.stderr}")


def record_branches(scratch: Path) -> None:
    build = ROOT / "build-counting"
    # With the flags of build/, ccache has all the units that count nothing.
    werror = re.findall(r"^KGEN_WERROR:.*", (ROOT / "build/CMakeCache.txt").read_text(), re.M)
    options = [f"-D{option}" for option in ["KGEN_COUNT_BRANCHES=ON", "KGEN_TESTS=OFF", *werror]]
    run_quietly("cmake", "-B", build, "-G", "Ninja", *options)
    run_quietly("cmake", "--build", build, "--target", "kgen")
    counting = ["env", f"LLVM_PROFILE_FILE={scratch}/%p.profraw", str(build / "kgen")]
    for number, flags in enumerate(COUNTED_JOBS):
        print("kgen batch", flags, file=sys.stderr)
        dataset = scratch / f"dataset{number}"
        run_quietly(*counting, "batch", *flags.split(), "-s", str(SEED), "-j", "1", "--checkpoint", dataset)
    for command in ("validate", "stats"):
        run_quietly(*counting, command, dataset, "-j", "1")
    # A worker may not write its counts. A function that never ran is left out, so that it does not count as cold.
    counts = [file for file in scratch.glob("*.profraw") if file.stat().st_size > 0]
    run_quietly("llvm-profdata-22", "merge", "--sparse", *counts, "-o", BRANCHES)


def instrument(scratch: Path) -> Path:
    """A copy of kgen that counts its branches.

    A worker may not open files, so each process first starts a watcher, which writes the counts when that process ends.
    """
    program = scratch / "kgen"
    flags = [f"-instrumentation-file={scratch}/counts", "-instrumentation-sleep-time=86400"]
    flags.append("-instrumentation-no-counters-clear")  # Or the watcher writes nothing at the end.
    run_quietly(BOLT, LINKED, "-instrument", "-o", program, *flags)
    return program


def is_running(program: Path) -> bool:
    return any(os.path.realpath(link) == str(program) for link in Path("/proc").glob("[0-9]*/exe"))


def stop_watcher(process: int) -> None:
    """All watchers write to one file, so only that of the process of interest may live."""
    while not (children := Path(f"/proc/{process}/task/{process}/children").read_text().split()):
        time.sleep(0.01)
    os.kill(int(children[0]), signal.SIGKILL)


def record(program: Path, flags: str, of_worker: bool) -> list[str]:
    print("kgen batch", flags, file=sys.stderr)
    (warp,) = ROOT.glob(".venv/lib/python*/site-packages/warp")
    with tempfile.TemporaryDirectory() as dataset:
        command = [str(program), "batch", *flags.split(), "-s", str(SEED), "-j", "1", "-q", "--checkpoint", dataset]
        with subprocess.Popen(command, env=os.environ | {"KGEN_WARP_DIR": str(warp)}, stdout=subprocess.DEVNULL) as job:
            if of_worker:
                stop_watcher(job.pid)
    if job.returncode != 0:
        raise SystemExit("that job failed")
    while is_running(program):
        time.sleep(0.2)
    counts = program.with_name("counts")
    branches = counts.read_text().splitlines()
    counts.unlink()
    if not branches:
        raise SystemExit("that job left no counts")
    return branches


def to_yaml(branches: list[str], scratch: Path) -> str:
    """This form gives each function a hash, so that BOLT passes over those that have changed since."""
    (scratch / "all").write_text("\n".join(branches) + "\n")
    (scratch / "linked").symlink_to(LINKED)
    run_quietly("merge-fdata-22", "all", "-o", "merged", folder=scratch)
    run_quietly(BOLT, "linked", "-data", "merged", "-lite", "-w", "profile.yaml", "-o", os.devnull, folder=scratch)
    return (scratch / "profile.yaml").read_text()


def branches_taken(function: str) -> int:
    return sum(map(int, re.findall(r"(?:^    exec:|bid: \d+,\s+cnt:) +(\d+)", function, re.M)))


def rounded(count: int) -> int:
    return 1 << count.bit_length()


def trimmed(profile: str) -> str:
    """Only the busiest functions, and what the layout needs of them, since the file is committed."""
    header, *functions = re.split(r"^(?=  - name:)", profile.removesuffix("...\n"), flags=re.M)
    hot = set(sorted(functions, key=branches_taken)[-FUNCTIONS_KEPT:])
    body = "".join(function for function in functions if function in hot)
    body = re.sub(r"^        hash:.*\n", "", body, flags=re.M)  # Of blocks.
    body = re.sub(r"insns: +\d+", "insns: 1", body)
    body = re.sub(r"((?:cnt|exec|extern): +)([1-9]\d*)", lambda count: f"{count[1]}{rounded(int(count[2]))}", body)
    return header + body


def record_layout(scratch: Path) -> None:
    run_quietly("cmake", "--build", "build", "--target", "tuned")
    if not LINKED.exists():
        raise SystemExit("build/ is not tuned with BOLT: see cmake/Tuning.cmake for what that needs")
    run_quietly(ROOT / "build/kgen", "sample", "--emit", "ptx")  # Fills the header cache.
    program = instrument(scratch)
    branches = [branch for job in JOBS for branch in record(program, *job)]
    profile = trimmed(to_yaml(branches, scratch)).encode()
    entry = tarfile.TarInfo("profile.yaml")
    entry.size = len(profile)
    with tarfile.open(ARCHIVE, "w:xz", preset=9) as archive:
        archive.addfile(entry, io.BytesIO(profile))


def main() -> None:
    # In this order, since the compiler's profile changes the code that is laid out.
    steps = {"compiler": (record_branches, BRANCHES), "layout": (record_layout, ARCHIVE)}
    chosen = sys.argv[1:] or list(steps)
    if not set(chosen) <= set(steps) or not (ROOT / "build/CMakeCache.txt").exists():
        raise SystemExit(__doc__)
    for name, (step, result) in steps.items():
        if name in chosen:
            with tempfile.TemporaryDirectory() as folder:
                step(Path(folder).resolve())
            print(f"{result.relative_to(ROOT)}: {result.stat().st_size >> 10} KB")


if __name__ == "__main__":
    main()
