import os
import subprocess
import sys
import tomllib
from pathlib import Path

import kgen
import pytest

inspect_ai = pytest.importorskip("inspect_ai", reason="run scripts/test-adapters inspect")
from inspect_ai.model import ModelOutput, ModelUsage, get_model  # noqa: E402
from kgen.adapters.inspect_ai import problems, task_of  # noqa: E402

ROOT = Path(__file__).resolve().parents[2]


def evaluate(task, folder, reply, **options):
    """`reply` is given the prompt and the number of earlier answers."""

    def output(messages, *_):
        prompt = next(it.text for it in messages if it.role == "user")
        made = ModelOutput.from_content("mockllm", reply(prompt, sum(it.role == "assistant" for it in messages)))
        made.usage = ModelUsage()  # Or the mock downloads a tokenizer to count with.
        return made

    model = get_model("mockllm/model", custom_outputs=output, memoize=False)
    [log] = inspect_ai.eval(task, model=model, log_dir=str(folder), display="none", **options)
    assert log.status == "success", log.error
    return log


def means(log):
    return {score.name: score.metrics["mean"].value for score in log.results.scores}


def test_more_turns_let_a_model_mend_its_answer_in_every_task(rows, tmp_path):
    right = {row["prompt"]: row["completion"] for row in rows}

    def reply(prompt, turn):
        return right[prompt] if turn == 1 or prompt == rows[0]["prompt"] else "No."

    assert means(evaluate(task_of(rows), tmp_path, reply)) == {"correct": 1 / len(rows), "reward": 1 / len(rows)}
    log = evaluate(task_of(rows, turns=3), tmp_path, reply)
    assert means(log) == {"correct": 1, "reward": 1}
    assert [len(sample.messages) for sample in log.samples] == [2] + [4] * (len(rows) - 1)
    with kgen.Environment(3) as environment:
        assert log.samples[1].messages[2].text == environment.start(rows[1]).step("No.").feedback


def test_tries_and_limits_end_a_sample(rows, tmp_path):
    def reply(_, turn):
        return rows[0]["completion"] if turn == 2 else "No."

    assert means(evaluate(task_of(rows[:1], turns=2), tmp_path, reply))["correct"] == 0
    assert means(evaluate(task_of(rows[:1], turns=3), tmp_path, reply, message_limit=4))["correct"] == 0
    assert means(evaluate(task_of(rows[:1], turns=3), tmp_path, reply))["correct"] == 1


def test_a_right_answer_may_try_again_where_cost_counts(tmp_path):
    row = next(iter(kgen.problems(source="tensor", task="optimize", difficulty="easy")))
    log = evaluate(task_of([row], turns=2), tmp_path, lambda _, turn: "No." if turn else row["completion"])
    assert len(log.samples[0].messages) == 4
    assert means(log) == {"correct": 1, "reward": kgen.Judge().score(row, [row["completion"]])[0].reward}


def test_an_answer_in_the_prompt_is_not_the_models(rows, tmp_path):
    turns = [("system", "Be brief."), ("user", "Hello"), ("assistant", rows[0]["completion"]), ("user", "Again")]
    row = rows[0] | {"prompt": [{"role": role, "content": content} for role, content in turns]}
    assert means(evaluate(task_of([row], turns=2), tmp_path, lambda *_: "No.", message_limit=6))["correct"] == 0


def test_what_cannot_be_judged_is_left_out_of_the_mean(rows, unjudged_row, tmp_path):
    log = evaluate(task_of([unjudged_row, rows[0]]), tmp_path, lambda *_: rows[0]["completion"])
    assert means(log) == {"correct": 1, "reward": 1}
    assert [score.unscored_samples for score in log.results.scores] == [1, 1]


def test_the_task_asks_held_out_problems():
    expected = next(iter(kgen.problems("python", split="test", verify="none")))
    [sample] = problems(count=1, target="python", verify="none").dataset
    assert sample.input[0].text == expected["prompt"]


def test_the_command_finds_the_task_by_the_entry_point(tmp_path):
    [(name, module)] = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["entry-points"][
        "inspect_ai"
    ].items()
    installed = tmp_path / "site-packages"
    (installed / "kgen_data-0.dist-info").mkdir(parents=True)
    (installed / "kgen_data-0.dist-info/METADATA").write_text("Name: kgen-data\nVersion: 0\n")
    (installed / "kgen_data-0.dist-info/entry_points.txt").write_text(f"[inspect_ai]\n{name} = {module}\n")
    (installed / "kgen").symlink_to(Path(kgen.__file__).parent)
    options = ["-T", "count=2", "-T", "task=predict", "-T", "turns=2", "-T", "shares=80,10,10", "--message-limit", "1"]
    command = [Path(sys.executable).with_name("inspect"), "eval", "kgen/problems", "--model", "mockllm/model", *options]
    subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(installed)}, check=True)
    log = inspect_ai.log.read_eval_log(str(next((tmp_path / "logs").iterdir())))
    assert (log.status, len(log.samples), means(log)["correct"]) == ("success", 2, 0)
    assert '"task":"predict"' in log.samples[0].metadata["record"]
