import json
import os

import pytest
from batch_tools import records_of


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def test_a_sound_dataset_passes_deep(kgen, default_dataset):
    assert kgen("validate", default_dataset, "--deep").stdout.endswith(": 60 records, no faults\n")


def test_faults_name_file_line_and_field(kgen, default_dataset, tmp_path):
    records = records_of(default_dataset)[:4]
    records[1]["metadata"]["index"] = "one"
    del records[2]["cpp_support"]
    records[3]["examples"][1]["dim"] = [0]
    path = write_lines(tmp_path / "some.jsonl", records)
    path.write_text(path.read_text() + '{"id": "12')
    report = kgen("validate", path, status=1).stdout
    for fault in (":2: metadata.index: ", ":3: cpp_support: ", ":4: examples[1].dim[0]: ", ":5: not valid JSON"):
        assert f"{path}{fault}" in report
    assert f"{path}:1:" not in report
    assert len(kgen("validate", path, "--max-faults", 1, status=1).stdout.splitlines()) == 3


def test_only_deep_sees_a_well_formed_lie(kgen, default_dataset, tmp_path):
    records = records_of(default_dataset)[:5]
    records[0]["cpp_forward"] = records[0]["cpp_forward"].replace("var_0", "var_O")
    records[1]["llvm_ir"] = records[2]["llvm_ir"]
    values = records[2]["examples"][1]["outputs"][0]["values"]
    values[0] = float(values[0] == 0)
    records[3]["metadata"]["features"] = ["invented"]
    records[4]["metadata"]["target"] = "sm_1"
    path = write_lines(tmp_path / "some.jsonl", records)
    kgen("validate", path)
    faults = kgen("validate", path, "--deep", status=1).stdout.splitlines()[:-1]
    assert [fault.removeprefix(f"{path}:").split(": ")[:2] for fault in faults] == [
        ["1", "cpp_forward"],
        ["2", "llvm_ir"],  # It is not the source's,
        ["2", "llvm_ir"],  # and does not give the examples.
        ["3", "examples"],
        ["4", "metadata.features"],
        ["5", "metadata.target"],
    ]


def test_reads_the_older_flat_folder(kgen, default_dataset, tmp_path):
    for number, record in enumerate(records_of(default_dataset)[:3]):
        metadata = {key: record["metadata"][key] for key in ("kernel_name", "category", "device")}
        pair = {"python_source": record["python_source"], "cpp_forward": record["cpp_forward"], "metadata": metadata}
        (tmp_path / f"pair_{number}.json").write_text(json.dumps(pair, indent=2), encoding="utf-8-sig", newline="\r\n")
    assert "3 records, no faults" in kgen("validate", tmp_path, "--deep").stdout

    del pair["metadata"]["device"]
    (tmp_path / "pair_2.json").write_text(json.dumps(pair))
    assert "pair_2.json:1: metadata: Missing required property 'device'" in kgen("validate", tmp_path, status=1).stdout


def test_without_a_gpu_the_cuda_check_says_so_and_fails(kgen, default_dataset):
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    failed = kgen("validate", default_dataset, "--deep", "--device", "cuda", status=1, env=environment)
    assert "no usable NVIDIA GPU" in failed.stderr


@pytest.mark.parametrize("content", [b"", b"[" * 100_000, b"\xff\xfe{\0}\0", b"[1, 2]", b'{"python_source": 1}'])
def test_what_is_not_a_record_is_a_fault(kgen, tmp_path, content):
    (tmp_path / "odd.json").write_bytes(content)
    assert "odd.json" in kgen("validate", tmp_path, status=1).stdout.splitlines()[0]
