#include "support/file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>
#include <utility>

#include "support/error.h"

namespace kgen {

void throw_file_error(std::string_view action, const std::string& path) {
  throw Error(fmt::format("cannot {} {}: {}", action, path, std::generic_category().message(errno)));
}

File::File(std::string path, Mode mode) : path_(std::move(path)) {
  const int flags = mode == Mode::Read ? O_RDONLY : O_WRONLY | O_CREAT | (mode == Mode::Append ? O_APPEND : O_TRUNC);
  descriptor_ = open(path_.c_str(), flags | O_CLOEXEC, 0666);
  if (descriptor_ < 0) throw_file_error(mode == Mode::Read ? "read" : "write", path_);
}

File::File(File&& other) noexcept : path_(std::move(other.path_)), descriptor_(std::exchange(other.descriptor_, -1)) {}

File& File::operator=(File&& other) noexcept {
  std::swap(path_, other.path_);
  std::swap(descriptor_, other.descriptor_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

void File::close() {
  if (::close(std::exchange(descriptor_, -1)) != 0 && errno != EINTR) throw_file_error("write", path_);
}

std::size_t File::read(std::span<char> buffer) {
  const ssize_t count = TEMP_FAILURE_RETRY(::read(descriptor_, buffer.data(), buffer.size()));
  if (count < 0) throw_file_error("read", path_);
  return count;
}

void File::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(descriptor_, bytes.data(), bytes.size()));
    if (count < 0) throw_file_error("write", path_);
    bytes.remove_prefix(count);
  }
}

void File::sync() {
  // Some network file systems cannot sync a folder, and say so with EINVAL.
  if (TEMP_FAILURE_RETRY(fsync(descriptor_)) != 0 && errno != EINVAL) throw_file_error("write", path_);
}

std::string read_file(const std::string& path, std::size_t limit) {
  File file(path, File::Mode::Read);
  std::string bytes;
  char block[1 << 16];
  while (const std::size_t count = file.read(block)) {
    bytes.append(block, count);
    if (bytes.size() > limit) throw Error(fmt::format("{} is larger than the limit of {} bytes", path, limit));
  }
  return bytes;
}

void write_file(const std::string& path, std::string_view bytes) {
  File file(path, File::Mode::Overwrite);
  file.write(bytes);
  file.close();
}

void append_to_file(const std::string& path, std::string_view bytes) {
  File file(path, File::Mode::Append);
  file.write(bytes);
  file.close();
}

void replace_file(const std::string& path, std::string_view bytes) {
  std::error_code ignored;
  if (std::filesystem::is_other(path, ignored)) return write_file(path, bytes);
  const std::string real =
      std::filesystem::is_symlink(path, ignored) ? std::filesystem::weakly_canonical(path).string() : path;
  const std::string draft = real + ".tmp";
  File file(draft, File::Mode::Overwrite);
  try {
    file.write(bytes);
    file.sync();
    file.close();
    if (std::rename(draft.c_str(), real.c_str()) != 0) throw_file_error("replace", path);
  } catch (const Error&) {
    unlink(draft.c_str());
    throw;
  }
  File(std::filesystem::absolute(real).parent_path(), File::Mode::Read).sync();
}

void make_directory(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) throw Error(fmt::format("cannot create the directory {}: {}", path, error.message()));
}

std::string program_folder() {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
}

}  // namespace kgen
