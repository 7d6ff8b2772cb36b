"""Backward code and gradients, against real Warp."""

import json
import random

import pytest
import warp_calls
from conftest import ROOT
from dataset import read_records
from eval_mutants import mutants
from eval_tools import scorer
from made_records import write_lines


@pytest.fixture(scope="module")
def dataset(kgen, tmp_path_factory):
    path = tmp_path_factory.mktemp("backward") / "dataset"
    kgen("batch", "-n", 24, "-s", 1701, "--backward", "--emit", "cpp,cuda", "--checkpoint", path)
    return path


@pytest.fixture(scope="module")
def records(dataset):
    return [record for record in read_records(dataset) if record["metadata"]["backward"] == "gradients"]


def test_generated_text_and_gradients_are_warps(kgen, warp, tmp_path):
    kgen("batch", "-n", 12, "-s", 1702, "--backward", "--emit", "cpp,cuda", *warp.flags, "--checkpoint", tmp_path)
    made = list(read_records(tmp_path))
    assert sum(record["metadata"]["backward"] == "gradients" for record in made) >= 8
    assert warp.call(warp_calls.backward_faults, made) == []
    assert warp.call(warp_calls.gradient_faults, made) == []


def test_every_accepted_case_has_warps_backward_text(kgen, warp, tmp_path):
    flags = ["--backward", "--emit", "cpp,cuda", "--verify", "none", *warp.flags]
    result = kgen("extract", ROOT / "tests/cases/accepted", "-o", tmp_path, *flags)
    made = {record["metadata"]["kernel_name"]: record for record in read_records(tmp_path)}
    assert ": refused" not in result.stderr
    assert warp.call(warp_calls.backward_faults, list(made.values())) == []
    assert (made["opted_out"]["cpp_backward"], made["opted_out"]["metadata"]["backward"]) == ("", "disabled")


def test_the_flag_overrules_a_module_that_opts_out(kgen, warp, tmp_path):
    kernel = "@wp.kernel\ndef fill(x: wp.array[float]):\n    x[0] = x[1]\n"
    (tmp_path / "a.py").write_text(f'import warp as wp\nwp.set_module_options({{"enable_backward": False}})\n{kernel}')
    kgen("extract", tmp_path / "a.py", "-o", tmp_path / "out", "--backward", *warp.flags)
    [record] = read_records(tmp_path / "out")
    assert record["cpp_backward"] and warp.call(warp_calls.backward_faults, [record]) == []


def test_the_flag_changes_no_forward_field(kgen, tmp_path):
    for name, flags in (("plain", []), ("backward", ["--backward"])):
        kgen("extract", ROOT / "tests/cases/accepted/helpers.py", "-o", tmp_path / name, "--emit", "cpp,cuda", *flags)
    for plain, both in zip(read_records(tmp_path / "plain"), read_records(tmp_path / "backward"), strict=True):
        del both["metadata"]["backward"]
        assert {key: both[key] for key in plain} == plain


def test_only_true_gradients_are_stored(kgen, warps, tmp_path):
    program = ROOT / "tests/e2e/programs/slopes.py"
    kgen("capture", "-o", tmp_path, "--backward", "--", next(iter(warps.values())).python, program)
    made = {record["metadata"]["kernel_name"]: record for record in read_records(tmp_path)}
    outcomes = {name: record["metadata"]["backward"] for name, record in made.items()}
    assert outcomes == {
        "square": "gradients",
        "square_in_place": "overwrites_input",
        "power": "dynamic_loop",
        "flatten": "overwrites_component",
    }
    gradients = made["square"]["examples"][0]["gradients"]
    [seed] = gradients["seeds"]
    slopes = {entry["name"]: entry["values"] for entry in gradients["expected"]}["x"]
    assert slopes == [2 * x * upstream for x, upstream in zip((1.5, -3.0), seed["values"], strict=True)]
    assert made["power"]["cpp_backward"] and made["power"]["examples"][0]["gradients"] is None


def test_validate_finds_a_wrong_gradient(kgen, dataset, records, tmp_path):
    kgen("validate", "--deep", dataset)
    record = json.loads(json.dumps(records[0]))
    gradients = next(example["gradients"] for example in record["examples"] if example["gradients"])
    gradients["expected"][0]["values"][0] += 1
    result = kgen("validate", "--deep", write_lines(tmp_path / "one.jsonl", [record]), status=1)
    assert "gradient" in result.stdout + result.stderr


def test_stats_count_the_outcomes(kgen, dataset, records):
    assert json.loads(kgen("stats", dataset, "--json").stdout)["backward"]["gradients"] == len(records)


@pytest.mark.parametrize("source", ["python", "cpp"])
def test_exported_completions_are_right(kgen, dataset, records, tmp_path, source):
    kgen("export", dataset, "-o", tmp_path / "rows", "--from", source, "--to", "backward", "--drop-unpredictable")
    rows = {row["id"]: row for row in read_records(tmp_path / "rows")}
    assert all(("_cpu_kernel_forward(" in row["prompt"]) == (source == "cpp") for row in rows.values())
    answers = [(record, f"```cpp\n{rows[record['id']]['completion']}\n```") for record in records[:6]]
    report, _, _ = scorer(kgen, tmp_path)(answers, "--target", "backward", against=dataset)
    assert (report["exact"], report["correct"], report["unjudged"]) == (1, 1, 0)


def test_empty_bodies_and_most_mutants_fail(kgen, dataset, records, tmp_path):
    score = scorer(kgen, tmp_path)
    empty = [(record, record["cpp_backward"].partition("{")[0] + "{}") for record in records]
    report, _, _ = score(empty, "--target", "backward", against=dataset)
    assert (report["compiles"], report["correct"], report["unjudged"]) == (1, 0, 0)
    changed = [(record, text) for record in records for _, text in mutants(record["cpp_backward"], "backward")]
    _, verdicts, _ = score(random.Random(1).sample(changed, 40), "--target", "backward", against=dataset)
    compiled = [verdict["correct"] for verdict in verdicts if verdict["compiles"]]
    assert len(compiled) >= 20 and sum(compiled) <= 0.2 * len(compiled)
    same = [(record, text) for record in records for _, text in mutants(record["cpp_backward"], "backward", inert=True)]
    _, verdicts, _ = score(random.Random(1).sample(same, 10), "--target", "backward", against=dataset)
    assert {verdict["correct"] for verdict in verdicts if verdict["compiles"]} == {True}
