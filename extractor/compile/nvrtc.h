// NVIDIA's run-time compiler, loaded only when it is asked for.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "extractor/compile/target.h"
#include "extractor/installed/warp_install.h"
#include "support/error.h"

namespace kgen::compile {

class Nvrtc {
 public:
  // Throws Error if it is not installed, saying how to get it.
  Nvrtc();
  ~Nvrtc();

  std::string version() const;
  const std::string& path() const;

  // Throws Error if this release cannot compile for the target.
  void require_support(const Target& target) const;

  // Safe to call from many threads at once.
  std::optional<Rejection> make_lto_ir(const Target& target, const WarpHeaders& headers, const KernelText& text,
                                       std::string& lto_ir) const;

 private:
  struct Library;
  std::unique_ptr<Library> library_;
};

}  // namespace kgen::compile
