"""`kgen eval`: its scores, its reading of real files, and its sandbox."""

import ast
import json
import re
import resource
import struct
import subprocess
import sys

import eval_mutants
import eval_verdicts
import pytest
from conftest import KGEN
from dataset import read_records
from eval_answers import FIELDS, renamed
from eval_tools import scorer, with_body
from made_records import metadata


@pytest.fixture(scope="module")
def dataset(kgen, tmp_path_factory):
    folder = tmp_path_factory.mktemp("eval") / "dataset"
    kgen("batch", "-n", 11, "-s", 8001, "--emit", "cpp,llvm,cuda", "--checkpoint", folder)
    return folder


@pytest.fixture
def score(kgen, tmp_path):
    return scorer(kgen, tmp_path)


def emptied(record, target):
    name = record["metadata"]["kernel_name"]
    if target in ("cpp", "cuda"):
        return with_body(record, "", target=target)
    if target == "llvm":
        return f"define void @{name}_cpu_kernel_forward(ptr %dim, i64 %task, ptr %args) {{ ret void }}"
    tree = ast.parse(record["python_source"])
    next(node for node in tree.body if getattr(node, "name", "") == name).body = [ast.Pass()]
    return ast.unparse(tree)


@pytest.mark.parametrize("target", FIELDS)
def test_references_are_right_under_any_names_and_empty_bodies_are_wrong(score, dataset, target):
    records = list(read_records(dataset))
    answers = []
    for record in records:
        reference = record[FIELDS[target]]
        answers += [(record, reference), (record, renamed(record, target)), (record, emptied(record, target))]
    report, verdicts, _ = score(answers, "--target", target, "-k", "1,2,3", against=dataset)
    got = [(verdict["exact"], verdict["compiles"], verdict["reason"]) for verdict in verdicts]
    assert got == [(True, True, "correct"), (False, True, "correct"), (False, True, "wrong_output")] * len(records)
    assert all(verdict["stored_examples"] == 2 and verdict["fresh_inputs"] > 0 for verdict in verdicts)
    assert all((v["tests_passed"] == 2 + v["fresh_inputs"]) == v["correct"] for v in verdicts)
    for group in (report, *report["categories"].values()):
        assert (group["exact"], group["compiles"], group["correct"]) == pytest.approx((1 / 3, 1, 2 / 3))
        assert group["pass_at_k"] == pytest.approx({"1": 2 / 3, "2": 1, "3": 1})
    assert report["categories"].keys() == {record["metadata"]["category"] for record in records}


def test_most_mutants_are_wrong(dataset):
    command = [sys.executable, eval_mutants.__file__, dataset, "--kgen", KGEN, "--per-record", "6", "--at-least", "0.9"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize("target", ["cpp", "cuda"])
def test_each_kind_of_answer_gets_its_verdict(kgen, tmp_path, target):
    folder = tmp_path / "dataset"
    kgen(
        "batch",
        "-n",
        12,
        "-s",
        8002,
        "--features",
        "atomic=20,float64=20",
        "--emit",
        "cpp,cuda",
        "--checkpoint",
        folder,
    )
    command = [sys.executable, eval_verdicts.__file__, folder, "--kgen", KGEN, "--target", target, "-n", "3"]
    result = subprocess.run([*command, "--tiny", "3"], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert all(kind in result.stdout for kind in ("plain_for_atomic", "float32_for_float64", "zeros_for_tiny"))


SCALE = "@wp.kernel\ndef scale(x: wp.array[float], k: float):\n    i = wp.tid()\n    x[i] = x[i] * k\n"


@pytest.fixture
def scale():
    def example(x, k):
        inputs = [{"name": "x", "shape": [2], "values": x}, {"name": "k", "shape": [], "values": [k]}]
        return {"dim": [2], "inputs": inputs, "outputs": [inputs[0] | {"values": [value * k for value in x]}]}

    return {
        "id": "00000000000000aa",
        "python_source": SCALE,
        "cpp_support": "struct wp_args_scale { wp::array_t<float> x; float k; };",
        "cpp_forward": "void scale_cpu_kernel_forward(wp::launch_bounds_t<1> dim, size_t i, wp_args_scale* a)\n"
        "{\n    a->x.data[i] *= a->k;\n}",
        "examples": [example([1.0, 2.0], 3.0), example([0.5, 4.0], 0.25)],
        "metadata": metadata("scale"),
    }


def test_memorised_outputs_and_sizes_fail_on_fresh_inputs(score, scale):
    memorised = with_body(scale, "a->x.data[i] = a->k == 3 ? (i ? 6 : 3) : (i ? 1 : 0.125f);")
    two_threads = with_body(scale, "if (i < 2) a->x.data[i] *= a->k;")
    answers = [(scale, memorised), (scale, two_threads)]
    _, verdicts, _ = score(answers, against=[scale])
    assert [(v["reason"], v["detail"][:11]) for v in verdicts] == [("wrong_output", "fresh input")] * 2
    report, _, warnings = score(answers, "--fresh-inputs", 0, against=[scale])
    assert report["correct"] == 1
    assert "stored examples alone" in warnings


SYSTEM_CALL = """
static long call(long number, const void* first, long second, long third) {
    long result;
    asm volatile("syscall" : "=a"(result) : "a"(number), "D"(first), "S"(second), "d"(third) : "rcx", "r11", "memory");
    return result;
}
"""


def forged(report):
    """Code that sends a report which starts so and goes on with zeros, and then ends its process."""
    message = ", ".join(map(str, struct.pack("<Q100s", 100, report)))
    return f"char message[] = {{{message}}}; call(1, (void*)4, (long)message, 108); call(231, 0, 0, 0);"


def test_misbehaving_completions_each_get_a_verdict(score, scale, tmp_path):
    private, created = tmp_path / "private.h", tmp_path / "created"
    private.write_text("a->x.data[i] *= a->k; // private words\n")
    # A report that claims no failure, and one with a reason of its own, framed as the worker frames them.
    silent, claim = forged(b""), forged(struct.pack("<16x?Q", True, 7) + b"correct")
    cases = [
        ("*(volatile int*)0 = 1;", "crash"),
        ("a->x.data[i + 1] = 1;", "out_of_bounds"),
        ("while (true) {}", "timeout"),
        ('asm volatile("1: jmp 1b");', "timeout"),
        ("long all = -1; asm volatile(\"movq $8, %%r10\" ::: \"r10\"); call(14, 0, (long)&all, 0);"
         ' asm volatile("1: jmp 1b");', "timeout"),
        ("while (true) *(char*)malloc(1 << 24) = 1;", "memory"),
        ("scale_cpu_kernel_forward(dim, i, a);", "memory"),
        ("static char big[1L << 33]; big[i] = 1;", "memory"),
        (f'#include "{private}"', "compile_error"),
        (f'asm(".incbin \\"{private}\\"");', "bad_ir"),
        (f'call(2, "{private}", 0, 0);', "forbidden_call"),
        (f'call(85, "{created}", 0644, 0);', "forbidden_call"),
        (f'call(87, "{private}", 0, 0);', "forbidden_call"),
        ("call(57, 0, 0, 0);", "forbidden_call"),
        ("call(41, (void*)1, 1, 0);", "forbidden_call"),
        ("call(34, 0, 0, 0);", "forbidden_call"),
        ("char byte; call(0, (void*)4, (long)&byte, 1);", "wrong_output"),
        ("call(309, 0, 0, 0);", "wrong_output"),  # getcpu, which malloc may call, is allowed.
        (silent, "crash"),
        (claim, "crash"),
        ("call(231, 0, 0, 0);", "crash"),
    ]  # fmt: skip
    answers = [(scale, with_body(scale, body, SYSTEM_CALL)) for body, _ in cases]
    answers.append((scale, with_body(scale, "", "#define ONE(x) x x x x x x x x x x\n" + "ONE(" * 12 + ";" + ")" * 12)))
    answers.append((scale, scale["cpp_forward"]))
    _, verdicts, _ = score(answers, "--timeout", 1, "--memory-mb", 256, "-j", 1, against=[scale])

    *listed, bomb, last = verdicts
    assert [verdict["reason"] for verdict in listed] == [reason for _, reason in cases]
    assert [verdict["detail"] for verdict in listed[-3:-1]] == ["it gives no outputs", "it overwrites its own report"]
    assert bomb["reason"] in ("memory", "timeout") and not bomb["compiles"]
    assert [verdict["correct"] for verdict in verdicts] == [False] * (len(verdicts) - 1) + [True]
    assert last["reason"] == "correct"
    assert "private words" not in json.dumps(verdicts)
    assert private.exists() and not created.exists()


def test_python_completions_are_never_executed(score, scale, tmp_path):
    writes = f"open({str(tmp_path / 'created')!r}, 'w').close()\n" + SCALE
    answers = [writes, SCALE.replace("k: float", "k: int").replace("* k", "* float(k)"), SCALE.replace("* k", "* j")]
    _, verdicts, _ = score([(scale, text) for text in answers], "--target", "python", against=[scale])
    assert [verdict["reason"] for verdict in verdicts[1:]] == ["wrong_signature", "compile_error"]
    assert verdicts[2]["detail"].startswith("line 4: ")
    assert not (tmp_path / "created").exists()


def test_python_completions_may_call_what_warp_writes_in_python(score, scale):
    answer = SCALE.replace("* k", "* k * wp.norm_l2(wp.vec2(0.0, 1.0))")
    _, verdicts, _ = score([(scale, answer)], "--target", "python", against=[scale])
    assert verdicts[0]["reason"] == "correct"


def test_untidy_files_are_read_and_bad_lines_reported(score, scale):
    fenced = "Sure:\r\n```cpp\r\n" + scale["cpp_forward"].replace("\n", "\r\n") + "\r\n```\r\n"
    lines = [
        json.dumps({"id": scale["id"], "completion": fenced}),
        "",
        json.dumps({"id": "ffffffffffffffff", "completion": "x"}),
        '{"id": "00000000000000aa", "completion": "cut off',
        json.dumps({"id": scale["id"], "completion": ""}),
    ]
    report, verdicts, warnings = score("\r\n".join(lines).encode("utf-8-sig"), "-k", "2,3", against=[scale])
    reasons = [(verdict["line"], verdict["reason"]) for verdict in verdicts]
    assert reasons == [(1, "correct"), (3, "unknown_id"), (4, "broken_line"), (5, "empty")]
    assert (report["exact"], report["correct"], report["pass_at_k"]) == (0.5, 0.5, {"2": 1})
    assert (report["completions"], report["unknown_ids"], report["broken_lines"]) == (2, 1, 1)
    assert "line 3" in warnings and "ffffffffffffffff" in warnings and "line 4" in warnings and "pass@3" in warnings


def test_it_says_what_it_cannot_judge(score, scale):
    bare = {key: value for key, value in scale.items() if key != "examples"}
    far = bare | {"id": "00000000000000bb", "cpp_forward": scale["cpp_forward"].replace("[i]", "[i + 1000]")}
    altered = scale | {"id": "00000000000000cc", "cpp_forward": scale["cpp_forward"].replace("*=", "+=")}
    answers = [(record, record["cpp_forward"]) for record in (bare, far, altered)] + [(bare, with_body(bare, ""))]
    report, verdicts, warnings = score(answers, against=[bare, far, altered])
    got = [(verdict["correct"], verdict["reason"]) for verdict in verdicts]
    assert got == [(True, "correct"), (None, "no_examples"), (None, "reference_fails"), (False, "wrong_output")]
    assert (report["compiles"], report["correct"], report["unjudged"]) == (1, 0.5, 2)
    assert "guessed inputs" in warnings and "for 2 of the records, outputs cannot be judged" in warnings


def test_each_branch_counts_once(kgen, score, tmp_path):
    """Warp compiles a kernel with only 1-D arrays twice, and a test runs just one of the two."""
    head = "@wp.kernel\ndef {}(x: wp.array[float]):\n    i = wp.tid()\n"
    kernel = head + "    x[i] = 2.0 * x[i]\n    if {}:\n        x[i] = 0.5\n"
    source = "import warp as wp\n" + kernel.format("both", "x[i] > 1.0") + kernel.format("half", "i < 0")
    (tmp_path / "a.py").write_text(source)
    kgen("extract", tmp_path / "a.py", "-o", tmp_path / "out", "--emit", "cpp", "--warp-version", "1.20.1")
    records = sorted(read_records(tmp_path / "out"), key=lambda record: record["metadata"]["kernel_name"])
    _, verdicts, _ = score([(record, record["cpp_forward"]) for record in records], against=records)
    assert [verdict["branches_reached"] for verdict in verdicts] == [1.0, 0.5]


def test_bad_usage_is_refused_with_the_cause(kgen, scale, tmp_path):
    records, answers = tmp_path / "records.jsonl", tmp_path / "answers.jsonl"
    records.write_text(json.dumps(scale))
    answers.write_text(json.dumps({"id": scale["id"], "completion": scale["cpp_forward"]}))
    assert re.search(r"all +1 +1 +100.0% +100.0% +100.0% +100.0%", kgen("eval", records, answers).stdout)
    assert "--emit llvm" in kgen("eval", records, answers, "--target", "llvm", status=2).stderr
    assert "llvm, ptx, python, backward" in kgen("eval", records, answers, "--target", "c", status=2).stderr
    assert "would spoil" in kgen("eval", records, answers, "-o", answers, status=2).stderr
    assert "missing.jsonl" in kgen("eval", records, tmp_path / "missing.jsonl", status=1).stderr
    assert "has no line" in kgen("eval", records, records, status=1).stderr


def test_running_out_of_memory_is_an_error_and_not_a_crash(kgen, default_dataset, tmp_path):
    with open(tmp_path / "huge.jsonl", "wb") as file:
        file.truncate(1 << 30)

    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (256 << 20, 256 << 20))

    assert "out of memory" in kgen("eval", default_dataset, file.name, status=1, preexec_fn=limit).stderr
