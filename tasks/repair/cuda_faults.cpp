// The mistakes that people make in CUDA. Each function looks at one token, and offers edits.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "support/words.h"
#include "tasks/repair/cuda_text.h"
#include "tasks/repair/fault.h"

namespace kgen::repair {
namespace {

using Edits = std::vector<Edit>;

template <void (*kOffer)(const CudaTokens&, int, Edits&)>
Edits at_each_token(std::string_view code) {
  const CudaTokens tokens(code);
  Edits edits;
  for (int at = 0; at < tokens.size(); ++at) kOffer(tokens, at, edits);
  return edits;
}

void offer_deletion(const CudaTokens& code, int statement, Edits& edits) {
  const bool is_alone = code[statement - 1] == "{" && code[code.next(statement, {";"}) + 1] == "}";
  if (code.starts_statement(statement) && !is_alone)
    edits.push_back({code.lines(statement, code.next(statement, {";"}))});
}

// Whether the first comparison from there on is of the kind that keeps an index in range.
bool bounds_an_index(const CudaTokens& code, int at) {
  const int sign = code.next(at, {"<", ">", "=", "?", ";"});
  return code[sign] == "<" || code.matches(sign, "> =");
}

bool is_in_host_code(const CudaTokens& code, int at) {
  const int body = code.function_around(at);
  return body >= 0 && code[code.opening_around(body - 1) - 1] == "solve";
}

// The parameters of type int, of the function around the place.
std::vector<std::string_view> sizes_around(const CudaTokens& code, int at) {
  std::vector<std::string_view> sizes;
  const int body = code.function_around(at);
  for (int token = body < 0 ? 0 : code.opening_around(body - 1); token < body; ++token) {
    if (code[token] == "int" && code[token + 1] != "*") sizes.push_back(code[token + 1]);
  }
  return sizes;
}

void missing_barrier(const CudaTokens& code, int at, Edits& edits) {
  if (code[at] == "__syncthreads") offer_deletion(code, at, edits);
}

void missing_range_check(const CudaTokens& code, int at, Edits& edits) {
  if (!code.matches(at, "if (") || !code.starts_statement(at) || !bounds_an_index(code, at + 2)) return;
  const int end = code.closing(at + 1);
  if (const int both = code.next(at + 2, {"&"}); code.matches(both, "& &")) {
    edits.push_back({code.text(at + 2, end - 1), std::string(code.text(at + 2, both - 1))});
    edits.push_back({code.text(at + 2, end - 1), std::string(code.text(both + 2, end - 1))});
  } else if (code.matches(end + 1, "return ;")) {
    offer_deletion(code, at, edits);
  } else if (const int last = code.closing(end + 1); code[end + 1] == "{" && code[last + 1] != "else") {
    const std::size_t depth =
        indentation_at(code.code(), code[end + 2]).size() - indentation_at(code.code(), code[at]).size();
    if (depth > 0) edits.push_back({code.lines(at, last), dedented(code.lines(end + 2, last - 1), depth)});
  }
}

void wrong_stride(const CudaTokens& code, int at, Edits& edits) {
  if (code[at - 1] != "*" || is_in_host_code(code, at)) return;
  const std::vector<std::string_view> sizes = sizes_around(code, at);
  if (std::ranges::count(sizes, code[at]) == 0) return;
  for (const std::string_view size : sizes) edits.push_back({code[at], std::string(size)});
}

void wrong_mask(const CudaTokens& code, int at, Edits& edits) {
  if (code[at] != "0xffffffff") return;
  for (const char* mask : {"0xffff", "0xfffffff"}) edits.push_back({code[at], mask});
}

// The count is rounded down, or the two numbers of a launch change places.
void wrong_grid(const CudaTokens& code, int at, Edits& edits) {
  if (!words::is_one_of(code[at], {"ceil_div", "+", "<"}) || !is_in_host_code(code, at)) return;
  if (code.matches(at, "ceil_div (") && code[at - 1] != "*") {
    const int comma = code.next(at + 2, {","});
    const int end = code.closing(at + 1);
    const std::string_view divisor = code.text(comma + 1, end - 1);
    edits.push_back({code.text(at, end), fmt::format(fmt::runtime(comma + 2 == end ? "{} / {}" : "{} / ({})"),
                                                     code.text(at + 2, comma - 1), divisor)});
  }
  const int opening = code.opening_around(at);
  if (code[at] == "+" && code[opening] == "(" && code.matches(code.closing(opening) - 2, "- 1 ) /") &&
      code.next(at + 1, {"+"}) == code.closing(opening))
    edits.push_back({code.text(opening, code.closing(opening)), std::string(code.text(opening + 1, at - 1))});
  if (code.matches(at, "< < < $ , $ >"))
    edits.push_back({code.text(at + 3, at + 5), fmt::format("{}, {}", code[at + 5], code[at + 3])});
}

// A tile gets no zeros past the edge: `tile[i][j] = inside ? x : 0;`, or the same over several lines.
void leave_tile_unpadded(const CudaTokens& code, int at, Edits& edits) {
  const int equals = code.next(at, {"=", ";"});
  const int end = code.next(at, {";"});
  const std::string element(code.text(at, equals - 1));
  if (const int question = code.next(equals, {"?", ";"}); code[question] == "?") {
    edits.push_back(
        {code.text(at, end - 1), fmt::format("if ({}) {} = {}", code.text(equals + 1, question - 1), element,
                                             code.text(question + 1, code.next(question, {":"}) - 1))});
  } else if (end == equals + 2) {
    Edits parts = {{code.lines(at, end)}};
    for (int use = at - 1; use > code.opening_around(at); --use) {
      if (code[use] != code[equals + 1]) continue;
      parts.push_back(code[use - 1] == "float" ? Edit{code.lines(use, use)} : Edit{code[use], element});
      if (code[use - 1] == "float") return edits.push_back({code.code(), edited(code.code(), parts)});
    }
  }
}

// There is room for 32 warps, and all of it is read, although the block has fewer.
void read_absent_warps(const CudaTokens& code, int declaration, Edits& edits) {
  Edits parts;
  for (int at = declaration, end = code.next(declaration, {}); at < end; ++at) {
    if (code[at] == code[declaration + 4] && code.matches(at + 1, "/ 32"))
      parts.push_back({code.text(at, at + 2), "32"});
  }
  edits.push_back({code.code(), edited(code.code(), parts)});
}

void unset_shared(const CudaTokens& code, int at, Edits& edits) {
  if (code.matches(at, "__shared__ $ $ [ $ / 32 ]")) return read_absent_warps(code, at, edits);
  if (!code.matches(at, "__shared__ $ $ [")) return;
  for (int use = at + 3, end = code.next(at, {}); use < end; ++use) {
    if (code[use] == code[at + 2] && code.starts_statement(use) && code[code.next(use, {"=", ";"})] == "=")
      leave_tile_unpadded(code, use, edits);
  }
}

// No maximum is subtracted, or added again. In exact arithmetic the result would be the same.
Edits unstable_softmax(std::string_view text) {
  const CudaTokens code(text);
  std::set<std::string_view> maxima;
  for (int at = 0; at < code.size(); ++at) {
    const std::string_view function = code[at + 2];
    if (code[at + 1] == "=" && (function == "fmaxf" || function.ends_with("_max"))) maxima.insert(code[at]);
    if (code.matches(at + 1, "= $ ;") && maxima.contains(function)) maxima.insert(code[at]);
  }
  Edits parts;
  const auto drop = [&](int first, int last) { parts.push_back({{code[first - 1].end(), code[last].end()}}); };
  bool has_exponential = false;
  for (int at = 0; at < code.size(); ++at) {
    if (code.matches(at, "* expf ( $ - $ )") && maxima.contains(code[at + 3]) && maxima.contains(code[at + 5])) {
      drop(at, at + 6);
      at += 6;
    } else if ((code[at] == "-" || code[at] == "+") && maxima.contains(code[at + 1]) && code[at - 1] != "=") {
      has_exponential = has_exponential || code[code.opening_around(at) - 1] == "expf";
      drop(at, at + 1);
    } else if (maxima.contains(code[at]) && code.matches(at + 1, "+ logf")) {
      parts.push_back({{code[at].begin(), code[at + 2].begin()}});
    }
  }
  return has_exponential ? Edits{{text, edited(text, parts)}} : Edits();
}

void plain_for_atomic(const CudaTokens& code, int at, Edits& edits) {
  if (!code.matches(at, "atomicAdd (") || !code.starts_statement(at)) return;
  const int comma = code.next(at + 2, {","});
  const int end = code.closing(at + 1);
  const std::string_view value = code.text(comma + 1, end - 1);
  if (code[at + 2] == "&") {
    edits.push_back({code.text(at, end), fmt::format("{} += {}", code.text(at + 3, comma - 1), value)});
  } else if (comma == at + 3) {
    edits.push_back({code.text(at, end), fmt::format("{}[0] += {}", code[at + 2], value)});
  }
}

// A maximum, a minimum or a product starts at zero. FLT_MIN is the least positive float, not the least.
void start_at_zero(const CudaTokens& code, int at, Edits& edits) {
  if (code[at] != "=" || !words::is_one_of(code[at - 2], {"float", "int", "long"}) || code[at - 3] == "const") return;
  const std::string_view value = code.text(at + 1, code.next(at, {";"}) - 1);
  if (words::is_one_of(value, {"-INFINITY", "INFINITY", "-FLT_MAX", "FLT_MAX", "1.0f"}))
    edits.push_back({value, "0.0f"});
  if (words::is_one_of(value, {"INT_MIN", "INT_MAX", "LLONG_MIN", "LLONG_MAX"})) edits.push_back({value, "0"});
  if (value == "-FLT_MAX") edits.push_back({value, "FLT_MIN"});
}

void missing_memset(const CudaTokens& code, int at, Edits& edits) {
  if (code[at] == "cudaMemset") offer_deletion(code, at, edits);
}

// Each thread keeps its own part of a total.
void missing_reduction(const CudaTokens& code, int at, Edits& edits) {
  const bool is_of_team = code[at + 2].starts_with("warp_") || code[at + 2].starts_with("block_");
  if (is_of_team && code.matches(at + 1, "= $ ( $ ) ;") && code[at + 4] == code[at]) offer_deletion(code, at, edits);
}

// Elements, where bytes are meant.
void missing_sizeof(const CudaTokens& code, int at, Edits& edits) {
  if (code.matches(at, ", sizeof (") && code[code.closing(at + 2) + 1] == "*")
    edits.push_back({{code[at + 1].begin(), code[code.closing(at + 2) + 2].begin()}});
}

void wrong_loop_bound(const CudaTokens& code, int at, Edits& edits) {
  if (!code.matches(at, "for ( int $ =")) return;
  const int sign = code.next(at + 2, {";"}) + 2;
  if (code.matches(at + 5, "0 ;")) edits.push_back({code[at + 5], "1"});
  if (code.matches(at + 5, "16 ;")) edits.push_back({code[at + 5], "8"});
  if (code[sign] == "<" && code[sign + 1] != "=") edits.push_back({code[sign], "<="});
  if (code.matches(sign, "> 0 ;")) edits.push_back({code[sign + 1], "1"});
}

void wrong_formula(const CudaTokens& code, int at, Edits& edits) {
  constexpr std::pair<std::string_view, std::string_view> kSlips[] = {
      {"fmaxf", "fminf"}, {"fminf", "fmaxf"}, {"rsqrtf", "sqrtf"}, {"sqrtf", "rsqrtf"}, {"expf", "exp2f"},
      {"logf", "log2f"},  {"log1pf", "logf"}, {"sinf", "cosf"},    {"cosf", "sinf"},    {"tanhf", "tanf"}};
  for (const auto& [right, wrong] : kSlips) {
    if (code[at] == right) edits.push_back({code[at], std::string(wrong)});
  }
  // Between two values, and not within an index.
  const bool has_value = code[at - 1] == "]" || code[at + 2] == "[";
  if ((code[at] == "+" || code[at] == "-") && has_value && code[at + 1] != "=" && code[at - 1] != "=" &&
      code[code.opening_around(at)] != "[")
    edits.push_back({code[at], code[at] == "+" ? "-" : "+"});
}

constexpr std::string_view kWrongPlace = "out_of_bounds wrong_output race";

constexpr Fault kCudaFaults[] = {
    {"missing_barrier", 6, "race", at_each_token<missing_barrier>},
    {"missing_guard", 1.5, kWrongPlace, at_each_token<missing_range_check>},
    {"wrong_stride", 1.5, kWrongPlace, at_each_token<wrong_stride>},
    {"wrong_mask", 3, "bad_shuffle_mask", at_each_token<wrong_mask>},
    {"wrong_grid", 1, "wrong_output invalid_launch out_of_bounds bad_shuffle_mask", at_each_token<wrong_grid>},
    {"unset_shared", 8, "uninitialized", at_each_token<unset_shared>},
    {kUnstableSoftmax, 30, "wrong_output", unstable_softmax},
    {"lost_atomic", 15, "race", at_each_token<plain_for_atomic>},
    {"wrong_initial_value", 8, "wrong_output", at_each_token<start_at_zero>},
    {"missing_memset", 8, "wrong_output uninitialized", at_each_token<missing_memset>},
    {"missing_reduction", 2, "wrong_output race", at_each_token<missing_reduction>},
    {"missing_sizeof", 3, "out_of_bounds wrong_output uninitialized", at_each_token<missing_sizeof>},
    {"wrong_bound", 1, kWrongPlace, at_each_token<wrong_loop_bound>},
    {"wrong_operator", 1, "wrong_output", at_each_token<wrong_formula>},
};

}  // namespace

std::span<const Fault> cuda_faults() { return kCudaFaults; }

}  // namespace kgen::repair
