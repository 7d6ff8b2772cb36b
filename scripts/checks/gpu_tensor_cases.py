"""Tensor records as cases for gpu_bundle. nvcc compiles each cuda_source, which must give its largest example."""

import argparse
import itertools
import os
import subprocess
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from cuda_programs import Program
from dataset import Record, read_records
from gpu_program_cases import case_of, compile_library, find_nvcc
from gpu_runner.program import ProgramCase
from tensor_records import parameters_of, tolerance_of, values_of


def program_of(record: Record) -> Program:
    parameters = parameters_of(record["cuda_source"])
    example = max(record["examples"], key=lambda it: sum(len(argument["values"]) for argument in it["inputs"]))
    values = values_of(example, parameters)
    program = Program(f"{record['metadata']['kernel_name']}_{record['id']}", record["cuda_source"])
    for at, parameter in enumerate(parameters):
        value = values[parameter.name]
        if parameter.is_array:
            program.expected[at] = value.copy(), tolerance_of(record, parameter.type) if parameter.is_output else 0
        if parameter.is_output:
            value = np.asarray(~value if parameter.type == "bool" else np.full_like(value, 77))
        program.arguments.append(value)
    return program


def records_for(options: argparse.Namespace) -> list[Record]:
    with tempfile.TemporaryDirectory() as scratch:
        if not options.tensor_dataset:
            command = [options.kgen, "batch", "--source", "tensor", "-n", options.tensor_count, "--checkpoint", scratch]
            subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
        return list(itertools.islice(read_records(options.tensor_dataset or Path(scratch)), options.tensor_count))


def cases(options: argparse.Namespace) -> Iterator[ProgramCase]:
    if not find_nvcc():
        print("left out the tensor programs, since nvcc was not found")
        return
    programs = map(program_of, records_for(options))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        yield from pool.map(lambda program: case_of(program, compile_library(program, options.arch)), programs)
