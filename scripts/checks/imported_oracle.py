#!/usr/bin/env python3
"""Compare extracted records with what Warp prints for each kernel imported from its own package.

This imports the package, so pass trusted code only. Line numbers, paths and helper suffixes are ignored.
"""

import argparse
import difflib
import importlib
import re
import sys
from pathlib import Path
from typing import Any

import real_warp
import warp as wp
from dataset import Record, sample_records
from warp._src import context


def comparable(text: str) -> str:
    text = re.sub(r" *<L \d+>|(?<=^// ).*\.py:\d+$", "", text, flags=re.MULTILINE)
    return re.sub(r"(?<=\w)_\d+\(", "(", text)


def text_alone(kernel: Any, name: str) -> str:
    kernel.adj.lineno = kernel._mangled_name = None
    options = kernel.module.resolve_options(wp.config, block_dim=1) | {"output_arch": None}
    builder = context.ModuleBuilder(kernel.module, options, context.ModuleHasher([kernel], options))
    return comparable("\n".join(real_warp.split_forward(real_warp.module_text(builder, "cpu"), name, "cpu")))


def imported_texts(record: Record) -> list[str]:
    """Warp's text for the kernel, or for each overload of a generic one; none if importing does not give it."""
    metadata = record["metadata"]
    dotted = metadata["file"].removesuffix(".py").removesuffix("/__init__").replace("/", ".")
    try:
        module = importlib.import_module(dotted)
    except Exception:  # it may need a GPU, or a package that is not installed
        return []
    name = metadata["kernel_name"]
    if not isinstance(getattr(module, name, None), wp.Kernel):
        return []
    kernel = real_warp.find_kernel(module, name)
    return [text_alone(form, name) for form in (kernel.overloads.values() if kernel.is_generic else [kernel])]


def difference(record: Record) -> str | None:
    """Empty if the texts agree, and None if there is nothing to compare."""
    texts = imported_texts(record)
    if not texts:
        return None
    ours = comparable(record["cpp_support"] + "\n" + record["cpp_forward"])
    lines = difflib.unified_diff(
        (ours if ours in texts else texts[0]).split("\n"), ours.split("\n"), "warp", "kgen", n=1
    )
    return "\n".join(list(lines)[:14])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("folder", help="the folder that holds the package that was extracted")
    parser.add_argument("-n", type=int, default=200, help="records to compare")
    args = parser.parse_args()
    sys.path.insert(0, args.folder)
    agreed = compared = skipped = 0
    for record in sample_records(args.dataset, args.n):
        fault = difference(record)
        skipped += fault is None
        compared += fault is not None
        agreed += fault == ""
        if fault:
            print(f"--- {record['metadata']['file']} {record['metadata']['kernel_name']}\n{fault}")
    print(f"{agreed} of {compared} agree with Warp; {skipped} could not be imported")
    return int(compared == 0 or agreed != compared)


if __name__ == "__main__":
    sys.exit(main())
