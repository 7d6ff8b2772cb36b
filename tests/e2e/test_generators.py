"""The generators, judged by Python's own parser, by the measures of real kernels, and by running what they make."""

import ast
import contextlib
import io
import json
import re
import shlex
import tokenize
from pathlib import Path

import pytest
import variety
from dataset import read_records

ROOT = Path(__file__).resolve().parents[2]
TEXT_ONLY = ("--emit", "cpp", "--verify", "none")


@pytest.fixture(scope="module")
def records(kgen, tmp_path_factory):
    path = tmp_path_factory.mktemp("generators") / "dataset"
    kgen("batch", "-n", 2000, "-s", 5, *TEXT_ONLY, "--checkpoint", path)
    assert json.loads((path / "manifest.json").read_text())["rejects"] == {}
    return list(read_records(path))


def test_default_mix_resembles_real_kernels(records):
    ours = variety.measure_records(records)
    assert 15 <= ours["lines_median"] <= 35
    assert ours["lines_p90"] >= 75
    assert "unread_variable" not in ours["feature_percent"]
    for name, real in variety.REAL["feature_percent"].items():
        if name != "unread_variable":
            assert max(real - 12, real / 2) <= ours["feature_percent"][name] <= real + 12, name
    uses = variety.REAL["builtins"]
    assert sum(uses[name] for name in uses if name in ours["builtins"]) >= 0.96 * sum(uses.values())


def grouping_parentheses(line):
    """The positions of each pair that is not a call's."""
    opened, previous = [], None
    for token in tokenize.generate_tokens(io.StringIO(line).readline):
        if token.string == "(":
            is_call = previous.type == tokenize.NAME and previous.string not in {
                "if",
                "elif",
                "while",
                "return",
                "else",
                "not",
                "and",
                "or",
            }
            opened.append(None if is_call else token.start[1])
        elif token.string == ")" and (start := opened.pop()) is not None:
            yield start, token.start[1]
        previous = token


def mixes_unfamiliar_operators(line):
    """Few people know how these bind, so they add parentheses."""
    return re.search(r" (&|\||\^|<<|>>) ", line) or (" and " in line and " or " in line)


def test_parentheses_are_needed_unless_precedence_is_unfamiliar(records):
    checked = 0
    for record in records[:400]:
        source = record["python_source"]
        tree = ast.dump(ast.parse(source))
        for line in source.splitlines():
            if line.count("(") != line.count(")") or line.lstrip().startswith(("(", ")")):
                continue
            if mixes_unfamiliar_operators(line):
                continue
            for start, end in grouping_parentheses(line.strip()):
                text = line.strip()
                without = source.replace(text, text[:start] + text[start + 1 : end] + text[end + 1 :])
                with contextlib.suppress(SyntaxError):
                    assert ast.dump(ast.parse(without)) != tree, line
                checked += 1
    assert checked > 100


def test_descriptions_name_the_arrays_that_change(default_dataset):
    for record in read_records(default_dataset):
        description = record["metadata"]["description"]
        named = set(re.findall(r"`([\w.]+)`", description.partition(" writes ")[2]))
        changed = {output["name"] for example in record["examples"] for output in example["outputs"]}
        assert changed <= named <= {entry["name"] for entry in record["examples"][0]["inputs"]}, description


def test_small_records_are_about_three_kilobytes(kgen, tmp_path):
    flags = ("--size", "small", "--warp-version", "1.17.0", *TEXT_ONLY)
    kgen("batch", "-n", 500, *flags, "--checkpoint", tmp_path / "small")
    size = sum(file.stat().st_size for file in (tmp_path / "small" / "data").iterdir())
    assert 2500 < size / 500 < 4000


@pytest.mark.parametrize("flags", [("--size", "large"), ("-c", "cooperative")])
def test_few_kernels_are_rejected_when_run(kgen, tmp_path, flags):
    kgen("batch", "-n", 40, *flags, "--emit", "cpp", "--opt", "O0", "--checkpoint", tmp_path / "run")
    rejects = json.loads((tmp_path / "run" / "manifest.json").read_text())["rejects"]
    assert set(rejects) <= {"unstable", "independent_of_inputs", "changes_no_array"}
    assert sum(rejects.values()) < 4


def test_the_samples_in_the_docs_are_unedited(kgen):
    page = (ROOT / "docs" / "generators.md").read_text()
    samples = re.findall(r"\n    kgen (sample [^|\n]*)[^\n]*\n\n```python\n(.*?)```", page, re.DOTALL)
    assert len(samples) == 2
    for command, source in samples:
        assert json.loads(kgen(*shlex.split(command)).stdout)["python_source"] == source
