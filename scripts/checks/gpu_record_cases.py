"""Records as cases for gpu_bundle. Real Warp lays out their arguments, so the PTX meets the bytes that Warp passes."""

import argparse
import base64
import ctypes
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import real_warp
import warp as wp
from dataset import Record, read_records
from gpu_runner.case import Case, Expected, Parameter, Run
from warp._src import codegen, context
from warp_launch import build_argument, by_name, leaves

BLOCK_SIZE = 256


def text_of(data: bytes) -> str:
    return base64.b64encode(data).decode()


def arrays_in(name: str, kind: Any, value: Any, offset: int = 0) -> Iterator[tuple[str, Any, int]]:
    """Each array of an argument, with the offset of its data pointer."""
    if isinstance(kind, codegen.Struct):
        for field, var in kind.vars.items():
            at = offset + getattr(kind.ctype, field).offset
            yield from arrays_in(f"{name}.{field}", var.type, getattr(value, field), at)
    elif hasattr(kind, "ndim"):
        yield name, value, offset


def expectations(name: str, array: Any, buffer: int, final: dict[str, Record]) -> Iterator[Expected]:
    for key, view in leaves(name, array.numpy()):
        kind = f"{view.dtype.kind}{view.dtype.itemsize}"
        yield {
            "name": key,
            "buffer": buffer,
            "type": kind,
            "offset": view.ctypes.data - array.ptr,
            "stride": array.strides[-1],
            "components": view.size // array.size,
            "values": final[key]["values"],
            "tolerance": {"f2": [4e-3, 1e-2], "f4": [1e-5, 1e-4], "f8": [1e-5, 1e-4]}.get(kind, [0, 0]),
        }


def is_cooperative(record: Record) -> bool:
    return bool(re.search(r"wp::tile_(register|shared)_t<", record["cuda_support"] + record["cuda_forward"]))


def block_size(record: Record) -> int:
    return min(map(int, [BLOCK_SIZE, *re.findall(r"^\.maxntid (\d+)", record["ptx"], re.MULTILINE)]))


def run_of(record: Record, kernel: Any, example: Record) -> Run:
    rank = int(re.findall(r"launch_bounds_t<(\d)>", record["cuda_forward"])[0])
    dim = (*example["dim"], BLOCK_SIZE) if is_cooperative(record) else tuple(example["dim"])
    bounds = context._build_launch_bounds_from_tuple(dim, rank)
    inputs = by_name(example["inputs"])
    run: Run = {"buffers": [], "launches": [], "expected": []}
    parameters: list[Parameter] = [{"bytes": text_of(bytes(bounds)), "pointers": []}]
    for arg in kernel.adj.args:
        value = build_argument(arg.label, arg.type, inputs, {})
        data = bytearray(bytes(context.pack_arg(kernel, arg.type, arg.label, value, wp.get_device("cpu"))))
        pointers = []
        for name, array, offset in arrays_in(arg.label, arg.type, value):
            data[offset : offset + 8] = bytes(8)
            if array.size > 0:
                pointers.append([offset, len(run["buffers"])])
                run["expected"] += expectations(name, array, len(run["buffers"]), inputs | by_name(example["outputs"]))
                run["buffers"].append(text_of(ctypes.string_at(array.ptr, array.size * array.strides[-1])))
        parameters.append({"bytes": text_of(bytes(data)), "pointers": pointers})
    if bounds.size > 0:
        run["launches"].append(
            {
                "entry": f"{record['metadata']['kernel_name']}_cuda_kernel_forward",
                "grid": [-(-bounds.size // block_size(record)), 1, 1],
                "block": [block_size(record), 1, 1],
                "shared_bytes": record["metadata"]["shared_bytes"],
                "parameters": parameters,
            }
        )
    return run


def case_of(record: Record) -> Case:
    """This runs the record's source, so pass trusted records only."""
    metadata = record["metadata"]
    kernel = real_warp.find_kernel(real_warp.load(record["python_source"]), metadata["kernel_name"])
    return {
        "name": f"{record['id']} ({metadata['category']}, seed {metadata['seed']}, index {metadata['index']})",
        "ptx": record["ptx"],
        "runs": [run_of(record, kernel, example) for example in record["examples"]],
    }


def why_left_out(record: Record) -> str | None:
    if "ptx" not in record or "cuda_forward" not in record:
        sys.exit(f"record {record['id']} lacks ptx or cuda_forward: make the dataset with --emit cuda,ptx")
    if not record.get("examples"):
        return "no examples"
    if any(entry["name"].startswith("#") for example in record["examples"] for entry in example["inputs"]):
        return "a mesh, BVH, hash grid or volume"
    if is_cooperative(record) and block_size(record) < BLOCK_SIZE:
        return "tiles that its launch bounds rule out"
    return None


def generate(options: argparse.Namespace, folder: Path) -> Path:
    """Extends the batch until enough of its records can be packed."""
    batch = [options.kgen, "batch", "--checkpoint", folder, "--emit", "cuda,ptx", "--arch", options.arch]
    batch += ["--warp-version", real_warp.VERSION]
    made = usable = 0
    while usable < options.count:
        made += options.count - usable
        if subprocess.run([*batch, "-n", str(made)], stdout=subprocess.DEVNULL).returncode:
            sys.exit("kgen batch failed")
        usable = sum(not why_left_out(record) for record in read_records(folder))
    return folder


def cases(options: argparse.Namespace) -> Iterator[Case]:
    with tempfile.TemporaryDirectory() as scratch:
        packed, left_out = 0, Counter[str]()
        for record in read_records(options.dataset or generate(options, Path(scratch))):
            if cause := why_left_out(record):
                left_out[cause] += 1
                continue
            yield case_of(record)
            if (packed := packed + 1) == options.count:
                break
    for cause, count in left_out.items():
        print(f"records: left out {count} for {cause}")
    if packed == 0:
        sys.exit("no record can run on a GPU")
