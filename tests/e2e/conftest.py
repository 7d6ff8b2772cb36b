import importlib
import os
import subprocess
from pathlib import Path

import pytest
from warp_versions import VERSIONS, WarpPython

ROOT = Path(__file__).resolve().parents[2]
KGEN = Path(os.environ.get("KGEN", ROOT / "build" / "kgen"))


@pytest.fixture(scope="session")
def kgen():
    """Run the built binary and check its exit status."""

    def run(*arguments, status=0, **options):
        result = subprocess.run([KGEN, *map(str, arguments)], capture_output=True, text=True, **options)
        assert result.returncode == status, result.stdout + result.stderr
        return result

    return run


@pytest.fixture(scope="module")
def package():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(ROOT / "python")
        patch.setenv("KGEN", str(KGEN))
        yield importlib.import_module("kgen")


@pytest.fixture(scope="session")
def warps():
    """A WarpPython for each supported version, by its number."""
    pythons = {version: WarpPython(version) for version in VERSIONS}
    yield pythons
    for python in pythons.values():
        python.close()


@pytest.fixture(scope="session", params=VERSIONS)
def warp(request, warps):
    """Runs the test once for each supported version."""
    return warps[request.param]


@pytest.fixture(scope="session")
def tensor_dataset(kgen, tmp_path_factory):
    """Twenty tensor records. Copy it before changing it."""
    path = tmp_path_factory.mktemp("tensor") / "dataset"
    kgen("batch", "--source", "tensor", "-n", 20, "--checkpoint", path)
    return path


@pytest.fixture(scope="session")
def default_dataset(kgen, tmp_path_factory):
    """Sixty records of seed 42 with the default settings. Copy it before changing it."""
    path = tmp_path_factory.mktemp("default") / "dataset"
    kgen("batch", "-n", 60, "--checkpoint", path)
    return path
