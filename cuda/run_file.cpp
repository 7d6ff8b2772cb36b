#include "cuda/run_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <ranges>

#include "cuda/runner.h"
#include "support/file.h"

namespace kgen::cuda {
namespace {

constexpr std::size_t kElementsShown = 8;
constexpr std::size_t kMostElements = 1 << 27;

template <typename T>
std::optional<T> number_in(std::string_view text) {
  T value{};
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), value);
  return problem == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

struct ElementType {
  std::string_view name;
  std::size_t bytes;
  bool (*append)(std::string_view text, std::string& bytes);
  std::string (*show)(const char* bytes);
};

template <typename T, typename Text = T>
constexpr ElementType element_type(std::string_view name) {
  return {name, sizeof(T),
          [](std::string_view text, std::string& bytes) {
            const std::optional<Text> number = number_in<Text>(text);
            const auto element = static_cast<T>(number.value_or(0));
            bytes.append(reinterpret_cast<const char*>(&element), sizeof(T));
            return number.has_value();
          },
          [](const char* bytes) {
            T element{};
            std::memcpy(&element, bytes, sizeof(T));
            return fmt::format("{}", static_cast<Text>(element));
          }};
}

constexpr ElementType kElementTypes[] = {
    element_type<_Float16, float>("float16"), element_type<float>("float32"),
    element_type<double>("float64"),          element_type<std::int8_t>("int8"),
    element_type<std::int16_t>("int16"),      element_type<std::int32_t>("int32"),
    element_type<std::int64_t>("int64"),      element_type<std::uint8_t>("uint8"),
    element_type<std::uint16_t>("uint16"),    element_type<std::uint32_t>("uint32"),
    element_type<std::uint64_t>("uint64")};

const ElementType* element_type_of(std::string_view word) {
  const auto* type = std::ranges::find(kElementTypes, word.substr(0, word.find('[')), &ElementType::name);
  return type != std::end(kElementTypes) ? type : nullptr;
}

// The values repeat to fill the length.
std::optional<Value> array_in(std::string_view word) {
  const ElementType* type = element_type_of(word);
  const std::size_t close = word.find(']');
  if (type == nullptr || close == std::string_view::npos) return std::nullopt;
  const std::string_view values = close + 1 == word.size() ? "=0" : word.substr(close + 1);
  std::string pattern;
  for (const auto item : std::views::split(values.substr(1), ',')) {
    if (!type->append({item.begin(), item.end()}, pattern)) return std::nullopt;
  }
  const std::string_view length = word.substr(type->name.size() + 1, close - type->name.size() - 1);
  const auto count = length.empty() ? pattern.size() / type->bytes : number_in<std::size_t>(length);
  if (values.front() != '=' || pattern.empty() || !count || *count > kMostElements) return std::nullopt;
  std::string bytes;
  while (bytes.size() < *count * type->bytes) bytes += pattern;
  bytes.resize(*count * type->bytes);
  return Value::array(std::move(bytes));
}

Value value_in(const std::string& word) {
  if (const auto integer = number_in<std::int64_t>(word)) return Value::integer(*integer);
  if (const auto integer = number_in<std::uint64_t>(word)) return {Value::Kind::Unsigned, *integer};
  if (const auto real = number_in<double>(word)) return Value::real(*real);
  if (auto array = array_in(word)) return std::move(*array);
  throw UsageError(fmt::format(
      "'{}' is neither a number nor an array such as float32[1024], float32[1024]=1 or int32[]=1,2,3", word));
}

void show_array(std::size_t position, const ElementType& type, const std::string& bytes) {
  fmt::print("argument {}:", position);
  for (std::size_t at = 0; at < std::min(bytes.size(), kElementsShown * type.bytes); at += type.bytes)
    fmt::print(" {}", type.show(&bytes[at]));
  fmt::print("{}\n", bytes.size() > kElementsShown * type.bytes ? " ..." : "");
}

}  // namespace

bool run_file(const RunOptions& options) {
  Source source{read_file(options.path), options.entry};
  std::vector<Value> arguments;
  std::ranges::transform(options.arguments, std::back_inserter(arguments), value_in);
  if (source.entry.empty())
    source.entry = arguments.empty() && source.text.find("main") != std::string::npos ? "main" : "solve";
  source.optimize = source.entry == "main";  // Nothing says how large its arrays are.
  const Run run = Runner().run(source, arguments);
  fmt::print("{}{}", run.output, run.output.empty() || run.output.ends_with('\n') ? "" : "\n");
  if (!run.ok()) {
    fmt::print("{}: {}\n", run.reason, run.detail);
    return false;
  }
  for (std::size_t index = 0, array = 0; index < arguments.size(); ++index) {
    if (arguments[index].kind != Value::Kind::Array) continue;
    const std::string& after = run.arrays[array++];
    if (after != arguments[index].bytes) show_array(index + 1, *element_type_of(options.arguments[index]), after);
  }
  fmt::print("ok: estimate {:.0f}", run.cost.estimate());
  for (const auto& [name, count] : run.cost.counts()) fmt::print(", {} {}", name, count);
  fmt::print("\n");
  return true;
}

}  // namespace kgen::cuda
