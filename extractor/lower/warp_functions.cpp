// The functions that Warp writes in Python, such as wp.norm_l2. They are read from the installed Warp, and lowered like
// any helper.

#include <fmt/core.h>

#include <map>
#include <mutex>

#include "extractor/installed/warp_install.h"
#include "extractor/lower/library.h"
#include "extractor/lower/program.h"
#include "support/file.h"
#include "support/ranges.h"

namespace kgen::lower {
namespace {

constexpr std::string_view kMathFile = "warp/_src/math.py";
constexpr std::string_view kUtilitiesFile = "warp/_src/utils.py";

struct ParsedFile {
  std::string text;
  syntax::Tree tree;
};

const syntax::Tree& parsed(std::string_view path, const Dialect& dialect) {
  static std::mutex mutex;
  static std::map<std::pair<const Dialect*, std::string_view>, ParsedFile> files;
  const std::scoped_lock lock(mutex);
  ParsedFile& file = files[{&dialect, path}];
  if (file.text.empty()) {
    file.text = read_file(fmt::format("{}/..{}", find_warp_headers(dialect), path.substr(path.find('/'))));
    file.tree = syntax::parse(file.text);
  }
  return file.tree;
}

const Node* find_function(const syntax::Tree& tree, std::string_view name) {
  const auto found =
      find_where(tree.statements, [&](const Node* it) { return it->is(Kind::Function) && it->text == name; });
  return found != nullptr ? *found : nullptr;
}

class FileReader {
 public:
  FileReader(Program& program, std::string_view path) : program_(program), home_(program.warp_files[path]) {
    home_ = {&parsed(path, *program.dialect), {.dialect = program.dialect}, path, 0};
    home_.globals["wp"] = LibraryName{"warp"};
    home_.globals["Any"] = TypeObject{Type::opaque("Any")};
  }

  void read() {
    for (const Node* statement : home_.tree->statements) {
      if (statement->is(Kind::Function) && has_decorator(*statement, "func") && is_warp_function(statement->text))
        add(*statement, home_);
      if (statement->is(Kind::Assign) || statement->is(Kind::Expression)) read_made(*statement->children.back());
    }
  }

 private:
  // wp.func(factory(dtype), name=...), where the factory sets a few names, defines the function and returns it.
  void read_made(const Node& call) {
    if (!call.is(Kind::Call) || call[0].source != "wp.func" || call.children.size() != 3 || !call[1].is(Kind::Call) ||
        call[1].children.size() != 2)
      return;
    const Node* factory = find_function(*home_.tree, call[1][0].text);
    if (factory == nullptr || factory->children.size() != 1) return;
    Home& closure = program_.closures.emplace_back(home_);
    const Evaluator evaluator(closure.globals);
    closure.globals[(*factory)[0].text] = evaluator.evaluate(call[1][1]);
    for (const Node* statement : factory->body) {
      if (statement->is(Kind::Assign)) closure.globals[(*statement)[0].text] = evaluator.evaluate((*statement)[1]);
      if (statement->is(Kind::Function)) add(*statement, closure);
    }
  }

  void add(const Node& function, const Home& home) {
    Object& named = home_.globals[function.text];
    if (named.is_none()) named = &program_.overload_sets.emplace_back();
    Overloads& overloads = **named.as<Overloads*>();
    Definition& definition = read_signature(function, home, Evaluator(home.globals), program_);
    definition.key = function.text;
    definition.native_name = fmt::format("{}_{}", function.text, overloads.concrete.size() + overloads.generic.size());
    overloads.add(definition);
  }

  Program& program_;
  Home& home_;
};

}  // namespace

void load_warp_functions(const Dialect& dialect) {
  for (const std::string_view path : {kMathFile, kUtilitiesFile}) parsed(path, dialect);
}

Overloads* helpers_of(const Object& callee, Program& program, const Node& at) {
  if (Overloads* const* overloads = callee.as<Overloads*>()) return *overloads;
  const auto* function = callee.as<WarpFunction>();
  if (function == nullptr) return nullptr;
  const std::string_view path = function->name == "quat_between_vectors" ? kUtilitiesFile : kMathFile;
  try {
    if (!program.warp_files.contains(path)) FileReader(program, path).read();
  } catch (const Error& error) {
    refuse(reason::kWarpLibraryFunction, at, "wp.{} is written in Python, which kgen cannot read: {}", function->name,
           error.what());
  }
  const Globals& defined = program.warp_files[path].globals;
  const auto found = defined.find(function->name);
  if (found == defined.end())
    refuse(reason::kUndefinedName, at, "Warp {} has no `{}`", program.dialect->version, function->name);
  return *found->second.as<Overloads*>();
}

int count_warp_definitions(std::string_view name) {
  if (!is_warp_function(name)) return 0;
  const bool has_each_precision = name.ends_with("_matrix") || name.ends_with("compose");
  return has_each_precision ? 3 : 1;
}

}  // namespace kgen::lower
