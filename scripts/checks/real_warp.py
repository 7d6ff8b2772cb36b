"""Load kernel source into the installed NVIDIA Warp, under the options that define a record."""

import importlib.util
import itertools
import sys
import tempfile
from pathlib import Path
from types import ModuleType
from typing import Any

import warp as wp
from warp._src import codegen, context

VERSION = "1.17.0"
PREAMBLE = "import warp as wp\n\n"

_scratch = tempfile.TemporaryDirectory(prefix="real-warp-")
_serial = itertools.count()

if wp.__version__ != VERSION:
    raise SystemExit(f"these checks need warp-lang {VERSION}, found {wp.__version__}")
wp.config.log_level = wp.LOG_ERROR
wp.config.kernel_cache_dir = f"{_scratch.name}/cache"
wp.init()


def load(python_source: str) -> ModuleType:
    """Import the source as a fresh Warp module. This runs it, so pass trusted text only."""
    context.function_key_counts.clear()  # helpers are numbered as in a new process
    context.user_modules.clear()  # kernels that name their module do not meet earlier ones
    name = f"record_{next(_serial)}"
    path = Path(_scratch.name, f"{name}.py")
    path.write_text(PREAMBLE + python_source, encoding="utf-8")
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def find_kernel(module: ModuleType, name: str) -> Any:
    """The named kernel, set to forward-only code with hash-free names and unfused arithmetic."""
    kernel = getattr(module, name)
    kernel.module.options.update(enable_backward=False, strip_hash=True, fuse_fp=False, cpu_compiler_flags="")
    kernel._mangled_name = None
    return kernel


def generate(module: ModuleType, kernel: Any, device: str) -> str:
    """Warp's text for the kernel's module, after the fixed header."""
    options = kernel.module.resolve_options(wp.config, block_dim=1 if device == "cpu" else 256)
    text: str = context.ModuleBuilder(kernel.module, options).codegen(device)
    return text.split(codegen.codegen_cast_macros, 1)[1].replace(str(module.__file__), "kernel.py")


def split_forward(text: str, name: str, device: str) -> tuple[str, str]:
    """Cut module text into (support, forward): what precedes the forward function, and itself."""
    start = text.rfind("\n", 0, text.index(f" {name}_{device}_kernel_forward(")) + 1
    end = text.index("\n}", start) + 2
    return text[:start].strip(), text[start:end]
