#include "extractor/compile/nvrtc.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "support/environment.h"

namespace kgen::compile {
namespace {

constexpr const char* kAdvice = "Install the CUDA toolkit, 12 or later, or set KGEN_NVRTC to its libnvrtc.so";

// The library stays loaded until the process ends.
void* open_library() {
  if (const auto chosen = environment("KGEN_NVRTC")) {
    if (void* handle = dlopen(chosen->c_str(), RTLD_LAZY)) return handle;
    throw Error(fmt::format("LTO-IR needs NVRTC, but KGEN_NVRTC cannot be loaded: {}. {}", dlerror(), kAdvice));
  }
  for (const std::string name : {"libnvrtc.so.13", "libnvrtc.so.12"}) {
    for (const auto& path :
         {std::optional(name), find_in_cuda_toolkit("lib64/" + name), find_in_cuda_toolkit("lib/" + name)}) {
      if (void* handle = path ? dlopen(path->c_str(), RTLD_LAZY) : nullptr) return handle;
    }
  }
  throw Error(fmt::format("LTO-IR needs NVRTC, which was not found. {}", kAdvice));
}

}  // namespace

// The part of nvrtc.h that kgen uses. Each function returns 0 on success.
struct Nvrtc::Library {
  using Program = void*;
  using Texts = const char* const*;

  template <typename... Arguments>
  auto find(const char* name) const {
    void* address = dlsym(handle, name);
    if (address == nullptr) throw Error(fmt::format("the NVRTC that was found has no {}. {}", name, kAdvice));
    return reinterpret_cast<int (*)(Arguments...)>(address);
  }

  // A result that is fetched with a pair of functions, such as nvrtcGetLTOIRSize and nvrtcGetLTOIR.
  std::string fetch(Program program, const std::string& getter) const {
    std::size_t size = 0;
    if (find<Program, std::size_t*>((getter + "Size").c_str())(program, &size) != 0) return "";
    std::string bytes(size, '\0');
    return find<Program, char*>(getter.c_str())(program, bytes.data()) == 0 ? bytes : "";
  }

  void* handle = open_library();
  std::string path;
};

Nvrtc::Nvrtc() : library_(std::make_unique<Library>()) {
  Dl_info info{};
  dladdr(reinterpret_cast<void*>(library_->find<>("nvrtcGetLTOIR")), &info);
  library_->path = info.dli_fname != nullptr ? info.dli_fname : "";
}

Nvrtc::~Nvrtc() = default;

std::string Nvrtc::version() const {
  int major = 0;
  int minor = 0;
  library_->find<int*, int*>("nvrtcVersion")(&major, &minor);
  return fmt::format("{}.{}", major, minor);
}

const std::string& Nvrtc::path() const { return library_->path; }

void Nvrtc::require_support(const Target& target) const {
  int count = 0;
  library_->find<int*>("nvrtcGetNumSupportedArchs")(&count);
  std::vector<int> supported(count);
  library_->find<int*>("nvrtcGetSupportedArchs")(supported.data());
  if (std::ranges::count(supported, std::stoi(target.processor.substr(std::strlen("sm_")))) == 0) {
    throw Error(fmt::format("NVRTC {} cannot compile for {}: install a newer CUDA toolkit, or choose another --arch",
                            version(), target.processor));
  }
}

std::optional<Rejection> Nvrtc::make_lto_ir(const Target& target, const WarpHeaders& headers, const KernelText& text,
                                            std::string& lto_ir) const {
  using Program = Library::Program;
  using Texts = Library::Texts;
  // The headers go in by name, so that the output holds no path of this machine.
  std::vector<const char*> names;
  std::vector<const char*> contents;
  for (const auto& [name, content] : headers) {
    names.push_back(name.c_str());
    contents.push_back(content.c_str());
  }
  const std::string source = fmt::format("{}{}\n\n{}\n", fixed_header(target), text.support, text.forward);
  Program program = nullptr;
  if (library_->find<Program*, const char*, const char*, int, Texts, Texts>("nvrtcCreateProgram")(
          &program, source.c_str(), "kernel.cu", static_cast<int>(names.size()), contents.data(), names.data()) != 0) {
    throw Error("NVRTC could not start a compilation");
  }

  const std::vector<std::string> flags = nvrtc_flags(target);
  std::vector<const char*> options(flags.size());
  std::ranges::transform(flags, options.begin(), &std::string::c_str);
  const int status = library_->find<Program, int, Texts>("nvrtcCompileProgram")(
      program, static_cast<int>(options.size()), options.data());
  if (status == 0) lto_ir = library_->fetch(program, "nvrtcGetLTOIR");
  std::string log = library_->fetch(program, "nvrtcGetProgramLog");
  library_->find<Program*>("nvrtcDestroyProgram")(&program);
  if (!lto_ir.empty()) return std::nullopt;
  std::erase(log, '\0');
  return Rejection{"nvrtc_error", log};
}

}  // namespace kgen::compile
