"""Where the installed Warp keeps its C++ headers, and the fixed text that it prints before each module."""

from pathlib import Path

import warp as wp
from warp._src import codegen


def native_folder() -> Path:
    return Path(wp.__file__).resolve().parent / "native"


def fixed_header(device: str) -> str:
    template, block_dim = (codegen.cpu_module_header, 1) if device == "cpu" else (codegen.cuda_module_header, 256)
    return str(template.format(block_dim=block_dim) + codegen.codegen_cast_macros)
