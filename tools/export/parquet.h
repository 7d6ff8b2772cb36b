// Parquet comes from Apache Arrow, through a small script on pyarrow: Debian has no package of Arrow for C++.
#pragma once

#include <string>

namespace kgen::exporting {

class ParquetConverter {
 public:
  // Finds a Python that has pyarrow. Throws Error, saying how to get one, if there is none.
  ParquetConverter();

  // Throws Error with the script's own message.
  void convert(const std::string& jsonl_path, const std::string& parquet_path) const;

 private:
  std::string python_;
};

}  // namespace kgen::exporting
