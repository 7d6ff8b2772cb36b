"""The default prompt of `kgen export` determines its answer."""

import ast
import itertools
import re

import pytest
from batch_tools import records_of
from dataset import read_records
from older_format import write_older_folder

SOURCE = '''import warp as wp

LIMIT = 4.0

@wp.struct
class Body:
    mass: float

@wp.func
def weigh(body: Body, x: float) -> float:
    """A docstring."""
    return body.mass * wp.norm_l1(wp.vec2(x, 1.0))

@wp.func
def weigh(x: float):
    return x + 3.0

@wp.func
def adj_offset(x: float):
    return x - LIMIT

@wp.kernel
def adj_apply(x: wp.array[float],  # A comment.
              bodies: wp.array[Body]):
    i = wp.tid()
    x[i] = weigh(bodies[i], weigh(adj_offset(x[i])))
'''
WARPS = ["cpp", "cuda", "backward", "cuda-backward"]
STAGES = ["python", "specification", *WARPS, "llvm", "asm", "nvvm", "ptx"]
MADE_UP = r"(?:weigh|adj_offset|norm_l1)_\d|Body_[0-9a-f]{8}|adj_apply_(?:cpu|cuda)_kernel_(?:for|back)ward"


@pytest.fixture(scope="module")
def real(kgen, tmp_path_factory):
    """Unoptimised, so that the compiled code still has the helpers."""
    folder = tmp_path_factory.mktemp("prompts")
    (folder / "bodies.py").write_text(SOURCE)
    options = ["--emit", "cpp,cuda,llvm,asm,nvvm,ptx", "--opt", "O0", "--backward", "--verify", "none"]
    kgen("extract", folder / "bodies.py", "-o", folder / "real", *options)
    return folder / "real"


@pytest.fixture
def export(kgen, tmp_path):
    def run(path, *options):
        kgen("export", path, "-o", tmp_path / "rows", "--overwrite", *options)
        return list(read_records(tmp_path / "rows"))

    return run


def test_no_pair_of_stages_leaves_a_name_a_line_or_a_version_to_guess(export, real):
    (record,) = records_of(real)
    for source, target in itertools.permutations(STAGES, 2):
        (row,) = export(real, "--from", source, "--to", target)
        prompt, answer = row["prompt"], row["completion"]
        names = set(re.findall(MADE_UP, answer))
        assert names >= {"weigh_0", "weigh_1"} or target in ("python", "specification")
        assert {name for name in names if name not in prompt} == set(), (source, target)
        assert not re.search(r"<L -?\d|\.py:\d|Body_[0-9a-f]{8}", answer), (source, target)
        assert "i = wp.tid()" in prompt or "i = wp.tid()" not in answer or target == "python", (source, target)
        assert f"Warp {record['metadata']['warp_version']}" in prompt


def test_the_prompt_declares_what_is_lent_and_what_is_wanted(export, real):
    def declared(*options):
        (row,) = export(real, *options)
        parts = row["prompt"].split("These are defined already")[1].split("Write these functions")
        return [sorted(re.findall(r"(\w+)\(", part)) for part in parts]

    helpers, library = ["adj_offset_0", "weigh_0", "weigh_1"], ["norm_l1_0"]
    assert declared() == [sorted(helpers + library), ["adj_apply_cpu_kernel_forward"]]
    assert declared("--self-contained") == [library, ["adj_apply_cpu_kernel_forward", *helpers]]
    given, wanted = declared("--to", "backward")
    assert {*helpers, *(f"adj_{name}" for name in helpers)} <= set(given)
    assert wanted == ["adj_apply_cpu_kernel_backward"]


def test_a_prompt_in_compiled_code_outlines_the_python(export, real):
    (row,) = export(real, "--from", "ptx", "--to", "python")
    expected = ast.parse(row["completion"])
    for node in ast.walk(expected):
        if isinstance(node, ast.FunctionDef):
            node.body = [ast.Expr(ast.Constant(...))]
    outline = row["prompt"].split("```python\n")[1].removesuffix("```\n")
    assert ast.dump(ast.parse(outline)) == ast.dump(expected)


def test_a_record_without_support_code_still_names_its_helpers(export, real, tmp_path):
    (row,) = export(write_older_folder(tmp_path / "older", records_of(real)))
    assert row["prompt"].endswith("\nUse these names: adj_offset_0, weigh_0, weigh_1.\n")


@pytest.mark.parametrize("options", [[], ["--self-contained"], ["--with-support"]])
def test_every_name_in_a_generated_answer_is_in_its_prompt_or_is_warps(export, default_dataset, options):
    rows = export(default_dataset, *options)
    assert sum("_0(" in row["completion"] for row in rows) > 5
    for row in rows:
        numbered = re.findall(r"(?<![:.\w])(?!var_|ret_|(?:start|end)_)[A-Za-z_]\w*_[0-9a-f]+\b", row["completion"])
        assert {name for name in numbered if name not in row["prompt"] and re.search(r"_\w*\d\w*$", name)} == set()


def test_a_specification_to_write_has_no_words_of_the_generator(export, default_dataset):
    records = {record["id"]: record for record in records_of(default_dataset)}
    for row in export(default_dataset, "--to", "specification"):
        record = records[row["id"]]
        first, rest = row["completion"].split("\n", 1)
        assert first == f"The kernel is called {record['metadata']['kernel_name']}."
        assert rest == record["specification"].split("\n", 1)[1]
