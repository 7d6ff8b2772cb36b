#include "schemas/schema_check.h"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "support/error.h"

namespace kgen {
namespace {

using testing::ElementsAre;
using testing::StartsWith;

std::vector<std::string> faults_of(const char* schema, const char* document) {
  return check_against_schema(nlohmann::json::parse(schema), nlohmann::json::parse(document));
}

TEST(SchemaCheck, EachKeywordHoldsAtItsLimit) {
  const struct {
    const char *schema, *valid, *invalid;
  } cases[] = {
      {R"({"type": "integer"})", "-3", "1.5"},
      {R"({"type": "number"})", "3", "true"},
      {R"({"type": ["object", "null"]})", "null", "[]"},
      {R"({"const": 1})", "1", "true"},
      {R"({"enum": ["a", "b"]})", R"("b")", R"("c")"},
      {R"({"minimum": 0})", "18446744073709551615", "-0.5"},
      {R"({"minimum": 1})", "1", "0"},
      {R"({"minLength": 2})", R"("ab")", R"("é")"},
      {R"({"maxLength": 2})", R"("😀😀")", R"("😀😀😀")"},
      {R"({"pattern": "^a+$"})", R"("aa")", R"("aa\n")"},
      {R"({"minItems": 1})", "[0]", "[]"},
      {R"({"maxItems": 1})", "[0]", "[0, 1]"},
      {R"({"uniqueItems": true})", R"(["a", "b"])", R"(["a", "b", "a"])"},
      {R"({"maxProperties": 1})", R"({"a": 0})", R"({"a": 0, "b": 0})"},
      {R"({"required": ["a"]})", R"({"a": null})", "{}"},
      {R"({"dependencies": {"a": ["b"]}})", R"({"b": 0})", R"({"a": 0})"},
      {R"({"properties": {"a": {}}, "additionalProperties": false})", R"({"a": 0})", R"({"b": 0})"},
      {R"({"additionalProperties": {"type": "string"}})", R"({"a": ""})", R"({"a": 0})"},
      {R"({"items": {"$ref": "#/definitions/a"}, "definitions": {"a": {"const": 1}}})", "[1]", "[1, 2]"},
  };
  for (const auto& [schema, valid, invalid] : cases) {
    EXPECT_EQ(faults_of(schema, valid).size(), 0) << schema;
    EXPECT_EQ(faults_of(schema, invalid).size(), 1) << schema;
  }
}

TEST(SchemaCheck, NamesEveryFaultWithItsPlace) {
  EXPECT_THAT(
      faults_of(R"({"required": ["id"], "properties": {"a": {"items": {"properties": {"0": {"minimum": 1}}}}}})",
                R"({"a": [{"0": 1}, {"0": -7}]})"),
      ElementsAre(StartsWith("Missing required property 'id'"), "a[1].0: Expected at least 1. Found -7."));
}

TEST(SchemaCheck, AnUnknownKeywordIsNotIgnored) { EXPECT_THROW(faults_of(R"({"maximum": 1})", "2"), InternalError); }

}  // namespace
}  // namespace kgen
