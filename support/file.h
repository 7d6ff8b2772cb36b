// Files whose every failure, a full disk included, is an Error that names the path and the cause.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace kgen {

// Unbuffered, and closed in child processes.
class File {
 public:
  enum class Mode : std::uint8_t { Read, Append, Overwrite };  // The last two create the file.

  File(std::string path, Mode mode);
  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();

  std::size_t read(std::span<char> buffer);  // Zero at the end.
  void write(std::string_view bytes);
  void close();  // Where a network file system reports a write that failed. The destructor cannot.
  void sync();   // Waits until the file, or the folder's list of names, is on disk.

  int descriptor() const { return descriptor_; }

 private:
  std::string path_;
  int descriptor_ = -1;
};

// Throws "cannot ACTION PATH: CAUSE", with the cause from errno.
[[noreturn]] void throw_file_error(std::string_view action, const std::string& path);

// Refuses a file of more than `limit` bytes.
std::string read_file(const std::string& path, std::size_t limit = std::size_t{1} << 30);

void write_file(const std::string& path, std::string_view bytes);
void append_to_file(const std::string& path, std::string_view bytes);

// After a crash the file has its old bytes or its new ones. It goes through PATH.tmp, so only one writer may call this.
// A device or a pipe is simply written to.
void replace_file(const std::string& path, std::string_view bytes);

// With any missing parents.
void make_directory(const std::string& path);

// The folder that holds the running program, with links resolved. Empty where /proc is missing.
std::string program_folder();

}  // namespace kgen
