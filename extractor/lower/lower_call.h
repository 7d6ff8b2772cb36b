// Finding what a call calls, its arguments, and builtins that the table describes.
#pragma once

#include "extractor/lower/context.h"

namespace kgen::lower {

// The meaning of a dotted name that starts outside the function, or of type(x) and its attributes.
std::optional<Object> resolve_statically(Context& context, const Node& node);

Operand lower_call(Context& context, const Node& node, int expected_results = 0);
Operand call_builtin(Context& context, std::string_view name, Operands positional);
Operand call_builtin(Context& context, const Builtin& builtin, const Arguments& arguments);
[[noreturn]] void fail_overload(Context& context, std::string_view name, const Arguments& arguments);

}  // namespace kgen::lower
