"""Records as a batch writes them, judged by real Warp."""

import subprocess

import warp_calls
from batch_tools import records_of
from conftest import KGEN, ROOT
from warp_versions import VERSIONS


def test_warp_prints_the_same_cpu_and_cuda_text(kgen, warp, tmp_path):
    settings = ("--emit", "cpp,cuda", "--verify", "none", *warp.flags)
    kgen("batch", "-n", 150, "-s", 2024, *settings, "--checkpoint", tmp_path)
    records = records_of(tmp_path)
    assert len({record["metadata"]["category"] for record in records}) == 14
    assert warp.call(warp_calls.text_faults, records) == []


def test_warp_reproduces_the_examples(kgen, warp, tmp_path):
    kgen("batch", "-n", 12, *warp.flags, "--checkpoint", tmp_path)
    assert warp.call(warp_calls.run_faults, records_of(tmp_path)) == []


def test_the_version_comparison_finds_differences_only_where_there_are_some(warps):
    def compare(*flags):
        script = [warps[VERSIONS[-1]].python, ROOT / "scripts/checks/version_diff.py", "--kgen", KGEN]
        return subprocess.run([*script, "-n", "20", "--no-probes", *flags], capture_output=True, text=True)

    same, older = compare(), compare("--dialect", VERSIONS[0])
    assert (same.returncode, older.returncode) == (0, 1), same.stdout + same.stderr
    assert "kernels: +else\n" in older.stdout and "+template <bool wp_linear_contiguous>" in older.stdout
