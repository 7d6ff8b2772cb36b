#include "language/specification/specification.h"

#include <algorithm>

#include "language/names.h"
#include "language/specification/conventions.h"
#include "language/specification/formulas.h"

namespace kgen {
namespace {

using specification::append_formula;
using specification::append_formulas;
using specification::append_type;
using specification::callee_name;
using syntax::Kind;
using syntax::Node;
using syntax::Operator;

bool says_nothing(const Node& statement) {
  return statement.is(Kind::Pass) || (statement.is(Kind::Expression) && statement[0].is_literal());
}

class Specifier {
 public:
  std::string run(const syntax::Tree& tree, std::string_view purpose, const Dialect& dialect) && {
    out_.reserve(tree.source.size() * 2);
    const auto is_kernel = [](const Node* statement) { return has_decorator(*statement, "kernel"); };
    const auto kernel = std::ranges::find_if(tree.statements, is_kernel);
    if (kernel == tree.statements.end()) return "";
    out_.append("The kernel is called ")
        .append((*kernel)->text)
        .append(".")
        .append(purpose.empty() ? "" : " ")
        .append(purpose);
    out_ += "\n\nIts parameters, in order:";
    fields((*kernel)->children);
    for (const Node* statement : tree.statements) {
      if (statement != *kernel) definition(*statement, "");
    }
    specification::append_conventions(out_, tree, dialect);
    out_ += "\n\nEach thread does this:";
    function_body(**kernel);
    return std::move(out_);
  }

 private:
  void line(int depth) { out_.append("\n").append(2 * static_cast<std::size_t>(depth), ' ').append("- "); }

  void fields(syntax::Nodes members) {
    for (const Node* member : members) {
      if (member->annotation == nullptr) continue;
      line(0);
      const bool is_parameter = member->is(Kind::Parameter);
      append_type(out_.append(is_parameter ? member->text : (*member)[0].text).append(": "), *member->annotation);
      if (is_parameter && !member->children.empty()) append_formula(out_.append(", by default "), (*member)[0]);
    }
  }

  void definition(const Node& statement, const std::string& prefix) {
    if (statement.is(Kind::Function)) {
      out_.append("\n\nThe function ").append(prefix).append(statement.text).append(" takes:");
      fields(statement.children);
      out_ += "\nIt does this:";
      function_body(statement);
    } else if (has_decorator(statement, "struct")) {
      out_.append("\n\nThe structure ").append(prefix).append(statement.text).append(" has these fields, in order:");
      fields(statement.body);
    } else if (statement.is(Kind::Class)) {
      for (const Node* member : statement.body) definition(*member, prefix + std::string(statement.text) + ".");
      return;
    } else if (statement.is(Kind::Assign) || (statement.is(Kind::Annotated) && statement.children.size() > 1)) {
      append_formula(out_.append(after_constant_ ? "\n" : "\n\n").append("The constant ").append(prefix), statement[0]);
      append_formula(out_.append(" is "), *statement.children.back());
      out_ += '.';
    }
    after_constant_ = statement.body.empty() && (after_constant_ || !syntax::targets_of(statement).empty());
  }

  void function_body(const Node& function) {
    assigned_ = {};
    for (const Node* parameter : function.children) assigned_.add(parameter->text);
    block(function.body, 0);
  }

  void block(syntax::Nodes statements, int depth) {
    for (const Node* statement : statements) {
      if (says_nothing(*statement) && statements.size() > 1) continue;
      line(depth);
      statement->body.empty() ? simple(*statement) : compound(*statement, depth);
    }
  }

  void compound(const Node& statement, int depth, bool continues = false) {
    if (statement.is(Kind::For)) {
      append_formula(out_.append("For "), statement[0]);
      loop_values(statement[1]);
    } else {
      append_formula(out_.append(statement.is(Kind::While) ? "While "
                                 : continues               ? "Otherwise, if "
                                                           : "If "),
                     statement[0]);
    }
    out_ += ':';
    block(statement.body, depth + 1);
    if (statement.orelse.empty() || !statement.is(Kind::If)) return;
    line(depth);
    if (statement.orelse.size() == 1 && statement.orelse[0]->is(Kind::If))
      return compound(*statement.orelse[0], depth, true);
    out_ += "Otherwise:";
    block(statement.orelse, depth + 1);
  }

  void loop_values(const Node& values) {
    if (callee_name(values) == "reversed" && values.children.size() == 2) {
      loop_values(values[1]);
      out_ += ", taken in reverse order";
    } else if (callee_name(values) == "range" && values.children.size() > 1) {
      const bool has_start = values.children.size() > 2;
      has_start ? append_formula(out_.append(" from "), values[1]) : void(out_ += " from 0");
      if (values.children.size() > 3) append_formula(out_.append(" in steps of "), values[3]);
      append_formula(out_.append(", stopping before "), values[has_start ? 2 : 1]);
    } else {
      append_formula(out_.append(" among "), values);
    }
  }

  void assignment(const Node& target, const Node& value) {
    const syntax::Nodes parts = target.is(Kind::Tuple) ? target.children : syntax::Nodes();
    bool is_new = false;
    syntax::for_each_bound_name(target, [&](const Node& name) { is_new |= assigned_.add(name.text); });
    out_ += is_new ? "Let " : "Set ";
    parts.empty() ? append_formula(out_, target) : append_formulas(out_, parts);
    out_ += is_new ? " be " : " to ";
    if (!parts.empty() && callee_name(value) == "tid") {
      out_ += "the indices of the thread";
    } else {
      append_formula(out_, value);
    }
  }

  void update(const Node& statement) {
    if (statement.op != Operator::Add && statement.op != Operator::Subtract) {
      Node combined = statement;
      combined.kind = Kind::Binary;
      return assignment(statement[0], combined);
    }
    append_formula(out_.append(statement.op == Operator::Add ? "Increase " : "Decrease "), statement[0]);
    append_formula(out_.append(" by "), statement[1]);
  }

  // An atomic whose result is not needed reads as an order.
  void effect(const Node& call) {
    constexpr std::string_view kResult = "the earlier value of ";
    constexpr std::string_view kWhich = ", which atomically ";
    const std::size_t start = out_.size();
    append_formula(out_, call);
    if (!std::string_view(out_).substr(start).starts_with(kResult)) return void(out_.insert(start, "Carry out "));
    out_.replace(out_.find(kWhich, start), kWhich.size(), " ").replace(start, kResult.size(), "Atomically, ");
  }

  void simple(const Node& statement) {
    switch (statement.kind) {
      case Kind::Assign:
        for (const Node* target : syntax::targets_of(statement)) {
          if (target != statement.children[0]) out_ += ". ";
          assignment(*target, *statement.children.back());
        }
        break;
      case Kind::Augmented: update(statement); break;
      case Kind::Break: out_ += "Leave the loop"; break;
      case Kind::Continue: out_ += "Go on to the loop's next round"; break;
      case Kind::Return:
        statement.children.empty() ? void(out_ += "Stop") : append_formula(out_.append("The result is "), statement[0]);
        break;
      case Kind::Assert: append_formula(out_.append("It is certain that "), statement[0]); break;
      default:
        says_nothing(statement) || !statement.is(Kind::Expression) ? void(out_ += "Do nothing") : effect(statement[0]);
    }
    out_ += '.';
  }

  std::string out_;
  NameNumbers assigned_;
  bool after_constant_ = false;
};

}  // namespace

std::string specification_of(const syntax::Tree& tree, std::string_view purpose, const Dialect& dialect) {
  return Specifier().run(tree, purpose, dialect);
}

}  // namespace kgen
