"""`kgen stats`: its figures beside those that Python computes, and its page in a real browser."""

import ast
import html
import json
import re
import shutil
import statistics
import subprocess
from collections import Counter

import pytest
import variety
from batch_tools import TEXT_ONLY
from dataset import read_records
from made_records import metadata, write_lines
from older_format import write_older_folder

CHROMIUM = shutil.which("chromium")
NO_ORIGIN = {"file": "", "line": 0, "license": "", "project": ""}
MARKUP = '</script><!--<script>document.title="ran"</script><img src=x onerror="document.title=`ran`">&amp;{data}'


@pytest.fixture(scope="module")
def dataset(kgen, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stats") / "dataset"
    kgen("batch", "-n", 150, "-s", 8101, "--split", "60,20,20", *TEXT_ONLY, "--checkpoint", folder)
    return folder


@pytest.fixture(scope="module")
def records(dataset):
    return list(read_records(dataset))


@pytest.fixture
def stats(kgen):
    return lambda path, *options: json.loads(kgen("stats", path, "--json", *options).stdout)


def page_data(path):
    return json.loads(re.search(r'<script id="data"[^>]*>(.*?)</script>', path.read_text(), re.S)[1])


def test_counts_and_sizes_are_those_of_the_files(stats, dataset, records):
    found = stats(dataset)
    files = list((dataset / "data").iterdir())
    assert found["records"] == 150
    assert found["bytes"] == sum(file.stat().st_size for file in files)
    assert found["splits"] == {file.name.split("-")[0]: file.read_bytes().count(b"\n") for file in files}
    categories = {name: category["records"] for name, category in found["categories"].items()}
    assert categories == Counter(record["metadata"]["category"] for record in records)
    assert list(found["field_bytes"]) == ["python_source", "cpp_forward", "cpp_support", "specification"]
    for field, measured in found["field_bytes"].items():
        sizes = sorted(len(record[field].encode()) for record in records)
        expected = [statistics.median(sizes), sizes[135], sizes[-1], sum(sizes)]
        assert [measured[key] for key in ("median", "p90", "max", "total")] == expected
        assert sum(part["count"] for part in measured["histogram"]) == 150
        for part in measured["histogram"]:
            assert part["count"] == sum(part["from"] <= size < part["below"] for size in sizes)
    assert found == stats(dataset, "-j", 1)


def builtins_in(source):
    functions = [node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)]
    calls = [ast.unparse(node.func) for it in functions for node in ast.walk(it) if isinstance(node, ast.Call)]
    return {call[3:] for call in calls if re.fullmatch(r"wp\.(?!array|kernel|func$)\w+", call)}


def test_variety_agrees_with_the_independent_check(stats, records, tmp_path):
    repeated = records + records[:50]
    found = stats(write_lines(tmp_path / "records.jsonl", repeated))
    expected = variety.measure_records(repeated)
    assert found["distinct_percent"] == expected["distinct_percent"] == 75
    assert (found["lines"]["median"], found["lines"]["p90"]) == (expected["lines_median"], expected["lines_p90"])
    # variety.py does not follow a helper that is only passed on, as to wp.tile_map.
    builtins = Counter(name for record in repeated for name in builtins_in(record["python_source"]))
    assert Counter(found["builtins"]["records"]) == builtins >= Counter(expected["builtins"])
    for name, real in variety.REAL["feature_percent"].items():
        assert found["features"][name]["percent"] == expected["feature_percent"].get(name, 0), name
        assert found["features"][name]["real_percent"] == real
    real = variety.REAL["builtins"]
    assert found["builtins"]["missing"] == [name for name in real if name not in expected["builtins"]]
    covered = sum(real.get(name, 0) for name in expected["builtins"]) / sum(real.values())
    assert found["builtins"]["real_uses_covered_percent"] == pytest.approx(100 * covered, abs=0.01)


def test_rejects_come_from_the_manifest(kgen, stats, dataset, tmp_path):
    copy = shutil.copytree(dataset, tmp_path / "copy")
    manifest = json.loads((copy / "manifest.json").read_text())
    manifest["counts"].update(duplicates=10, rejected=40)
    manifest.update(rejects={"crash": 10, "unstable": 30}, next_index=200)
    (copy / "manifest.json").write_text(json.dumps(manifest))
    found = stats(copy)
    assert (found["attempts"], found["duplicates"], found["rejects"]) == (200, 10, {"unstable": 30, "crash": 10})
    text = kgen("stats", copy).stdout
    assert re.search(r"duplicates +10 +5.0%\n +rejected +40 +20.0%\n +unstable +30 +15.0%\n +crash +10 +5.0%", text)
    assert re.search(r"\n  atomic +[\d.]+% +17.9% ", text)


def test_older_format_and_both_layouts_give_the_same_figures(kgen, stats, dataset, records, tmp_path):
    kgen("batch", "-n", 150, "-s", 8101, "--format", "json", *TEXT_ONLY, "--checkpoint", tmp_path / "files")
    expected = stats(dataset)
    older = stats(write_older_folder(tmp_path / "older", records))
    assert older["older_format"] == 150 and "rejects" not in older
    for found in (older, stats(tmp_path / "files")):
        for key in ("records", "distinct_structures", "lines", "features", "builtins"):
            assert found[key] == expected[key]


def test_overlap_counts_held_out_records_that_share_a_description_with_training(kgen, stats, tmp_path):
    folder = tmp_path / "dataset"
    kgen(
        "batch",
        "-n",
        1500,
        "-c",
        "transfer",
        "--size",
        "small",
        "--split",
        "60,20,20",
        *TEXT_ONLY,
        "--checkpoint",
        folder,
    )
    trained, held_out = [], []
    for file in (folder / "data").iterdir():
        descriptions = [json.loads(line)["metadata"]["description"] for line in file.read_text().splitlines()]
        (trained if file.name.startswith("train") else held_out).extend(descriptions)
    first_sentences = {text.partition(". ")[0] for text in trained}
    expected = {
        "held_out": len(held_out),
        "description": sum(text in trained for text in held_out),
        "first_sentence": sum(text.partition(". ")[0] in first_sentences for text in held_out),
    }
    assert 0 < expected["description"] < expected["first_sentence"] < expected["held_out"]
    assert stats(folder)["overlap"] == expected


def test_source_that_does_not_parse_is_counted_and_reported(stats, records, tmp_path):
    found = stats(write_older_folder(tmp_path / "older", [records[0], records[1] | {"python_source": "def f(:"}]))
    assert (found["records"], found["unparsed"], found["distinct_structures"]) == (2, 1, 2)
    assert "not a kernel" in found["warnings"][0]


def test_an_unfinished_job_is_read_up_to_its_checkpoint(kgen, stats, dataset, tmp_path):
    copy = shutil.copytree(dataset, tmp_path / "copy")
    with (copy / "data" / "test-00000.jsonl").open("a") as file:
        file.write('{"id": "torn')
    assert "test-00000.jsonl:" in kgen("stats", copy, status=1).stderr
    manifest = json.loads((copy / "manifest.json").read_text())
    (copy / "manifest.json").write_text(json.dumps(manifest | {"complete": False}))
    found = stats(copy)
    assert found["records"] == 150 and "has not finished" in found["warnings"][0]


def test_missing_records_are_not_passed_over_in_silence(kgen, dataset, tmp_path):
    copy = shutil.copytree(dataset, tmp_path / "copy")
    (copy / "data" / "test-00000.jsonl").unlink()
    assert "test-00000.jsonl: is missing" in kgen("stats", copy, status=1).stderr


def test_bad_input_is_named(kgen, records, tmp_path):
    assert "cannot read" in kgen("stats", tmp_path / "absent", status=1).stderr
    assert "holds no records" in kgen("stats", tmp_path, status=1).stderr
    path = write_lines(tmp_path / "records.jsonl", records[:100] + [{"id": "0"}] + records[:50] + [[]])
    assert "records.jsonl:101: python_source: missing" in kgen("stats", path, status=1).stderr
    before = path.read_bytes()
    assert "only a file named *.html" in kgen("stats", path, "--html", path, status=2).stderr
    assert path.read_bytes() == before
    assert "cannot write" in kgen("stats", path, "--html", tmp_path / "absent" / "page.html", status=1).stderr


def test_the_page_holds_its_samples_and_loads_nothing(stats, dataset, records, tmp_path):
    page = tmp_path / "page.html"
    found = stats(dataset, "--html", page, "--samples", 28)
    data = page_data(page)
    assert data["stats"] == found
    assert all(sample["record"] in records for sample in data["samples"])
    assert set(Counter(sample["record"]["metadata"]["category"] for sample in data["samples"]).values()) == {2}
    markup = re.sub(r'<script id="data".*?</script>', "", page.read_text(), flags=re.S)
    assert not re.search(r"\bsrc=|\bhref=|url\(|@import|https?:", markup)


def test_markup_in_a_record_cannot_leave_the_pages_data(kgen, tmp_path):
    record = {"id": "1", "python_source": MARKUP, "metadata": metadata(MARKUP)}
    kgen("stats", write_lines(tmp_path / "<b>.jsonl", [record]), "--html", tmp_path / "page.html")
    assert page_data(tmp_path / "page.html")["samples"][0]["record"] == record | {
        "metadata": metadata(MARKUP) | NO_ORIGIN
    }
    assert (tmp_path / "page.html").read_text().count("<script") == 2


@pytest.mark.skipif(not CHROMIUM, reason="needs chromium")
def test_a_browser_filters_samples_and_shows_kernel_text_as_text(kgen, records, tmp_path):
    odd = records[0] | {"id": "1", "python_source": f"# needle {MARKUP}\n" + records[0]["python_source"]}
    odd["cpp_forward"] = MARKUP
    odd["metadata"] = odd["metadata"] | {key: MARKUP for key in ("kernel_name", "category", "description")}
    kgen("stats", write_lines(tmp_path / "records.jsonl", records[:20] + [odd]), "--html", tmp_path / "page.html")
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND", "--dump-dom"]
    command = [CHROMIUM, *flags, f"--user-data-dir={tmp_path}/profile", f"file://{tmp_path}/page.html#search=NEEDLE"]
    shown = subprocess.run(command, capture_output=True, text=True, timeout=300).stdout.split('<script id="data"')[0]

    def text_of(name):
        return html.unescape(re.sub(r"<[^>]*>", "", re.search(rf'<(\w+) id="{name}"[^>]*>(.*?)</\1>', shown, re.S)[2]))

    assert text_of("matches").startswith("1 of 21 samples")
    assert text_of("source") == odd["python_source"].replace("\n", "")
    assert text_of("stage") == text_of("list") == MARKUP
    assert MARKUP in text_of("categories")
    assert "<img" not in shown and "<title>ran" not in shown
