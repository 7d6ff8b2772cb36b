import json
import os
import pty
import resource
import shlex
import shutil
import signal
import subprocess
import sys
from collections import Counter

import pytest
from batch_tools import TEXT_ONLY, data_of, manifest_of, records_of, wait_until
from conftest import KGEN, ROOT
from dataset import read_records


def shape(value):
    """The keys and types of a value. A list stands for the shapes of its items."""
    if isinstance(value, dict):
        return tuple((key, shape(item)) for key, item in value.items())
    return "list" if isinstance(value, list) else type(value)


def test_default_records_are_compiled_run_and_alike(default_dataset):
    records = records_of(default_dataset)
    assert len(records) == manifest_of(default_dataset)["counts"]["records"] == 60
    assert list(records[0]) == [
        "id",
        "python_source",
        "specification",
        "cpp_forward",
        "cpp_support",
        "llvm_ir",
        "examples",
        "metadata",
    ]
    assert len({shape(record) for record in records}) == 1
    assert len({record["metadata"]["structure"] for record in records}) == 60
    for record in records:
        assert record["metadata"]["verified"] == "run"
        assert len(record["examples"]) == 2
        assert {type(v) for example in record["examples"] for a in example["inputs"] for v in a["values"]} == {float}


def test_each_module_passes_the_verifier_alone(default_dataset):
    for record in records_of(default_dataset)[:20]:
        subprocess.run(["opt-22", "-passes=verify", "-disable-output"], input=record["llvm_ir"], text=True, check=True)


def test_a_size_target_stops_at_the_first_record_past_it(kgen, tmp_path):
    result = kgen("batch", "--target-mb", 0.5, *TEXT_ONLY, "--checkpoint", tmp_path / "job", "-o", tmp_path / "out")
    size = sum(map(len, data_of(tmp_path / "out").values()))
    last = json.dumps(records_of(tmp_path / "out")[-1], separators=(",", ":"), ensure_ascii=False) + "\n"
    assert size - len(last.encode()) < 2**19 <= size
    assert sorted(os.listdir(tmp_path / "job")) == ["checkpoint.json", "structures.bin"]
    assert "100%" in result.stderr and "\r" not in result.stderr
    assert "0.5 MB" in result.stdout


def test_the_cards_command_remakes_the_dataset_and_so_does_its_manifest(kgen, tmp_path):
    options = ["-s", 5, "-c", "vector=2.5,math", "--size", "small", "--split", "8,1,1", "--format", "json"]
    kgen("batch", "--target-mb", 0.1, *TEXT_ONLY, *options, "--checkpoint", tmp_path / "first")
    command = shlex.split(
        (tmp_path / "first/README.md").read_text().split("This remakes the dataset:")[1].split("\n")[2]
    )
    kgen(*command[1:], cwd=tmp_path)
    kgen("batch", "--target-mb", 0.1, "--config", tmp_path / "first/manifest.json", "--checkpoint", tmp_path / "third")
    assert data_of(tmp_path / "first") == data_of(tmp_path / "dataset") == data_of(tmp_path / "third") != {}


def test_weights_set_the_mix(kgen, tmp_path):
    kgen("batch", "-n", 500, *TEXT_ONLY, "-c", "vector=4", "-c", "matrix", "--checkpoint", tmp_path)
    counts = Counter(record["metadata"]["category"] for record in records_of(tmp_path))
    assert counts == manifest_of(tmp_path)["counts"]["categories"]
    assert set(counts) == {"vector", "matrix"} and 360 < counts["vector"] < 440


def test_threads_kills_and_resumes_change_no_byte():
    script = ROOT / "scripts/kill_and_resume.py"
    result = subprocess.run([sys.executable, script, "--kills", "4", "--", "-n", "40"], capture_output=True, text=True)
    assert result.returncode == 0 and "identical" in result.stdout, result.stdout + result.stderr


def test_ctrl_c_leaves_a_valid_dataset_and_a_second_process_is_refused(kgen, tmp_path):
    arguments = ["batch", "-n", "1000000", "-j", "1", *TEXT_ONLY, "--checkpoint", tmp_path]
    with subprocess.Popen([KGEN, *arguments], stdout=subprocess.DEVNULL) as running:
        try:
            wait_until((tmp_path / "data/train-00000.jsonl").exists)
            assert f"in use by another kgen process (pid {running.pid})" in kgen(*arguments, status=1).stderr
        finally:
            running.send_signal(signal.SIGINT)
    assert running.returncode == 130
    assert manifest_of(tmp_path)["counts"]["records"] > 0
    assert "has not finished" in kgen("validate", tmp_path).stdout


def test_running_out_of_room_is_reported_and_resumes(kgen, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000))

    arguments = ["batch", "--target-mb", 1, *TEXT_ONLY, "--checkpoint"]
    failed = kgen(*arguments, tmp_path / "a", status=1, preexec_fn=limit)
    assert "train-00000.jsonl: File too large" in failed.stderr and "same command resumes" in failed.stderr
    kgen("validate", tmp_path / "a")
    kgen(*arguments, tmp_path / "a")
    kgen(*arguments, tmp_path / "b")
    assert data_of(tmp_path / "a") == data_of(tmp_path / "b")


def test_a_terminal_gets_a_bar(tmp_path):
    ours, theirs = pty.openpty()
    command = [KGEN, "batch", "-n", "20", *TEXT_ONLY, "--checkpoint", tmp_path]
    subprocess.run(command, stderr=theirs, check=True, env=os.environ | {"TERM": "xterm"})
    assert b"###] 100%" in os.read(ours, 65536)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "either --target-mb M or -n N"),
        (["-n", 1, "--target-mb", 1], "either --target-mb M or -n N"),
        (["-n", 0], "not a whole number from 1"),
        (["--target-mb", "nan"], "--target-mb"),
        (["-n", 1, "-c", "vectors"], "scalar_param"),
        (["-n", 1, "--emit", "wasm"], "not one of cpp, llvm"),
        (["-n", 1, "--emit", "ptx", "--arch", "sm_1"], "sm_80"),
        (["-n", 1, "--shard", "2/2"], "I from 0 to N-1"),
        (["-n", 1, "--config", "absent.json"], "absent.json"),
        (["-n", 1, "--colour"], "--colour"),
    ],
)
def test_bad_usage_fails_before_any_work(kgen, tmp_path, options, message):
    assert message in kgen("batch", *options, "--checkpoint", tmp_path / "new", status=2).stderr
    assert not (tmp_path / "new").exists()


def test_a_missing_tool_fails_before_any_work(kgen, tmp_path):
    environment = os.environ | {"KGEN_LIBDEVICE": str(tmp_path / "absent.bc")}
    failed = kgen("batch", "-n", 1, "--emit", "ptx", "--checkpoint", tmp_path / "new", status=1, env=environment)
    assert "KGEN_LIBDEVICE" in failed.stderr and not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    ("name", "writer"), [("format-1-jsonl", "0.0.1"), ("format-1-json", "0.0.1"), ("release-0.2", "0.2.0")]
)
def test_a_dataset_of_an_earlier_release_opens_and_resumes(kgen, tmp_path, name, writer):
    path = shutil.copytree(ROOT / "tests/fixtures" / name, tmp_path / name)
    before = records_of(path)
    kgen("validate", path, "--deep")
    kgen("batch", "-n", len(before) + 2, "--config", path / "manifest.json", "--checkpoint", path)
    kgen("validate", path)

    version = kgen("--version").stdout.split()[1]
    assert records_of(path)[:-2] == before
    assert [record["metadata"]["kgen_version"] for record in records_of(path)[-3:]] == [writer, version, version]
    assert manifest_of(path)["kgen_versions"] == [writer, version]
    assert not (path / "checkpoint.json.damaged").exists()


def test_each_field_of_an_earlier_release_is_read(kgen, tmp_path):
    path = ROOT / "tests/fixtures/release-0.2"
    kgen("export", path, "-o", tmp_path / "rows", "--with-record")
    read = [json.loads(row["record"]) for row in read_records(tmp_path / "rows")]
    task = {"task": "translate", "target": "cpp", "self_contained": False}
    assert read == [record | task for record in records_of(path)]


@pytest.mark.parametrize("layout", ["jsonl", "json"])
def test_hugging_face_loads_the_splits_that_have_records(kgen, tmp_path, layout):
    datasets = pytest.importorskip("datasets")
    options = ["--split", "2,0,1", "--format", layout, "--emit", "cpp,cuda", "--size", "small"]
    # The second round must not get the first one's rows from the library's cache.
    for count, streaming in [(12, False), (14, False), (14, True)]:
        kgen("batch", "-n", count, *options, "--checkpoint", tmp_path / "kernels")
        loaded = datasets.load_dataset(
            str(tmp_path / "kernels"), streaming=streaming, cache_dir=str(tmp_path / "cache")
        )
        assert set(loaded) == {"train", "test"}
        rows = [row for split in loaded.values() for row in split]
        assert sorted(rows, key=lambda row: row["metadata"]["index"]) == records_of(tmp_path / "kernels")
