"""`kgen capture` on programs of our own, run under real Warp."""

import json
import os
import sys
from pathlib import Path

import pytest
import warp_calls
from dataset import read_records
from warp_versions import VERSIONS

PROGRAMS = Path(__file__).parent / "programs"
LAUNCH = """import os, subprocess, sys
import warp as wp

@wp.kernel
def {name}(x: wp.array[float]):
    x[wp.tid()] = 2.0

wp.launch({name}, 2, [wp.zeros(2)], device="cpu")
"""


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    cache = tmp_path_factory.mktemp("cache")
    return os.environ | {"PYTHONPATH": str(PROGRAMS), "WARP_CACHE_PATH": str(cache), "CUDA_VISIBLE_DEVICES": ""}


@pytest.fixture(scope="module")
def toy(kgen, warp, environment, tmp_path_factory):
    output = tmp_path_factory.mktemp("toy") / "dataset"
    result = kgen("capture", "-o", output, "--", warp.python, "-m", "toy.main", env=environment)
    return output, result


def named(dataset, name):
    return [record for record in read_records(dataset) if record["metadata"]["kernel_name"] == name]


def outputs(record):
    return [example["outputs"][0]["values"] for example in record["examples"]]


def test_each_launched_kernel_is_a_record_that_warp_agrees_with(kgen, toy, warp):
    output, result = toy
    records = list(read_records(output))
    names = sorted(record["metadata"]["kernel_name"] for record in records)
    assert names == ["chain", "clash", "classify", "copy_next", "fill_huge", "scale", "scale", "step", "step"]
    assert "done [1. 1.]" in result.stdout
    assert {record["metadata"]["warp_version"] for record in records} == {warp.version}
    assert warp.call(warp_calls.text_faults, records) == []
    assert warp.call(warp_calls.run_faults, [record for record in records if record["examples"]]) == []
    kgen("validate", "--deep", output)


def test_closures_and_generics_keep_their_values(toy):
    output, _ = toy
    assert outputs(named(output, "chain")[0]) == [[((1 + 1) * 3 + 10) * 5]]
    assert [[0.5 * 4 * 4]] in map(outputs, named(output, "step"))
    assert sorted(map(outputs, named(output, "scale"))) == [[[0.5, 2.0]], [[18, 32]]]


def test_examples_are_small_and_reach_each_branch(toy):
    output, _ = toy
    assert outputs(named(output, "classify")[0]) == [[6 * 3 + 15], [-1] * 5]
    [huge] = named(output, "fill_huge")
    assert (huge["examples"], huge["metadata"]["verified"]) == ([], "compile")


def test_objects_are_inputs(kgen, warps, environment, tmp_path):
    warp = warps[VERSIONS[-1]]
    kgen("capture", "-o", tmp_path, "--", warp.python, "-m", "toy.queries", env=environment)
    records = {record["metadata"]["kernel_name"]: record for record in read_records(tmp_path)}
    del records["copy_dense_volume_to_nano_vdb_f"]  # Warp's own, which fills the volume.
    expected = {"height_over": [[2.0]], "count_near": [[2]], "count_boxes": [[1]], "sample_between": [[4.0]]}
    expected["last_voxel"] = [[2 * 512 - (512 + 1)]]
    assert {name: outputs(record) for name, record in records.items()} == expected
    assert warp.call(warp_calls.run_faults, list(records.values())) == []


def test_a_subprocess_is_watched_and_a_crash_loses_nothing(kgen, environment, tmp_path):
    (tmp_path / "child.py").write_text(LAUNCH.format(name="in_child"))
    ending = "subprocess.run([sys.executable, 'child.py'])\nprint('last words', flush=True)\nos.abort()\n"
    (tmp_path / "main.py").write_text(LAUNCH.format(name="in_parent") + ending)
    result = kgen("capture", "-o", "out", "--", sys.executable, "main.py", cwd=tmp_path, env=environment, status=134)
    assert result.stdout.endswith("last words\n")
    assert [record["metadata"]["kernel_name"] for record in read_records(tmp_path / "out")] == ["in_child", "in_parent"]


def test_a_source_that_is_not_the_live_kernel_is_refused(kgen, environment, tmp_path):
    (tmp_path / "main.py").write_text(LAUNCH.format(name="fill"))
    flags = {"cwd": tmp_path, "env": environment}
    kgen("capture", "-o", "first", "--keep", "raw", "--", sys.executable, "main.py", **flags)
    [description] = tmp_path.glob("raw/*/kernel.json")
    live = json.loads(description.read_text())
    description.write_text(json.dumps(live | {"sources": [live["sources"][0].replace("2.0", "3.0")]}))
    result = kgen("capture", "-o", "second", "--keep", "raw", "--", "true", status=1, **flags)
    assert "[differs_from_warp]" in result.stderr


def test_a_program_without_launches_is_an_error(kgen, tmp_path):
    assert "saw no kernel launched" in kgen("capture", "-o", tmp_path / "out", "--", "true", status=1).stderr
