// What a model can be asked to write.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace kgen::eval {

enum class Language : std::uint8_t { Cpp, Cuda, Llvm, Ptx, Python, Backward };

// As --target and `kgen export` spell it.
std::string_view language_name(Language language);
Language language_named(std::string_view name);  // Throws UsageError, listing the choices.

// Whether the text, which may be partly prose, defines a kernel in the language. A call or a mention does not count.
bool defines_kernel(std::string_view text, Language language);

// The language of the kernel that the text defines, if it defines one.
std::optional<Language> language_of(std::string_view text);

}  // namespace kgen::eval
