"""Short of memory or disk, or with its workers killed, kgen goes on or says why not."""

import contextlib
import json
import os
import resource
import signal
import subprocess
from pathlib import Path

import pytest
from batch_tools import data_of, records_of
from conftest import KGEN


def limited(kind, amount):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (amount, amount))}


def test_more_threads_than_memory_allows(kgen, default_dataset, tmp_path):
    kgen("batch", "-n", 60, "-j", 4096, "--checkpoint", tmp_path / "dataset", **limited(resource.RLIMIT_AS, 3 << 30))
    assert data_of(tmp_path / "dataset") == data_of(default_dataset)


@pytest.mark.parametrize("item", ["0", "[]", "{}"])
def test_a_line_of_100_mb_is_a_fault_and_no_crash(kgen, default_dataset, tmp_path, item):
    line = json.dumps(records_of(default_dataset)[0] | {"examples": "?"})
    path = tmp_path / "big.jsonl"
    path.write_text(line.replace('"?"', "[" + f"{item}," * (100_000_000 // (len(item) + 1)) + "0]") + "\n")
    result = kgen("validate", path, status=1, **limited(resource.RLIMIT_AS, 3 << 30))
    path.unlink()
    assert "big.jsonl:1: " in result.stdout + result.stderr


def test_workers_killed_as_they_start_are_replaced(default_dataset, tmp_path):
    command = [KGEN, "batch", "-n", "60", "-j", "1", "-q", "--checkpoint", tmp_path / "dataset"]
    killed = set()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as job:
        while len(killed) < 3 and job.poll() is None:
            with contextlib.suppress(OSError):
                for file in Path(f"/proc/{job.pid}/task").glob("*/children"):
                    for worker in file.read_text().split():
                        os.kill(int(worker), signal.SIGKILL)
                        killed.add(worker)
    assert (job.returncode, len(killed)) == (0, 3)
    assert data_of(tmp_path / "dataset") == data_of(default_dataset)


def test_a_page_that_cannot_be_written_leaves_the_earlier_one(kgen, default_dataset, tmp_path):
    page = tmp_path / "page.html"
    page.write_text("earlier")
    result = kgen("stats", default_dataset, "--html", page, status=1, **limited(resource.RLIMIT_FSIZE, 4096))
    assert "page.html" in result.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
