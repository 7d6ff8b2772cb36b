"""`--source tensor` through the commands that make and read datasets."""

import copy
import json
import re
import shutil
import subprocess

import nvidia_tools
import pytest
from dataset import read_records
from made_records import write_lines
from test_loading import check_loading, stored_rows

TEXT = ["--source", "tensor", "--verify", "none"]


def data_of(folder):
    return {file.name: file.read_bytes() for file in (folder / "data").iterdir()}


def test_a_record_has_its_own_fields_and_none_of_warps(kgen, tensor_dataset):
    for record in read_records(tensor_dataset):
        fields = ["id", "torch_source", "numpy_source", "cuda_source", "cuda_unfused", "examples", "metadata"]
        assert list(record) == fields
        assert not {"warp_version", "block_size", "file"} & set(record["metadata"])
        assert all(list(example) == ["inputs", "outputs"] for example in record["examples"])
    assert "arp" not in (tensor_dataset / "manifest.json").read_text() + (tensor_dataset / "README.md").read_text()
    check_loading(tensor_dataset, stored_rows(tensor_dataset))
    assert "no faults" in kgen("validate", tensor_dataset).stdout


def test_wide_integers_booleans_and_halves_survive_loading_and_reading(kgen, tensor_dataset, tmp_path):
    record = next(read_records(tensor_dataset))
    values = [2.0**53 - 1, -(2.0**40) - 1, 0.0, 1.0, 2.0**-24, 65504.0, 0.333251953125]
    record["examples"][0]["inputs"].append({"name": "kinds", "shape": [7], "values": values})
    shutil.copytree(tensor_dataset, tmp_path / "copy")
    for file in (tmp_path / "copy/data").iterdir():
        write_lines(file, [record])
    check_loading(tmp_path / "copy", stored_rows(tmp_path / "copy"))
    kgen("export", write_lines(tmp_path / "one.jsonl", [record]), "--with-record", "-o", tmp_path / "rows")
    assert json.loads(next(read_records(tmp_path / "rows"))["record"])["examples"] == record["examples"]


def test_threads_extending_and_shards_give_the_same_records(kgen, tmp_path):
    kgen("batch", *TEXT, "-n", 40, "-j", 1, "--checkpoint", tmp_path / "whole")
    for count in (13, 40):
        kgen("batch", *TEXT, "-n", count, "-j", 2, "--checkpoint", tmp_path / "grown")
    assert data_of(tmp_path / "grown") == data_of(tmp_path / "whole")
    for part in "01":
        kgen("batch", *TEXT, "-n", 30, "--shard", f"{part}/2", "--checkpoint", tmp_path / part)
    kgen("merge", tmp_path / "0", tmp_path / "1", "-o", tmp_path / "merged")
    whole = {record["id"]: record for record in read_records(tmp_path / "whole")}
    merged = list(read_records(tmp_path / "merged"))
    assert len(merged) > 25 and all(record == whole[record["id"]] for record in merged)
    kgen("merge", tmp_path / "merged", tmp_path / "whole", "-o", tmp_path / "joined")
    assert "40 records, no faults" in kgen("validate", tmp_path / "joined").stdout
    line = kgen("sample", "--config", tmp_path / "whole/manifest.json", "-i", merged[3]["metadata"]["index"], "--json")
    assert json.loads(line.stdout) == merged[3]
    assert "--source tensor (not warp)" in kgen("batch", "-n", 50, "--checkpoint", tmp_path / "whole", status=2).stderr


def test_categories_follow_their_weights(kgen, tmp_path):
    kgen("batch", *TEXT, "-n", 60, "-c", "matmul=4,loss,scan=0", "--checkpoint", tmp_path)
    counts = json.loads(kgen("stats", tmp_path, "--json").stdout)["categories"]
    assert set(counts) == {"matmul", "loss"} and counts["matmul"]["records"] > 2 * counts["loss"]["records"]


@pytest.mark.parametrize(
    "flags, message",
    [
        (["--backward"], "--backward does not apply to --source tensor"),
        (["--warp-version", "1.17.0"], "--warp-version does not apply"),
        (["--features", "atomic=2"], "--features does not apply"),
        (["--emit", "cpp,llvm"], "has no cpp: choose from cuda,nvvm,ptx"),
        (["-c", "atomic"], "has no 'atomic': choose from elementwise"),
        (["--emit", "ptx", "--arch", "sm_75"], "need sm_80 or later"),
    ],
)
def test_a_flag_that_does_not_apply_writes_nothing(kgen, tmp_path, flags, message):
    assert message in kgen("batch", *flags, *TEXT, "-n", 1, "--checkpoint", tmp_path / "new", status=2).stderr
    assert not (tmp_path / "new").exists()


def test_it_needs_no_warp(kgen, tmp_path):
    result = kgen("sample", "--source", "tensor", "-o", tmp_path, env={"KGEN_WARP_DIR": "/nowhere"})
    assert not result.stderr
    names = {"record.json", "kernel.py", "kernel_numpy.py", "fused.cu", "unfused.cu", "examples.txt"}
    assert {file.name for file in tmp_path.iterdir()} == names


def test_deep_validation_finds_each_altered_field(kgen, tensor_dataset, tmp_path):
    records = copy.deepcopy(list(read_records(tensor_dataset))[:4])
    records[1]["examples"][0]["outputs"][0]["values"][0] += 1
    records[2]["cuda_unfused"] = re.sub(r"\w+<<<.*", ";", records[2]["cuda_unfused"])
    records[3]["numpy_source"] += "# more\n"
    path = write_lines(tmp_path / "altered.jsonl", records)
    kgen("validate", path)
    faults = set(re.findall(r"jsonl:(\d): (\w+)", kgen("validate", path, "--deep", status=1).stdout))
    assert faults == {("2", "examples"), ("3", "cuda_unfused"), ("3", "torch_source"), ("4", "numpy_source")}


def test_stats_name_the_fields_and_compare_with_no_warp_kernels(kgen, tensor_dataset, default_dataset, tmp_path):
    text = kgen("stats", tensor_dataset, "--html", tmp_path / "page.html").stdout
    assert "torch_source" in text and "cuda_unfused" in text and "Variety" not in text and "python_source" not in text
    mixed = write_lines(tmp_path / "mixed.jsonl", [next(read_records(it)) for it in (tensor_dataset, default_dataset)])
    assert "mixed.jsonl:2: is of the source warp" in kgen("stats", mixed, status=1).stderr
    assert (
        "--source warp (not tensor)"
        in kgen("merge", tensor_dataset, default_dataset, "-o", tmp_path / "m", status=1).stderr
    )


@pytest.mark.parametrize("arch, level", [("sm_80", "O2"), ("sm_90", "O0")])
def test_device_code_has_the_kernels_and_assembles(kgen, tmp_path, arch, level):
    kgen("batch", *TEXT, "-n", 4, "--emit", "nvvm,ptx", "--arch", arch, "--opt", level, "--checkpoint", tmp_path / "d")
    kgen("validate", tmp_path / "d", "--deep")
    records = list(read_records(tmp_path / "d"))
    for record in records:
        kernels = record["cuda_source"].count("__global__")
        assert record["nvvm_ir"].count("ptx_kernel") >= kernels and record["ptx"].count(".entry") >= kernels > 0
        assert f".target {arch}" in record["ptx"] and ".extern .func" not in record["ptx"]
    if not (ptxas := nvidia_tools.find_ptxas()):
        pytest.skip("ptxas (CUDA toolkit) is not installed")
    for record in records:
        (tmp_path / "kernel.ptx").write_text(record["ptx"])
        subprocess.run([ptxas, f"-arch={arch}", "kernel.ptx"], cwd=tmp_path, check=True)
