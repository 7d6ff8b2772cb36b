"""`kgen export`: its rows, its filters, that `kgen eval` takes its completions, and what it leaves on disk."""

import ast
import itertools
import json
import os
import re
import resource
import signal
import subprocess
import sys

import pytest
import real_warp
import zstandard
from batch_tools import TEXT_ONLY
from conftest import KGEN
from dataset import read_records
from made_records import metadata, write_lines
from older_format import write_older_folder
from pyarrow import parquet

SPLITS = ("train", "validation", "test")
FIELDS = {
    "python": "python_source",
    "cpp": "cpp_forward",
    "llvm": "llvm_ir",
    "asm": "asm",
    "cuda": "cuda_forward",
    "nvvm": "nvvm_ir",
    "ptx": "ptx",
    "lto": "lto_ir",
    "mlir": "mlir",
    "amdgcn": "amdgcn",
}
AWKWARD = '''\
@wp.struct
class Mesh:
    mass: float


@wp.func
def weigh(body: Mesh, x: float):
    return body.mass * x


@wp.kernel
def awkward(x: wp.array[float], out: wp.array[float]):
    """Holds a fence: ``` and a field: {code}."""
    i = wp.tid()
    body = Mesh()
    body.mass = 2.0  # θ <L 3>
    assert i >= 0, "secret"
    out[i] = weigh(body, x[i]) + \\
        1.0
'''


@pytest.fixture(scope="module")
def dataset(kgen, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export") / "dataset"
    kgen("batch", "-n", 300, "-s", 8102, "--split", "60,20,20", *TEXT_ONLY, "--checkpoint", folder)
    return folder


@pytest.fixture(scope="module")
def records(dataset):
    return {record["id"]: record for record in read_records(dataset)}


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """A file with one record, whose C++ is real Warp's."""
    module = real_warp.load(AWKWARD)
    text = real_warp.generate(module, real_warp.find_kernel(module, "awkward"), "cpu")
    support, forward = real_warp.split_forward(text, "awkward", "cpu")
    record = {"id": "a" * 16, "python_source": AWKWARD, "cpp_forward": forward, "cpp_support": support}
    return write_lines(tmp_path_factory.mktemp("awkward") / "one.jsonl", [record | {"metadata": metadata("awkward")}])


@pytest.fixture
def export(kgen, tmp_path):
    """Export to a new folder, and return the rows."""
    numbers = itertools.count()

    def run(path, *options):
        folder = tmp_path / f"export{next(numbers)}"
        kgen("export", path, "-o", folder, *options)
        return list(read_records(folder))

    return run


def ids(rows):
    return [row["id"] for row in rows]


def contents(folder):
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_rows_hold_the_records_and_keep_their_splits_and_order(kgen, dataset, tmp_path):
    kgen("export", dataset, "-o", tmp_path / "new" / "out", "--keep-unpredictable")
    for split in SPLITS:
        rows = list(read_records(tmp_path / "new" / "out" / "data" / f"{split}-00000.jsonl"))
        for row, record in zip(rows, read_records(dataset / "data" / f"{split}-00000.jsonl"), strict=True):
            assert list(row) == ["id", "category", "prompt", "completion"]
            assert (row["id"], row["category"]) == (record["id"], record["metadata"]["category"])
            assert f"\n```python\n{record['python_source']}```\n" in row["prompt"]
            assert row["completion"] == record["cpp_forward"]
    kgen("export", dataset, "-o", tmp_path / "serial", "--keep-unpredictable", "-j", 1)
    assert contents(tmp_path / "serial") == contents(tmp_path / "new" / "out")


def test_the_three_forms_hold_the_same_text(export, awkward):
    [plain] = export(awkward)
    user, assistant = (
        {"role": "user", "content": plain["prompt"]},
        {"role": "assistant", "content": plain["completion"]},
    )
    assert export(awkward, "--form", "messages")[0]["messages"] == [user, assistant]
    [chat] = export(awkward, "--form", "chat", "--system", 'Be "exact".')
    assert (chat["prompt"], chat["completion"]) == ([{"role": "system", "content": 'Be "exact".'}, user], [assistant])


def test_any_stage_goes_to_any_other(export, tmp_path):
    record = {"id": "1", "metadata": metadata("k") | {"target": "x86-64,sm_90,gfx942", "opt": "O1"}}
    record |= {field: f"<{field}>" for field in [*FIELDS.values(), "cpp_support", "cuda_support"]}
    path = write_lines(tmp_path / "record.jsonl", [record])
    stages = list(FIELDS)
    for first, second in zip(stages, stages[1:] + stages[:1], strict=True):
        for source, target in ((first, second), (second, first)):
            [row] = export(path, "--from", source, "--to", target)
            assert row["completion"] == f"<{FIELDS[target]}>"
            assert f"<{FIELDS[source]}>" in row["prompt"] and row["completion"] not in row["prompt"]
    assert "<cuda_support>\n\n<cuda_forward>" in export(path, "--from", "cuda")[0]["prompt"]
    assert "<cpp_support>" in export(path, "--from", "llvm")[0]["prompt"]
    assert export(path, "--with-support")[0]["completion"] == "<cpp_support>\n\n<cpp_forward>"
    prompt = export(path, "--from", "ptx", "--to", "amdgcn")[0]["prompt"]
    assert "from PTX for sm_90 at O1 to AMD GPU assembly for gfx942 at O1" in prompt


def test_kernel_text_is_neither_a_fence_nor_a_template(export, awkward):
    assert f"\n``````python\n{AWKWARD}``````\n" in export(awkward)[0]["prompt"]
    assert export(awkward, "--prompt", "f() { {name} }\n{code}")[0]["prompt"] == "f() { awkward }\n" + AWKWARD


def test_cpp_to_python_does_not_give_the_answer_away(export, dataset, records, awkward):
    for row in export(dataset, "--from", "cpp", "--to", "python", "--keep-unpredictable"):
        record = records[row["id"]]
        assert row["completion"] == record["python_source"]
        text = f"{record['cpp_support']}\n\n{record['cpp_forward']}"
        lines = re.sub(r'assert\(\(\(void\)".*",(\w+)\)\);', r"assert(\1);", text).split("\n")
        assert row["prompt"].split("\n```\n")[0].split("\n")[3:] == [
            line for line in lines if not re.search(r"<L -?\d+>$", line)
        ]
    [stripped] = export(awkward, "--from", "cpp", "--to", "python")
    [kept] = export(awkward, "--from", "cpp", "--to", "python", "--quoted-python", "keep")
    for python in ("wp.tid()", "body.mass * x", "secret", "i >= 0"):
        assert python in kept["prompt"] and python not in stripped["prompt"]


def test_dropping_what_no_model_can_predict(export, dataset, awkward):
    unpredictable = [
        r"<L -?\d+>\n",
        r"kernel\.py:\d",
        r"[a-z]_[0-9a-f]{8}\b",
        r"reverse mode disabled|void adj_\w+_0\(",
    ]
    for path in (dataset, awkward):
        before = "".join(row["completion"] for row in export(path, "--with-support", "--keep-unpredictable"))
        after = "".join(row["completion"] for row in export(path, "--with-support"))
        after = after.replace("# θ <L 3>\n", "# θ\n")
        for pattern in unpredictable:
            assert re.search(pattern, before) and not re.search(pattern, after), pattern
    assert "    // i = wp.tid()\n" in after and "struct Mesh\n" in after


@pytest.fixture(scope="module")
def runnable(kgen, awkward):
    """A few records with structs and helpers, examples and IR, and the awkward one."""
    folder = awkward.with_name("runnable")
    kgen("batch", "-n", 3, "-s", 8103, "--features", "struct=100,helper_call=100", "--checkpoint", folder)
    records = list(read_records(folder))
    assert any({"struct", "helper_call"} <= set(record["metadata"]["features"]) for record in records)
    return folder, write_lines(awkward.with_name("four.jsonl"), [*records, *read_records(awkward)])


@pytest.mark.parametrize(
    "source, target, options",
    [
        ("python", "cpp", ["--drop-unpredictable"]),
        ("python", "cpp", ["--drop-unpredictable", "--with-support", "--quoted-python", "strip", "--form", "chat"]),
        ("cpp", "llvm", ["--drop-unpredictable"]),
        ("cpp", "python", []),
    ],
)
def test_eval_takes_exported_completions_as_they_are(kgen, export, runnable, tmp_path, source, target, options):
    path = runnable[0 if target == "llvm" else 1]
    rows = write_lines(tmp_path / "rows.jsonl", export(path, "--from", source, "--to", target, *options))
    scores = json.loads(kgen("eval", path, rows, "--target", target, "--json", "--fresh-inputs", 8).stdout)
    assert [scores[key] for key in ("exact", "compiles", "correct", "unjudged")] == [1, 1, 1, 0]


def kernel_lines(record):
    kernel = next(
        node
        for node in ast.parse(record["python_source"]).body
        if getattr(node, "name", "") == record["metadata"]["kernel_name"]
    )
    return kernel.end_lineno - kernel.lineno + 1


def test_filters(export, dataset, records):
    def check(wanted, *options):
        expected = [id for id, record in records.items() if wanted(record, set(record["metadata"]["features"]))]
        assert 0 < len(expected) < len(records)
        assert ids(export(dataset, *options)) == expected

    check(lambda r, _: r["metadata"]["category"] in ("math", "atomic"), "-c", "math,atomic")
    check(lambda r, _: r["metadata"]["category"] != "math", "--without-categories", "math")
    check(lambda _, features: {"if", "for"} <= features, "--features", "if,for")
    check(lambda _, features: not {"if", "for"} & features, "--without-features", "if", "--without-features", "for")
    lines = {id: kernel_lines(record) for id, record in records.items()}
    low, high = sorted(lines.values())[100::100]
    check(lambda r, _: low <= lines[r["id"]] <= high, "--min-lines", low, "--max-lines", high)
    chars = {row["id"]: len(row["prompt"] + row["completion"]) for row in export(dataset)}
    low, high = sorted(chars.values())[100::100]
    check(lambda r, _: low <= chars[r["id"]] <= high, "--min-chars", low, "--max-chars", high)


def test_a_filter_that_leaves_nothing_writes_nothing(kgen, dataset, tmp_path):
    out = tmp_path / "out"
    assert "--max-chars left out 300" in kgen("export", dataset, "-o", out, "--max-chars", 9, status=1).stderr
    assert re.search(
        "no record has 'mth'.* math,", kgen("export", dataset, "-o", out, "-c", "atomic,mth", status=2).stderr
    )
    assert not out.exists()
    assert "no record has 'whlie'" in kgen("export", dataset, "-o", out, "--without-features", "whlie").stderr


def test_the_older_format_gets_ids_features_and_splits_by_structure(kgen, export, tmp_path):
    kgen("batch", "-n", 400, "-s", 8104, "--size", "small", *TEXT_ONLY, "--checkpoint", tmp_path / "new")
    write_older_folder(tmp_path / "older", read_records(tmp_path / "new"))
    options = ["--without-features", "while", "--prompt", "{code}", "--keep-unpredictable"]
    for name in ("new", "older"):
        kgen("export", tmp_path / name, "-o", tmp_path / f"{name}-rows", *options)
    assert len(contents(tmp_path / "older-rows" / "data")) > 1
    assert contents(tmp_path / "older-rows" / "data") == contents(tmp_path / "new-rows" / "data")


@pytest.mark.parametrize("format", ["jsonl", "jsonl.zst", "parquet"])
def test_each_format_holds_the_same_rows_across_files(kgen, export, dataset, tmp_path, format):
    options = ["--form", "messages", "--format", format, "--file-mb", 1]
    (tmp_path / "json.py").write_text("raise SystemExit('a module in the working directory was imported')")
    kgen("export", dataset, "-o", "out", *options, cwd=tmp_path, env=os.environ | {"KGEN_PYTHON": sys.executable})
    files = sorted((tmp_path / "out" / "data").iterdir())
    assert f"train-00001.{format}" in [file.name for file in files]
    rows = []
    for file in files:
        if format == "parquet":
            rows += parquet.read_table(file).to_pylist()
        else:
            with (zstandard.open if format == "jsonl.zst" else open)(file, "rt", encoding="utf-8") as stream:
                rows += map(json.loads, stream)
    assert rows == export(dataset, "--form", "messages")
    listed = json.loads((tmp_path / "out" / "export.json").read_text())["files"]
    assert {file["path"]: file["bytes"] for file in listed} == {f"data/{f.name}": f.stat().st_size for f in files}


def test_parquet_without_pyarrow_says_what_to_do(kgen, dataset, tmp_path):
    (tmp_path / "pyarrow.py").write_text("raise ImportError('No module named pyarrow')")
    for python, cause in ((sys.executable, "No module named pyarrow"), ("/absent/python", "No such file")):
        environment = os.environ | {"KGEN_PYTHON": python, "PYTHONPATH": str(tmp_path)}
        error = kgen("export", dataset, "-o", tmp_path / "out", "--format", "parquet", status=1, env=environment).stderr
        assert "pip install pyarrow" in error and cause in error
        assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "options, message",
    [
        (["--to", "python"], "both python"),
        (["--to", "rust"], "choose from python, cpp, llvm"),
        (["--to", "ptx"], "made with --emit ptx"),
        (["--format", "csv"], "choose from jsonl"),
        (["--system", "Hello"], "--form messages"),
        (["--to", "llvm", "--with-support"], "--to cpp"),
        (["--self-contained", "--keep-unpredictable"], "cannot go with"),
        (["--prompt", "{cod}"], "unknown field {cod}"),
        (["--prompt", "Translate."], "does not show the kernel"),
        (["--min-lines", 9, "--max-lines", 8], "above --max-lines"),
        (["--max-chars=-1"], "--max-chars"),
    ],
)
def test_bad_usage(kgen, dataset, tmp_path, options, message):
    assert message in kgen("export", dataset, "-o", tmp_path / "out", *options, status=2).stderr
    assert not (tmp_path / "out").exists()


def test_only_an_earlier_export_is_ever_replaced(kgen, dataset, tmp_path):
    out = tmp_path / "out"

    def refused(folder, message, *options):
        before = contents(folder)
        assert message in kgen("export", dataset, "-o", folder, *options, status=2).stderr
        assert contents(folder) == before

    refused(dataset, "not this job's", "--overwrite")
    refused(dataset / "data" / "rows", "among the records")
    out.mkdir()
    kgen("export", dataset, "-o", out, "--format", "jsonl.zst")
    refused(out, "add --overwrite")
    for name in ("notes.txt", "data/mine.jsonl"):
        (out / name).write_text("mine")
        refused(out, name, "--overwrite")
        (out / name).unlink()
    kgen("export", dataset, "-o", out, "--overwrite")
    kgen("export", dataset, "-o", tmp_path / "fresh")
    assert contents(out) == contents(tmp_path / "fresh")


def test_a_failed_export_leaves_the_earlier_one(kgen, dataset, records, tmp_path):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    out = tmp_path / "out"
    kgen("export", dataset, "-o", out, "-c", "math")
    before = contents(out)
    broken = write_lines(tmp_path / "broken.jsonl", [*records.values(), {}])
    assert "broken.jsonl:301" in kgen("export", broken, "-o", out, "--overwrite", status=1).stderr
    assert (
        "cannot write" in kgen("export", dataset, "-o", out, "--overwrite", status=1, preexec_fn=limit_file_size).stderr
    )
    assert contents(out) == before


@pytest.mark.parametrize("number, status", [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_stopped_export_leaves_no_rows(kgen, dataset, tmp_path, number, status):
    out = tmp_path / "out"
    process = subprocess.Popen([KGEN, "export", "/dev/stdin", "-o", out], stdin=subprocess.PIPE)
    process.stdin.write((dataset / "data" / "train-00000.jsonl").read_bytes())  # More than a pipe holds.
    process.stdin.flush()
    assert "in use by another" in kgen("export", dataset, "-o", out, status=1).stderr
    process.send_signal(number)
    process.stdin.close()
    assert process.wait() == status
    assert not list(out.glob("[!.]*"))
    kgen("export", dataset, "-o", out)
    assert sorted(path.name for path in out.iterdir()) == ["README.md", "data", "export.json"]
