"""The programs in tests/cases/cuda as cases for gpu_bundle. nvcc compiles each into a library, host code included."""

import argparse
import base64
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from cuda_programs import CASES, Program, read_programs
from gpu_runner.case import Expected
from gpu_runner.program import ProgramCase

# As gpu_runner/program.py calls it.
CALLER = """
#include <cstdio>
struct AnyPointer {{
  void* address;
  template <class T> operator T*() const {{ return static_cast<T*>(address); }}
}};
extern "C" int run_case(void** buffers) {{
  if (int status = cudaFree(nullptr)) return -status;
  {entry}({arguments});
  int launches = cudaGetLastError(), kernels = cudaDeviceSynchronize();
  fflush(stdout);
  return kernels ? kernels : launches;
}}
"""


def find_nvcc() -> str | None:
    return shutil.which("nvcc") or shutil.which("nvcc", path="/usr/local/cuda/bin")


def runtime_libraries() -> list[Path]:
    """The CUDA runtime that nvcc links to, which the driver does not bring."""
    nvcc = find_nvcc()
    return [(Path(nvcc).parents[1] / "lib64/libcudart.so").resolve(strict=True)] if nvcc else []


def source_with_caller(program: Program) -> str:
    arguments, buffers = [], 0
    for argument in program.arguments:
        if isinstance(argument, np.ndarray):
            arguments.append(f"AnyPointer{{buffers[{buffers}]}}")
            buffers += 1
        else:
            arguments.append(str(argument).lower())
    return program.source + CALLER.format(entry=program.entry, arguments=", ".join(arguments))


def compile_library(program: Program, arch: str) -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, f"{program.name}.cu").write_text(source_with_caller(program))
        # Without exceptions and guards, few programs need any of the C++ library, and so of a recent C library.
        host = "-fPIC,-fno-threadsafe-statics,-static-libstdc++,-static-libgcc,-s"
        if "<cub/" not in program.source:  # Its headers catch exceptions.
            host += ",-fno-exceptions"
        options = ["-w", "-shared", "-cudart=shared", f"-arch={arch}", "-Xcompiler", host, "-o", "library"]
        options += ["-Xlinker", "--exclude-libs=ALL"]  # Two copies that share their locales break `cout << 5`.
        command = [find_nvcc() or "nvcc", *options, f"{program.name}.cu"]
        result = subprocess.run(command, cwd=scratch, capture_output=True, text=True)
        if result.returncode:
            sys.exit(f"nvcc does not compile {program.name}:\n{result.stderr}")
        return Path(scratch, "library").read_bytes()


def case_of(program: Program, library: bytes) -> ProgramCase:
    arrays = [at for at, it in enumerate(program.arguments) if isinstance(it, np.ndarray)]
    expected: list[Expected] = [
        {
            "name": f"argument {at + 1}",
            "buffer": arrays.index(at),
            "type": wanted.dtype.str[1:],
            "offset": 0,
            "stride": wanted.itemsize,
            "components": 1,
            "values": wanted.ravel().tolist(),
            "tolerance": [tolerance, tolerance],
        }
        for at, (wanted, tolerance) in program.expected.items()
        if wanted is not program.arguments[at]
    ]
    return {
        "name": program.name,
        "library": base64.b64encode(library).decode(),
        "buffers": [base64.b64encode(program.arguments[at].tobytes()).decode() for at in arrays],
        "expected": expected,
        "output": program.output,
        "fault": next(iter(program.faults.values()), None),
    }


def cases(options: argparse.Namespace) -> Iterator[ProgramCase]:
    programs = read_programs(CASES / "right") + read_programs(CASES / "faulty")
    if not find_nvcc():
        print(f"left out {len(programs)} programs, since nvcc was not found")
        return
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        yield from pool.map(lambda program: case_of(program, compile_library(program, options.arch)), programs)
