#include <gmock/gmock.h>

#include "judge/answer/answer_text.h"
#include "judge/answer/cpp_answer.h"
#include "judge/language.h"
#include "stages/cpp_declarations.h"
#include "support/random.h"

namespace kgen::eval {
namespace {

using testing::HasSubstr;
using testing::Not;

const std::pair<std::string_view, std::string> kKernels[] = {
    {"cpp", "void f_cpu_kernel_forward(\n    wp::launch_bounds_t<1> dim)\n{\n\n    g<s>(1);\n}"},
    {"cpp", "template <bool b>\nstatic void f_cpu_kernel_forward(int i)\n{\n}"},
    {"cuda", "extern \"C\" __global__ void WP_MAXNREG(8) f_cuda_kernel_forward(int i)\n{\n}"},
    {"llvm", "define void @f_cpu_kernel_forward(ptr %0) {\nEntry:\n  ret void\n}"},
    {"ptx", ".version 7.8\n.visible .entry f_cuda_kernel_forward()\n{\nL0:\n\tret;\n}"},
    {"python", "@wp.kernel\ndef f(x: float):\n    \"\"\"As in\n    ```\n    f()\n    ```\n    \"\"\"\n    y = x"},
};

AnswerCode code_in(std::string_view answer, std::string_view language, std::string_view kernel_name) {
  return extract_code(answer, language_named(language).notation, kernel_name);
}

// Puts the code for each %, with every line after the first behind the margin that the first has.
std::string fill(std::string_view form, std::string_view code) {
  std::string text;
  for (const char letter : form) {
    if (letter != '%') {
      text += letter;
      continue;
    }
    std::string margin = text.substr(text.rfind('\n') + 1);
    if (margin.find_first_not_of(" \t>") != std::string::npos) margin = "";
    for (const char each : code) text += each == '\n' ? "\n" + margin : std::string(1, each);
  }
  return text;
}

TEST(ExtractCode, FindsTheCodeInTheFormsThatModelsAnswerIn) {
  for (const char* form : {
           "%",
           "\xEF\xBB\xBF\r\n%\r\n\r\n",
           "```cpp\n%\n```",
           "Here is `void f_cpu_kernel_forward()`:\r\n\r\n```\r\n%\r\n```\r\nIt calls void f.",
           "~~~c++\n%\n~~~\n",
           "````cpp title=\"f.cpp\"\n%\n````",
           "```cpp\n%",
           "```cpp\n%```",
           "Sure: ```cpp\n%\n``` Done.",
           "%\n```\nThat is all.",
           "```text\nsource\n```\nbecomes\n```cpp\n%\n```\nand prints\n```\n1\n```",
           "1. Write:\n\n    ```cpp\n    %\n    ```\n2. Run it.",
           "- ```\n  %\n  ```",
           "> ```\n> %\n> ```",
           "Here's the code:\n\n    %\n\nThat's all, folks!",
           "**Answer**\n%\nThis adds the arrays.\n- it is quick",
           "```\n%\n```\nUse:\n```\nint main() { f_cpu_kernel_forward(1); f_cuda_kernel_forward<<<1, 1>>>(1); }\n```",
           "```\n%\n```\nUse it so:\n```\ndef main():\n    wp.launch(f, 1)\n```",
           "```\n%\n```\n```\nvoid f_cpu_kernel_forward(int);\ndeclare void @f_cpu_kernel_forward(ptr)\n```",
           "<think>\n```\n%\n1\n```\n</think>\n%",
           "%\n1\n</thinking>%",
           "<answer>%</answer>",
           "<answer>\n%",
           "%\n</answer>",
           "So <answer lang=\"c\">\n```\n%\n```\n</answer> and not\n```\n%\n1\n```",
           "<response>\n<my_kernel>\n%\n</my_kernel>\n</response>",
           "<solution>%</solution>\n<reasoning>It adds.</reasoning>",
           "%<|im_end|>\n<|im_start|>user\n```\n%\n1\n```",
           "<|start_header_id|>assistant<|end_header_id|>\n\n%<|eot_id|>",
           "```\n%\n```<|endoftext|><|pad|>",
           "<|channel|>analysis<|message|>%\n1<|end|><|start|>assistant<|channel|>final<|message|>%<|return|>",
           "%</s>",
           "%<end_of_turn>\n<eos>",
           "%<\uFF5Cend\u2581of\u2581sentence\uFF5C>",
       }) {
    for (const auto& [language, code] : kKernels) {
      EXPECT_EQ(code_in(fill(form, code), language, "f").whole, code) << fill(form, code);
    }
  }
  for (const char* nothing : {"", "```\n```", "<|im_end|>", "<think>void f_cpu_kernel_forward() {}</think>"}) {
    EXPECT_EQ(code_in(nothing, "cpp", "f").whole, "");
  }
}

// As each family's chat template writes them.
const std::pair<std::string, std::string> kReasoningMarkers[] = {
    {"<think>\n", "\n</think>\n\n"},
    {"<think> ", " </think> "},
    {"<Thought>", "</Thought>"},
    {"<seed:think>", "</seed:think>"},
    {"<mm:think>", "</mm:think>"},
    {"<think:opensource>", "</think:opensource>"},
    {"<longcat_think>\n", "\n</longcat_think>\n"},
    {"[THINK]", "[/THINK]"},
    {"\u25C1think\u25B7", "\u25C1/think\u25B7"},
    {"<|open|>think<|sep|>", "<|close|>think<|sep|><|open|>response<|sep|>"},
    {"<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>"},
    {"<|channel>thought\n", "\n<channel|>"},
    {"<|inner_prefix|>", "<|inner_suffix|>"},
    {"<|begin_of_thought|>", "<|end_of_thought|>\n<|begin_of_solution|>"},
    {"<|content_thinking|>", "<|end_message|><|message_model|><|content_text|>"},
    {" to=self<|message|>", "<|eom|><|start|>assistant to=user<|message|>"},
    {"<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"},
    {"analysis", "assistantfinal"},
    {"Here is my thought process:\n", "\nHere is my response:\n"},
    {"Here are my reasoning steps:\n", "\n[BEGIN FINAL RESPONSE]\n"},
};

TEST(ExtractCode, TakesTheAnswerAndNeverADraft) {
  for (const auto& [opening, closing] : kReasoningMarkers) {
    for (const auto& [language, code] : kKernels) {
      for (const char* form :
           {"Try:\n```\n%\ndraft\n```\nIt's i // 2; see #3.", "Try:\n```\n%\ndraft", "Try:\n%\n/* \"\"\" draft"}) {
        const std::string draft = fill(form, code);
        for (const std::string& reasoning : {opening + draft + closing, draft + closing}) {
          for (const std::string& answer : {code, "```\n" + code + "\n```\n*/"}) {
            EXPECT_EQ(code_in(reasoning + answer, language, "f").whole, code) << reasoning + answer;
          }
          EXPECT_THAT(code_in(reasoning, language, "f"),
                      testing::FieldsAre(Not(HasSubstr("f")), Not(HasSubstr("f")), false))
              << reasoning;
        }
        EXPECT_THAT(code_in(opening + draft, language, "f"), testing::FieldsAre("", "", true)) << opening + draft;
      }
    }
  }
}

TEST(ExtractCode, LeavesTheMarkersThatCodeOnlyMentions) {
  const std::pair<std::string_view, const char*> forms[] = {
      {"python", "@wp.kernel\ndef f():\n    # %\n    pass"},
      {"python", "#%\nN = 1  # up to % only\n@wp.kernel\ndef f():\n    print('%')"},
      {"python", "@wp.kernel\ndef f():\n    \"\"\"Not\n%\n    \"\"\"\n    wp.printf(\"%\")"},
      {"cpp", "void f_cpu_kernel_forward() {\n  g(); // %\n  /* a\n%\n */ puts(\"\\\"%\");\n}"},
      {"llvm", "define void @f_cpu_kernel_forward() {\n  ret void ; %\n}"},
  };
  for (const char* marker :
       {"</think>", "<think>", "<think>so</think>", "[/THINK]", "[THINK]", "<|im_end|>", "</answer>"}) {
    for (const auto& [language, form] : forms) {
      const std::string code = fill(form, marker);
      for (const std::string& answer :
           {code, "```\n" + code + "\n```\nNote the `" + marker + "`.", "<think>a</think>" + code,
            "<think>\n" + code + "\ndraft\n</think>\n<answer>\n" + code + "\n</answer>"}) {
        EXPECT_EQ(code_in(answer, language, "f").whole, code) << answer;
      }
      EXPECT_TRUE(code_in("<think>\n" + code + "\n" + code, language, "f").unfinished_reasoning) << code;
    }
  }
  const std::string code = kKernels[0].second;
  EXPECT_EQ(code_in("<think>\n" + code + " // draft</think>" + code, "cpp", "f").whole, code);
  EXPECT_EQ(code_in("I need no <think> here.\n" + code, "cpp", "f").whole, code);
}

TEST(ExtractCode, TakesHelpersFromOtherBlocks) {
  const AnswerCode code = code_in(
      "```\nint one() { return 1; }\n```\n```\nint idle() { return 0; }\n```\n```\nint two() { return 2 * one(); "
      "}\n```\n"
      "```\nvoid f_cpu_kernel_forward() { two(); }\n```",
      "cpp", "f");
  EXPECT_EQ(code.whole, "int one() { return 1; }\n\nint two() { return 2 * one(); }\n\n" + code.block);
}

TEST(LanguageOf, TellsTheTargetsApart) {
  for (const auto& [language, code] : kKernels) EXPECT_EQ(language_of(code), &language_named(language));
  EXPECT_EQ(language_of("I cannot write f_cpu_kernel_forward(), or a @wp.kernel for you."), nullptr);
}

TEST(AnswerReading, TakesAnyTextAndLosesNoneOfIt) {
  const std::vector<std::string> parts = {"{",
                                          "}",
                                          "(",
                                          ")",
                                          ";",
                                          "\n",
                                          " ",
                                          "\"",
                                          "'",
                                          "\\",
                                          "//",
                                          "/*",
                                          "#",
                                          "#include <",
                                          "struct ",
                                          "a",
                                          "=",
                                          "1",
                                          "```",
                                          "~~~",
                                          "<|",
                                          "|>",
                                          "<a>",
                                          "</a>",
                                          "</think>",
                                          "<think>",
                                          "<answer>",
                                          "extern ",
                                          "void f_cpu_kernel_forward"};
  RandomStream random(11, 0, "test");
  for (int trial = 0; trial < 2000; ++trial) {
    std::string text;
    for (int count = random.between(0, 30); count > 0; --count) text += random.pick(parts);
    std::string joined;
    for (const CppDeclaration& declaration : split_declarations(text)) joined += declaration.text;
    ASSERT_EQ(joined, text);
    EXPECT_LE(code_in(text, "cpp", "f").block.size(), text.size());
    EXPECT_NO_THROW(assemble_cpp(text, "struct a { int b; };", "f_cpu_kernel_forward"));
  }
}

TEST(AssembleCpp, PutsTheSupportAfterWhatItNeedsOfTheAnswer) {
  const KernelText text =
      assemble_cpp(
          "// struct wp_args_f {\nstruct Body { int own; };\nvoid f_forward(wp_args_f* a) { g(); }\n"
          "void launch() { f_forward(0); }\nint main() { launch(); }",
          "struct Body { int warps; };\nBody add(Body a) {}\nvoid g() {}\nstruct wp_args_f { Body b; };", "f_forward")
          .text;
  EXPECT_EQ(text.support, "\nvoid g() {}");
  EXPECT_THAT(text.forward, testing::ContainsRegex("int own.*struct wp_args_f . Body b.*#line 2.*void f_forward"));
  EXPECT_THAT(text.forward, Not(HasSubstr("launch")));
}

TEST(StructHashes, AreFilledInOnlyForTheRecordsOwnStructs) {
  EXPECT_EQ(with_struct_hashes("Body a; Body_00000000 b; Body_12 c; wp::Body d; a.Body; Other_00000000 e; MyBody f;",
                               "struct Body_1234abcd\n{};\nstruct wp_args_k {};"),
            "Body_1234abcd a; Body_1234abcd b; Body_12 c; wp::Body d; a.Body; Other_00000000 e; MyBody f;");
}

}  // namespace
}  // namespace kgen::eval
