#!/usr/bin/env python3
"""Check that a batch gives the same bytes with one thread, with two, and when killed at random moments.

Arguments after -- go to `kgen batch`, as in: kill_and_resume.py --kills 20 -- --target-mb 20
"""

import argparse
import hashlib
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

KGEN = Path(os.environ.get("KGEN", Path(__file__).resolve().parents[1] / "build" / "kgen"))


def digests(dataset: Path) -> dict[str, str]:
    files = [file for file in (dataset / "data").rglob("*") if file.is_file()] + [dataset / "manifest.json"]
    return {str(file.relative_to(dataset)): hashlib.sha256(file.read_bytes()).hexdigest() for file in files}


def run_for(command: list[str], seconds: float | None, ending: signal.Signals = signal.SIGKILL) -> bool:
    """Run the command, send it the signal after that long, and say whether it finished first."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, process_group=0) as process:
        try:
            process.wait(seconds)
        except subprocess.TimeoutExpired:
            # Ctrl-C reaches the whole group. Workers must notice a kill by themselves.
            (os.kill if ending == signal.SIGKILL else os.killpg)(process.pid, ending)
    if process.returncode not in (0, 130, -ending):
        raise SystemExit(f"{' '.join(command)} ended with status {process.returncode}")
    return process.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=20, help="how many times to kill -9; some Ctrl-Cs come on top")
    parser.add_argument("--seed", type=int, default=0, help="for the moments of the kills")
    parser.add_argument("batch_options", nargs="*", default=["--target-mb", "20"])
    args = parser.parse_args()
    rng = random.Random(args.seed)

    with tempfile.TemporaryDirectory() as scratch:

        def batch(name: str, threads: int) -> list[str]:
            return [str(KGEN), "batch", *args.batch_options, "-q", f"-j{threads}", "--checkpoint", f"{scratch}/{name}"]

        run_for(batch("one thread", 1), None)
        began = time.monotonic()
        run_for(batch("two threads", 2), None)
        longest_life = 3 * (time.monotonic() - began) / args.kills

        names = ["two threads", "killed 1"]
        kills = interrupts = 0
        while kills < args.kills:
            ending = signal.SIGINT if rng.random() < 0.2 else signal.SIGKILL
            if run_for(batch(names[-1], rng.randint(1, 3)), rng.uniform(0, longest_life), ending):
                names.append(f"killed {len(names)}")  # It finished early, so the other kills get a new job.
                longest_life *= 0.7
            else:
                kills += ending == signal.SIGKILL
                interrupts += ending == signal.SIGINT
        run_for(batch(names[-1], 2), None)

        expected = digests(Path(scratch, "one thread"))
        different = [name for name in names if digests(Path(scratch, name)) != expected]
    verdict = f"DIFFERENT from one thread: {', '.join(different)}" if different else "identical"
    print(f"{len(expected)} files, with 1 and 2 threads and after {kills} kills and {interrupts} Ctrl-Cs: {verdict}")
    return int(bool(different))


if __name__ == "__main__":
    sys.exit(main())
