"""Has Warp print a live kernel under a record's options, and notes what it looked up on the way."""

import ast
import re
from collections import defaultdict
from typing import Any

import warp as wp
from warp._src import codegen, context

Span = tuple[int | None, ...]

# Settings for debugging change the text, but not what the kernel means.
_RECORD_OPTIONS = {
    "enable_backward": False,
    "mode": "release",
    "lineinfo": False,
    "verify_fp": False,
    "output_arch": None,
}


class Refused(Exception):
    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(detail)
        self.reason = reason


def span_of(node: ast.AST) -> Span:
    return tuple(getattr(node, name, None) for name in ("lineno", "col_offset", "end_lineno", "end_col_offset"))


class Build:
    """This patches Warp for good, so make one only in a process that is about to end."""

    def __init__(self, kernel: Any) -> None:
        self.kernel = kernel
        # By Python function: the names that it read from its closure or globals, in code that Warp reached.
        self.looked_up: defaultdict[Any, set[str]] = defaultdict(set)
        # By function and place: the constant variables and the value at each late evaluation of a wp.static().
        self.late_statics: defaultdict[tuple[Any, Span], list[tuple[dict[str, Any], Any]]] = defaultdict(list)

        self.options = kernel.module.resolve_options(wp.config, block_dim=1) | _RECORD_OPTIONS
        self.options["deterministic"] = wp.DeterministicMode.NOT_GUARANTEED
        compiled_hash = kernel.hash
        hasher = context.ModuleHasher([kernel], self.options)
        is_changed = kernel.hash != compiled_hash
        self._trace()
        builder = context.ModuleBuilder(kernel.module, self.options, hasher)
        self.functions: list[Any] = list(builder.functions)
        # Compiling itself changes the hash where a wp.static() waits for a loop's variable.
        if is_changed and not self.late_statics:
            raise Refused("changed_since_compiled", "a constant or helper that it uses changed after Warp compiled it")
        self.code = self._through_forward_function(builder.codegen("cpu"))
        self.own_names = sorted(
            {kernel.get_mangled_name()}
            | {function.native_func for function in self.functions}
            | {struct.native_name for struct in builder.structs}
        )

    def used_overloads(self, helper: Any) -> list[Any]:
        """The definitions under a helper's name that the kernel calls. A generic one is listed once."""
        used = {function.func for function in self.functions}
        overloads = [*helper.user_templates.values(), *helper.user_overloads.values(), helper]
        definitions = {overload.func: overload for overload in reversed(overloads) if overload.func in used}
        return sorted(definitions.values(), key=lambda overload: overload.adj.fun_lineno)

    def _trace(self) -> None:
        resolve = codegen.Adjoint.resolve_external_reference
        evaluate = codegen.Adjoint.evaluate_static_expression

        def resolve_and_note(adj: Any, name: str) -> Any:
            self.looked_up[adj.func].add(name)
            return resolve(adj, name)

        def evaluate_and_note(adj: Any, node: ast.Call) -> Any:
            value, code = evaluate(adj, node)
            constants = {name: getattr(symbol, "constant", None) for name, symbol in adj.symbols.items()}
            self.late_statics[adj.func, span_of(node)].append((constants, value))
            return value, code

        codegen.Adjoint.resolve_external_reference = resolve_and_note
        codegen.Adjoint.evaluate_static_expression = evaluate_and_note

    def _through_forward_function(self, text: str) -> str:
        """What a record's cpp_support and cpp_forward hold."""
        text = text.split(codegen.codegen_cast_macros, 1)[1]
        start = text.index(f" {self.kernel.get_mangled_name()}_cpu_kernel_forward(\n")
        end = re.compile(r"^\}", re.MULTILINE).search(text, start)
        return text[: end.end()] if end else text
