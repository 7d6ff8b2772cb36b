#include <memory>

#include "cli/commands.h"
#include "cuda/run_file.h"

namespace kgen::cli {

void add_run_command(CLI::App& app) {
  const auto options = std::make_shared<cuda::RunOptions>();
  CLI::App& command = *app.add_subcommand("run", "Run a CUDA program on the CPU, find its faults and count its cost");
  command.add_option("program", options->path, "Host code and its kernels")->type_name("FILE")->required();
  command
      .add_option("arguments", options->arguments,
                  "For the entry: numbers, and arrays such as float32[1024], float32[1024]=1 or int32[]=1,2,3")
      ->type_name("VALUE");
  command.add_option("--entry", options->entry, "The host function to call [solve, or main without arguments]")
      ->type_name("NAME");
  command.callback([options] {
    if (!cuda::run_file(*options)) throw CLI::RuntimeError(1);
  });
}

}  // namespace kgen::cli
