// Any bytes must end in text or a Refusal: never a crash, a hang or another exception.

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <string>

#include "extractor/project/gather.h"
#include "extractor/project/kernels.h"
#include "extractor/translate.h"
#include "language/syntax.h"
#include "support/file.h"
#include "support/random.h"

namespace {

void try_translate(std::string_view source, kgen::Device device) {
  try {
    kgen::Translation translation = kgen::translate(source, device, kgen::newest_dialect());
    kgen::add_backward(translation, device);
  } catch (const kgen::Refusal&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer
  }
}

void try_extract(std::string_view source) {
  using namespace kgen::project;
  static const std::string kPath = "/proc/self/fd/" + std::to_string(memfd_create("fuzz", 0));
  kgen::write_file(kPath, source);
  Resolver resolver(Modules(std::vector<std::string>()), kgen::newest_dialect());
  const auto attempt = [](const auto& work) {
    try {
      work();
    } catch (const ProjectRefusal& refusal) {
      describe_at(refusal.position(), refusal.what());
    }
  };
  attempt([&] {
    for (const FoundKernel& kernel : find_kernels(resolver.modules(), resolver.load(kPath))) {
      if (!kernel.refusal) attempt([&] { try_translate(gather_kernel(resolver, kernel).text, kgen::Device::Cuda); });
    }
  });
}

}  // namespace

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t max_size);

// Most byte edits stop at the parser, so two times in three one node's text takes the place of another's.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t max_size,
                                               unsigned seed) {
  kgen::RandomStream random(seed, 0, "mutation");
  const std::string source(data, data + size);
  const kgen::syntax::Tree tree = kgen::syntax::parse(source);
  std::vector<std::string_view> parts;
  for (const kgen::syntax::Node* statement : tree.statements) {
    kgen::syntax::walk(*statement, [&](const kgen::syntax::Node& node) { parts.push_back(node.source); });
  }
  if (parts.empty() || random.chance(1.0 / 3)) return LLVMFuzzerMutate(data, size, max_size);
  const std::string_view victim = random.pick(parts);
  const std::string_view extreme =
      random.pick<std::string_view>({"0", "-1", "2147483647", "-2147483648", "1e999", "4096", "()", "::-1"});
  const std::string_view donor = random.chance(0.2) ? extreme : random.pick(parts);
  return std::string(source)
      .replace(victim.data() - source.data(), victim.size(), donor)
      .copy(reinterpret_cast<char*>(data), max_size);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view source(reinterpret_cast<const char*>(data), size);
  source.starts_with("import") ? try_extract(source) : try_translate(source, kgen::Device::Cpu);
  return 0;
}
