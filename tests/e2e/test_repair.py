"""The task repair: its rows, and what an answer to one earns."""

import itertools
import json
import re

import pytest
import repair
from dataset import read_records
from eval_tools import scorer


def take(rows, count):
    return list(itertools.islice(rows, count))


def as_repair(record, broken, fault):
    columns = {"task": "repair", "target": "python", "self_contained": True, "broken": broken, "fault": fault}
    return {"record": json.dumps(record | columns)}


@pytest.fixture(scope="module")
def judge(package):
    with package.Judge(seed=3, jobs=2) as it:
        yield it


@pytest.fixture(scope="module")
def rows(package):
    return take(package.problems(task="repair", size="small", jobs=2), 7)


def test_warp_problems_hold(rows, judge):
    assert len({row["fault"] for row in rows}) > 2
    for row in rows:
        assert [*repair.scoring_faults(judge, row), *repair.prompt_faults(row), *repair.warp_faults(row)] == []


def test_tensor_problems_hold(package, judge):
    for row in take(package.problems(task="repair", source="tensor", difficulty="easy", jobs=2), 3):
        assert [*repair.scoring_faults(judge, row), *repair.prompt_faults(row)] == []
        assert json.loads(row["record"])["torch_source"] in row["prompt"] + "\n"


def test_a_wrong_answer_earns_nothing_for_the_tests_that_it_passes(package, judge):
    right = "@wp.kernel\ndef f(x: wp.array[float], y: wp.array[float]):\n    i = wp.tid()\n    y[i] = x[i] * 3.0\n"
    broken = right.replace("    y[i]", "    if i < 256:\n        y[i]")
    record = package.lower(right)
    assert (
        0 < judge.score(record | {"task": "translate", "target": "python", "self_contained": True}, [broken])[0].reward
    )
    (verdict,) = judge.score(as_repair(record, broken, "wrong_bound"), [broken])
    assert verdict.reward == 0 and verdict.tests_passed > 0


def test_the_broken_code_fails_where_the_judges_own_tests_would_miss_it(package):
    settings = {"categories": ["arithmetic"], "size": "small", "emit": ["cpp"], "jobs": 1}
    record = next(
        it for it in package.generate(20, **settings) if re.search(r"(\w+) = wp.tid\(\)", it["python_source"])
    )
    broken = re.sub(r"(\w+) = wp.tid\(\)", r"\g<0>\n    if \1 > 20:\n        return", record["python_source"])
    with package.Judge("python", fresh_inputs=0, jobs=1) as lax:
        assert lax.score(record, [broken])[0].correct
        verdicts = lax.score(as_repair(record, broken, "wrong_bound"), [broken, record["python_source"]])
    assert [it.reward for it in verdicts] == [0, 1]


ERRORS = {
    "literal_in_loop": "total = float(0.0)\n    for j in range(n[i]):\n        total += x[j]\n    y[i] = total",
    "type_error": "y[i] = x[i] * 2.0 + float(n[i])",
    "unknown_function": "y[i] = wp.atan2(x[i], x[i] * x[i])",
}


def test_each_warp_gives_the_errors_that_are_shown_as_its_own(kgen, warp, tmp_path):
    # A record's fault depends on its text, so the copies get different ones.
    kernels = [
        f"@wp.kernel\ndef {fault}_{copy}(x: wp.array[float], n: wp.array[int], y: wp.array[float]):\n"
        f"    i = wp.tid()\n    {body}\n"
        for fault, body in ERRORS.items()
        for copy in range(2)
    ]
    for number, kernel in enumerate(kernels):
        (tmp_path / f"k{number}.py").write_text("import warp as wp\n\n" + kernel)
    kgen("extract", *tmp_path.glob("*.py"), "-o", tmp_path / "real", "--emit", "cpp", *warp.flags)
    kgen("export", tmp_path / "real", "-o", tmp_path / "rows", "--task", "repair", "--with-record", "--split", "train")
    rows = list(read_records(tmp_path / "rows"))
    assert len({row["fault"] for row in rows} & set(ERRORS)) >= 2
    assert [fault for row in rows for fault in warp.call(repair.warp_faults, row)] == []


def test_a_fault_in_the_gradients_is_judged_by_gradients(package, judge):
    rows = package.problems(task="repair", size="small", categories=["arithmetic"], backward=True, jobs=2)
    row = next(row for row in rows if row["fault"] == "gradient_overwrite")
    assert "wp.Tape" in row["prompt"] and list(repair.tape_faults(row)) == []
    record, right = json.loads(row["record"]), row["completion"]
    renamed = right.replace(f"def {record['metadata']['kernel_name']}(", "def mended(")
    opted_out = re.sub(r"@wp.kernel.*", "@wp.kernel(enable_backward=False)", right)
    verdicts = judge.score(row, [right, renamed, row["broken"], opted_out])
    assert [(it.reason, it.reward) for it in verdicts] == [("correct", 1)] * 2 + [("wrong_gradient", 0)] * 2
    assert judge.score(record | {"task": "translate"}, [row["broken"]])[0].correct


def test_eval_finds_the_same_puzzles_as_export(kgen, tmp_path):
    kgen("batch", "-n", 2, "--size", "small", "--emit", "cpp", "--checkpoint", tmp_path / "dataset")
    kgen("export", tmp_path / "dataset", "-o", tmp_path / "rows", "--task", "repair", "--split", "train")
    rows = list(read_records(tmp_path / "rows"))
    assert all(list(row) == ["id", "category", "prompt", "completion", "broken", "fault"] for row in rows)
    assert "name: broken" in (tmp_path / "rows/README.md").read_text()
    answers = [(row, row[column]) for row in rows for column in ("completion", "broken")]
    _, verdicts, _ = scorer(kgen, tmp_path)(answers, "--task", "repair", against=tmp_path / "dataset")
    assert [(it["exact"], it["reward"]) for it in verdicts] == [(True, 1), (False, 0)] * 2


def test_misuse_is_named(package, kgen, judge, rows, default_dataset, tmp_path):
    with pytest.raises(package.UsageError, match="only answers in python"):
        package.problems("cuda", task="repair")
    with pytest.raises(package.Error, match="broken: the task repair needs a string"):
        judge.score(json.loads(rows[0]["record"]) | {"broken": None}, [""])
    for options, words in [(["--to", "cpp"], "asks for Python"), (["--prompt", "{code}"], "{specification}")]:
        assert words in kgen("export", default_dataset, "-o", tmp_path, "--task", "repair", *options, status=2).stderr
