"""kgen 0.1.0's NVIDIA code for tiles is wrong. In the fixture's second record, all 256 threads add the block's sum."""

import gzip
import json
import os
import subprocess
import sys

import pytest
from conftest import KGEN, ROOT
from dataset import read_records
from eval_tools import scorer
from made_records import write_lines

FIXTURE = ROOT / "tests/fixtures/unguarded-0.1.0.jsonl.gz"
FIELDS = {"nvvm": "nvvm_ir", "ptx": "ptx"}


@pytest.fixture
def old():
    with gzip.open(FIXTURE) as lines:
        return list(map(json.loads, lines))


@pytest.fixture(scope="module")
def today(kgen, tmp_path_factory):
    """The second record's kernel, extracted now."""
    folder = tmp_path_factory.mktemp("today")
    with gzip.open(FIXTURE) as lines:
        (folder / "k.py").write_text("import warp as wp\n\n" + json.loads(list(lines)[1])["python_source"])
    kgen("extract", folder / "k.py", "-o", folder / "out", "--emit", "nvvm,ptx", "--warp-version", "1.17.0")
    return next(read_records(folder / "out"))


@pytest.fixture
def export(kgen, tmp_path):
    def run(records, *options):
        path = write_lines(tmp_path / "records.jsonl", records)
        result = kgen("export", path, "-o", tmp_path / "out", "--overwrite", *options)
        return {row["id"]: row for row in read_records(tmp_path / "out")}, result.stdout + result.stderr

    return run


def with_metadata(record, **changes):
    return record | {"metadata": record["metadata"] | changes}


@pytest.mark.parametrize("stage", FIELDS)
def test_export_hands_on_code_that_gives_the_examples(kgen, export, old, today, tmp_path, stage):
    field = FIELDS[stage]
    rows, _ = export(old, "--to", stage)
    assert len(rows) == 2
    completion = rows[old[1]["id"]]["completion"]
    assert completion == today[field] != old[1][field]
    mended = {key: value for key, value in old[1].items() if key not in FIELDS.values()} | {field: completion}
    mended = with_metadata(mended, kgen_version=today["metadata"]["kgen_version"])
    kgen("validate", write_lines(tmp_path / "mended.jsonl", [mended]), "--deep")
    assert completion.strip() in export(old, "--from", stage, "--to", "python")[0][old[1]["id"]]["prompt"]


def test_each_record_is_taken_by_its_own_release_and_source(export, old, today):
    """As in a dataset that a later release resumed or merged. Tiles in a helper leave no mark in the metadata."""
    later = with_metadata(old[0], kgen_version="0.2.0") | {"ptx": "// as stored"}
    rows, _ = export([later, with_metadata(old[1], category="extracted", features=[])], "--to", "ptx")
    assert [rows[record["id"]]["completion"] for record in old] == ["// as stored", today["ptx"]]


def test_eval_takes_the_derived_code_for_the_reference(kgen, old, today, tmp_path):
    answers = [(old[1], old[1]["ptx"]), (old[1], today["ptx"])]
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    _, verdicts, _ = scorer(kgen, tmp_path)(answers, "--target", "ptx", against=FIXTURE, env=environment)
    assert [verdict["exact"] for verdict in verdicts] == [False, True]


def test_the_python_judge_does_so_too(old, today):
    script = (
        "import json, sys, kgen\n"
        "record, answers = json.load(sys.stdin)\n"
        "with kgen.Judge(target='ptx') as judge:\n"
        "    print([verdict.exact for verdict in judge.score(record, answers)])"
    )
    environment = os.environ | {"KGEN": str(KGEN), "PYTHONPATH": str(ROOT / "python"), "CUDA_VISIBLE_DEVICES": ""}
    given = json.dumps([old[1], [old[1]["ptx"], today["ptx"]]])
    output = subprocess.check_output([sys.executable, "-c", script], input=given, env=environment, text=True)
    assert output == "[False, True]\n"


def test_code_that_cannot_be_derived_again_is_refused_with_the_cause(kgen, export, old, tmp_path):
    old[1]["examples"][0]["outputs"][0]["values"][0] += 100
    rows, output = export(old, "--to", "ptx")
    assert list(rows) == [old[0]["id"]] and "0.1.0's wrong code" in output
    assert len(export(old, "--to", "cuda")[0]) == 2
    _, (verdict,), _ = scorer(kgen, tmp_path)([(old[1], old[1]["ptx"])], "--target", "ptx", against=old)
    assert (verdict["exact"], verdict["correct"], verdict["reason"]) == (False, None, "reference_fails")
    assert "kgen 0.1.0 made wrong ptx" in verdict["detail"]


def test_a_missing_tool_is_named_with_the_cause(kgen, tmp_path):
    environment = os.environ | {"KGEN_LIBDEVICE": str(tmp_path / "absent")}
    result = kgen("export", FIXTURE, "-o", tmp_path / "out", "--to", "ptx", status=1, env=environment)
    assert "kgen 0.1.0 made wrong ptx" in result.stderr and "KGEN_LIBDEVICE" in result.stderr


def test_a_specification_of_0_2_gains_what_the_judge_tests(export, today):
    head, _, rest = today["specification"].partition("\n\nConventions:")
    stored = with_metadata(today, kgen_version="0.2.0") | {"specification": head + rest[rest.index("\n\n") :]}
    rows, _ = export([stored], "--from", "specification", "--to", "python")
    assert "blocks of 256" in rows[today["id"]]["prompt"]
