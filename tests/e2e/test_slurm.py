"""scripts/kgen-slurm. The tests on a real Slurm need root, and Debian's slurmctld, slurmd, slurm-client and munge."""

import os
import re
import shutil
import subprocess
import sys
import time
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


def requeue_one_task(job):
    """The last task keeps the array's own id, so the requeued one has a higher id than the merge."""
    submit = [ROOT / "scripts/kgen-slurm", job, 2, "--time=5", "--", "-n", RECORDS, *TEXT_ONLY, "--size", "small"]
    task = output_of(*submit).split("as job ")[1].split(":")[0] + "_0"
    wait_until((job / "parts/0/data/train-00000.jsonl").exists)
    assert len(set(output_of("squeue", "--noheader", "--states=RUNNING", "--format=%N").split())) == 2
    output_of("scontrol", "requeuehold", task)
    wait_until(lambda: output_of("squeue", "--noheader", "--format=%T").split() == ["PENDING", "PENDING"])
    time.sleep(3)  # Several rounds of the scheduler.
    assert not (job / "logs/merge.log").exists()
    output_of("scontrol", "release", task)
    output_of("scontrol", "update", f"JobId={task}", "StartTime=now")
    wait_until(lambda: not output_of("squeue", "--noheader"), seconds=200)


def submit_many_parts(job):
    def queued_parts():
        listing = output_of("env", "SLURM_BITSTR_LEN=0", "squeue", "--noheader", "--format=%k %K")
        return sorted(
            int(first) + task
            for first, tasks in re.findall(r"^(\d+) (\S+)", listing, re.MULTILINE)
            for low, high, step in re.findall(r"(\d+)-?(\d*):?(\d*)", tasks)
            for task in range(int(low), int(high or low) + 1, int(step or 1))
        )

    submit = [ROOT / "scripts/kgen-slurm", job, 1300, "--hold", "--", "-n", RECORDS, *TEXT_ONLY]
    arrays = output_of(*submit).split("as job ")[1].split(":")[0].split()
    assert queued_parts() == list(range(1300))
    output_of("scancel", *(f"{arrays[1]}_{task}" for task in range(1, 500, 2)))
    wait_until(lambda: len(queued_parts()) == 1050)
    assert "250 of 1300 parts" in output_of(*submit)
    assert queued_parts() == list(range(1300))
    assert "No part to submit" in output_of(*submit)


def run_on_cluster(scenario, tmp_path):
    if not all(map(shutil.which, ["slurmctld", "slurmd", "sbatch", "munged", "ip"])):
        pytest.skip("Slurm is not installed")
    if subprocess.run([*ISOLATED, "true"], capture_output=True).returncode != 0:
        pytest.skip("a private network for Slurm needs root")
    job = tmp_path / "a job's folder"
    cluster = [*ISOLATED, ROOT / "tests/e2e/slurm_cluster.sh", tmp_path]
    command = ["env", f"PYTHONPATH={ROOT / 'scripts/checks'}", sys.executable, __file__, scenario.__name__, job]
    subprocess.run([*cluster, *command], check=True, timeout=400)
    return job


@pytest.mark.parametrize("scenario", [cancel_one_task_and_submit_again, requeue_one_task])
def test_a_stopped_task_resumes_and_the_parts_are_merged(kgen, tmp_path, scenario):
    job = run_on_cluster(scenario, tmp_path)
    counts = manifest_of(job / "dataset")["counts"]
    assert 0.8 * RECORDS < counts["records"] <= RECORDS
    kgen("validate", job / "dataset")


def test_more_parts_than_an_array_holds_are_each_submitted_once(tmp_path):
    run_on_cluster(submit_many_parts, tmp_path)


@pytest.mark.parametrize(
    ("size", "parameters", "arrays"),
    [
        (1001, "(null)", ["0-4"]),
        (3, "bf_continue", ["0-2", "0-1"]),
        (1001, "bf_continue,max_array_tasks=2,sched_interval=30", ["0-1", "0-1", "0-0"]),
        (1001, "Max_Array_Tasks=4", ["0-3", "0-0"]),
        (3, "max_array_tasks=10", ["0-2", "0-1"]),
    ],
)
def test_an_array_is_within_both_of_the_clusters_limits(tmp_path, size, parameters, arrays):
    commands = {
        "scontrol": f"echo 'MaxArraySize            = {size}'; echo 'SchedulerParameters     = {parameters}'",
        "squeue": "",
        "sbatch": 'echo "$@" >>"$0.log"; echo $$',
    }
    for name, body in commands.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    environment = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    submit = [ROOT / "scripts/kgen-slurm", tmp_path / "job", "5", "--", "-n", "50", *TEXT_ONLY]
    subprocess.run(submit, env=environment, check=True)
    assert re.findall(r"--array=(\S+)", (tmp_path / "sbatch.log").read_text()) == arrays


if __name__ == "__main__":
    globals()[sys.argv[1]](Path(sys.argv[2]))
