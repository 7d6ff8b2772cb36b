"""Prompts, verdicts and rewards for tensor records."""

import itertools
import json
import re

import pytest
from dataset import read_records
from eval_tools import scorer
from made_records import write_lines

TORCH = '''import torch


def forward(x, gain):
    """Scale, and drop what is negative.

    x: float32[n]
    gain: float
    """
    return torch.relu(x * gain)
'''
HEAD = 'extern "C" void solve(const float* x, float* out, float gain, int n)'
INDEX = "  const int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
KERNEL = "__global__ void both(const float* x, float* out, float gain, int n) {\n" + INDEX
KERNEL += "  if (i < n) out[i] = fmaxf(x[i] * gain, 0.0f);\n}\n"
SOLVE = HEAD + " {\n  both<<<(n + 255) / 256, 256>>>(x, out, gain, n);\n}\n"
FUSED = KERNEL + SOLVE
STEP = (
    "__global__ void {}(const float* x, float* out, float gain, int n) {{\n" + INDEX + "  if (i < n) out[i] = {};\n}}\n"
)
UNFUSED = STEP.format("scale", "x[i] * gain") + STEP.format("relu", "fmaxf(out[i], 0.0f)") + HEAD
UNFUSED += " {\n" + "".join(f"  {it}<<<(n + 255) / 256, 256>>>(x, out, gain, n);\n" for it in ("scale", "relu")) + "}\n"
WRONG = FUSED.replace("0.0f", "-1.0f")
MAIN = '#include <fstream>\nint main() {\n  std::ifstream in("x");\n  solve(0, 0, 1, 0);\n  not_defined();\n}\n'


def fence(code, language="cuda"):
    return f"```{language}\n{code.rstrip()}\n```\n"


@pytest.fixture(scope="module")
def record(tensor_dataset):
    texts = {"torch_source": TORCH, "numpy_source": "", "cuda_source": FUSED, "cuda_unfused": UNFUSED}
    return next(read_records(tensor_dataset)) | texts


@pytest.fixture
def verdicts(kgen, tmp_path, record):
    def run(texts, *options):
        _, found, warnings = scorer(kgen, tmp_path)([(record, text) for text in texts], *options, against=[record])
        assert "examples" not in warnings
        return found

    return run


def test_the_program_is_found_in_any_wrapping(verdicts):
    tiled = SOLVE.replace("255", "BLOCK - 1").replace("256", "BLOCK")
    answers = {
        "bare, with a BOM and CRLF": "\ufeff" + FUSED.replace("\n", "\r\n"),
        "after a draft": f"<think>{fence(WRONG)}</think>Here:\n{fence(FUSED)}Call `solve(x, out, gain, n)`.<|im_end|>",
        "in sentences": f"Here is the program.\n\n{FUSED}\nIt needs one launch.",
        "mended": f"{fence(WRONG)}No, rather:\n{fence(FUSED)}",
        "with main": fence(FUSED + MAIN),
        "before a harness": f"{fence(FUSED)}Test it:\n{fence(HEAD + ';' + MAIN)}{fence('nvcc a.cu', 'bash')}",
        "before an outline": f"{fence(FUSED)}In short:\n{fence(HEAD + ' { ... }')}",
        "in parts": f"{fence('#define BLOCK 128')}{fence(KERNEL)}Note:\n{fence(INDEX)}{fence(tiled)}",
        "host first": f"{fence(SOLVE)}with\n{fence(KERNEL)}",
        "with a new solve": f"{fence(KERNEL + SOLVE.replace('255', '0'))}That misses the end:\n{fence(SOLVE)}",
        "with C++ linkage and a result": FUSED.replace('extern "C" void', "int").replace(
            "gain, n);", "gain, n);\nreturn 0;"
        ),
    }
    found = dict(zip(answers, verdicts(answers.values()), strict=True))
    assert {name: it["detail"] for name, it in found.items() if not it["correct"]} == {}
    assert all(it["reward"] == 1 and it["tests_passed"] == it["fresh_inputs"] > 0 for it in found.values())
    assert found["mended"]["exact"] and not found["with main"]["exact"]
    assert found["mended"]["cost"]["launches"] == 1


def test_wrong_answers_get_their_reasons(verdicts):
    on_host = """ {
      float* v = new float[n];
      cudaMemcpy(v, x, 4 * n, cudaMemcpyDeviceToHost);
      for (int i = 0; i < n; ++i) v[i] = fmaxf(v[i] * gain, 0.0f);
      cudaMemcpy(out, v, 4 * n, cudaMemcpyHostToDevice);
    }"""
    answers = [
        ("wrong_output", WRONG),
        ("wrong_output", FUSED.replace("if (i < n)", "if (i < n && x[i] * gain > 0)")),
        ("wrong_output", f"{fence(FUSED)}No, rather:\n{fence(WRONG)}"),
        ("out_of_bounds", FUSED.replace("if (i < n)", "")),
        ("computes_on_host", HEAD + on_host),
        ("compile_error", KERNEL),
        ("compile_error", "I cannot."),
        ("unsupported", f"#include <cublas_v2.h>\n{HEAD} {{ cublasHandle_t handle; cublasCreate(&handle); }}"),
        ("compile_error", FUSED.replace("float gain, int n) {\n  both", "float gain, int n, int m) {\n  both")),
        ("unfinished_reasoning", "<think>" + fence(FUSED)),
        ("empty", ""),
    ]
    found = verdicts([text for _, text in answers], "--cost-weight", 5)
    assert [it["reason"] for it in found] == [reason for reason, _ in answers]
    assert all(it["correct"] is False and it["reward"] <= 0.5 and it["cost"] is None for it in found)


def test_a_lower_estimate_earns_more_where_cost_counts(verdicts):
    slow = FUSED.replace("(n + 255) / 256, 256", "n, 1")
    assert [it["reward"] for it in verdicts([FUSED, UNFUSED])] == [1, 1]
    for options in (["--task", "optimize"], ["--cost-weight", 0.25], ["--cost-weight", 100]):
        found = verdicts([FUSED, UNFUSED, slow], *options)
        rewards = [it["reward"] for it in sorted(found, key=lambda it: it["cost"]["estimate"])]
        assert found[0]["reward"] == rewards[0] == 1 > rewards[1] >= rewards[2] >= 0.5
    assert [it["reward"] for it in verdicts([UNFUSED], "--task", "optimize", "--cost-weight", 0)] == [1]


def test_the_given_program_is_below_par_even_if_the_record_has_no_better(kgen, tmp_path, record):
    record = record | {"cuda_source": UNFUSED}
    _, (verdict,), _ = scorer(kgen, tmp_path)([(record, UNFUSED)], "--task", "optimize", against=[record])
    assert verdict["correct"] and verdict["reward"] < 1


def test_prompts_state_what_the_tests_rest_on(kgen, tmp_path, record):
    path = write_lines(tmp_path / "record.jsonl", [record])
    for task in ("translate", "optimize"):
        kgen("export", path, "--task", task, "-o", tmp_path / task)
        (row,) = read_records(tmp_path / task)
        assert row["completion"] == FUSED and TORCH in row["prompt"] and KERNEL not in row["prompt"]
        assert (UNFUSED in row["prompt"]) == (task == "optimize")
        for words in (
            HEAD + ";",
            "// out: float32[n]",
            "arbitrary contents",
            "on the GPU",
            "cuBLAS",
            "stay as they are",
        ):
            assert words in row["prompt"]


def test_numpy_is_shown_where_a_record_has_it(kgen, tensor_dataset, tmp_path):
    kgen("export", tensor_dataset, "--from", "numpy", "-o", tmp_path)
    sources = {it["id"]: it["numpy_source"] for it in read_records(tensor_dataset) if it["numpy_source"]}
    prompts = {row["id"]: row["prompt"] for row in read_records(tmp_path)}
    assert set(prompts) == set(sources) and all(sources[key] in prompts[key] for key in sources)


@pytest.mark.parametrize(
    "flags, message",
    [
        (["--task", "predict"], "the task predict is for records of the source warp, not tensor"),
        (["--to", "cpp"], "no stage 'cpp': choose from python, numpy, cuda"),
        (["--to", "ptx"], "made with --emit ptx"),
        (["--from", "cuda", "--to", "python", "--with-record"], "only answers in cuda can be judged"),
        (["--form", "kernelbench", "--with-record"], "--with-record does not apply"),
        (["--elements", 100], "needs --form kernelbench"),
    ],
)
def test_export_refuses_what_cannot_work(kgen, tensor_dataset, tmp_path, flags, message):
    assert message in kgen("export", tensor_dataset, *flags, "-o", tmp_path / "rows", status=2).stderr


def test_kernelbench_problems_are_numbered_and_only_they_are_overwritten(
    kgen, tensor_dataset, default_dataset, tmp_path
):
    export = ["--form", "kernelbench", "-o", tmp_path, "--overwrite"]
    for _ in range(2):
        kgen("export", tensor_dataset, *export)
    levels = list(tmp_path.glob("data/train/level[123]"))
    for level in levels:
        numbers = sorted(int(re.fullmatch(r"(\d+)_\w+\.py", file.name)[1]) for file in level.iterdir())
        assert numbers == list(range(1, len(numbers) + 1))
    assert json.loads((tmp_path / "export.json").read_text())["elements"] == 2**24
    (levels[0] / "mine.py").write_text("")
    assert "mine.py" in kgen("export", tensor_dataset, *export, status=2).stderr
    assert "--source tensor" in kgen("export", default_dataset, *export, status=2).stderr


def test_the_python_package(package):
    options = {"task": "optimize", "split": "test", "shares": (1, 1, 1), "difficulty": "easy"}
    rows = list(itertools.islice(package.problems("cuda", source="tensor", **options), 2))
    assert {row["difficulty"] for row in rows} == {"easy"}
    records = [row["record"] for row in rows] * 2
    answers = [row["completion"] for row in rows] + [json.loads(row["record"])["cuda_unfused"] for row in rows]
    rewards = package.Reward()(completions=answers, record=records)
    assert all(0.5 < unfused < fused <= 1 for fused, unfused in zip(rewards[:2], rewards[2:], strict=True)), rewards

    (record,) = package.generate(1, source="tensor", categories="normalization")
    (verdict,) = package.Judge(cost_weight=0.5).score(record, [record["cuda_source"]])
    assert verdict.reward == 1 and isinstance(verdict.cost, package.Cost) and verdict.cost.launches > 0
    for call, message in [
        (lambda: package.problems("cpp", source="tensor"), "only answers in cuda"),
        (lambda: package.problems(task="optimize"), "of the source tensor, not warp"),
        (lambda: package.problems(source="jax"), "not one of warp, tensor"),
        (lambda: package.Reward(cost_weight=-1), "cost_weight must be a number from 0"),
    ]:
        with pytest.raises(package.UsageError, match=message):
            call()
