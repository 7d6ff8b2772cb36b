#include "tensor/draw/sketch.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <numeric>

#include "support/utf8.h"
#include "support/words.h"
#include "tensor/fuse/variables.h"
#include "tensor/programs/grammar.h"
#include "tensor/read/read.h"

namespace kgen::tensor {
namespace {

struct Meaning;
using Scope = std::map<std::string, std::shared_ptr<Meaning>, std::less<>>;

// What `$name` stands for. A parameter is declared when it is first used, in the scope that introduced it.
struct Meaning {
  std::string text;
  std::string declaration;
  Scope scope;
  std::string current;
};

// At the separators that are in no braces.
std::vector<std::string_view> parts_of(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t at = 0; at <= text.size(); ++at) {
    if (at == text.size() || (text[at] == separator && depth == 0)) {
      parts.push_back(text.substr(start, at - start));
      start = at + 1;
    } else {
      depth += (text[at] == '{' ? 1 : 0) - (text[at] == '}' ? 1 : 0);
    }
  }
  return parts;
}

class Sketcher {
 public:
  Sketcher(Type real_type, double fullness, RandomStream& random)
      : real_type_(real_type), fullness_(fullness), random_(random) {}

  Sketch finish(std::string_view rule) {
    expand(rule, {});
    sketch_.outputs.insert(sketch_.outputs.begin(), current_);
    sketch_.program = std::move(context_.program);
    return std::move(sketch_);
  }

 private:
  std::size_t choose(std::span<const double> weights) {
    const std::size_t choice = random_.weighted(weights);
    sketch_.bits += std::log2(std::reduce(weights.begin(), weights.end()) / weights[choice]);
    return choice;
  }

  std::string with_choices_made(std::string_view text) {
    const std::size_t open = text.find('{');
    if (open == words::npos) return std::string(text);
    std::size_t close = open;
    for (int depth = 1; depth > 0;) depth += text[++close] == '{' ? 1 : text[close] == '}' ? -1 : 0;
    const std::size_t first = open + (text[open + 1] == '~' ? 2 : 1);
    const std::vector<std::string_view> options = parts_of(text.substr(first, close - first), '|');
    const std::string_view chosen = random_.pick(options);
    if (first == open + 1) sketch_.bits += std::log2(std::ssize(options) * 1.0 / std::ranges::count(options, chosen));
    std::string result = std::string(text.substr(0, open)) + with_choices_made(chosen);
    return result + with_choices_made(text.substr(close + 1));
  }

  void declare_parameter(Meaning& meaning) {
    std::string type = with_names(std::exchange(meaning.declaration, ""), meaning.scope, meaning.current);
    meaning.scope.clear();
    const Type beside = meaning.current.empty() ? real_type_ : context_.node(value_of(meaning.current)).type;
    if (type.starts_with("float[")) type.replace(0, 5, name_of(is_float(beside) ? beside : Type::Float32));
    meaning.text = claim_name(meaning.text, names_);
    declare(context_, meaning.text + ": " + type);
  }

  std::string with_names(std::string_view text, const Scope& scope, const std::string& current) {
    std::string result;
    for (std::size_t at = 0; at < text.size(); ++at) {
      if (text[at] != '$') {
        if (text[at] != '`') result += text[at];
        continue;
      }
      const std::string_view name = words::word_at(text, at + 1);
      at += name.size();
      const auto found = scope.find(name);
      if (!name.empty() && found == scope.end()) throw InternalError(fmt::format("`{}` has an unknown name", text));
      if (!name.empty() && !found->second->declaration.empty()) declare_parameter(*found->second);
      result += name.empty() ? current : with_names(found->second->text, scope, current);
    }
    return result;
  }

  Value value_of(const std::string& expression) {
    return evaluate(context_, (*syntax::parse(expression).statements[0])[0]);
  }

  void introduce_parameter(std::string_view name, std::string declaration, Scope& scope) {
    for (std::size_t at = 0; (at = declaration.find('+', at + 1)) != words::npos;) {
      const std::string size(words::word_at(declaration, at + 1));
      if (size.empty()) continue;
      scope[size] = std::make_shared<Meaning>(Meaning{claim_name(size, names_)});
      declaration[at] = '$';
    }
    scope[std::string(name)] =
        std::make_shared<Meaning>(Meaning{std::string(name), std::move(declaration), scope, current_});
  }

  void describe(std::string_view caption, const Scope& scope) {
    const std::string text = with_names(with_choices_made(caption), scope, current_);
    const std::size_t colon = text.find(": ");
    if (colon == words::npos) return;
    if (colon > 0) sketch_.words.push_back(text.substr(0, colon));
    sketch_.phrases.push_back(text.substr(colon + 2));
  }

  void assign(std::string_view targets, const std::string& value, bool is_current, Scope& scope) {
    const bool is_alias = words::word_at(value, 0) == value;
    std::vector<std::string> names;
    for (std::string_view target : parts_of(targets, ',')) {
      target = python_strip(target);
      const std::string wanted(target.substr(1));
      names.push_back(target == "_" ? "_" : is_alias ? value : claim_name(wanted, names_));
      scope[wanted] = std::make_shared<Meaning>(Meaning{names.back()});
    }
    if (is_current || targets == "$") current_ = names[0];
    scope.erase("");
    if (is_alias) return;
    sketch_.statements.push_back(fmt::format("{} = {}", fmt::join(names, ", "), value));
    execute(context_, syntax::parse(sketch_.statements.back()).statements);
  }

  void expand_perhaps(std::string_view call, const Scope& scope) {
    const std::size_t mark = call.find('?');
    if (mark != words::npos) {
      const double percent = std::stoi(std::string(call.substr(mark + 1)));
      if (choose(std::array{100 - percent, percent * fullness_}) == 0) return;
    }
    expand(call.substr(0, mark), scope);
  }

  void define_texts(std::string_view names, std::string_view texts, Scope& scope) {
    const std::vector<std::string_view> values = parts_of(texts, ';');
    std::size_t next = 0;
    for (const std::string_view name : parts_of(names, ','))
      scope[std::string(python_strip(name).substr(1))] =
          std::make_shared<Meaning>(Meaning{std::string(python_strip(values.at(next++)))});
  }

  // The caption waits for the first step, by when the texts that it may use are chosen.
  void follow(const std::string& line, std::string_view& caption, Scope& scope) {
    const std::size_t split = line.find_first_of(":=~");
    const std::string_view left = python_strip(std::string_view(line).substr(0, split));
    const std::string_view sign = line[0] == '$' ? std::string_view(line).substr(split, 2) : "";
    const std::string right =
        line[0] == '$' ? std::string(python_strip(line.substr(std::min(split + 2, line.size())))) : "";
    if (sign == ": ") return introduce_parameter(left.substr(1), right, scope);
    if (sign == "~=")
      return define_texts(left, std::to_string(value_of(with_names(right, scope, current_)).integer()), scope);
    if (sign.starts_with('~')) return define_texts(left, right, scope);
    if (line[0] == '>') return expand_perhaps(line.substr(2), scope);
    if (line[0] == '"') return describe(line.substr(2), scope);
    if (line.starts_with("also ")) return sketch_.outputs.push_back(with_names(line.substr(5), scope, current_));
    const std::size_t statements = sketch_.statements.size();
    assign(left, with_names(right, scope, current_), sign == ":=", scope);
    if (sketch_.statements.size() > statements) describe(std::exchange(caption, ""), scope);
  }

  void expand(std::string_view rule, Scope scope) {
    const std::vector<Alternative>& alternatives = alternatives_of(rule);
    std::vector<double> weights;
    for (const Alternative& alternative : alternatives) {
      const bool applies =
          alternative.condition.empty() || is_true(value_of(with_names(alternative.condition, scope, current_)));
      weights.push_back(applies ? alternative.weight : 0);
    }
    if (std::ranges::max(weights) == 0) return;
    const Alternative& chosen = alternatives[choose(weights)];
    std::string_view caption = chosen.caption;
    for (const std::string_view line : chosen.lines) follow(with_choices_made(line), caption, scope);
  }

  Type real_type_;
  double fullness_;
  RandomStream& random_;
  Context context_;
  Sketch sketch_;
  Names names_;
  std::string current_;
};

}  // namespace

Sketch draw_sketch(std::string_view rule, Type real_type, double fullness, RandomStream& random) {
  return Sketcher(real_type, fullness, random).finish(rule);
}

}  // namespace kgen::tensor
