#include "language/specification/conventions.h"

#include "language/library_rules.h"
#include "language/specification/formulas.h"
#include "language/tile_launch.h"

namespace kgen::specification {

void append_conventions(std::string& out, const syntax::Tree& tree, const Dialect& dialect) {
  bool divides = false;
  bool has_remainder = false;
  bool has_tiles = false;
  bool moves_tiles = false;
  bool has_several_indices = false;
  for (const syntax::Node* statement : tree.statements) {
    syntax::walk(*statement, [&](const syntax::Node& node) {
      divides |= node.op == syntax::Operator::FloorDivide;
      has_remainder |= node.op == syntax::Operator::Modulo;
      has_several_indices |= node.is(syntax::Kind::Assign) && node[0].is(syntax::Kind::Tuple) &&
                             callee_name(*node.children.back()) == "tid";
      if (!node.is(syntax::Kind::Call)) return;
      const std::string_view name = callee_name(node);
      has_tiles |= is_tile_builtin(name) || name == "untile";
      moves_tiles |= name.starts_with("tile_load") || name.starts_with("tile_store") || name.starts_with("tile_atomic");
    });
  }
  if (!divides && !has_remainder && !has_tiles) return;
  out += "\n\nConventions:";
  if (divides) {
    out += dialect.library.floors_integers
               ? "\n- div rounds its quotient down."
               : "\n- div rounds a quotient of integers towards zero, and one of floats down.";
  }
  if (has_remainder) out += "\n- The result of mod has the sign of its left side.";
  if (!has_tiles) return;
  out += "\n- The threads run in blocks of 256, which work on each tile together. ";
  out += has_several_indices           ? "Those of a block differ at most in their last index."
         : has_values_per_thread(tree) ? "Each has an index of its own."
                                       : "Those of a block all have the same index.";
  if (moves_tiles) out += "\n- Where a tile reaches past the end of an array, it loads zeros and stores nothing.";
}

}  // namespace kgen::specification
