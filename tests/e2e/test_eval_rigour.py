"""The judge's tests try all that a prompt allows, and nothing that it does not."""

import ast
import os
import re
import subprocess
import sys

import pytest
from conftest import KGEN, ROOT
from dataset import read_records
from eval_answers import FIELDS
from eval_tools import scorer, with_body

CASES = sorted((ROOT / "tests/cases/answers").glob("*.py"))


@pytest.fixture(scope="module")
def kernels(kgen, tmp_path_factory):
    """The record of each kernel, by its file's stem and its name."""
    folder = tmp_path_factory.mktemp("answers") / "dataset"
    kgen("extract", CASES[0].parent, "-o", folder, "--emit", "cpp,cuda", "--verify", "none")
    found = {path.stem: {} for path in CASES}
    for record in read_records(folder):
        stem = record["metadata"]["file"].removesuffix(".py").rpartition("/")[2]
        found[stem][record["metadata"]["kernel_name"]] = record
    for path in CASES:
        assert found[path.stem].keys() == set(re.findall(r"def (\w+)", path.read_text()))
    return found


@pytest.fixture
def score(kgen, tmp_path):
    def run(target, answers):
        records = list({record["id"]: record for record, _ in answers}.values())
        return scorer(kgen, tmp_path)(answers, "--target", target, against=records)

    return run


def as_answer(record, target):
    return record[FIELDS[target]].replace(record["metadata"]["kernel_name"], "reference")


def depends_on_the_launch(record, reference, target):
    """C++ for the CPU has a block of one thread built in. CUDA must take the blocks that the reference takes."""
    if target == "cpp":
        return "wp.tile(" in record["python_source"] and record["metadata"]["kernel_name"].startswith("wrong")
    return target == "cuda" and "wp.tile(" in record["python_source"] and "wp.tile" not in reference["python_source"]


@pytest.mark.parametrize("target", ["python", "cpp", "cuda"])
def test_each_answer_gets_the_verdict_in_its_name(kernels, score, target):
    names, answers = [], []
    for stem, records in kernels.items():
        for name, record in records.items():
            if not depends_on_the_launch(record, records["reference"], target):
                names.append(f"{stem}.{name}")
                answers.append((records["reference"], as_answer(record, target)))
    _, verdicts, _ = score(target, answers)
    misjudged = {
        name: (verdict["reason"], verdict["detail"])
        for name, verdict in zip(names, verdicts, strict=True)
        if not verdict["compiles"] or verdict["correct"] is not (".wrong" not in name)
    }
    assert not misjudged


def test_cuda_must_mind_blocks_strides_and_its_signature(kernels, score):
    record = kernels["long_launch"]["reference"]
    guarded = "size_t i = {}; if (i < dim.size) {};"
    index, update = "blockIdx.x * blockDim.x + threadIdx.x", "wp::index(var_y, i) = var_gain * wp::index(var_x, i)"
    bodies = {
        guarded.format(index, update): "correct",
        guarded.format("threadIdx.x", update): "wrong_output",
        guarded.format(index, update.replace("wp::index(var_x, i)", "var_x.data[i]")): "wrong_output",
        guarded.format(index, update).replace("dim.size", "var_y.shape[0]"): None,
        guarded.format(index, update).replace(
            "dim.size", "(dim.size < 256 ? dim.size : dim.size / 256 * 256)"
        ): "wrong_output",
    }
    head = 'extern "C" __global__ void reference_cuda_kernel_forward'
    signatures = {
        f"{head}(const float* x, float gain, float* y, int n) {{}}": "wrong_signature",
        f"{head}(wp::launch_bounds_t<1> dim, wp::array_t<float> x, float gain) {{}}": "wrong_signature",
        f"{head}(wp::launch_bounds_t<1>, wp::array_t<int>, float, wp::array_t<float>) {{}}": "wrong_signature",
        record["cuda_forward"].replace("wp::float32 var_gain", "const float var_gain"): "correct",
    }
    cases = {with_body(record, body, target="cuda"): reason for body, reason in bodies.items()} | signatures
    _, verdicts, _ = score("cuda", [(record, text) for text in cases])
    for verdict, reason in zip(verdicts, cases.values(), strict=True):
        assert verdict["correct"] is (reason == "correct"), verdict
        assert reason in (None, verdict["reason"]), verdict
    assert "a view" in verdicts[2]["detail"]
    assert "wp::array_t<wp::float32> var_x" in verdicts[5]["detail"]


def test_a_swap_of_floats_in_cuda_must_be_tried_again(kernels, score):
    record = kernels["block_reduction"]["right_without_tiles"]
    start = "size_t i = blockIdx.x * blockDim.x + threadIdx.x; if (i >= dim.size) return;"
    start += "int* at = (int*)var_total.data; int old = *at, seen;"
    swap = "seen = old; old = atomicCAS(at, seen, __float_as_int(__int_as_float(seen) + wp::index(var_x, i)));"
    bodies = [f"{start} do {{ {swap} }} while (old != seen);", start + swap]
    _, verdicts, _ = score("cuda", [(record, with_body(record, body, target="cuda")) for body in bodies])
    assert [verdict["correct"] for verdict in verdicts] == [True, False], verdicts


def test_an_answer_that_cannot_be_run_stays_in_the_denominator(kernels, score):
    record = kernels["long_launch"]["reference"]
    code = record["cpp_forward"]
    beyond = with_body(record, "std::vector<float> all(4);", "#include <vector>\n")
    answers = [code, "#include <nowhere.h>\n" + code, beyond, None]
    report, verdicts, _ = score("cpp", [(record, text) for text in answers])
    assert [verdict["reason"] for verdict in verdicts] == ["correct", "compile_error", "unsupported", "empty"]
    assert [verdict["reward"] for verdict in verdicts] == [1, 0, 0, 0]
    assert (report["correct"], report["compiles"], report["unjudged"]) == (0.25, 0.25, 0)


def test_a_counterexample_is_small_and_true(kernels, score):
    records = kernels["long_launch"]
    record = records["reference"]
    answers = [
        record["python_source"].replace("gain * x", "gain + x"),
        as_answer(records["wrong_first_block_only"], "python"),
    ]
    _, (near, far), _ = score("python", [(record, text) for text in answers])

    number = r"(-?[\d.e+-]+)"
    pattern = rf"y\[0\] is {number}, not {number}, for dim \(1\); x = \[{number}\]; gain = {number}; y = \[\S+\]$"
    got, wanted, x, gain = map(float, re.search(pattern, near["detail"]).groups())
    assert (got, wanted) == pytest.approx((gain + x, gain * x), rel=1e-5)

    pattern = rf"y\[256\] is \S+, not {number}, for dim \((\d+)\); x .*with x\[256\] = {number}; gain = {number}; y "
    wanted, threads, x, gain = map(ast.literal_eval, re.search(pattern, far["detail"]).groups())
    assert wanted == pytest.approx(gain * x, rel=1e-5)
    assert threads > 1024 and threads % 256 != 0
    assert len(far["detail"]) < 300


@pytest.mark.parametrize("target", ["cpp", "cuda"])
def test_planted_mistakes_fail(kgen, tmp_path, target):
    kgen("batch", "-n", 6, "-s", 8003, "--emit", "cpp,cuda", "--checkpoint", tmp_path / "dataset")
    command = [sys.executable, ROOT / "scripts/checks/eval_mistakes.py", tmp_path / "dataset", "--target", target]
    environment = os.environ | {"KGEN": str(KGEN), "PYTHONPATH": str(ROOT / "python")}
    result = subprocess.run([*command, "--at-least", "0.9"], capture_output=True, text=True, env=environment)
    assert result.returncode == 0, result.stdout + result.stderr
