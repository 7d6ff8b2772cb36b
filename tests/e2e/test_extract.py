"""`kgen extract` on projects: imports, files as people save them, and hostile folders."""

import json

import imported_oracle
import pytest
import warp_oracle
from conftest import ROOT
from dataset import read_records

PROJECT = ROOT / "tests" / "cases" / "project" / "sim"
KERNEL = "@wp.kernel\ndef heat(t: wp.array[float]):\n    if t[0] > 0.0:\n\n        t[0] = 20.0  # °C\n"
MODULE = "import warp as wp\n\n" + KERNEL


@pytest.fixture
def extract(kgen, tmp_path):
    """Write the files, extract them as text, and give (records by kernel name, refusals)."""

    def run(files, status=0):
        for name, content in files.items():
            path = tmp_path / "in" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        output = tmp_path / "out"
        kgen("extract", tmp_path / "in", "-o", output, "--emit", "cpp", "--verify", "none", status=status, timeout=120)
        refusals = json.loads((output / "manifest.json").read_text())["refusals"]
        return {record["metadata"]["kernel_name"]: record for record in read_records(output)}, refusals

    return run


def test_a_package_becomes_an_ordinary_dataset(kgen, tmp_path):
    kgen("extract", PROJECT, "-o", tmp_path, "--license", "MIT")
    kgen("validate", tmp_path, "--deep")
    records = {record["metadata"]["kernel_name"]: record for record in read_records(tmp_path)}
    assert sorted(records) == ["collide", "local_hides_helper", "push"]
    source = (PROJECT / "solvers" / "contact.py").read_text()
    start = source.index("@wp.kernel(enable_backward")
    assert records["collide"]["python_source"].endswith(source[start : source.index("\n\n\n", start) + 1])
    metadata = records["collide"]["metadata"]
    assert [metadata[key] for key in ("category", "verified", "file", "line", "license")] == [
        "extracted",
        "compile",
        "sim/solvers/contact.py",
        source[:start].count("\n") + 2,
        "MIT",
    ]
    for record in records.values():
        assert list(warp_oracle.text_faults(record)) == []
        assert "define" in record["llvm_ir"]
    assert str(ROOT) not in (tmp_path / "manifest.json").read_text()


def test_gathered_kernels_match_the_imported_ones(extract, tmp_path, monkeypatch):
    files = {f"sim/{path.relative_to(PROJECT)}": path.read_text() for path in PROJECT.rglob("*.py")}
    # The installed Python may be too old for this string, which is there for kgen to pass over.
    files["sim/solvers/contact.py"] = files["sim/solvers/contact.py"].replace('"none"', "None")
    records, _ = extract(files)
    monkeypatch.syspath_prepend(tmp_path / "in")
    for name in ("collide", "local_hides_helper"):
        records[name]["metadata"]["file"] = "sim/solvers/contact.py"
        assert imported_oracle.difference(records[name]) == ""


@pytest.mark.parametrize(
    "content",
    [
        MODULE.encode("utf-8-sig"),
        MODULE.replace("\n", "\r\n"),
        MODULE.replace("\n", "\r"),
        MODULE.rstrip(),
        ("#!/usr/bin/env python\n# -*- coding: latin-1 -*-\n" + MODULE).encode("latin-1"),
        ("# vim: fileencoding=shift_jis\n" + MODULE).encode("shift_jis"),
        "\f\n" + MODULE + "\f\nprint wp.config, 'in Python 2'\n",
    ],
    ids=["bom", "crlf", "cr", "no-final-newline", "latin-1", "shift-jis", "form-feeds"],
)
def test_any_way_of_saving_gives_the_same_source(extract, content):
    records, _ = extract({"a.py": content})
    assert records["heat"]["python_source"] == KERNEL


def test_tabs_stay_as_written(extract):
    records, _ = extract({"a.py": MODULE.replace("    ", "\t")})
    assert records["heat"]["python_source"] == KERNEL.replace("    ", "\t")
    assert list(warp_oracle.text_faults(records["heat"])) == []


def test_a_bad_file_costs_only_itself(extract):
    records, refusals = extract(
        {
            "big.py": "#" * (5 << 20),
            "good.py": MODULE,
            "latin.py": MODULE.encode("latin-1"),
            "wide.py": MODULE.encode("utf-16"),
        }
    )
    assert list(records) == ["heat"]
    assert [(r["file"], r["line"], r["reason"]) for r in refusals] == [
        ("in/big.py", 1, "limit_exceeded"),
        ("in/latin.py", 7, "unreadable_file"),
        ("in/wide.py", 1, "unreadable_file"),
    ]


def uses(expression):
    return f"import warp as wp\n@wp.kernel\ndef user(t: wp.array[float]):\n    t[0] = {expression}\n"


def helper(name, expression):
    return f"import warp as wp\n@wp.func\ndef {name}(a: float, b: float):\n    return {expression}\n"


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"a.py": "from b import X\n" + uses("X"), "b.py": "from a import X\n"}, "undefined_name"),
        ({"a.py": "from b import *\n" + uses("X"), "b.py": "from a import *\n"}, "undefined_name"),
        ({"a.py": "X = Y\nY = X\n" + uses("X.x")}, "ambiguous_name"),
        (
            {
                "a.py": "from b import f\n" + helper("add", "a") + uses("f(1.0, 2.0) + 3.0"),
                "b.py": helper("f", "a + b"),
            },
            "name_conflict",
        ),
        ({"a.py": "from elsewhere import *\n" + uses("sqrt(2.0)")}, "foreign_library"),
        ({"a.py": "X = 1.0 2.0\n" + uses("X")}, "syntax_error"),
    ],
    ids=[
        "import-cycle",
        "star-cycle",
        "alias-cycle",
        "hidden-operator",
        "foreign-star",
        "broken-constant",
    ],
)
def test_what_cannot_be_known_is_refused(extract, files, reason):
    _, refusals = extract(files, status=1)
    assert [(refusal["kernel"], refusal["reason"]) for refusal in refusals] == [("user", reason)]


def test_nothing_is_executed_and_link_loops_end(extract, tmp_path):
    (tmp_path / "in" / "sub").mkdir(parents=True)
    (tmp_path / "in" / "sub" / "up").symlink_to("..")
    (tmp_path / "in" / "self.py").symlink_to("self.py")
    records, refusals = extract({"sub/a.py": f"open({str(tmp_path / 'ran')!r}, 'w')\n{MODULE}"})
    assert [record["metadata"]["file"] for record in records.values()] == ["in/sub/a.py"]
    assert refusals == []
    assert not (tmp_path / "ran").exists()


def test_bad_arguments_fail_before_any_output(kgen, tmp_path):
    assert "missing.py" in kgen("extract", tmp_path / "missing.py", "-o", tmp_path / "out", status=1).stderr
    assert "--verify" in kgen("extract", PROJECT, "-o", tmp_path / "out", "--verify", "run", status=2).stderr
    assert not (tmp_path / "out").exists()
