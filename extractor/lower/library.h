// What kgen knows of the modules that kernels import: warp, math, numpy, enum, typing and Python's builtins.
#pragma once

#include <optional>
#include <string_view>

#include "extractor/lower/object.h"

namespace kgen::lower {

// True for a module that a record's python_source may import.
bool is_known_module(std::string_view path);

bool is_python_builtin(std::string_view name);

std::optional<Object> library_attribute(std::string_view path, std::string_view name, const Dialect& dialect);

// True for a builtin that Warp has and kgen lacks.
bool is_unsupported_builtin(std::string_view name);

// True for one that Warp writes in Python.
bool is_warp_function(std::string_view name);

// Refuses `path.name`, which library_attribute() does not know, for the most exact reason.
[[noreturn]] void refuse_library_attribute(std::string_view path, std::string_view name, const Dialect& dialect,
                                           const Node& at);

}  // namespace kgen::lower
