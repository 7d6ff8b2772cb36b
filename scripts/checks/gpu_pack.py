"""Pack checks and their runner into one file, for a machine that has only NVIDIA's driver and Python 3.8:

    scripts/checks/gpu_bundle -o kgen-gpu.pyz
    python3 kgen-gpu.pyz                         # there

A suite is a function in SUITES that yields cases, as case.py and program.py in gpu_runner describe them.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
import zipapp
from collections.abc import Callable, Iterable
from pathlib import Path

import gpu_program_cases
import gpu_record_cases
import gpu_tensor_cases
from gpu_runner.case import Case
from gpu_runner.program import ProgramCase

HERE = Path(__file__).resolve().parent
MOST_BYTES = 50_000_000

SUITES: dict[str, Callable[[argparse.Namespace], Iterable[Case | ProgramCase]]] = {
    "records": gpu_record_cases.cases,
    "programs": gpu_program_cases.cases,
    "tensor": gpu_tensor_cases.cases,
}


def pack(suites: dict[str, Iterable[Case | ProgramCase]], output: Path, libraries: Iterable[Path] = ()) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        contents, archive = Path(scratch, "contents"), Path(scratch, "archive")
        shutil.copytree(HERE / "gpu_runner", contents / "gpu_runner", ignore=shutil.ignore_patterns("__pycache__"))
        for library in libraries:
            shutil.copy(library, contents)
        for name, cases in suites.items():
            lines = [json.dumps(case, separators=(",", ":")) + "\n" for case in cases]
            (contents / f"{name}.jsonl").write_text("".join(lines))
            print(f"{name}: {len(lines)} cases")
        zipapp.create_archive(contents, archive, "/usr/bin/env python3", "gpu_runner.supervise:main", compressed=True)
        if (size := archive.stat().st_size) > MOST_BYTES:
            sys.exit(f"the bundle would take {size} bytes, and the limit is {MOST_BYTES}: pack fewer cases")
        shutil.move(archive, output)
    print(f"{output}: {size / 1e6:.2f} MB")


def main() -> None:
    parser = argparse.ArgumentParser("gpu_bundle", None, __doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("-o", "--output", type=Path, default=Path("kgen-gpu.pyz"), help="[kgen-gpu.pyz]")
    parser.add_argument("--suite", action="append", choices=SUITES, help="pack only this; may be repeated")
    parser.add_argument("-n", "--count", type=int, default=1000, help="records to pack [1000]")
    parser.add_argument("--dataset", type=Path, help="take them from this, made with --emit cuda,ptx, not from a batch")
    parser.add_argument("--tensor-count", type=int, default=300, help="tensor records to pack [300]")
    parser.add_argument("--tensor-dataset", type=Path, help="take them from this, not from a batch")
    parser.add_argument("--arch", default="sm_75", help="the oldest GPU that the code is for [sm_75]")
    parser.add_argument("--kgen", type=Path, default=os.environ.get("KGEN", HERE.parents[1] / "build/kgen"))
    options = parser.parse_args()
    if min(options.count, options.tensor_count) < 1 or options.output.is_dir() or not options.output.parent.is_dir():
        parser.error("counts must be positive, and --output a file in a folder that exists")
    suites = {name: SUITES[name](options) for name in options.suite or SUITES}
    pack(suites, options.output, gpu_program_cases.runtime_libraries())


if __name__ == "__main__":
    main()
