"""Turns a live kernel into a module of its own."""

import inspect
from typing import Any

import warp as wp

from .build import Build
from .rewrite import Rewriter
from .spelling import Speller, identifier
from .symbols import Symbol, Symbols, Text, joined

_KERNEL_OPTIONS = set(inspect.signature(wp.kernel).parameters)
_DEFAULT_MAX_UNROLL = 16
_DEFAULT_GRID_STRIDE = True


class _Writer:
    def __init__(self, build: Build, literal: bool) -> None:
        self._build = build
        self._literal = literal
        self._symbols = Symbols()
        self._speller = Speller(self._symbols, self._helper)

    def source(self) -> str:
        kernel = self._build.kernel
        symbol = Symbol(identifier(kernel.adj.fun_name).encode("ascii", "ignore").decode() or "kernel", is_block=True)
        # warp.fem puts its module's options among a kernel's, which the decorator does not take.
        options = {name: value for name, value in kernel.options.items() if name in _KERNEL_OPTIONS}
        if kernel.grid_stride != _DEFAULT_GRID_STRIDE:
            options["grid_stride"] = kernel.grid_stride
        if (max_unroll := (self._build.options | kernel.options)["max_unroll"]) != _DEFAULT_MAX_UNROLL:
            options |= {"module": "unique", "module_options": {"max_unroll": max_unroll}}
        parameters = inspect.signature(kernel.func).parameters.values()
        defaults = {each.name: each.default for each in parameters if each.default is not each.empty}
        symbol.definition = [*self._decorator("kernel", options), *self._definition(kernel.adj, symbol, defaults)]
        return self._symbols.module_text(symbol)

    def _decorator(self, name: str, options: dict[str, Any]) -> Text:
        given = joined(", ", ([f"{key}=", *self._speller.spell(value)] for key, value in options.items()))
        return [f"@wp.{name}(", *given, ")\n"] if given else [f"@wp.{name}\n"]

    def _definition(self, adj: Any, name: Symbol, defaults: dict[str, Any]) -> Text:
        *text, last = Rewriter(self._build, self._symbols, self._speller, adj, self._literal).text(name, defaults)
        return [*text, str(last).rstrip(), "\n\n\n"]

    def _helper(self, helper: Any) -> Symbol:
        symbol, is_new = self._symbols.get(("helper", helper), identifier(helper.adj.fun_name))
        if is_new:
            symbol.is_block = True
            overloads = self._build.used_overloads(helper) or [helper]
            for overload in overloads:
                symbol.definition += self._helper_decorator(overload)
                symbol.definition += self._definition(overload.adj, symbol, overload.defaults)
            for overload in overloads:
                symbol.definition += self._custom("func_grad", overload.custom_grad_func, symbol)
                symbol.definition += self._custom("func_replay", overload.custom_replay_func, symbol)
        return symbol

    def _helper_decorator(self, helper: Any) -> Text:
        if helper.native_snippet is None:
            hint = getattr(helper, "inline_hint", None)  # Not in every Warp.
            return self._decorator("func", {} if hint is None else {"inline": hint == "forceinline"})
        snippets = {
            "snippet": helper.native_snippet,
            "adj_snippet": helper.adj_native_snippet,
            "replay_snippet": helper.replay_snippet,
        }
        return self._decorator("func_native", {name: text for name, text in snippets.items() if text is not None})

    def _custom(self, decorator: str, function: Any, original: Symbol) -> Text:
        if function is None:
            return []
        name, _ = self._symbols.get(("custom", function), identifier(function.adj.fun_name))
        return [f"@wp.{decorator}(", original, ")\n", *self._definition(function.adj, name, {})]


def standalone_source(build: Build, literal: bool) -> str:
    """See Rewriter for `literal`. Raises Refused."""
    return _Writer(build, literal).source()
