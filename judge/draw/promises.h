// What a kernel's text tells its reader about the inputs. An answer may rely on that, so every test keeps to it.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "extractor/run/wire.h"

namespace kgen::eval {

// About one field.
struct Promise {
  bool not_negative = false;  // It is named as a limit, a size or the like, and no example says otherwise.
  bool sorted = false;        // The kernel searches it with wp.lower_bound.
};

auto members(run::Is<Promise> auto& it) { return std::tie(it.not_negative, it.sorted); }

std::vector<Promise> promises_of(const run::ArgumentLayout& layout, std::string_view python_source,
                                 std::span<const Launch> examples);

// Changes as little as it takes.
void keep_promise(Promise promise, std::vector<double>& values);
void keep_promises(std::span<const Promise> promises, Launch& launch);

}  // namespace kgen::eval
