"""Records as people keep them: saved by other tools, mixed, damaged, or from the older pipeline."""

import gzip
import json
import shutil

import datasets
import pandas
import pyarrow
import pytest
from batch_tools import manifest_of, records_of
from dataset import read_records
from made_records import write_lines
from older_format import write_older_folder
from pyarrow import parquet

datasets.config.HF_HUB_OFFLINE = True

SMALL = "@wp.kernel\ndef copy(x: wp.array[float], y: wp.array[float]):\n    y[wp.tid()] = x[0]\n"
UNROLLED = """
@wp.kernel
def blur(x: wp.array3d[float], y: wp.array[float]):
    for a in range(12):
        for b in range(12):
            for c in range(12):
                y[0] += x[a, b, c] * wp.exp(-float(a * a + b * b + c * c))
"""


@pytest.fixture(scope="module")
def dataset(kgen, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved") / "dataset"
    settings = ["--emit", "cpp", "--size", "small", "--split", "2,1,1", "--file-bytes", 20000]
    kgen("batch", "-n", 24, "-s", 1901, *settings, "--checkpoint", folder)
    return folder


def load(folder):
    return datasets.load_dataset(str(folder), cache_dir=str(folder.with_name("cache")))


def extract(kgen, tmp_path, source, *options):
    (tmp_path / "project.py").write_text("import warp as wp\n" + source)
    return tmp_path / "real", kgen("extract", tmp_path / "project.py", "-o", tmp_path / "real", *options)


SAVERS = {
    "a.jsonl.gz": lambda rows, path: datasets.Dataset.from_list(rows).to_json(path, compression="gzip"),
    "a.jsonl.zst": lambda rows, path: path.write_bytes(
        b"".join(pyarrow.compress(json.dumps(row).encode() + b"\n", "zstd", asbytes=True) for row in rows)
    ),
    "folder": lambda rows, path: datasets.Dataset.from_list(rows).save_to_disk(path, num_shards=2),
    "a.json": lambda rows, path: datasets.Dataset.from_list(rows).to_json(path),
    "a.parquet": lambda rows, path: datasets.Dataset.from_list(rows).to_parquet(path),
    "B.PARQUET": lambda rows, path: pandas.DataFrame(rows).to_parquet(path),
    "B.JSON": lambda rows, path: pandas.DataFrame(rows).to_json(path, orient="records", indent=2),
    "b.json.gz": lambda rows, path: pandas.DataFrame(rows).to_json(path, orient="records"),
    "b.JsonL": lambda rows, path: pandas.DataFrame(rows).to_json(path, orient="records", lines=True),
}


@pytest.mark.parametrize("name", SAVERS)
def test_every_reader_takes_what_a_table_saves(kgen, dataset, tmp_path, name):
    records = records_of(dataset)
    (tmp_path / "saved").mkdir()
    SAVERS[name]([record | {"score": 0.5, "ptx": None} for record in records], tmp_path / "saved" / name)
    assert json.loads(kgen("stats", tmp_path / "saved", "--json").stdout)["records"] == 24
    path = tmp_path / "saved" / name
    kgen("validate", path)
    kgen("export", path, "-o", tmp_path / "rows", "--split", "test", "--keep-unpredictable")
    rows = tmp_path / "rows/data/test-00000.jsonl"
    assert [row["completion"] for row in read_records(rows)] == [record["cpp_forward"] for record in records]
    right, other = list(read_records(rows))[:2]
    SAVERS[name]([right, other | {"completion": None}], tmp_path / name)
    report = json.loads(kgen("eval", path, tmp_path / name, "--json", "--fresh-inputs", 0, cwd=tmp_path).stdout)
    assert (report["completions"], report["correct"]) == (2, 0.5)


def test_a_folder_from_save_to_disk_keeps_its_splits_and_is_read_without_its_caches(kgen, dataset, tmp_path):
    load(dataset).save_to_disk(tmp_path / "saved")
    splits = datasets.load_from_disk(tmp_path / "saved")
    splits.map(lambda row: {"length": len(row["python_source"])})
    assert list((tmp_path / "saved/train").glob("cache-*.arrow"))
    kgen("validate", tmp_path / "saved")
    kgen("export", tmp_path / "saved", "-o", tmp_path / "rows")
    for name, split in splits.items():
        assert [row["id"] for row in read_records(tmp_path / f"rows/data/{name}-00000.jsonl")] == list(split["id"])
    (tmp_path / "saved/test/data-00000-of-00001.arrow").unlink()
    assert "test/data-00000-of-00001.arrow" in kgen("stats", tmp_path / "saved", status=1).stderr


@pytest.mark.parametrize("name", ["a.jsonl.gz", "a.jsonl.zst", "a.parquet", "B.JSON"])
def test_a_file_that_was_cut_short_is_named(kgen, dataset, tmp_path, name):
    path = tmp_path / name
    SAVERS[name](records_of(dataset), path)
    path.write_bytes(path.read_bytes()[:-5])
    assert name in kgen("stats", path, status=1).stderr


@pytest.mark.parametrize("damage", ["missing", "doubled", "swapped", "altered", "shortened"])
def test_a_dataset_whose_files_are_not_those_listed_is_refused(kgen, dataset, tmp_path, damage):
    copy = shutil.copytree(dataset, tmp_path / "copy")
    first = copy / "data/train-00000.jsonl"
    if damage in ("doubled", "swapped"):
        shutil.copy(first, copy / "data/test-00099.jsonl")
    if damage in ("missing", "swapped"):
        first.unlink()
    if damage == "altered":
        first.write_bytes(first.read_bytes().replace(b"wp::load", b"wp::LOAD"))
    if damage == "shortened":
        first.write_bytes(first.read_bytes().partition(b"\n")[2])
    answers = write_lines(tmp_path / "answers.jsonl", [{"id": records_of(dataset)[0]["id"], "completion": ""}])
    rows = ["-o", tmp_path / "rows"]
    commands = [["stats", copy], ["export", copy, *rows], ["export", dataset, *rows, "--without-structures-of", copy]]
    # An added file changes no verdict.
    for command in commands + [["eval", copy, answers]] * (damage != "doubled"):
        assert "manifest lists" in kgen(*command, status=1).stderr
    assert not (tmp_path / "rows/data").exists()
    kgen("stats", copy / "data")


@pytest.mark.parametrize(
    "old, new", [("## Fields", "Mine.\n\n## Fields"), ("  data_files:", "  # Mine.\n  data_files:")]
)
def test_an_edited_card_does_not_serve_old_rows(kgen, dataset, tmp_path, old, new):
    copy = shutil.copytree(dataset, tmp_path / "copy")
    (copy / "README.md").write_text((copy / "README.md").read_text().replace(old, new))
    for count in (24, 28, 32):
        kgen("batch", "-n", count, "--config", dataset / "manifest.json", "--checkpoint", copy)
        assert sum(load(copy).num_rows.values()) == count
    assert new in (copy / "README.md").read_text()


@pytest.mark.parametrize("name", ["test-00000.jsonl", "Test.jsonl.gz"])
def test_a_lone_file_keeps_its_split(kgen, dataset, tmp_path, name):
    text = (dataset / "data/test-00000.jsonl").read_bytes()
    (tmp_path / name).write_bytes(gzip.compress(text) if name.endswith(".gz") else text)
    kgen("export", name, "-o", "rows", cwd=tmp_path)
    assert [path.name for path in (tmp_path / "rows/data").iterdir()] == ["test-00000.jsonl"]


@pytest.mark.parametrize("layout", ["jsonl", "json"])
def test_a_kernel_too_large_to_load_is_refused_alone(kgen, tmp_path, layout):
    folder, result = extract(kgen, tmp_path, SMALL + UNROLLED, "--emit", "cpp,llvm", "--format", layout)
    assert "refused blur" in result.stderr and "[record_too_large]" in result.stderr
    assert [row["metadata"]["kernel_name"] for row in load(folder)["train"]] == ["copy"]


def test_a_large_record_of_an_earlier_release_is_exported(kgen, dataset, tmp_path):
    small, large = records_of(dataset)[:2]
    large["cpp_forward"] += "// more\n" * 200_000
    path = write_lines(tmp_path / "records.jsonl", [small, large])
    kgen("export", path, "-o", tmp_path / "table", "--format", "parquet", "--split", "train")
    assert [len(text) > 1e6 for text in parquet.read_table(tmp_path / "table/data")["completion"].to_pylist()] == [
        False,
        True,
    ]
    assert (
        "1 by being too long"
        in kgen("export", path, "-o", tmp_path / "lines", "--split", "train", "--keep-unpredictable").stdout
    )
    assert list(load(tmp_path / "lines")["train"]["completion"]) == [small["cpp_forward"]]


def test_merge_joins_generated_and_real_kernels_without_duplicates(kgen, dataset, tmp_path):
    records = records_of(dataset)
    source = records[0]["python_source"].replace(records[0]["metadata"]["kernel_name"], "renamed")
    real, _ = extract(
        kgen, tmp_path, f"import enum\nfrom typing import *\n{source}\n{SMALL}", "--emit", "cpp", "--split", "2,1,1"
    )
    longer = tmp_path / "longer"
    kgen("batch", "-n", 30, "--config", dataset / "manifest.json", "--verify", "none", "--checkpoint", longer)
    kgen("merge", dataset, real, longer, real, "-o", tmp_path / "all")

    wanted = {record["id"] for folder in (dataset, real, longer) for record in records_of(folder)}
    rows = [row for split in load(tmp_path / "all").values() for row in split]
    assert sorted(row["id"] for row in rows) == sorted(wanted)
    assert manifest_of(tmp_path / "all")["counts"]["duplicates"] == 24 + 2 + 30 + 2 - len(wanted) > 20
    kgen("validate", "--deep", tmp_path / "all")
    datasets.concatenate_datasets([*load(dataset).values(), *load(real).values()])

    summary = kgen("export", dataset, "-o", tmp_path / "rows", "--without-structures-of", real).stdout
    assert "1 by --without-structures-of" in summary
    assert {row["id"] for row in read_records(tmp_path / "rows")} == {record["id"] for record in records[1:]}


def test_merge_refuses_datasets_with_other_columns(kgen, dataset, tmp_path):
    real, _ = extract(kgen, tmp_path, SMALL, "--emit", "cuda", "--split", "2,1,1")
    assert "--emit cuda (not cpp)" in kgen("merge", dataset, real, "-o", tmp_path / "all", status=1).stderr
    assert not (tmp_path / "all").exists()


def test_the_older_pipelines_folders_as_they_are(kgen, dataset, tmp_path):
    records = records_of(dataset)[:3]
    records[1]["metadata"]["device"] = "cuda"
    folder = write_older_folder(tmp_path / "older", records)
    (folder / "final_production_stats.json").write_text(json.dumps({"total": 3, "categories": {}}, indent=2))
    last = json.loads((folder / "pair_000002.json").read_text())
    del last["metadata"]["category"]
    (folder / "pair_000002.json").write_text(json.dumps(last))

    result = kgen("stats", folder, "--json")
    assert json.loads(result.stdout)["categories"]["unknown"]["records"] == 1
    assert "final_production_stats.json is not a record" in result.stderr and "no category" in result.stderr
    for stage, wanted in (("cpp", records[::2]), ("cuda", records[1:2])):
        kgen("export", folder, "-o", tmp_path / stage, "--to", stage, "--split", "train", "--keep-unpredictable")
        assert [row["completion"] for row in read_records(tmp_path / stage)] == [it["cpp_forward"] for it in wanted]
