"""`validate --device cuda` and `eval --target ptx`, against the mock driver."""

import pytest
from dataset import read_records
from eval_tools import scorer
from made_records import write_lines
from mock_gpu import affine_records, mock_environment, with_examples

GRID = """
import warp as wp

@wp.kernel
def first_point(grid: wp.uint64, out: wp.array[int]):
    out[wp.tid()] = wp.hash_grid_point_id(grid, wp.tid()) + 5
"""
GRID_INPUTS = [
    {"name": "grid#", "shape": [], "values": [1.0]},
    {"name": "out", "shape": [1], "values": [0.0]},
    {"name": "#1.hash_grid.points", "shape": [1], "values": [0.5, 0.5, 0.5]},
    {"name": "#1.hash_grid.cell_width", "shape": [], "values": [1.0]},
    {"name": "#1.hash_grid.dims", "shape": [], "values": [2.0, 2.0, 2.0]},
]


@pytest.fixture(scope="module")
def records(kgen, tmp_path_factory):
    folder = tmp_path_factory.mktemp("gpu")
    (folder / "grid.py").write_text(GRID)
    kgen("extract", folder / "grid.py", "-o", folder / "grid", "--emit", "cpp,cuda,ptx")
    (grid,) = read_records(folder / "grid")
    example = {"dim": [1], "inputs": GRID_INPUTS, "outputs": [{"name": "out", "shape": [1], "values": [5.0]}]}
    return affine_records(kgen, folder) | {"grid": with_examples(grid, example)}


@pytest.fixture
def validate(kgen, records, tmp_path):
    def run(names, orders="", status=0):
        path = write_lines(tmp_path / "records.jsonl", [records[name] for name in names])
        environment = mock_environment(tmp_path, orders)
        result = kgen("validate", path, "--deep", "--device", "cuda", status=status, env=environment)
        return result.stdout + result.stderr

    return run


def test_a_record_with_a_grid_is_counted_as_skipped(validate):
    output = validate(["plain", "grid"])
    assert "ran 1 record." in output and "skipped 1 record: kgen builds no mesh" in output
    assert "2 records, no faults" in output


def test_a_block_is_within_the_launch_bounds(validate):
    assert "ran 1 record." in validate(["bounded"])


def test_a_fault_on_the_gpu_is_the_records(validate):
    assert ":1: ptx: on the GPU: out_of_bounds" in validate(["plain"], "// faults", status=1)


@pytest.mark.parametrize("orders", ["// cuMemAlloc_v2 gives 2", "// cuModuleLoadDataEx gives 222"])
def test_a_full_gpu_or_an_old_driver_fails_the_command_but_no_record(validate, orders):
    output = validate(["plain", "bounded"], orders, status=1)
    assert "skipped 2 records" in output and "2 records, no faults" in output and "no fault of theirs" in output


@pytest.fixture
def verdicts(kgen, records, tmp_path):
    def run(name, endings, orders=""):
        answers = [(records[name], records[name]["ptx"] + ending) for ending in endings]
        environment = mock_environment(tmp_path, orders)
        _, found, _ = scorer(kgen, tmp_path)(answers, "--target", "ptx", against=[records[name]], env=environment)
        return [(verdict["correct"], verdict["reason"]) for verdict in found]

    return run


def test_an_answer_is_wrong_for_its_own_faults_and_unjudged_for_the_machines(verdicts):
    expected = {
        "": (True, "correct"),
        "// other": (True, "correct"),
        "// faults": (False, "out_of_bounds"),
        "// overruns": (False, "out_of_bounds"),
        "// cuMemAlloc_v2 gives 2": (None, "gpu_unavailable"),
        "// cuCtxSynchronize gives 214": (None, "gpu_unavailable"),
        "// cuModuleLoadDataEx gives 222": (False, "gpu_unsuitable"),
    }
    assert verdicts("bounded", expected) == list(expected.values())


def test_a_gpu_that_fills_up_while_the_reference_runs_does_not_thin_out_the_tests(verdicts):
    assert verdicts("plain", [""], "// cuMemAlloc_v2 gives 2 after 3") == [(None, "gpu_unavailable")]


def test_an_answer_for_a_grid_is_unjudged_with_the_cause(verdicts):
    assert verdicts("grid", [""]) == [(None, "unsupported")]
