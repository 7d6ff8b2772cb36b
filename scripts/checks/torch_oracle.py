#!/usr/bin/env python3
"""Check that real PyTorch and NumPy reproduce the examples of tensor records. Run it with a Python that has both.

Arguments get the types that `solve` declares. They must have the types, shapes and values that the docstring promises,
and results must have the types and shapes that `solve` and the prompt declare.
"""

import argparse
import ast
import itertools
import os
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from dataset import Record, read_records
from tensor_records import Declared, declared_in, forward_of, parameters_of, prompted_outputs, tolerance_of, values_of

RECORDS_AT_ONCE = 1000


def undeclared(declared: dict[str, Declared], arrays: dict[str, Any], sizes: dict[str, Any]) -> Iterator[str]:
    if list(declared) != list(arrays):
        yield f"it declares {list(declared)}, and solve takes {list(arrays)}"
        return
    for name, array in arrays.items():
        wanted = declared[name]
        if (array.dtype.name, array.shape) != (wanted.type, wanted.shape(sizes)):
            yield f"{name} is {array.dtype}{list(array.shape)}, not {wanted.type}[{wanted.extents}]"
        elif not wanted.keeps_promise(array, sizes):
            yield f"{name} is not{wanted.promise[1:]}"


def results_of(source: str, values: dict[str, Any], with_torch: bool) -> list[Any]:
    module: dict[str, Any] = {}
    exec(source, module)
    given = {it.arg: values[it.arg] for it in forward_of(source).args.args}
    copies = {name: it.copy() for name, it in given.items() if isinstance(it, np.ndarray)}
    arguments = given | {name: torch.from_numpy(it) if with_torch else it for name, it in copies.items()}
    returned = module["forward"](*arguments.values())
    if changed := [name for name, it in copies.items() if not np.array_equal(it, given[name])]:
        raise ValueError(f"it changes {changed}")
    results = returned if isinstance(returned, tuple) else (returned,)
    return [it.numpy() if with_torch else np.asarray(it) for it in results]


def differences(record: Record, results: list[Any], expected: dict[str, Any]) -> Iterator[str]:
    for got, (name, wanted) in zip(results, expected.items(), strict=True):
        tolerance = tolerance_of(record, wanted.dtype.name)
        if (got.dtype, got.shape) != (wanted.dtype, wanted.shape):
            yield f"{name} is {got.dtype}{list(got.shape)}, not {wanted.dtype}{list(wanted.shape)}"
        elif not (close := np.isclose(got, wanted, tolerance, tolerance) if tolerance else got == wanted).all():
            at = int(np.argmin(close))
            yield f"{name} has {got.flat[at]} at {at}, not {wanted.flat[at]}"


def problems_of(record: Record, outputs: dict[str, Declared], field: str) -> Iterator[str]:
    parameters = parameters_of(record["cuda_source"])
    if parameters != parameters_of(record["cuda_unfused"]):
        yield "the two CUDA programs take other parameters"
    if not record.get("examples"):
        yield "it has no examples"
    for example in record.get("examples", []):
        values = values_of(example, parameters)
        sizes = {it.name: values[it.name] for it in parameters if not it.is_array}
        inputs = {it.name: values[it.name] for it in parameters if it.is_array and not it.is_output}
        expected = {it["name"]: values[it["name"]] for it in example["outputs"]}
        yield from undeclared(declared_in(ast.get_docstring(forward_of(record[field])) or ""), inputs, sizes)
        yield from undeclared(outputs, expected, sizes)
        yield from differences(record, results_of(record[field], values, field == "torch_source"), expected)


def first_problem(record: Record, outputs: dict[str, Declared], field: str) -> str | None:
    try:
        return next(problems_of(record, outputs, field), None)
    except Exception as error:
        return f"{type(error).__name__}: {error}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("-n", type=int, help="check only the first records")
    parser.add_argument("--kgen", type=Path, default=os.environ.get("KGEN", Path(__file__).parents[2] / "build/kgen"))
    args = parser.parse_args()
    torch.set_num_threads(1)
    checked, passed = Counter[str](), Counter[str]()
    stream = itertools.islice(read_records(args.dataset), args.n)
    while records := list(itertools.islice(stream, RECORDS_AT_ONCE)):
        outputs = prompted_outputs(args.kgen, records)
        for record, field in itertools.product(records, ("torch_source", "numpy_source")):
            if not record[field]:
                continue
            problem = first_problem(record, outputs.get(record["id"], {}), field)
            checked[field] += 1
            passed[field] += problem is None
            if problem:
                print(f"index {record['metadata']['index']}, {record['metadata']['kernel_name']}: {field}: {problem}")
    for field, library in (("torch_source", torch), ("numpy_source", np)):
        print(f"{library.__name__} {library.__version__} reproduces {passed[field]} of {checked[field]} records")
    return int(not checked or passed != checked)


if __name__ == "__main__":
    sys.exit(main())
