#include "tools/export/kernelbench.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "language/diagnostics.h"
#include "language/syntax.h"
#include "pipeline/by_source.h"
#include "support/utf8.h"
#include "support/words.h"
#include "tensor/interface.h"
#include "tensor/read/read.h"

namespace kgen::exporting {
namespace {

using tensor::Domain;
using tensor::Parameter;
using Role = Parameter::Role;
using Sizes = std::map<std::string, int>;

constexpr std::size_t kLongestProblemName = 100;

std::string indented(std::string_view line) { return line.empty() ? "\n" : fmt::format("    {}\n", line); }

// The harness casts every tensor to float32 before it calls the model.
std::string casts_back(const std::vector<Parameter>& parameters) {
  std::string lines;
  for (const Parameter& it : parameters) {
    if (it.role == Role::Input && it.type != "float32")
      lines += fmt::format("        {0} = {0}.to(torch.{1})\n", it.name, it.type);
  }
  return lines.empty() ? "" : "        # These arrive as floats.\n" + lines;
}

// The module, with `forward` as a method. The harness compares one tensor, so several are joined.
std::string with_model(const std::string& torch_source, const std::vector<Parameter>& parameters) {
  const syntax::Tree tree = syntax::parse(torch_source);
  const syntax::Node& forward = tensor::forward_in(tree);
  const syntax::Node& returning = *forward.body.back();
  const bool returns_several = returning[0].is(syntax::Kind::Tuple);
  std::string text = std::ranges::count(tree.lines, "import torch") > 0 ? "" : "import torch\n";
  for (int number = 1; number <= static_cast<int>(tree.lines.size()); ++number) {
    std::string line(tree.lines[number - 1]);
    if (number < forward.location.line || number > forward.last_line) {
      text += line + '\n';
      continue;
    }
    if (number == forward.location.line) {
      text += "class Model(torch.nn.Module):\n";
      line.insert(line.find('(') + 1, line.ends_with('(') ? "self," : "self, ");
    }
    if (returns_several && number == returning.location.line) line.replace(line.find("return"), 6, "outputs =");
    text += indented(line);
    if (number == forward.body[0]->last_line) text += casts_back(parameters);
    if (returns_several && number == forward.last_line)
      text += "        return torch.cat([output.flatten().float() for output in outputs])\n";
  }
  return text.substr(0, text.find_last_not_of('\n') + 1);
}

// As layers are initialised, so that sums over many terms stay where activations and tolerances mean something.
bool is_weight(const Parameter& input) {
  const std::string& name = input.name;
  const bool is_short = name.starts_with('w') && (name.size() == 1 || name[1] == '_' || std::isdigit(name[1]) != 0);
  return input.shape.size() > 1 && (is_short || name.find("weight") != std::string::npos);
}

std::string drawn_tensor(const Parameter& input) {
  const std::string shape = fmt::format("({}{})", fmt::join(input.shape, ", "), input.shape.size() == 1 ? "," : "");
  const bool is_float = input.type == "float32";
  const auto integers = [&](std::string_view range) {
    return fmt::format("torch.randint({}, {}, dtype=torch.{})", range, shape, input.type);
  };
  if (input.type == "bool") return fmt::format("torch.rand({}) < 0.5", shape);
  switch (input.domain) {
    case Domain::Index: return integers("0, " + input.bound);
    case Domain::Sign: return integers("0, 2") + " * 2 - 1";
    case Domain::Probability: return fmt::format("torch.rand({}) * 0.98 + 0.01", shape);
    case Domain::Positive: return is_float ? fmt::format("torch.rand({}) + 0.5", shape) : integers("1, 10");
    case Domain::Any: break;
  }
  if (!is_float) return integers("-9, 10");
  const std::string fan_in = fmt::format("torch.Size({})[1:].numel()", shape);
  return fmt::format("torch.randn({}){}", shape, is_weight(input) ? fmt::format(" / {} ** 0.5", fan_in) : "");
}

// That of the first example, if there is one.
std::string number_value(const Parameter& number, const Record& record) {
  if (record.examples && !record.examples->empty()) {
    const std::vector<Argument>& inputs = record.examples->front().launch.inputs;
    const auto found = std::ranges::find(inputs, number.name, &Argument::name);
    if (found != inputs.end() && !found->values.empty())
      return fmt::format("{:#}", static_cast<float>(found->values[0]));
  }
  return number.domain == Domain::Sign ? "1.0" : "0.5";
}

std::string input_functions(const Record& record, const std::vector<Parameter>& parameters, const Sizes& sizes) {
  std::string text = "def get_inputs():\n";
  for (const auto& [name, size] : sizes) text += fmt::format("    {} = {}\n", name, size);
  for (const Parameter& it : parameters) {
    if (it.role == Role::Input) text += fmt::format("    {} = {}\n", it.name, drawn_tensor(it));
    if (it.role == Role::Number && !sizes.contains(it.name))
      text += fmt::format("    {} = {}\n", it.name, number_value(it, record));
  }
  const syntax::Tree tree = syntax::parse(record.python_source);
  std::vector<std::string_view> names;
  for (const syntax::Node* parameter : tensor::forward_in(tree).children) names.push_back(parameter->text);
  return text + fmt::format("    return [{}]\n\n\ndef get_init_inputs():\n    return []\n", fmt::join(names, ", "));
}

}  // namespace

void check_kernelbench_options(const ExportOptions& options, Source source) {
  const RowOptions& rows = options.rows;
  if (rows.form != Form::KernelBench) {
    if (options.elements) throw UsageError("--elements needs --form kernelbench");
    return;
  }
  if (source != Source::Tensor) throw UsageError("--form kernelbench needs a dataset made with --source tensor");
  const PromptOptions& prompts = rows.prompts;
  for (const auto& [flag, is_given] : {std::pair{"--task", prompts.task != kDefaultTask},
                                       {"--from", prompts.from != PromptOptions().from},
                                       {"--to", prompts.to.has_value()},
                                       {"--prompt", prompts.prompt.has_value()},
                                       {"--system", !rows.system.empty()},
                                       {"--extra-columns", rows.extra_columns},
                                       {"--with-record", rows.with_record},
                                       {"--tokenizer", !rows.tokenizer.empty()},
                                       {"--format", options.format != Format::Jsonl}}) {
    if (is_given)
      throw UsageError(fmt::format("{} does not apply to --form kernelbench, which writes Python files", flag));
  }
}

Row kernelbench_problem(const Record& record, std::uint64_t elements) try {
  const std::string& source = record.python_source;
  const std::vector<Parameter> parameters = tensor::interface_of(source).parameters;
  if (source.find("float16") != std::string::npos || source.find(".half()") != std::string::npos)
    return {.left_out = "using float16, which the harness would hold to float32's tolerance"};
  if (source.find("prod(") != std::string::npos) return {.left_out = "taking a product, which a long axis ruins"};
  const Sizes sizes = tensor::sizes_for(source, static_cast<std::int64_t>(elements));
  Row row{fmt::format("# kgen record {}\n{}\n\n\n{}", record.id, with_model(source, parameters),
                      input_functions(record, parameters, sizes))};
  row.chars = count_code_points(row.json);
  return row;
} catch (const Refusal&) {
  return {.left_out = "holding PyTorch that kgen cannot read"};
}

void ProblemWriter::add(Split split, const Record& record, const std::string& problem) {
  const std::string folder =
      fmt::format("data/{}/level{}", kgen::name_of(split), static_cast<int>(difficulty_of(record)) + 1);
  const int number = ++counts_[folder];
  if (number == 1) make_directory(directory_ + "/" + folder);
  std::string name = record.metadata.kernel_name.substr(0, kLongestProblemName);
  std::ranges::replace_if(name, [](char letter) { return !words::is_letter(letter) || (letter & 0x80) != 0; }, '_');
  files_.push_back({fmt::format("{}/{}_{}.py", folder, number, name), split, 1, problem.size()});
  write_file(directory_ + "/" + files_.back().path, problem);
}

}  // namespace kgen::exporting
