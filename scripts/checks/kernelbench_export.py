#!/usr/bin/env python3
"""Check the problems of `kgen export --form kernelbench` with real PyTorch, on the CPU.

Each is loaded and called as KernelBench's harness does it: from its text, with every tensor cast to float32. It must
give one finite tensor, which the record's own `forward` gives too. With --shapes-only nothing is computed, which suits
problems of full size, and shows that no tensor is made on the wrong device.
"""

import argparse
import re
import sys
from pathlib import Path
from typing import Any

import torch
from dataset import Record, read_records
from torch.fx.experimental import _config


def defined_by(source: str) -> dict[str, Any]:
    names: dict[str, Any] = {}
    exec(source, names)
    return names


def problem_with(source: str, record: Record, shapes_only: bool) -> str | None:
    names = defined_by(source)
    torch.manual_seed(42)
    model = names["Model"](*names["get_init_inputs"]())
    with torch.device("meta" if shapes_only else "cpu"):
        inputs = names["get_inputs"]()
    output = model(*(it.to(dtype=torch.float32) if isinstance(it, torch.Tensor) else it for it in inputs))
    if not isinstance(output, torch.Tensor):
        return "it gives no single tensor"
    if shapes_only:
        return None if output.is_meta else "its output is on another device"
    if not output.isfinite().all():
        return "its output is not finite"
    wanted = defined_by(record["torch_source"])["forward"](*inputs)
    joined = torch.cat([it.flatten().float() for it in wanted]) if isinstance(wanted, tuple) else wanted
    return None if torch.equal(output, joined) else "it differs from the record's forward"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("export", type=Path)
    parser.add_argument("--shapes-only", action="store_true")
    args = parser.parse_args()
    torch.set_num_threads(1)
    _config.meta_nonzero_assume_all_nonzero = True  # Or a filter has no shape without values.
    records = {record["id"]: record for record in read_records(args.dataset)}
    files = sorted(args.export.glob("data/*/level*/*.py"))
    passed = 0
    for file in files:
        source = file.read_text()
        try:
            with torch.no_grad():
                problem = problem_with(source, records[re.findall(r"kgen record (\w+)", source)[0]], args.shapes_only)
        except Exception as error:
            problem = f"{type(error).__name__}: {error}"
        passed += problem is None
        if problem:
            print(f"{file}: {problem}")
    print(f"{passed} of {len(files)} problems load and run")
    return int(not files or passed < len(files))


if __name__ == "__main__":
    sys.exit(main())
