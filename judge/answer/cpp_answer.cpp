#include "judge/answer/cpp_answer.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "stages/cpp_declarations.h"
#include "support/utf8.h"
#include "support/words.h"

namespace kgen::eval {
namespace {

using Names = std::set<std::string_view>;

constexpr std::string_view kStandardLibrary =
#include "standard_library.txt.inc"
    ;

// Each is also known with `.h` after it, or with `c` before it.
constexpr std::string_view kStandardHeaders =
    " algorithm any array assert atomic bit bitset chrono complex concepts ctype deque errno exception fenv float "
    "fstream functional initializer_list inttypes iomanip iosfwd iostream iterator limits list map math memory mutex "
    "new numbers numeric optional ostream queue random ranges set span sstream stack stdarg stdbool stddef stdexcept "
    "stdint stdio stdlib string string_view thread time tuple type_traits unordered_map unordered_set utility variant "
    "vector bits/stdc++ cuda cuda_runtime cuda_runtime_api cuda_fp16 device_launch_parameters device_functions "
    "math_constants math_functions cooperative_groups vector_types ";

// NVRTC has these without any header. The stand-in has them too.
constexpr std::string_view kCudaBuiltins[] = {"min",    "max",         "abs",         "atomicSub",  "warpSize",
                                              "float3", "make_float2", "make_float3", "make_float4"};

// From Warp 1.19 on, builtin_tid1d() reads a constant that the kernel's template declares. A plain function has none.
constexpr std::string_view kGeneralThreadIndex = "\nconstexpr bool wp_linear_tid = false;\n";

// The file that an #include names, or nothing for any other declaration.
std::string_view included_file(const CppDeclaration& declaration) {
  if (!declaration.uses.empty()) return "";
  std::string_view line = python_strip(declaration.text);
  line = python_strip(line.substr(line.rfind('\n') + 1));
  if (!line.starts_with('#') || !python_strip(line.substr(1)).starts_with("include")) return "";
  line.remove_prefix(line.find_first_of("<\"") + 1);
  return line.substr(0, line.find_first_of(">\""));
}

bool is_standard_header(std::string_view file) {
  const auto listed = [](std::string_view name) {
    return kStandardHeaders.find(fmt::format(" {} ", name)) != std::string_view::npos;
  };
  if (file.starts_with("cuda/std/")) file.remove_prefix(std::string_view("cuda/std/").size());
  return listed(file) || (file.starts_with('c') && listed(file.substr(1))) ||
         (file.ends_with(".h") && listed(file.substr(0, file.size() - 2)));
}

// Warp's headers are there already, by whatever path the code asks for them.
bool is_warp_header(std::string_view file) {
  return file.starts_with("warp/") || file.ends_with("builtin.h") || file == "deterministic.h" || file == "warp.h";
}

bool uses_any(const CppDeclaration& declaration, const Names& names) {
  return std::ranges::any_of(declaration.uses, [&](std::string_view name) { return names.contains(name); });
}

// A declaration uses only those before it, so one pass does.
void add_needed_names(const std::vector<CppDeclaration>& declarations, Names& needed) {
  for (const CppDeclaration& declaration : std::views::reverse(declarations)) {
    if (needed.contains(declaration.defines)) needed.insert(declaration.uses.begin(), declaration.uses.end());
  }
}

// Marks main(), and whatever calls the forward function without being called by it.
std::vector<bool> find_host_code(const std::vector<CppDeclaration>& declarations, std::string_view forward_name) {
  Names needed = {forward_name};
  add_needed_names(declarations, needed);
  const bool has_forward = std::ranges::count(declarations, forward_name, &CppDeclaration::defines) > 0;
  Names host = {forward_name, "main"};
  std::vector<bool> marks;
  for (const CppDeclaration& declaration : declarations) {
    marks.push_back(has_forward && !needed.contains(declaration.defines) && uses_any(declaration, host));
    if (marks.back() && !declaration.defines.empty()) host.insert(declaration.defines);
  }
  return marks;
}

// Removes the declarations that the code defines itself, and returns their names. What Warp adds to a struct or a
// helper fits only Warp's own, so that goes too unless it is needed.
Names drop_replaced(std::vector<CppDeclaration>& support, const Names& defined, Names needed) {
  Names replaced;
  std::erase_if(support, [&](const CppDeclaration& declaration) {
    const bool is_replaced = !declaration.defines.empty() && defined.contains(declaration.defines);
    if (is_replaced) replaced.insert(declaration.defines);
    return is_replaced;
  });
  add_needed_names(support, needed);
  Names gone = replaced;
  std::erase_if(support, [&](const CppDeclaration& declaration) {
    const bool goes = !needed.contains(declaration.defines) && uses_any(declaration, gone);
    if (goes) gone.insert(declaration.defines);
    return goes;
  });
  return replaced;
}

// Removes from `pending`, and returns, the declarations that need nothing that is still to be defined.
std::string take_ready(std::vector<CppDeclaration>& pending, Names undefined) {
  std::string text;
  std::erase_if(pending, [&](const CppDeclaration& declaration) {
    if (uses_any(declaration, undefined)) {
      undefined.insert(declaration.defines);
      return false;
    }
    text += declaration.text;
    return true;
  });
  return text;
}

std::string_view without_hash(std::string_view name) {
  constexpr std::size_t kDigits = 8;
  const std::size_t last_other = name.find_last_not_of("0123456789abcdef");
  const bool hashed = name.size() > kDigits && last_other == name.size() - kDigits - 1 && name[last_other] == '_';
  return hashed ? name.substr(0, last_other) : name;
}

}  // namespace

std::string with_struct_hashes(std::string_view code, std::string_view support) {
  constexpr std::string_view kKeyword = "struct ";
  std::multimap<std::string_view, std::string_view> real_names;
  words::for_each_match(support, kKeyword, [&](std::size_t at) {
    const std::string_view name = words::word_at(support, at + kKeyword.size());
    if (without_hash(name) != name) real_names.emplace(without_hash(name), name);
  });
  std::string result;
  for (std::size_t at = 0; at < code.size();) {
    const std::string_view word = words::word_at(code, at);
    const bool is_member = result.ends_with("::") || result.ends_with("->") || result.ends_with('.');
    if (word.empty()) {
      result += code[at++];
      continue;
    }
    const std::string_view stem = without_hash(word);
    result += !is_member && real_names.count(stem) == 1 ? real_names.find(stem)->second : word;
    at += word.size();
  }
  return result;
}

CppAnswer assemble_cpp(std::string_view code, std::string_view support, std::string_view forward_name) {
  const std::string hashed = with_struct_hashes(code, support);
  const std::vector<CppDeclaration> own = split_declarations(hashed);
  const std::vector<bool> is_host_code = find_host_code(own, forward_name);

  Names defined;
  Names needed;
  for (const CppDeclaration& declaration : own) {
    defined.insert(declaration.defines);
    needed.insert(declaration.uses.begin(), declaration.uses.end());
  }
  std::vector<CppDeclaration> pending = split_declarations(support);
  Names replaced = drop_replaced(pending, defined, needed);

  CppAnswer answer{{take_ready(pending, replaced)}};
  answer.defines_forward = defined.contains(forward_name);
  std::string& forward = answer.text.forward;
  std::ptrdiff_t line = 1;
  for (std::size_t index = 0; index < own.size(); ++index) {
    const CppDeclaration& declaration = own[index];
    const std::string_view file = included_file(declaration);
    const std::ptrdiff_t line_ends = std::ranges::count(declaration.text, '\n');
    answer.includes_standard_library = answer.includes_standard_library || is_standard_header(file);
    if (is_host_code[index] || is_standard_header(file) || is_warp_header(file)) {
      forward.append(line_ends, '\n');
    } else {
      forward += declaration.text;
    }
    line += line_ends;
    if (replaced.erase(declaration.defines) == 0) continue;
    if (const std::string ready = take_ready(pending, replaced); !ready.empty()) {
      forward += fmt::format("\n{}\n#line {}\n", ready, line);
    }
  }
  const auto is_needed = [&](std::string_view name) { return needed.contains(name); };
  const bool is_cuda = forward_name.ends_with("_cuda_kernel_forward");
  if (answer.includes_standard_library || (is_cuda && std::ranges::any_of(kCudaBuiltins, is_needed))) {
    answer.text.support.insert(0, kStandardLibrary);
  }
  if (is_needed("builtin_tid1d") && !is_needed("wp_linear_tid")) answer.text.support += kGeneralThreadIndex;
  return answer;
}

}  // namespace kgen::eval
