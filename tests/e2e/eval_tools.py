"""Helpers for the tests of `kgen eval`."""

import json

from dataset import read_records
from made_records import write_lines


def scorer(kgen, tmp_path):
    """Score (record, text) pairs, or a file's bytes. Returns the JSON report, the verdicts and the warnings."""

    def run(answers, *options, against, **process):
        path = tmp_path / "answers.jsonl"
        if isinstance(answers, bytes):
            path.write_bytes(answers)
        else:
            write_lines(path, [{"id": record["id"], "completion": text} for record, text in answers])
        if isinstance(against, list):
            against = write_lines(tmp_path / "records.jsonl", against)
        result = kgen("eval", against, path, "--json", *options, **process)
        return json.loads(result.stdout), list(read_records(tmp_path / "answers.verdicts.jsonl")), result.stderr

    return run


def with_body(record, body, before="", target="cpp"):
    """The record's forward function in C++ or CUDA, with another body."""
    forward = record[f"{target}_forward"]
    return before + forward[: forward.index("{")] + "{\n" + body + "\n}"
