// Finding Warp, and caching its precompiled headers.
#include <gmock/gmock.h>

#include <filesystem>
#include <thread>

#include "extractor/compile/header_cache.h"
#include "extractor/installed/warp_install.h"
#include "support/environment.h"
#include "support/file.h"
#include "tests/compile/sample_kernels.h"
#include "tests/schemas/test_records.h"

namespace kgen::compile {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

std::string oldest_headers() { return find_warp_headers(oldest_dialect()); }

class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value) : name_(name), old_(environment(name).value_or("")) {
    setenv(name, value.c_str(), 1);
  }
  ~ScopedVariable() { old_.empty() ? unsetenv(name_) : setenv(name_, old_.c_str(), 1); }

 private:
  const char* name_;
  std::string old_;
};

class HeaderCache : public testing::Test {
 protected:
  std::string fetch(const std::string& key) {
    return cached_bytes(key, [&] {
      ++builds;
      return bytes_for(key);
    });
  }
  static std::string bytes_for(const std::string& key) { return key + std::string(1 << 20, '\0'); }
  std::vector<fs::path> files() const { return {fs::directory_iterator(folder / "cache"), fs::directory_iterator()}; }

  ScratchFolder folder;
  ScopedVariable place{"KGEN_CACHE_DIR", folder / "cache"};
  std::atomic<int> builds = 0;
};

TEST_F(HeaderCache, BuildsOncePerKey) {
  for (const char* key : {"a", "b", "a", "b"}) EXPECT_TRUE(fetch(key) == bytes_for(key));
  EXPECT_EQ(builds, 2);
}

TEST_F(HeaderCache, ReplacesADamagedOrForeignFile) {
  fetch("other");
  const std::string foreign = read_file(files().front());
  fs::remove(files().front());
  fetch("a");
  const std::string good = read_file(files().front());
  std::string flipped = good;
  flipped[good.size() / 2] ^= 1;
  for (const std::string& bad : {std::string(), good.substr(0, 7), good.substr(0, 4096), flipped, foreign}) {
    write_file(files().front(), bad);
    EXPECT_TRUE(fetch("a") == bytes_for("a"));
    EXPECT_TRUE(read_file(files().front()) == good);
  }
}

TEST_F(HeaderCache, SurvivesConcurrentFirstRuns) {
  std::vector<std::jthread> threads(8);
  for (std::jthread& thread : threads) thread = std::jthread([&] { EXPECT_TRUE(fetch("a") == bytes_for("a")); });
  threads.clear();
  EXPECT_EQ(files().size(), 1);
  builds = 0;
  fetch("a");
  EXPECT_EQ(builds, 0);
}

TEST_F(HeaderCache, DoesWithoutAFolderThatCannotBeWritten) {
  write_file(folder / "cache", "a file is in the way, even for root");
  EXPECT_TRUE(fetch("a") == bytes_for("a"));
}

TEST_F(HeaderCache, ClearsOnlyItsOwnOldFiles) {
  fetch("a");
  write_file(folder / "cache/notes.txt", "");
  for (const fs::path& file : files()) fs::last_write_time(file, fs::last_write_time(file) - std::chrono::days(40));
  fetch("b");
  EXPECT_EQ(files().size(), 2);
  EXPECT_TRUE(fs::exists(folder / "cache/notes.txt"));
}

TEST_F(HeaderCache, NoticesAChangedHeader) {
  const std::string copy = folder / "native";
  make_directory(copy);
  write_file(copy + "/version.h", read_file(oldest_headers() + "/version.h"));
  write_file(copy + "/deterministic.h", "");
  const ScopedVariable warp("KGEN_WARP_DIR", copy);
  const CompileRequest request = {
      "k",
      {"struct wp_args_k { int x; };",
       "void k_cpu_kernel_forward(launch_bounds_t dim, long, wp_args_k* args) { args->x = answer(); }"}};
  for (const std::string answer : {"41", "42"}) {
    write_file(copy + "/builtin.h", "struct launch_bounds_t {}; inline int answer() { return " + answer + "; }");
    EXPECT_THAT(compile_one(compiler_with({.llvm_ir = true}), request).llvm_ir, HasSubstr("store i32 " + answer));
  }
}

TEST(WarpInstall, IsTakenFromThePackageOrItsNativeFolder) {
  const fs::path native = oldest_headers();
  for (const fs::path& chosen : {native, native.parent_path()}) {
    const ScopedVariable warp("KGEN_WARP_DIR", chosen);
    EXPECT_EQ(oldest_headers(), native);
  }
}

TEST(WarpInstall, ThatIsAbsentIsRefusedAndOneOfAnotherVersionIsPassedOver) {
  const ScratchFolder folder;
  const ScopedVariable warp("KGEN_WARP_DIR", folder.path());
  EXPECT_THAT(error_of(oldest_headers), HasSubstr(folder.path() + ", which has no builtin.h"));
  write_file(folder / "builtin.h", "");
  write_file(folder / "version.h", "#define WP_VERSION_STRING \"1.9.0\"\n");
  EXPECT_EQ(users_warp().value().version, "1.9.0");
  EXPECT_THAT(read_file(oldest_headers() + "/version.h"), HasSubstr("\"1.17.0\""));
}

TEST(NvidiaLibraries, ThatAreUnusableAreRefusedAtOnce) {
  const ScratchFolder folder;
  write_file(folder / "junk", "junk");
  const ScopedVariable nvrtc("KGEN_NVRTC", folder / "junk");
  const ScopedVariable libdevice("KGEN_LIBDEVICE", folder / "junk");
  EXPECT_THAT(error_of([] { compiler_with({.lto_ir = true}); }), HasSubstr("Install the CUDA toolkit"));
  EXPECT_THAT(error_of([] { compiler_with({.ptx = true}); }), HasSubstr("junk is not LLVM bitcode"));
}

}  // namespace
}  // namespace kgen::compile
