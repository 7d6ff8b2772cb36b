"""The recipe's short form of a pair. Training itself needs PyTorch, which the tests do without."""

import json

import pytest
from dataset import read_records
from pair import Pair
from restore import Malformed

SCALE = """import warp as wp
GAIN = wp.constant(2.5)

@wp.kernel
def scale(x: wp.array2d[float], unused: int):
    i = wp.tid()
    x[i, 0] = x[i, 1] * GAIN
"""


@pytest.fixture
def scale(kgen, tmp_path):
    (tmp_path / "scale.py").write_text(SCALE)
    kgen("extract", tmp_path / "scale.py", "-o", tmp_path / "out", "--emit", "cpp", "--warp-version", "1.20.1")
    return Pair(*read_records(tmp_path / "out"))


def test_a_pair_reads_as_the_docs_show(scale):
    assert " ".join(scale.prompt) == (
        "N0 array :wp::float32 2d body wp.tid call0 = N1 ; N0 N1 #1 index2 L0 Mult = N0 N1 #0 index2 ;"
    )
    assert " ".join(scale.answer) == (
        "rank1 <@ = builtin_tid1d();> :wp::int32 = N1 N0 N1 #0 N0 N1 #1 <\\ = wp::address($, $, $);> :wp::float32 load "
        "L0 <@ = wp::mul($, $);> :wp::float32 <wp::array_store($, $, $, $);>"
    )


def test_a_wrong_token_gives_wrong_code_or_none(scale):
    assert "wp::add(" in scale.cpp([token.replace("wp::mul", "wp::add") for token in scale.answer])
    for broken in ([], scale.answer[:-1], ["rank1", "N7", "^", "load", "=", "N0"], ["rank1", "<}>"]):
        with pytest.raises(Malformed):
            scale.cpp(broken)


def test_a_field_may_be_named_like_a_variable(kgen, tmp_path):
    struct = "import warp as wp\n@wp.struct\nclass Norm:\n    var_limit: float\n    var_0: float\n"
    kernel = "@wp.kernel\ndef k(x: wp.array[float], n: Norm):\n    x[0] = n.var_limit + n.var_0\n"
    (tmp_path / "norm.py").write_text(struct + kernel)
    kgen("extract", tmp_path / "norm.py", "-o", tmp_path / "out", "--emit", "cpp", "--verify", "none")
    assert Pair(*read_records(tmp_path / "out")).is_restored()


def test_every_statement_comes_back(kgen, tmp_path):
    kgen("batch", "-n", 400, "-s", 2001, "--emit", "cpp", "--verify", "none", "--checkpoint", tmp_path)
    assert [record["id"] for record in read_records(tmp_path) if not Pair(record).is_restored()] == []


def test_restored_references_are_correct(kgen, default_dataset, tmp_path):
    pairs = [Pair(record) for record in read_records(default_dataset)][:20]
    lines = [json.dumps({"id": pair.record["id"], "completion": pair.cpp(pair.answer)}) for pair in pairs]
    (tmp_path / "answers.jsonl").write_text("\n".join(lines))
    kgen("eval", default_dataset, tmp_path / "answers.jsonl", "-o", tmp_path / "verdicts.jsonl")
    verdicts = map(json.loads, (tmp_path / "verdicts.jsonl").read_text().splitlines())
    assert [verdict["reason"] for verdict in verdicts] == ["correct"] * 20
