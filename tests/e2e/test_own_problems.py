"""kgen.Problem: rows made of a user's own prompt, reference and inputs."""

import importlib.util
import json
import pickle
import re

import numpy as np
import pytest

KERNEL = """import warp as wp

@wp.kernel
def lengths(p: wp.array[wp.vec3], gain: float, y: wp.array[float]):
    i = wp.tid()
    y[i] = wp.length(p[i]) * wp.sqrt(gain)
"""

PROGRAM = """#include <cuda_runtime.h>
__global__ void shift(const float* x, float* y, float by, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = x[i] + by;
}
extern "C" void solve(const float* x, float* y, float by, int n) { shift<<<(n + 63) / 64, 64>>>(x, y, by, n); }
"""


def points(rng):
    n = rng.integers(1, 300)
    return {"dim": n, "p": rng.normal(size=(n, 3)), "gain": rng.uniform(1, 4), "y": np.zeros(n)}


def values(rng):
    return {"x": rng.normal(size=rng.integers(1, 200)).astype(np.float32), "by": rng.uniform(1, 2)}


def buffers(rng):
    given = values(rng)
    return given | {"n": len(given["x"]), "y": np.zeros_like(given["x"])}


@pytest.fixture(scope="module")
def judge(package):
    with package.Reward() as reward:
        yield reward


@pytest.fixture(scope="module")
def kernel_row(package):
    return package.Problem("Scale each point's length by the root of a gain of at least 1.", KERNEL, points, cases=12)


@pytest.fixture(scope="module")
def function_row(package):
    return package.Problem("Add a number to each value.", lambda x, by: x.astype(float) + by, values, cases=12)


def reasons(judge, row, answers):
    return [it.reason for it in judge.score(row, answers)]


def test_a_kernel_is_tested_on_the_inputs_that_the_user_draws(judge, kernel_row):
    assert "def lengths(p: wp.array[wp.vec3], gain: float, y: wp.array[float])" in kernel_row["prompt"]
    assert "dim=[y.shape[0]]" in kernel_row["prompt"] and "sqrt" not in kernel_row["prompt"]
    only_from_one = KERNEL.replace("wp.sqrt(gain)", "wp.pow(wp.max(gain, 1.0), 0.5)")
    answers = [kernel_row["completion"], only_from_one, KERNEL.replace("wp.sqrt", ""), KERNEL.replace("y[i]", "y[0]")]
    assert reasons(judge, kernel_row, answers) == ["correct", "correct", "wrong_output", "wrong_output"]


def test_a_decorated_kernel_can_be_asked_for_in_cuda(package, judge, tmp_path):
    (tmp_path / "own.py").write_text(KERNEL + KERNEL.replace("lengths", "other").replace("wp.sqrt", ""))
    spec = importlib.util.spec_from_file_location("own", tmp_path / "own.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    row = package.Problem("Scale the lengths.", module.lengths, points, target="cuda", cases=6, chat=True)
    assert "lengths_cuda_kernel_forward" in row["prompt"][0]["content"]
    wrong = row["completion"][0]["content"].replace("wp::sqrt", "wp::abs")
    assert reasons(judge, row, [row["completion"], wrong]) == ["correct", "wrong_output"]


def test_a_function_gives_a_signature_with_its_outputs_and_sizes(judge, function_row):
    assert 'extern "C" void solve(const float* x, float* out, float by, int x_size);' in function_row["prompt"]
    assert "`out` has the shape (x_size) and starts with arbitrary contents" in function_row["prompt"]
    on_host = re.sub(
        r"shift<<<.*;",
        "float h[200]; cudaMemcpy(h, x, 4 * n, cudaMemcpyDeviceToHost); for (int i = 0; i < n; i++) h[i] += by;"
        "cudaMemcpy(y, h, 4 * n, cudaMemcpyHostToDevice);",
        PROGRAM,
    )
    answers = {
        f"Here it is:\n```cuda\n{PROGRAM}```": "correct",
        PROGRAM.replace("x[i] + by", "(x[i] * 3 + by * 3) / 3"): "correct",
        PROGRAM.replace("x[i] + by", "x[i] + by * 1.01f"): "wrong_output",
        PROGRAM.replace("y[i] =", "y[i] +="): "wrong_output",
        PROGRAM.replace("(n + 63) / 64", "1"): "wrong_output",
        PROGRAM.replace("i < n", "i <= n"): "out_of_bounds",
        on_host: "computes_on_host",
    }
    assert reasons(judge, function_row, list(answers)) == list(answers.values())


def test_a_function_may_work_in_place_and_integers_are_exact(package, judge):
    def flip(k):
        k ^= 1

    row = package.Problem(
        "Flip.", flip, lambda rng: {"k": rng.integers(2**62, 2**63, size=5, dtype=np.uint64)}, cases=6
    )
    assert "solve(unsigned long long* k);" in row["prompt"] and "`k` has the shape (5)." in row["prompt"]
    right = "typedef unsigned long long U;\n__global__ void f(U* k) { k[threadIdx.x] ^= 1; }\n"
    right += 'extern "C" void solve(U* k) { f<<<1, 5>>>(k); }\n'
    assert reasons(judge, row, [right, right.replace("^= 1", "^= 2")]) == ["correct", "wrong_output"]


def test_rows_are_plain_and_mix_with_others(package, judge, kgen, kernel_row, function_row, tmp_path):
    other = next(iter(package.problems(difficulty="easy")))
    rows = [kernel_row, function_row, package.Problem("Add a number.", PROGRAM, buffers, cases=6), other]
    assert all(row.keys() == other.keys() for row in rows) and pickle.loads(pickle.dumps(rows)) == rows
    assert "solve(const float* x, float* y, float by, int n);" in rows[2]["prompt"]
    answers = [KERNEL, PROGRAM, PROGRAM, other["completion"]]
    assert judge(completions=answers + [""] * 4, record=[row["record"] for row in rows] * 2) == [1] * 4 + [0] * 4

    (tmp_path / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    lines = [{"id": row["id"], "completion": answer} for row, answer in zip(rows, answers, strict=True)]
    (tmp_path / "answers.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    report = json.loads(kgen("eval", tmp_path / "rows.jsonl", tmp_path / "answers.jsonl", "--json").stdout)
    assert (report["records"], report["correct"]) == (4, 1)


def test_what_feedback_shows_earns_nothing(package, judge):
    row = package.Problem("Triple it.", lambda k: np.int32(3 * k), lambda rng: {"k": rng.integers(1000)}, cases=6)

    def table(known):
        lookups = "".join(f"if (k == {key}) *out = {value}; " for key, value in known.items())
        kernel = f"__global__ void f(int* out, int k) {{ {lookups}}}\n"
        return kernel + 'extern "C" void solve(int* out, int k) { f<<<1, 1>>>(out, k); }\n'

    def shown(text):
        return {key: value for value, key in re.findall(r"not (\d+), for k = (\d+)", text)}

    with package.Environment(turns=4) as environment:
        environment.reset(row)
        known = {}
        while not (step := environment.step(table(known))).done:
            known |= shown(step.feedback)
    assert len(known) == 2 and step.reward == 0 and "fails a hidden test" in step.feedback
    by_seed = [judge.score(row, [table(known)], seed=seed)[0] for seed in (0, 1)]
    assert [it.tests_passed for it in by_seed] == [0, 0] and shown(by_seed[0].detail) != shown(by_seed[1].detail)
    assert judge.score(row, [table(shown(by_seed[0].detail))])[0].reward == 0


@pytest.mark.parametrize(
    ("reference", "inputs", "message"),
    [
        (5, values, "reference must be"),
        ("x = 1", values, "neither a @wp.kernel nor"),
        (KERNEL, {}, "inputs must be a function"),
        (KERNEL, lambda rng: [1], "a dict of the arguments"),
        (KERNEL, lambda rng: points(np.random.default_rng(0)), "only 1 different cases"),
        (KERNEL, lambda rng: points(rng) | {"gain": "x"}, "the input gain must be"),
        (KERNEL, values, "the launch's `dim`"),
        (KERNEL, lambda rng: values(rng) | {"dim": 1}, "case 1 does not suit the kernel: the input 'p' is missing"),
        (KERNEL, lambda rng: points(rng) | {"dim": 400}, r"case 1 \(out_of_bounds\)"),
        (KERNEL.replace("y[i]", "y[0]"), points, r"\(race\)"),
        (KERNEL.replace("p[i]", "q[i]"), points, "line 6: `q` is not defined"),
        (PROGRAM, values, r"solve takes \['x', 'y', 'by', 'n'\]"),
        (PROGRAM, lambda rng: buffers(rng) | {"y": np.zeros(200)}, r"`float\* y`, but inputs gave float64"),
        (PROGRAM.replace("+ by", "+ bye"), buffers, "does not compile.*bye"),
        (lambda x, by: 1 / 0, values, "fails on case 1: ZeroDivisionError"),
        (lambda x, by: None, values, "changes no array"),
        (lambda x, by: np.ones_like(x), values, "gives one result"),
        (lambda x, by: x + np.random.random(), values, "called again"),
        (lambda x, by: x if by > 1.5 else (x, x), values, "in case 1, but"),
    ],
    ids=lambda value: re.sub(r"\W+", "_", value)[:20] if isinstance(value, str) else "",
)
def test_a_bad_reference_or_input_is_an_error_that_says_why(package, reference, inputs, message):
    with pytest.raises((package.UsageError, package.Refused), match=message):
        package.Problem("Solve it.", reference, inputs, cases=9)
