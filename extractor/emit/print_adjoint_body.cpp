// The body of an adjoint: a replay of the forward code without its writes and loops, then each block backwards.
// A loop is replayed in the reverse sweep, one round at a time.

#include <algorithm>
#include <ranges>

#include "extractor/emit/adjoints.h"
#include "extractor/emit/printers.h"
#include "language/native_types.h"
#include "support/utf8.h"

namespace kgen::emit {
namespace {

using Variables = std::vector<const ir::Variable*>;

bool holds_derivatives(const Type& type) {
  return type.is(TypeKind::Struct) || (type.is_numeric() && is_float(type.scalar()));
}

bool has_replay(const ir::Function* helper) {
  return helper != nullptr && (helper->custom_replay != nullptr || (helper->snippets && helper->snippets->replay));
}

// The steps from an array's root variable to the array, if Warp can take the same steps through the root's adjoint.
std::optional<std::vector<const ir::Place*>> adjoint_path(const ir::Place* origin) {
  std::vector<const ir::Place*> path;
  for (; origin != nullptr; origin = origin->parent) path.insert(path.begin(), origin);
  if (path.empty()) return std::nullopt;
  const Type* type = &path[0]->operands[0]->type;
  for (const ir::Place* step : std::span(path).subspan(1)) {
    if (step->kind == ir::Place::Kind::Field) {
      type = find_field(*type, step->field);
      continue;
    }
    if (type->array_kind() == ArrayKind::Indexed) return std::nullopt;
    if (step->kind == ir::Place::Kind::Element) type = &type->element();
  }
  return path;
}

class AdjointPrinter {
 public:
  AdjointPrinter(Text& text, const ir::Function& function, const Dialect& dialect, const BodyStyle& style)
      : text_(text), function_(function), dialect_(dialect), rules_(dialect.codegen), style_(style) {}

  void print() {
    print_variables(text_, function_, rules_, style_, Pass::Backward);
    heading("dual vars");
    for (const ir::Variable& variable : function_.locals) declare_adjoint(variable);
    heading("forward");
    replay(function_.body);
    heading("reverse");
    reverse(function_.body);
    line() << (style_.return_continues ? "continue;\n" : "return;\n");
  }

 private:
  Text& line() { return text_.spaces(style_.margin + indent_); }
  Text& unindented_line() { return text_.spaces(style_.margin); }
  void heading(std::string_view title) { (line() << "//---------\n").spaces(style_.margin) << "// " << title << "\n"; }

  template <typename Print>
  void indented(const Print& print) {
    indent_ += 4;
    print();
    indent_ -= 4;
  }

  // A shared tile keeps its derivatives beside its values.
  void declare_adjoint(const ir::Variable& variable) {
    line().type_of(variable);
    if (!variable.type.is(TypeKind::Tile)) {
      text_ << " " << Adjoint{variable} << " = {};\n";
    } else if (variable.type.tile().shared) {
      text_ << "& " << Adjoint{variable} << " = " << variable << ";\n";
    } else {
      text_ << " " << Adjoint{variable} << "{};\n";
    }
  }

  void repeat(const ir::Statement& statement) { print_statement(text_, statement, rules_, style_, indent_); }
  void comment_out(const ir::Statement& statement) {
    line() << "// ";
    print_statement(text_, statement, rules_, {.margin = 0}, 0);
  }

  void replay(std::span<const ir::Statement> block) {
    for (const ir::Statement& statement : block)
      std::visit([&](const auto& item) { replay(item, statement); }, statement.get());
  }

  template <typename Plain>
  void replay(const Plain&, const ir::Statement& statement) {
    repeat(statement);
  }

  bool calls_replay(const ir::Call& call) const {
    const ir::Function* helper = call.callee.helper;
    if (!has_replay(helper) || rules_.replays_every_call) return has_replay(helper);
    return call.operation.empty() &&
           (call.results.empty() || (call.results.size() == 1 && helper->custom_replay != nullptr));
  }

  void replay(const ir::Call& call, const ir::Statement& statement) {
    if (!facts_of(call, dialect_).replayed) return comment_out(statement);
    if (!calls_replay(call)) return repeat(statement);
    ir::Call renamed = call;
    const std::string name = "replay_" + call.callee.helper->name;
    if (call.operation.empty()) {
      renamed.callee.name = name;
    } else {
      renamed.operation = name;
    }
    repeat(renamed);
  }

  void replay(const ir::PartWrite&, const ir::Statement& statement) {
    rules_.element_accessors ? comment_out(statement) : repeat(statement);
  }

  void replay(const ir::If& branch, const ir::Statement&) {
    line() << (branch.negated ? "if (!" : "if (") << *branch.condition << ") {\n";
    indented([&] { replay(branch.body); });
    line() << "}\n";
    if (!branch.otherwise) return;
    rules_.else_keyword ? line() << "else {\n" : line() << "if (!" << *branch.condition << ") {\n";
    indented([&] { replay(*branch.otherwise); });
    line() << "}\n";
  }

  void replay(const ir::For&, const ir::Statement&) {}
  void replay(const ir::While&, const ir::Statement&) {}
  void replay(const ir::CountedFor& loop, const ir::Statement&) {
    line() << *loop.counter << " = " << loop.start << ";\n";
  }
  void replay(const ir::Jump& jump, const ir::Statement&) {
    line() << (jump.is_break ? "goto end_" : "goto start_") << loop_label_ << ";\n";
  }

  void replay(const ir::Return& statement, const ir::Statement&) {
    const Variables& values = statement.values;
    for (int index = 0; values.size() > 1 && index < std::ssize(values); ++index)
      line() << "ret_" << index << " = " << *values[index] << ";\n";
    line() << "goto label" << statement.label << ";\n";
  }

  void reverse(std::span<const ir::Statement> block) {
    for (const ir::Statement& statement : std::views::reverse(block))
      std::visit([&](const auto& item) { reverse(item); }, statement.get());
  }
  void reverse(const ir::Block& block) { reverse(std::span(block)); }

  // Listed one by one, so that a new kind of statement does not compile until it has a rule.
  void reverse(const ir::Compare&) {}
  void reverse(const ir::SetConstant&) {}
  void reverse(const ir::PartAddress&) {}
  void reverse(const ir::Jump&) {}
  void reverse(const ir::Gradient&) {}
  void reverse(const ir::Assert&) {}

  void reverse(const ir::LineMarker& marker) {
    (line() << "// adj: " << marker.text).spaces(80 - indent_ - count_code_points(marker.text))
        << "  <L " << marker.line << ">\n";
  }

  void reverse(const ir::Call& call) {
    const AdjointFacts facts = facts_of(call, dialect_);
    if (!facts.differentiable) return;
    line() << (call.callee.global ? "adj_" : "wp::adj_") << call.callee.name;
    if (facts.keeps_template_arguments) print_template_arguments(text_, call);
    text_ << (call.braced ? "({" : "(");
    const std::string_view operation = call.operation;
    if (!operation.empty()) text_ << (calls_replay(call) ? "replay_" : "") << operation << ", ";
    text_ << call.arguments << (call.braced ? "}, {" : ", ");
    const bool is_custom = operation.empty() && call.callee.helper != nullptr && call.callee.helper->custom_gradient;
    if ((facts.needs_output || call.results.size() > 1) && !is_custom) text_ << call.results << ", ";
    if (!operation.empty()) {
      const std::size_t name = call.callee.helper != nullptr ? 0 : operation.rfind(':') + 1;
      text_ << operation.substr(0, name) << "adj_" << operation.substr(name) << ", ";
    }
    text_.join(call.arguments, ", ", [&](const ir::Variable* argument) {
      text_ << (call.braced ? "&" : "") << Adjoint{argument->stands_for != nullptr ? *argument->stands_for : *argument};
    }) << (call.braced ? "}" : "");
    for (const ir::Variable* result : call.results) text_ << ", " << Adjoint{*result};
    text_ << ");\n";
  }

  void reverse(const ir::Move& move) {
    const ir::Variable& target = *move.target;
    if (target.owner == nullptr) return;
    if (holds_derivatives(target.type)) line() << Adjoint{*move.source} << " += " << Adjoint{target} << ";\n";
    line() << Adjoint{target} << " = {};\n";
  }

  void reverse(const ir::FieldAddress& address) {
    const Type& object = address.object->type;
    if (object.is(TypeKind::Array) && rules_.array_fields_are_constant) return;
    line() << Adjoint{*address.object} << "." << address.field
           << (holds_derivatives(address.result->type) ? " += " : " = ");
    if (object.is(TypeKind::Array) && address.field == "data") text_ << "(" << object.element() << "*)";
    text_ << Adjoint{*address.result} << ";\n";
  }

  // A view or a field has no adjoint of its own that points at memory, so Warp derives one from the root's.
  void print_array_adjoint(const ir::Variable& array) {
    const auto path = rules_.element_accessors ? adjoint_path(array.origin) : std::nullopt;
    const ir::Variable& root = path ? *path->front()->operands[0] : array;
    if (!path || path->size() == 1) {
      text_ << Adjoint{root};
      return;
    }
    text_ << "([&]() -> " << array.type << " { auto slot_adj_0 = " << Adjoint{root} << ";";
    int depth = 0;
    for (const ir::Place* step : std::span(*path).subspan(1)) {
      const std::string from = "slot_adj_" + std::to_string(depth++);
      if (step->kind == ir::Place::Kind::Field) {
        text_ << " auto slot_adj_" << depth << " = (" << from << ")." << step->field << ";";
        continue;
      }
      const bool is_view = step->kind == ir::Place::Kind::View;
      text_ << " if (!" << from << ".data) return {}; auto slot_adj_" << depth
            << (is_view ? " = wp::view(" : " = (*wp::address(") << from << ", " << step->operands
            << (is_view ? ");" : "));");
    }
    text_ << " return slot_adj_" << depth << "; }())";
  }

  void reverse(const ir::PartWrite& write) {
    const ir::Variable& array = *write.part.array;
    line() << "wp::adj_array_";
    write.update == ir::Update::Replace ? text_ << "store" : text_ << "atomic_" << atomic_name(write.update);
    text_ << "_slot(" << (array.is_pointer ? "*(" : "") << array << (array.is_pointer ? "), " : ", ");
    print_array_adjoint(array);
    text_ << ", " << Adjoint{*write.value} << ", ";
    print_accessor(text_, write.part, rules_);
    text_ << ", " << write.part.indices << ");\n";
  }

  void reverse(const ir::If& branch) {
    const ir::Variable& condition = branch.reloaded != nullptr ? *branch.reloaded : *branch.condition;
    const auto side = [&](bool negated, const ir::Block& block) {
      line() << (negated ? "if (!" : "if (") << condition << ") {\n";
      indented([&] { reverse(block); });
      line() << "}\n";
    };
    if (branch.otherwise) side(true, *branch.otherwise);
    side(branch.negated, branch.body);
  }

  void reverse(const ir::Return& statement) {
    const Variables& values = statement.values;
    line() << "label" << statement.label << ":;\n";
    for (long index = std::ssize(values) - 1; index >= 0; --index) {
      line() << Adjoint{*values[index]} << " += adj_ret";
      (values.size() > 1 ? text_ << "_" << index : text_) << ";\n";
    }
  }

  // The variables of loops within the block that the loop around it leaves alone.
  void find_inner_locals(std::span<const ir::Statement> block, std::vector<ir::LoopLocals>& found) const {
    ir::for_each_statement(block, [&](const ir::Statement& statement) {
      if (const auto* loop = std::get_if<ir::While>(&statement.get())) found.push_back(loop->locals);
      if (const auto* loop = std::get_if<ir::For>(&statement.get()); loop != nullptr && !rules_.zeroes_inner_loops)
        found.push_back(loop->locals);
    });
  }

  void reverse_round(std::span<const ir::Statement> body, const ir::LoopLocals& locals, std::string_view label,
                     std::string_view lead) {
    std::vector<ir::LoopLocals> inner;
    find_inner_locals(body, inner);
    for (int number = locals.body; number < locals.end; ++number) {
      if (std::ranges::any_of(inner, [&](const auto& loop) { return number >= loop.first && number < loop.end; }))
        continue;
      const ir::Variable& variable = function_.locals[number];
      const bool is_tile = variable.type.is(TypeKind::Tile);
      if (is_tile && !variable.type.tile().owner) continue;
      unindented_line() << lead << Adjoint{variable} << (is_tile ? ".grad_zero();\n" : " = {};\n");
    }
    const std::string_view outer = std::exchange(loop_label_, label);
    indented([&] {
      replay(body);
      reverse(body);
    });
    loop_label_ = outer;
    unindented_line() << lead << "goto start_" << label << ";\n";
  }

  // Warp indents the lines that only a reversed `for` has with a tab.
  std::string tab_lead() const { return std::string(indent_, ' ') + '\t'; }

  void reverse(const ir::For& loop) {
    const std::string label = "for_" + std::to_string(loop.label);
    line() << *loop.iterator << " = wp::iter_reverse(" << *loop.iterator << ");\n";
    line() << "start_" << label << ":;\n";
    line() << "    if (iter_cmp(" << *loop.iterator << ") == 0) goto end_" << label << ";\n";
    indented([&] { repeat(loop.body.front()); });
    reverse_round(std::span(loop.body).subspan(1), loop.locals, label, tab_lead());
    line() << "end_" << label << ":;\n";
  }

  void reverse(const ir::CountedFor& loop) {
    const std::string label = "for_" + std::to_string(loop.label);
    const ir::Variable& counter = *loop.counter;
    const long last = loop.start + (loop.stop - loop.start + (loop.step > 0 ? -1 : 1)) / loop.step * loop.step;
    line() << counter << " = " << last << ";\n";
    line() << "start_" << label << ":;\n";
    line() << "\tif (" << counter << (loop.step > 0 ? " < " : " > ") << loop.start << ") goto end_" << label << ";\n";
    line() << "\t" << *loop.item << " = " << counter << ";\n";
    line() << "\t" << counter << " -= " << loop.step << ";\n";
    reverse_round(loop.body, loop.locals, label, tab_lead());
    line() << "end_" << label << ":;\n";
  }

  // Its rounds run forwards, as there is nothing to count down.
  void reverse(const ir::While& loop) {
    const std::string label = "while_" + std::to_string(loop.label);
    const auto test_line = [&]() -> Text& { return rules_.indents_while_test ? line() : unindented_line(); };
    test_line() << "start_" << label << ":;\n";
    if (rules_.replays_every_call) {
      replay(loop.test);
    } else {
      for (const ir::Statement& statement : loop.test) repeat(statement);
    }
    test_line() << "if ((" << *loop.condition << ") == false) goto end_" << label << ";\n";
    reverse_round(loop.body, loop.locals, label, "");
    unindented_line() << "end_" << label << ":;\n";
  }

  Text& text_;
  const ir::Function& function_;
  const Dialect& dialect_;
  const CodegenRules& rules_;
  const BodyStyle& style_;
  int indent_ = 0;
  std::string_view loop_label_;
};

}  // namespace

void print_adjoint_body(Text& text, const ir::Function& function, const Dialect& dialect, const BodyStyle& style) {
  if (function.unknown_adjoint) throw Refusal(*function.unknown_adjoint);
  AdjointPrinter(text, function, dialect, style).print();
}

}  // namespace kgen::emit
