"""An extracted record means what the original means, or the kernel is refused. Warp runs the original to say what."""

import json

import pytest
import warp_calls
from dataset import read_records
from warp_versions import VERSIONS

PROBE = "\n\n@wp.kernel\ndef probe(o: wp.array[float]):\n    o[0] = {}\n"
LOOP = "\n\n@wp.kernel\ndef probe(o: wp.array[float]):\n    for s in range(3):\n        o[0] += 3.0\n"
COMPONENTS = """

@wp.kernel
def probe(o: wp.array[float]):
    f = wp.vec2()
    f[1] = f[1] + 4.0
    f[1] = f[1] + 5.0
    o[0] = f[1]
"""
ASSERTS = "\n\n@wp.kernel\ndef probe(o: wp.array[float]):\n    assert o[0] == 0.0\n    o[0] = 9.0\n"
# True and false, but only Python knows.
SURELY, NEVER = "import os\nif os.sep:\n    ", "import os\nif not os.sep:\n    "
DETERMINISTIC = "wp.config.deterministic = wp.DeterministicMode.RUN_TO_RUN\n"
MAIN = '\nif __name__ == "__main__":\n'
OLD, NEW = "GAIN = 1.0\n", "GAIN = 9.0\n"


def project(before, value="GAIN", after="", kernel=None, **others):
    main = "import warp as wp\n" + before + (kernel or PROBE.format(value)) + after
    return {"main": main} | others


def starred(exports):
    return project("from old import *\nfrom new import *\n", old=OLD, new=NEW + exports)


def changed(statement):
    return project("import sys\nimport tuning\n" + statement + "\n", "tuning.GAIN", tuning=OLD)


# In each, Warp's value is 9, and a reader who misses something gets another value or another text.
EXTRACTED = {
    "all-extended": starred('__all__ = []\n__all__.extend(["GAIN"])\n'),
    "all-appended": starred('__all__ = []\n__all__.append("GAIN")\n'),
    "all-added-to": starred('__all__ = []\n__all__ += ["GAIN"]\n'),
    "all-leaves-out": project("from new import *\nfrom old import *\n", old=OLD + "__all__ = []\n", new=NEW),
    "assigned-again": project(OLD + NEW),
    "assigned-in-dead-branch": project(NEW + "DEBUG = False\nif DEBUG:\n    " + OLD),
    "set-from-a-command-line": project(
        "SIZE = 3\nGAIN = SIZE * 3.0\n",
        after=MAIN + "    flags = parser().parse_args()\n    SIZE = flags.size\n    GAIN = SIZE * 3.0\n",
    ),
    "option-in-dead-branch": project(
        'DEBUG = False\nif DEBUG:\n    wp.set_module_options({"max_unroll": 1})\n', kernel=LOOP
    ),
    "option-in-live-branch": project(
        'DEBUG = True\nif DEBUG:\n    wp.set_module_options({"max_unroll": 1})\n', kernel=LOOP
    ),
    "option-after-kernel": project("", after='\nwp.set_module_options({"max_unroll": 1})\n', kernel=LOOP),
    "unrolling-in-config": project("wp.config.max_unroll = 1\n", kernel=LOOP),
    "option-that-does-not-matter": project(NEW + "wp.config.enable_vector_component_overwrites = True\n"),
    "debugging-from-a-command-line": project(NEW + "def set_up(name, value):\n    setattr(wp.config, name, value)\n"),
    "mode-in-unknown-branch": project(NEW + NEVER + 'wp.config.mode = "debug"\n'),
    "mode-in-another-file": project(
        NEW + "import setup\n", setup="import os, warp as wp\nwp.config.mode = os.getenv('NO_MODE', 'release')\n"
    ),
    "line-info-in-unknown-branch": project(NEVER + "wp.config.lineinfo = True\n", kernel=ASSERTS),
    "determinism-that-does-not-matter": project(NEW + SURELY + DETERMINISTIC),
    "options-that-only-python-knows": project(
        NEW + 'import os\nwp.set_module_options({"fast_math": not os.sep, "max_unroll": len(os.sep)})\n'
    ),
    "member-named-as-a-global": project(NEW + "class T:\n    GAIN = GAIN\n", "T.GAIN"),
    "type-checking": project("from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    " + OLD + "else:\n    " + NEW),
    "patched-by-a-test": project(
        "import tuning\n",
        "tuning.GAIN",
        tuning=NEW,
        test_main="import tuning, warp as wp\ndef test_it(monkeypatch):\n"
        '    monkeypatch.setattr(wp, "array", list)\n    monkeypatch.setattr(tuning, "GAIN", 1.0)\n',
    ),
    "instance-changed": project("vec5 = wp.types.vector(5, float)\nother = vec5()\nother[0] = 1.0\n", "vec5(9.0)[0]"),
    "other-constant-changed": project(
        "import tuning\ntuning.OTHER = 2.0\n", "tuning.GAIN", tuning=NEW + "OTHER = 1.0\n"
    ),
}
IMPORT = "import warp as wp\n"
SCALED = "@wp.func\ndef scaled(x: float):\n    return GAIN * x\n"
BOX = "@wp.struct\nclass Box:\n    side: {}\n"
# The record cannot have the original's text, but has its value.
REWRITTEN = {
    "two-constants": project(
        "from a import scaled\nGAIN = 3.0 / 2.0\n", "scaled(GAIN)", a=IMPORT + "GAIN = 6.0\n" + SCALED
    ),
    "two-helpers-with-one-text": project(
        "import a, b\n",
        "a.scaled(b.scaled(1.0))",
        a=IMPORT + "GAIN = 2.0\n" + SCALED,
        b=IMPORT + "GAIN = 4.5\n" + SCALED,
    ),
    "hidden-builtin": project(
        "from a import low\n@wp.func\ndef min(x: float, y: float):\n    return x * y\n",
        "min(low(3.0), 3.0)",
        a=IMPORT + "@wp.func\ndef low(x: float):\n    return min(x, 5.0)\n",
    ),
    "two-structs": project(
        "import a\n" + BOX.format("float"), "Box(4.5).side * float(a.Box(2).side)", a=IMPORT + BOX.format("int")
    ),
    "kernels-own-name": project(
        "from a import scaled\n", "scaled(3.0)", a=IMPORT + "probe = 3.0\n" + SCALED.replace("GAIN", "probe")
    ),
    "static-method": project(
        "",
        kernel="class K:\n    @staticmethod\n    @wp.kernel\n    def probe(o: wp.array[float]):\n        o[0] = 9.0\n",
        after="probe = K.probe\n",
    ),
    "debug-mode": project(NEW + 'wp.set_module_options({"mode": "debug", "lineinfo": True})\n'),
    "form-feeds": project("\f\n" + NEW, kernel="\f@wp.kernel\ndef probe(o: wp.array[float]):\n\f\n    o[0] = GAIN\n"),
    "generic": project(
        "from typing import Any\n",
        kernel="@wp.kernel\ndef probe(o: wp.array[Any]):\n    o[0] = o.dtype(9)\n",
        after='wp.overload(probe, {"o": wp.array[float]})\n',
    ),
}
REFUSED = {
    "module-attribute": (changed("tuning.GAIN = 9.0"), "ambiguous_name"),
    "updated-attribute": (changed("tuning.GAIN *= 9.0"), "ambiguous_name"),
    "setattr": (changed('setattr(tuning, "GAIN", 9.0)'), "ambiguous_name"),
    "computed-setattr": (changed('for name in ["GAIN"]:\n    setattr(tuning, name, 9.0)'), "ambiguous_name"),
    "alias": (changed("other = tuning\nother.GAIN = 9.0"), "ambiguous_name"),
    "import-alias": (changed("import tuning as other\nother.GAIN = 9.0"), "ambiguous_name"),
    "vars": (changed("vars(tuning).update(GAIN=9.0)"), "ambiguous_name"),
    "sys-modules": (changed('sys.modules["tuning"].GAIN = 9.0'), "ambiguous_name"),
    "parameter": (changed("def tune(it):\n    it.GAIN = 9.0\ntune(tuning)"), "ambiguous_name"),
    "another-file": (changed("import setup") | {"setup": "import tuning\ntuning.GAIN = 9.0\n"}, "ambiguous_name"),
    "globals": (project(OLD + 'globals()["GAIN"] = 9.0\n'), "ambiguous_name"),
    "global-statement": (project(OLD + "def tune():\n    global GAIN\n    GAIN = 9.0\ntune()\n"), "ambiguous_name"),
    "class-alias": (project("class T:\n    " + OLD + "U = T\nU.GAIN = 9.0\n", "T.GAIN"), "ambiguous_name"),
    "vector-alias": (project("V = wp.vec2(1.0)\nW = V\nW[0] = 9.0\n", "V[0]"), "ambiguous_name"),
    "all-computed": (starred('__all__ = [name.upper() for name in ["gain"]]\n'), "ambiguous_name"),
    "option-in-unknown-branch": (
        project('import os\nif os.sep:\n    wp.set_module_options({"max_unroll": 1})\n', kernel=LOOP),
        "ambiguous_option",
    ),
    "changed-dictionary-of-options": (
        project(
            'OPTIONS = {}\nOPTIONS["max_unroll"] = 1\ndef tune():\n    wp.set_module_options(OPTIONS)\ntune()\n',
            kernel=LOOP,
        ),
        "ambiguous_option",
    ),
    "set-by-the-script": (project(NEW, after=MAIN + "    " + OLD), "ambiguous_name"),
    "assertion-in-debug-mode": (project(SURELY + 'wp.config.mode = "debug"\n', kernel=ASSERTS), "ambiguous_option"),
    "assertion-in-debug-module": (
        project('wp.set_module_options({"mode": "debug"})\n', kernel=ASSERTS),
        "ambiguous_option",
    ),
    "deterministic-atomics": (project(SURELY + DETERMINISTIC, kernel=LOOP), "ambiguous_option"),
    "unrolling-that-only-python-knows": (
        project('import os\nwp.set_module_options({"max_unroll": len(os.sep)})\n', kernel=LOOP),
        "ambiguous_option",
    ),
    "component-overwrites": (
        project("wp.config.enable_vector_component_overwrites = True\n", kernel=COMPONENTS),
        "ambiguous_option",
    ),
}


@pytest.fixture
def extracted(kgen, tmp_path):
    def run(files, status):
        (tmp_path / "in").mkdir()
        for name, text in files.items():
            (tmp_path / "in" / f"{name}.py").write_text(text)
        result = kgen("extract", tmp_path / "in", "-o", tmp_path / "out", "--emit", "cpp", status=status)
        return list(read_records(tmp_path / "out")), result.stderr + result.stdout

    return run


@pytest.fixture
def newest(warps):
    return warps[VERSIONS[-1]]


@pytest.mark.parametrize("name", EXTRACTED)
def test_the_record_is_the_original(extracted, newest, tmp_path, name):
    [record], _ = extracted(EXTRACTED[name], 0)
    record["metadata"]["file"] = "main.py"
    assert newest.call(warp_calls.original_value, tmp_path / "in") == 9.0
    assert newest.call(warp_calls.imported_differences, [record], tmp_path / "in") == [""]


@pytest.mark.parametrize("name", REWRITTEN)
def test_a_rewritten_record_computes_what_the_original_does(extracted, newest, tmp_path, name):
    [record], _ = extracted(REWRITTEN[name], 0)
    assert newest.call(warp_calls.original_value, tmp_path / "in") == 9.0
    assert newest.call(warp_calls.record_value, record) == 9.0
    assert newest.call(warp_calls.text_faults, [record]) == []


def test_a_generic_kernel_gives_a_record_for_each_overload(extracted):
    kernel = "from typing import Any\n@wp.kernel\ndef probe(o: wp.array[Any], n: int):\n    o[n] = o[0]\n"
    overloads = (
        "wp.overload(probe, [wp.array[int], int])\n"
        "for T in (wp.float16, wp.float64):\n    wp.overload(probe, {'o': wp.array(dtype=T)})\n"
        "@wp.overload\ndef probe(o: wp.array[wp.vec3], n: int): ...\n"
    )
    records, _ = extracted(project("", kernel=kernel, after=overloads), 0)
    types = ["wp.array[int]", "wp.array(dtype=wp.float16)", "wp.array(dtype=wp.float64)", "wp.array[wp.vec3]"]
    sources = [f"@wp.kernel\ndef probe(o: {kind}, n: int):\n    o[n] = o[0]\n" for kind in types]
    assert [record["python_source"] for record in records] == sources


@pytest.mark.parametrize(
    "overloads",
    [
        "for v, t in zip(VECTORS, SCALARS):\n    CALL\n",
        "PAIRS = [(wp.vec2f, wp.float32), (wp.vec2d, wp.float64)]\n"
        "for v, t in PAIRS:\n    for _ in range(1):\n        CALL\n",
        "forms = {t: CALL for t, v in zip(SCALARS, VECTORS)}\n",
    ],
    ids=["zip", "pairs", "comprehension"],
)
def test_overloads_are_read_from_loops(extracted, overloads):
    lists = "from typing import Any\nSCALARS = [wp.float32, wp.float64]\nVECTORS = (wp.vec2f, wp.vec2d)\n"
    kernel = "@wp.kernel\ndef probe(o: {}, n: {}):\n    o[0] = o[0] * n\n"
    overloads = overloads.replace("CALL", "wp.overload(probe, [wp.array[v], t])")
    records, _ = extracted(project(lists, kernel=kernel.format("wp.array[Any]", "Any"), after=overloads), 0)
    assert [record["python_source"] for record in records] == [
        kernel.format("wp.array[wp.vec2f]", "wp.float32"),
        kernel.format("wp.array[wp.vec2d]", "wp.float64"),
    ]


@pytest.mark.parametrize("name", REFUSED)
def test_a_kernel_that_python_changes_is_refused(extracted, newest, tmp_path, name):
    files, reason = REFUSED[name]
    _, messages = extracted(files, 1)
    assert newest.call(warp_calls.original_value, tmp_path / "in") == 9.0
    [refusal] = json.loads((tmp_path / "out" / "manifest.json").read_text())["refusals"]
    assert (refusal["kernel"], refusal["reason"]) == ("probe", reason)
    assert "main.py:" in messages and "kgen capture" in messages


def test_a_comment_in_a_format_field_hides_no_kernel(extracted, newest):
    title = 'TITLE = f"""{\n    GAIN  # the run\'s gain\n}"""\n'
    [record], _ = extracted(project(NEW + title), 0)
    # Only Python 3.12 and later can import the original.
    assert record["python_source"] == NEW + PROBE.format("GAIN")
    assert newest.call(warp_calls.text_faults, [record]) == []
