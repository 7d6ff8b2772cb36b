"""The judge shares work between answers, and no verdict may show it."""

import re

import pytest
from warp_versions import VERSIONS

SOURCE = """@wp.kernel
def less(x: wp.array[float], y: wp.array[float]):
    i = wp.tid()
    y[i] = x[i] - y[i]
"""
DIFFERENCE = re.compile(r"wp::sub\((var_\d+), (var_\d+)\)")


def test_answers_that_only_look_alike_are_judged_apart(package):
    record = package.lower(SOURCE, emit=["cpp"])
    right = record["cpp_forward"]
    store = "wp::array_store("
    line = right[: right.index(store)].count("\n") + 1
    on_its_line = right.replace(store, f"if (__LINE__ == {line}) {store}")
    answers = {
        right + " // Done.": "correct",
        right.replace("var_", "var_other_"): "correct",
        DIFFERENCE.sub(r"wp::sub(\2, \1)", right): "wrong_output",
        DIFFERENCE.sub(r"wp::sub(\2, \1) /* Again. */", right): "wrong_output",
        right.replace(store, "// It goes on \\\n" + store): "wrong_output",
        right.replace("var_0", "var_1"): "compile_error",
        right.replace("wp::sub", "wp: :sub"): "compile_error",
        on_its_line: "correct",
        on_its_line.replace("{", "{\n", 1): "wrong_output",
        right.replace("y.strides[0] = sizeof(wp::float32)", "y.strides[0] = 0"): "wrong_output",
        right.replace(store, "if (!wp_linear_contiguous) " + store): "wrong_output",
    }
    assert len(answers) == 11 and right not in answers
    with package.Judge(jobs=1, fresh_inputs=8) as judge:
        assert [judge.score(record, [answer])[0].reason for answer in answers] == list(answers.values())


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("target", ["cpp", "cuda"])
def test_a_worker_gives_the_same_verdicts_as_it_warms_up(package, version, target):
    record = package.lower(SOURCE, emit=["cpp", "cuda"], warp_version=version)
    right = record[f"{target}_forward"]
    wrong = right.replace("wp::sub", "wp::add")

    def verdicts(judge, mark):
        return judge.score(
            record, [text.replace("wp::array_store", f"{mark}; wp::array_store") for text in (right, wrong)]
        )

    with package.Judge(target, jobs=1, fresh_inputs=4) as judge:
        cold = verdicts(judge, 1)
        judge.score(record, [f"{right} // {number}" for number in range(30)])
        assert [it.reason for it in cold] == ["correct", "wrong_output"] and verdicts(judge, 2) == cold
