"""For tests against tests/run/mock_cuda/driver.cpp, which plays one kernel whatever the PTX says, and takes orders."""

import os

import pytest
from conftest import ROOT
from dataset import read_records

AFFINE = """
import warp as wp

@wp.struct
class Affine:
    offset: wp.int8
    scale: wp.float64

@wp.kernel({options})
def {name}(x: wp.array[float], f: Affine, y: wp.array[float]):
    i = wp.tid()
    y[i] += float(wp.float64(x[i]) * f.scale + wp.float64(f.offset))
"""


def mock_environment(folder, orders=""):
    """The orders hold for all code, until the file `orders` in the folder is changed."""
    driver = ROOT / "build/tests/mock_cuda"
    if not (driver / "libcuda.so.1").exists():
        pytest.skip("the mock driver is not built")
    (folder / "orders").write_text(orders)
    variables = {"LD_LIBRARY_PATH": driver, "CUDA_VISIBLE_DEVICES": 0, "CUDA_MOCK_ORDERS": folder / "orders"}
    return os.environ | {name: str(value) for name, value in variables.items()}


def affine_example(count):
    def entry(name, *values):
        return {"name": name, "shape": [] if "." in name else [count], "values": list(map(float, values))}

    inputs = [entry("x", *range(count)), entry("f.offset", -2), entry("f.scale", 0.5), entry("y", *[1] * count)]
    return {"dim": [count], "inputs": inputs, "outputs": [entry("y", *(i / 2 - 1 for i in range(count)))]}


def with_examples(record, *examples):
    return record | {"examples": list(examples), "metadata": record["metadata"] | {"verified": "run"}}


def affine_records(kgen, folder):
    """By name: `plain`, and `bounded`, whose blocks may have 64 threads."""
    (folder / "source").mkdir()
    for name, options in {"plain": "", "bounded": "launch_bounds=64"}.items():
        (folder / "source" / f"{name}.py").write_text(AFFINE.format(name=name, options=options))
    kgen("extract", folder / "source", "-o", folder / "dataset", "--emit", "cpp,cuda,ptx")
    examples = affine_example(3), affine_example(130)
    return {it["metadata"]["kernel_name"]: with_examples(it, *examples) for it in read_records(folder / "dataset")}
