// Loads a project's files, and finds the file that an import means.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "extractor/project/scope.h"

namespace kgen::project {

class Modules {
 public:
  // Absolute imports are looked for at and in the given paths, in the importing file's own package, and beside that
  // file.
  explicit Modules(std::vector<std::string> given_paths) : given_paths_(std::move(given_paths)) {}

  // One source that is in no folder, so that it can import no other. Its path is empty.
  explicit Modules(SourceFile only);

  // Throws ProjectRefusal if the file cannot be read.
  PythonModule& load(const std::string& path);

  // Null if it is not among the given files. Throws as load() does.
  PythonModule* find(const PythonModule& importer, std::string_view dotted);

  // `package.name`, if that is a file or folder.
  PythonModule* submodule(const PythonModule& package, std::string_view name);

  bool take_much_memory() const;
  void clear();

 private:
  PythonModule* module_at(const std::string& stem);

  std::vector<std::string> given_paths_;
  std::map<std::string, std::unique_ptr<PythonModule>> modules_;
  std::map<std::pair<const PythonModule*, std::string>, PythonModule*> imports_;
  bool reads_files_ = true;
  std::size_t loaded_bytes_ = 0;
};

// The dotted name of the module that the import takes its name from: `a` for `import a.b`.
std::string_view imported_module(const Binding& import);

}  // namespace kgen::project
