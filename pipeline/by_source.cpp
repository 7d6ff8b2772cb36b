#include "pipeline/by_source.h"

#include "language/source_profile.h"
#include "language/syntax.h"
#include "pipeline/pipeline.h"
#include "pipeline/tensor_pipeline.h"
#include "tensor/interface.h"

namespace kgen {
namespace {

std::optional<int> forward_lines(std::string_view torch_source) {
  const syntax::Tree tree = syntax::parse(torch_source);
  for (const syntax::Node* statement : tree.statements) {
    if (statement->is(syntax::Kind::Function) && statement->text == "forward")
      return statement->last_line - statement->location.line + 1;
  }
  return std::nullopt;
}

}  // namespace

std::unique_ptr<RecordSource> open_source(const Settings& settings, PipelineExtras extras) {
  if (settings.source == Source::Tensor) return std::make_unique<TensorPipeline>(settings);
  return std::make_unique<Pipeline>(settings, extras);
}

Difficulty difficulty_of(const Record& record) try {
  const std::string& text = record.python_source;
  return record.source == Source::Tensor ? tensor::interface_of(text).difficulty : difficulty_of(text);
} catch (const Refusal&) {
  return Difficulty::Hard;
}

std::optional<int> kernel_lines(const Record& record) try {
  const std::string& text = record.python_source;
  return record.source == Source::Tensor ? forward_lines(text) : profile_source(text).kernel_lines;
} catch (const Refusal&) {
  return std::nullopt;
}

}  // namespace kgen
