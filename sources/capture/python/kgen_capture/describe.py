"""Writes kernel.json: where a live kernel came from, its standalone sources, and Warp's own C++ for it."""

import contextlib
import gc
import json
import os
import signal
import warnings
from pathlib import Path
from typing import Any, NoReturn

import warp as wp
from warp._src import types

from . import write_whole
from .build import Build, Refused
from .source import standalone_source
from .uses import uses_in

WARP_VERSION: str = wp.__version__

_FORMAT = 2  # As in spool.cpp.
# The copy hangs if another thread held one of Python's locks when it was made.
_SECONDS_TO_DESCRIBE = 300


def _portable_path(filename: str) -> str:
    """From the folder that holds its package, or else the working folder, so that it says nothing of this machine."""
    path = Path(filename).absolute()
    packages = [folder for folder in path.parents if (folder / "__init__.py").is_file()]
    working = Path(os.path.realpath("/proc/self/cwd"))  # Path.cwd() fails once the program has removed it.
    top = packages[-1] if packages else working if working in path.parents else path
    return str(path.relative_to(top.parent))


def _origin(kernel: Any) -> dict[str, Any]:
    code = kernel.func.__code__
    return {
        "format": _FORMAT,
        "name": kernel.adj.fun_name,
        "file": _portable_path(code.co_filename),
        "line": code.co_firstlineno,
        "warp_version": WARP_VERSION,
        "warp_folder": os.path.dirname(wp.__file__),
    }


def _spans_block(build: Build) -> bool:
    """Whether the threads of a block share the work of one index."""
    has_tiles = any(types.is_tile(variable.type) for adj in build.trace.types_at for variable in adj.variables)
    return has_tiles or "builtin_block_dim()" in build.code


def _content(kernel: Any, block_dim: int) -> dict[str, Any]:
    try:
        build = Build(kernel, block_dim)
        sources = [standalone_source(build, literal) for literal in (False, True)]
        return {
            "sources": list(dict.fromkeys(sources)),
            "code": build.code,
            "own_names": build.own_names,
            "uses": uses_in(build),
            "spans_block": _spans_block(build),
        }
    except Refused as refusal:
        return {"reason": refusal.reason, "detail": str(refusal)}
    except Exception as error:  # Its message may quote any value of the program's.
        return {"reason": "capture_failed", "detail": f"{type(error).__name__} while printing it again"}


def _fork() -> int:
    """The program's signal handlers and finalizers must not run in the copy, where they could remove its files."""
    collects, child = gc.isenabled(), None
    blocked = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    try:
        gc.disable()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # About forking with threads.
            child = os.fork()
        return child
    finally:
        if child != 0:
            if collects:
                gc.enable()
            signal.pthread_sigmask(signal.SIG_SETMASK, blocked)


def _describe_and_exit(kernel: Any, block_dim: int, sink: int) -> NoReturn:
    try:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGALRM})
        signal.alarm(_SECONDS_TO_DESCRIBE)
        for descriptor in {1, 2} - {sink}:
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
        wp.config.log_level = wp.LOG_ERROR
        with open(sink, "w") as file:
            print(json.dumps(_content(kernel, block_dim)), file=file)
    finally:
        os._exit(0)


def _content_from_copy(kernel: Any, block_dim: int) -> Any:
    """Building a kernel again changes Warp's state and may run the user's code, so a copy of the process does it."""
    source, sink = os.pipe()
    with open(source) as answer:
        try:
            if (child := _fork()) == 0:
                _describe_and_exit(kernel, block_dim, sink)
        finally:
            os.close(sink)
        line = answer.readline()
    with contextlib.suppress(ChildProcessError):  # The program ignores SIGCHLD, or reaps every child itself.
        os.waitpid(child, 0)
    if not line.endswith("\n"):
        return {"reason": "capture_failed", "detail": "Warp crashed or hung while printing it again"}
    return json.loads(line)


def description_of(kernel: Any, block_dim: int, folder: str) -> dict[str, Any]:
    """Writes it, unless a process has. A refusal may have been due to that process, so it is tried again."""
    path = Path(folder, "kernel.json")
    description: dict[str, Any] = json.loads(path.read_bytes()) if path.exists() else {}
    if "sources" not in description:
        description = _origin(kernel) | _content_from_copy(kernel, block_dim)
        write_whole(str(path), json.dumps(description, ensure_ascii=False).encode(errors="replace"))
    return description
