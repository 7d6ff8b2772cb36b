#!/usr/bin/env python3
"""Check a dataset's NVVM IR, PTX and LTO-IR with NVIDIA's own tools. Needs the CUDA toolkit, but no GPU.

assemble      ptxas assembles each PTX, and nothing in it is left unresolved
libnvvm       libNVVM verifies and compiles each nvvm_ir, from sm_100 on, and ptxas assembles the result
link          nvJitLink turns each LTO-IR into a cubin that holds the kernel
instructions  kernels with atomics have atomic instructions, and cooperative ones shuffles or barriers
speed         kgen makes PTX in at most a fifth of the CPU time of NVRTC, on the same kernels one at a time
"""

import argparse
import base64
import ctypes
import ctypes.util
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from dataset import Record, read_records, sample_records
from warp_headers import fixed_header, native_folder

KGEN = Path(__file__).resolve().parents[2] / "build" / "kgen"
FROM_THE_DRIVER = {"vprintf", "malloc", "free", "__assertfail"}
LTO_IR_INPUT = 3  # NVJITLINK_INPUT_LTOIR
GREATEST_SHARE_OF_NVRTC = 1 / 5


def find_ptxas() -> str | None:
    return shutil.which("ptxas") or shutil.which("ptxas", path="/usr/local/cuda/bin")


def load_library(name: str) -> ctypes.CDLL | None:
    toolkit = [f"/usr/local/cuda/{folder}/lib{name}.so" for folder in ("lib64", "nvvm/lib64")]
    for path in filter(None, [ctypes.util.find_library(name), *toolkit]):
        try:
            return ctypes.CDLL(path)
        except OSError:
            continue
    return None


def require_library(name: str) -> ctypes.CDLL:
    return load_library(name) or sys.exit(f"lib{name} was not found: install the CUDA toolkit")


def c_strings(texts: list[str]) -> "ctypes.Array[ctypes.c_char_p]":
    return (ctypes.c_char_p * len(texts))(*(text.encode() for text in texts))


def fetch(library: ctypes.CDLL, getter: str, handle: ctypes.c_void_p) -> bytes:
    """A result that comes through a pair of functions, GETTERSize and GETTER."""
    size = ctypes.c_size_t()
    library[getter + "Size"](handle, ctypes.byref(size))
    buffer = ctypes.create_string_buffer(size.value + 1)
    library[getter](handle, buffer)
    return buffer.raw[: size.value]


def entry_name(record: Record) -> str:
    return f"{record['metadata']['kernel_name']}_cuda_kernel_forward"


def assembly_problem(record: Record, arch: str) -> str | None:
    ptx = record["ptx"]
    if f".entry {entry_name(record)}(" not in ptx:
        return "the kernel's entry is missing"
    if unresolved := set(re.findall(r"\.extern \.func\s+(?:\([^)]*\)\s*)?([\w$]+)", ptx)) - FROM_THE_DRIVER:
        return f"unresolved: {sorted(unresolved)}"
    ptxas = find_ptxas() or sys.exit("ptxas was not found: install the CUDA toolkit")
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "kernel.ptx").write_text(ptx)
        result = subprocess.run([ptxas, f"-arch={arch}", "kernel.ptx"], cwd=scratch, capture_output=True, text=True)
    return f"ptxas failed: {result.stderr}" if result.returncode else None


def libnvvm_problem(record: Record, arch: str) -> str | None:
    nvvm, program = require_library("nvvm"), ctypes.c_void_p()
    nvvm.nvvmCreateProgram(ctypes.byref(program))
    try:
        ir, libdevice = record["nvvm_ir"].encode(), (native_folder() / "libdevice/libdevice.10.bc").read_bytes()
        nvvm.nvvmAddModuleToProgram(program, ir, ctypes.c_size_t(len(ir)), b"kernel")
        nvvm.nvvmLazyAddModuleToProgram(program, libdevice, ctypes.c_size_t(len(libdevice)), b"libdevice")
        options = c_strings([f"-arch={arch.replace('sm_', 'compute_')}"])
        if nvvm.nvvmVerifyProgram(program, 1, options) or nvvm.nvvmCompileProgram(program, 1, options):
            return f"libNVVM failed: {fetch(nvvm, 'nvvmGetProgramLog', program).decode(errors='replace')}"
        ptx = fetch(nvvm, "nvvmGetCompiledResult", program).decode().rstrip("\0")
        return assembly_problem(record | {"ptx": ptx}, arch)
    finally:
        nvvm.nvvmDestroyProgram(ctypes.byref(program))


def link_problem(record: Record, arch: str) -> str | None:
    linker, handle = require_library("nvJitLink"), ctypes.c_void_p()
    if linker.nvJitLinkCreate(ctypes.byref(handle), 2, c_strings(["-lto", f"-arch={arch}"])):
        return f"nvJitLink does not accept {arch}"
    try:
        lto_ir = base64.b64decode(record["lto_ir"], validate=True)
        failed = linker.nvJitLinkAddData(handle, LTO_IR_INPUT, lto_ir, ctypes.c_size_t(len(lto_ir)), b"kernel")
        if failed or linker.nvJitLinkComplete(handle):
            return f"nvJitLink failed: {fetch(linker, 'nvJitLinkGetErrorLog', handle).decode(errors='replace')}"
        found = entry_name(record).encode() in fetch(linker, "nvJitLinkGetLinkedCubin", handle)
        return None if found else "the cubin lacks the kernel"
    finally:
        linker.nvJitLinkDestroy(ctypes.byref(handle))


def keeps_tiles_in_registers(record: Record) -> bool:
    """Then each thread works on entries of its own, and waits for no other."""
    text = record["cuda_forward"]
    calls = set(re.findall(r"wp::(\w*tile\w*)(?:<[^;=]*>)?\(", text))
    entry_by_entry = "load store atomic_add arange full ones zeros astype map unary_map binary_map".split()
    entry_by_entry += "add sub mul mul_elementwise div neg add_inplace".split()  # Each is a map in Warp's tile.h.
    return "tile_shared_t" not in text and {call.removeprefix("tile_") for call in calls} <= set(entry_by_entry)


def expected_instructions(record: Record) -> list[str]:
    """Patterns that the record's PTX must match, going by its category."""
    if record["metadata"]["category"] == "cooperative" and keeps_tiles_in_registers(record):
        return [r"%tid\.x\b"]
    patterns = {"atomic": [r"\b(atom|red)\.\w+"], "cooperative": [r"\b(shfl|bar|barrier)\.sync\b"]}
    return patterns.get(record["metadata"]["category"], [])


def instruction_problem(record: Record, _arch: str) -> str | None:
    missing = [pattern for pattern in expected_instructions(record) if not re.search(pattern, record["ptx"])]
    return f"nothing matches {missing}" if missing else None


def nvrtc_seconds(records: list[Record], arch: str) -> float:
    """CPU time for NVRTC to make PTX of each record, with the options that Warp gives it, after one to warm up."""
    nvrtc = require_library("nvrtc")
    options = [f"--gpu-architecture={arch.replace('sm_', 'compute_')}", f"--include-path={native_folder()}"]
    options += "--std=c++17 -DNDEBUG -DWP_ENABLE_MATHDX=0 --fmad=false --restrict".split()
    options += ["--device-as-default-execution-space", "--extra-device-vectorization"]
    times = []
    for record in [records[0], *records]:
        text = f"{record['cuda_support']}\n{record['cuda_forward']}\n"
        source = ("" if "bfloat16" in text else "#define WP_NO_BFLOAT16\n") + fixed_header("cuda") + text
        start, program = time.process_time(), ctypes.c_void_p()
        nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.encode(), b"kernel.cu", 0, None, None)
        if nvrtc.nvrtcCompileProgram(program, len(options), c_strings(options)):
            sys.exit(fetch(nvrtc, "nvrtcGetProgramLog", program).decode(errors="replace"))
        fetch(nvrtc, "nvrtcGetPTX", program)
        nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
        times.append(time.process_time() - start)
    return sum(times[1:])


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def check_speed(like: list[Record], arch: str, kgen: Path) -> bool:
    """Time a whole `kgen batch`, start-up included, of as many kernels from the same categories."""
    categories = ",".join(sorted({record["metadata"]["category"] for record in like} - {"extracted"}))
    settings = [
        "--emit",
        "cuda,ptx",
        "--verify",
        "compile",
        "--arch",
        arch,
        *(["-c", categories] if categories else []),
    ]
    subprocess.run([kgen, "sample", *settings], capture_output=True, check=True)  # fills the header cache
    with tempfile.TemporaryDirectory() as scratch:
        start = children_seconds()
        batch = [str(kgen), "batch", "-n", str(len(like)), "-j", "1", "--checkpoint", scratch, *settings]
        subprocess.run(batch, capture_output=True, check=True)
        ours = children_seconds() - start
        records = list(read_records(Path(scratch)))
    theirs = nvrtc_seconds(records, arch)
    print(
        f"speed: kgen {ours / len(records) * 1e3:.1f} ms, NVRTC {theirs / len(records) * 1e3:.1f} ms "
        f"per kernel over {len(records)}: {theirs / ours:.1f} times faster"
    )
    return ours <= theirs * GREATEST_SHARE_OF_NVRTC


def check_each(name: str, problem_of: Callable[[Record, str], str | None], records: list[Record], arch: str) -> bool:
    problems = [f"{record['id']}: {problem}" for record in records if (problem := problem_of(record, arch))]
    print(*problems, f"{name}: {len(records) - len(problems)} of {len(records)} pass", sep="\n")
    return bool(records) and not problems


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("checks", nargs="+", choices=["assemble", "libnvvm", "link", "instructions", "speed"])
    parser.add_argument("--count", type=int, default=50, help="records to check")
    parser.add_argument("--arch", default="sm_80", help="the dataset's architecture")
    parser.add_argument("--kgen", type=Path, default=KGEN, help="the program to time")
    args = parser.parse_args()
    records = sample_records(args.dataset, args.count)
    for check, field in {"assemble": "ptx", "instructions": "ptx", "libnvvm": "nvvm_ir", "link": "lto_ir"}.items():
        if check in args.checks and field not in records[0]:
            parser.error(f"{check} needs records with {field}")
    telling = [record for record in records if expected_instructions(record)]
    checks: dict[str, Callable[[], bool]] = {
        "assemble": lambda: check_each("assemble", assembly_problem, records, args.arch),
        "libnvvm": lambda: check_each("libnvvm", libnvvm_problem, records, args.arch),
        "link": lambda: check_each("link", link_problem, records, args.arch),
        "instructions": lambda: check_each("instructions", instruction_problem, telling, args.arch),
        "speed": lambda: check_speed(records, args.arch, args.kgen),
    }
    passed = [checks[name]() for name in args.checks]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
