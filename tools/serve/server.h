// `kgen serve`: the far side of the Python package. The protocol is private.
#pragma once

namespace kgen::serve {

// Each line "NUMBER JSON" of standard input gets one line "NUMBER result JSON" or "NUMBER error JSON" on standard
// output, in any order. A line with the number alone withdraws that request. The process ends as soon as the input
// does. No answer depends on another request, so a client may start a new server at any time.
void answer_requests(int jobs);

}  // namespace kgen::serve
