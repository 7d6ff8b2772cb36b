// The requests `generate`, `lower` and `problems`.
#pragma once

#include <nlohmann/json.hpp>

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
  std::shared_ptr<const Pipeline> pipeline_for(const Settings& settings);

  Recent<Pipeline, 4> pipelines_;
  Recent<exporting::RowMaker, 4> row_makers_;
};

}  // namespace kgen::serve
