// The kernel of a whole script, such as a model's answer.
#pragma once

#include <string>
#include <string_view>

#include "extractor/translate.h"

namespace kgen::project {

// As translate(), but passes over the code that the kernel does not depend on: wp.init(), launches, a main block and
// so on. Of several kernels it takes the last one of that name. Opens no file. Throws Refusal, with the script's lines.
Translation translate_script(std::string_view script, std::string_view kernel_name, Device device,
                             const Dialect& dialect);

// The text that translate_script() would translate, which is a record's python_source. Throws as it does.
std::string standalone_source(std::string_view text, std::string_view kernel_name, const Dialect& dialect);

}  // namespace kgen::project
