"""`kgen capture` puts this folder first on PYTHONPATH, so every Python that the command starts runs this file."""

import importlib.machinery
import importlib.util
import os
import sys
from types import ModuleType
from typing import Any

_HERE = os.path.dirname(__file__)


class _WatchForWarp:
    """Installs the hooks once Warp's runtime is imported, before any module can copy `launch` out of it."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name != "warp._src.context":
            return None
        others = (finder.find_spec(name, path, target) for finder in sys.meta_path if finder is not self)
        spec: Any = next(filter(None, others), None)
        if spec is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_hook(module: ModuleType) -> None:
            execute(module)
            from kgen_capture import hooks

            hooks.install(module)

        spec.loader.exec_module = execute_and_hook
        return spec


def _run_hidden_sitecustomize() -> None:
    spec = importlib.machinery.PathFinder.find_spec(__name__, [entry for entry in sys.path if entry != _HERE])
    if spec is not None and spec.loader is not None:
        module = sys.modules[__name__] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)


if "KGEN_CAPTURE_SPOOL" in os.environ:
    import kgen_capture  # noqa: F401 (imported now, since the program may rewrite sys.path)

    sys.meta_path.insert(0, _WatchForWarp())
_run_hidden_sitecustomize()
