import os
import subprocess
import tomllib
import zipfile

import pytest
from batch_tools import data_of, records_of
from conftest import KGEN, ROOT
from warp_versions import VERSIONS

# Words from the licence of each library that has code in the program.
NOTICES = {
    "cli11": "Henry Schreiner",
    "nlohmann_json": "Niels Lohmann",
    "fmt": "Victor Zverovich",
    "simdjson": "Apache",
    "tbb": "Apache",
    "llvm": "LLVM",
}


def check_licences(texts):
    """Of {path: bytes}, for an installed kgen or a wheel."""
    for library, words in NOTICES.items():
        assert any(f"doc/kgen/licenses/{library}" in path and words.encode() in text for path, text in texts.items())


def test_an_installed_kgen_needs_neither_the_checkout_nor_python(tmp_path):
    subprocess.run(["cmake", "--install", KGEN.parent, "--prefix", tmp_path], check=True, capture_output=True)
    assert all((tmp_path / "share/kgen/warp" / version / "LICENSE.md").exists() for version in VERSIONS)
    # NVIDIA's library may not be passed on. Clang's own headers only declare its functions.
    assert not [path for path in tmp_path.rglob("*libdevice*") if not path.name.startswith("__clang_")]
    check_licences({str(path): path.read_bytes() for path in (tmp_path / "share/doc").rglob("*") if path.is_file()})

    def installed(*arguments):
        bare = {name: os.environ[name] for name in ("HOME", "XDG_CACHE_HOME") if name in os.environ}
        return subprocess.check_output([tmp_path / "bin/kgen", *arguments], cwd=tmp_path, env=bare, text=True)

    assert str(tmp_path / "share/kgen/warp") in installed("toolchain")
    assert "2 records" in installed("batch", "-n", "2", "--checkpoint", "dataset")
    assert records_of(tmp_path / "dataset")[0]["metadata"]["warp_version"] == VERSIONS[-1]
    assert f'"warp_version":"{VERSIONS[0]}"' in installed("sample", "--json", "--warp-version", VERSIONS[0])


def test_the_distribution_has_a_name_of_its_own_and_the_command_stays():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert (project["name"], list(project["scripts"])) == ("kgen-data", ["kgen"])


@pytest.mark.skipif("KGEN_WHEEL" not in os.environ, reason="KGEN_WHEEL names no wheel")
def test_the_wheel_holds_the_package_and_the_licences():
    with zipfile.ZipFile(os.environ["KGEN_WHEEL"]) as wheel:
        (metadata,) = (name for name in wheel.namelist() if name.endswith(".dist-info/METADATA"))
        assert "Name: kgen-data" in wheel.read(metadata).decode().splitlines()
        modules = {str(path.relative_to(ROOT / "python")) for path in (ROOT / "python").rglob("*.py")}
        assert {*modules, "kgen/adapters/trl.py", "kgen/native/bin/kgen"} <= set(wheel.namelist())
        entry_points = wheel.read(metadata.replace("METADATA", "entry_points.txt")).decode()
        assert "[inspect_ai]\nkgen = kgen.adapters.inspect_ai" in entry_points
        check_licences({name: wheel.read(name) for name in wheel.namelist() if "licenses/" in name})


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["ba"], ["batch"]),
        (["batch", "--ver"], ["--verify"]),
        (["batch", "--verify", ""], ["none", "compile", "run"]),
        (["sample", "--emit", "cpp,ll"], ["cpp,llvm"]),
        (["sample", "-c", "ma"], ["matrix", "math"]),
        (["validate", ""], []),
    ],
)
def test_completion(words, expected):
    script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _kgen; echo "${COMPREPLY[@]}"'
    command = ["bash", "-c", script, ROOT / "scripts/completion.bash", KGEN, *words]
    assert subprocess.check_output(command, text=True).split() == expected


def test_tuning_changes_no_record(default_dataset, tmp_path):
    as_linked = KGEN.parent / "tuning/linked"
    if not as_linked.exists():
        pytest.skip("this build is not tuned")
    assert b".note.bolt_info" in subprocess.check_output(["readelf", "-SW", KGEN]), "see build/tuning/bolt.log"
    command = [as_linked, "batch", "-n", "60", "--checkpoint", tmp_path]
    subprocess.run(command, check=True, capture_output=True, env=os.environ | {"VIRTUAL_ENV": str(ROOT / ".venv")})
    assert data_of(tmp_path) == data_of(default_dataset)
