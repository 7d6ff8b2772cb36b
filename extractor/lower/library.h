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

// True for a name in a well-known module that holds nothing of Warp's, such as torch.relu.
bool is_plain_python(std::string_view path);

// The dotted name in full, such as numpy.linalg.norm for np.linalg.norm. Empty unless it starts from a library.
std::string library_path(const Names& globals, const Node& name);

// True for a function that kgen does not know, and that a kernel is sure to be unable to call.
bool is_for_python_only(std::string_view path, const Dialect& dialect);

// Refuses `path.name`, which library_attribute() does not know, for the most exact reason.
[[noreturn]] void refuse_library_attribute(std::string_view path, std::string_view name, const Dialect& dialect,
                                           const Node& at);

}  // namespace kgen::lower
