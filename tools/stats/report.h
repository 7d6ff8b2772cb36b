// `kgen stats`, and its three views of one set of measures.
#pragma once

#include <string>

#include "tools/stats/statistics.h"

namespace kgen::stats {

struct StatsOptions {
  std::string path;
  bool json = false;
  std::string html;           // The page's path, if one is wanted.
  std::size_t samples = 200;  // On the page.
  int jobs = 0;
  std::string tokenizer;
};

// Writes the page, prints warnings to stderr, and returns the report. Throws Error.
std::string report(const StatsOptions& options);

std::string text_report(const Statistics& statistics);
std::string json_report(const Statistics& statistics);
std::string html_report(const Statistics& statistics);

}  // namespace kgen::stats
