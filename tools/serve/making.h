// The requests `generate`, `lower` and `problems`.
#pragma once

#include <nlohmann/json.hpp>

#include "pipeline/by_source.h"
#include "pipeline/pipeline.h"
#include "tools/export/rows.h"
#include "tools/serve/recent.h"

namespace kgen::serve {

class Maker {
 public:
  std::string generate(const nlohmann::json& request);
  std::string lower(const nlohmann::json& request);
  std::string problems(const nlohmann::json& request);

 private:
  struct Opened {
    explicit Opened(const Settings& settings) : source(open_source(settings)) {}
    std::shared_ptr<RecordSource> source;
  };

  std::shared_ptr<const RecordSource> source_for(const Settings& settings);

  Recent<Opened, 8> sources_;
  Recent<Pipeline, 4> lowerings_;
  Recent<exporting::RowMaker, 16> row_makers_;  // A mix has one for each of its parts.
};

}  // namespace kgen::serve
