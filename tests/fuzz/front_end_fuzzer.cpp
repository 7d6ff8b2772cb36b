// Any bytes must end in text or a Refusal: never a crash, a hang or another exception.

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <string>

#include "extractor/project/gather.h"
#include "extractor/translate.h"
#include "support/file.h"

namespace {

void try_translate(std::string_view source, kgen::Device device) {
  try {
    kgen::translate(source, device);
  } catch (const kgen::Refusal&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer
  }
}

void try_extract(std::string_view source) {
  using namespace kgen::project;
  static const std::string kPath = "/proc/self/fd/" + std::to_string(memfd_create("fuzz", 0));
  kgen::write_file(kPath, source);
  Resolver resolver({});
  const auto attempt = [](const auto& work) {
    try {
      work();
    } catch (const ProjectRefusal& refusal) {
      describe_at(refusal.position(), refusal.what());
    }
  };
  attempt([&] {
    for (const Decorated& candidate : resolver.load(kPath).decorated) {
      if (is_kernel(resolver, candidate))
        attempt([&] { try_translate(gather_kernel(resolver, candidate).text, kgen::Device::Cuda); });
    }
  });
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view source(reinterpret_cast<const char*>(data), size);
  source.starts_with("import") ? try_extract(source) : try_translate(source, kgen::Device::Cpu);
  return 0;
}
