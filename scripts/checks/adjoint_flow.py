"""Tells from a backward function's text which of its adjoints can reach the gradient of an array.

Warp discards the gradients of constants and of parameters that are passed by value. So in `x[i] - margin`, `adj_add`
in the place of `adj_sub` is the same program, and no test can tell them apart.
"""

import re
from functools import lru_cache

VARIABLE = re.compile(r"\bvar_\w+")
DECLARATION = re.compile(r"(?m)^\s*(?:const )?([\w:<>, ]+?)\*? (var_\w+)(?: = .*)?;$")
FIELD_OF_PARAMETER = re.compile(r"= &\(var_\D\w*\.")


@lru_cache(1)
def varying_variables(function: str) -> set[str]:
    """Those whose value may depend on an array of floats. In doubt, one does."""
    head, _, body = function.partition("// forward\n")
    types = {name: kind for kind, name in DECLARATION.findall(head)}
    discrete = {name for name, kind in types.items() if re.search(r"\b(u?int\d+|bool)\b", kind) and "float" not in kind}
    varying = {name for name, kind in types.items() if "array_t" in kind or "wp::" not in kind} - discrete
    flows = []
    for line in body.splitlines():  # A dynamic loop is replayed within the reverse sweep.
        if (names := VARIABLE.findall(line)) and "adj_" not in line and not FIELD_OF_PARAMETER.search(line):
            sets_one = re.match(r"\s*var_[\w.]+ = [^&]", line)
            flows.append((set(names), set(names[:1] if sets_one else names) - discrete))
    while more := {name for used, changed in flows if used & varying for name in changed} - varying:
        varying |= more
    return varying


def is_inert(function: str, call_start: int, new_name: str) -> bool:
    """Whether every gradient stays the same when the adjoint that is called here gives way to that of `new_name`."""
    call = function[call_start : function.index(");", call_start)]
    uses_of_result = re.findall(rf"\b{call.rpartition(' ')[2]}\b", function.partition("// reverse\n")[2])
    if len(uses_of_result) == 1 and "atomic" not in call:
        return True  # Nothing gives it a gradient, as in a condition.
    operands = VARIABLE.findall(call)
    if {call.partition("(")[0].removeprefix("wp::adj_"), new_name} == {"add", "sub"}:
        operands = operands[1:]
    return varying_variables(function).isdisjoint(operands)
