"""What tests ask of each version of Warp, through WarpPython.call()."""

import importlib
import multiprocessing
import random
import sys

import builtin_probes
import differential
import imported_oracle
import real_warp
import warp as wp
import warp_launch
import warp_oracle
import warp_rejection


def text_faults(records):
    return [(record["metadata"]["kernel_name"], it) for record in records for it in warp_oracle.text_faults(record)]


def run_faults(records):
    return [(record["metadata"]["kernel_name"], it) for record in records for it in warp_oracle.run_faults(record)]


def backward_faults(records):
    return [(record["metadata"]["kernel_name"], it) for record in records for it in warp_oracle.backward_faults(record)]


def gradient_faults(records):
    return [(record["metadata"]["kernel_name"], it) for record in records for it in warp_oracle.gradient_faults(record)]


def launch_each(source, launches):
    """The arrays after each kernel's launch, by its name."""
    module = real_warp.load(source)
    kernels = {name: real_warp.find_kernel(module, name) for name in launches}
    return {name: warp_launch.forward(kernels[name], launch) for name, launch in launches.items()}


def importing_from(folder, function, *arguments):
    """Call it in a child process, since what it imports may change wp.config."""
    with multiprocessing.get_context("fork").Pool(1, sys.path.insert, (0, str(folder))) as child:
        return child.apply(function, arguments)


def differences(records):
    return [imported_oracle.difference(record) for record in records]


def imported_differences(records, folder):
    return importing_from(folder, differences, records)


def probe_value():
    output = wp.zeros(1, dtype=float, device="cpu")
    wp.launch(importlib.import_module("main").probe, 1, [output], device="cpu")
    return float(output.numpy()[0])


def original_value(folder):
    """What the kernel `probe` of the folder's main.py stores."""
    return importing_from(folder, probe_value)


def record_value(record):
    """What the record's kernel stores in the one array that it takes."""
    launch = {"dim": [1], "inputs": [{"name": "o", "shape": [1], "values": [0]}]}
    return float(launch_each(record["python_source"], {"probe": launch})["probe"]["o"][0])


def rejected_lines(source, name):
    """The lines that Warp names as it rejects the kernel, or None if it builds it."""
    rejection = warp_rejection.rejection(source, name)
    return rejection and rejection.lines


def forward_text(source, name):
    return real_warp.forward_text(source, name, "cpu")[1]


def names_called_undefined(kgen):
    """Those of the module's own names that kgen says Warp does not have."""
    kernel = "@wp.kernel\ndef k(x: wp.array[float]):\n    x[0] = NAMED\n"
    names = [*dir(wp), *(f"types.{name}" for name in dir(wp.types))]
    sources = [f"NAMED = wp.{name}\n{kernel}" for name in [*names, "FLT_MAX"]]
    refusals = differential.extract_sources(kgen, sources, real_warp.VERSION)[1].values()
    return [it["message"].split(": ")[-1] for it in refusals if "has no `" in it["message"]]


def compare_builtin_calls(kgen, count):
    return differential.compare(kgen, builtin_probes.random_calls(count, random.Random(1)))._asdict()


def compare_mutants(kgen, dataset, count):
    return differential.compare(kgen, differential.mutants(dataset, count, random.Random(1)))._asdict()
