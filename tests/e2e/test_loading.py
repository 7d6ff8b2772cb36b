"""Hugging Face's `datasets` opens what kgen writes, streamed or not, with the right splits, types and values."""

import json
import os
import sys

import datasets
import pytest
from batch_tools import TEXT_ONLY
from dataset import read_records

ALL_SPLITS = ["--split", "2,1,1"]

datasets.config.HF_HUB_OFFLINE = True  # Or the library reports each load to its makers.


def stored_rows(folder):
    """By split, in order."""
    splits = {}
    for file in sorted((folder / "data").rglob("*.json*")):
        split = file.relative_to(folder / "data").parts[0].split("-")[0]
        splits.setdefault(split, []).extend(read_records(file))
    return splits


def check_loading(folder, expected):
    for streaming in (False, True):
        loaded = datasets.load_dataset(str(folder), streaming=streaming, cache_dir=str(folder.with_name("cache")))
        assert set(loaded) == set(expected)
        for split, rows in expected.items():
            assert list(loaded[split].features) == list(rows[0])
            assert list(loaded[split]) == rows
    return loaded


@pytest.mark.parametrize(
    "options, splits",
    [
        (["-n", 16, "--size", "small", *ALL_SPLITS], 3),
        (["-n", 16, "--size", "small", "--format", "json", *ALL_SPLITS], 3),
        (["-n", 2, "--size", "small", "--emit", "cpp,llvm,asm,cuda,nvvm,ptx", "--split", "1,0,0"], 1),
        (["-n", 30, "--emit", "cuda", "--verify", "none", "--split", "1,0,1"], 2),
        (["-n", 3, *TEXT_ONLY, "--format", "json", "--split", "0,1,0"], 1),
    ],
    ids=["default", "one file a record", "many targets", "no validation", "only validation"],
)
def test_a_generated_dataset(kgen, tmp_path, options, splits):
    kgen("batch", "-s", 8105, *options, "--checkpoint", tmp_path / "dataset")
    expected = stored_rows(tmp_path / "dataset")
    assert len(expected) == splits
    for part in check_loading(tmp_path / "dataset", expected).values():
        assert part.features["metadata"]["index"] == datasets.Value("int64")
        if "examples" in part.features:
            assert part.features["examples"].feature["inputs"].feature["values"].feature == datasets.Value("float64")


def test_an_extended_dataset_is_not_served_from_the_cache(kgen, tmp_path):
    for count in (20, 40):
        kgen("batch", "-n", count, *TEXT_ONLY, "--split", "1,0,0", "--checkpoint", tmp_path / "dataset")
        check_loading(tmp_path / "dataset", stored_rows(tmp_path / "dataset"))


def test_a_replaced_export_is_not_served_from_the_cache(kgen, tmp_path):
    kgen("batch", "-n", 5, *TEXT_ONLY, "--split", "1,0,0", "--checkpoint", tmp_path / "dataset")
    for quoting in ("keep", "strip"):
        kgen("export", tmp_path / "dataset", "-o", tmp_path / "rows", "--overwrite", "--quoted-python", quoting)
        check_loading(tmp_path / "rows", stored_rows(tmp_path / "rows"))


@pytest.mark.parametrize("layout", ["jsonl", "json"])
def test_an_extracted_dataset_and_its_export(kgen, tmp_path, layout):
    # The first kernel has no features and no description, so its record alone would not give their types.
    (tmp_path / "kernels.py").write_text(
        "import warp as wp\n\n"
        "@wp.kernel\ndef fill(x: wp.array[float]):\n    x[wp.tid()] = 1.0\n\n"
        '@wp.kernel\ndef count(n: wp.array[int]):\n    """Zählt: ja."""\n    wp.atomic_add(n, 0, 1)\n'
    )
    options = ["--format", layout, "--license", "MIT", "--split", "0,0,1", *TEXT_ONLY]
    kgen("extract", tmp_path / "kernels.py", "-o", tmp_path / "dataset", *options)
    loaded = check_loading(tmp_path / "dataset", stored_rows(tmp_path / "dataset"))
    assert [(row["metadata"]["kernel_name"], row["metadata"]["license"]) for row in loaded["test"]] == [
        ("fill", "MIT"),
        ("count", "MIT"),
    ]
    kgen("export", tmp_path / "dataset", "-o", tmp_path / "rows")
    check_loading(tmp_path / "rows", stored_rows(tmp_path / "rows"))
    assert json.loads((tmp_path / "rows" / "export.json").read_text())["licenses"] == ["MIT"]


def test_a_merged_dataset(kgen, tmp_path):
    for part in range(2):
        kgen("batch", "-n", 30, *TEXT_ONLY, *ALL_SPLITS, "--shard", f"{part}/2", "--checkpoint", tmp_path / str(part))
    kgen("merge", tmp_path / "0", tmp_path / "1", "-o", tmp_path / "merged")
    check_loading(tmp_path / "merged", stored_rows(tmp_path / "merged"))


@pytest.mark.parametrize(
    "form, format, split",
    [
        ("prompt-completion", "jsonl", "2,1,1"),
        ("messages", "jsonl.zst", "1,0,1"),
        ("chat", "parquet", "2,1,1"),
        ("prompt-completion", "parquet", "0,0,1"),
    ],
)
def test_an_export(kgen, tmp_path, form, format, split):
    kgen("batch", "-n", 30, *TEXT_ONLY, "--split", split, "--checkpoint", tmp_path / "dataset")
    export = ["export", tmp_path / "dataset", "--form", form]
    kgen(*export, "-o", tmp_path / "plain")
    kgen(*export, "-o", tmp_path / "rows", "--format", format, env=os.environ | {"KGEN_PYTHON": sys.executable})
    check_loading(tmp_path / "rows", stored_rows(tmp_path / "plain"))
