#include "judge/draw/promises.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "support/words.h"

namespace kgen::eval {
namespace {

// Each counts in the plural too.
constexpr std::string_view kMagnitudes =
    " area bound cap capacity count cutoff damping densities density dist distance dt eps epsilon friction len length "
    "limit mass masses max maximum n num prob probabilities probability radii radius sigma size spacing speed "
    "stiffness threshold timestep tol tolerance variance volume width ";
constexpr std::string_view kSigned = " lo low lower min signed ";

// "maxSpeed" and "params.max_speed2" both have "max" and "speed".
std::vector<std::string> words_of(std::string_view name) {
  std::vector<std::string> words(1);
  bool after_lower = false;
  for (const unsigned char letter : name.substr(name.rfind('.') + 1)) {
    if (std::isalpha(letter) == 0 || (after_lower && std::isupper(letter) != 0)) words.emplace_back();
    if (std::isalpha(letter) != 0) words.back() += static_cast<char>(std::tolower(letter));
    after_lower = std::islower(letter) != 0;
  }
  return words;
}

bool has_word_from(std::string_view list, std::string_view name) {
  const auto is_listed = [&](std::string_view word) {
    return list.find(fmt::format(" {} ", word)) != std::string_view::npos;
  };
  return std::ranges::any_of(words_of(name), [&](std::string_view word) {
    return is_listed(word) || (word.ends_with('s') && is_listed(word.substr(0, word.size() - 1)));
  });
}

bool is_searched(std::string_view name, std::string_view source) {
  constexpr std::string_view kCall = "lower_bound(";
  bool found = false;
  words::for_each_match(source, kCall, [&](std::size_t at) {
    const std::string_view array = source.substr(at + kCall.size(), source.find(',', at) - at - kCall.size());
    found = found || array.substr(array.find_last_of(" \n.") + 1) == name.substr(name.rfind('.') + 1);
  });
  return found;
}

}  // namespace

std::vector<Promise> promises_of(const run::ArgumentLayout& layout, std::string_view python_source,
                                 std::span<const Launch> examples) {
  std::vector<Promise> promises;
  for (std::size_t index = 0; index < layout.fields.size(); ++index) {
    const run::Field& field = layout.fields[index];
    const bool is_scalar = field.components == 1;
    Promise& promise = promises.emplace_back(
        Promise{is_scalar && has_word_from(kMagnitudes, field.name) && !has_word_from(kSigned, field.name),
                is_scalar && field.array >= 0 && is_searched(field.name, python_source)});
    for (const Launch& example : examples) {
      const std::vector<double>& values = example.inputs[index].values;
      promise.not_negative = promise.not_negative && std::ranges::none_of(values, [](double it) { return it < 0; });
      promise.sorted = promise.sorted && std::ranges::is_sorted(values);
    }
  }
  return promises;
}

void keep_promise(Promise promise, std::vector<double>& values) {
  for (double& value : values) value = promise.not_negative ? std::abs(value) : value;
  if (promise.sorted) std::ranges::sort(values);
}

void keep_promises(std::span<const Promise> promises, Launch& launch) {
  for (std::size_t index = 0; index < promises.size(); ++index)
    keep_promise(promises[index], launch.inputs[index].values);
}

}  // namespace kgen::eval
