"""Which version of Warp a job takes, and that what is stored keeps its own."""

import json
import os
import shlex
import shutil

import pytest
from batch_tools import TEXT_ONLY, data_of, records_of
from conftest import ROOT
from warp_versions import VERSIONS

OLDEST, NEWEST = VERSIONS[0], VERSIONS[-1]
SAMPLE = ["sample", "--json", *TEXT_ONLY]


def fake_warp(package, version):
    """All that kgen reads of a Warp while it compiles nothing."""
    (package / "native").mkdir(parents=True)
    (package / "native/builtin.h").touch()
    (package / "native/version.h").write_text(f'#define WP_VERSION_STRING "{version}"\n')
    return package


@pytest.fixture
def having(tmp_path):
    """The environment of a user who has this version."""
    return lambda version: os.environ | {"KGEN_WARP_DIR": str(fake_warp(tmp_path / f"warp-{version}", version))}


def version_of(result):
    return json.loads(result.stdout)["metadata"]["warp_version"]


def versions_in(dataset):
    return {record["metadata"]["warp_version"] for record in records_of(dataset)}


def released_dataset(tmp_path):
    dataset = shutil.copytree(ROOT / "tests/fixtures/format-1-jsonl", tmp_path / "released")
    return dataset, shlex.split(json.loads((dataset / "manifest.json").read_text())["command"])[1:]


def installed_version():
    import warp

    return warp.__version__


def test_set_up_gives_a_python_for_each_version(warp):
    assert warp.call(installed_version) == warp.version


def test_a_flag_comes_before_the_config_and_that_before_the_users_warp(kgen, having, tmp_path):
    environment = having(OLDEST)
    config = tmp_path / "config.json"
    config.write_text(json.dumps({"warp_version": NEWEST}))
    plain = kgen(*SAMPLE, env=environment)
    assert (version_of(plain), plain.stderr) == (OLDEST, "")
    assert version_of(kgen(*SAMPLE, "--config", config, env=environment)) == NEWEST
    assert version_of(kgen(*SAMPLE, "--config", config, "--warp-version", OLDEST, env=having(NEWEST))) == OLDEST


@pytest.mark.parametrize("version", ["1.18.0", "1.20", "latest", ""])
def test_asking_for_another_version_lists_the_supported_ones(kgen, tmp_path, version):
    output = tmp_path / "dataset"
    for command in (
        ["sample"],
        ["batch", "-n", 1, "--checkpoint", output],
        ["extract", ROOT / "tests/cases/accepted", "-o", output],
    ):
        assert ", ".join(VERSIONS) in kgen(*command, "--warp-version", version, status=2).stderr
    assert not output.exists()


def test_a_job_and_its_command_keep_their_version(kgen, having, tmp_path):
    other_user = having(OLDEST)
    dataset = tmp_path / "first"
    job = ["batch", *TEXT_ONLY, "--checkpoint", dataset]
    kgen(*job, "-n", 3, env=having(NEWEST))
    kgen(*job, "-n", 6, env=other_user)
    assert versions_in(dataset) == {NEWEST}
    assert f"--warp-version {NEWEST} (not {OLDEST})" in kgen(*job, "-n", 9, "--warp-version", OLDEST, status=2).stderr

    command = json.loads((dataset / "manifest.json").read_text())["command"]
    kgen(*shlex.split(command)[1:], cwd=tmp_path, env=other_user)
    assert data_of(tmp_path / "dataset") == data_of(dataset)


def test_a_released_checkpoint_resumes_as_the_oldest_version(kgen, having, tmp_path):
    dataset, command = released_dataset(tmp_path)
    assert "--warp-version" not in command
    kgen("batch", "-n", 5, *command[3:-1], dataset, env=having(NEWEST))
    assert len(records_of(dataset)) == 5 and versions_in(dataset) == {OLDEST}
    kgen("validate", dataset)


def test_a_released_manifest_gives_its_version_to_its_command_and_as_a_config(kgen, having, tmp_path):
    dataset, _ = released_dataset(tmp_path)
    assert f" --warp-version {OLDEST} " in json.loads(kgen("stats", dataset, "--json").stdout)["command"]
    assert version_of(kgen(*SAMPLE, "--config", dataset / "manifest.json", env=having(NEWEST))) == OLDEST


def test_merge_keeps_the_version_of_its_parts_and_refuses_a_mixture(kgen, having, tmp_path):
    def part(index, version):
        path = tmp_path / f"{index}-{version}"
        kgen("batch", "-n", 4, *TEXT_ONLY, "--shard", f"{index}/2", "--warp-version", version, "--checkpoint", path)
        return path

    first, merged = part(0, NEWEST), tmp_path / "merged"
    assert "--warp-version" in kgen("merge", first, part(1, OLDEST), "-o", merged, status=1).stderr
    kgen("merge", first, part(1, NEWEST), "-o", merged, env=having(OLDEST))
    assert versions_in(merged) == {NEWEST}
    assert f"--warp-version {NEWEST}" in json.loads((merged / "manifest.json").read_text())["command"]
