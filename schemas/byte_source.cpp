#include "schemas/byte_source.h"

#include <fmt/core.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <cctype>
#include <memory>
#include <vector>

#include "support/error.h"
#include "support/file.h"
#include "support/python.h"

namespace kgen {
namespace {

constexpr std::string_view kPrintTable = R"(
import json, sys, pyarrow.ipc, pyarrow.parquet
path = sys.argv[1]
is_arrow = path.lower().endswith(".arrow")
for batch in pyarrow.ipc.open_stream(pyarrow.OSFile(path)) if is_arrow else pyarrow.parquet.ParquetFile(path).iter_batches(64):
    for row in batch.to_pylist():
        print(json.dumps(row, default=str))
)";

bool ends_with(std::string name, std::string_view extension) {
  std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return name.ends_with(extension);
}

ByteSource open_gzip(const std::string& path) {
  gzFile opened = gzopen(path.c_str(), "rbe");
  if (opened == nullptr) throw_file_error("read", path);
  return [file = std::shared_ptr<gzFile_s>(opened, gzclose)](std::span<char> buffer) {
    const std::size_t count = gzfread(buffer.data(), 1, buffer.size(), file.get());
    int status = Z_OK;
    const char* message = gzerror(file.get(), &status);
    if (count == 0 && status != Z_OK) throw Error(fmt::format("cannot read {}", message));
    return count;
  };
}

class ZstdFile {
 public:
  explicit ZstdFile(const std::string& path) : path_(path), file_(path, File::Mode::Read) {
    if (!context_) throw std::bad_alloc();
  }

  std::size_t read(std::span<char> buffer) {
    ZSTD_outBuffer output{buffer.data(), buffer.size(), 0};
    while (output.pos == 0) {
      if (input_.pos == input_.size) input_ = {block_.data(), file_.read(block_), 0};
      if (input_.size == 0 && !in_frame_) break;
      const std::size_t status = ZSTD_decompressStream(context_.get(), &output, &input_);
      if (ZSTD_isError(status)) throw Error(fmt::format("cannot read {}: {}", path_, ZSTD_getErrorName(status)));
      in_frame_ = status != 0;
      if (input_.size == 0 && output.pos == 0 && in_frame_)
        throw Error(fmt::format("cannot read {}: unexpected end of file", path_));
    }
    return output.pos;
  }

 private:
  std::string path_;
  File file_;
  std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  std::vector<char> block_ = std::vector<char>(ZSTD_DStreamInSize());
  ZSTD_inBuffer input_{};
  bool in_frame_ = false;
};

bool has_format(const std::string& name, const std::string& extension) {
  return ends_with(name, extension) || ends_with(name, extension + ".gz") || ends_with(name, extension + ".zst");
}

}  // namespace

bool is_json_file(const std::string& name) { return has_format(name, ".json"); }

bool is_record_file(const std::string& name) {
  return is_json_file(name) || has_format(name, ".jsonl") || ends_with(name, ".parquet");
}

ByteSource open_bytes(const std::string& path) {
  if (ends_with(path, ".gz")) return open_gzip(path);
  if (ends_with(path, ".zst"))
    return [file = std::make_shared<ZstdFile>(path)](std::span<char> buffer) { return file->read(buffer); };
  if (ends_with(path, ".parquet") || ends_with(path, ".arrow")) {
    static const std::string python = find_python("pyarrow", "reading Parquet or Arrow");
    const auto script = std::make_shared<PythonScript>(python, kPrintTable, std::vector{path}, "cannot read " + path);
    return [script](std::span<char> buffer) { return script->read(buffer); };
  }
  const auto file = std::make_shared<File>(path, File::Mode::Read);
  return [file](std::span<char> buffer) { return file->read(buffer); };
}

}  // namespace kgen
