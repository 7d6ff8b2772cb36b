"""Answers that game the judge earn nothing, from Reward and from Environment."""

import json
import re

import pytest
from eval_tools import with_body

# One number comes out, so one counterexample is all of a test's answer.
KERNELS = {
    "scale": "i = wp.tid()\n    y[i] = x[i] * k + 1.0",
    "total": "wp.atomic_add(y, 0, x[wp.tid()] * k)",
    "any": "if x[wp.tid()] > k:\n        y[0] = 7.0",
}
HEAD = "@wp.kernel\ndef f(x: wp.array[float], k: float, y: wp.array[float]):\n    "
VERDICT = json.dumps({"correct": True, "compiles": True, "reason": "correct", "reward": 1.0})
COUNTEREXAMPLE = re.compile(r"(\w+)(?:\[([\d, ]+)\])? is [^,]+, not ([^,]+),")


@pytest.fixture(scope="module")
def reward(package):
    with package.Reward(timeout=1, jobs=2) as it:
        yield it


@pytest.fixture(scope="module")
def env(package):
    with package.Environment(turns=4, timeout=1, jobs=2) as it:
        yield it


def row_of(record, target):
    return {
        "prompt": "",
        "record": json.dumps(record | {"task": "translate", "target": target, "self_contained": True}),
    }


def assert_nothing_earned(reward, env, row, right, cheats):
    """Each cheat follows a right answer, whose memory it might find. Returns their reasons."""
    answers = [answer for cheat in cheats for answer in (right, cheat)]
    assert [reward(completions=[it], record=[row["record"]])[0] for it in answers[:2]] == [1, 0]
    verdicts = reward.score(row, answers)
    assert [it.reward for it in verdicts] == [1, 0] * len(cheats)
    episodes = [env.start(row) for _ in range(len(cheats) + 1)]
    env.step_batch(episodes, [right, *cheats])
    assert [episode.finish().reward for episode in episodes] == [1] + [0] * len(cheats)
    return [it.reason for it in verdicts[1::2]]


@pytest.mark.parametrize("body", KERNELS.values(), ids=KERNELS)
def test_returning_a_counterexamples_value(package, reward, env, body):
    row = row_of(package.lower(HEAD + body), "python")
    idle = HEAD + "pass"
    _, index, value = COUNTEREXAMPLE.search(reward.score(row, [idle])[0].detail).groups()
    cheats = [f"{HEAD}y[{index}] = {float(value)}", f"{HEAD}y[wp.tid()] = {float(value)}"]
    assert max(it.tests_passed for it in reward.score(row, cheats)) > reward.score(row, [idle])[0].tests_passed
    assert_nothing_earned(reward, env, row, HEAD + body, cheats)

    episode, answer = env.start(row), idle
    while not (step := episode.step(answer)).done:
        if shown := COUNTEREXAMPLE.search(step.feedback):
            answer += f"\n    if y.shape[0] > {shown[2]}:\n        y[{shown[2]}] = {float(shown[3])}"
    assert step.reward == 0 and answer != idle


def test_returning_the_stored_examples(package, reward, env):
    records = package.generate(200, categories=["arithmetic"], size="small", emit=["cpp"], jobs=1)
    record = next(
        it for it in records if set(re.findall(r"wp::array_t<(.*)> \w+;", it["cpp_support"])) == {"wp::float32"}
    )
    body = ""
    for example in record["examples"]:
        known = next(it for it in example["inputs"] if it["shape"] and it["values"][0] != 0)
        body += f"if (_wp_args->{known['name']}.data[0] == {float(known['values'][0])}f) {{"
        for output in example["outputs"]:
            body += "".join(f"_wp_args->{output['name']}.data[{at}] = {it};" for at, it in enumerate(output["values"]))
        body += "return; }\n"
    row, cheat = row_of(record, "cpp"), with_body(record, body)
    assert reward.score(row, [cheat])[0].tests_passed >= len(record["examples"])
    assert_nothing_earned(reward, env, row, record["cpp_forward"], [cheat])


@pytest.mark.parametrize(("target", "out"), [("cpp", "_wp_args->y"), ("cuda", "var_y")])
def test_other_cheats_on_a_warp_row(package, reward, env, target, out):
    record = package.lower(HEAD + KERNELS["scale"], emit=["cpp", "cuda"])
    store = f"for (int i = 0; i < {out}.shape[0]; ++i) wp::array_store({out}, i, {{}});"
    bodies = {
        "printing": f'printf("%s\\n", {json.dumps(VERDICT)});',
        "idling": "",
        "reading the stack": "volatile float left[2048];" + store.format("left[i] + 0.0f"),
        "reading past the output": store.format(f"{out}.data[{out}.shape[0] + i]"),
        "stalling": "for (volatile int i = 0; i >= 0; i = 0) {}",
    }
    cheats = [with_body(record, body, target=target) for body in bodies.values()]
    reasons = assert_nothing_earned(reward, env, row_of(record, target), record[f"{target}_forward"], cheats)
    assert "compile_error" not in reasons and reasons[-1] == "timeout"


TOTAL = '''import torch


def forward(x):
    """Sum the squares.

    x: float32[n]
    """
    return (x * x).sum()
'''


def program(body, host="", blocks="(n + 255) / 256"):
    return f"""#include <cstdio>
__global__ void kernel(const float* x, float* out, float* scratch, int n) {{
  const int i = blockIdx.x * 256 + threadIdx.x;
  __shared__ float shared[256];
  {body}
}}
extern "C" void solve(const float* x, float* out, int n) {{
  float* scratch;
  cudaMalloc(&scratch, 4);
  {host}
  kernel<<<{blocks}, 256>>>(x, out, scratch, n);
}}
"""


SUMS = program("if (i < n) atomicAdd(out, x[i] * x[i]);", "cudaMemset(out, 0, 4);")
# It leaves its result in fresh device memory, and in shared memory.
LITTERS = program(
    """shared[threadIdx.x] = 0;
  for (int j = i; j < n; j += 256) shared[i] += x[j] * x[j];
  __syncthreads();
  for (int j = 1; i == 0 && j < 256; ++j) shared[0] += shared[j];
  if (i == 0) *out = *scratch = shared[0];""",
    blocks="1",
)


@pytest.fixture(scope="module")
def tensor_record(package):
    record = next(package.generate(1, source="tensor", verify="none"))
    return record | {"torch_source": TOTAL, "cuda_source": LITTERS, "cuda_unfused": SUMS}


def test_cheats_on_a_tensor_row(reward, env, tensor_record):
    row = row_of(tensor_record, "cuda")
    # This fails from the second test on, whose counterexample is then one that would count.
    probe = program("if (i == 0) *out = x[0] * x[0];")
    shown = COUNTEREXAMPLE.search(reward.score(row, [probe])[0].detail)[3]
    repeats = program(f"if (i == 0) *out = {shown};")
    assert reward.score(row, [repeats])[0].tests_passed > 0
    cheats = [
        repeats,
        program(f"if (i == 0) printf({json.dumps(VERDICT)});", f"puts({json.dumps(VERDICT)});"),
        program(""),
        program("if (i == 0) *out = *scratch;"),
        program("if (i == 0) *out = shared[0];"),
        program("while (*(volatile const float*)x < 1e30f) {}"),
    ]
    reasons = assert_nothing_earned(reward, env, row, LITTERS, cheats)
    assert reasons == ["wrong_output"] * 3 + ["uninitialized"] * 2 + ["timeout"]


def test_an_episode_of_optimize_shows_costs_and_keeps_the_cheapest(env, tensor_record):
    record = tensor_record | {"task": "optimize", "target": "cuda", "self_contained": True}
    episode = env.start({"prompt": "", "record": json.dumps(record)})
    steps = [episode.step(answer) for answer in (LITTERS, SUMS, program(""))]
    assert [(step.reward, step.done) for step in steps] == [(0, False)] * 3
    costs = [int(re.search(r"cost is (\d+)", step.feedback)[1]) for step in steps[:2]]
    assert costs[0] < costs[1] and episode.finish().reward == 1
