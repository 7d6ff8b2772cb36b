"""The mlir and amdgcn targets, judged by LLVM's own tools."""

import itertools
import json
import math
import os
import re
import shutil
from pathlib import Path

import mlir_tools
import pytest
from batch_tools import manifest_of, records_of
from made_records import write_lines

DOCS = Path(__file__).resolve().parents[2] / "docs" / "mlir-and-amd.md"


@pytest.fixture(scope="module", autouse=True)
def needs_mlir(kgen):
    if not re.search(r"--emit amdgcn +yes", kgen("toolchain").stdout):
        pytest.skip("kgen was built without MLIR, or ROCm's device libraries are missing")
    if not (shutil.which("mlir-opt-22") or shutil.which("mlir-opt")):
        pytest.skip("mlir-opt is missing")


@pytest.fixture(scope="module")
def dataset(kgen, tmp_path_factory):
    path = tmp_path_factory.mktemp("mlir") / "dataset"
    kgen("batch", "-n", 44, "--seed", 7, "--emit", "cpp,mlir", "--checkpoint", path)
    return path


def test_every_kernel_lowers_to_nvvm_and_rocdl(dataset):
    records = records_of(dataset)
    assert not any(reason.startswith("mlir_") for reason in manifest_of(dataset)["rejects"])
    assert mlir_tools.check_coverage(dataset)
    assert mlir_tools.lowering_problems(records) == [None] * 44


def test_the_lowering_check_finds_a_bad_module(dataset):
    good, bad = records_of(dataset)[:2]
    bad["mlir"] = bad["mlir"].replace("gpu.return", "%odd = tensor.empty() : tensor<2xf32>\n    return")
    assert [bool(problem) for problem in mlir_tools.lowering_problems([good, bad])] == [False, True]


def test_the_docs_give_the_passes_that_are_checked():
    text = DOCS.read_text()
    for passes in [*mlir_tools.COMMON_PASSES.split(","), *mlir_tools.TARGET_PASSES.values()]:
        assert passes in text


def test_no_value_is_dead(dataset):
    for record in records_of(dataset):
        for function in re.split(r"\n  (?:func|gpu)\.func ", record["mlir"])[1:]:
            for name, operation in re.findall(r"^ *(%\S+) = (\S+)", function, re.MULTILINE):
                uses = len(re.findall(re.escape(name) + r"(?![\w.-])", function))
                # These run for their effects, and have a result whether or not it is wanted.
                has_effect = "atomic" in operation or operation in ("func.call", "scf.while")
                assert uses > 1 or has_effect, (name, record["mlir"])


def test_deep_validation_runs_the_mlir(kgen, dataset, tmp_path):
    kgen("validate", "--deep", dataset)
    record = records_of(dataset)[0]
    record["mlir"] = record["mlir"].replace("arith.cmpi slt, %", "arith.cmpi sgt, %")
    path = tmp_path / "idle.jsonl"
    path.write_text(json.dumps(record) + "\n")
    result = kgen("validate", "--deep", path, status=1)
    assert "mlir: wrong_output" in result.stdout + result.stderr


QUOTIENTS = """import warp as wp

@wp.kernel
def quotients(a: wp.array[int], b: wp.array[int], out: wp.array2d[int]):
    i = wp.tid()
    out[i, 0] = a[i] // b[i]
    out[i, 1] = int(wp.int8(a[i]) // wp.int8(b[i]))
    out[i, 2] = int(wp.int64(a[i]) // wp.int64(-4))
    out[i, 3] = a[i] // 4
    for k in range(-7, -6):
        out[i, 4] = k // 2
"""


@pytest.mark.parametrize(("version", "rounded"), [("1.17.0", math.trunc), ("1.19.0", math.floor)])
def test_integer_quotients_round_as_that_version_of_warp_does(kgen, tmp_path, version, rounded):
    (tmp_path / "k.py").write_text(QUOTIENTS)
    kgen("extract", tmp_path / "k.py", "-o", tmp_path / "out", "--emit", "cpp,mlir", "--warp-version", version)
    (record,) = records_of(tmp_path / "out")
    pairs = list(itertools.product([-8, -7, -1, 0, 1, 7, 8], [-4, -3, 3, 4]))
    expected = [rounded(exact) for a, b in pairs for exact in (a / b, a / b, a / -4, a / 4, -7 / 2)]
    inputs = [{"name": name, "shape": [len(pairs)], "values": [p[at] for p in pairs]} for at, name in enumerate("ab")]
    out = {"name": "out", "shape": [len(pairs), 5], "values": expected}
    inputs.append(out | {"values": [99] * len(expected)})
    record["examples"] = [{"dim": [len(pairs)], "inputs": inputs, "outputs": [out]}]
    record["metadata"]["verified"] = "run"
    kgen("validate", "--deep", write_lines(tmp_path / "records.jsonl", [record]))


@pytest.mark.parametrize("arch", ["gfx90a", "gfx942", "gfx1100"])
def test_amd_assembly_links_and_is_atomic(kgen, tmp_path, arch):
    settings = ["-c", "atomic,math", "--emit", "cpp,amdgcn", "--arch", arch, "--verify", "none"]
    kgen("batch", "-n", 8, *settings, "--checkpoint", tmp_path / "dataset")
    records = records_of(tmp_path / "dataset")
    assert manifest_of(tmp_path / "dataset")["rejects"] == {}
    assert [mlir_tools.link_problem(record) for record in records] == [None] * 8
    assert {mlir_tools.atomic_problem(record) for record in filter(mlir_tools.has_atomics, records)} == {None}
    records[0]["amdgcn"] = "s_mov_b32 s0, missing@rel32@lo\n" + records[0]["amdgcn"]
    assert "missing" in mlir_tools.link_problem(records[0])


def test_one_run_serves_both_vendors(kgen):
    record = json.loads(kgen("sample", "--json", "--emit", "ptx,amdgcn", "--arch", "sm_90,gfx942").stdout)
    assert ".target sm_90" in record["ptx"]
    assert "amdgcn-amd-amdhsa--gfx942" in record["amdgcn"]


def test_cooperative_kernels_are_refused_by_name(kgen, tmp_path):
    settings = ["-c", "cooperative,vector", "--emit", "mlir", "--verify", "none"]
    kgen("batch", "-n", 10, *settings, "--checkpoint", tmp_path / "dataset")
    assert "mlir_tiles" in manifest_of(tmp_path / "dataset")["rejects"]


def test_what_cannot_work_fails_before_any_work(kgen, tmp_path):
    batch = ["batch", "-n", 1, "--emit", "amdgcn", "--checkpoint", tmp_path / "dataset"]
    assert "gfx90a, gfx942, gfx1100" in kgen(*batch, "--arch", "gfx803", status=2).stderr
    without_library = os.environ | {"KGEN_ROCM_DEVICE_LIBS": str(tmp_path)}
    assert "rocm-device-libs" in kgen(*batch, status=1, env=without_library).stderr
    assert not (tmp_path / "dataset").exists()
