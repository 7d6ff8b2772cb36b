#include "tools/export/parquet.h"

#include <fmt/core.h>

#include "support/python.h"

namespace kgen::exporting {
namespace {

constexpr const char* kScript =
#include "to_parquet.py.inc"
    ;

}  // namespace

ParquetConverter::ParquetConverter()
    : python_(find_python("pyarrow", "--format parquet, unlike --format jsonl.zst,")) {}

void ParquetConverter::convert(const std::string& jsonl_path, const std::string& parquet_path) const {
  PythonScript(python_, kScript, {jsonl_path, parquet_path},
               fmt::format("cannot write {} with {}", parquet_path, python_))
      .wait();
}

}  // namespace kgen::exporting
