"""Run a package's test modules, each in a process of its own, until they are all done or the time is up."""

import argparse
import importlib.util
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

MODULE_SECONDS = 150


def test_modules(package: str) -> list[str]:
    """In a fixed but mixed order, so that a part of the suite is a fair sample of it."""
    spec = importlib.util.find_spec(package)
    assert spec and spec.origin
    folder = Path(spec.origin).parent
    files = sorted({*folder.rglob("test_*.py"), *folder.rglob("*_test.py")})
    names = [".".join(file.relative_to(folder.parent).with_suffix("").parts) for file in files]
    random.Random(0).shuffle(names)
    return names


def run_suite(package: str, logs: Path, seconds: float, jobs: int) -> None:
    """A module that has a log has run, and is not run again."""
    deadline = time.monotonic() + seconds

    def run(module: str) -> None:
        log = logs / f"{module}.log"
        if log.exists() or time.monotonic() > deadline:
            return
        command = [sys.executable, str(Path(__file__).with_name("run_module.py")), module, str(MODULE_SECONDS)]
        with log.with_suffix(".running").open("w") as output:
            limited = ["timeout", "--signal=KILL", str(2 * MODULE_SECONDS), *command]
            subprocess.run(limited, stdin=subprocess.DEVNULL, stdout=output, stderr=output, cwd=logs)
        log.with_suffix(".running").rename(log)

    modules = test_modules(package)
    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(run, modules))
    done = sum((logs / f"{module}.log").exists() for module in modules)
    print(f"{package}: {done} of {len(modules)} test modules have run", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", type=Path)
    parser.add_argument("packages", nargs="+")
    parser.add_argument("--minutes", type=float, required=True, help="for all the packages together")
    parser.add_argument("-j", "--jobs", type=int, default=1)
    args = parser.parse_args()
    args.logs.mkdir(parents=True, exist_ok=True)
    deadline = time.monotonic() + 60 * args.minutes
    for index, package in enumerate(args.packages):
        share = (deadline - time.monotonic()) / (len(args.packages) - index)
        run_suite(package, args.logs.resolve(), share, args.jobs)


if __name__ == "__main__":
    main()
