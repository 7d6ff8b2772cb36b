#include "tensor/read/read.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "support/words.h"

namespace kgen::tensor {
namespace {

// In the order of Domain. The last is followed by the highest index.
constexpr std::array<std::string_view, 5> kPromises = {"", ", positive", ", strictly between 0 and 1", ", -1 or 1",
                                                       ", from 0 to "};

const syntax::Node& expression_in(const syntax::Tree& tree) {
  if (tree.statements.size() != 1 || !tree.statements[0]->is(syntax::Kind::Expression))
    Value::reject(fmt::format("kgen cannot read `{}` in the docstring", tree.source));
  return (*tree.statements[0])[0];
}

Node declared_node(Context& context, const std::string& name, const syntax::Node& type) {
  if (type.is_name("float")) return {.is_number = true};
  if (type.is_name("int")) {
    if (std::ranges::count(context.program.sizes, name) == 0) context.program.sizes.push_back(name);
    return {.primitive = Primitive::Position, .type = Type::Int64, .at = {Index::size(name)}, .is_number = true};
  }
  if (!type.is(syntax::Kind::Subscript) || !find_type(type[0].text))
    Value::reject(fmt::format("`{}` is no type such as float32[rows, cols]", type.source));
  Indices extents;
  for (const Value& item :
       evaluate_all(context, type[1].is(syntax::Kind::Tuple) ? type[1].children : type.children.last(1)))
    std::ranges::copy(item.find<List>() != nullptr ? item.indices() : Indices{item.as<Index>()},
                      std::back_inserter(extents));
  context.target = name;
  return {.type = *find_type(type[0].text), .shape = context.shape_from(extents)};
}

// The docstring's line for a parameter.
std::string_view line_for(const syntax::Tree& module, const syntax::Node& docstring, std::string_view name) {
  for (int number = docstring.location.line; number <= docstring.last_line; ++number) {
    std::string_view line = module.lines[number - 1];
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    if (line.starts_with(std::string(name) + ": ")) return line;
  }
  Value::reject(fmt::format("the docstring does not give the type of `{}`", name));
}

void add_outputs(Context& context, const syntax::Node& returned) {
  const bool is_tuple = returned.is(syntax::Kind::Tuple);
  const List values = is_tuple ? context.returned->as<List>() : List{*context.returned};
  Program& program = context.program;
  for (std::size_t place = 0; place < values.size(); ++place) {
    const syntax::Node& expression = is_tuple ? returned[place] : returned;
    const std::string name(expression.is(syntax::Kind::Name) ? expression.text : "out");
    if (std::ranges::count(program.inputs, name, &Port::name) + std::ranges::count(program.outputs, name, &Port::name) >
        0)
      Value::reject(fmt::format("two parameters of `solve` would be named `{}`", name));
    if (context.node(values[place]).is_number) Value::reject("`forward` must return tensors");
    program.outputs.push_back({name, values[place].as<Tensor>().id});
  }
}

}  // namespace

void declare(Context& context, std::string_view line) {
  Port port{std::string(words::word_at(line, 0))};
  std::string_view type = line.substr(port.name.size() + 2);
  context.in_declaration = true;
  std::string_view highest;
  for (std::size_t domain = 1; domain < kPromises.size(); ++domain) {
    const std::size_t at = type.find(kPromises[domain]);
    if (at == std::string_view::npos) continue;
    port.domain = static_cast<Domain>(domain);
    highest = type.substr(at + kPromises[domain].size());
    type = type.substr(0, at);
  }
  Node node = declared_node(context, port.name, expression_in(syntax::parse(type)));
  if (port.domain == Domain::Index)
    port.bound = evaluate(context, expression_in(syntax::parse(highest))).as<Index>() + 1;
  context.in_declaration = false;
  node.name = port.name;
  port.node = context.add(node).id;
  context.variables[port.name] = node.is(Primitive::Position) ? Value(node.at[0]) : Value(Tensor{port.node});
  context.program.inputs.push_back(std::move(port));
}

std::string declaration_of(const Parameter& parameter) {
  std::string type = fmt::format("{}[{}]", parameter.type, fmt::join(parameter.shape, ", "));
  if (parameter.role == Parameter::Role::Number) type = parameter.type == "int32" ? "int" : "float";
  std::string highest = parameter.domain == Domain::Index ? parameter.bound + " - 1" : "";
  if (!highest.empty() && parameter.bound.find_first_not_of("0123456789") == std::string::npos)
    highest = std::to_string(std::stoi(parameter.bound) - 1);
  return fmt::format("{}: {}{}{}", parameter.name, type, kPromises[static_cast<int>(parameter.domain)], highest);
}

const syntax::Node& forward_in(const syntax::Tree& module) {
  for (const syntax::Node* statement : module.statements) {
    if (statement->is(syntax::Kind::Function) && statement->text == "forward" && statement->body.size() >= 2 &&
        statement->body.back()->is(syntax::Kind::Return))
      return *statement;
  }
  throw Refusal(reason::kNoKernel, "it defines no `forward` with a docstring and a `return`");
}

Program read_program(std::string_view torch_source) {
  std::string text(torch_source);
  std::erase(text, '\r');
  const syntax::Tree module = syntax::parse(text);
  const syntax::Node& forward = forward_in(module);
  Context context;
  for (const syntax::Node* parameter : forward.children)
    declare(context, line_for(module, *forward.body[0], parameter->text));
  execute(context, forward.body.subspan(1));
  add_outputs(context, (*forward.body.back())[0]);
  return std::move(context.program);
}

}  // namespace kgen::tensor
