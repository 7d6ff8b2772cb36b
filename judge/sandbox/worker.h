#pragma once

namespace kgen {

// main() calls this before it reads the command line. It never returns in one of the workers of `kgen eval`.
void serve_if_eval_worker(int argc, char** argv);

}  // namespace kgen
