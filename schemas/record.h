// One training pair. docs/dataset.md describes each field.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "language/dialect.h"
#include "language/launch.h"
#include "schemas/source.h"
#include "support/error.h"

namespace kgen {

inline constexpr std::string_view kExtractedCategory = "extracted";
inline constexpr std::string_view kCapturedCategory = "captured";
inline constexpr const char* kUnknownCategory = "unknown";  // Of a record in the older format that names none.
inline constexpr std::string_view kHasGradients = "gradients";
inline constexpr std::string_view kNotRun = "not_run";

// Where a real kernel was found. A generated record holds these fields too, blank, so that all have the same columns.
struct Origin {
  std::string file;
  int line = 0;
  std::string license;

  // The top folder of `file`, or else its name without ".py".
  std::string project() const;

  bool operator==(const Origin&) const = default;
};

// Only a Warp kernel has a block size, shared bytes, a Warp version, backward code or an origin.
struct Metadata {
  std::string kernel_name;
  std::string category;
  std::string description;
  std::string device;
  std::uint64_t seed = 0;
  std::uint64_t index = 0;
  std::string verified;
  std::uint64_t structure = 0;
  std::vector<std::string> features;
  int block_size = 1;
  int shared_bytes = 0;
  std::string kgen_version;
  std::string warp_version;
  std::string llvm_version;
  std::string target;  // The architectures that the record holds code for, such as "x86-64,sm_80".
  std::string opt;
  std::optional<std::string> backward;  // With --backward: kHasGradients, or why no example has any.
  std::optional<Origin> origin;

  bool operator==(const Metadata&) const = default;
};

// A field that was not asked for has no value. kTextFields in targets.h lists the optional texts.
struct Record {
  std::string id;
  std::string python_source;                 // Stored under SourceInfo::program_field.
  std::optional<std::string> specification;  // Records of kgen 0.1.0 have none.
  std::optional<std::string> cpp_forward;
  std::optional<std::string> cpp_support;
  std::optional<std::string> cpp_backward;
  std::optional<std::string> cpp_backward_support;
  std::optional<std::string> llvm_ir;
  std::optional<std::string> assembly;
  std::optional<std::string> cuda_forward;
  std::optional<std::string> cuda_support;
  std::optional<std::string> cuda_backward;
  std::optional<std::string> cuda_backward_support;
  std::optional<std::string> nvvm_ir;
  std::optional<std::string> ptx;
  std::optional<std::string> lto_ir;  // Base64.
  std::optional<std::string> mlir;
  std::optional<std::string> amdgcn;
  std::optional<std::string> numpy_source;  // Empty where NumPy cannot say the same.
  std::optional<std::string> cuda_source;
  std::optional<std::string> cuda_unfused;
  std::optional<std::vector<Example>> examples;
  Metadata metadata;
  Source source = Source::Warp;

  // By the reader, from the older Python pipeline's format. It has no support code, examples, settings or versions.
  bool is_converted() const { return metadata.kgen_version.empty(); }

  bool operator==(const Record&) const = default;
};

std::string record_id(std::string_view python_source);

bool has_gradients(const Record& record);  // In any example.

// That of the record's Warp version; the oldest for the older format. Throws Error, listing the supported versions.
const Dialect& dialect_of(const Record& record);

enum class FileFormat : std::uint8_t { Jsonl, Json };

// Appends the record and a newline: as one line for FileFormat::Jsonl, indented for FileFormat::Json.
void append_record(std::string& out, const Record& record, FileFormat layout = FileFormat::Jsonl);

// Arrow's JSON reader, and so `datasets`, refuses a whole file for one longer line.
inline constexpr std::size_t kLongestLine = 1'000'000;
inline constexpr const char* kRecordTooLarge = "record_too_large";

// An object of some other kind, such as a summary that lies among records.
class NotARecord : public Error {
 public:
  using Error::Error;
};

// Reads either format. Throws Error, naming the field, for text that is not a record. Safe from many threads.
Record parse_record(std::string_view json);

}  // namespace kgen
