#pragma once

namespace kgen {

// The first thing that main() calls in any program that uses a Runner. It never returns in a worker process.
void serve_if_worker(int argc, char** argv);

}  // namespace kgen
