"""scripts/kgen-slurm on a real Slurm. Needs root, and Debian's slurmctld, slurmd, slurm-client and munge."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from batch_tools import TEXT_ONLY, manifest_of, wait_until
from conftest import ROOT

ISOLATED = ["unshare", "--net", "--uts", "--pid", "--kill-child", "--mount-proc"]
RECORDS = 12000


def output_of(*command):
    return subprocess.check_output(list(map(str, command)), text=True)


def cancel_one_task_and_submit_again(job):
    """Runs beside the cluster, in its namespaces."""
    submit = [ROOT / "scripts/kgen-slurm", job, 2, "--time=5", "--", "-n", RECORDS, *TEXT_ONLY, "--size", "small"]

    def queue_is_empty():
        return not output_of("squeue", "--noheader")

    first = output_of(*submit)
    assert "2 of 2 parts" in first
    wait_until((job / "parts/1/data/train-00000.jsonl").exists)
    output_of("scancel", first.split("as job ")[1].split(":")[0] + "_1")
    wait_until(queue_is_empty)
    assert "(part 1/2) is unfinished" in (job / "logs/merge.log").read_text()

    assert "1 of 2 parts" in output_of(*submit)
    assert "No part to submit" in output_of(*submit)
    wait_until(queue_is_empty)
    assert "Resuming after" in (job / "logs/part-1.log").read_text()
    assert (job / "logs/part-0.log").read_text().count("splits") == 1


def test_a_cancelled_task_resumes_and_the_parts_are_merged(kgen, tmp_path):
    if not all(map(shutil.which, ["slurmctld", "slurmd", "sbatch", "munged", "ip"])):
        pytest.skip("Slurm is not installed")
    if subprocess.run([*ISOLATED, "true"], capture_output=True).returncode != 0:
        pytest.skip("a private network for Slurm needs root")
    job = tmp_path / "a job's folder"
    cluster = [*ISOLATED, ROOT / "tests/e2e/slurm_cluster.sh", tmp_path]
    scenario = ["env", f"PYTHONPATH={ROOT / 'scripts/checks'}", sys.executable, __file__, job]
    subprocess.run([*cluster, *scenario], check=True, timeout=300)

    counts = manifest_of(job / "dataset")["counts"]
    assert 0.8 * RECORDS < counts["records"] <= RECORDS
    kgen("validate", job / "dataset")


if __name__ == "__main__":
    cancel_one_task_and_submit_again(Path(sys.argv[1]))
