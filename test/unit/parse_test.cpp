// That values equal PostgreSQL's is tested on a server. This is what a parser takes for itself, and
// what it leaves, on which only the speed of a load depends.

#include <gtest/gtest.h>

#include "parse/row_parser.h"

namespace columnar::test {
namespace {

CopyFormat CsvOf(std::vector<FieldSpec> fields) {
  CopyFormat format;
  format.framing = CopyFormat::Framing::kCsv;
  format.delimiter = ',';
  format.null_text = "";
  format.allows_utf8 = true;
  format.fields = std::move(fields);
  return format;
}

FieldSpec FieldOf(FieldType type, ValueKind kind = ValueKind::kBytes) {
  FieldSpec field;
  field.type = type;
  field.kind = kind;
  return field;
}

ParsedRows ParseAll(const CopyFormat& format, std::string_view text) {
  Buffer<char> input;
  input.append(text.data(), text.size());
  ParsedRows rows;
  RowParser::For(format)->Parse({input.data(), input.size()}, true, rows);
  return rows;
}

TEST(Parse, TakesUsualValues) {
  const ParsedRows rows = ParseAll(
      CsvOf({FieldOf(FieldType::kTimestampTz, ValueKind::kInteger), FieldOf(FieldType::kText),
             FieldOf(FieldType::kJsonb, ValueKind::kJsonb),
             FieldOf(FieldType::kFloat64, ValueKind::kFloat64)}),
      "2000-01-01T01:00:00.5+01,\"a \"\"ü\"\"\",\"{\"\"k\"\": [1e-7, \"\"\\n\"\"]}\",2.5\n,,,\n");
  ASSERT_EQ(rows.rows(), 2);
  for (const ParsedField& field : rows.fields) {
    EXPECT_TRUE(field.left_rows.empty());
    EXPECT_TRUE(field.values.IsNull(1));
  }
  EXPECT_EQ(rows.fields[0].values.IntegerAt(0), 500000);
  EXPECT_EQ(rows.fields[1].values.BytesAt(0), "a \"ü\"");
  EXPECT_EQ(rows.fields[3].values.FloatAt(0), 2.5);
}

TEST(Parse, LeavesAnUnusualValueAndGoesOn) {
  const ParsedRows rows =
      ParseAll(CsvOf({FieldOf(FieldType::kInt16, ValueKind::kInteger)}), "1\n\" 2\"\n3\n");
  ASSERT_EQ(rows.rows(), 3);
  const ParsedField& field = rows.fields[0];
  ASSERT_EQ(field.left_rows.size(), 1);
  EXPECT_EQ(field.left_rows[0], 1);
  EXPECT_EQ(field.left_inputs.BytesAt(0), " 2");
  EXPECT_EQ(field.values.IntegerAt(2), 3);
}

TEST(Parse, TellsAnUnusualRowFromOneThatIsCutShort) {
  const CopyFormat format = CsvOf({FieldOf(FieldType::kText), FieldOf(FieldType::kText)});
  for (const std::string rest : {"c", "c,\"d\n", "c,\xC3"}) {
    const ParsedRows rows = ParseAll(format, "a,b\n" + rest);
    EXPECT_EQ(rows.bytes(), 4);
    EXPECT_FALSE(rows.has_unusual_rest) << rest;
  }
  for (const std::string rest : {"c,d,e\n", "c,d\r\n", "\\.\nc,d\n", "c,\xC3 and more\n"}) {
    const ParsedRows rows = ParseAll(format, "a,b\n" + rest);
    EXPECT_EQ(rows.bytes(), 4);
    EXPECT_TRUE(rows.has_unusual_rest) << rest;
  }
}

}  // namespace
}  // namespace columnar::test
