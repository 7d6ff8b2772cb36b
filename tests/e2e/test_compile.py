"""The compiled CPU fields, beside LLVM's own command-line tools."""

import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import clang_reference
import pytest
import warp as wp
from conftest import KGEN
from dataset import read_records
from warp_headers import native_folder

SAMPLE = ("sample", "--json", "--index", 0, "--verify", "compile")


def make_records(kgen, folder, count, *settings):
    kgen("batch", "-n", count, "--verify", "compile", "--checkpoint", folder, *settings)
    records = sorted(read_records(folder), key=lambda record: record["metadata"]["index"])
    assert len(records) == count
    return records


def with_variables(**variables):
    kept = {name: value for name, value in os.environ.items() if name not in ("KGEN_CACHE_DIR", "XDG_CACHE_HOME")}
    return kept | {name: str(value) for name, value in variables.items()}


@pytest.fixture(scope="module")
def records(kgen, tmp_path_factory):
    settings = ("--emit", "cpp,llvm,asm", "-j", 1)
    return make_records(kgen, tmp_path_factory.mktemp("default"), 22, *settings) + make_records(
        kgen, tmp_path_factory.mktemp("tiles"), 3, "-c", "cooperative", *settings
    )


def test_ir_is_what_the_clang_command_gives(records):
    assert clang_reference.differences(records, "O2") == []


@pytest.mark.parametrize("level", ["O0", "O1", "O3"])
def test_so_it_is_at_other_levels(kgen, tmp_path, level):
    assert clang_reference.differences(make_records(kgen, tmp_path, 4, "--opt", level), level) == []


def test_the_comparison_sees_a_changed_instruction_or_annotation(records):
    ir = records[0]["llvm_ir"]
    for old, new in [(" store ", " store volatile "), ('"omnipotent char"', '"char"'), ('"x86-64"', '"znver4"')]:
        assert clang_reference.functions(ir.replace(old, new)) != clang_reference.functions(ir)


def test_each_module_passes_the_verifier_and_each_listing_assembles(records):
    for record in records:
        subprocess.run(["opt-22", "-passes=verify", "-disable-output"], input=record["llvm_ir"], text=True, check=True)
        subprocess.run(["llvm-mc-22", "-filetype=null"], input=record["asm"], text=True, check=True)
        assert f"\n{record['metadata']['kernel_name']}_cpu_kernel_forward:" in record["asm"]


def test_a_kernel_compiled_alone_has_the_same_code(kgen, records):
    for record in records[15:22]:
        index = record["metadata"]["index"]
        alone = kgen("sample", "--json", "--index", index, "--verify", "compile", "--emit", "cpp,llvm,asm")
        assert json.loads(alone.stdout) == record


def test_the_object_file_links_and_exports_the_kernel(kgen, tmp_path):
    record = json.loads(kgen(*SAMPLE, "-o", tmp_path).stdout)
    (tmp_path / "runtime.c").write_text(
        "".join(
            f"int _wp_{name}(double x) {{ return __builtin_{name}(x); }}\n" for name in ("isfinite", "isnan", "isinf")
        )
    )
    link = ["clang-22", "-shared", "-fPIC", "-Wl,--no-undefined", *tmp_path.glob("*.o"), "runtime.c", "-lm"]
    subprocess.run(link, cwd=tmp_path, check=True)
    symbols = subprocess.check_output(["llvm-nm-22", "-D", "a.out"], cwd=tmp_path, text=True)
    assert f" T {record['metadata']['kernel_name']}_cpu_kernel_forward\n" in symbols


def test_concurrent_first_runs_and_a_damaged_cache_give_the_same_record(kgen, tmp_path):
    expected = kgen(*SAMPLE).stdout

    def sample(_=None):
        return kgen(*SAMPLE, env=with_variables(HOME=tmp_path)).stdout

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(sample, range(2))) == [expected] * 2
    (cached,) = (tmp_path / ".cache" / "kgen").iterdir()
    size = cached.stat().st_size
    os.truncate(cached, size // 2)
    assert sample() == expected
    assert cached.stat().st_size == size


def test_a_home_that_cannot_be_written_only_costs_time(kgen, tmp_path):
    (tmp_path / ".cache").touch()  # root could write to a read-only folder
    environment = with_variables(HOME=tmp_path)
    assert kgen(*SAMPLE, env=environment).stdout == kgen(*SAMPLE).stdout
    assert "cannot be written" in kgen("toolchain", env=environment).stdout


def test_an_installed_kgen_finds_the_headers_beside_it(kgen, tmp_path):
    (tmp_path / "bin").mkdir()
    installed = Path(shutil.copy(KGEN, tmp_path / "bin"))
    command = [installed, *map(str, SAMPLE), "--warp-version", wp.__version__]
    environment = with_variables(VIRTUAL_ENV="", CONDA_PREFIX="", KGEN_WARP_DIR="")

    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode == 1
    assert f"pip install warp-lang=={wp.__version__}" in result.stderr

    shutil.copytree(native_folder(), tmp_path / "share/kgen/warp" / wp.__version__ / "native")
    assert subprocess.check_output(command, env=environment, text=True) == kgen(*SAMPLE).stdout


def test_toolchain_says_what_works_and_how_to_get_the_rest(kgen, tmp_path):
    def report(**variables):
        return " ".join(kgen("toolchain", env=with_variables(**variables)).stdout.split())

    found = report()
    assert "LLVM found 22." in found
    assert f"Warp found {wp.__version__}" in found
    assert "--emit ptx yes" in found

    lacking = report(KGEN_WARP_DIR=tmp_path, KGEN_NVRTC=tmp_path / "none.so")
    assert "--emit cpp yes" in lacking
    assert "--emit llvm no, needs Warp" in lacking
    assert "--emit lto no, needs Warp and NVRTC" in lacking
    assert "Install the CUDA toolkit" in lacking
