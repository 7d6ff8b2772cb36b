#include "extractor/lower/sure_fault.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "extractor/lower/handlers.h"
#include "extractor/lower/library.h"

namespace kgen::lower {
namespace {

bool is_kernel(const Node& statement) { return statement.is(Kind::Function) && has_decorator(statement, "kernel"); }

class SecondLook {
 public:
  SecondLook(std::string_view script, std::string_view kernel_name, const Dialect& dialect)
      : tree_(syntax::parse(script)) {
    program_.dialect = module_.dialect = &dialect;
    const bool has_several = std::ranges::count_if(tree_.statements, [](const Node* it) { return is_kernel(*it); }) > 1;
    for (const Node* statement : tree_.statements) {
      if (is_kernel(*statement) && (!has_several || statement->text == kernel_name)) kernel_ = statement;
    }
  }

  std::optional<Refusal> find_fault() {
    try {
      read_program_leniently(tree_, program_,
                             [&](const Node& statement, const auto& read) { attempt(statement, read); });
      if (program_.kernel == nullptr) return std::nullopt;
      ModuleContext context{program_, module_, 1};
      lower_function(context, *program_.kernel);
    } catch (const Refusal& refusal) {
      return sure_cause_of(refusal);
    }
    return std::nullopt;
  }

 private:
  Globals& globals() { return program_.home.globals; }

  void attempt(const Node& statement, const std::function<void()>& read) {
    if (is_kernel(statement) && &statement != kernel_) return pass_over(statement);
    try {
      syntax::walk(statement, [](const Node& node) {
        if (node.is(Kind::Unsupported) && node.text == "this number") refuse_evaluation(node);
      });
      check_annotations(statement);
      read();
    } catch (const Refusal& refusal) {
      if (&statement == kernel_) throw;
      const bool is_faulty = !statement.decorators.empty() && !globals().contains(statement.text);
      const std::optional<Refusal> fault = is_faulty ? sure_cause_of(refusal) : std::nullopt;
      pass_over(statement);
      if (fault) unknown_[statement.text] = fault;
    }
  }

  void pass_over(const Node& statement) {
    if (statement.is(Kind::Import) || statement.is(Kind::ImportFrom)) return pass_over_import(statement);
    if (statement.is(Kind::Function) && (statement.decorators.empty() || is_kernel(statement)))
      return bind_python_object(statement.text);
    if (statement.is(Kind::Assign) && statement.children.size() == 2 && statement[0].is(Kind::Name) &&
        is_python_object(statement[1]))
      return bind_python_object(statement[0].text);
    forget_names_bound_by(statement);
  }

  void pass_over_import(const Node& statement) {
    for (const Node* alias : statement.children) {
      const bool takes_member = statement.is(Kind::ImportFrom);
      const std::string_view name =
          alias->children.empty() ? alias->text.substr(0, alias->text.find('.')) : (*alias)[0].text;
      const std::string path = takes_member ? fmt::format("{}.{}", statement.text, alias->text)
                                            : std::string(alias->children.empty() ? name : alias->text);
      if (auto member =
              takes_member ? library_attribute(statement.text, alias->text, *program_.dialect) : std::nullopt) {
        globals()[name] = std::move(*member);
      } else if (name != "*" && (is_plain_python(path) || is_known_module(path))) {
        globals()[name] = LibraryName{path};
      } else {
        forget(name);
      }
    }
  }

  // Which a kernel can neither call nor read.
  void bind_python_object(std::string_view name) { globals()[name] = LibraryName{"python"}; }

  bool is_python_object(const Node& value) {
    if (value.is(Kind::Unsupported)) return value.source.starts_with("lambda");
    if (!value.is(Kind::Call)) return false;
    const std::string maker = library_path(globals(), value[0]);
    const std::string_view name = value[0].text;
    const bool takes_data = value.children.size() > 1 && !value[1].is(Kind::Keyword);
    return (maker.starts_with("numpy.") || maker.starts_with("warp.")) &&
           ((name == "array" && takes_data) || name == "zeros" || name == "ones" || name == "full" || name == "arange");
  }

  void forget(std::string_view name) {
    globals().erase(name);
    unknown_[name].reset();
  }

  void forget_names_bound_by(const Node& statement) {
    if (statement.is(Kind::Function) || statement.is(Kind::Class)) return forget(statement.text);
    if (statement.is(Kind::Import) || statement.is(Kind::ImportFrom)) {
      for (const Node* alias : statement.children)
        forget(alias->children.empty() ? alias->text.substr(0, alias->text.find('.')) : (*alias)[0].text);
    }
    for (const Node* target : statement.is(Kind::Other) ? statement.children : syntax::targets_of(statement))
      syntax::for_each_bound_name(*target, [&](const Node& name) { forget(name.text); });
    for (const syntax::Nodes block : {statement.body, statement.orelse}) {
      for (const Node* inner : block) forget_names_bound_by(*inner);
    }
  }

  void check_annotations(const Node& definition) {
    const auto check = [&](const Node* annotation) {
      if (annotation == nullptr) return;
      if (is_no_warp_type(*annotation) || (annotation->is_name("tuple") && !globals().contains("tuple")))
        refuse(reason::kTypeError, *annotation, "`{:.60}` is not a Warp type", annotation->source);
    };
    if (has_decorator(definition, "struct")) {
      for (const Node* field : definition.body) check(field->annotation);
    } else if (is_kernel(definition) || has_decorator(definition, "func")) {
      for (const Node* parameter : definition.children) check(parameter->annotation);
      if (definition.annotation != nullptr && !definition.annotation->is(Kind::Singleton)) check(definition.annotation);
    }
  }

  bool is_no_warp_type(const Node& node) {
    if (node.is(Kind::Subscript) || node.is(Kind::Call)) {
      if (library_path(globals(), node[0]).starts_with("warp.array")) return has_no_warp_dtype(node);
      return node.is(Kind::Subscript) && (node[1].is(Kind::Slice) || is_no_warp_type(node[0]));
    }
    const std::string path = library_path(globals(), node);
    if (path.starts_with("typing."))
      return path == "typing.List" || path == "typing.Sequence" || path == "typing.Optional";
    if (!path.empty()) return is_plain_python(path) || path.starts_with("warp.array");
    return node.is(Kind::Singleton) ||
           ((node.is_name("list") || node.is_name("dict")) && !globals().contains(node.text));
  }

  // In wp.array(float) the type is taken for the array's data.
  bool has_no_warp_dtype(const Node& array) {
    const auto is_wrong = [&](const Node& dtype) { return dtype.is(Kind::String) || is_no_warp_type(dtype); };
    if (array.is(Kind::Subscript)) return is_wrong(array[1]);
    return std::ranges::any_of(array.children.subspan(1), [&](const Node* argument) {
      if (argument->is(Kind::Keyword)) return argument->text == "dtype" && is_wrong((*argument)[0]);
      return argument == array.children[1] && (argument->is_name("float") || argument->is_name("int") ||
                                               library_path(globals(), *argument).starts_with("warp."));
    });
  }

  // The refusal itself, or the fault of a definition that its line names.
  std::optional<Refusal> sure_cause_of(const Refusal& refusal) const {
    const int line = refusal.location().line;
    // An overload or an option that was passed over could mend these two.
    const bool may_be_mended = refusal.reason() == reason::kNoOverload || refusal.reason() == reason::kConstantMutated;
    if (!refusal.warp_rejects() || may_be_mended || unknown_.contains("*") || line < 1 ||
        line > std::ssize(tree_.lines))
      return std::nullopt;
    const std::string_view text = tree_.lines[line - 1];
    constexpr std::string_view kBetweenNames = " \t()[]{}<>,.:;=+-*/%&|^~@!#'\"";
    for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
      end = std::min(text.find_first_of(kBetweenNames, start), text.size());
      if (const auto found = unknown_.find(text.substr(start, end - start)); found != unknown_.end())
        return found->second;
    }
    return refusal;
  }

  syntax::Tree tree_;
  const Node* kernel_ = nullptr;
  Program program_;
  ir::Module module_;
  // The names whose meaning was passed over, each with the fault of its definition if that is sure.
  std::map<std::string_view, std::optional<Refusal>> unknown_;
};

}  // namespace

std::optional<Refusal> find_sure_fault(std::string_view script, std::string_view kernel_name, const Dialect& dialect) {
  return SecondLook(script, kernel_name, dialect).find_fault();
}

}  // namespace kgen::lower
