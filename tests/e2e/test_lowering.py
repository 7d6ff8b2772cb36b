"""Lowering against real Warp. Each file in tests/cases says in its comments what kgen must report."""

import ast
import contextlib
import re

import pytest
import warp_calls
from conftest import KGEN, ROOT
from dataset import read_records

CASES = ROOT / "tests" / "cases"
ACCEPTED = sorted((CASES / "accepted").glob("*.py"))
REFUSED = sorted((CASES / "refused").glob("*.py"))
VERSIONED = sorted((CASES / "versioned").glob("*.py"))


def marks(path, pattern):
    lines = enumerate(path.read_text().split("\n"), 1)
    return {(number, found[1]) for number, line in lines if (found := re.search(pattern, line))}


def marked_statements(source):
    """The lines of each statement that is marked `refused by both`."""
    lines = source.split("\n")
    marked = {number for number, line in enumerate(lines, 1) if "refused by both" in line}
    with contextlib.suppress(SyntaxError):
        statements = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.stmt)]
        marked |= {line for it in statements if it.lineno in marked for line in range(it.lineno, it.end_lineno + 1)}
    return marked


def reported(stderr, path, kind):
    found = re.findall(rf"^{re.escape(str(path))}:(\d+):\d+: {kind}.* \[(\w+)\]$", stderr, re.MULTILINE)
    return {(int(line), name) for line, name in found}


def each_kernel(path):
    """The name of each kernel, and a source that holds only it."""
    preamble, *kernels = path.read_text().split("@wp.kernel\n")
    named = ((re.match(r"def (\w+)", kernel), kernel) for kernel in kernels)
    return {name[1]: f"{preamble}@wp.kernel\n{kernel}" for name, kernel in named if name}


@pytest.fixture(scope="module")
def accepted(kgen, warp, tmp_path_factory):
    output = tmp_path_factory.mktemp("accepted") / "dataset"
    result = kgen("extract", CASES / "accepted", "-o", output, "--emit", "cpp,cuda", *warp.flags)
    return output, result.stderr


@pytest.mark.parametrize("path", ACCEPTED, ids=lambda path: path.stem)
def test_every_kernel_compiles_and_has_warps_text(accepted, warp, path):
    output, stderr = accepted
    records = [r for r in read_records(output) if r["metadata"]["file"] == f"accepted/{path.name}"]
    assert len(records) == path.read_text().count("@wp.kernel"), re.findall(".*: refused.*", stderr)
    assert warp.call(warp_calls.text_faults, records) == []
    assert warp.call(warp_calls.imported_differences, records, CASES) == [""] * len(records)
    assert reported(stderr, path, "warning") == marks(path, rf"# warns(?: in .*{warp.version}.*)?: (\w+)")


@pytest.mark.parametrize("path", REFUSED, ids=lambda path: path.stem)
def test_refusals_name_the_line_and_reason(kgen, warp, tmp_path, path):
    result = kgen("extract", path, "-o", tmp_path / "out", "--emit", "cpp", "--verify", "none", *warp.flags, status=1)
    assert reported(result.stderr, path, "refused") == marks(path, r"# refused(?: by both)?: (\w+)")
    assert result.stderr.count(": refused") == path.read_text().count("@wp.kernel")


@pytest.mark.parametrize("path", REFUSED, ids=lambda path: path.stem)
def test_warp_rejects_them_too(warp, path):
    marked = {name: source for name, source in each_kernel(path).items() if "refused by both" in source}
    for name, source in marked.items():
        lines = warp.call(warp_calls.rejected_lines, source, name)
        assert lines is not None, name
        assert not lines or lines & marked_statements(source), (name, lines)


def test_a_fault_of_the_check_is_no_rejection(warp):
    source = "@wp.kernel\ndef k(x: wp.array[float]):\n    x[0] = y\n"
    assert warp.call(warp_calls.rejected_lines, source, "k") == {3}
    with pytest.raises(RuntimeError, match="other"):
        warp.call(warp_calls.rejected_lines, source, "other")


@pytest.mark.parametrize("path", VERSIONED, ids=lambda path: path.stem)
def test_each_dialect_accepts_what_its_warp_does(kgen, warp, tmp_path, path):
    result = kgen("extract", path, ACCEPTED[0], "-o", tmp_path, "--emit", "cpp,cuda", *warp.flags)
    records = {r["metadata"]["kernel_name"]: r for r in read_records(tmp_path) if r["metadata"]["file"] == path.name}
    assert warp.call(warp_calls.text_faults, list(records.values())) == []
    refused = {name: source for name, source in each_kernel(path).items() if name not in records}
    built = [name for name, source in refused.items() if warp.call(warp_calls.rejected_lines, source, name) is None]
    excused = re.findall(rf"def (\w+).*# unsupported in .*{warp.version}", path.read_text())
    assert sorted(built) == sorted(excused), result.stderr


def test_only_names_that_warp_lacks_are_called_undefined(warp):
    assert warp.call(warp_calls.names_called_undefined, KGEN) == [f"Warp {warp.version} has no `FLT_MAX`"]


def test_builtin_table_accepts_just_what_warp_does(warp):
    counts = warp.call(warp_calls.compare_builtin_calls, KGEN, 1000)
    assert counts["printed_alike"] == counts["accepted"] > 250
    assert counts["rejected_by_warp"] == counts["called_invalid"] > 150


def test_random_edits_get_warps_verdict_and_text(accepted, warp):
    counts = warp.call(warp_calls.compare_mutants, KGEN, accepted[0], 700)
    assert counts["printed_alike"] == counts["accepted"] > 100
    assert counts["rejected_by_warp"] == counts["called_invalid"] > 100
