"""Which part of a reply is scored, through `kgen eval` and through the Python package."""

import json
import os
import subprocess
import sys

import pandas
import pytest
from conftest import KGEN, ROOT
from dataset import read_records

KERNEL = "@wp.kernel\ndef double(x: wp.array[float], y: wp.array[float]):\n    i = wp.tid()\n    y[i] = 2.0 * x[i]\n"
RIGHT = f"```python\n{KERNEL}```"
WRONG = RIGHT.replace("2.0", "3.0")
ASKED = {"role": "user", "content": RIGHT}


def said(content, **more):
    return [{"role": "assistant", "content": content, **more}]


def text(words):
    return {"type": "text", "text": words}


CASES = [
    (f"[THINK]{WRONG}[/THINK]{KERNEL}", "correct"),
    (f"[THINK]{RIGHT}[/THINK]I give up.", "compile_error"),
    (f"[THINK]{RIGHT}[/THINK]", "empty"),
    (f"{RIGHT}\n</think>\n{WRONG}", "wrong_output"),
    (f"<think>\n{RIGHT}\nBut wait", "unfinished_reasoning"),
    (f"<|channel|>analysis<|message|>{RIGHT}", "unfinished_reasoning"),
    (KERNEL.replace("tid()", "tid()  # </think>"), "correct"),
    (said([{"type": "thinking", "thinking": WRONG}, text(RIGHT[:30]), text(RIGHT[30:])]), "correct"),
    (said([text(RIGHT), {"type": "reasoning", "text": WRONG}, {"text": WRONG, "thought": True}]), "correct"),
    (said([{"type": "thinking", "thinking": [text(RIGHT)]}]), "unfinished_reasoning"),
    (said(RIGHT, reasoning_content=WRONG), "correct"),
    (said(None, reasoning_content=RIGHT), "unfinished_reasoning"),
    (said(WRONG) + [ASKED] + said(RIGHT) + [{"role": "tool", "content": WRONG}], "correct"),
    (said(RIGHT)[0], "correct"),
    (RIGHT + "\ud83d", "correct"),
    *((nothing, "empty") for nothing in (None, float("nan"), 7, [], {}, [RIGHT], [ASKED], said(None), said(7))),
]


def write_json_lines(path, rows):
    path.write_text("\n".join(map(json.dumps, rows)))


@pytest.fixture(scope="module")
def dataset(kgen, tmp_path_factory):
    folder = tmp_path_factory.mktemp("completions")
    (folder / "double.py").write_text("import warp as wp\n" + KERNEL)
    kgen("extract", folder / "double.py", "-o", folder / "dataset", "--emit", "cpp")
    return folder / "dataset"


@pytest.fixture
def reasons(kgen, dataset, tmp_path):
    def score(rows, save=write_json_lines, name="a.jsonl"):
        (record,) = read_records(dataset)
        save(tmp_path / name, [{"id": record["id"], **row} for row in rows])
        kgen("eval", dataset, tmp_path / name, "--target", "python", "-o", tmp_path / "verdicts.jsonl")
        verdicts = list(read_records(tmp_path / "verdicts.jsonl"))
        assert [it["correct"] for it in verdicts] == [it["reason"] == "correct" for it in verdicts]
        return [it["reason"] for it in verdicts]

    return score


def test_the_final_answer_is_scored(reasons):
    assert reasons([{"completion": completion} for completion, _ in CASES]) == [reason for _, reason in CASES]


def test_the_python_package_agrees(dataset, tmp_path):
    program = (
        f"import json, sys, kgen\nRIGHT = {RIGHT!r}\n"
        "record, completions = json.load(sys.stdin)\n"
        "print(json.dumps([it.reason for it in kgen.Judge('python').score(record, completions)]))\n"
        "reward = kgen.Reward('python')\n"
        "print(json.dumps(reward(completions=completions, record=[record] * len(completions))))\n"
        "assert reward(['Go.', 'Go.<think>'], [RIGHT] * 2, record=[record] * 2) == [1, 0]"
    )
    given = json.dumps([next(iter(read_records(dataset))), [completion for completion, _ in CASES]])
    environment = os.environ | {"PYTHONPATH": str(ROOT / "python"), "KGEN": str(KGEN)}
    result = subprocess.run(
        [sys.executable, "-c", program], input=given, capture_output=True, text=True, env=environment, cwd=tmp_path
    )
    assert result.returncode == 0, result.stderr
    found, rewards = map(json.loads, result.stdout.splitlines())
    assert found == [reason for _, reason in CASES]
    assert [reward > 0.5 for reward in rewards] == [reason == "correct" for reason in found]


def test_a_rows_other_columns(reasons):
    rows = [
        ({"messages": [ASKED, *said(RIGHT)]}, "correct"),
        ({"messages": [ASKED, *said(RIGHT)], "completion": None}, "empty"),
        ({}, "empty"),
        ({"completion": RIGHT, "score": float("inf")}, "correct"),
        ({"prompt": "<|im_start|>assistant\n<think>\n", "completion": RIGHT}, "unfinished_reasoning"),
        ({"prompt": "<|im_start|>assistant\n<think>\n", "completion": f"{WRONG}</think>{RIGHT}"}, "correct"),
        ({"prompt": "<|im_start|>assistant\n<think>\n\n</think>\n\n", "completion": RIGHT}, "correct"),
    ]
    assert reasons([row for row, _ in rows]) == [reason for _, reason in rows]


def test_a_table_of_messages_with_parts(reasons):
    thought = {"type": "thinking", "thinking": RIGHT}
    rows = [{"messages": said(parts)} for parts in ([thought, text(RIGHT)], [thought, text(WRONG)], [thought])]
    found = reasons(rows, lambda path, lines: pandas.DataFrame(lines).to_parquet(path), "a.parquet")
    assert found == ["correct", "wrong_output", "unfinished_reasoning"]
