// What a source defines once Python has imported it: its constants, types, helpers and kernel.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "extractor/lower/evaluator.h"

namespace kgen::lower {

// Lines above python_source in the module that Warp sees: `import warp as wp` and an empty one.
inline constexpr int kPreambleLines = 2;

struct Definition {
  const Node* node = nullptr;
  std::string native_name;
  std::vector<NamedType> parameters;
  std::vector<std::optional<Constant>> defaults;  // One per parameter.
  std::optional<Type> declared_result;            // A tuple for several.
  std::optional<ir::NativeSnippets> snippets;
  ir::Inlining inlining = ir::Inlining::Default;
  bool is_instance = false;  // Made from a generic helper. Warp numbers its lines from 0.

  // The wp.static() calls that Warp evaluates where the function is defined. The rest wait for lowering.
  std::unordered_map<const Node*, Object> folded;

  bool is_being_lowered = false;
  const ir::Function* lowered = nullptr;
  std::vector<Type> results;  // What a call gives, once lowered: as declared, or else as returned.
};

// The helpers that share a name, in the order in which Warp tries them.
struct Overloads {
  std::vector<Definition*> concrete;
  std::vector<Definition*> generic;
};

struct Program {
  const Dialect* dialect = nullptr;
  Globals globals;
  Definition* kernel = nullptr;
  int max_unroll = 16;
  ir::CudaOptions cuda;
  bool module_enables_backward = true;
  std::optional<bool> kernel_enables_backward;

  std::deque<Definition> definitions;
  std::deque<Overloads> overload_sets;
};

// Goes through the statements in order, as importing would. Throws Refusal.
void read_program(const syntax::Tree& tree, Program& program);

// Python's truth of the expression, after a source that defines what it needs. Throws Refusal.
bool is_true_after(std::string_view definitions, std::string_view expression, const Dialect& dialect);

// struct_type.cpp
Type make_struct_type(const std::string& name, std::vector<NamedType> fields, const Node& at);

// kernel_options.cpp
// True for a module's option that cannot change its kernels' forward code.
bool is_option_without_effect(std::string_view name);
void apply_options(const std::vector<Object>& module_options, const Evaluator::Arguments& kernel_options,
                   const Node& at, Program& program);

// static_expression.cpp
// What a dotted name means where no local variable hides it: a global, else part of Warp, else Python's builtin.
std::optional<Object> resolve_global_path(const Globals& globals, const Node& path);
bool is_static_call(const Globals& globals, const Node& node);
Object evaluate_static(const Evaluator& evaluator, const Node& call, const syntax::Tree& tree);
void fold_static_calls(Definition& definition, const Globals& globals, const syntax::Tree& tree);

}  // namespace kgen::lower
