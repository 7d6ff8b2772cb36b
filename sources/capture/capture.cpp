#include "sources/capture/capture.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "batch/dataset_builder.h"
#include "batch/summary.h"
#include "pipeline/pipeline.h"
#include "sources/capture/run_command.h"
#include "sources/capture/same_code.h"
#include "sources/capture/spool.h"
#include "support/file.h"
#include "support/threads.h"

namespace kgen {
namespace {

using capture::LiveKernel;

// Kernels held in memory at once, with their launches.
constexpr std::size_t kChunkSize = 32;

// It leaves out the user's command, which may name their folders or hold a secret.
std::string remaking_command(const CaptureJob& job, const Settings& settings) {
  return fmt::format("kgen capture -o dataset --example-size {}{} -- COMMAND", job.example_values,
                     real_kernel_flags(settings, job.license));
}

// With the line that it is about, since the user has no file that holds this source.
Rejection explain(const Refusal& refusal, std::string_view source) {
  for (int line = 1; line < refusal.location().line; ++line) source.remove_prefix(source.find('\n') + 1);
  source = source.substr(0, source.find('\n'));
  source.remove_prefix(std::min(source.find_first_not_of(" \t"), source.size()));
  return {std::string(refusal.reason()),
          refusal.location().line > 0 ? fmt::format("{}, in `{}`", refusal.what(), source) : refusal.what()};
}

std::optional<Rejection> check_against_live(const std::string& source, const LiveKernel& live, const Dialect& dialect) {
  try {
    const KernelText text = translate(source, Device::Cpu, dialect).text;
    const auto difference = capture::code_difference(live.code, live.own_names, text.support + "\n" + text.forward);
    return difference ? std::optional(Rejection{"differs_from_warp", *difference}) : std::nullopt;
  } catch (const Refusal& refusal) {
    return explain(refusal, source);
  } catch (const std::logic_error& bug) {
    return Rejection{"internal_error", bug.what()};
  }
}

// With the first of its sources for which kgen prints what Warp printed for the live kernel.
Kernel faithful_kernel(const LiveKernel& live, const std::string& license) {
  Kernel kernel =
      extracted_kernel("", {live.file, live.line, license}, fmt::format("The kernel {} of {}.", live.name, live.file));
  kernel.record.metadata.category = kCapturedCategory;
  kernel.rejection = live.rejection;
  const Dialect* dialect = find_dialect(live.warp_version);
  if (dialect == nullptr) {
    kernel.rejection = {"unsupported_warp", fmt::format("it ran under Warp {}, and kgen supports {}", live.warp_version,
                                                        supported_versions())};
    return kernel;
  }
  for (const std::string& source : live.sources) {
    kernel.record.python_source = source;
    kernel.rejection = check_against_live(source, live, *dialect);
    if (!kernel.rejection) break;
  }
  return kernel;
}

// The program's own Warp has the headers that compiling needs, wherever it is installed.
Settings adopt_programs_warp(const CaptureJob& job, const std::vector<LiveKernel>& kernels) {
  const auto is_supported = [](const LiveKernel& live) { return find_dialect(live.warp_version) != nullptr; };
  const auto first = std::ranges::find_if(kernels, is_supported);
  if (first == kernels.end()) return job.settings(std::string(newest_dialect().version));
  if (std::filesystem::exists(first->warp_folder + "/native/builtin.h"))
    setenv("KGEN_WARP_DIR", first->warp_folder.c_str(), 1);  // NOLINT(concurrency-mt-unsafe): no thread has started
  return job.settings(first->warp_version);
}

void write_records(const CaptureJob& job, const Settings& settings, std::span<const LiveKernel> all,
                   DatasetBuilder& builder, Counts& no_examples, const std::function<void(std::string_view)>& report) {
  const Pipeline pipeline(settings);
  for (std::size_t start = 0; start < all.size(); start += kChunkSize) {
    const std::span<const LiveKernel> chunk = all.subspan(start, std::min(kChunkSize, all.size() - start));
    std::vector<Kernel> kernels(chunk.size());
    parallel_for(job.jobs, chunk.size(), [&](std::size_t index) {
      Kernel& kernel = kernels[index] = faithful_kernel(capture::read_kernel(chunk[index].folder), job.license);
      if (!kernel.rejection && settings.verify == Verify::Run)
        kernel.observed = capture::read_launches(chunk[index].folder, job.example_values);
      const auto skipped = kernel.observed.empty() ? capture::cause_of_skipping(chunk[index].folder) : std::nullopt;
      pipeline.process(kernel);
      if (skipped) kernel.why_no_examples = *skipped;
    });
    for (std::size_t index = 0; index < chunk.size(); ++index) {
      Kernel& kernel = kernels[index];
      const LiveKernel& live = chunk[index];
      if (const auto& rejection = kernel.rejection) {
        report(fmt::format("{}:{}: refused {}: {} [{}]\n", live.file, live.line, live.name,
                           rejection->detail.substr(0, rejection->detail.find('\n')), rejection->reason));
        builder.refuse({live.file, live.line, live.name, rejection->reason, rejection->detail});
        continue;
      }
      const bool lacks_examples = kernel.record.metadata.verified != name_of(settings.verify);
      if (builder.add(std::move(kernel.record)) && lacks_examples) ++no_examples[kernel.why_no_examples];
    }
  }
}

CaptureResult dataset_from_spool(const CaptureJob& job, const std::string& spool, DatasetBuilder& builder,
                                 const std::function<void(std::string_view)>& report) {
  const std::vector<LiveKernel> kernels = capture::list_kernels(spool);
  const Settings settings = adopt_programs_warp(job, kernels);
  Manifest& manifest = builder.writer().manifest();
  manifest.settings = settings;
  manifest.command = remaking_command(job, settings);
  // An unfinished dataset does not stand in the way of the next attempt.
  if (kernels.empty()) return {manifest};
  CaptureResult result;
  write_records(job, settings, kernels, builder, result.no_examples, report);
  result.manifest = builder.finish();
  return result;
}

}  // namespace

CaptureResult capture_dataset(const CaptureJob& job, const std::function<void(std::string_view)>& report) {
  // A mistake in the flags or the folders must show before the program has run for an hour.
  const Settings settings = job.settings(std::string(newest_dialect().version));
  check_targets(settings);
  DatasetBuilder builder(job.output, DatasetKind::Extracted, settings, remaking_command(job, settings));
  capture::TemporaryFolder temporary;
  const std::string spool = job.spool.empty() ? temporary.path() : std::filesystem::absolute(job.spool).string();
  make_directory(spool);
  capture::list_kernels(spool);

  const capture::CommandEnd end =
      capture::run_command(job.command, spool, settings.verify == Verify::Run ? job.example_values : 0);
  try {
    if (end.loss) throw Error(fmt::format("not every kernel and launch could be saved: {}", *end.loss));
    CaptureResult result = dataset_from_spool(job, spool, builder, report);
    result.status = end.status;
    return result;
  } catch (const std::exception& error) {
    if (job.spool.empty()) temporary.keep();
    throw Error(
        fmt::format("{}\nThe dataset is unfinished, and the raw capture is kept. Run this again with `--keep {}` "
                    "to add to it, and with `true` as the command to use it as it is.",
                    error.what(), shell_word(spool)));
  }
}

std::string capture_summary(const CaptureResult& result, const std::string& directory) {
  const Manifest& manifest = result.manifest;
  std::string text = fmt::format("Kernels launched: {}.\n", manifest.attempts()) + summary_text(manifest, directory);
  std::vector<std::string> causes;
  for (const auto& [cause, count] : result.no_examples) causes.push_back(fmt::format("{} {}", cause, count));
  return causes.empty() ? text : fmt::format("{}Records without examples: {}\n", text, fmt::join(causes, ", "));
}

}  // namespace kgen
