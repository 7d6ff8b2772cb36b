"""`kgen capture` on each way of launching, and on a full disk. The programs check that they ran as they would alone."""

import json
import os
import re
import resource
import sys
from pathlib import Path

import pytest
from dataset import read_records

PROGRAMS = Path(__file__).parent / "programs"
FILL = """import resource
import warp as wp

@wp.kernel(module="unique", enable_backward=False)
def fill(x: wp.array[float]):
    x[wp.tid()] = float(wp.tid()) + 0.123

wp.launch(fill, 1, [wp.zeros(1)], device="cpu")
resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, resource.RLIM_INFINITY))
wp.launch(fill, 5000, [wp.zeros(5000)], device="cpu")
print("finished")
"""


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    return os.environ | {"WARP_CACHE_PATH": str(tmp_path_factory.mktemp("cache")), "CUDA_VISIBLE_DEVICES": ""}


@pytest.fixture
def capture(kgen, environment, tmp_path):
    """Gives each kernel's examples, as their dim and last output, and the summary."""

    def run(python, program, *arguments):
        command = ["-o", "out", "--emit", "cpp", "--", python, PROGRAMS / program, *arguments]
        result = kgen("capture", *command, cwd=tmp_path, env=environment)
        examples = {record["metadata"]["kernel_name"]: record["examples"] for record in read_records(tmp_path / "out")}
        return {
            name: [(example["dim"], example["outputs"][-1]["values"]) for example in some]
            for name, some in examples.items()
        }, result.stderr

    return run


WAYS = {
    "launch_on_tape": {"taped": [([1], [4])]},
    "launch_with_garbage_about": {"beside_garbage": [([1], [6])]},
    "launch_on_guarded_pages": {"read_if": [], "ignore": [([1], [2])], "add_rows": [([1], [7])]},
    "launch_on_foreign_array": {"converted": [([1], [2])]},
    "launch_with_override": {"overridden": [([1], [7])]},
    "launch_as_for_jax": {"called_back": [([1], [5])]},
    "launch_in_graph": {"in_graph": [([1], [21])]},
    "launch_in_blocks": {"sum_tiles": [([2], [36])], "sum_by_lanes": [([2], [36])]},
    "launch_deterministically": {"count_whole": [([2], [2])]},
}


def test_each_way_of_launching_on_the_cpu(capture, warp):
    has_overrides = warp.version not in ("1.17.0", "1.19.0")
    ways = [way for way in WAYS if has_overrides or way != "launch_with_override"]
    examples, summary = capture(warp.python, "launch_ways.py", *ways)
    assert examples == {name: expected for way in ways for name, expected in WAYS[way].items()}, summary
    assert "Records without examples: unreadable_array 1\n" in summary
    assert re.search(r"refused count_up: .*\[needs_deterministic\]", summary)


def test_each_way_of_launching_on_a_mock_gpu(capture, warp):
    examples, summary = capture(warp.python, "mock_gpu.py")
    assert examples == {
        "first": [([2], [11, 12])],
        "second": [([2], [22, 24])],
        "in_graph": [],
        "sum_tiles": [([2], [10])],
        "in_passes": [([2], [3])],
    }
    assert "Records without examples: in_cuda_graph 1\n" in summary
    assert re.search(r"refused by_lane: .* block of 64, .*\[needs_block_width\]", summary)
    assert re.search(r"refused compact: .*\[needs_deterministic\]", summary)


def test_a_kernel_that_jax_calls(capture, warp):
    pytest.importorskip("jax")
    assert capture(warp.python, "from_jax.py")[0] == {"triple": [([2], [3, 6])]}


@pytest.mark.parametrize("full_for", ["program", "kgen"])
def test_a_full_disk_fails_and_keeps_the_raw_capture(kgen, environment, tmp_path, full_for):
    """A limit on the size of files stands for the disk."""
    unlimited = "import resource\nresource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)\n"
    limit = 1000 if full_for == "program" else "resource.RLIM_INFINITY"
    (tmp_path / "main.py").write_text(unlimited + FILL.format(limit=limit))
    (tmp_path / "temporary").mkdir()
    flags = {"cwd": tmp_path, "env": environment | {"TMPDIR": str(tmp_path / "temporary")}}

    def limit_kgen():
        if full_for == "kgen":
            resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, resource.RLIM_INFINITY))

    command = ["-o", "out", "--emit", "cpp", "--", sys.executable, "main.py"]
    result = kgen("capture", *command, status=1, preexec_fn=limit_kgen, **flags)
    assert result.stdout.endswith("finished\n") and "File too large" in result.stderr
    assert not json.loads((tmp_path / "out/manifest.json").read_text())["complete"]

    [raw] = re.findall(r"`--keep (.*?)`", result.stderr)
    kgen("capture", "-o", "out", "--emit", "cpp", "--keep", raw, "--", "true", **flags)
    [record] = read_records(tmp_path / "out")
    assert [example["dim"] for example in record["examples"]] == ([[1]] if full_for == "program" else [[1], [5000]])
