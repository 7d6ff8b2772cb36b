// The page is fixed markup, style and script, and one block of JSON. Nothing from the dataset is ever markup.
#include <fmt/core.h>

#include "schemas/json_writer.h"
#include "tools/stats/report.h"

namespace kgen::stats {
namespace {

constexpr std::string_view kPage =
#include "page.html.inc"
    ;
constexpr std::string_view kStyle =
#include "page.css.inc"
    ;
constexpr std::string_view kScript =
#include "page.js.inc"
    ;

constexpr std::size_t kLongestText = 128 << 10;
constexpr std::size_t kMostValues = 256;  // Of one argument of an example.

// Keeps the page small enough to open, whatever the records hold.
void shorten(Record& record) {
  const auto cut = [](std::string& text) {
    if (text.size() <= kLongestText) return;
    const std::size_t end = std::min(text.rfind('\n', kLongestText), kLongestText);
    text = fmt::format("{}\n[{} more bytes are in the record]", text.substr(0, end), text.size() - end);
  };
  cut(record.python_source);
  if (record.specification) cut(*record.specification);
  for (const TextField& field : kTextFields) {
    auto& text = record.*field.member;
    if (field.base64) text.reset();
    if (text) cut(*text);
  }
  if (!record.examples) return;
  for (Example& example : *record.examples) {
    for (auto* arguments : {&example.launch.inputs, &example.outputs}) {
      for (Argument& argument : *arguments) argument.values.resize(std::min(argument.values.size(), kMostValues));
    }
  }
}

std::string page_data(const Statistics& statistics) {
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  json.key("stats").raw(json_report(statistics));
  json.key("samples").begin_array();
  for (ScannedRecord sample : statistics.samples) {
    shorten(sample.record);
    std::string record;
    append_record(record, sample.record);
    json.begin_object();
    json.key("split").string(sample.place.split ? name_of(*sample.place.split) : "");
    json.key("record").raw(record);
    json.end_object();
  }
  json.end_array();
  json.end_object();

  // Only `<` can end a script element or open a comment in it, and JSON has it only inside strings.
  std::string escaped;
  for (const char character : text) {
    if (character == '<') {
      escaped += "\\u003c";
    } else {
      escaped += character;
    }
  }
  return escaped;
}

}  // namespace

std::string html_report(const Statistics& statistics) {
  return fmt::format(fmt::runtime(kPage), fmt::arg("style", kStyle), fmt::arg("script", kScript),
                     fmt::arg("data", page_data(statistics)));
}

}  // namespace kgen::stats
