// The files of one split of an export.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/file.h"
#include "tools/export/options.h"
#include "tools/export/parquet.h"

struct ZSTD_CCtx_s;

namespace kgen::exporting {

struct ExportedFile {
  std::string path;  // From the export's directory.
  Split split = Split::Train;
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;
};

// A split without rows gets no file.
class SplitWriter {
 public:
  // `directory` has a folder named data. The converter is needed for Parquet only.
  SplitWriter(std::string directory, Split split, const ExportOptions& options, const ParquetConverter* converter);

  void add(std::string_view line);

  // Once this returns, the files are on disk.
  const std::vector<ExportedFile>& finish();

 private:
  std::string path() const { return directory_ + "/" + files_.back().path; }
  std::string rows_path() const { return path() + (format_ == Format::Parquet ? ".rows" : ""); }
  void write_pending(bool is_last);
  void close_file();

  std::string directory_;
  Split split_;
  Format format_;
  std::uint64_t file_bytes_;
  const ParquetConverter* converter_;
  std::unique_ptr<ZSTD_CCtx_s, std::size_t (*)(ZSTD_CCtx_s*)> compressor_;
  std::vector<ExportedFile> files_;
  std::optional<File> file_;
  std::uint64_t added_ = 0;  // To the open file.
  std::string pending_;
};

}  // namespace kgen::exporting
