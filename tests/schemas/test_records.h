// What tests of datasets share: a folder to write in, and a record to write.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <string>

#include "schemas/record.h"
#include "support/error.h"

namespace kgen {

class ScratchFolder {
 public:
  ScratchFolder() : path_(std::filesystem::temp_directory_path() / "kgen-test-XXXXXX") {
    if (!mkdtemp(path_.data())) throw std::runtime_error("cannot make a scratch folder");
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ~ScratchFolder() { std::filesystem::remove_all(path_); }

  const std::string& path() const { return path_; }
  std::string operator/(std::string_view name) const { return path_ + "/" + std::string(name); }

 private:
  std::string path_;
};

// Well formed, but its texts are not a real kernel's.
inline Record example_record(const std::string& python_source = "def scale(): ...\n") {
  Record record{record_id(python_source), python_source, std::nullopt, "void scale() {\n}", ""};
  record.metadata = {"scale", "scalar_param", "Scales.", "cpu",    42,       7,   "none", 0xabc, {"atomic", "if"}, 1,
                     0,       "0.1.0",        "1.17.0",  "22.1.0", "x86-64", "O2"};
  return record;
}

// The message of the Error that the action throws.
template <typename Action>
std::string error_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace kgen
