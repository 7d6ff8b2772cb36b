// A failure, in the few words that help most to mend it.
#pragma once

#include <string>

#include "judge/judge.h"

namespace kgen {

// What is wrong, and under it each line of the code that it names:
//
//     It does not compile:
//     line 4: use of undeclared identifier 'j'
//         4 | y[j] = x[i];
std::string feedback_on(const eval::Verdict& failure);

}  // namespace kgen
