"""The checks of tensor records in scripts/checks, run small."""

import os
import subprocess
import sys
from pathlib import Path

import gpu_program_cases
import gpu_tensor_cases
import kernelbench_operators
import pytest
from conftest import KGEN, ROOT
from dataset import read_records
from made_records import write_lines

TORCH_PYTHON = Path(os.environ.get("KGEN_TORCH_PYTHON", ROOT / ".venv/torch/bin/python"))
needs_torch = pytest.mark.skipif(not TORCH_PYTHON.exists(), reason="PyTorch is not installed: run scripts/setup-torch")


def check(python, name, *arguments, status=0):
    command = [python, ROOT / "scripts/checks" / name, *map(str, arguments)]
    result = subprocess.run(command, env=os.environ | {"KGEN": str(KGEN)}, capture_output=True, text=True)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout


@needs_torch
def test_pytorch_and_numpy_reproduce_the_examples_unless_altered(tensor_dataset, tmp_path):
    records = list(read_records(tensor_dataset))
    output = records[0]["examples"][-1]["outputs"][0]["values"]
    output[-1] = float(not output[-1])
    text = check(TORCH_PYTHON, "torch_oracle.py", write_lines(tmp_path / "records.jsonl", records), status=1)
    faults = [line for line in text.splitlines() if line.startswith("index ")]
    assert len(faults) == 1 + bool(records[0]["numpy_source"]), text
    assert f"reproduces {len(records) - 1} of {len(records)} records" in text


@needs_torch
@pytest.mark.parametrize("size, how", [(["--elements", 4096], []), ([], ["--shapes-only"])])
def test_kernelbench_problems_load_and_run(kgen, tensor_dataset, tmp_path, size, how):
    kgen("export", tensor_dataset, "--form", "kernelbench", *size, "-o", tmp_path)
    check(TORCH_PYTHON, "kernelbench_export.py", tensor_dataset, tmp_path, *how)


def test_fusing_lowers_the_estimate(tensor_dataset):
    assert "All 16 programs pass" in check(sys.executable, "tensor_fusion.py", tensor_dataset, "-n", 8)


def test_mutants_fail(tensor_dataset):
    options = ["-n", 8, "--per-record", 1, "--rounds", 2, "--at-least", 0.8]
    assert "of those that change it fail" in check(sys.executable, "tensor_mutants.py", tensor_dataset, *options)


def test_operators_are_read_from_layers_calls_and_symbols(tensor_dataset, tmp_path):
    source = """
class Model(nn.Module):
    def __init__(self):
        self.first = nn.ConvTranspose2d(1, 2, 3)
        self.second = nn.BatchNorm2d(2)
    def forward(self, x):
        return torch.fft.rfft(self.second(self.first(x)).view(x.size(0), 4).T * math.sqrt(2))
"""
    found = {"convtranspose2d", "batchnorm", "reshape", "transpose", "mul", "rfft"}
    assert kernelbench_operators.operators_in(source) == found
    (tmp_path / "list.txt").write_text("\ufeffplain mul add\r\n\r\nspectral mul rfft\r\n")
    text = check(sys.executable, "kernelbench_operators.py", tensor_dataset, tmp_path / "list.txt", status=1)
    assert "missing: rfft, in 1\n1 of 2 problems" in text


@pytest.mark.skipif(not gpu_program_cases.find_nvcc(), reason="nvcc (CUDA toolkit) is not installed")
def test_nvcc_compiles_a_case_for_the_bundle(tensor_dataset):
    record = next(read_records(tensor_dataset))
    program = gpu_tensor_cases.program_of(record)
    case = gpu_program_cases.case_of(program, gpu_program_cases.compile_library(program, "sm_75"))
    assert any(it["outputs"][-1]["values"] == case["expected"][-1]["values"] for it in record["examples"])
