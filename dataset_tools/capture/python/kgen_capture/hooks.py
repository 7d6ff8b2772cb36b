"""Watches Warp's launches. Nothing that goes wrong here may reach the user's program."""

import contextlib
import functools
import hashlib
import inspect
import os
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any

from . import EXAMPLE_VALUES, SPOOL, objects


class _Launching(threading.local):
    """Only inside wp.launch is a generic kernel's instance known, so the launch waits here to be told."""

    on_kernel: Callable[[Any, Any], None] | None = None


_launching = _Launching()
_samplers: dict[str, Any] = {}
_complaints: set[str] = set()


@contextlib.contextmanager
def _harmless() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        message = f"kgen capture: lost a kernel or a launch: {type(error).__name__}: {error}"
        if message not in _complaints:
            _complaints.add(message)
            print(message, file=sys.stderr)


def _sampler_of(kernel: Any) -> Any:
    """Describes the kernel if no process has yet. Warp's hash covers its text, types, helpers and constants."""
    # These need all of Warp, which is only half imported when the hooks go in.
    from . import describe, sampler

    identity = f"{describe.WARP_VERSION} {kernel.module.options['max_unroll']} {kernel.hash.hex()}"
    if identity not in _samplers:
        folder = os.path.join(SPOOL, hashlib.sha256(identity.encode()).hexdigest()[:24])
        _samplers[identity] = sampler.Sampler(folder)
        describe.describe_once(kernel, folder)
    return _samplers[identity]


def _watch_kernels(context: Any) -> None:
    original = context.ModuleExec.get_kernel_hooks

    @functools.wraps(original)
    def get_kernel_hooks(self: Any, kernel: Any) -> Any:
        hooks = original(self, kernel)
        on_kernel, _launching.on_kernel = _launching.on_kernel, None
        if on_kernel is not None:
            with _harmless():
                on_kernel(kernel, self.device)
        return hooks

    context.ModuleExec.get_kernel_hooks = get_kernel_hooks


def _watch_launch(context: Any) -> None:
    original = context.launch
    names = list(inspect.signature(original).parameters)

    @functools.wraps(original)
    def launch(*args: Any, **kwargs: Any) -> Any:
        sample = None

        def on_kernel(kernel: Any, device: Any) -> None:
            nonlocal sample
            call = dict(zip(names, args, strict=False), **kwargs)
            sampler = _sampler_of(kernel)
            if not call.get("adjoint") and not call.get("record_cmd"):
                arguments = [*call.get("inputs", ()), *call.get("outputs", ())]
                sample = sampler.begin(kernel, device, call["dim"], arguments, packed=False)

        _launching.on_kernel = on_kernel
        try:
            result = original(*args, **kwargs)
        finally:
            _launching.on_kernel = None
        if sample is not None:
            with _harmless():
                sample.finish()
        return result

    context.launch = launch


def _watch_commands(context: Any) -> None:
    original = context.Launch.launch

    @functools.wraps(original)
    def launch(self: Any, *args: Any, **kwargs: Any) -> Any:
        sample = None
        with _harmless():
            sampler = _sampler_of(self.kernel)
            if not self.adjoint and self.bounds.size > 0:
                dim = [*self.bounds.shape, *([self.bounds.coord_mult] if self.bounds.coord_mult > 1 else [])]
                sample = sampler.begin(self.kernel, self.device, dim, self.params[1:], packed=True)
        result = original(self, *args, **kwargs)
        if sample is not None:
            with _harmless():
                sample.finish()
        return result

    context.Launch.launch = launch


def install(context: Any) -> None:
    """`context` is the module warp._src.context."""
    for watch in (_watch_kernels, _watch_launch, _watch_commands):
        with _harmless():
            watch(context)
    with _harmless():
        objects.watch(sys.modules["warp._src.types"], EXAMPLE_VALUES, _harmless)
