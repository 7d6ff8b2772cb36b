"""What the tests of batch, sample, validate and merge share."""

import json
import time
from pathlib import Path

from dataset import read_records

TEXT_ONLY = ["--emit", "cpp", "--verify", "none"]


def records_of(path):
    return sorted(read_records(Path(path)), key=lambda record: record["metadata"]["index"])


def manifest_of(path):
    return json.loads((path / "manifest.json").read_text())


def data_of(path):
    return {str(file.relative_to(path)): file.read_bytes() for file in (path / "data").rglob("*") if file.is_file()}


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.05)
