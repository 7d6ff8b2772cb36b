#include "extractor/project/modules.h"

#include <algorithm>
#include <filesystem>

#include "extractor/lower/lower.h"
#include "support/file.h"

namespace kgen::project {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxCachedBytes = 64 << 20;

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

}  // namespace

Modules::Modules(SourceFile only) : reads_files_(false) {
  modules_[""] = read_module("", std::make_shared<SourceFile>(std::move(only)));
}

PythonModule& Modules::load(const std::string& path) {
  if (!reads_files_) return *modules_.at(path);
  std::error_code ignored;
  const std::string absolute = fs::absolute(path).lexically_normal().string();
  std::unique_ptr<PythonModule>& module = modules_[absolute];
  if (module != nullptr) return *module;
  auto file = std::make_shared<SourceFile>(SourceFile{path});
  try {
    if (fs::exists(path, ignored)) {
      if (fs::file_size(path, ignored) > kMaxSourceBytes)
        throw Refusal(reason::kLimitExceeded, "the file is larger than 4 MB");
      file->text = decode_python(read_file(path, kMaxSourceBytes));
    }
  } catch (const Refusal& refusal) {
    throw ProjectRefusal(refusal.reason(), refusal.what(), {file, refusal.location()});
  } catch (const Error& error) {
    throw ProjectRefusal(reason::kUnreadableFile, error.what(), {file});
  }
  loaded_bytes_ += file->text.size();
  module = read_module(absolute, file);
  return *module;
}

bool Modules::take_much_memory() const { return reads_files_ && loaded_bytes_ >= kMaxCachedBytes; }

void Modules::clear() {
  imports_.clear();
  modules_.clear();
  loaded_bytes_ = 0;
}

// A package, a module, or a plain folder, in Python's order.
PythonModule* Modules::module_at(const std::string& stem) {
  std::error_code ignored;
  const std::string package = stem + "/__init__.py";
  const std::string path = is_file(package)                  ? package
                           : is_file(stem + ".py")           ? stem + ".py"
                           : fs::is_directory(stem, ignored) ? package
                                                             : "";
  if (path.empty()) return nullptr;
  const std::string nearby = fs::path(path).lexically_proximate(fs::current_path()).string();
  return &load(nearby.starts_with("..") ? path : nearby);
}

PythonModule* Modules::find(const PythonModule& importer, std::string_view dotted) {
  if (!reads_files_) return nullptr;
  const auto known = imports_.find({&importer, std::string(dotted)});
  if (known != imports_.end()) return known->second;
  const std::size_t dots = std::min(dotted.find_first_not_of('.'), dotted.size());
  std::string relative(dotted.substr(dots));
  std::ranges::replace(relative, '.', '/');
  fs::path folder = fs::path(importer.path).parent_path();
  std::vector<fs::path> candidates;
  if (dots > 0) {
    for (std::size_t level = 1; level < dots; ++level) folder = folder.parent_path();
    candidates = {relative.empty() ? folder : folder / relative};
  } else {
    // The folder above a package may be site-packages, so it is searched for that package alone.
    const std::string top = relative.substr(0, relative.find('/'));
    for (fs::path above = folder; above.has_relative_path(); above = above.parent_path()) {
      if (above.filename() == top) candidates.insert(candidates.begin(), above.parent_path() / relative);
    }
    for (const fs::path root : given_paths_) {
      if (root.stem() == top) candidates.push_back(root.parent_path() / relative);
      if (!is_file(root / "__init__.py"))
        candidates.insert(candidates.end(), {root / relative, root / "src" / relative});
    }
    candidates.insert(is_file(folder / "__init__.py") ? candidates.end() : candidates.begin(), folder / relative);
  }
  // A folder without __init__.py counts only if nothing else has the name.
  const auto regular = std::ranges::find_if(
      candidates, [](const fs::path& stem) { return is_file(stem / "__init__.py") || is_file(stem.string() + ".py"); });
  PythonModule* found = regular != candidates.end() ? module_at(regular->string()) : nullptr;
  for (auto stem = candidates.begin(); stem != candidates.end() && found == nullptr; ++stem)
    found = module_at(stem->string());
  return imports_[{&importer, std::string(dotted)}] = found;
}

PythonModule* Modules::submodule(const PythonModule& package, std::string_view name) {
  return package.path.ends_with("/__init__.py") ? find(package, "." + std::string(name)) : nullptr;
}

std::string_view imported_module(const Binding& import) {
  if (import.statement->is(Kind::ImportFrom)) return import.statement->text;
  const std::string_view dotted = import.alias->text;
  return import.alias->children.empty() ? dotted.substr(0, dotted.find('.')) : dotted;
}

}  // namespace kgen::project
