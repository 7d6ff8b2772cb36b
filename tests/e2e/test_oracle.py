"""Records as a batch writes them, judged by real Warp."""

import warp_oracle
from batch_tools import records_of


def faults(check, records):
    return [(record["metadata"]["index"], fault) for record in records for fault in check(record)]


def test_warp_prints_the_same_cpu_and_cuda_text(kgen, tmp_path):
    kgen("batch", "-n", 150, "-s", 2024, "--emit", "cpp,cuda", "--verify", "none", "--checkpoint", tmp_path)
    records = records_of(tmp_path)
    assert len({record["metadata"]["category"] for record in records}) == 11
    assert faults(warp_oracle.text_faults, records) == []


def test_warp_reproduces_the_examples(default_dataset):
    assert faults(warp_oracle.run_faults, records_of(default_dataset)[:12]) == []
