#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/memory_stream.h"
#include "segment/segment_reader.h"
#include "segment/segment_writer.h"
#include "unit/random_documents.h"

namespace columnar::test {
namespace {

using Keys = std::vector<std::string>;

std::shared_ptr<MemoryStream> StoreDocuments(const Column& documents, uint32_t max_subcolumns) {
  RowBatch block;
  while (block.rows() < documents.rows) block.ids.push_back(block.rows());
  block.columns = {documents};
  SegmentSpec spec;
  spec.kinds = {ValueKind::kJsonb};
  spec.max_subcolumns = max_subcolumns;
  auto stream = std::make_shared<MemoryStream>();
  SegmentWriter writer(spec, *stream);
  writer.Append(block);
  writer.Finish();
  return stream;
}

std::string ShowJson(std::optional<jsonb::Value> value) {
  return value ? std::to_string(static_cast<int>(value->type)) + std::string(value->bytes) : "NULL";
}

std::string ShowFound(const JsonValues& values, uint32_t row) {
  const Column& column = values.column;
  if (column.IsNull(row)) return "NULL";
  if (values.form == JsonForm::kJsonb) return ShowJson(jsonb::Root(column.BytesAt(row)));
  if (values.form == JsonForm::kStrings) return ShowJson(JsonString(column.BytesAt(row)).value());
  return ShowJson(JsonNumber(column.IntegerAt(row), 0).value());
}

std::string ShowExpected(const Column& documents, uint32_t row, const Keys& path) {
  if (documents.IsNull(row)) return "NULL";
  std::optional<jsonb::Value> value = jsonb::Root(documents.BytesAt(row));
  for (const std::string& key : path) value = value ? jsonb::FindKey(*value, key) : std::nullopt;
  return ShowJson(value);
}

void ExpectPath(SegmentReader& reader, const Column& documents, const Keys& path,
                const std::vector<uint16_t>& some) {
  SCOPED_TRACE(testing::PrintToString(path));
  JsonValues values;
  reader.ReadJsonPath(0, 0, path, values, some);
  ASSERT_EQ(values.column.rows, documents.rows);
  for (const uint16_t row : some)
    ASSERT_EQ(ShowFound(values, row), ShowExpected(documents, row, path));
  reader.ReadJsonPath(0, 0, path, values);
  ASSERT_EQ(values.column.kind, KindOfForm(values.form));
  for (uint32_t row = 0; row < documents.rows; ++row) {
    ASSERT_EQ(ShowFound(values, row), ShowExpected(documents, row, path));
  }
  if (const auto known = reader.PathStatistics(0, 0, path)) {
    const BlockStatistics actual = ComputeStatistics(values.column);
    EXPECT_EQ(known->form, values.form);
    EXPECT_EQ(known->values.null_count, actual.null_count);
    EXPECT_EQ(known->values.min_integer, actual.min_integer);
    EXPECT_EQ(known->values.max_bytes.view(), actual.max_bytes.view());
  }
}

TEST(Shredding, GivesBackEveryDocumentAndEveryPath) {
  const Keys paths[] = {{"text"},         {"n"},         {"any"},      {""},
                        {"rare7"},        {"none"},      {"any", "n"}, {"any", "any", "text"},
                        {"any", "rare3"}, {"text", "n"}, {"", "any"}};
  for (int seed = 0; seed < 32; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Column documents = RandomDocuments(random, seed == 1 ? 1500 : 1 + random() % 300, seed);
    SegmentReader reader(StoreDocuments(documents, seed % 5 == 4 ? seed % 3 : 2048));
    Column read;
    reader.ReadColumn(0, 0, read);
    ASSERT_EQ(Show(read), Show(documents));
    const std::vector<uint16_t> some = RandomRows(random, documents.rows);
    reader.ReadRows(0, 0, some, read);
    for (const uint16_t row : some) ASSERT_EQ(Show(read, row), Show(documents, row));
    reader.ReadValue(0, 0, some[0], read);
    ASSERT_EQ(Show(read, 0), Show(documents, some[0]));
    for (const Keys& path : paths) ExpectPath(reader, documents, path, some);
    if ((seed & 2) == 0) {
      EXPECT_TRUE(reader.HasOnlyObjects(0, 0));
    }
  }
}

TEST(Shredding, ReadsOnlyTheNamedKey) {
  Random random(1);
  SegmentReader reader(StoreDocuments(RandomDocuments(random, 1500, 0), 2048));
  EXPECT_THAT(reader.Summary(0).encodings, testing::Contains("shredded"));
  const uint64_t before = reader.bytes_read();
  JsonValues values;
  reader.ReadJsonPath(0, 0, Keys{"n"}, values);
  EXPECT_EQ(values.form, JsonForm::kIntegers);
  EXPECT_LT(reader.bytes_read() - before, reader.Summary(0).stored_bytes / 4);
  EXPECT_TRUE(reader.PathStatistics(0, 0, Keys{"n"}));
}

TEST(Shredding, KeepsFewDistinctDocumentsWhole) {
  Random random(1);
  SegmentReader reader(StoreDocuments(RandomDocuments(random, 300, 24), 2048));
  EXPECT_THAT(reader.Summary(0).encodings, testing::Not(testing::Contains("shredded")));
  JsonValues values;
  reader.ReadJsonPath(0, 0, Keys{"n"}, values);
  EXPECT_LE(values.column.entries(), 10);
}

TEST(Shredding, StopsAtItsDepthLimit) {
  Column documents;
  documents.kind = ValueKind::kJsonb;
  for (int row = 0; row < 40; ++row) {
    OwnedJson json = JsonNumber(row, 0);
    for (int depth = 0; depth < 12; ++depth) json = JsonObject({{"a", json}});
    documents.AppendBytes(ViewOf(json.bytes));
  }
  SegmentReader reader(StoreDocuments(documents, 2048));
  for (Keys path = {"a"}; path.size() < 14; path.emplace_back("a"))
    ExpectPath(reader, documents, path, {3});
}

TEST(JsonbNumber, HasPostgresqlsLayout) {
  using namespace std::string_literals;
  EXPECT_EQ(ViewOf(JsonNumber(0, 0).bytes), "\x18\0\0\0\0\x80"s);
  EXPECT_EQ(ViewOf(JsonNumber(-20000, 0).bytes), "\x20\0\0\0\x01\xA0\x02\0"s);
  EXPECT_EQ(ViewOf(JsonNumber(150, 2).bytes), "\x28\0\0\0\0\x81\x01\0\x88\x13"s);
  EXPECT_EQ(ViewOf(JsonNumber(1, 3).bytes), "\x20\0\0\0\xFF\x81\x0A\0"s);
  Random random(1);
  for (int i = 0; i < 2000; ++i) {
    const int64_t digits = static_cast<int64_t>(random()) >> random() % 64;
    const int scale = 1 + i % 63;
    ASSERT_EQ(jsonb::ToInteger(ViewOf(JsonNumber(digits, 0).bytes)), digits);
    const OwnedJson decimal = JsonNumber(digits, scale);
    ASSERT_EQ(jsonb::ToInteger(ViewOf(decimal.bytes)), std::nullopt);
    ASSERT_EQ(jsonb::ToDecimal(ViewOf(decimal.bytes)).value_or(jsonb::Decimal{1, 0}).digits,
              digits);
  }
}

}  // namespace
}  // namespace columnar::test
