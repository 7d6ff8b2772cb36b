#include "generators/text/printer.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "generators/text/prose.h"
#include "generators/text/spelling.h"
#include "support/ranges.h"

namespace kgen::gen {
namespace {

// Where people add parentheses that Python does not need: among operators on bits, and around an `and` in an `or`.
bool is_unclear(Precedence outer, Precedence inner) {
  const auto on_bits = [](Precedence each) { return each >= Precedence::BitOr && each <= Precedence::Shift; };
  if (outer == inner || inner > Precedence::Product) return false;
  return on_bits(inner) || on_bits(outer) || (outer == Precedence::Or && inner == Precedence::And);
}

class Printer {
 public:
  Printer(const Program& program, const Names& names, const Policy& policy)
      : program_(program), names_(names), policy_(policy), style_(policy.style) {
    out_.reserve(16 * program.nodes.size() + 512);
  }

  std::string run(std::span<const VariableId> parameters) && {
    imports();
    if (!style_.module_options.empty()) out_.append(style_.module_options).append("\n\n");
    enumerations();
    constants();
    for (int group = 0; group < std::ssize(program_.groups); ++group) structure(group);
    in_helper_ = true;
    helpers_of(program_.functions.front());
    in_helper_ = false;
    kernel(parameters);
    return std::move(out_);
  }

 private:
  std::string annotation(const Variable& variable) const {
    const bool is_handle = style_.typed_handles && variable.role != nullptr && variable.role->fill >= Fill::Mesh;
    const std::string element = is_handle ? "wp.handle" : annotation_text(variable.type, style_);
    return variable.rank == 0 ? element : array_type_text(element, variable.rank, style_);
  }

  std::string declaration(VariableId variable) const {
    return names_.variables[variable] + ": " + annotation(program_.variables[variable]);
  }

  bool is_in_class(const Variable& variable) const {
    return variable.storage == Storage::Constant && !variable.enumeration.empty() &&
           style_.enumerations != Enumerations::Prefixed;
  }

  bool has_classes() const {
    return std::ranges::any_of(program_.variables, [&](const Variable& member) { return is_in_class(member); });
  }

  void imports() {
    if (style_.enumerations == Enumerations::IntEnum && has_classes()) out_ += "import enum\n";
    if (std::ranges::any_of(program_.functions, &Function::generic)) out_ += "from typing import Any\n";
    if (!out_.empty()) out_ += "\n\n";
  }

  std::string constant_value(const Variable& constant, bool may_wrap = true) const {
    const std::string value = style_.shifted_flags && constant.enumeration.ends_with("Flags")
                                  ? "1 << " + std::to_string(std::ilogb(constant.initial.low))
                                  : typed_literal(constant.initial.low, constant.type.scalar());
    return style_.wrapped_constants && may_wrap ? "wp.constant(" + value + ")" : value;
  }

  void enumerations() {
    const bool plain = style_.enumerations == Enumerations::Class;
    const std::string margin = style_.namespaced ? "    " : "";
    if (style_.namespaced && has_classes()) out_ += "class types:\n";
    for (const Variable& first : program_.variables) {
      if (!is_in_class(first) || find_by(program_.variables, first.enumeration, &Variable::enumeration) != &first)
        continue;
      out_.append(margin).append("class ").append(first.enumeration);
      out_ += plain ? ":\n" : first.enumeration.ends_with("Flags") ? "(enum.IntFlag):\n" : "(enum.IntEnum):\n";
      for (const Variable& member : program_.variables) {
        if (member.enumeration != first.enumeration) continue;
        out_.append(margin).append("    ").append(member.names).append(" = ");
        out_.append(constant_value(member, plain)).append("\n");
      }
      out_ += "\n\n";
    }
  }

  void constants() {
    const std::size_t start = out_.size();
    for (VariableId variable = 0; variable < std::ssize(program_.variables); ++variable) {
      const Variable& info = program_.variables[variable];
      if (info.storage != Storage::Constant || is_in_class(info)) continue;
      out_.append(names_.variables[variable]).append(" = ").append(constant_value(info)).append("\n");
    }
    if (out_.size() > start) out_ += "\n\n";
  }

  void structure(int group) {
    out_ += "@wp.struct\nclass " + names_.group_types[group] + ":\n";
    for (VariableId field = 0; field < std::ssize(program_.variables); ++field) {
      const Variable& info = program_.variables[field];
      if (info.group != group) continue;
      out_ += "    " + names_.variables[field] + ": ";
      out_ += (program_.groups[group].per_item ? type_text(info.type, style_) : annotation(info)) + '\n';
    }
    out_ += "\n\n";
  }

  // Each comes before those that call it.
  void helpers_of(const Function& caller) {
    for (const Statement& statement : caller.body) {
      program_.walk_reads(statement, [&](NodeId node) {
        const Node& info = program_.nodes[node];
        if (info.kind != NodeKind::HelperCall) return;
        const auto function = static_cast<std::size_t>(info.number);
        if (contains(printed_, function)) return;
        printed_.push_back(function);
        helpers_of(program_.functions[function]);
        helper(function);
      });
    }
  }

  std::string helper_parameter(VariableId parameter, bool generic) const {
    const Variable& info = program_.variables[parameter];
    if (info.default_value != kNone) {
      const std::string number = bare_literal(program_.nodes[info.default_value].number, info.type.scalar());
      return declaration(parameter) + " = " +
             (style_.sized_scalars ? type_text(info.type, style_) + "(" + number + ")" : number);
    }
    return generic && info.rank == 0 && is_float(info.type.scalar()) ? names_.variables[parameter] + ": Any"
                                                                     : declaration(parameter);
  }

  void helper(std::size_t function) {
    const Function& info = program_.functions[function];
    const auto parameters =
        transformed(info.parameters, [&](VariableId each) { return helper_parameter(each, info.generic); });
    const Statement& last = info.body.back();
    const Type result =
        last.kind == StatementKind::Return && last.value != kNone ? program_.nodes[last.value].type : Type();
    const bool annotated = style_.return_annotations && result.is_numeric() && !info.generic;
    out_ += "@wp.func\n";
    out_ += signature_text(names_.functions[function], parameters, annotated ? type_text(result, style_) : "", style_);
    if (policy_.allows(trait::kDocstring) && !info.summary.empty()) {
      write_docstring(capitalized(wording(info.summary, program_)) + ".");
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
    out_.append("@wp.kernel").append(style_.kernel_options).append("\n");
    out_ += signature_text(names_.functions[0], parameters, style_.annotated_kernel ? "None" : "", style_);
    if (policy_.allows(trait::kDocstring)) write_docstring(purpose_of(program_) + ".");
    body(program_.kernel());
  }

  void write_docstring(const std::string& text) { out_.append(R"(    """)").append(text).append("\"\"\"\n"); }

  void indent(int depth) { out_.append(4 * (depth + 1), ' '); }

  void body(const Body& statements) {
    const bool spaced = style_.blank_lines && statements.size() > 4;
    const bool is_opening = statements.front().kind == StatementKind::Assign &&
                            program_.nodes[statements.front().value].kind == NodeKind::ThreadId;
    if (!in_helper_ && !is_opening) local_structs();
    const Statement* previous = nullptr;
    for (const Statement& statement : statements) {
      const bool commented = !statement.comment.empty() && policy_.allows(trait::kComment);
      const bool after_block =
          previous && previous->depth > statement.depth && !continues_branch(statement) && statement.depth == 0;
      if (spaced && previous && previous->depth >= statement.depth &&
          (statement.starts_paragraph || after_block || commented)) {
        out_ += '\n';
      }
      if (commented) {
        const std::string text = wording(statement.comment, program_);
        indent(statement.depth);
        out_.append("# ").append(style_.sentence_comments ? capitalized(text) : text).append("\n");
      }
      line(statement);
      if (!previous && !in_helper_ && is_opening) local_structs();
      previous = &statement;
    }
  }

  void local_structs() {
    for (std::size_t group = 0; group < program_.groups.size(); ++group) {
      if (program_.groups[group].local)
        out_ += "    " + names_.groups[group] + " = " + names_.group_types[group] + "()\n";
    }
  }

  void atomic(std::string_view name, NodeId element, std::span<const NodeId> values) {
    out_.append("wp.atomic_").append(name).append("(");
    variable(program_.nodes[element].variable);
    out_ += ", ";
    list(program_.operands(element));
    out_ += ", ";
    list(values);
    out_ += ')';
  }

  void line(const Statement& statement) {
    line_start_ = out_.size();
    indent(statement.depth);
    switch (statement.kind) {
      case StatementKind::Assign: assignment(statement); break;
      case StatementKind::Atomic: atomic(statement.atomic, statement.target, {&statement.value, 1}); break;
      case StatementKind::Assert:
        out_ += "assert ";
        expression(statement.value);
        if (style_.sentence_comments) out_ += R"(, "invalid input")";
        break;
      case StatementKind::Effect: expression(statement.value); break;
      case StatementKind::If: header("if ", statement.value); break;
      case StatementKind::Elif: header("elif ", statement.value); break;
      case StatementKind::While: header("while ", statement.value); break;
      case StatementKind::Else: out_ += "else:"; break;
      case StatementKind::For:
        out_ += "for ";
        expression(statement.target);
        out_ += statement.reversed ? " in reversed(" : " in ";
        if (program_.nodes[statement.value].kind == NodeKind::Tuple) {
          call("range", program_.operands(statement.value));
        } else {
          expression(statement.value);
        }
        out_ += statement.reversed ? "):" : ":";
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
    const Node& target = program_.nodes[statement.target];
    bare(statement.target);
    out_ += ' ';
    // On part of a value, Warp has the four arithmetic updates alone.
    const bool whole =
        target.kind == NodeKind::Variable || (target.kind == NodeKind::Load && !target.type.is_composite());
    if (policy_.allows(trait::kAugmentedAssign) && operation && operation->precedence >= Precedence::BitOr &&
        operation->precedence <= Precedence::Product && operation->symbol != "@" &&
        (whole || operation->precedence == Precedence::Sum || operation->symbol == "*" || operation->symbol == "/") &&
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
    bare(node);
    const Node& info = program_.nodes[node];
    const bool table = info.kind == NodeKind::Construct && info.operand_count > 4 && out_.size() - line_start_ > 70;
    if (!table && std::cmp_less_equal(out_.size() - line_start_, style_.line_width)) return;
    const auto new_line = [&](int level) {
      out_ += '\n';
      indent(level);
    };
    if (info.operation && !info.operation->symbol.empty() && info.operand_count == 2 &&
        info.operation->precedence != Precedence::Power) {
      out_.resize(start);
      out_ += '(';
      chain(node, info.operation->precedence, depth + 1);
    } else if (info.kind == NodeKind::Construct || info.kind == NodeKind::HelperCall ||
               (info.operation && info.operation->symbol.empty() && info.operand_count > 0 &&
                info.operation->name != "tile_map")) {
      out_.resize(out_.find('(', start) + 1);
      const std::span<const NodeId> operands = program_.operands(node);
      const int per_line = info.type.is(TypeKind::Matrix) && table ? info.type.columns() : 1;
      for (int first = 0; first < std::ssize(operands); first += per_line) {
        new_line(depth + 1);
        if (info.kind == NodeKind::Construct && unpacks_halves(info.type, operands)) out_ += '*';
        list(operands.subspan(first, per_line));
        out_ += ',';
      }
      const std::string keywords =
          info.kind == NodeKind::Construct ? constructor_text(info.type, operands.size(), style_).keywords : "";
      if (!keywords.empty()) new_line(depth + 1);
      out_.append(keywords).append(keywords.empty() ? "" : ",");
    } else {
      return;
    }
    new_line(depth);
    out_ += ')';
  }

  // One operand a line, each after its operator.
  void chain(NodeId node, Precedence precedence, int depth, bool first = true) {
    const bool splits = precedence_of(node) == precedence && (precedence != Precedence::Comparison || first);
    if (splits) chain(program_.operands(node)[0], precedence, depth, false);
    out_ += '\n';
    indent(depth);
    if (splits) out_.append(program_.nodes[node].operation->symbol).append(" ");
    const NodeId last = splits ? program_.operands(node)[1] : node;
    operand(last, precedence_of(last) <= precedence);
  }

  Precedence precedence_of(NodeId node) const {
    const Node& info = program_.nodes[node];
    if (info.kind == NodeKind::Choice) return Precedence::Choice;
    const bool plain = info.type == Scalar::Float32 || info.type == Scalar::Int32;
    if (info.kind == NodeKind::Literal && info.number < 0 && plain) return Precedence::Sign;
    return info.kind == NodeKind::Operation ? info.operation->precedence : Precedence::Atom;
  }

  // Where a tuple needs no parentheses.
  void bare(NodeId node) {
    if (program_.nodes[node].kind == NodeKind::Tuple) return list(program_.operands(node));
    expression(node);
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

  bool unpacks_halves(const Type& type, std::span<const NodeId> operands) const {
    return style_.suffixed_types && type == Type::vector(6, Scalar::Float32) && operands.size() == 2 &&
           std::ranges::all_of(operands, [&](NodeId half) { return precedence_of(half) == Precedence::Atom; });
  }

  void construct(const Type& type, std::span<const NodeId> operands) {
    if (unpacks_halves(type, operands)) return pattern("wp.spatial_vectorf(*{}, *{})", operands);
    const ConstructorText text = constructor_text(type, operands.size(), style_);
    if (style_.prefixed_python && (text.name == "float" || text.name == "int")) out_ += "wp.";
    out_.append(text.name).append("(");
    if (operands.size() == 1 && program_.nodes[operands[0]].kind == NodeKind::Literal && !type.is_composite()) {
      const Node& number = program_.nodes[operands[0]];
      out_ += bare_literal(number.number, number.type.scalar());
    } else {
      list(operands);
    }
    out_.append(operands.empty() || text.keywords.empty() ? "" : ", ").append(text.keywords).append(")");
  }

  void expression(NodeId node) {
    const Node& info = program_.nodes[node];
    const std::span<const NodeId> operands = program_.operands(node);
    switch (info.kind) {
      case NodeKind::Literal: out_ += typed_literal(info.number, info.type.scalar()); break;
      case NodeKind::Variable: variable(info.variable); break;
      case NodeKind::Load: element(info.variable, operands); break;
      case NodeKind::View: operands.empty() ? variable(info.variable) : element(info.variable, operands); break;
      case NodeKind::Field:
        operand(operands[0], precedence_of(operands[0]) != Precedence::Atom);
        out_.append(".").append(info.pattern);
        break;
      case NodeKind::Slice: pattern(operands.empty() ? ":" : "{}:{}", operands); break;
      case NodeKind::Keyword:
        out_.append(info.pattern.empty() ? names_.variables[static_cast<int>(info.number)] : info.pattern).append("=");
        expression(operands[0]);
        break;
      case NodeKind::Text: out_ += info.pattern; break;
      case NodeKind::AtomicCall: atomic(info.pattern, operands[0], operands.subspan(1)); break;
      case NodeKind::Shape:
        if (style_.python_length && info.number == 0) {
          out_ += "len(";
          variable(info.variable);
          out_ += ')';
          break;
        }
        variable(info.variable);
        out_.append(".shape[").append(bare_literal(info.number, Scalar::Int32)).append("]");
        break;
      case NodeKind::Component: component(operands); break;
      case NodeKind::Operation: operation(info, operands); break;
      case NodeKind::Construct: construct(info.type, operands); break;
      case NodeKind::Choice:
        operand(operands[1], precedence_of(operands[1]) == Precedence::Choice);
        out_ += " if ";
        operand(operands[0], precedence_of(operands[0]) == Precedence::Choice);
        out_ += " else ";
        expression(operands[2]);
        break;
      case NodeKind::HelperCall: call(names_.functions[static_cast<int>(info.number)], operands); break;
      case NodeKind::TypeName: out_ += type_text(info.type, style_); break;
      case NodeKind::Tuple:
        out_ += '(';
        list(operands);
        out_ += operands.size() == 1 ? ",)" : ")";
        break;
      case NodeKind::ThreadId: out_ += "wp.tid()"; break;
    }
  }

  void pattern(std::string_view text, std::span<const NodeId> operands) {
    for (const NodeId part : operands) {
      const std::size_t hole = text.find("{}");
      out_ += text.substr(0, hole);
      text.remove_prefix(hole + 2);
      expression(part);
    }
    out_ += text;
  }

  void subscript(std::span<const NodeId> indices, bool chained) {
    for (const NodeId& index : indices) {
      out_ += &index == indices.data() ? "[" : chained ? "][" : ", ";
      expression(index);
    }
    out_ += ']';
  }

  void element(VariableId array, std::span<const NodeId> indices) {
    const int group = program_.variables[array].group;
    const bool field = group != kNone && program_.groups[group].per_item;
    if (field) out_ += names_.groups[group];
    if (!field) variable(array);
    subscript(indices, style_.chained_indices && !program_.variables[array].written);
    if (field) out_.append(".").append(names_.variables[array]);
  }

  void component(std::span<const NodeId> operands) {
    operand(operands[0], precedence_of(operands[0]) != Precedence::Atom);
    const Type& whole = program_.nodes[operands[0]].type;
    const Node& index = program_.nodes[operands[1]];
    if (style_.named_components && (whole.is(TypeKind::Vector) || whole.is(TypeKind::Quaternion)) &&
        whole.rows() <= 4 && index.kind == NodeKind::Literal) {
      out_.append(".").append(1, "xyzw"[static_cast<int>(index.number)]);
      return;
    }
    subscript(operands.subspan(1), false);
  }

  void operation(const Node& info, std::span<const NodeId> operands) {
    const Operation& operation = *info.operation;
    if (operation.name == "identity") {
      out_.append(style_.bare_builtins ? "wp.identity(" : "wp.identity(n=").append(std::to_string(info.type.rows()));
      out_.append(style_.bare_builtins ? ", " : ", dtype=").append(type_text(info.type.scalar(), style_)).append(")");
    } else if (operation.name.ends_with("_identity") && style_.sized_scalars) {
      out_.append("wp.").append(operation.name).append("(dtype=wp.float32)");
    } else if (operation.name == "tile_map") {
      const Node& each = program_.nodes[operands[0]];
      out_ += "wp.tile_map(";
      out_ +=
          each.operation ? "wp." + std::string(each.operation->name) : names_.functions[static_cast<int>(each.number)];
      out_ += ", ";
      list(program_.operands(operands[0]));
      out_ += ')';
    } else if (operation.symbol.empty()) {
      const std::string_view name = operation.name;
      const bool pythons = style_.bare_builtins && (name == "min" || name == "max" || name == "abs") &&
                           program_.nodes[operands.back()].kind != NodeKind::Keyword;
      if (!pythons && (style_.prefixed_python || (name != "len" && name != "print"))) out_ += "wp.";
      call(name, operands);
    } else if (operands.size() == 1) {
      out_ += operation.name == "neg" ? "-" : operation.name == "pos" ? "+" : operation.name == "not" ? "not " : "~";
      operand(operands[0], precedence_of(operands[0]) < operation.precedence);
    } else {
      // A power groups to the right, and comparisons would form a chain.
      const bool power = operation.precedence == Precedence::Power;
      const bool strict = power || operation.precedence == Precedence::Comparison;
      const Precedence left = precedence_of(operands[0]);
      const Precedence right = precedence_of(operands[1]);
      operand(operands[0], left < operation.precedence || (strict && left == operation.precedence) ||
                               is_unclear(operation.precedence, left));
      out_.append(" ").append(operation.symbol).append(" ");
      operand(operands[1],
              right <= (power ? Precedence::Product : operation.precedence) || is_unclear(operation.precedence, right));
    }
  }

  const Program& program_;
  const Names& names_;
  const Policy& policy_;
  const Style& style_;
  std::string out_;
  std::size_t line_start_ = 0;
  std::vector<std::size_t> printed_;  // Helpers.
  bool in_helper_ = false;
};

}  // namespace

std::string print_program(const Program& program, const Names& names, std::span<const VariableId> parameters,
                          const Policy& policy) {
  return Printer(program, names, policy).run(parameters);
}

}  // namespace kgen::gen
