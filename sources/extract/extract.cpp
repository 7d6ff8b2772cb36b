#include "sources/extract/extract.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <stdexcept>

#include "batch/dataset_builder.h"
#include "batch/summary.h"
#include "extractor/lower/division_signs.h"
#include "extractor/project/gather.h"
#include "extractor/project/kernels.h"
#include "pipeline/pipeline.h"
#include "support/ranges.h"

namespace kgen {
namespace {

namespace fs = std::filesystem;
using project::Position;

// Kernels held in memory at once.
constexpr std::size_t kChunkSize = 256;

fs::path full_path(const std::string& path) {
  const fs::path full = fs::absolute(path).lexically_normal();
  return full.has_filename() ? full : full.parent_path();
}

struct InputFile {
  std::string path;
  std::string recorded;  // From the folder that holds the given path, so that it says nothing of this machine.
};

std::vector<InputFile> list_inputs(const std::vector<std::string>& paths) {
  std::vector<InputFile> inputs;
  std::set<fs::path> seen;
  for (const std::string& given : paths) {
    for (const std::string& path : project::find_python_files(given)) {
      if (seen.insert(fs::canonical(path)).second)
        inputs.push_back({path, full_path(path).lexically_relative(full_path(given).parent_path()).string()});
    }
  }
  if (inputs.empty())
    throw Error(fmt::format("there is no .py file in {}", paths.size() == 1 ? paths[0] : "those folders"));
  return inputs;
}

std::vector<std::string> full_paths(const std::vector<std::string>& paths) {
  return transformed(paths, [](const std::string& path) { return full_path(path).string(); });
}

std::string remaking_command(const ExtractJob& job) {
  std::string command = "kgen extract";
  for (const std::string& path : job.paths) command += " " + shell_word(full_path(path).filename().string());
  return command + " -o dataset" + real_kernel_flags(job.settings, job.license);
}

class Extraction {
 public:
  Extraction(const ExtractJob& job, const std::function<void(std::string_view)>& report)
      : job_(job),
        report_(report),
        inputs_(list_inputs(job.paths)),
        resolver_(project::Modules(full_paths(job.paths)), job.settings.dialect()),
        pipeline_(job.settings),
        builder_(job.output, DatasetKind::Extracted, job.settings, remaking_command(job)) {}

  ExtractResult run() {
    for (const InputFile& input : inputs_) {
      learn_changes(input);
      resolver_.trim();
    }
    for (const InputFile& input : inputs_) {
      read(input);
      resolver_.trim();
    }
    flush();
    return {builder_.finish(), inputs_.size(), warnings_};
  }

 private:
  // What is known of a kernel besides its record.
  struct Found {
    std::string name;
    Origin origin;
    Position position;  // Of its definition, or of the reason why it was not gathered.
    project::GatheredSource source;
  };

  // Any file may change a constant of any other.
  void learn_changes(const InputFile& input) {
    try {
      resolver_.load(input.path);
    } catch (const project::ProjectRefusal&) {  // NOLINT(bugprone-empty-catch): read() reports it, in its turn
    }
  }

  void read(const InputFile& input) {
    try {
      project::PythonModule& module = resolver_.load(input.path);
      for (const project::FoundKernel& kernel : project::find_kernels(resolver_.modules(), module))
        gather(input, kernel);
    } catch (const project::ProjectRefusal& refusal) {
      add_refused({"", {input.recorded, std::max(refusal.location().line, 1)}}, refusal);
    }
  }

  void gather(const InputFile& input, const project::FoundKernel& kernel) {
    Found found{kernel.name, {input.recorded, kernel.line, job_.license}};
    if (kernel.refusal) return add_refused(std::move(found), *kernel.refusal);
    found.position = kernel.definition.scope->module->position(*kernel.definition.node);
    try {
      found.source = project::gather_kernel(resolver_, kernel);
    } catch (const project::ProjectRefusal& refusal) {
      return add_refused(std::move(found), refusal);
    } catch (const std::logic_error& bug) {
      const project::ProjectRefusal refusal("internal_error", bug.what(), found.position);
      return add_refused(std::move(found), refusal);
    }
    kernels_.push_back(extracted_kernel(found.source.text, found.origin,
                                        fmt::format("The kernel {} of {}.", found.name, input.recorded)));
    found_.push_back(std::move(found));
    if (kernels_.size() >= kChunkSize) flush();
  }

  // It waits its turn with the others, so that messages keep the order of the files.
  void add_refused(Found found, const project::ProjectRefusal& refusal) {
    found.position = refusal.position();
    kernels_.emplace_back().rejection = Rejection{std::string(refusal.reason()), refusal.what()};
    found_.push_back(std::move(found));
  }

  void flush() {
    pipeline_.process(kernels_, job_.jobs);
    for (std::size_t index = 0; index < kernels_.size(); ++index) {
      kernels_[index].rejection ? refuse(kernels_[index], found_[index]) : accept(kernels_[index], found_[index]);
    }
    kernels_.clear();
    found_.clear();
  }

  void accept(Kernel& kernel, const Found& found) {
    if (!builder_.add(std::move(kernel.record))) return;
    std::vector<Warning> warnings = kernel.cpu.module->warnings;
    if (auto division = lower::negative_operand_warning(*kernel.cpu.module)) warnings.push_back(std::move(*division));
    for (const Warning& warning : warnings) {
      ++warnings_[std::string(warning.name)];
      const Position position = found.source.position_of(warning.location);
      // Many kernels may share the helper that it is in.
      if (warned_at_.emplace(position.file->path, position.location.line, warning.name).second) {
        report_(project::describe_at(position, fmt::format("warning: {} [{}]", warning.message, warning.name)));
      }
    }
  }

  void refuse(const Kernel& kernel, const Found& found) {
    const Rejection& rejection = *kernel.rejection;
    const Position position = kernel.refused_at.line > 0 ? found.source.position_of(kernel.refused_at) : found.position;
    const std::string cause = rejection.detail.substr(0, rejection.detail.find('\n'));
    report_(project::describe_at(position, fmt::format("refused{}{}: {} [{}]", found.name.empty() ? "" : " ",
                                                       found.name, cause, rejection.reason)));
    const std::string place =
        fmt::format("{}:{}", fs::path(position.file->path).filename().string(), std::max(position.location.line, 1));
    builder_.refuse(
        {found.origin.file, found.origin.line, found.name, rejection.reason, place + ": " + rejection.detail});
  }

  const ExtractJob& job_;
  const std::function<void(std::string_view)>& report_;
  std::vector<InputFile> inputs_;
  project::Resolver resolver_;
  Pipeline pipeline_;
  DatasetBuilder builder_;
  std::vector<Kernel> kernels_;
  std::vector<Found> found_;  // One for each of kernels_.
  Counts warnings_;
  std::set<std::tuple<std::string, int, std::string_view>> warned_at_;
};

}  // namespace

ExtractResult extract_dataset(const ExtractJob& job, const std::function<void(std::string_view)>& report) {
  if (job.settings.verify == Verify::Run)
    throw UsageError("--verify must be none or compile: kgen does not know what inputs an extracted kernel expects");
  return Extraction(job, report).run();
}

std::string extract_summary(const ExtractResult& result, const std::string& directory) {
  const Manifest& manifest = result.manifest;
  std::string text = fmt::format("Kernels found: {}. Python files read: {}.\n", manifest.attempts(), result.files) +
                     summary_text(manifest, directory);
  std::size_t for_capture = 0;
  for (const std::string_view reason : {reason::kRunTimeClosure, reason::kNeedsInterpreter, reason::kForeignLibrary,
                                        reason::kGenericKernel, reason::kAmbiguousName, reason::kAmbiguousOption}) {
    for_capture += std::ranges::count(manifest.refusals, reason, &RefusedKernel::reason);
  }
  if (for_capture > 0) {
    text += fmt::format(
        "Refusals that need Python to run: {}. `kgen capture` records the kernels that a program launches.\n",
        for_capture);
  }
  std::string warnings;
  for (const auto& [name, count] : result.warnings)
    warnings += fmt::format("{}{} {}", warnings.empty() ? "" : ", ", name, count);
  return warnings.empty() ? text : fmt::format("{}Records with a warning: {}\n", text, warnings);
}

}  // namespace kgen
