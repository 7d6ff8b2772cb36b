"""Has Warp print a live kernel under a record's options."""

import itertools
import re
from typing import Any

import warp as wp
from warp._src import codegen, context

from .trace import Trace

# Settings of one run, which a record does without.
_RUN_OPTIONS = {
    "mode": "release",
    "lineinfo": False,
    "verify_fp": False,
    "deterministic": wp.DeterministicMode.NOT_GUARANTEED,
    "output_arch": None,
    "block_dim": 1,
}
_MOST_HELPERS_TO_VARY = 8


class Refused(Exception):
    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(detail)
        self.reason = reason


class Build:
    """This changes Warp and the kernel for good, so make one only in a process that is about to end."""

    def __init__(self, kernel: Any, block_dim: int) -> None:
        self.kernel = kernel
        self.options = kernel.module.resolve_options(wp.config) | _RUN_OPTIONS | {"enable_backward": False}
        compiled_hash, own_options = kernel.hash, kernel.options
        hasher = context.ModuleHasher([kernel], self.options)
        # warp.fem puts its module's options among a kernel's, where they win.
        kernel.options = {name: value for name, value in own_options.items() if name not in _RUN_OPTIONS}
        self.trace = Trace()
        with self.trace.noting():
            builder = self._builder(hasher, block_dim)
        self.code = self._through_forward_function(builder.codegen("cpu"))
        self.own_names = sorted(
            {kernel.get_mangled_name()}
            | {function.native_func for function in builder.functions}
            | {struct.native_name for struct in builder.structs}
        )
        self.functions: list[Any] = list(builder.functions)
        self._check_order_of_atomics(hasher)
        kernel.options = own_options
        if not self._hashes_to(compiled_hash, hasher):
            # A wp.static() may depend on the width of a tile.
            context.ModuleBuilder(kernel.module, self.options | {"block_dim": block_dim}, hasher)
            if not self._hashes_to(compiled_hash, hasher):
                raise Refused("changed_since_compiled", "what it uses changed after Warp compiled it")

    def used_overloads(self, helper: Any) -> list[Any]:
        """The definitions under a helper's name that the kernel calls. A generic one is listed once."""
        used = {function.func for function in self.functions}
        overloads = [*helper.user_templates.values(), *helper.user_overloads.values(), helper]
        definitions = {overload.func: overload for overload in reversed(overloads) if overload.func in used}
        return sorted(definitions.values(), key=lambda overload: overload.adj.fun_lineno)

    def _builder(self, hasher: Any, block_dim: int) -> Any:
        try:
            return context.ModuleBuilder(self.kernel.module, self.options, hasher)
        except Exception:
            context.ModuleBuilder(self.kernel.module, self.options | {"block_dim": block_dim}, hasher)
        raise Refused("needs_block_width", f"Warp builds it for its block of {block_dim}, but not for a record's of 1")

    def _check_order_of_atomics(self, hasher: Any) -> None:
        """A record leaves it open. That is no loss if only the last bits change, and the module has not asked."""
        mode = self.kernel.module.options["deterministic"]
        if mode != wp.DeterministicMode.NOT_GUARANTEED:
            builder = context.ModuleBuilder(self.kernel.module, self.options | {"deterministic": mode}, hasher)
            code = self._through_forward_function(builder.codegen("cpu"))
            if "WP_DET_COUNTER" in code or ("WP_DET_SCATTER" in code and mode != wp.config.deterministic):
                raise Refused("needs_deterministic", "the option `deterministic` orders its atomics, and kgen cannot")

    def _hashes_to(self, compiled_hash: bytes, hasher: Any) -> bool:
        """A hash covers a function's late wp.static() only if Warp had happened to build that function by then."""
        overloads = (each for helper in hasher.function_hashes for each in helper.user_overloads.values())
        hashed = [*self.trace.types_at, *(each.adj for each in overloads)]
        late = {adj: adj.deferred_static_expressions for adj in hashed if adj.deferred_static_expressions}
        if len(late) > _MOST_HELPERS_TO_VARY:
            return True
        states: list[list[Any]] = [[[], values] for values in late.values()]
        for choice in itertools.product(*states):
            for adj, values in zip(late, choice, strict=True):
                adj.deferred_static_expressions = values
            context.ModuleHasher([self.kernel], self.options)
            if self.kernel.hash == compiled_hash:
                return True
        return False

    def _through_forward_function(self, text: str) -> str:
        """What a record's cpp_support and cpp_forward hold."""
        text = text.split(codegen.codegen_cast_macros, 1)[1]
        start = text.index(f" {self.kernel.get_mangled_name()}_cpu_kernel_forward(\n")
        end = re.compile(r"^\}", re.MULTILINE).search(text, start)
        return text[: end.end()] if end else text
