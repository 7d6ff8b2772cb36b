"""A value that the kernel does not read is in nothing that `extract` or `lower` writes."""

import itertools
import json
import os
import random
import re
import subprocess
import sys

import pytest
import warp_calls
from conftest import KGEN, ROOT
from dataset import read_records
from warp_versions import VERSIONS

# Every unread value, key and comment holds one of these.
UNREAD = re.compile(r"hush|7777777")
IMPORTS = "import enum\nimport os\nimport warp as wp\n"


def kernel(value, name="probe"):
    body = value if "\n" in value else f"    o[0] = {value}\n"
    return f"\n\n@wp.kernel\ndef {name}(o: wp.array[float]):\n{body}"


# The constants, and what the kernel stores.
CASES = {
    "dict": ('S = {"dt": 9.0, "api_key": "hush"}\nDT = S["dt"]', "DT"),
    "static": ('S = {"dt": 9.0, "hush": 7777777}', 'wp.static(S["dt"])'),
    "list": ('S = ["hush", 9.0, 7777777]', "wp.static(S[-2])"),
    "nested": ('S = {"a": [("hush", {"b": 9.0, "c": "hush"}), 7777777], "d": {}}', 'wp.static(S["a"][0][1]["b"])'),
    "dict-call": ('B = dict(dt=9.0, key="hush")\nS = dict(B, other=7777777)', 'wp.static(S["dt"])'),
    "merged": ('B = {"dt": 7777777, "key": "hush"}\nS = {**B, "dt": 9.0}', 'wp.static(S["dt"])'),
    "starred": ('B = ("hush", 9.0)\nS = [7777777, *B]', "wp.static(S[2])"),
    "repeated-key": ('S = {"dt": 7777777, "dt": 9.0}', 'wp.static(S["dt"])'),
    "named-entry": ('KEY = "hush"\nDT = 9.0\nS = {KEY: 1, "dt": DT, "key": KEY}', 'wp.static(S["dt"])'),
    "entry-for-python": ('S = {"dt": 9.0, "key": os.getenv("hush"), "f": lambda: f"hush{1}"}', 'wp.static(S["dt"])'),
    "through-an-unread-entry": ('A = (9.0, "hush")\nB = (A[0], A[1])', "wp.static(B[0])"),
    "subscripted-literal": ('DT = ("hush", 9.0)[1]', "DT"),
    "unpacked": ('KEY, DT = "hush", 9.0  # hush', "DT"),
    "unpacked-by-name": ('P = ((4.0, "hush"), 7777777, 5.0)\n(A, KEY), PIN, B = P', "A + B"),
    "chained": ('S = T = (9.0, "hush")', "wp.static(T[0])"),
    "one-line": ('KEY = "hush"; DT = 9.0  # hush', "DT"),
    "comments": ('S = [  # hush\n    9.0,\n    # hush\n    "#hush",  # hush\n]  # hush', "wp.static(S[0])"),
    "annotated": ('S: dict[str, object] = {"dt": 9.0, "key": "hush"}', 'wp.static(S["dt"])'),
    "alias": ('S = {"dt": 9.0, "key": "hush"}\nT = S\nU = T', 'wp.static(U["dt"])'),
    "len": ('S = ["hush", 7777777, ("hush",)]', "wp.static(3.0 * len(S))"),
    "truth": ('S = {"key": "hush"}', "wp.static(4.0 * bool(S) + (5.0 if S else 0.0))"),
    "branch": (
        'ON = True\nDT = (\n    9.0 if ON  # hush\n    else "hush"\n)\nGAIN = ON or "hush"',
        "DT * wp.static(1.0 * GAIN)",
    ),
    "loop": (
        'S = [2.0, "hush", 3.0, 7777777, 4.0]',
        "    for i in range(3):\n        o[0] += wp.static(S[2 * i])\n",
    ),
    "whole-entry": ('S = {"v": (4.0, 5.0), "key": "hush"}\nV = wp.vec2(*S["v"])', "V[0] + V[1]"),
    "type": ('S = ((2, 2), "hush")\nM = wp.types.matrix(S[0], float)', "wp.trace(M(4.5))"),
    "class": ('class C:\n    KEY, DT = "hush", 4.0\n    S = [5.0, "hush"]', "C.DT + wp.static(C.S[0])"),
    "one-line-class": ('class C: DT = 9.0; KEY = "hush"', "C.DT"),
    "enum": ('class E(enum.Enum):\n    # hush\n    KEY = "hush"\n    DT = 9.0', "wp.static(E.DT.value)"),
    "int-enum": ("class E(enum.IntEnum): PIN = 7777777; N = 9", "float(E.N)"),
    "counted-enum": (
        "class E(enum.IntEnum):\n    A = 7\n    B = enum.auto()\n    N = enum.auto()\n    PIN = 7777777",
        "float(E.N)",
    ),
    "struct": ('@wp.struct\nclass P:\n    KEY = "hush"\n    x: "float" = 7777777.0', "P(9.0).x"),
    "options": (
        'S = {"warp": {"max_unroll": 1}, "key": "hush"}\nwp.set_module_options(S["warp"])',
        "    for i in range(3):\n        o[0] += 3.0\n",
    ),
    "compiler-flags": ('wp.set_module_options({"cpu_compiler_flags": "-Dhush", "max_unroll": 1})', "9.0"),
}


def write(folder, **files):
    folder.mkdir()
    for name, text in files.items():
        (folder / f"{name}.py").write_text(text)
    return folder


def leaks(result, output):
    """Each line of the messages and of the dataset's files that holds something unread."""
    texts = [result.stdout, result.stderr, *(path.read_text() for path in output.rglob("*") if path.is_file())]
    return [line for text in texts for line in text.split("\n") if UNREAD.search(line)]


@pytest.fixture
def newest(warps):
    return warps[VERSIONS[-1]]


def check_is_the_original(warp, records, folder):
    for record in records:
        record["metadata"]["file"] = record["metadata"]["file"].removeprefix(f"{folder.name}/")
    assert warp.call(warp_calls.imported_differences, records, folder) == [""] * len(records)
    assert warp.call(warp_calls.text_faults, records) == []


@pytest.mark.parametrize("name", CASES)
def test_the_record_is_the_kernel_without_what_it_does_not_read(kgen, newest, tmp_path, name):
    constants, value = CASES[name]
    project = write(tmp_path / "in", main=IMPORTS + constants + kernel(value))
    result = kgen("extract", project, "-o", tmp_path / "out", "--emit", "cpp,cuda", "--verify", "none")
    assert leaks(result, tmp_path / "out") == []
    check_is_the_original(newest, list(read_records(tmp_path / "out")), project)


def test_equal_text_in_two_files_keeps_both_meanings(kgen, newest, tmp_path):
    table = 'S = (K, "hush")\n'
    helper = "@wp.func\ndef other():\n    return wp.static(S[0])\n"
    main = "from a import other\nK = 4.0\n" + table + kernel("wp.static(S[0]) + other()")
    project = write(tmp_path / "in", main=IMPORTS + main, a=IMPORTS + "K = 5.0\n" + table + helper)
    result = kgen("extract", project, "-o", tmp_path / "out", "--emit", "cpp", "--verify", "none")
    assert leaks(result, tmp_path / "out") == []
    assert newest.call(warp_calls.record_value, next(iter(read_records(tmp_path / "out")))) == 9.0


@pytest.mark.parametrize(
    "constants",
    [
        'S = {"dt": os.getenv("DT"), "key": "hush"}\nDT = S["dt"]',
        'DT = {"dt": 1.0, "key": "hush"}.get("dt")',
        'DT, *REST = 1.0, "hush"',
        "DT = sum([1.0, 7777777][:1])  # hush",
        'S = {"key": "hush"}; DT = S["dt"]',
        'DT = {"key": "hush" "dt": 1.0}',
    ],
)
def test_a_refusal_quotes_no_value(kgen, tmp_path, constants):
    project = write(tmp_path / "in", main=IMPORTS + constants + kernel("DT"))
    result = kgen("extract", project, "-o", tmp_path / "out", "--emit", "cpp", "--verify", "none", status=1)
    assert re.search(r"main.py:4:\d+: refused probe", result.stderr)
    assert leaks(result, tmp_path / "out") == []


@pytest.mark.parametrize("imports", ["", "import warp as wp\n"], ids=["bare", "script"])
def test_lower_keeps_only_what_is_read(imports):
    source = imports + 'KEY = "hush"\nS = {"dt": 9.0, "key": "hush"}\nDT = S["dt"]' + kernel("DT")
    script = (
        "import json, sys, kgen; a = kgen.lower(sys.argv[1]); print(json.dumps([a, kgen.lower(a['python_source'])]))"
    )
    environment = os.environ | {"KGEN": str(KGEN), "PYTHONPATH": str(ROOT / "python")}
    record, again = json.loads(subprocess.check_output([sys.executable, "-c", script, source], env=environment))
    assert record["python_source"] == 'S = {"dt": 9.0}\nDT = S["dt"]\n' + kernel("DT")
    assert again == record


class RandomProject:
    """Buries each value that a kernel reads among unread ones, in layers of containers, classes, aliases and files."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.serial = itertools.count(1)
        self.library = IMPORTS
        self.lines = []

    def name(self):
        return f"N{next(self.serial)}"

    def define(self, value):
        name = self.name()
        self.lines.append(f"{name} = {value}")
        return name

    def unread(self, depth=0):
        forms = [
            lambda: f'"hush{next(self.serial)}"',
            lambda: f"7777777{next(self.serial)}",
            lambda: 'os.getenv("hush")',
            lambda: "wp.vec2(7777777.0)",
            lambda: self.define(self.unread(depth + 1)),
            lambda: f'{{"hush": {self.unread(depth + 1)}}}',
            lambda: f"[{self.unread(depth + 1)}, {self.unread(depth + 1)}]",
        ]
        return self.random.choice(forms[: 4 if depth > 1 else None])()

    def among(self, item, other):
        """The items on one line or many, and where the given one is."""
        items = [other() for _ in range(self.random.randint(1, 3))]
        place = self.random.randint(0, len(items))
        items.insert(place, item)
        separator = self.random.choice([", ", ",\n    ", ",  # hush\n    "])
        return separator.join(items) + ",", self.random.choice([place, place - len(items)])

    def bury(self, value):
        """An expression with the same value, which takes it out of one more layer."""
        maybe_named = self.random.choice([self.define, self.define, str])
        name = self.name()
        match self.random.choice(["sequence", "dict", "call", "unpack", "class", "branch", "line", "file"]):
            case "sequence":
                items, place = self.among(value, self.unread)
                return f"{maybe_named(self.random.choice(['[{}]', '({})']).format(items))}[{place}]"
            case "dict":
                items, _ = self.among(f'"k": {value}', lambda: f'"hush{next(self.serial)}": {self.unread()}')
                return maybe_named("{" + items + "}") + '["k"]'
            case "call":
                items, _ = self.among(f"k={value}", lambda: f"hush{next(self.serial)}={self.unread()}")
                return maybe_named(f"dict({items})") + '["k"]'
            case "unpack":
                self.lines.append(f"hush{name}, {name} = {maybe_named(f'({self.unread()}, {value})')}")
            case "class":
                gap = self.random.choice([" ", "\n    "])
                self.lines.append(f"class {name}:{gap}hush = {self.unread()}; k = {value}  # hush")
                return f"{name}.k"
            case "branch":
                self.lines.append(f"{name} = {self.unread()} if {self.define('False')} else {value}")
            case "line":
                self.lines.append(f"{self.name()} = {self.unread()}; {name} = {value}  # hush")
            case "file" if self.is_in_one_file:
                self.library += "\n".join([*self.lines, f"{name} = {value}\n"])
                self.lines = [f"from library import {name} as A{name}"]
                self.is_in_one_file = False
                return f"A{name}"
            case _:
                return value
        return name

    def kernel(self, number):
        self.lines, self.is_in_one_file = [], True
        value = f"{number}.5"
        for _ in range(self.random.randint(1, 4)):
            value = self.bury(value)
        result = self.define(value)
        return "\n".join(self.lines) + kernel(self.random.choice([result, f"wp.static({result})"]), f"k{number}")


@pytest.mark.parametrize("seed", range(3))
def test_no_unread_value_reaches_any_output(kgen, newest, tmp_path, seed):
    made = RandomProject(seed)
    main = IMPORTS + "\n\n".join(made.kernel(number) for number in range(50))
    project = write(tmp_path / "in", main=main, library=made.library)
    result = kgen("extract", project, "-o", tmp_path / "out", "--emit", "cpp,cuda", "--verify", "none")
    assert leaks(result, tmp_path / "out") == []
    records = list(read_records(tmp_path / "out"))
    assert len(records) == 50, result.stderr
    check_is_the_original(newest, records, project)
