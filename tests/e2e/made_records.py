"""For tests that write records of their own, as another release of kgen might."""

import json
from importlib.metadata import version


def metadata(kernel_name):
    return {
        "kernel_name": kernel_name,
        "category": "arithmetic",
        "description": "",
        "device": "cpu",
        "seed": 0,
        "index": 0,
        "verified": "run",
        "structure": "0" * 16,
        "features": [],
        "block_size": 1,
        "shared_bytes": 0,
        "kgen_version": "9.9.9",
        "warp_version": version("warp-lang"),
        "llvm_version": "22.1.0",
        "target": "x86-64",
        "opt": "O2",
    }


def write_lines(path, items):
    path.write_text("".join(json.dumps(item) + "\n" for item in items))
    return path
