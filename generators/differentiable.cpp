// Warp's replay skips stores, and does not run a dynamic loop to its end. So the reverse sweep must never need the
// value of an array that the kernel writes, or of a variable that such a loop changes.
#include "generators/differentiable.h"

#include <algorithm>

namespace kgen::gen {
namespace {

struct Facts {
  bool varies = false;  // With an array of floats.
  bool stale = false;   // Its value is wrong in the reverse sweep.
};

class Foresight {
 public:
  Foresight(const Program& program, const Policy& policy)
      : program_(program), policy_(policy), facts_(program.variables.size()) {}

  bool run() {
    walk_body(program_.kernel());
    return sound_ && reaches_output_;
  }

 private:
  bool is_dynamic_loop(const Body& body, std::size_t at) const {
    if (body[at].kind != StatementKind::For) return body[at].kind == StatementKind::While;
    bool fixed = program_.nodes[body[at].value].kind == NodeKind::Tuple && !body[at].reversed;
    for (const NodeId bound : program_.operands(body[at].value))
      fixed &= program_.nodes[bound].kind == NodeKind::Literal;
    return !fixed || std::any_of(&body[at], body.data() + block_end(body, at), [](const Statement& inner) {
      return inner.kind == StatementKind::Break || inner.kind == StatementKind::Continue;
    });
  }

  Facts walk_body(const Body& body) {
    Facts returned;
    std::vector<bool> defined(facts_.size());
    for (std::size_t at = 0; at < body.size(); ++at) {
      const Statement& statement = body[at];
      if (is_dynamic_loop(body, at)) enter_loop(body, at, defined);
      if (statement.value == kNone) continue;
      if (statement.kind == StatementKind::Assign || statement.kind == StatementKind::Atomic) {
        store(statement);
        defined[program_.root_of(statement.target)] = true;
      } else if (const Facts value = of(statement.value); statement.kind == StatementKind::Return) {
        returned = {returned.varies || value.varies, returned.stale || value.stale};
      } else {
        sound_ &= !value.stale;
      }
    }
    return returned;
  }

  void enter_loop(const Body& body, std::size_t header, const std::vector<bool>& defined) {
    for (std::size_t at = header + 1; at < block_end(body, header); ++at) {
      sound_ &= body[at].kind != StatementKind::Break && body[at].kind != StatementKind::Return;
      if (body[at].kind != StatementKind::Assign || program_.is_store(body[at])) continue;
      if (const VariableId local = program_.root_of(body[at].target); defined[local]) {
        facts_[local].stale = true;
        sound_ &= adds_to_itself(body[at]);
      }
    }
  }

  bool adds_to_itself(const Statement& statement) const {
    const Operation* operation = program_.nodes[statement.value].operation;
    return operation != nullptr && operation->precedence == Precedence::Sum &&
           program_.same(statement.target, program_.operands(statement.value)[0]);
  }

  void store(const Statement& statement) {
    const Node& target = program_.nodes[statement.target];
    const bool to_array = program_.is_store(statement);
    // Only `+=` on an element becomes an atomic, whose adjoint needs no value.
    const bool accumulates = to_array && policy_.allows(trait::kAugmentedAssign) && adds_to_itself(statement);
    const Facts value = of(accumulates ? program_.operands(statement.value)[1] : statement.value);
    if (to_array) {
      for (const NodeId index : program_.operands(statement.target)) sound_ &= !of(index).stale;
      sound_ &= statement.atomic.empty() || statement.atomic == "add" || statement.atomic == "sub" || !value.varies;
      reaches_output_ |= value.varies;
    } else if (target.kind == NodeKind::Tuple) {
      for (const NodeId part : program_.operands(statement.target)) facts_[program_.root_of(part)] = value;
    } else {
      Facts& known = facts_[program_.root_of(statement.target)];
      known = {known.varies || value.varies, known.stale || value.stale};
    }
  }

  Facts of(NodeId node) {
    const Node& info = program_.nodes[node];
    const std::span<const NodeId> operands = program_.operands(node);
    if (info.kind == NodeKind::Variable) return facts_[info.variable];
    if (info.kind == NodeKind::HelperCall) {
      const Function& helper = program_.functions[static_cast<int>(info.number)];
      for (std::size_t index = 0; index < operands.size(); ++index)
        facts_[helper.parameters[index]] = of(operands[index]);
      return walk_body(helper.body);
    }
    Facts result;
    int varying = 0;
    for (const NodeId operand : operands) {
      const Facts part = of(operand);
      result = {result.varies || part.varies, result.stale || part.stale};
      varying += static_cast<int>(part.varies);
    }
    const std::string_view name = info.operation != nullptr ? info.operation->name : "";
    const bool is_linear = name == "add" || name == "sub" || name == "neg" || info.kind == NodeKind::Construct ||
                           info.kind == NodeKind::Component || ((name == "mul" || name == "div") && varying < 2);
    sound_ &=
        (is_linear || !result.stale) && info.kind != NodeKind::AtomicCall && name != "frac" && name != "tile_sort";
    if (info.kind == NodeKind::Load || info.kind == NodeKind::View) {
      sound_ &= !program_.variables[info.variable].written;
      result.varies = true;
    }
    const bool is_real = !info.type.is_numeric() || is_float(info.type.scalar());
    result.varies &= is_real && !(info.operation && (info.operation->traits & trait::kFlat));
    return result;
  }

  const Program& program_;
  const Policy& policy_;
  std::vector<Facts> facts_;  // By variable.
  bool sound_ = true;
  bool reaches_output_ = false;
};

}  // namespace

bool differentiates_well(const Program& program, const Policy& policy) { return Foresight(program, policy).run(); }

}  // namespace kgen::gen
