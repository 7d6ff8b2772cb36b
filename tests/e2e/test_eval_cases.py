"""`kgen eval` on answers that are easy to misjudge. Each record's example is what real Warp computes."""

import json
import os
import textwrap

import nvidia_tools
import pytest
import real_warp
import warp_launch
from dataset import read_records
from eval_answers import plain_for_atomic
from eval_tools import scorer, with_body
from warp_versions import VERSIONS

KERNELS = """
import warp as wp

G = 6.674e-11
K_B = 1.380649e-23


@wp.kernel
def attraction(x: wp.array[float], z: wp.array[float], y: wp.array[float]):
    i = wp.tid()
    y[i] = G * x[i] * x[i] / (1.0 + z[i] * z[i])


@wp.kernel
def thermal_energy(x: wp.array[wp.float64], y: wp.array[wp.float64]):
    i = wp.tid()
    y[i] = wp.float64(1.5) * wp.float64(K_B) * x[i]


@wp.kernel
def total(x: wp.array[float], y: wp.array[float]):
    i = wp.tid()
    wp.atomic_add(y, 0, x[i])


@wp.kernel
def racy_total(x: wp.array[float], y: wp.array[float]):
    i = wp.tid()
    y[0] = y[0] + x[i]


@wp.kernel
def cancelling(x: wp.array[float], z: wp.array[float], y: wp.array[float]):
    i = wp.tid()
    y[i] = (x[i] * 1000.0 - x[i] * 1000.0) + z[i] * 0.001


@wp.kernel
def gate(x: wp.array[float], z: wp.array[float], y: wp.array[float]):
    i = wp.tid()
    if x[i] < 0.37:
        y[i] = 1.0
    elif x[i] + z[i] + 1.0 > 3.0:
        y[i] = 2.0
    elif int(z[i] * 100.0) < -777:
        y[i] = 3.0


@wp.kernel
def limited(x: wp.array[float], z: wp.array[float], y: wp.array[float]):
    i = wp.tid()
    y[i] = (x[i] - 0.5) / z[i]
    if y[i] > 4.0:
        y[i] = 4.0
    if y[i] < -4.0:
        y[i] = -4.0


@wp.kernel
def guarded(x: wp.array[float], z: wp.array[float], y: wp.array[float]):
    i = wp.tid()
    y[i] = wp.where(z[i] > 0.0, x[i] / z[i], 1.0)


@wp.struct
class Pair:
    low: float
    high: float


@wp.func
def middle(pair: Pair):
    return 0.5 * (pair.low + pair.high)


@wp.func
def root(value: float):
    return wp.sqrt(wp.abs(value))


@wp.kernel
def blend(x: wp.array[float], z: wp.array[float], y: wp.array[float]):
    i = wp.tid()
    pair = Pair()
    pair.low = wp.min(x[i], z[i])
    pair.high = 1.0
    y[i] = root(middle(pair))
"""
VALUES = {"x": [0.25, 1.7, -0.6, 2.3], "z": [1.1, -0.4, 0.9, 1.9], "y": [0.0] * 4}


@pytest.fixture(scope="module")
def records(kgen, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")
    (folder / "cases.py").write_text(KERNELS)
    kgen("extract", folder / "cases.py", "-o", folder / "dataset", "--emit", "cpp,cuda,llvm,ptx")
    found = {record["metadata"]["kernel_name"]: record for record in read_records(folder / "dataset")}
    module = real_warp.load(KERNELS)
    for name, record in found.items():
        kernel = real_warp.find_kernel(module, name)
        inputs = [{"name": arg.label, "shape": [4], "values": VALUES[arg.label]} for arg in kernel.adj.args]
        example = {"dim": [4], "inputs": inputs}
        values = warp_launch.forward(kernel, example)["y"].tolist()
        record["examples"] = [example | {"outputs": [{"name": "y", "shape": [4], "values": values}]}]
    return found


@pytest.fixture
def judge(kgen, tmp_path, records):
    """The verdicts on answers to the kernels that they name."""

    def run(target, answers, **process):
        pairs = [(records[name], text) for name, text in answers]
        return scorer(kgen, tmp_path)(pairs, "--target", target, against=list(records.values()), **process)[1:]

    return run


def check(judge, target, cases):
    verdicts, warnings = judge(target, [(name, text) for name, text, _ in cases])
    details = json.dumps([verdict["detail"] for verdict in verdicts], indent=1)
    assert [verdict["reason"] for verdict in verdicts] == [reason for _, _, reason in cases], details
    return verdicts, warnings


def written(record, target, body, before=""):
    """An answer in plain C++ or CUDA, with arrays x, y and z and the index i."""
    if target == "cpp":
        start, owner = "size_t i = task_index;", "_wp_args->"
    else:
        start, owner = "size_t i = blockIdx.x * blockDim.x + threadIdx.x; if (i >= dim.size) return;", "var_"
    element = "CUDA_CALLABLE auto& operator[](size_t at) { return a.data[at * a.strides[0] / sizeof *a.data]; }"
    for name in (entry["name"] for entry in record["examples"][0]["inputs"]):
        start += f"struct {{ decltype({owner}{name}) a; {element} }} {name}{{{owner}{name}}};"
    return with_body(record, f"{start}\n{body}", before, target)


@pytest.mark.parametrize("target", ["cpp", "cuda"])
def test_tolerance_boundaries_and_races(judge, records, target):
    gate = "if (x[i] {} 0.37f) y[i] = 1; else if ({}) y[i] = 2; else if ((int)(z[i] * 100.0f) {} -777) y[i] = 3;"
    atomic = "atomicAdd(&y[0], x[i]);" if target == "cuda" else "__atomic_fetch_add(&y[0], x[i], __ATOMIC_RELAXED);"
    cases = [
        ("attraction", "y[i] = x[i] / (z[i] * z[i] + 1) * x[i] * 6.674e-11f;", "correct"),
        ("attraction", "y[i] = 0;", "wrong_output"),
        ("attraction", "y[i] = 6.674e-11f * x[i] * x[i];", "wrong_output"),
        ("thermal_energy", "y[i] = x[i] * 1.380649e-23 * 1.5;", "correct"),
        ("thermal_energy", "y[i] = 0;", "wrong_output"),
        ("thermal_energy", "y[i] = static_cast<float>(x[i] * 1.380649e-23 * 1.5);", "wrong_output"),
        ("cancelling", "y[i] = (x[i] * 1000 + z[i] * 0.001f) - x[i] * 1000;", "correct"),
        ("cancelling", "y[i] = z[i] * 0.001f;", "correct"),
        ("cancelling", "y[i] = z[i] * 0.002f;", "wrong_output"),
        ("gate", gate.format("<", "x[i] + (z[i] + 1) > 3", "<"), "correct"),
        ("gate", gate.format("<", "x[i] > 2 - z[i]", "<"), "correct"),
        ("gate", gate.format("<=", "x[i] + z[i] > 2", "<"), "wrong_output"),
        ("gate", gate.format("<", "x[i] + z[i] >= 2", "<"), "wrong_output"),
        ("gate", gate.format("<", "x[i] + z[i] > 2", "<="), "wrong_output"),
        ("total", atomic, "correct"),
        ("total", "if (i == 0) for (size_t j = dim.size; j-- > 0;) y[0] += x[j];", "correct"),
        ("total", "y[0] = y[0] + x[i];", "race"),
        ("racy_total", "y[0] += x[i];", "correct"),
        ("racy_total", atomic, "correct"),
    ]
    verdicts, _ = check(judge, target, [(name, written(records[name], target, body), why) for name, body, why in cases])
    off_by_a_tie = verdicts[11]
    assert 0.5 < off_by_a_tie["tests_passed"] / (1 + off_by_a_tie["fresh_inputs"]) < 1


def test_an_input_that_divides_by_zero_counts_only_if_the_quotient_is_discarded(judge, records):
    limit = "if (y[i] > 4) y[i] = 4; if (y[i] < -4) y[i] = -4;"
    cases = [
        ("limited", "y[i] = x[i] / z[i] - 0.5f / z[i];" + limit, "correct"),
        ("limited", "y[i] = x[i] / z[i] + 0.5f / z[i];" + limit, "wrong_output"),
        ("guarded", "y[i] = z[i] > 0 ? x[i] / z[i] : 1;", "correct"),
        ("guarded", "y[i] = z[i] >= 0 ? x[i] / z[i] : 1;", "wrong_output"),
    ]
    check(judge, "cpp", [(name, written(records[name], "cpp", body), why) for name, body, why in cases])


LOAD_X = """
    %stride_at = getelementptr i8, ptr %args, i64 32
    %stride = load i32, ptr %stride_at
    %step = sext i32 %stride to i64
    %offset = mul i64 %i, %step
    %at = getelementptr i8, ptr %xs, i64 %offset
    %x = load float, ptr %at
"""


def test_a_race_in_llvm_ir_counts_unless_the_reference_has_it(judge, records):
    def module(name, body):
        return f"""define void @{name}_cpu_kernel_forward(ptr %dim, i64 %i, ptr %args) {{
          %xs = load ptr, ptr %args
          %field = getelementptr i8, ptr %args, i64 {56 * (len(records[name]["examples"][0]["inputs"]) - 1)}
          %ys = load ptr, ptr %field
          {body}
          ret void
        }}"""

    # Every thread borrows y[0] and puts it back, which no order of whole threads can show.
    borrows = "%y = load float, ptr %ys\nstore float 9.0, ptr %ys\nstore float %y, ptr %ys\n"
    borrows += "call void @real(ptr %dim, i64 %i, ptr %args)"
    real = records["gate"]["llvm_ir"].replace("@gate_cpu_kernel_forward", "@real")
    real = real.replace("byval", "byref")
    cases = [
        ("total", records["total"]["llvm_ir"], "correct"),
        ("total", module("total", LOAD_X + "%old = atomicrmw fadd ptr %ys, float %x monotonic"), "correct"),
        ("gate", real + module("gate", borrows), "race"),
    ]
    check(judge, "llvm", cases)


@pytest.mark.parametrize("version", VERSIONS)
def test_a_plain_function_is_an_answer_under_every_warp(kgen, tmp_path, version):
    """Warp's own function is a template from 1.19 on. Its LLVM IR is a plain function in every version."""
    (tmp_path / "total.py").write_text(KERNELS.split("@wp.kernel\ndef racy_total")[0])
    kgen("extract", tmp_path / "total.py", "-o", tmp_path / "data", "--emit", "cpp,llvm", "--warp-version", version)
    (record,) = (each for each in read_records(tmp_path / "data") if each["metadata"]["kernel_name"] == "total")
    plain = "void total_cpu_kernel_forward(wp::launch_bounds_t<1> dim, size_t task_index, wp_args_total* a) {\n"
    plain += "wp::atomic_add(a->y, 0, *wp::address(a->x, builtin_tid1d()));\n}"
    answers = [plain, f'extern "C" {plain}', f"template <bool>\nstatic {plain}", plain.replace("_add", "_sub")]
    if "template" not in record["cpp_forward"]:
        del answers[2]
    score = scorer(kgen, tmp_path)
    _, verdicts, _ = score([(record, text) for text in answers], against=[record])
    assert [verdict["reason"] for verdict in verdicts] == ["correct"] * (len(answers) - 1) + ["wrong_output"]

    module = """define void @total_cpu_kernel_forward(ptr %dim, i64 %i, ptr %args) {
      %xs = load ptr, ptr %args
      %field = getelementptr i8, ptr %args, i64 56
      %ys = load ptr, ptr %field
      LOAD_X
      %old = atomicrmw fadd ptr %ys, float %x monotonic
      ret void
    }""".replace("LOAD_X", LOAD_X)
    answers = [record["llvm_ir"], module, module.replace("fadd", "fsub")]
    _, verdicts, _ = score([(record, text) for text in answers], "--target", "llvm", against=[record])
    assert [verdict["reason"] for verdict in verdicts] == ["correct", "correct", "wrong_output"]


@pytest.mark.parametrize("target", ["cpp", "cuda"])
def test_what_surrounds_right_code_does_not_make_it_wrong(judge, records, target):
    record = records["blend"]
    code, support = record[f"{target}_forward"], record[f"{target}_support"]
    name = f"blend_{'cpu' if target == 'cpp' else 'cuda'}_kernel_forward"
    device = "" if target == "cpp" else "__device__ "
    headers = "".join(f"#include <{header}>\n" for header in ("cmath", "cstdint", "algorithm", "limits", "math.h"))
    standard = "std::int32_t one = 1; float low = std::min({x[i], z[i], std::numeric_limits<float>::max()});"
    standard += "y[i] = std::sqrt(std::abs(0.5f * (low + one)));"
    own_struct = "struct Pair { float low, high; };\n"
    own_helper = f"static {device}float root_0(float value) {{ return sqrtf(fabsf(value)); }}\n"
    main = f"\n#include <vector>\nint main() {{ std::vector<float> x(4); {name}(x); }}"
    answers = [
        written(record, target, standard, headers),
        written(record, target, "y[i] = sqrt(abs(0.5f * (min(x[i], z[i]) + 1)));", headers + "using namespace std;"),
        f"<answer>\n{code}\n</answer>",
        f"{code}<|im_end|>",
        "1. Here:\n" + textwrap.indent(f"```cpp\n{code}\n```", "    "),
        f"```cpp\n{code}\n```\nUsage:\n```cpp\n{name}(dim, 0, &args);\n```",
        code + main,
        f"// The caller fills in struct wp_args_blend {{ x, z, y }}.\n{code}",
        f'#include "builtin.h"\n{support}\n\n{code}',
        support.split("struct wp_args_")[0] + code,
        own_helper + code,
        own_struct + code,
    ]
    wrong_helper = own_helper.replace("sqrtf", "2 * sqrtf") + code
    beyond = written(record, target, "y[i] = std::cyl_bessel_j(0, x[i]);", headers)
    cases = [("blend", text, "correct") for text in answers]
    verdicts, _ = check(
        judge, target, [*cases, ("blend", wrong_helper, "wrong_output"), ("blend", beyond, "unsupported")]
    )
    assert [verdict["exact"] for verdict in verdicts[2:6]] == [True] * 4
    assert (verdicts[-1]["compiles"], verdicts[-1]["correct"]) == (False, False)


def test_python_scripts_and_what_kgen_cannot_read(judge, records):
    source = records["total"]["python_source"]
    script = f"import numpy as np\nimport warp as wp\n\nwp.init()\n\n{source}\n"
    main = "def main():\n    y = wp.zeros(1)\n    wp.launch(total, 4, [wp.array(np.ones(4)), y])\n    print(y)\n\n"
    computed = "def one():\n    return sum(0.5 for _ in 'ab')\n\nONE = one()\n\n" + source.replace(
        "x[i])", "x[i] * ONE)"
    )
    rejected = source.replace("x[i])", "x[i] + 1)")
    cases = [
        ("total", script, "correct"),
        ("total", f"{script}{main}if __name__ == '__main__':\n    main()\n", "correct"),
        ("total", f"```python\n{script}```\nRun it so:\n```python\n{main}```", "correct"),
        ("total", plain_for_atomic(records["total"], "python"), "race"),
        ("total", rejected, "compile_error"),
        ("total", computed, "unsupported"),
    ]
    verdicts, warnings = check(judge, "python", cases)
    assert [(v["compiles"], v["correct"]) for v in verdicts[-2:]] == [(False, False), (False, False)]
    assert "1 of the completions use what kgen cannot run" in warnings

    example = records["total"]["examples"][0]
    in_warp = warp_launch.forward(real_warp.find_kernel(real_warp.load(computed), "total"), example)
    assert in_warp["y"].tolist() == example["outputs"][0]["values"]
    with pytest.raises(RuntimeError, match="Input types must be the same"):
        warp_launch.forward(real_warp.find_kernel(real_warp.load(rejected), "total"), example)


def test_answers_for_another_target_are_named(judge, records):
    fields = {"cuda": "cuda_forward", "llvm": "llvm_ir", "ptx": "ptx", "python": "python_source"}
    cases = [("total", f"```\n{records['total'][field]}\n```", "wrong_target") for field in fields.values()]
    _, warnings = check(judge, "cpp", cases)
    assert all(f"score them with --target {target}" in warnings for target in fields)


@pytest.mark.skipif(not nvidia_tools.find_ptxas(), reason="ptxas (CUDA toolkit) is not installed")
def test_ptx_is_assembled_without_a_gpu(judge, records):
    ptx = records["total"]["ptx"]
    answers = [ptx, ptx.replace("%r", "%reg"), ptx.replace("ret;", "return;"), ptx.replace("total_cuda", "sum_cuda")]
    verdicts, warnings = judge(
        "ptx", [("total", text) for text in answers], env=os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    )
    assert [(v["exact"], v["compiles"], v["correct"], v["reason"]) for v in verdicts] == [
        (True, True, None, "no_gpu"),
        (False, True, None, "no_gpu"),
        (False, False, None, "compile_error"),
        (False, False, None, "missing_forward"),
    ]
    assert "there is no GPU" in warnings
