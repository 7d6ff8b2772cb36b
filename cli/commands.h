// Each command is a file that adds a subcommand with a callback. A command fails by throwing: see main.cpp.
#pragma once

#include <CLI/CLI.hpp>

namespace kgen::cli {

void add_batch_command(CLI::App& app);
void add_sample_command(CLI::App& app);
void add_validate_command(CLI::App& app);
void add_extract_command(CLI::App& app);
void add_capture_command(CLI::App& app);
void add_merge_command(CLI::App& app);
void add_stats_command(CLI::App& app);
void add_export_command(CLI::App& app);
void add_eval_command(CLI::App& app);
void add_run_command(CLI::App& app);
void add_serve_command(CLI::App& app);
void add_toolchain_command(CLI::App& app);

}  // namespace kgen::cli
