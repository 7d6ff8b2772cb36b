#include "schemas/byte_source.h"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <cctype>
#include <memory>

#include "support/error.h"
#include "support/file.h"
#include "support/python.h"

namespace kgen {
namespace {

constexpr std::string_view kPrintParquet = R"(
import json, sys, pyarrow.parquet
for batch in pyarrow.parquet.ParquetFile(sys.argv[1]).iter_batches(64):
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

}  // namespace

bool is_json_file(const std::string& name) { return ends_with(name, ".json") || ends_with(name, ".json.gz"); }

bool is_record_file(const std::string& name) {
  return is_json_file(name) || ends_with(name, ".jsonl") || ends_with(name, ".jsonl.gz") || ends_with(name, ".parquet");
}

ByteSource open_bytes(const std::string& path) {
  if (ends_with(path, ".gz")) return open_gzip(path);
  if (ends_with(path, ".parquet")) {
    static const std::string python = find_python("pyarrow", "reading Parquet");
    const auto script = std::make_shared<PythonScript>(python, kPrintParquet, std::vector{path}, "cannot read " + path);
    return [script](std::span<char> buffer) { return script->read(buffer); };
  }
  const auto file = std::make_shared<File>(path, File::Mode::Read);
  return [file](std::span<char> buffer) { return file->read(buffer); };
}

}  // namespace kgen
