"""scripts/checks/gpu_bundle, and its runner against the mock driver."""

import copy
import ctypes
import dataclasses
import json
import math
import re
import subprocess
import sys

import gpu_pack
import gpu_program_cases
import gpu_record_cases
import pytest
from conftest import ROOT
from cuda_programs import CASES, read_program
from dataset import read_records
from gpu_runner.case import check_case
from made_records import write_lines
from mock_gpu import affine_records, mock_environment


@pytest.fixture(scope="module")
def records(kgen, tmp_path_factory):
    return affine_records(kgen, tmp_path_factory.mktemp("bundle"))


@pytest.fixture
def case(records):
    return gpu_record_cases.case_of(copy.deepcopy(records["plain"]))


def run_bundle(bundle, *options, orders="", status=0):
    """-I and -S leave it only the standard library."""
    command = [sys.executable, "-I", "-S", bundle, *options]
    result = subprocess.run(command, env=mock_environment(bundle.parent, orders), capture_output=True, text=True)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout + result.stderr


def packed(folder, **suites):
    gpu_pack.pack(suites, folder / "bundle.pyz")
    return folder / "bundle.pyz"


def test_a_bundle_of_a_dataset_runs_alone(records, tmp_path):
    dataset = write_lines(tmp_path / "records.jsonl", [*records.values(), records["plain"] | {"examples": []}])
    command = [ROOT / "scripts/checks/gpu_bundle", "--suite", "records", "--dataset", dataset]
    command += ["-o", tmp_path / "bundle.pyz"]
    assert "left out 1 for no examples" in subprocess.check_output(command, text=True)
    output = run_bundle(tmp_path / "bundle.pyz")
    assert "Mock GPU (sm_89)" in output and "records: 2 passed, 0 failed, 0 unjudged" in output


def test_each_fault_costs_only_its_case(case, tmp_path):
    wrong = copy.deepcopy(case)
    wrong["runs"][1]["expected"][1]["values"][129] += 0.5
    faulty = [case | {"ptx": case["ptx"] + order} for order in ("// faults", "// overruns", "// hangs")]
    output = run_bundle(packed(tmp_path, some=[*faulty, wrong, case]), "--timeout", "1", status=1)
    assert re.findall(r"^failed: some: .*?\): (.*)", output, re.MULTILINE) == [
        "run 1: cuCtxSynchronize gives CUDA_ERROR_ILLEGAL_ADDRESS",
        "run 1: it writes next to y",
        "no answer in 1 s",
        "run 2: y[129] is 63.5, not 64.0",
    ]
    assert "some: 1 passed, 4 failed, 0 unjudged" in output


def test_the_machines_faults_leave_cases_unjudged(case, tmp_path):
    bundle = packed(tmp_path, some=[case], newer=[case | {"ptx": case["ptx"].replace("sm_80", "sm_90")}])
    assert "newer: 0 passed, 0 failed, 1 unjudged" in run_bundle(bundle, status=3)
    for orders, options in {
        "// cuMemAlloc_v2 gives 2": (),
        "// hangs": ("--timeout", "0.3"),
        "": ("--minutes", "0"),
    }.items():
        assert "0 failed, 1 unjudged" in run_bundle(bundle, "--suite", "some", *options, orders=orders, status=3)
    assert "no usable NVIDIA GPU" in run_bundle(bundle, orders="// cuDevicePrimaryCtxRetain gives 46", status=3)
    run_bundle(bundle, "--suite", "some", orders="// cuMemAlloc_v2 gives 2 once")


def test_the_launches_of_a_run_share_its_buffers(case, tmp_path):
    run = case["runs"][0]
    run["launches"] *= 2
    run["expected"][1]["values"] = [-3, -2, -1]  # 1 + 2 * (x * 0.5 - 2)
    assert "programs: 1 passed" in run_bundle(packed(tmp_path, programs=[case]))


def test_a_bundle_over_the_limit_is_not_written(case, tmp_path, monkeypatch):
    monkeypatch.setattr(gpu_pack, "MOST_BYTES", 1000)
    with pytest.raises(SystemExit, match="the limit is 1000"):
        packed(tmp_path, some=[case])
    assert not (tmp_path / "bundle.pyz").exists()


# Host code alone, since the mock runs no kernel of a program and NVIDIA's runtime refuses it.
HOST_PROGRAM = """
//: x, y = floats(5), junk(5)
//: solve(x, 5, y, 0.5)
//: expect(y, x * 0.5)
//: prints("5 done\\n")
#include <cstdio>
extern "C" int cuMemcpyDtoH_v2(void*, const void*, size_t), cuMemcpyHtoD_v2(void*, const void*, size_t);
static int error;
int cudaFree(void*) { return 0; }
int cudaGetLastError() { return error; }
int cudaDeviceSynchronize() { return 0; }
void solve(const float* x, int n, float* y, float k) {
  float v[6] = {};
  cuMemcpyDtoH_v2(v, x, 4 * n);
  for (float& it : v) it *= k;
  CHANGE
  cuMemcpyHtoD_v2(y, v, 4 * n);
  printf("%d done\\n", n);
}
"""


def host_program(folder, name, change):
    (folder / f"{name}.cu").write_text(HOST_PROGRAM.replace("CHANGE", change))
    program = read_program(folder / f"{name}.cu")
    driver = ROOT / "build/tests/mock_cuda/libcuda.so.1"
    command = ["clang-22", "-shared", "-fPIC", "-o", folder / "library", driver, "-xc++", "-"]
    subprocess.run(command, input=gpu_program_cases.source_with_caller(program), text=True, check=True)
    return gpu_program_cases.case_of(program, (folder / "library").read_bytes())


def test_whole_programs_are_judged_by_results_output_and_errors(tmp_path):
    mock_environment(tmp_path)
    changes = {
        "right": "",
        "wrong": "v[3] = 9;",
        "chatty": 'puts("hello");',
        "refused": "error = 9;",
        "crashing": "v[0] = *x;",
        "starved": "error = 2;",
        "invalid": "error = 9;  // fault: invalid_launch",
        "reading": "v[0] = *x;  // fault: host_reads_device",
        "tolerated": "// fault: misaligned",
        "racy": "// fault: race",
        "overrunning": "cuMemcpyHtoD_v2(y, v, 24);  // fault: out_of_bounds",
    }
    cases = [host_program(tmp_path, name, change) for name, change in changes.items()]
    output = run_bundle(packed(tmp_path, programs=cases), status=1)
    assert re.findall(r"^(\w+): programs: (\w+): (.{,22})", output, re.MULTILINE) == [
        ("failed", "wrong", "argument 3[3] is 9.0, "),
        ("failed", "chatty", "it prints 'hello\\n5 do"),
        ("failed", "refused", "the CUDA runtime gives"),
        ("failed", "crashing", "the process that holds"),
        ("unjudged", "starved", "the CUDA runtime gives"),
        ("failed", "tolerated", "the GPU does not repor"),
        ("hidden", "racy", "race"),
        ("reported", "overrunning", "out_of_bounds: it writ"),
    ]
    assert "programs: 3 passed, 5 failed, 1 unjudged, 1 hidden, 1 reported" in output


@pytest.mark.skipif(not gpu_program_cases.find_nvcc(), reason="nvcc (CUDA toolkit) is not installed")
def test_a_program_from_nvcc_brings_its_runtime(tmp_path):
    program = read_program(CASES / "right/saxpy_cpp_linkage.cu")
    case = gpu_program_cases.case_of(program, gpu_program_cases.compile_library(program, "sm_75"))
    gpu_pack.pack({"programs": [case]}, tmp_path / "bundle.pyz", gpu_program_cases.runtime_libraries())
    # The runtime starts, and finds the mock to be no driver that it can use.
    assert "saxpy_cpp_linkage: the CUDA runtime gives error 35" in run_bundle(tmp_path / "bundle.pyz", status=3)


@pytest.mark.skipif(not gpu_program_cases.find_nvcc(), reason="nvcc (CUDA toolkit) is not installed")
def test_each_of_two_programs_in_one_process_prints_its_numbers(tmp_path):
    program = read_program(CASES / "right/top_k_on_the_host.cu")
    source = program.source + 'extern "C" void say() { std::cout << "kept " << 5 << std::endl; }\n'
    library = gpu_program_cases.compile_library(dataclasses.replace(program, source=source), "sm_75")
    copies = [tmp_path / "first.so", tmp_path / "second.so"]
    for path in copies:
        path.write_bytes(library)
    script = "import ctypes, sys; ctypes.CDLL(sys.argv[1]); [ctypes.CDLL(it).say() for it in sys.argv[2:]]"
    command = [sys.executable, "-c", script, *gpu_program_cases.runtime_libraries(), *copies]
    assert subprocess.check_output(command, text=True) == "kept 5\n" * 2


WARP_RUNTIME = "".join(f"int _wp_is{it}(double x) {{ return __builtin_is{it}(x); }}" for it in ("finite", "inf", "nan"))


class HostDriver:
    """Runs the CPU's code for a record, whose struct of arguments has the members that the PTX has as parameters."""

    capability = 90

    def __init__(self, record, folder):
        library = folder / f"{record['id']}.so"
        name = f"{record['metadata']['kernel_name']}_cpu_kernel_forward"
        ir = re.sub(r"^define (internal |linkonce_odr )?", "define ", record["llvm_ir"], flags=re.MULTILINE)
        (folder / "runtime.c").write_text(WARP_RUNTIME)
        command = ["clang-22", "-w", "-shared", "-fPIC", folder / "runtime.c", "-xir", "-", "-lm", "-o", library]
        subprocess.run(command, input=ir.encode(), check=True)
        self.forward = ctypes.CDLL(library)[name]
        self.memory = {}

    def load(self, ptx):
        return ptx

    def unload(self, module):
        assert not self.memory

    def upload(self, data):
        buffer = ctypes.create_string_buffer(data, len(data))
        self.memory[ctypes.addressof(buffer)] = buffer
        return ctypes.addressof(buffer)

    def take_back(self, address, size):
        return self.memory.pop(address).raw[:size]

    def launch(self, ptx, entry, grid, block, shared_bytes, parameters):
        arguments = b""
        for (alignment, size), data in zip(declared_parameters(ptx, entry)[1:], parameters[1:], strict=True):
            assert len(data) == size
            arguments += bytes(-len(arguments) % alignment) + data
        words = len(parameters[0]) // 8
        bounds = type("Bounds", (ctypes.Structure,), {"_fields_": [("words", ctypes.c_uint64 * words)]})
        dim = bounds.from_buffer_copy(parameters[0])
        for task in range(min(dim.words[-2], grid[0] * block[0])):
            self.forward(dim, ctypes.c_size_t(task), arguments)


def declared_parameters(ptx, entry):
    """(alignment, size) for each."""
    declarations = re.findall(
        rf"^\t\.param (?:\.align (\d+) )?\.\D(\d+) {entry}_param_\d+(?:\[(\d+)\])?", ptx, re.MULTILINE
    )
    return [(int(align or int(bits) // 8), int(bits) // 8 * int(count or 1)) for align, bits, count in declarations]


def test_generated_records_are_packed_as_their_code_expects(kgen, tmp_path):
    kgen("batch", "-n", 10, "--emit", "llvm,cuda,ptx", "--checkpoint", tmp_path / "dataset")
    records = [record for record in read_records(tmp_path / "dataset") if not gpu_record_cases.why_left_out(record)]
    plain = [record for record in records if not gpu_record_cases.is_cooperative(record)]
    assert len(plain) > 5
    for record in plain:
        check_case(HostDriver(record, tmp_path), gpu_record_cases.case_of(record))


def test_a_cooperative_kernel_gets_a_block_for_each_index(kgen):
    sample = ("sample", "--json", "-c", "cooperative", "--emit", "cuda,ptx", "--index")
    records = (json.loads(kgen(*sample, index).stdout) for index in range(10))
    record = next(it for it in records if gpu_record_cases.why_left_out(it) is None)
    for example, run in zip(record["examples"], gpu_record_cases.case_of(record)["runs"], strict=True):
        (launch,) = run["launches"]
        assert (launch["grid"][0], launch["block"][0]) == (math.prod(example["dim"]), 256)
