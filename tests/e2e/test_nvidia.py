"""The NVIDIA fields. Tests that need NVIDIA's tools are skipped without the CUDA toolkit."""

import gzip
import json
import os
import re
import subprocess

import nvidia_tools
import pytest
from conftest import ROOT
from dataset import read_records
from made_records import write_lines

needs_ptxas = pytest.mark.skipif(not nvidia_tools.find_ptxas(), reason="ptxas (CUDA toolkit) is not installed")
needs_linker = pytest.mark.skipif(
    not (nvidia_tools.load_library("nvrtc") and nvidia_tools.load_library("nvJitLink")),
    reason="NVRTC and nvJitLink (CUDA toolkit) are not installed",
)
SETTINGS = ("--emit", "cuda,nvvm,ptx", "--verify", "compile")


@pytest.fixture(scope="module")
def datasets(kgen, warp, tmp_path_factory):
    made = {}
    for name, count, categories in [
        ("mixed", 11, ()),
        ("atomic", 6, ("-c", "atomic")),
        ("tiles", 6, ("-c", "cooperative")),
    ]:
        folder = tmp_path_factory.mktemp(name)
        kgen("batch", "-n", count, "-j", 1, "--checkpoint", folder, *categories, *SETTINGS, *warp.flags)
        made[name] = list(read_records(folder))
        assert len(made[name]) == count
    return made


@pytest.fixture(scope="module")
def records(datasets):
    return [record for dataset in datasets.values() for record in dataset]


def test_nvvm_ir_passes_the_verifier_and_holds_one_kernel(records):
    for record in records:
        subprocess.run(["opt-22", "-passes=verify", "-disable-output"], input=record["nvvm_ir"], text=True, check=True)
        assert record["nvvm_ir"].count(" ptx_kernel ") == 1
        assert f"ptx_kernel void @{nvidia_tools.entry_name(record)}(" in record["nvvm_ir"]


def test_atomic_and_cooperative_kernels_have_their_instructions(datasets):
    for record in datasets["atomic"] + datasets["tiles"]:
        assert nvidia_tools.instruction_problem(record, "sm_80") is None
        assert nvidia_tools.instruction_problem(record | {"ptx": "ld.global; st.global;"}, "sm_80")


def test_a_kernel_compiled_alone_has_the_same_code(kgen, warp, datasets):
    for record in datasets["tiles"][-2:]:
        index = record["metadata"]["index"]
        alone = kgen("sample", "--json", "--index", index, "-c", "cooperative", *SETTINGS, *warp.flags)
        assert json.loads(alone.stdout) == record


@needs_ptxas
def test_ptxas_assembles_every_record(records):
    assert [nvidia_tools.assembly_problem(record, "sm_80") for record in records] == [None] * len(records)
    assert nvidia_tools.assembly_problem(records[0] | {"ptx": records[0]["ptx"].replace("ret;", "nope;")}, "sm_80")


@needs_ptxas
def test_another_architecture_assembles(kgen):
    record = json.loads(kgen("sample", "--json", "--arch", "sm_90", *SETTINGS).stdout)
    assert ".target sm_90\n" in record["ptx"]
    assert nvidia_tools.assembly_problem(record, "sm_90") is None


@needs_ptxas
@pytest.mark.skipif(not nvidia_tools.load_library("nvvm"), reason="libNVVM (CUDA toolkit) is not installed")
@pytest.mark.parametrize("categories", [(), ("-c", "cooperative,atomic")])
def test_libnvvm_accepts_the_ir_from_sm_100(kgen, tmp_path, categories):
    kgen("batch", "-n", 8, "--arch", "sm_100", "--emit", "nvvm", *categories, "--checkpoint", tmp_path)
    records = list(read_records(tmp_path))
    assert [nvidia_tools.libnvvm_problem(record, "sm_100") for record in records] == [None] * 8
    assert nvidia_tools.libnvvm_problem(records[0] | {"nvvm_ir": records[0]["nvvm_ir"].replace("ret ", "")}, "sm_100")


@pytest.mark.skipif(not nvidia_tools.load_library("nvvm"), reason="libNVVM (CUDA toolkit) is not installed")
@pytest.mark.parametrize("real", ["float32", "float64"])
def test_libnvvm_accepts_what_llvm_turns_into_intrinsics(kgen, tmp_path, real):
    total = " + ".join(f"wp.{name}(x[0])" for name in ("rint", "round", "trunc", "floor", "ceil"))
    in_range = f"v < wp.{real}(0.5) and v > wp.{real}(-0.5)"  # becomes llvm.fabs
    (tmp_path / "k.py").write_text(
        f"import warp as wp\n@wp.kernel\ndef k(x: wp.array[wp.{real}]):\n    x[1] = {total}\n"
        f"    v = x[2]\n    if {in_range}:\n        x[3] = v\n"
    )
    kgen("extract", tmp_path / "k.py", "--arch", "sm_100", "--emit", "nvvm", "-o", tmp_path / "out")
    assert [nvidia_tools.libnvvm_problem(record, "sm_100") for record in read_records(tmp_path / "out")] == [None]


def test_cooperative_kernels_reproduce_their_examples_from_their_gpu_ir(kgen, warp, tmp_path):
    kgen("batch", "-n", 16, "-c", "cooperative", "--emit", "nvvm", *warp.flags, "--checkpoint", tmp_path)
    rejects = list(read_records(tmp_path / "rejects.jsonl")) if (tmp_path / "rejects.jsonl").exists() else []
    for rejected in (it for it in rejects if "gpu" in it["reason"]):
        assert warp.version == "1.17.0" and "_solve_inplace" in rejected["python_source"], rejected["detail"]
    kgen("validate", tmp_path, "--deep")


@pytest.mark.parametrize("field", ["nvvm_ir", "ptx"])
def test_deep_validation_names_the_unguarded_code_of_the_first_release(kgen, tmp_path, field):
    """In the second record, all 256 threads add the block's sum."""
    other = {"nvvm_ir": "ptx", "ptx": "nvvm_ir"}[field]
    with gzip.open(ROOT / "tests/fixtures/unguarded-0.1.0.jsonl.gz") as lines:
        records = [{key: value for key, value in json.loads(line).items() if key != other} for line in lines]
    path = write_lines(tmp_path / "records.jsonl", records)
    result = kgen("validate", path, "--deep", status=1)
    assert re.findall(rf"^{path}:(\d+): (\w+)", result.stdout + result.stderr, re.MULTILINE) == [("2", field)]


@needs_linker
@pytest.mark.parametrize("category", ["math", "cooperative"])
def test_lto_ir_links_and_is_the_same_each_time(kgen, tmp_path, category):
    settings = ("--emit", "lto", "--verify", "compile", "-c", category)
    kgen("batch", "-n", 2, "-j", 1, "--checkpoint", tmp_path, *settings)
    first, second = sorted(read_records(tmp_path), key=lambda record: record["metadata"]["index"])
    assert nvidia_tools.link_problem(first, "sm_80") is None
    assert nvidia_tools.link_problem(first | {"lto_ir": second["lto_ir"][:400]}, "sm_80")
    assert json.loads(kgen("sample", "--json", "--index", second["metadata"]["index"], *settings).stdout) == second


@pytest.mark.parametrize(
    ("settings", "variable", "status", "message"),
    [
        (("--emit", "ptx", "--arch", "sm_81"), None, 2, "sm_80, sm_86"),
        (("--emit", "ptx"), "KGEN_LIBDEVICE", 1, "KGEN_LIBDEVICE"),
        (("--emit", "lto"), "KGEN_NVRTC", 1, "Install the CUDA toolkit"),
    ],
)
def test_a_target_that_cannot_work_fails_before_any_work(kgen, tmp_path, settings, variable, status, message):
    environment = dict(os.environ) | ({variable: str(tmp_path / "absent")} if variable else {})
    result = kgen("batch", "-n", 1, "--checkpoint", tmp_path / "out", *settings, status=status, env=environment)
    assert message in result.stderr
    assert not (tmp_path / "out").exists()
