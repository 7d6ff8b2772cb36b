#include "generators/text/printer.h"

#include <utility>

#include "generators/text/prose.h"
#include "generators/text/spelling.h"

namespace kgen::gen {
namespace {

class Printer {
 public:
  Printer(const Program& program, const Names& names, const Policy& policy)
      : program_(program), names_(names), policy_(policy), style_(policy.style) {
    out_.reserve(16 * program.nodes.size() + 512);
  }

  std::string run(std::span<const VariableId> parameters) && {
    constants();
    for (int group = 0; group < std::ssize(program_.groups); ++group) structure(group, parameters);
    in_helper_ = true;
    // Helpers were split off last step first.
    for (std::size_t function = program_.functions.size() - 1; function > 0; --function) helper(function);
    in_helper_ = false;
    kernel(parameters);
    return std::move(out_);
  }

 private:
  std::string annotation(const Variable& variable) const {
    const std::string element = type_text(variable.type, style_);
    return variable.rank == 0 ? element : array_type_text(element, variable.rank, style_);
  }

  std::string declaration(VariableId variable) const {
    return names_.variables[variable] + ": " + annotation(program_.variables[variable]);
  }

  void constants() {
    for (VariableId variable = 0; variable < std::ssize(program_.variables); ++variable) {
      const Variable& info = program_.variables[variable];
      if (info.storage != Storage::Constant) continue;
      const std::string value = typed_literal(info.initial.low, info.type.scalar());
      out_ += names_.variables[variable] + (style_.wrapped_constants ? " = wp.constant(" + value + ")" : " = " + value);
      out_ += '\n';
    }
    if (!out_.empty()) out_ += "\n\n";
  }

  void structure(int group, std::span<const VariableId> parameters) {
    out_ += "@wp.struct\nclass " + names_.group_types[group] + ":\n";
    for (const VariableId field : parameters) {
      const Variable& info = program_.variables[field];
      if (info.group != group) continue;
      out_ += "    " + names_.variables[field] + ": ";
      out_ += (program_.groups[group].per_item ? type_text(info.type, style_) : annotation(info)) + '\n';
    }
    out_ += "\n\n";
  }

  void helper(std::size_t function) {
    const Function& info = program_.functions[function];
    std::vector<std::string> parameters;
    parameters.reserve(info.parameters.size());
    for (const VariableId parameter : info.parameters) parameters.push_back(declaration(parameter));
    const Type& result = program_.nodes[info.body.back().value].type;
    const bool annotated = style_.return_annotations && result.is_numeric();
    out_ += "@wp.func\n";
    out_ += signature_text(names_.functions[function], parameters, annotated ? type_text(result, style_) : "", style_);
    if (policy_.allows(trait::kDocstring) && !info.summary.empty()) {
      write_docstring(capitalized(wording(info.summary, *program_.domain)) + ".");
    }
    body(info.body);
    out_ += "\n\n";
  }

  void kernel(std::span<const VariableId> order) {
    std::vector<std::string> parameters;
    int last_group = kNone;
    for (const VariableId parameter : order) {
      const int group = program_.variables[parameter].group;
      if (group == kNone) {
        parameters.push_back(declaration(parameter));
      } else if (group != last_group) {
        const std::string& type = names_.group_types[group];
        parameters.push_back(names_.groups[group] + ": " +
                             (program_.groups[group].per_item ? array_type_text(type, 1, style_) : type));
      }
      last_group = group;
    }
    out_ += "@wp.kernel\n";
    out_ += signature_text(names_.functions[0], parameters, "", style_);
    if (policy_.allows(trait::kDocstring)) write_docstring(docstring(program_, style_.line_width - 11));
    body(program_.kernel());
  }

  void write_docstring(const std::string& text) {
    if (!text.empty()) out_.append(R"(    """)").append(text).append("\"\"\"\n");
  }

  void indent(int depth) { out_.append(4 * (depth + 1), ' '); }

  void body(const Body& statements) {
    const bool spaced = style_.blank_lines && statements.size() > 4;
    const Statement* previous = nullptr;
    for (const Statement& statement : statements) {
      const bool continues = statement.kind == StatementKind::Elif || statement.kind == StatementKind::Else;
      const bool commented = !statement.comment.empty() && policy_.allows(trait::kComment);
      const bool after_block = previous && previous->depth > statement.depth && !continues && statement.depth == 0;
      if (spaced && previous && previous->depth >= statement.depth &&
          (statement.starts_paragraph || after_block || commented)) {
        out_ += '\n';
      }
      if (commented) {
        const std::string text = wording(statement.comment, *program_.domain);
        indent(statement.depth);
        out_.append("# ").append(style_.sentence_comments ? capitalized(text) : text).append("\n");
      }
      line(statement);
      previous = &statement;
    }
  }

  void line(const Statement& statement) {
    line_start_ = out_.size();
    indent(statement.depth);
    switch (statement.kind) {
      case StatementKind::Assign: assignment(statement); break;
      case StatementKind::Atomic:
        out_.append("wp.atomic_").append(statement.atomic).append("(");
        variable(program_.nodes[statement.target].variable);
        out_ += ", ";
        list(program_.operands(statement.target));
        out_ += ", ";
        expression(statement.value);
        out_ += ')';
        break;
      case StatementKind::Effect: expression(statement.value); break;
      case StatementKind::If: header("if ", statement.value); break;
      case StatementKind::Elif: header("elif ", statement.value); break;
      case StatementKind::While: header("while ", statement.value); break;
      case StatementKind::Else: out_ += "else:"; break;
      case StatementKind::For:
        out_ += "for ";
        expression(statement.target);
        out_ += " in range(";
        expression(statement.value);
        out_ += "):";
        break;
      case StatementKind::Break: out_ += "break"; break;
      case StatementKind::Continue: out_ += "continue"; break;
      case StatementKind::Return:
        out_ += statement.value == kNone ? "return" : "return ";
        if (statement.value != kNone) wrapped(statement.value, statement.depth);
        break;
    }
    out_ += '\n';
  }

  void header(std::string_view keyword, NodeId condition) {
    out_ += keyword;
    expression(condition);
    out_ += ':';
  }

  void assignment(const Statement& statement) {
    NodeId value = statement.value;
    const Operation* operation = program_.nodes[value].operation;
    expression(statement.target);
    out_ += ' ';
    // On an element, Warp has += and -= alone.
    const bool whole = program_.nodes[statement.target].kind == NodeKind::Variable;
    if (policy_.allows(trait::kAugmentedAssign) && operation && operation->precedence >= Precedence::BitOr &&
        operation->precedence <= Precedence::Product && (whole || operation->precedence == Precedence::Sum) &&
        program_.same(statement.target, program_.operands(value)[0])) {
      out_ += operation->symbol;
      value = program_.operands(value)[1];
    }
    out_ += "= ";
    wrapped(value, statement.depth);
  }

  // A value that ends its line, broken over several if it is too long.
  void wrapped(NodeId node, int depth) {
    const std::size_t start = out_.size();
    expression(node);
    const Node& info = program_.nodes[node];
    const bool table = info.kind == NodeKind::Construct && info.operand_count > 4 && out_.size() - line_start_ > 70;
    if (!table && std::cmp_less_equal(out_.size() - line_start_, style_.line_width)) return;
    const auto new_line = [&](int level) {
      out_ += '\n';
      indent(level);
    };
    if (info.operation && !info.operation->symbol.empty() && info.operand_count == 2) {
      out_.resize(start);
      out_ += '(';
      chain(node, info.operation->precedence, depth + 1);
    } else if (info.kind == NodeKind::Construct || info.kind == NodeKind::HelperCall ||
               (info.operation && info.operation->symbol.empty())) {
      out_.resize(out_.find('(', start) + 1);
      const std::span<const NodeId> operands = program_.operands(node);
      const int per_line = info.type.is(TypeKind::Matrix) && table ? info.type.columns() : 1;
      for (int first = 0; first < std::ssize(operands); first += per_line) {
        new_line(depth + 1);
        list(operands.subspan(first, per_line));
        out_ += ',';
      }
    } else {
      return;
    }
    new_line(depth);
    out_ += ')';
  }

  // One operand a line, each after its operator.
  void chain(NodeId node, Precedence precedence, int depth) {
    const bool splits = precedence_of(node) == precedence;
    if (splits) chain(program_.operands(node)[0], precedence, depth);
    out_ += '\n';
    indent(depth);
    if (splits) out_.append(program_.nodes[node].operation->symbol).append(" ");
    const NodeId last = splits ? program_.operands(node)[1] : node;
    operand(last, precedence_of(last) <= precedence);
  }

  Precedence precedence_of(NodeId node) const {
    const Node& info = program_.nodes[node];
    if (info.kind == NodeKind::Choice) return Precedence::Choice;
    return info.kind == NodeKind::Operation ? info.operation->precedence : Precedence::Atom;
  }

  void operand(NodeId node, bool parenthesized) {
    if (parenthesized) out_ += '(';
    expression(node);
    if (parenthesized) out_ += ')';
  }

  void list(std::span<const NodeId> nodes) {
    for (const NodeId& node : nodes) {
      if (&node != nodes.data()) out_ += ", ";
      expression(node);
    }
  }

  void call(std::string_view name, std::span<const NodeId> arguments) {
    out_.append(name).append("(");
    list(arguments);
    out_ += ')';
  }

  void variable(VariableId id) {
    const int group = program_.variables[id].group;
    if (group != kNone && !in_helper_) out_.append(names_.groups[group]).append(".");
    out_ += names_.variables[id];
  }

  void expression(NodeId node) {
    const Node& info = program_.nodes[node];
    const std::span<const NodeId> operands = program_.operands(node);
    switch (info.kind) {
      case NodeKind::Literal: out_ += typed_literal(info.number, info.type.scalar()); break;
      case NodeKind::Variable: variable(info.variable); break;
      case NodeKind::Load: element(info.variable, operands); break;
      case NodeKind::Shape:
        variable(info.variable);
        out_.append(".shape[").append(bare_literal(info.number, Scalar::Int32)).append("]");
        break;
      case NodeKind::Component: component(operands); break;
      case NodeKind::Operation: operation(info, operands); break;
      case NodeKind::Construct:
        // Of the spatial vector's constructors, only the one without a suffix takes two halves.
        out_ += info.type.rows() == 6 && operands.size() == 2 ? "wp.spatial_vector" : type_text(info.type, style_);
        if (operands.size() == 1 && program_.nodes[operands[0]].kind == NodeKind::Literal &&
            !info.type.is_composite()) {
          const Node& number = program_.nodes[operands[0]];
          out_.append("(").append(bare_literal(number.number, number.type.scalar())).append(")");
        } else {
          call("", operands);
        }
        break;
      case NodeKind::Choice:
        operand(operands[1], precedence_of(operands[1]) == Precedence::Choice);
        out_ += " if ";
        expression(operands[0]);
        out_ += " else ";
        expression(operands[2]);
        break;
      case NodeKind::HelperCall: call(names_.functions[static_cast<int>(info.number)], operands); break;
      case NodeKind::HelperName: out_ += names_.functions[static_cast<int>(info.number)]; break;
      case NodeKind::TypeName: out_ += type_text(info.type, style_); break;
      case NodeKind::Pattern: pattern(info.pattern, operands); break;
      case NodeKind::Tuple: list(operands); break;
      case NodeKind::ThreadId: out_ += "wp.tid()"; break;
    }
  }

  void pattern(std::string_view text, std::span<const NodeId> operands) {
    for (const NodeId part : operands) {
      const std::size_t hole = text.find("{}");
      out_ += text.substr(0, hole);
      text.remove_prefix(hole + 2);
      operand(part, text.starts_with('[') && precedence_of(part) != Precedence::Atom);
    }
    out_ += text;
  }

  void element(VariableId array, std::span<const NodeId> indices) {
    const int group = program_.variables[array].group;
    const bool field = group != kNone && program_.groups[group].per_item;
    if (field) out_ += names_.groups[group];
    if (!field) variable(array);
    out_ += '[';
    list(indices);
    out_ += ']';
    if (field) out_.append(".").append(names_.variables[array]);
  }

  void component(std::span<const NodeId> operands) {
    operand(operands[0], precedence_of(operands[0]) != Precedence::Atom);
    const Type& whole = program_.nodes[operands[0]].type;
    const Node& index = program_.nodes[operands[1]];
    if (style_.named_components && whole.is(TypeKind::Vector) && whole.rows() <= 4 && index.kind == NodeKind::Literal) {
      out_.append(".").append(1, "xyzw"[static_cast<int>(index.number)]);
      return;
    }
    out_ += '[';
    list(operands.subspan(1));
    out_ += ']';
  }

  void operation(const Node& info, std::span<const NodeId> operands) {
    const Operation& operation = *info.operation;
    if (operation.name == "identity") {
      out_ += "wp.identity(n=" + std::to_string(info.type.rows()) + ", dtype=" + type_text(info.type.scalar(), style_) +
              ")";
    } else if (operation.symbol.empty()) {
      out_ += "wp.";
      call(operation.name, operands);
    } else if (operands.size() == 1) {
      out_ += operation.name == "neg" ? "-" : "not ";
      operand(operands[0], precedence_of(operands[0]) <= operation.precedence);
    } else {
      operand(operands[0], precedence_of(operands[0]) < operation.precedence);
      out_.append(" ").append(operation.symbol).append(" ");
      operand(operands[1], precedence_of(operands[1]) <= operation.precedence);
    }
  }

  const Program& program_;
  const Names& names_;
  const Policy& policy_;
  const Style& style_;
  std::string out_;
  std::size_t line_start_ = 0;
  bool in_helper_ = false;
};

}  // namespace

std::string print_program(const Program& program, const Names& names, std::span<const VariableId> parameters,
                          const Policy& policy) {
  return Printer(program, names, policy).run(parameters);
}

}  // namespace kgen::gen
