"""Rows for training: their tasks, and budgets of tokens."""

import json
import re

import datasets
import pytest
from batch_tools import records_of
from dataset import read_records
from eval_tools import scorer
from made_records import write_lines
from word_tokenizer import write_tokenizer

datasets.config.HF_HUB_OFFLINE = True

SOURCE = """import warp as wp

@wp.struct
class Body:
    mass: float

@wp.func
def weigh(body: Body, x: float):
    return body.mass * wp.norm_l1(wp.vec2(x, 1.0))

@wp.func
def weigh(x: float):
    return x + 3.0

@wp.kernel
def apply(x: wp.array[float], body: Body):
    i = wp.tid()
    x[i] = weigh(body, weigh(x[i]))
"""


def rows_of(kgen, dataset, folder, *options):
    kgen("export", dataset, "-o", folder, "--split", "train", *options)
    return list(read_records(folder))


@pytest.mark.parametrize("target", ["cpp", "cuda"])
def test_the_answer_defines_the_helpers_that_the_prompt_names(kgen, tmp_path, target):
    (tmp_path / "bodies.py").write_text(SOURCE)
    kgen("extract", tmp_path / "bodies.py", "-o", tmp_path / "real", "--emit", "cpp,cuda")
    (record,) = records_of(tmp_path / "real")
    (row,) = rows_of(kgen, tmp_path / "real", tmp_path / "rows", "--to", target, "--self-contained")
    given, wanted = row["prompt"].split("These are defined already")[1].split("Write these functions")
    kernel = f"apply_{'cpu' if target == 'cpp' else 'cuda'}_kernel_forward"
    assert re.findall(r"(\w+)\(", given) == ["norm_l1_0"] and "struct Body\n" in given
    assert sorted(re.findall(r"(\w+)\(", wanted)) == [kernel, "weigh_0", "weigh_1"]

    right = row["completion"]
    answers = [right, right.replace("= 3.0;", "= 4.0;"), record[f"{target}_forward"]]
    options = ["--target", target, "--self-contained"]
    _, verdicts, _ = scorer(kgen, tmp_path)([(record, text) for text in answers], *options, against=[record])
    assert [(it["exact"], it["reason"]) for it in verdicts] == [
        (True, "correct"),
        (False, "wrong_output"),
        (False, "compile_error"),
    ]


@pytest.mark.parametrize("options", [[], ["--self-contained"]])
def test_eval_takes_what_an_export_with_the_same_flags_asks_for(kgen, default_dataset, tmp_path, options):
    rows = [row for row in rows_of(kgen, default_dataset, tmp_path / "rows", *options) if "_0(" in row["completion"]]
    assert len(rows) > 5
    answers = write_lines(tmp_path / "answers.jsonl", rows)
    report = json.loads(kgen("eval", default_dataset, answers, *options, "--json", "--fresh-inputs", 4).stdout)
    assert (report["exact"], report["correct"], report["unjudged"]) == (1, 1, 0)


def test_eval_follows_the_task_of_each_row(kgen, tmp_path):
    (tmp_path / "bodies.py").write_text(SOURCE)
    kgen("extract", tmp_path / "bodies.py", "-o", tmp_path / "real", "--emit", "cpp,cuda")
    (record,) = records_of(tmp_path / "real")
    tasks = {"lent": [], "whole": ["--self-contained"], "cuda": ["--to", "cuda", "--self-contained"]}
    rows = {name: rows_of(kgen, tmp_path / "real", tmp_path / name, "--with-record", *tasks[name])[0] for name in tasks}
    assert record.items() <= json.loads(rows["lent"]["record"]).items()
    named = {name: row | {"id": name} for name, row in rows.items()}
    answers = [(row, text) for row in named.values() for text in (row["completion"], record["cpp_forward"], "")]
    report, verdicts, _ = scorer(kgen, tmp_path)(answers, "--fresh-inputs", 8, against=list(named.values()))
    assert [it["reason"] for it in verdicts] == [
        *("correct", "correct", "empty"),
        *("correct", "compile_error", "empty"),
        *("correct", "wrong_target", "empty"),
    ]
    assert (report["target"], report["correct"], report["pass_at_k"]["3"]) == ("cpp,cuda", 4 / 9, 1)

    answer = write_lines(tmp_path / "answer.jsonl", [{"id": record["id"], "completion": ""}])
    assert "asks for cuda, not cpp" in kgen("eval", tmp_path / "cuda", answer, "--target", "cpp", status=2).stderr
    assert "does not ask" in kgen("eval", tmp_path / "lent", answer, "--self-contained", status=2).stderr
    for lines, message in [
        (rows.values(), "rows.jsonl:2: an earlier row has the id"),
        ([rows["lent"] | {"record": None}], "rows.jsonl:1: record: is null"),
        ([{"id": record["id"], "prompt": "Translate."}], "--with-record"),
    ]:
        assert message in kgen("eval", write_lines(tmp_path / "rows.jsonl", lines), answer, status=1).stderr


def test_eval_takes_rows_from_parquet(kgen, default_dataset, tmp_path):
    options = ["--with-record", "--self-contained", "--format", "parquet", "--split", "test"]
    kgen("export", default_dataset, "-o", tmp_path / "rows", *options)
    rows = datasets.load_dataset(str(tmp_path / "rows"), cache_dir=str(tmp_path / "cache"))["test"]
    row = next(row for row in rows if "_0(" in row["completion"])
    answers = [(row, row["completion"]), (row, json.loads(row["record"])["cpp_forward"])]
    _, verdicts, _ = scorer(kgen, tmp_path)(answers, "--fresh-inputs", 4, against=tmp_path / "rows")
    assert [it["reason"] for it in verdicts] == ["correct", "compile_error"]


@pytest.mark.parametrize("format", ["jsonl", "parquet"])
def test_export_counts_and_filters_by_tokens(kgen, default_dataset, tmp_path, format):
    rows = rows_of(kgen, default_dataset, tmp_path / "all")
    words = {row["id"]: len(row["prompt"].split()) + len(row["completion"].split()) for row in rows}
    budget = sorted(words.values())[30]
    options = ["--tokenizer", write_tokenizer(tmp_path / "words"), "--max-tokens", budget, "--extra-columns"]
    kgen("export", default_dataset, "-o", tmp_path / "short", "--split", "train", "--format", format, *options)
    short = datasets.load_dataset(str(tmp_path / "short"), cache_dir=str(tmp_path / "cache"))["train"]
    assert {row["id"]: row["tokens"] for row in short} == {
        key: count for key, count in words.items() if count <= budget
    }
    features = {record["id"]: record["metadata"]["features"] for record in records_of(default_dataset)}
    assert all(row["features"] == features[row["id"]] for row in short)
    assert all(row["chars"] == len(row["prompt"] + row["completion"]) for row in short)


@pytest.mark.parametrize(("statements", "level"), [(8, "easy"), (9, "medium"), (25, "medium"), (26, "hard")])
def test_difficulty_counts_the_statements_of_helpers_too(kgen, tmp_path, statements, level):
    (tmp_path / "bodies.py").write_text(SOURCE + "    x[i] += 1.0\n" * (statements - 4))
    kgen("extract", tmp_path / "bodies.py", "-o", tmp_path / "real", "--emit", "cpp", "--verify", "none")
    (row,) = rows_of(kgen, tmp_path / "real", tmp_path / "rows", "--extra-columns", "--difficulty", level)
    assert row["difficulty"] == level


def test_stats_counts_tokens(kgen, default_dataset, tmp_path):
    tokenizer = write_tokenizer(tmp_path / "words") / "tokenizer.json"
    report = json.loads(kgen("stats", default_dataset, "--json", "--tokenizer", tokenizer).stdout)
    pairs = [[len(it[key].split()) for key in ("python_source", "llvm_ir")] for it in records_of(default_dataset)]
    assert report["field_tokens"]["llvm_ir"]["total"] == sum(ir for _, ir in pairs)
    assert report["pairs_within_tokens"]["llvm_ir"]["2000"] == sum(sum(pair) <= 2000 for pair in pairs)
    assert "fit 2000" in kgen("stats", default_dataset, "--tokenizer", tokenizer).stdout
    tokenizer.write_text("{")
    assert (
        f"cannot count tokens with {tokenizer}"
        in kgen("stats", default_dataset, "--tokenizer", tokenizer, status=1).stderr
    )
