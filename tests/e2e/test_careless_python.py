"""Python as a model writes it. Real Warp says which of it is a `compile_error`."""

import textwrap

import pytest
import warp_calls
from dataset import read_records
from eval_tools import scorer

IMPORTS = "import math\nimport random\nfrom typing import List, Optional\n\nimport numpy as np\n"
PLAIN = "def twice(a):\n    return 2.0 * a\n"


def answer(body="y[i] = 2.0 * x[i]", before="", x="wp.array[float]", decorator="@wp.kernel"):
    head = f"{decorator}\ndef double(x: {x}, y: wp.array[float]):\n    i = wp.tid()\n"
    return f"{before}\n{head}{textwrap.indent(body, '    ')}\n"


def with_helper(body):
    return answer("y[i] = twice(x[i])", f"@wp.func\ndef twice(a: float):\n{textwrap.indent(body, '    ')}\n")


EXPRESSIONS = """wp.select(i > 0, 1.0, 2.0); wp.FLT_MAX; wp.Vec3(1.0)[0]; wp.math.sqrt(x[i]); wp.is_nan(x[i])
wp.ones(3)[0]; wp.zeros_like(x)[0]; wp.types.float32(i); tid(); sum(x); sorted(x)[0]; divmod(x[i], 2.0)[0]
math.hypot(x[i], 1.0); math.abs(x[i]); math.PI; np.maximum(x[i], 0.0); np.linalg.norm(x); np.random.rand()
random.random(); np.array([1.0])[0]; (1.0, 2.0)[i]; wp.tile_load(x, shape=x.shape[0])[0]"""
ANNOTATIONS = """list; list[float]; List[float]; Optional[float]; np.ndarray; wp.array; wp.array(float); wp.Array[float]
wp.array(dtype=np.float32); wp.array(dtype="float"); wp.array(dtype=wp.float); wp.float32[:]"""


def each(text):
    return text.replace("\n", "; ").split("; ")


REJECTED = [
    *(answer(f"y[i] = {expression}", IMPORTS) for expression in each(EXPRESSIONS)),
    *(answer(x=annotation, before=IMPORTS) for annotation in each(ANNOTATIONS)),
    answer("if x[i] < 0.0:\n    raise ValueError('negative')"),
    answer("for j in range(3):\n    print(f'{j}')"),
    answer("if (t := x[i]) > 0.0:\n    y[i] = t"),
    answer("if i < 4:\n    v = [x[j] for j in range(3)]"),
    answer("global TOTAL"),
    answer("wp.synchronize()"),
    answer("y[i] = twice(x[i])", f"wp.init()\n{PLAIN}"),
    answer("y[i] = twice(x[i])", "twice = lambda a: 2.0 * a"),
    answer("y[i] = hypot(x[i], 1.0)", "from math import hypot"),
    answer("y[i] = TABLE[0]", IMPORTS + "TABLE = np.array([1.0])"),
    answer("y[i] = TABLE[0]", "TABLE = wp.constant([1.0])"),
    answer("first(y)", "@wp.kernel\ndef first(y: wp.array[float]):\n    y[0] = 1.0\n"),
    answer(decorator="@wp.kernel(device='cuda')"),
    with_helper("try:\n    return 2.0 * a\nexcept ValueError:\n    return 0.0"),
    answer("y[i] = pair(x[i])[0]", "@wp.func\ndef pair(a: float) -> tuple:\n    return a, a\n"),
    with_helper("return (lambda b: b + b)(a)"),
]
RIGHT = [
    answer("y[i] = np.sign(x[i]) * np.abs(2.0 * x[i])", IMPORTS),
    answer("y[i] = copysign(2.0 * x[i], x[i])", "from math import copysign"),
    answer("y[i] = 2.0 * min(x[i], x[i])", "from warp import *"),
    answer(x="wp.array(dtype=float, requires_grad=True)"),
]
# Much like some of the rejected ones, but only Python can tell what they mean.
UNREADABLE = [
    answer("if DEBUG:\n    raise ValueError()\ny[i] = 2.0 * x[i]", "DEBUG = False"),
    answer("y[i] = TWO * x[i]", f"{PLAIN}TWO = twice(1.0)"),
    answer("y[i] = wp.static(twice(1.0)) * x[i]", PLAIN),
    answer("y[i] = twice(x[i])", PLAIN.replace("(a)", "(a: float)") + "twice = wp.func(twice)"),
    answer(x="Floats", before="def floats():\n    return wp.array[float]\nFloats = floats()"),
]


@pytest.mark.parametrize(
    "answers, reason",
    [(REJECTED, "compile_error"), (RIGHT, "correct"), (UNREADABLE, "unsupported")],
    ids=lambda it: it if isinstance(it, str) else "",
)
def test_verdicts(kgen, tmp_path, answers, reason):
    (tmp_path / "double.py").write_text(answer(before="import warp as wp"))
    kgen("extract", tmp_path / "double.py", "-o", tmp_path / "dataset", "--emit", "cpp")
    (record,) = read_records(tmp_path / "dataset")
    pairs = [(record, f"```python\n{text}```") for text in answers]
    _, verdicts, _ = scorer(kgen, tmp_path)(pairs, "--target", "python", against=[record])
    assert [(text, it["detail"]) for text, it in zip(answers, verdicts, strict=True) if it["reason"] != reason] == []


def test_warp_rejects_just_those(warp):
    assert [text for text in REJECTED if warp.call(warp_calls.rejected_lines, text, "double") is None] == []
    for text in RIGHT + UNREADABLE:
        assert "double_cpu_kernel_forward" in warp.call(warp_calls.forward_text, text, "double")
