#include "tools/export/export.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <unordered_set>

#include "batch/interrupt.h"
#include "pipeline/by_source.h"
#include "support/hash.h"
#include "tools/export/filter.h"
#include "tools/export/kernelbench.h"
#include "tools/export/rows.h"
#include "tools/export/staging.h"
#include "tools/scan.h"

namespace kgen::exporting {
namespace {

namespace fs = std::filesystem;

// Rows among the records would be read as records, by this export or by the next command.
void require_output_outside_records(const ExportOptions& options) {
  if (!fs::is_directory(options.path)) return;
  const fs::path data = fs::path(options.path) / "data";
  const fs::path records = fs::canonical(fs::is_directory(data) ? data : fs::path(options.path));
  const fs::path output = fs::weakly_canonical(fs::current_path() / options.output);
  if (std::ranges::mismatch(records, output).in1 == records.end()) {
    throw UsageError(
        fmt::format("{} is among the records that are to be read: name another directory", options.output));
  }
}

// Records from outside a dataset are split as a dataset's would be.
Split split_for(const ScannedRecord& scanned) {
  return scanned.place.split.value_or(split_of(scanned.record.metadata.structure, Settings().split));
}

const RowOptions& checked_rows(const ExportOptions& options, Source source) {
  check_kernelbench_options(options, source);
  return options.rows;
}

class Export {
 public:
  explicit Export(const ExportOptions& options)
      : options_(options),
        scan_(options.path, options.jobs),
        rows_(checked_rows(options, scan_.source()), scan_.source()) {}

  ExportResult run(const InterruptWatch& watch) {
    check_bounds(options_.filter, options_.rows);
    require_output_outside_records(options_);
    const auto converter = options_.format == Format::Parquet ? std::optional(ParquetConverter()) : std::nullopt;
    for (const std::string& path : options_.filter.without_structures_of) read_structures(path);
    Staging staging(options_.output, options_.overwrite);
    for (const Split split : kSplits) {
      writers_.emplace_back(staging.path(), split, options_, converter ? &*converter : nullptr);
    }
    if (options_.rows.form == Form::KernelBench) problems_.emplace(staging.path());
    const auto stop_if_interrupted = [&] {
      if (watch.interrupted()) throw Error("interrupted");
    };
    scan_.run([&](ScannedRecord& scanned) {
      stop_if_interrupted();
      return prepare(scanned);
    });
    finish();
    stop_if_interrupted();
    replace_file(staging.path() + "/" + kCardFile, export_card(options_, result_));
    replace_file(staging.path() + "/" + kExportFile, export_json(options_, result_));
    staging.publish();
    return result_;
  }

 private:
  void read_structures(const std::string& path) {
    Scan(path, options_.jobs).run([&](ScannedRecord& scanned) {
      return [&] { unwanted_structures_.insert(scanned.record.metadata.structure); };
    });
  }

  std::optional<std::string_view> why_left_out(const Row& row) const {
    if (!row.left_out.empty()) return row.left_out;
    if (row.json.size() > kLongestLine && options_.format != Format::Parquet) return "being too long for JSON readers";
    return excluding_flag(options_.filter, row);
  }

  Scan::InOrder prepare(ScannedRecord& scanned) {
    Record& record = scanned.record;
    auto excluded =
        excluding_flag(options_.filter, record, options_.filter.lines.is_set() ? kernel_lines(record) : std::nullopt);
    if (unwanted_structures_.contains(record.metadata.structure)) excluded = "--without-structures-of";
    Row row;
    if (!excluded) {
      if (options_.rows.with_record && record.is_converted())
        throw UsageError("--with-record: a record in the older format cannot be judged");
      row = problems_ ? kernelbench_problem(record, options_.elements.value_or(kMostElements)) : rows_.make(record);
      excluded = why_left_out(row);
    }
    return [this, &scanned, excluded, line = std::move(row.json)] {
      const Metadata& metadata = scanned.record.metadata;
      vocabulary_.add(metadata);
      if (excluded) {
        ++result_.filtered[std::string(*excluded)];
        return;
      }
      if (metadata.origin && !metadata.origin->license.empty()) result_.licenses.insert(metadata.origin->license);
      const Split split = options_.split.value_or(split_for(scanned));
      problems_ ? problems_->add(split, scanned.record, line) : writers_[static_cast<int>(split)].add(line);
      result_.checksum = hash64(line, result_.checksum + static_cast<int>(split));
    };
  }

  void finish() {
    result_.warnings = scan_.warnings();
    std::ranges::move(vocabulary_.check(options_.filter), std::back_inserter(result_.warnings));
    for (SplitWriter& writer : writers_) std::ranges::copy(writer.finish(), std::back_inserter(result_.files));
    if (problems_) result_.files = problems_->files();
    if (result_.files.empty()) {
      std::string causes;
      for (const auto& [flag, records] : result_.filtered) causes += fmt::format("\n  {} left out {}", flag, records);
      throw Error("no record passes the filters, so nothing was written:" + causes);
    }
    result_.prompts = rows_.settled_prompts();
    if (scan_.manifest()) result_.dataset_command = scan_.manifest()->command;
  }

  const ExportOptions& options_;
  Scan scan_;
  const RowMaker rows_;
  Vocabulary vocabulary_;
  std::unordered_set<std::uint64_t> unwanted_structures_;
  std::vector<SplitWriter> writers_;
  std::optional<ProblemWriter> problems_;  // In their place.
  ExportResult result_;
};

}  // namespace

std::optional<ExportResult> export_dataset(const ExportOptions& options) {
  const InterruptWatch watch;
  try {
    return Export(options).run(watch);
  } catch (const Error&) {
    // Ctrl-C also reaches the Parquet script, whose failure is then no fault.
    if (watch.interrupted()) return std::nullopt;
    throw;
  }
}

}  // namespace kgen::exporting
