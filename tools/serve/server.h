// `kgen serve`: the far side of the Python package. The protocol is private.
#pragma once

namespace kgen::serve {

// Answers each line of JSON on standard input with one on standard output, until the input ends.
// No answer depends on an earlier request, so a client may start a new server at any time.
void answer_requests(int jobs);

}  // namespace kgen::serve
