#!/usr/bin/env python3
"""Judge kgen records against real NVIDIA Warp. Run with a Python that has warp-lang.

Text: cpp_forward and cpp_support (and the cuda_ pair, if present) must equal Warp's, byte for byte.
Run: Warp launched on each example's inputs must give its outputs, and change nothing else.
"""

import argparse
import difflib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import real_warp
import warp as wp
from dataset import Record, sample_records
from warp._src.codegen import Struct

RTOL, ATOL = 1e-4, 1e-5


def text_faults(record: Record) -> Iterator[str]:
    name = record["metadata"]["kernel_name"]
    for prefix, device in (("cpp", "cpu"), ("cuda", "cuda")):
        if prefix == "cuda" and "cuda_forward" not in record:
            continue
        module = real_warp.load(record["python_source"])
        text = real_warp.generate(module, real_warp.find_kernel(module, name), device)
        for part, expected in zip(("support", "forward"), real_warp.split_forward(text, name, device), strict=True):
            field = f"{prefix}_{part}"
            if record[field] != expected:
                lines = difflib.unified_diff(expected.split("\n"), record[field].split("\n"), "warp", field, n=1)
                yield "\n".join(line.rstrip("\n") for line in list(lines)[:14])


def leaves(name: str, data: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """Views of an array's scalar data, one per struct field, under dotted names."""
    if data.dtype.names is None:
        yield name, data
    for field in data.dtype.names or ():
        yield from leaves(f"{name}.{field}", data[field])


def build_argument(name: str, kind: Any, inputs: dict[str, Record], views: dict[str, np.ndarray]) -> Any:
    """Make one launch argument from the example's inputs, noting a live view of each array."""
    if isinstance(kind, Struct):
        value = kind()
        for field, var in kind.vars.items():
            setattr(value, field, build_argument(f"{name}.{field}", var.type, inputs, views))
        return value
    if hasattr(kind, "ndim"):
        shape = next(entry["shape"] for key, entry in inputs.items() if key == name or key.startswith(name + "."))
        array = wp.zeros(shape, dtype=kind.dtype, device="cpu")
        for key, view in leaves(name, array.numpy()):
            view[...] = np.array(inputs[key]["values"]).reshape(view.shape)
            views[key] = view
        return array
    values = inputs[name]["values"]
    if hasattr(kind, "_wp_scalar_type_"):
        is_float = wp.types.type_is_float(kind._wp_scalar_type_)
        return kind(*(float(v) if is_float else int(v) for v in values))
    return kind(float(values[0]) if wp.types.type_is_float(kind) else int(values[0]))


def run_faults(record: Record) -> Iterator[str]:
    if not record.get("examples"):
        yield "the record has no example"
        return
    kernel = real_warp.find_kernel(real_warp.load(record["python_source"]), record["metadata"]["kernel_name"])
    for example in record["examples"]:
        inputs = {entry["name"]: entry for entry in example["inputs"]}
        views: dict[str, np.ndarray] = {}
        arguments = [build_argument(arg.label, arg.type, inputs, views) for arg in kernel.adj.args]
        wp.launch(kernel, dim=example["dim"], inputs=arguments, device="cpu")
        claimed = inputs | {entry["name"]: entry for entry in example["outputs"]}
        if all(np.array_equal(v.ravel(), np.array(inputs[k]["values"]).astype(v.dtype)) for k, v in views.items()):
            yield "the example changes no array"
        for key, view in views.items():
            got, want = view.ravel(), np.array(claimed[key]["values"]).astype(view.dtype)
            exact = view.dtype.kind != "f"
            if got.shape != want.shape or not (
                np.array_equal(got, want) if exact else np.allclose(got, want, RTOL, ATOL)
            ):
                yield f"{key}: warp gives {got[:8]}, the record says {want[:8]}"


def judge(records: list[Record], check: Any) -> int:
    """Print the first few faults and return how many records pass."""
    failed = 0
    for record in records:
        try:
            faults = list(check(record))
        except Exception as error:  # Warp refusing the kernel is a verdict on the record
            faults = [f"{type(error).__name__}: {error}"]
        failed += bool(faults)
        if faults and failed <= 5:
            print(f"--- {record.get('id')} {record['metadata']['kernel_name']}\n{faults[0]}")
    return len(records) - failed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path, help="a dataset directory, a .jsonl or a .json file")
    parser.add_argument("--text", type=int, default=2000, metavar="N", help="records to compare as text")
    parser.add_argument("--run", type=int, default=0, metavar="N", help="records to launch in Warp")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    verdicts = []
    for label, count, check in (("text", args.text, text_faults), ("run", args.run, run_faults)):
        if count:
            records = sample_records(args.dataset, count, args.seed)
            verdicts.append((label, judge(records, check), len(records)))
    print("; ".join(f"{label}: {good} of {total} agree with Warp" for label, good, total in verdicts))
    return int(not verdicts or any(good != total for _, good, total in verdicts))


if __name__ == "__main__":
    sys.exit(main())
