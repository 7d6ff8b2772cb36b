#include "extractor/emit/printers.h"
#include "support/utf8.h"

namespace kgen::emit {
namespace {

using syntax::Operator;

class BodyPrinter {
 public:
  BodyPrinter(Text& text, const CodegenRules& rules, const BodyStyle& style, int indent = 0)
      : text_(text), rules_(rules), style_(style), indent_(indent) {}

  void declare_all(const ir::Function& function, Pass pass) {
    heading("primal vars");
    for (const ir::Variable& variable : function.locals) declare(variable, pass);
  }

  void print_one(const ir::Statement& statement) {
    std::visit([&](const auto& item) { print(item); }, statement.get());
  }

  void print_accessor(const ir::ElementPart& part) {
    text_ << "[&](auto& _e) -> auto& { return _e";
    path_of(part) << "; }";
  }

  void print(const ir::Function& function) {
    declare_all(function, Pass::Forward);
    heading("forward");
    print(function.body);
    if (function.may_fall_off_end) line() << "return {};\n";
  }

 private:
  Text& line() { return text_.spaces(style_.margin + indent_); }
  Text& unindented_line() { return text_.spaces(style_.margin); }
  void heading(std::string_view title) { (line() << "//---------\n").spaces(style_.margin) << "// " << title << "\n"; }

  void declare(const ir::Variable& variable, Pass pass) {
    (line() << (variable.constant ? "const " : "")).type_of(variable) << (variable.is_pointer ? "* " : " ") << variable;
    if (variable.constant) text_ << " = " << *variable.constant;
    if (variable.type.is(TypeKind::Tile)) initialize_tile(variable.type, pass);
    if (rules_.local_array_builders && variable.type.is(TypeKind::Array) &&
        variable.type.array_kind() == ArrayKind::Fixed && !variable.is_pointer)
      text_ << "{wp::no_init_t{}}";
    text_ << ";\n";
  }

  void initialize_tile(const Type& type, Pass pass) {
    const TileType& tile = type.tile();
    if (!tile.shared) {
      text_ << " = " << type << "{}";
    } else if (!tile.owner) {
      text_ << " = nullptr";
    } else {
      (text_ << " = wp::tile_alloc_empty<" << tile.element << ",wp::tile_shape_t<").sizes(tile.shape);
      (text_ << ">,wp::tile_stride_t<").sizes(tile.strides) << (pass == Pass::Backward ? ">,true>()" : ">,false>()");
    }
  }

  void print(const ir::Block& block) {
    for (const ir::Statement& statement : block) print_one(statement);
  }

  void print_indented(const ir::Block& block) {
    indent_ += 4;
    print(block);
    indent_ -= 4;
  }

  void print(const ir::LineMarker& marker) {
    (line() << "// " << marker.text).spaces(80 - indent_ - count_code_points(marker.text))
        << "       <L " << marker.line << ">\n";
  }

  void print(const ir::Call& call) {
    line();
    if (call.results.size() == 1) text_ << *call.results[0] << " = ";
    text_ << (call.callee.global ? "" : "wp::") << call.callee.name;
    print_template_arguments(text_, call);
    text_ << (call.braced ? "({" : "(");
    if (!call.operation.empty()) text_ << call.operation << ", ";
    text_ << call.arguments;
    if (call.results.size() > 1) text_ << (call.arguments.empty() ? "" : ", ") << call.results;
    text_ << (call.braced ? "});\n" : ");\n");
  }

  void print(const ir::Compare& compare) {
    line() << *compare.result << " = " << std::string(compare.operators.size(), '(');
    for (std::size_t index = 0; index < compare.operators.size(); ++index) {
      text_ << (index > 0 ? " && (" : "") << *compare.operands[index] << " "
            << syntax::operator_symbol(compare.operators[index]) << " " << *compare.operands[index + 1]
            << (index > 0 ? "))" : ")");
    }
    text_ << ";\n";
  }

  void print(const ir::Move& move) {
    line() << (move.target->is_pointer ? "*" : "") << *move.target << " = ";
    if (move.combine != Operator::None) text_ << *move.target << (move.combine == Operator::And ? " && " : " || ");
    text_ << *move.source << ";\n";
  }

  void print(const ir::Gradient& call) {
    for (const ir::Variable* gradient : call.gradients) line() << *gradient << " = {};\n";
    line() << *call.seed << " = " << call.seed->type << "(1);\n";
    line() << "adj_" << call.helper->name << "(" << call.arguments << ", " << call.gradients << ", " << *call.seed
           << ");\n";
    if (call.tuple == nullptr) return;
    (line() << *call.tuple << " = ").type_of(*call.tuple) << "(" << call.gradients << ");\n";
  }

  void print(const ir::SetConstant& set) { line() << *set.target << " = " << set.value << ";\n"; }

  void print(const ir::Place& place) {
    if (place.kind == ir::Place::Kind::Root) {
      const ir::Variable& root = *place.operands[0];
      root.is_pointer ? text_ << "*(" << root << ")" : text_ << root;
      return;
    }
    const bool is_element = place.kind == ir::Place::Kind::Element;
    text_ << (!place.field.empty() ? "(" : is_element ? "(*wp::address(" : "wp::view(");
    print(*place.parent);
    if (!place.field.empty()) {
      text_ << ")." << place.field;
    } else {
      text_ << ", " << place.operands << (is_element ? "))" : ")");
    }
  }

  void print(const ir::FieldAddress& address) {
    const bool is_data_pointer = address.object->type.is(TypeKind::Array) && address.field == "data";
    line() << *address.result << " = " << (is_data_pointer ? "(wp::uint64*)" : "") << "&(";
    if (address.result->origin != nullptr) {
      print(*address.result->origin);
    } else {
      text_ << *address.object << (address.object->is_pointer ? "->" : ".") << address.field;
    }
    text_ << ");\n";
  }

  Text& array_of(const ir::ElementPart& part) {
    return part.array->is_pointer ? text_ << "*(" << *part.array << ")" : text_ << *part.array;
  }

  Text& path_of(const ir::ElementPart& part) {
    using enum ir::ElementPart::Step::Kind;
    for (const ir::ElementPart::Step& step : part.path) {
      if (step.kind == Field) {
        text_ << "." << step.field;
      } else if (step.kind == Letter) {
        text_ << ".c[" << static_cast<int>(std::string_view("xyzw").find(step.field)) << "]";
      } else if (rules_.element_accessors) {
        text_ << (step.kind == Component ? ".component_ref("
                  : step.kind == Row     ? ".row_ref("
                                         : ".element_ref(")
              << step.indices << ")";
      } else {
        text_ << (step.kind == Entry ? ".data[" : "[");
        text_.list(step.indices, "][") << "]";
      }
    }
    return text_;
  }

  Text& spell(const ir::ElementPart& part) {
    text_ << "wp::index(";
    array_of(part) << ", " << part.indices << ")";
    return path_of(part);
  }

  void print(const ir::PartAddress& address) {
    line() << *address.result << " = &(";
    spell(address.part) << ");\n";
  }

  void print(const ir::PartWrite& write) {
    line();
    if (write.update == ir::Update::Replace) {
      if (rules_.element_accessors) {
        text_ << "wp::store(&(";
        spell(write.part) << "), " << *write.value << ");\n";
      } else {
        spell(write.part) << " = " << *write.value << ";\n";
      }
      return;
    }
    text_ << "wp::array_atomic_" << atomic_name(write.update) << "_slot(";
    array_of(write.part) << ", " << *write.value << ", ";
    print_accessor(write.part);
    text_ << ", " << write.part.indices << ");\n";
  }

  void print(const ir::If& branch) {
    line() << (branch.negated ? "if (!" : "if (") << *branch.condition << ") {\n";
    print_indented(branch.body);
    line() << "}\n";
    if (!branch.otherwise) return;
    rules_.else_keyword ? line() << "else {\n" : line() << "if (!" << *branch.condition << ") {\n";
    print_indented(*branch.otherwise);
    line() << "}\n";
  }

  void print(const ir::For& loop) {
    const std::string label = "for_" + std::to_string(loop.label);
    line() << "start_" << label << ":;\n";
    line() << "    if (iter_cmp(" << *loop.iterator << ") == 0) goto end_" << label << ";\n";
    print_loop_body(loop.body, label);
    line() << "    goto start_" << label << ";\n";
    line() << "end_" << label << ":;\n";
  }

  void print(const ir::CountedFor& loop) {
    const std::string label = "for_" + std::to_string(loop.label);
    const ir::Variable& counter = *loop.counter;
    line() << counter << " = " << loop.start << ";\n";
    line() << "start_" << label << ":;\n";
    line() << "    if (" << counter << (loop.step > 0 ? " >= " : " <= ") << loop.stop << ") goto end_" << label
           << ";\n";
    line() << "    " << *loop.item << " = " << counter << ";\n";
    line() << "    " << counter << " += " << loop.step << ";\n";
    print_loop_body(loop.body, label);
    line() << "    goto start_" << label << ";\n";
    line() << "end_" << label << ":;\n";
  }

  // Warp does not indent the last jump and label of a `while`, however deep it stands.
  void print(const ir::While& loop) {
    const std::string label = "while_" + std::to_string(loop.label);
    const auto test_line = [&]() -> Text& { return rules_.indents_while_test ? line() : unindented_line(); };
    test_line() << "start_" << label << ":;\n";
    print(loop.test);
    test_line() << "if ((" << *loop.condition << ") == false) goto end_" << label << ";\n";
    print_loop_body(loop.body, label);
    unindented_line() << "goto start_" << label << ";\n";
    unindented_line() << "end_" << label << ":;\n";
  }

  void print_loop_body(const ir::Block& body, std::string_view label) {
    const std::string_view outer = std::exchange(loop_label_, label);
    print_indented(body);
    loop_label_ = outer;
  }

  void print(const ir::Jump& jump) { line() << (jump.is_break ? "goto end_" : "goto start_") << loop_label_ << ";\n"; }

  void print(const ir::Return& statement) {
    if (statement.values.size() == 1) {
      line() << "return " << *statement.values[0] << ";\n";
      return;
    }
    int index = 0;
    for (const ir::Variable* value : statement.values) line() << "ret_" << index++ << " = " << *value << ";\n";
    line() << (style_.return_continues ? "continue;\n" : "return;\n");
  }

  void print(const ir::Assert& assertion) {
    line() << "assert(((void)\"";
    for (const char& c : assertion.source) text_ << (c == '"' ? "\\\"" : std::string_view(&c, 1));
    text_ << "\"," << *assertion.condition << "));\n";
  }

  Text& text_;
  const CodegenRules& rules_;
  const BodyStyle& style_;
  int indent_;
  std::string_view loop_label_;
};

}  // namespace

void print_body(Text& text, const ir::Function& function, const CodegenRules& rules, const BodyStyle& style) {
  BodyPrinter(text, rules, style).print(function);
}

void print_variables(Text& text, const ir::Function& function, const CodegenRules& rules, const BodyStyle& style,
                     Pass pass) {
  BodyPrinter(text, rules, style).declare_all(function, pass);
}

void print_statement(Text& text, const ir::Statement& statement, const CodegenRules& rules, const BodyStyle& style,
                     int indent) {
  BodyPrinter(text, rules, style, indent).print_one(statement);
}

void print_template_arguments(Text& text, const ir::Call& call) {
  if (call.template_arguments.empty()) return;
  text << "<";
  text.join(call.template_arguments, ", ", [&](const ir::TemplateArgument& argument) {
    std::visit([&](const auto& value) { text << value; }, argument);
  }) << ">";
}

void print_accessor(Text& text, const ir::ElementPart& part, const CodegenRules& rules) {
  BodyPrinter(text, rules, {}).print_accessor(part);
}

std::string_view atomic_name(ir::Update update) {
  switch (update) {
    case ir::Update::Add: return "add";
    case ir::Update::Subtract: return "sub";
    case ir::Update::And: return "and";
    case ir::Update::Or: return "or";
    case ir::Update::Xor: return "xor";
    default: throw InternalError("Warp cannot update a part of an element in this way");
  }
}

}  // namespace kgen::emit
