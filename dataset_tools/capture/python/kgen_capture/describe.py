"""Writes kernel.json: where a live kernel came from, its standalone sources, and Warp's own C++ for it."""

import json
import os
import signal
import warnings
from pathlib import Path
from typing import Any

import warp as wp

from . import write_whole
from .build import Build, Refused
from .source import standalone_source

WARP_VERSION: str = wp.__version__

# The copy hangs if another thread held one of Python's or Warp's locks when it was made.
_SECONDS_TO_DESCRIBE = 300


def _portable_path(filename: str) -> str:
    """From the folder that holds its package, or else the working folder, so that it says nothing of this machine."""
    path = Path(filename).absolute()
    packages = [folder for folder in path.parents if (folder / "__init__.py").is_file()]
    top = packages[-1] if packages else Path.cwd() if Path.cwd() in path.parents else path
    return str(path.relative_to(top.parent))


def _origin(kernel: Any) -> dict[str, Any]:
    code = kernel.func.__code__
    return {
        "name": kernel.adj.fun_name,
        "file": _portable_path(code.co_filename),
        "line": code.co_firstlineno,
        "warp_version": WARP_VERSION,
        "warp_folder": os.path.dirname(wp.__file__),
    }


def _content(kernel: Any) -> dict[str, Any]:
    try:
        build = Build(kernel)
        sources = [standalone_source(build, literal) for literal in (False, True)]
        return {"sources": list(dict.fromkeys(sources)), "code": build.code, "own_names": build.own_names}
    except Refused as refusal:
        return {"reason": refusal.reason, "detail": str(refusal)}
    except Exception as error:
        return {"reason": "capture_failed", "detail": f"{type(error).__name__}: {error}"}


def _write(path: str, description: dict[str, Any]) -> None:
    write_whole(path, json.dumps(description, ensure_ascii=False).encode(errors="replace"))


def describe_once(kernel: Any, folder: str) -> None:
    """Building a kernel again changes Warp's state and may run the user's code, so a copy of the process does it."""
    path = os.path.join(folder, "kernel.json")
    if os.path.exists(path):
        return
    os.makedirs(folder, exist_ok=True)
    origin = _origin(kernel)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # About forking with threads.
        child = os.fork()
    if child == 0:
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(_SECONDS_TO_DESCRIBE)
            for descriptor in (1, 2):
                os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
            wp.config.log_level = wp.LOG_ERROR
            _write(path, origin | _content(kernel))
        finally:
            os._exit(0)
    try:
        os.waitpid(child, 0)
    except ChildProcessError:  # The program ignores SIGCHLD, or reaps every child itself.
        pass
    if not os.path.exists(path):
        _write(path, origin | {"reason": "capture_failed", "detail": "Warp crashed or hung while printing it again"})
