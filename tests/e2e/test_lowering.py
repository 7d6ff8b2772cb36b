"""Lowering against real Warp. Each file in tests/cases says in its comments what kgen must report."""

import random
import re
from pathlib import Path

import differential
import imported_oracle
import pytest
import real_warp
import warp_oracle
from conftest import KGEN, ROOT
from dataset import read_records

CASES = ROOT / "tests" / "cases"
ACCEPTED = sorted((CASES / "accepted").glob("*.py"))
REFUSED = sorted((CASES / "refused").glob("*.py"))


def marks(path, pattern):
    lines = enumerate(path.read_text().split("\n"), 1)
    return {(number, found[1]) for number, line in lines if (found := re.search(pattern, line))}


def reported(stderr, path, kind):
    found = re.findall(rf"^{re.escape(str(path))}:(\d+):\d+: {kind}.* \[(\w+)\]$", stderr, re.MULTILINE)
    return {(int(line), name) for line, name in found}


@pytest.fixture(scope="module")
def accepted(kgen, tmp_path_factory):
    output = tmp_path_factory.mktemp("accepted") / "dataset"
    result = kgen("extract", CASES / "accepted", "-o", output, "--emit", "cpp,cuda")
    return output, result.stderr


@pytest.mark.parametrize("path", ACCEPTED, ids=lambda path: path.stem)
def test_every_kernel_compiles_and_has_warps_text(accepted, path, monkeypatch):
    output, stderr = accepted
    monkeypatch.syspath_prepend(CASES)
    records = [r for r in read_records(output) if r["metadata"]["file"] == f"accepted/{path.name}"]
    assert len(records) == path.read_text().count("@wp.kernel"), re.findall(".*: refused.*", stderr)
    for record in records:
        assert list(warp_oracle.text_faults(record)) == []
    for record in records:
        assert imported_oracle.difference(record) == ""
    assert reported(stderr, path, "warning") == marks(path, r"# warns: (\w+)")


@pytest.mark.parametrize("path", REFUSED, ids=lambda path: path.stem)
def test_refusals_name_the_line_and_reason(kgen, tmp_path, path):
    result = kgen("extract", path, "-o", tmp_path / "out", "--emit", "cpp", "--verify", "none", status=1)
    assert reported(result.stderr, path, "refused") == marks(path, r"# refused(?: by both)?: (\w+)")
    assert result.stderr.count(": refused") == path.read_text().count("@wp.kernel")


def rejected_by_both():
    for path in REFUSED:
        preamble, *kernels = path.read_text().split("@wp.kernel\n")
        for kernel in kernels:
            if "refused by both" in kernel:
                name = re.match(r"def (\w+)", kernel)[1]
                yield pytest.param(name, f"{preamble}@wp.kernel\n{kernel}", id=name)


@pytest.mark.parametrize(("name", "source"), list(rejected_by_both()))
def test_warp_rejects_it_too(name, source):
    module = real_warp.load(source)
    with pytest.raises(Exception):  # noqa: B017 - Warp fails with whatever Python or Clang raises
        real_warp.find_kernel(module, name).module.load("cpu", block_dim=1)


def test_builtin_table_accepts_only_what_warp_does():
    accepted, agreed = differential.compare(KGEN, differential.builtin_calls(1500, random.Random(1)))
    assert agreed == accepted > 400


def test_random_edits_are_refused_or_match_warp(accepted):
    count, agreed = differential.compare(KGEN, differential.mutants(Path(accepted[0]), 1000, random.Random(1)))
    assert agreed == count > 150
