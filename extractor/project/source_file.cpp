#include "extractor/project/source_file.h"

#include <fmt/core.h>
#include <iconv.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "support/utf8.h"

namespace kgen::project {
namespace {

namespace fs = std::filesystem;

std::string with_plain_line_ends(std::string text) {
  std::size_t kept = 0;
  for (std::size_t index = 0; index < text.size(); ++index) {
    if (text[index] == '\r' && index + 1 < text.size() && text[index + 1] == '\n') continue;
    text[kept++] = text[index] == '\r' ? '\n' : text[index];
  }
  text.resize(kept);
  return text;
}

std::string_view after_first_line(std::string_view text) {
  const std::size_t end = text.find('\n');
  return end == std::string_view::npos ? "" : text.substr(end + 1);
}

// PEP 263: a comment on the first line, or on the second if the first has no code.
std::string declared_encoding(std::string_view text) {
  for (int line = 0; line < 2; ++line) {
    const std::string_view content = python_strip(text.substr(0, text.find('\n')));
    if (!content.empty() && content[0] != '#') break;
    const std::size_t marker = std::min(content.find("coding:"), content.find("coding="));
    if (marker != std::string_view::npos) {
      std::string name;
      for (const char c : python_strip(content.substr(marker + 7))) {
        if (std::isalnum(static_cast<unsigned char>(c)) == 0 && c != '-' && c != '_' && c != '.') break;
        name += c == '_' ? '-' : static_cast<char>(std::tolower(c));
      }
      return name.starts_with("utf-8") || name == "utf8" ? "" : name;
    }
    text = after_first_line(text);
  }
  return "";
}

int line_at(std::string_view text, std::size_t offset) {
  return 1 + static_cast<int>(std::ranges::count(text.substr(0, offset), '\n'));
}

std::string convert_to_utf8(std::string& bytes, const std::string& encoding) {
  // Python writes latin-1 and shift_jis where iconv has LATIN1 and SHIFT-JIS.
  std::string compact = encoding;
  std::erase(compact, '-');
  const auto is_open = [](iconv_t handle) { return reinterpret_cast<std::intptr_t>(handle) != -1; };
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (!is_open(converter)) converter = iconv_open("UTF-8", compact.c_str());
  if (!is_open(converter)) throw Refusal(reason::kUnreadableFile, "unknown encoding " + encoding, {1, 0});
  std::string text(bytes.size() * 4, '\0');
  char* input = bytes.data();
  char* output = text.data();
  std::size_t input_left = bytes.size();
  std::size_t output_left = text.size();
  iconv(converter, &input, &input_left, &output, &output_left);
  iconv_close(converter);
  if (input_left > 0)
    throw Refusal(reason::kUnreadableFile, "this line is not " + encoding, {line_at(bytes, input - bytes.data()), 0});
  text.resize(text.size() - output_left);
  return text;
}

void collect(const fs::path& folder, std::set<fs::path>& seen, std::vector<std::string>& files) {
  std::error_code failure;
  std::vector<fs::path> entries;
  for (fs::directory_iterator entry(folder, failure); !failure && entry != fs::directory_iterator();
       entry.increment(failure))
    entries.push_back(entry->path());
  if (failure) throw Error(fmt::format("cannot list {}: {}", folder.string(), failure.message()));
  // Links come last, so that a file is known by its own name.
  std::ranges::sort(entries, {},
                    [&](const fs::path& entry) { return std::pair(fs::is_symlink(entry, failure), entry); });
  for (const fs::path& entry : entries) {
    const std::string name = entry.filename().string();
    const bool is_folder = fs::is_directory(entry, failure);
    const bool wanted = is_folder ? !fs::exists(entry / "pyvenv.cfg", failure)
                                  : name.ends_with(".py") && fs::is_regular_file(entry, failure);
    if (!wanted || name.starts_with('.') || !seen.insert(fs::canonical(entry, failure)).second) continue;
    if (is_folder) {
      collect(entry, seen, files);
    } else {
      files.push_back(entry.lexically_normal().string());
    }
  }
}

}  // namespace

std::string plain_python(std::string text) {
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  return with_plain_line_ends(std::move(text));
}

std::string decode_python(std::string bytes) {
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) {
    throw Refusal(reason::kUnreadableFile, "the file is UTF-16, which Python does not read; save it as UTF-8", {1, 0});
  }
  const bool marked = bytes.starts_with(kByteOrderMark);
  std::string text = plain_python(std::move(bytes));
  const std::string encoding = declared_encoding(text);
  if (marked && !encoding.empty())
    throw Refusal(reason::kUnreadableFile, "the file has a UTF-8 BOM but declares " + encoding, {1, 0});
  if (!encoding.empty()) return convert_to_utf8(text, encoding);
  if (const std::size_t offset = find_invalid_utf8(text); offset != std::string::npos) {
    throw Refusal(reason::kUnreadableFile, "this line is not UTF-8, and the file has no `# coding:` line",
                  {line_at(text, offset), 0});
  }
  return text;
}

std::string describe_at(const Position& position, std::string_view headline) {
  constexpr std::size_t kLongestQuote = 300;
  std::string_view line = position.file->text;
  for (int number = 1; number < position.location.line; ++number) line = after_first_line(line);
  line = line.substr(0, line.find('\n'));
  std::string indentation;
  for (std::string_view before = line.substr(0, position.location.column); !before.empty();)
    indentation += take_code_point(before) == '\t' ? '\t' : ' ';
  std::string text = fmt::format("{}:{}:{}: {}\n", position.file->path, std::max(position.location.line, 1),
                                 indentation.size() + 1, headline);
  const bool is_device_code = std::ranges::any_of(position.file->device_code, [&](std::pair<int, int> lines) {
    return lines.first <= position.location.line && position.location.line <= lines.second;
  });
  const bool may_hold_value = !is_device_code && line.find_first_of("'\"#0123456789") != std::string_view::npos;
  if (line.empty() || line.size() > kLongestQuote || may_hold_value) return text;
  std::string quoted(line);
  std::ranges::replace_if(
      quoted, [](char c) { return (c >= 0 && c < ' ' && c != '\t') || c == 127; }, '?');  // No terminal escapes.
  return text + fmt::format("  {}\n  {}^\n", quoted, indentation);
}

std::vector<std::string> find_python_files(const std::string& path) {
  std::error_code failure;
  const fs::file_status status = fs::status(path, failure);
  if (failure) throw Error(fmt::format("cannot read {}: {}", path, failure.message()));
  if (fs::is_regular_file(status)) return {path};
  if (!fs::is_directory(status)) throw Error(fmt::format("{} is neither a file nor a folder", path));
  std::set<fs::path> seen = {fs::canonical(path)};
  std::vector<std::string> files;
  collect(path, seen, files);
  std::ranges::sort(files);
  return files;
}

}  // namespace kgen::project
