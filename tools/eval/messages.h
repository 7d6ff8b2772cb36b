// A completion's text, in the forms that trainers and chat APIs give it.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>

namespace kgen::eval {

// Of a string, a message, a list of messages or of parts, or a row with `completion` or `messages`. Nothing for null
// or any other value. Reasoning that is kept apart is left out. If nothing else was written, or if the row's `prompt`
// opens reasoning, the text starts with a marker that says so.
std::optional<std::string> completion_text(const nlohmann::json& completion);

}  // namespace kgen::eval
