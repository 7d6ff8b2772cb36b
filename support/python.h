// The user's Python, for the few jobs whose library has no C++ package: Parquet and tokenizers.
#pragma once

#include <sys/types.h>

#include <cstdio>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kgen {

// The virtual or conda environments that may hold Warp or a library, best first.
std::vector<std::string> python_environments();

// The first Python that can import the module. Throws Error, saying what `user` lacks and how to get it.
std::string find_python(const std::string& module, std::string_view user);

// A running script, with no shell. Its standard input and output are this object's.
class PythonScript {
 public:
  // `task` goes before the cause in every Error, as in "cannot read x.parquet".
  PythonScript(const std::string& python, std::string_view script, const std::vector<std::string>& arguments,
               std::string task);
  PythonScript(const PythonScript&) = delete;
  PythonScript& operator=(const PythonScript&) = delete;
  ~PythonScript();

  void write(std::string_view bytes);
  // Zero once the script has ended well. If it fails, throws Error with the last line of its errors.
  std::size_t read(std::span<char> buffer);
  void wait();  // For a script whose output does not matter.

 private:
  [[noreturn]] void fail(std::string_view cause) const;

  std::string task_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> errors_;
  int socket_ = -1;
  pid_t process_ = 0;
};

}  // namespace kgen
