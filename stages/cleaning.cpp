#include "stages/cleaning.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>

#include "support/words.h"

namespace kgen::exporting {
namespace {

using words::npos;
constexpr std::string_view kDigits = "0123456789";
constexpr std::size_t kHashLength = 9;  // An underscore and eight hex digits.

// With its newline.
std::string_view first_line(std::string_view text) {
  return text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = first_line(text);
  text.remove_prefix(line.size());
  return line;
}

std::string_view trim_end(std::string_view text, std::string_view characters) {
  return text.substr(0, text.find_last_not_of(characters) + 1);
}

std::string_view unindented(std::string_view line) {
  return line.substr(std::min(line.find_first_not_of(" \t"), line.size()));
}

// What precedes the marker, if the line is `// PYTHON   <L 7>`. The number is negative above a generic function.
std::optional<std::string_view> quotation_in(std::string_view line) {
  line = trim_end(line, "\r\n");
  if (!line.ends_with('>') || !unindented(line).starts_with("// ")) return std::nullopt;
  line = trim_end(trim_end(line.substr(0, line.size() - 1), kDigits), "-");
  if (!line.ends_with(" <L ")) return std::nullopt;
  return line.substr(0, line.size() - 4);
}

// Rewrites the `assert(((void)"PYTHON",var_3));` at the start of the code, whose PYTHON may span lines.
bool take_assertion(std::string_view& code, std::string& out) {
  constexpr std::string_view kStart = "assert(((void)\"";
  const std::string_view statement = unindented(code);
  if (!statement.starts_with(kStart)) return false;
  std::size_t quote = kStart.size() - 1;
  do {  // Quotes within PYTHON are escaped.
    quote = statement.find('"', quote + 1);
  } while (quote != npos && statement[quote - 1] == '\\');
  if (quote == npos || !statement.substr(quote).starts_with("\",")) return false;
  const std::string_view condition = words::word_at(statement, quote + 2);
  const std::string_view rest = statement.substr(quote + 2 + condition.size());
  if (!rest.starts_with("));")) return false;
  out.append(code.substr(0, code.size() - statement.size())).append("assert(").append(condition);
  code = rest.substr(1);
  return true;
}

bool is_location(std::string_view line) {
  return line.starts_with("// ") && trim_end(trim_end(line, "\r\n"), kDigits).ends_with(".py:");
}

// Removes an adjoint without a body, and the blank lines after it, from the start of the code.
bool take_empty_adjoint(std::string_view& code) {
  std::string_view rest = code;
  if (is_location(first_line(rest))) take_line(rest);
  if (!rest.starts_with("static void adj_") && !rest.starts_with("static CUDA_CALLABLE void adj_")) return false;
  const std::size_t body = rest.find("\n{\n");
  if (body == npos) return false;
  rest.remove_prefix(body + 3);
  if (rest.starts_with("\t// reverse mode disabled")) take_line(rest);
  if (trim_end(take_line(rest), "\n") != "}") return false;
  code = rest.substr(std::min(rest.find_first_not_of('\n'), rest.size()));
  return true;
}

bool starts_with_hash(std::string_view text) {
  return text.size() >= kHashLength && text[0] == '_' &&
         text.substr(1, kHashLength - 1).find_first_not_of("0123456789abcdef") == npos;
}

bool is_in_comment(std::string_view code, std::size_t at) {
  return unindented(code.substr(code.rfind('\n', at) + 1)).starts_with("//");
}

// A mangled symbol spells the length of each name before it.
bool is_mangled(std::string_view before, std::size_t name_length) {
  return before.ends_with(std::to_string(name_length));
}

// Whether a whole struct name can stand between the two: alone, as its adjoint, or inside a mangled symbol.
bool frames_name(std::string_view before, std::size_t name_length, std::string_view after) {
  if (is_mangled(before, name_length)) return true;
  if (before.ends_with("adj_")) before.remove_suffix(4);
  return words::starts_word(before, before.size()) && words::word_at(after, 0).empty();
}

// As the code may spell them: a class within another is Outer__Inner there.
std::set<std::string> class_names(std::string_view code, std::string_view python_source) {
  constexpr std::string_view kKeyword = "class";
  std::set<std::string> names;
  words::for_each_match(python_source, kKeyword, [&](std::size_t at) {
    if (words::word_at(python_source, at) != kKeyword || !words::starts_word(python_source, at)) return;
    const std::string name(words::word_at(unindented(python_source.substr(at + kKeyword.size())), 0));
    if (name.empty()) return;
    std::set<std::string> spellings = {name};
    for (const std::string& outer : names) {
      if (const std::string nested = outer + "__" + name; code.find(nested) != npos) spellings.insert(nested);
    }
    names.merge(spellings);
  });
  return names;
}

std::optional<std::string> hashed_name(std::string_view code, std::string_view name) {
  std::set<std::string_view> spellings;
  words::for_each_match(code, name, [&](std::size_t at) {
    const std::size_t length = name.size() + (starts_with_hash(code.substr(at + name.size())) ? kHashLength : 0);
    if (frames_name(code.substr(0, at), length, code.substr(at + length)) && !is_in_comment(code, at)) {
      spellings.insert(code.substr(at, length));
    }
  });
  if (spellings.size() != 1 || *spellings.begin() == name) return std::nullopt;
  return std::string(*spellings.begin());
}

// The names that are defined or called.
std::set<std::string> function_names(std::string_view python_source) {
  std::set<std::string> names;
  words::for_each_match(python_source, "(", [&](std::size_t end) {
    std::size_t start = end;
    while (!words::starts_word(python_source, start)) --start;
    if (start < end) names.emplace(python_source.substr(start, end - start));
  });
  return names;
}

// The lengths that a suffix of Warp's at the start of the text may have. A mangled symbol goes on with more digits.
std::vector<std::size_t> suffix_lengths(std::string_view text) {
  std::vector<std::size_t> lengths;
  if (starts_with_hash(text)) lengths.push_back(kHashLength);
  for (const std::string_view entry : {"_cpu_kernel_forward", "_cuda_kernel_forward"}) {
    if (text.starts_with(entry)) lengths.push_back(entry.size());
  }
  for (std::size_t end = 1; text.starts_with('_') && end < text.size() && kDigits.find(text[end]) != npos; ++end)
    lengths.push_back(end + 1);
  return lengths;
}

}  // namespace

std::string without_quoted_python(std::string_view code) {
  std::string out;
  while (!code.empty()) {
    if (take_assertion(code, out)) continue;
    if (const std::string_view line = take_line(code); !quotation_in(line)) out += line;
  }
  return out;
}

std::string without_line_markers(std::string_view code) {
  std::string out;
  while (!code.empty()) {
    const std::string_view line = take_line(code);
    if (const auto quotation = quotation_in(line)) {
      // A backslash at the end would carry the comment over the next line.
      out.append(trim_end(*quotation, " \t\f\v\\")) += '\n';
    } else if (!is_location(line)) {
      out += line;
    }
  }
  return out;
}

std::string without_empty_adjoints(std::string_view code) {
  std::string out;
  while (!code.empty()) {
    if (!take_empty_adjoint(code)) out += take_line(code);
  }
  return std::string(trim_end(out, "\n"));
}

std::vector<std::string> hashed_struct_names(std::string_view code, std::string_view python_source) {
  std::vector<std::string> names;
  for (const std::string& name : class_names(code, python_source)) {
    if (auto hashed = hashed_name(code, name)) names.push_back(std::move(*hashed));
  }
  return names;
}

std::string without_struct_hashes(std::string code, const std::vector<std::string>& hashed_names) {
  for (const std::string_view hashed : hashed_names) {
    const std::string_view name = hashed.substr(0, hashed.size() - kHashLength);
    const std::string_view text = code;
    std::string out;
    std::size_t done = 0;
    words::for_each_match(text, hashed, [&](std::size_t at) {
      if (at < done || !frames_name(text.substr(0, at), hashed.size(), text.substr(at + hashed.size()))) return;
      out += text.substr(done, at - done);
      if (is_mangled(text.substr(done, at - done), hashed.size())) {
        out.resize(out.size() - std::to_string(hashed.size()).size());
        out += std::to_string(name.size());
      }
      out += name;
      done = at + hashed.size();
    });
    code = out.append(text.substr(done));
  }
  return code;
}

std::set<std::string> made_up_names(std::string_view code, std::string_view python_source) {
  std::set<std::string> stems = function_names(python_source);
  const std::set<std::string> classes = class_names(code, python_source);
  for (const std::string& stem : std::set(stems)) {
    for (const std::string& owner : classes) stems.insert(fmt::format("{}__{}", owner, stem));
  }
  stems.insert(classes.begin(), classes.end());

  std::set<std::string> names;
  for (const std::string& stem : stems) {
    words::for_each_match(code, stem + "_", [&](std::size_t at) {
      for (const std::size_t suffix : suffix_lengths(code.substr(at + stem.size()))) {
        const std::size_t length = stem.size() + suffix;
        if (frames_name(code.substr(0, at), length, code.substr(at + length)) && !is_in_comment(code, at))
          names.emplace(code.substr(at, length));
      }
    });
  }
  return names;
}

std::string without_purpose(std::string specification, std::string_view purpose) {
  const std::size_t end = specification.find('\n');
  const std::string sentence = fmt::format(" {}", purpose);
  if (end != npos && std::string_view(specification).substr(0, end).ends_with(sentence))
    specification.erase(end - sentence.size(), sentence.size());
  return specification;
}

}  // namespace kgen::exporting
