#include "tools/export/split_writer.h"

#include <fmt/core.h>
#include <zstd.h>

#include <filesystem>

#include "support/error.h"

namespace kgen::exporting {
namespace {

constexpr std::size_t kPendingBytes = kMegabyte;

}  // namespace

SplitWriter::SplitWriter(std::string directory, Split split, const ExportOptions& options,
                         const ParquetConverter* converter)
    : directory_(std::move(directory)),
      split_(split),
      format_(options.format),
      file_bytes_(options.file_bytes),
      converter_(converter),
      compressor_(nullptr, ZSTD_freeCCtx) {
  if (format_ != Format::ZstdJsonl) return;
  compressor_.reset(ZSTD_createCCtx());
  if (!compressor_) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(compressor_.get(), ZSTD_c_checksumFlag, 1);
}

void SplitWriter::add(std::string_view line) {
  if (!file_) {
    files_.push_back({fmt::format("data/{}-{:05}.{}", kgen::name_of(split_), files_.size(), name_of(format_)), split_});
    file_.emplace(rows_path(), File::Mode::Overwrite);
    added_ = 0;
  }
  pending_ += line;
  added_ += line.size();
  ++files_.back().rows;
  if (added_ >= file_bytes_) {
    close_file();
  } else if (pending_.size() >= kPendingBytes) {
    write_pending(false);
  }
}

const std::vector<ExportedFile>& SplitWriter::finish() {
  if (file_) close_file();
  return files_;
}

void SplitWriter::write_pending(bool is_last) {
  if (compressor_) {
    std::string block(ZSTD_CStreamOutSize(), '\0');
    ZSTD_inBuffer input{pending_.data(), pending_.size(), 0};
    std::size_t unflushed = 0;
    do {
      ZSTD_outBuffer output{block.data(), block.size(), 0};
      unflushed = ZSTD_compressStream2(compressor_.get(), &output, &input, is_last ? ZSTD_e_end : ZSTD_e_continue);
      if (ZSTD_isError(unflushed))
        throw Error(fmt::format("cannot compress {}: {}", path(), ZSTD_getErrorName(unflushed)));
      file_->write({block.data(), output.pos});
    } while (is_last ? unflushed > 0 : input.pos < input.size);
  } else {
    file_->write(pending_);
  }
  pending_.clear();
}

void SplitWriter::close_file() {
  write_pending(true);
  if (format_ == Format::Parquet) {
    file_->close();
    converter_->convert(rows_path(), path());
    std::filesystem::remove(rows_path());
    file_.emplace(path(), File::Mode::Append);
  }
  file_->sync();
  file_->close();
  file_.reset();
  files_.back().bytes = std::filesystem::file_size(path());
}

}  // namespace kgen::exporting
