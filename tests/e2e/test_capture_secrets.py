"""No value that a kernel does not read may reach any file or message of `kgen capture`."""

import json
import os
import random
import struct
import sys

import pytest
import warp_calls
from dataset import read_records
from warp_versions import VERSIONS

HEADER = """import collections, dataclasses, os, types
from typing import Any
import warp as wp

wp.set_module_options({"enable_backward": False})
launches = []

def module(**members):
    made = types.ModuleType("settings")
    vars(made).update(members)
    return made

def klass(**members): return type("Settings", (), members)
def record(**members): return dataclasses.make_dataclass("Record", members)(**members)
def named(**members): return collections.namedtuple("Named", members)(**members)
def namespace(**members): return types.SimpleNamespace(**members)

@wp.struct
class Account:
    rate: float
    pin: int

def account(rate, pin):
    made = Account()
    made.rate, made.pin = rate, pin
    return made
"""
FOOTER = """
for kernel, arguments, out in launches:
    wp.launch(kernel, 1, [*arguments, out], device="cpu")
"""


class Program:
    """Each kernel stores one number that it takes from among secrets."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.secrets, self.environment, self.expected, self.text = [], {}, {}, HEADER

    def number(self):
        """Too long to turn up in a hash, and exact in an int32."""
        self.secrets.append(self.random.randrange(10**9, 2 * 10**9))
        return self.secrets[-1]

    def secret(self):
        if self.random.random() < 0.3:
            name = f"SETTING_{len(self.environment)}"
            self.environment[name] = f"key-{self.number()}"
            return f"os.environ[{name!r}]"
        return self.random.choice(["{}", "{}.0", "'key-{}'", "[{}]", "{{{}: 1}}"]).format(self.number())

    def bury(self, value):
        """An expression that holds the value among secrets, and the steps from it to the value."""
        steps = ""
        for _ in range(self.random.randint(1, 3)):
            items = [self.secret() for _ in range(self.random.randint(1, 3))]
            items.insert(place := self.random.randint(0, len(items)), value)
            kind = self.random.choice(["dict", "list", "tuple", "module", "klass", "record", "named", "namespace"])
            if kind == "dict":
                value = "{" + ", ".join(f"'m{index}': {item}" for index, item in enumerate(items)) + "}"
                steps = f"['m{place}']{steps}"
            elif kind in ("list", "tuple"):
                value = ("[{}]" if kind == "list" else "({})").format(", ".join(items))
                steps = f"[{self.random.choice([place, place - len(items)])}]{steps}"
            else:
                value = f"{kind}({', '.join(f'm{index}={item}' for index, item in enumerate(items))})"
                steps = f".m{place}{steps}"
        return value, steps

    def ways(self, n):
        """What is buried, the body that gets n from it at AT, and perhaps a helper, parameters and their arguments."""
        secret, number = self.secret, self.number
        vector = "wp.types.vector(length=Any, dtype=float)"
        return {
            "entry": lambda: (f"{n}.0", "out[0] = wp.static(AT)"),
            "length": lambda: (f"[{secret()}] * {n}", "out[0] = float(wp.static(len(AT)))"),
            "test": lambda: (f"'key-{number()}'", f"out[0] = wp.static({n}.0 if AT != '' else 0.0)"),
            "get": lambda: (f"dict(a={n}.0, b={secret()})", "out[0] = wp.static(AT.get('a'))"),
            "component": lambda: (f"wp.vec2i({n}, {number()})", "out[0] = float(wp.static(AT[0]))"),
            "struct": lambda: (f"account({n}.0, {number()})", "out[0] = wp.static(AT.rate)"),
            "choice": lambda: (f"{n}.0", "out[0] = wp.static(AT if True else PIN)"),
            "either": lambda: (f"{n}.0", "out[0] = wp.static(NUMBER or PIN)"),
            "loop": lambda: (
                f"[1.0, {secret()}, {n - 1}.0, {secret()}]",
                "total = 0.0\nfor k in range(0, 4, 2):\n    total += wp.static(AT[k])\nout[0] = total",
            ),
            "loops": lambda: (
                f"[{{0: {n}.0, 1: {secret()}}}, {secret()}]",
                "for j in range(1):\n    for k in range(1):\n        out[0] = wp.static(AT[j][k])",
            ),
            "skipped_pass": lambda: (
                f"[{number()}.0, {n}.0]",
                "for k in range(2):\n    if wp.static(k > 0):\n        out[0] = wp.static(AT[k])",
            ),
            "shadowed": lambda: (0, f"for PIN in range(1):\n    out[PIN] = float(wp.static(PIN + {n}))"),
            "dead_static": lambda: (number(), f"out[0] = {n}.0\nif wp.static(False):\n    print(wp.static(AT))"),
            "dead_name": lambda: (0, f"if wp.static(AT):\n    print(PIN)\nout[0] = {n}.0 if True else float(PIN)"),
            "empty_loop": lambda: (0, f"out[0] = {n}.0\nfor k in range(wp.static(AT)):\n    out[k] = float(PIN)"),
            "annotation": lambda: (n, "out[0] = float(len(v))", None, "v: VECTOR", "VECTOR()"),
            "default": lambda: (f"{n}.0", "out[0] = get()", "get(x: float = AT): return x"),
            "unused_default": lambda: (number(), f"out[0] = get({n})", "get(x: int = AT): return float(x)"),
            "generic": lambda: (
                f"[{number()}.0, {secret()}, 1.0, {n - 1}.0, {secret()}]",
                "out[0] = pick(wp.vec2()) + pick(wp.vec3())",
                f"pick(v: {self.random.choice(['Any', vector])}): return wp.static(AT[len(v)])",
            ),
            "parameter": lambda: (number(), f"out[0] = {n}.0", None, "pin: int", "AT"),
            "array": lambda: (
                number(), "out[0] = float(a.shape[0])", None, "a: wp.array[int]", f"wp.full({n}, AT, int)"
            ),
            "field": lambda: (f"account({n}.0, {number()})", "out[0] = a.rate", None, "a: Account", "AT"),
            "fields": lambda: (
                f"account({n}.0, {number()})", "out[0] = a[0].rate", None,
                "a: wp.array[Account]", "wp.array([AT], dtype=Account)",
            ),
            "through_helper": lambda: (
                number(), f"put(a)\nout[0] = {n}.0", "put(to: wp.array[int]): to[0] = 1",
                "a: wp.array[int]", "wp.full(2, AT, int)",
            ),
            "scratch": lambda: (
                number(), f"a[0] = 0\nout[0] = {n}.0", None, "a: wp.array[int]", "wp.full(2, AT, int)"
            ),
        }  # fmt: skip

    def add(self, way):
        n, index = self.random.randint(2, 9), len(self.expected)
        value, body, helper, parameter, argument = (*self.ways(n)[way](), None, None, None)[:5]
        holder, steps = self.bury(str(value))
        lines = [f"HOLDER = {holder}", f"PIN = {self.number()}"]
        lines += ["NUMBER = AT"] * ("NUMBER" in body)
        lines += [f"@wp.func\ndef {helper}"] * bool(helper)
        lines += [f"@wp.kernel\ndef {way}({f'{parameter}, ' if parameter else ''}out: wp.array[float]):"]
        lines += [f"    {line}" for line in body.splitlines()]
        lines += [f"launches.append(({way}, [{argument or ''}], wp.zeros(1)))"]
        text = "\n".join(lines).replace("VECTOR", "wp.types.vector(length=AT, dtype=float)")
        text = text.replace("AT", f"HOLDER{steps}")
        for name in ("HOLDER", "PIN", "NUMBER", "get(x", "get()", f"get({n})"):
            text = text.replace(name, name.replace("(", f"_{index}(") if "(" in name else f"{name}_{index}")
        if self.random.random() < 0.5:
            text = "def make():\n    " + text.replace("\n", "\n    ") + "\nmake()"
        self.text += f"\n{text}\n"
        self.expected[way] = n


def leaks(secrets, folder, result):
    contents = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    contents["messages"] = (result.stdout + result.stderr).encode()
    forms = [form for number in secrets for form in (str(number).encode(), struct.pack("d", number))]
    return [(name, form) for name, content in contents.items() for form in forms if form in content]


@pytest.fixture
def capture(kgen, tmp_path):
    def run(text, python, *arguments, environment=(), status=0):
        (tmp_path / "main.py").write_text(text)
        variables = os.environ | {"WARP_CACHE_PATH": str(tmp_path / "cache"), "CUDA_VISIBLE_DEVICES": ""}
        command = ["-o", "out/dataset", "--keep", "out/raw", "--emit", "cpp", "--", python, "main.py", *arguments]
        return kgen("capture", *command, cwd=tmp_path, env=variables | dict(environment), status=status)

    return run


def test_no_unread_value_reaches_any_output(capture, warp, tmp_path):
    program = Program(VERSIONS.index(warp.version) + int(os.environ.get("KGEN_TEST_SEED", 0)))
    for way in program.ways(0):
        program.add(way)
    token = f"--token={program.number()}"
    result = capture(program.text + FOOTER, warp.python, token, environment=program.environment)
    assert leaks(program.secrets, tmp_path / "out", result) == []

    records = list(read_records(tmp_path / "out/dataset"))
    stored = {
        record["metadata"]["kernel_name"]: [example["outputs"][-1]["values"] for example in record["examples"]]
        for record in records
    }
    assert stored == {name: [[n]] for name, n in program.expected.items()}, result.stderr
    assert warp.call(warp_calls.text_faults, records) == []


def test_a_refusal_quotes_no_unread_value(capture, tmp_path):
    text = f"""{HEADER}
SETTINGS = {{"sizes": [1, 2], "key": "key-1234567891"}}

@wp.kernel
def fails_the_second_time(out: wp.array[int]):
    for k in range(1):
        out[0] = wp.static(int(SETTINGS["sizes"][k]))

@wp.kernel
def unsupported(out: wp.array[wp.bfloat16]):
    out[0] = wp.bfloat16(wp.static(float(len(SETTINGS))))

@wp.kernel
def changed(out: wp.array[int]):
    for k in range(1):
        out[0] = wp.static(LATER[k])

LATER = [1]
wp.launch(unsupported, 1, [wp.zeros(1, wp.bfloat16)], device="cpu")
SETTINGS["sizes"][0], LATER[0] = SETTINGS["key"], 1987654321
for kernel in (fails_the_second_time, changed):
    wp.launch(kernel, 1, [wp.zeros(1, int)], device="cpu")
"""
    result = capture(text, sys.executable, status=1)
    assert leaks([1234567891, 1987654321], tmp_path / "out", result) == []
    refusals = json.loads((tmp_path / "out/dataset/manifest.json").read_text())["refusals"]
    assert [each["reason"] for each in refusals] == ["capture_failed", "unsupported_feature", "changed_since_compiled"]


def test_a_raw_capture_that_may_hold_unread_values_is_refused(capture, tmp_path):
    (tmp_path / "out/raw/one").mkdir(parents=True)
    old = {"name": "k", "file": "k.py", "line": 1, "warp_version": VERSIONS[0], "warp_folder": "", "code": ""}
    (tmp_path / "out/raw/one/kernel.json").write_text(json.dumps(old | {"sources": ["KEY = 1"], "own_names": []}))
    result = capture("print('ran')", sys.executable, status=1)
    assert "is from another kgen" in result.stderr and result.stdout == ""
