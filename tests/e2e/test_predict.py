"""The task predict. The right answers are worked out here, in double precision, from what a prompt shows."""

import json
import re

import numpy as np
import pytest
from batch_tools import records_of
from dataset import read_records
from eval_tools import scorer
from made_records import write_lines

HEAD = """import warp as wp

@wp.kernel
def work(x: wp.array[wp.vec2], y: wp.array[wp.vec2], signs: wp.array[int], gain: float):
    i = wp.tid()
"""
BODY = """    y[i] = x[i] * wp.sin(gain) / 3.0
    signs[i] = int(wp.sign(x[i][0]))
"""
X = np.array([[0.5, -1.25], [-2.0, 0.75], [1.5, 3.0]])
RIGHT = {"y": (X * np.sin(0.5) / 3).tolist(), "signs": [1, -1, 1]}


def argument(name, shape, values):
    return {"name": name, "shape": shape, "values": np.ravel(values).astype(float).tolist()}


@pytest.fixture
def records_with(kgen, tmp_path):
    """A record for each body, all with the example of BODY."""

    def make(*bodies):
        (tmp_path / "code").mkdir()
        for number, body in enumerate(bodies):
            (tmp_path / "code" / f"work_{number}.py").write_text(HEAD + body)
        kgen("extract", tmp_path / "code", "-o", tmp_path / "real", "--emit", "cpp", "--verify", "none")
        inputs = [argument("x", [3], X), argument("y", [3], 0 * X), argument("signs", [3], [0] * 3)]
        outputs = [argument("y", [3], np.float32(RIGHT["y"])), argument("signs", [3], RIGHT["signs"])]
        example = {"dim": [3], "inputs": [*inputs, argument("gain", [], 0.5)], "outputs": outputs}
        records = [record | {"examples": [example]} for record in records_of(tmp_path / "real")]
        assert len(records) == len(bodies)
        return records

    return make


def rows_of(kgen, records, folder, *options):
    kgen("export", records, "-o", folder, "--task", "predict", "--split", "train", *options)
    return list(read_records(folder))


def inputs_in(prompt):
    return json.loads(re.search(r"```json\n(.*?)```", prompt, re.DOTALL)[1])


def test_right_answers_pass_in_any_style_and_careless_ones_fail(kgen, tmp_path, records_with):
    (record,) = records_with(BODY)
    (row,) = rows_of(kgen, write_lines(tmp_path / "one.jsonl", [record]), tmp_path / "rows")
    inputs = inputs_in(row["prompt"])
    assert inputs == {"x": X.tolist(), "y": [[0, 0]] * 3, "signs": [0] * 3, "gain": 0.5}
    assert BODY in row["prompt"] and "dim=[3]" in row["prompt"] and '"y", "signs"' in row["prompt"]
    digits = int(re.search(r"(\d+) significant digits", row["prompt"])[1])

    def answer(**changes):
        return json.dumps(RIGHT | changes)

    def rounded(count):
        return answer(y=[float(f"{value:.{count}g}") for value in np.ravel(RIGHT["y"])])

    right, wrong, echo = answer(), answer(signs=[1, 1, 1]), json.dumps(inputs)
    cases = {
        "correct": [
            row["completion"],
            right,
            rounded(digits),
            answer(signs=[1.0, -1.0, 1.0]),
            json.dumps({"outputs": inputs | RIGHT}, indent=1).replace("\n", "\r\n"),
            f"```json\n{right}\n```\nI hope that {{this}} helps.",
            f'The inputs are\n```json\n{echo}\n```\nEach "y" is {{x / 3, so: {right}',
            f"<think>Perhaps {wrong}</think>\n<answer>{right}</answer>",
            f"{right}<|im_end|>\n<|im_start|>user\n{wrong}",
            right.replace("]],", "]],  // by row\n"),
        ],
        "wrong_output": [echo, wrong, rounded(3), answer(y=np.transpose(RIGHT["y"]).tolist()), f"{right} or {wrong}"],
        "wrong_form": [
            answer(y=[[float("nan")] * 2] * 3),
            answer(y=[None] * 6),
            answer(y=["0.08"] * 6),
            answer(y=RIGHT["y"][:2]),
            answer(signs=[1, -1, 1, 0]),
            answer(signs=[1.25, -1, 1]),
            json.dumps({"y": RIGHT["y"]}),
            json.dumps({"signs": RIGHT["signs"]}),
            right[:-1],
            '{"y": ' + "[" * 20_000 + "]" * 20_000 + "}",
            "I do not know.",
        ],
        "unfinished_reasoning": [f"<think>{right}"],
        "empty": ["", None],
    }
    answers = [(record, text) for texts in cases.values() for text in texts]
    report, verdicts, warnings = scorer(kgen, tmp_path)(answers, "--task", "predict", against=[record])
    assert [it["reason"] for it in verdicts] == [reason for reason, texts in cases.items() for _ in texts]
    assert all(it["reward"] == it["correct"] == (it["reason"] == "correct") for it in verdicts)
    assert [it["exact"] for it in verdicts[:2]] == [True, False]
    assert (report["target"], warnings) == ("predict", "")


def test_only_what_a_reader_can_work_out_is_asked(kgen, tmp_path, records_with):
    extras = [
        "state = wp.rand_init(i)\n    gain += wp.randf(state)",
        "for k in range(500):\n        gain += 1.0",
        "while gain > 1.0:\n        gain *= 0.5",
        "gain = wp.cos(gain)\n    " * 20 + "pass",
        "gain += float(i * 1103515245)",
        "gain = float(wp.float16(gain))",
        "gain += wp.tile_sum(wp.tile_ones(shape=4, dtype=float))[0]",
    ]
    records = records_with(BODY, *(f"{BODY}    {extra}\n" for extra in extras))
    (easy,) = [record for record in records if record["python_source"].endswith(BODY)]
    zeros = easy["examples"][0] | {"outputs": [argument("x", [3], 0 * X)]}
    others = [easy | {"id": "zeros", "examples": [zeros]}, easy | {"id": "unrun", "examples": []}]
    rows = rows_of(kgen, write_lines(tmp_path / "all.jsonl", records + others), tmp_path / "rows")
    assert [row["id"] for row in rows] == [easy["id"]]
    _, verdicts, _ = scorer(kgen, tmp_path)([(it, "{}") for it in others], "--task", "predict", against=others)
    assert [(it["reason"], it["reward"]) for it in verdicts] == [("not_asked", None)] * 2


def test_references_pass_and_their_neighbours_answers_fail(kgen, default_dataset, tmp_path):
    rows = rows_of(kgen, default_dataset, tmp_path / "rows", "--with-record")
    assert len(rows) >= 8
    answers = [
        (row, text)
        for row, other in zip(rows, rows[1:] + rows[:1], strict=True)
        for text in (row["completion"], other["completion"], json.dumps(inputs_in(row["prompt"])))
    ]
    _, verdicts, _ = scorer(kgen, tmp_path)(answers, against=tmp_path / "rows")
    assert [it["reward"] for it in verdicts] == [1, 0, 0] * len(rows)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--to", "cuda"], "asks for no code"),
        (["--from", "llvm"], "not llvm"),
        (["--prompt", "{code}"], "{interface} for the inputs"),
    ],
)
def test_options_that_cannot_work_are_errors(kgen, default_dataset, tmp_path, options, message):
    assert message in kgen("export", default_dataset, "-o", tmp_path, "--task", "predict", *options, status=2).stderr
