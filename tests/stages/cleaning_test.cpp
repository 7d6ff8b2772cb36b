#include "stages/cleaning.h"

#include <gmock/gmock.h>

#include "support/random.h"

namespace kgen::exporting {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(Cleaning, StripsQuotedLinesAndKeepsOtherComments) {
  EXPECT_EQ(without_quoted_python("    // forward\n"
                                  "    // a = b  # <L 3>            <L 12>\n"
                                  "        // def f(x: Any):        <L -1>\n"
                                  "    //                           <L 13>\r\n"
                                  "    var_0 = f(\" <L 4>\");\n}"),
            "    // forward\n    var_0 = f(\" <L 4>\");\n}");
}

TEST(Cleaning, StripsThePythonInAnAssertion) {
  EXPECT_EQ(without_quoted_python("    assert(((void)\"assert a > 0, \\\"a\\\",b\",var_2));\n}"),
            "    assert(var_2);\n}");
  EXPECT_EQ(without_quoted_python("assert(((void)\"assert (\n  a\n)\",var_a));\n"), "assert(var_a);\n");
}

TEST(Cleaning, ALineWithoutItsMarkerDoesNotSwallowTheNext) {
  EXPECT_EQ(without_line_markers("// kernel.py:3\n    // a = b + \\       <L 9>\n    var_0 = 1;\n"),
            "    // a = b +\n    var_0 = 1;\n");
}

TEST(Cleaning, DropsOnlyAdjointsWithoutABody) {
  const std::string kept = "// kernel.py:3\nstatic CUDA_CALLABLE void adj_g_0(\n    float x)\n{\nadj_x += 1;\n}\n\n\n";
  const std::string stub = "// kernel.py:8\nstatic void adj_f_0(\n    float x)\n{\n\t// reverse mode disabled\n}";
  EXPECT_EQ(without_empty_adjoints(kept + stub + "\n\nstruct wp_args_k {\n};"), kept + "struct wp_args_k {\n};");
  EXPECT_EQ(without_empty_adjoints("int a;\n\n" + stub), "int a;");
}

TEST(Cleaning, DropsStructHashesAndKeepsSymbolsWellFormed) {
  const std::string code = "// Body()\nadj_Body_0123abcd(Body_0123abcd, MyBody_0123abcd); _ZL1f13Body_0123abcdi";
  const auto names = hashed_struct_names(code, "@wp.struct\nclass Body:\n    subclass MyBody");
  EXPECT_THAT(names, ElementsAre("Body_0123abcd"));
  EXPECT_EQ(without_struct_hashes(code, names), "// Body()\nadj_Body(Body, MyBody_0123abcd); _ZL1f4Bodyi");
}

TEST(Cleaning, FindsAStructWithinAClass) {
  EXPECT_THAT(hashed_struct_names("Cloth__Data_0123abcd a;", "class Cloth:\n    @wp.struct\n    class Data:"),
              ElementsAre("Cloth__Data_0123abcd"));
}

TEST(Cleaning, KeepsAHashThatTellsTwoThingsApart) {
  EXPECT_THAT(hashed_struct_names("Body_0123abcd a; Body_ffffffff b;", "class Body:"), IsEmpty());
  EXPECT_THAT(hashed_struct_names("dim_0123abcd a; int dim;", "class dim:"), IsEmpty());
}

TEST(Cleaning, AnyTextOnlyGetsShorter) {
  constexpr std::string_view kPieces[] = {
      "// ", " <L ",      "7>", "\n", "\"", "\",",  "assert(((void)\"", "));", "{", "}", "static void adj_",
      "S",   "_0123abcd", "10", "\\", " ",  "k.py:"};
  RandomStream random(1, 0, "cleaning");
  for (int round = 0; round < 5000; ++round) {
    std::string code;
    for (int piece = round % 24; piece > 0; --piece) code += random.pick(kPieces);
    for (const std::string& cleaned :
         {without_quoted_python(code), without_line_markers(code), without_empty_adjoints(code),
          without_struct_hashes(code, hashed_struct_names(code, "class S: class"))}) {
      ASSERT_LE(cleaned.size(), code.size()) << code;
    }
  }
}

}  // namespace
}  // namespace kgen::exporting
