"""Watches Warp's launches. Nothing that goes wrong here may reach the user's program.

The hooks sit below wp.launch(), where every way of launching has found its kernel and packed its arguments. So Warp's
public functions stay the objects that it registered, and the program's own conversions run only once.
"""

import contextlib
import ctypes
import functools
import hashlib
import importlib
import os
import sys
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from . import EXAMPLE_VALUES, SPOOL, NoExample, objects, report_loss
from .memory import CudaMemory, Memory

_HOST = Memory()


@dataclass
class _Compiled:
    """A kernel as it is loaded for one device and block width."""

    sampler: Any
    device: Any
    block_dim: int
    parameter_count: int


@dataclass
class _Graph:
    launches: list[tuple[Any, Any]] = field(default_factory=list)  # Each with its sampler.
    replays: int = 0


def _wrap(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    """The wrapper gets the original first. Not every Warp has every function."""
    if (original := getattr(owner, name, None)) is not None:
        setattr(owner, name, functools.wraps(original)(lambda *args, **kwargs: wrapper(original, *args, **kwargs)))


def _addresses(params: Sequence[Any]) -> list[int]:
    return [ctypes.addressof(param) for param in params]


class _Watcher:
    def __init__(self, context: Any) -> None:
        self._context = context
        self._samplers: dict[str, Any] = {}
        # By Warp's KernelHooks, and None if there is nothing to sample.
        self._compiled: weakref.WeakKeyDictionary[Any, _Compiled | None] = weakref.WeakKeyDictionary()
        self._cuda_hooks: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()  # By CUfunction.
        self._bounds: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()  # By address.
        self._graphs: weakref.WeakKeyDictionary[Any, _Graph] = weakref.WeakKeyDictionary()
        self._watches_launches = False
        _wrap(context.ModuleExec, "get_kernel_hooks", self._find_kernel)
        if EXAMPLE_VALUES > 0:
            _wrap(context, "_build_launch_bounds_from_tuple", self._make_bounds)
            _wrap(context, "invoke", self._launch_on_cpu)
            _wrap(context, "invoke_cpu_blocks", self._launch_on_cpu)
            _wrap(context, "_build_cpu_args_structs", self._add_to_cpu_graph)

    def _find_kernel(self, original: Any, loaded: Any, kernel: Any) -> Any:
        hooks = original(loaded, kernel)
        if hooks not in self._compiled:
            try:
                self._adopt(loaded, kernel, hooks)
            except Exception as error:
                report_loss(f"{type(error).__name__} at the kernel {kernel.key}")
        return hooks

    def _adopt(self, loaded: Any, kernel: Any, hooks: Any) -> None:
        """Describes the kernel if no process has yet. Warp's hash covers its text, types, helpers and constants."""
        # These need all of Warp, which is only half imported when the hooks go in.
        from . import describe, sampler

        with self._context._codegen_lock:  # No other thread may be building a kernel when the process is copied.
            self._compiled.setdefault(hooks, None)
            options = (kernel.module.options["max_unroll"], kernel.module.options["deterministic"], kernel.grid_stride)
            identity = f"{describe.WARP_VERSION} {options} {kernel.hash.hex()}"
            if identity not in self._samplers:
                folder = os.path.join(SPOOL, hashlib.sha256(identity.encode()).hexdigest()[:24])
                description = describe.description_of(kernel, loaded.block_dim, folder)
                is_sampled = EXAMPLE_VALUES > 0 and "reason" not in description
                self._samplers[identity] = sampler.Sampler(folder, kernel, description) if is_sampled else None
            if (chosen := self._samplers[identity]) is not None:
                self._watch_runtime()
                self._compiled[hooks] = _Compiled(chosen, loaded.device, loaded.block_dim, len(kernel.adj.args))
                # A deterministic launch has several passes, and its results are there only after the last.
                if loaded.device.is_cuda and not getattr(hooks.det_launch_meta, "needs_deterministic", False):
                    self._cuda_hooks[hooks.forward] = hooks

    def _watch_runtime(self) -> None:
        """These exist only once Warp has started."""
        if not self._watches_launches:
            self._watches_launches = True
            core = self._context.runtime.core
            _wrap(core, "wp_cuda_launch_kernel", self._launch_on_cuda)
            _wrap(core, "wp_apic_cpu_replay_state", self._replay_cpu_graph)
            _wrap(importlib.import_module("warp._src.deterministic"), "launch_deterministic", self._launch_in_passes)

    def _make_bounds(self, original: Any, dim: Any, *args: Any, **kwargs: Any) -> Any:
        """The bounds do not tell a missing dimension from one of 1, nor where the block's begins."""
        bounds = original(dim, *args, **kwargs)
        bounds.kgen_dim = dim
        self._bounds[ctypes.addressof(bounds)] = bounds
        return bounds

    def _choose(self, compiled: _Compiled, addresses: Sequence[int]) -> Any:
        if (bounds := self._bounds.get(addresses[0])) is None:
            return None
        parameters = addresses[1 : 1 + compiled.parameter_count]
        return compiled.sampler.choose(list(map(int, bounds.kgen_dim)), compiled.block_dim, parameters)

    def _sampled(self, hooks: Any, addresses: Callable[[], Any], stream: Any, run: Callable[[], Any]) -> Any:
        """Runs a forward launch, which gives something true if it fails."""
        if (compiled := self._compiled.get(hooks)) is None:
            return run()
        before = None
        with compiled.sampler.noting_failure():
            if (launch := self._choose(compiled, addresses())) is not None:
                memory = CudaMemory(self._context, compiled.device, stream) if compiled.device.is_cuda else _HOST
                if isinstance(memory, CudaMemory) and memory.is_capturing():
                    raise NoExample("in_cuda_graph")
                before = launch.rows(memory)
        failure = run()
        if before is not None and not failure:
            with compiled.sampler.noting_failure():
                compiled.sampler.keep(launch, memory, before, launch.rows(memory))
        return failure

    def _launch_on_cpu(self, original: Any, kernel: Any, hooks: Any, params: Any, adjoint: bool) -> Any:
        run = functools.partial(original, kernel, hooks, params, adjoint)
        return run() if adjoint else self._sampled(hooks, lambda: _addresses(params), None, run)

    def _launch_on_cuda(self, original: Any, *args: Any) -> Any:
        if (hooks := self._cuda_hooks.get(args[1])) is None:
            return original(*args)
        addresses, stream = args[8:10]
        return self._sampled(hooks, lambda: addresses, stream, functools.partial(original, *args))

    def _launch_in_passes(self, original: Any, *args: Any, **kwargs: Any) -> Any:
        _, hooks, params, _, _, stream = args[:6]
        run = functools.partial(original, *args, **kwargs)
        return run() if kwargs["adjoint"] else self._sampled(hooks, lambda: _addresses(params), stream.cuda_stream, run)

    def _add_to_cpu_graph(self, original: Any, kernel: Any, hooks: Any, params: Any, adjoint: bool) -> Any:
        if not adjoint and (compiled := self._compiled.get(hooks)) is not None:
            with compiled.sampler.noting_failure():
                is_recorded = self._context._get_apic_capture_for_device(compiled.device) is not None
                if is_recorded and (launch := self._choose(compiled, _addresses(params))) is not None:
                    graph = self._graphs.setdefault(self._context.runtime._apic_graph, _Graph())
                    graph.launches.append((compiled.sampler, launch))
        return original(kernel, hooks, params, adjoint)

    def _replay_cpu_graph(self, original: Any, state: Any) -> Any:
        """No Python runs between a graph's kernels, so each is sampled on the arrays that the replay leaves."""
        from .sampler import is_due

        succeeded = original(state)
        for key in self._graphs.keyrefs():
            if succeeded and (replayed := key()) is not None and replayed.apic_state == state:
                graph = self._graphs[replayed]
                graph.replays += 1
                for sampler, launch in graph.launches if is_due(graph.replays) else ():
                    with sampler.noting_failure():
                        if sampler.has_room_for(launch):
                            sampler.keep(launch, _HOST, launch.rows(_HOST), None)
        return succeeded


def install(context: Any) -> None:
    """`context` is the module warp._src.context."""
    try:
        _Watcher(context)
    except Exception as error:
        report_loss(f"{type(error).__name__} while watching this version of Warp")
    if EXAMPLE_VALUES > 0:
        with contextlib.suppress(Exception):
            objects.watch(context, sys.modules["warp._src.types"])
