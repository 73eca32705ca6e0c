#include "segment/shredded_block.h"

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <utility>

#include "base/cancel.h"
#include "encoding/column_encoding.h"
#include "encoding/integers.h"
#include "encoding/subset.h"
#include "segment/json_census.h"
#include "segment/jsonb.h"

namespace columnar {

namespace {

// Those before `middle` are in order, and so are the rest.
void MergeMembers(Buffer<jsonb::Member>& members, size_t middle) {
  std::inplace_merge(members.begin(), members.begin() + middle, members.end(),
                     [](const jsonb::Member& left, const jsonb::Member& right) {
                       return jsonb::KeyPrecedes(left.key, right.key);
                     });
}

}  // namespace

struct ShreddedBlock::NodeValues {
  Buffer<uint8_t> tags;  // for each wanted row
  std::array<std::unique_ptr<Column>, kJsonTags> columns;
  Buffer<int64_t> scales;
};

// Puts the values at one node, and all below it, together as documents.
class ShreddedBlock::Assembler {
 public:
  Assembler(ShreddedBlock& block, const ShreddedNode& top, Wanted wanted)
      : block_(block), rows_(wanted.CountOf(block.rows_)) {
    Load(top, wanted, root_);
  }

  void Run(Column& out) {
    out.Reset(ValueKind::kJsonb);
    Buffer<char> document;
    for (uint32_t row = 0; row < rows_; ++row) {
      const auto tag = static_cast<JsonTag>(root_.values.tags[row]);
      if (tag == JsonTag::kAbsent) {
        out.AppendNull();
        continue;
      }
      // A stored document is not unwrapped and wrapped again, so that even an odd one is kept.
      const jsonb::Value value = tag == JsonTag::kOther
                                     ? jsonb::Value{jsonb::Type::kContainer, TakeBytes(root_, tag)}
                                     : Take(root_, row);
      if (value.type == jsonb::Type::kContainer) {
        out.AppendBytes(value.bytes);
      } else {
        document.clear();
        ByteWriter writer(document);
        jsonb::WriteDocument(value, writer);
        out.AppendBytes(ViewOf(document));
      }
      CheckSize(out.bytes.size());
    }
  }

 private:
  struct Cursor {
    std::string_view key;
    NodeValues values;
    std::array<uint32_t, kJsonTags> taken{};
    std::vector<Cursor> children;
    Buffer<jsonb::Member> members;
    Buffer<char> built;  // the current row's value, unless that is stored as it is
  };

  void CheckSize(size_t bytes) const {
    CheckIntact(bytes <= block_.max_decoded_bytes_, "Values are larger than their block.");
  }

  void Load(const ShreddedNode& node, Wanted wanted, Cursor& cursor) {
    CheckForCancel();
    cursor.key = node.key;
    block_.ReadNode(node, wanted, cursor.values);
    for (uint32_t i = 0; i < node.children; ++i) {
      Cursor& child = cursor.children.emplace_back();
      Load(block_.directory_.nodes[node.first_child + i], wanted, child);
      if (CountEqual(child.values.tags, 0) == rows_) cursor.children.pop_back();
    }
  }

  static std::string_view TakeBytes(Cursor& cursor, JsonTag tag) {
    const int number = static_cast<int>(tag);
    return cursor.values.columns[number]->BytesAt(cursor.taken[number]++);
  }

  static jsonb::Value TakeNumber(Cursor& cursor, JsonTag tag) {
    const int number = static_cast<int>(tag);
    const uint32_t index = cursor.taken[number]++;
    const int64_t digits = cursor.values.columns[number]->integers[index];
    cursor.built.resize(jsonb::kMaxNumberBytes);
    char* out = cursor.built.data();
    if (tag == JsonTag::kInteger)
      return {jsonb::Type::kNumber, {out, jsonb::WriteInteger(digits, out)}};
    const int64_t scale = cursor.values.scales[index];
    CheckIntact(scale > 0 && scale <= jsonb::kMaxDecimalScale, "A number's scale is out of range.");
    return {jsonb::Type::kNumber,
            {out, jsonb::WriteDecimal({digits, static_cast<int>(scale)}, out)}};
  }

  jsonb::Value TakeObject(Cursor& cursor, JsonTag tag, uint32_t row) {
    Buffer<jsonb::Member>& members = cursor.members;
    members.clear();
    if (tag == JsonTag::kObjectWithRest) {
      CheckIntact(jsonb::SplitObject(TakeBytes(cursor, tag), members), "An object is malformed.");
    }
    const size_t rest = members.size();
    size_t bytes = 0;
    for (Cursor& child : cursor.children) {
      if (child.values.tags[row] == 0) continue;
      members.push_back({child.key, Take(child, row)});
      bytes += members.back().value.bytes.size();
    }
    CheckSize(bytes);
    if (rest > 0) MergeMembers(members, rest);
    cursor.built.clear();
    jsonb::WriteObject(members, cursor.built);
    return {jsonb::Type::kContainer, ViewOf(cursor.built)};
  }

  jsonb::Value Take(Cursor& cursor, uint32_t row) {
    switch (const auto tag = static_cast<JsonTag>(cursor.values.tags[row])) {
      case JsonTag::kString:
        return {jsonb::Type::kString, TakeBytes(cursor, tag)};
      case JsonTag::kInteger:
      case JsonTag::kDecimal:
        return TakeNumber(cursor, tag);
      case JsonTag::kFalse:
        return {jsonb::Type::kFalse, {}};
      case JsonTag::kTrue:
        return {jsonb::Type::kTrue, {}};
      case JsonTag::kOther:
      case JsonTag::kWholeObject:
        return jsonb::Root(TakeBytes(cursor, tag));
      case JsonTag::kObject:
      case JsonTag::kObjectWithRest:
        return TakeObject(cursor, tag, row);
      default:
        return {jsonb::Type::kNull, {}};
    }
  }

  ShreddedBlock& block_;
  uint32_t rows_;
  Cursor root_;
};

ShreddedBlock::ShreddedBlock(Buffer<char> directory, uint32_t rows, uint32_t max_decoded_bytes,
                             ChunkReader read)
    : directory_bytes_(std::move(directory)),
      rows_(rows),
      max_decoded_bytes_(max_decoded_bytes),
      read_(std::move(read)) {
  ByteReader in(ViewOf(directory_bytes_));
  directory_ = ReadShreddedDirectory(in, rows);
}

void ShreddedBlock::ReadDocuments(Wanted wanted, Column& out) {
  Assembler(*this, directory_.nodes[0], wanted).Run(out);
}

void ShreddedBlock::ReadPath(JsonPath path, Wanted wanted, JsonValues& out) {
  const ShreddedNode& node = Descend(path);
  if (path.empty()) {
    if (node.HasOnly(JsonTag::kString)) {
      out.form = JsonForm::kStrings;
      return ReadTagged(node, JsonTag::kString, wanted, out.column);
    }
    if (node.HasOnly(JsonTag::kInteger)) {
      out.form = JsonForm::kIntegers;
      return ReadTagged(node, JsonTag::kInteger, wanted, out.column);
    }
    out.form = JsonForm::kJsonb;
    return Assembler(*this, node, wanted).Run(out.column);
  }
  Column documents;
  if ((node.tags & BitOf(JsonTag::kWholeObject)) != 0) {
    Assembler(*this, node, wanted).Run(documents);
  } else if ((node.tags & BitOf(JsonTag::kObjectWithRest)) != 0) {
    ReadTagged(node, JsonTag::kObjectWithRest, wanted, documents);
  } else {
    out.form = JsonForm::kStrings;
    return SetAllNull(ValueKind::kBytes, wanted.CountOf(rows_), out.column);
  }
  ExtractJsonPath(documents, path, out);
}

std::optional<JsonPathStatistics> ShreddedBlock::PathStatistics(JsonPath path) const {
  const ShreddedNode& node = Descend(path);
  JsonPathStatistics statistics{.form = JsonForm::kStrings, .values = {}};
  if (!path.empty()) {
    if ((node.tags & (BitOf(JsonTag::kWholeObject) | BitOf(JsonTag::kObjectWithRest))) != 0) {
      return std::nullopt;
    }
    statistics.values.null_count = rows_;
    return statistics;
  }
  if (node.statistics.empty()) return std::nullopt;
  if (node.HasOnly(JsonTag::kInteger)) statistics.form = JsonForm::kIntegers;
  ByteReader in(node.statistics);
  statistics.values = ReadStatistics(in, KindOfForm(statistics.form), rows_);
  return statistics;
}

std::vector<Chunk> ShreddedBlock::ChunksOf(JsonPath path) const {
  std::vector<const ShreddedNode*> nodes = {&Descend(path)};
  const uint32_t tags = nodes[0]->tags;
  const bool is_assembled = path.empty() || (tags & BitOf(JsonTag::kWholeObject)) != 0;
  if (!is_assembled && (tags & BitOf(JsonTag::kObjectWithRest)) == 0) return {};
  std::vector<Chunk> chunks = {directory_.shape_codes};
  for (size_t i = 0; i < nodes.size(); ++i) {
    chunks.push_back(nodes[i]->values);
    for (uint32_t child = 0; is_assembled && child < nodes[i]->children; ++child) {
      nodes.push_back(&directory_.nodes[nodes[i]->first_child + child]);
    }
  }
  return chunks;
}

const ShreddedNode& ShreddedBlock::Descend(JsonPath& path) const {
  const ShreddedNode* node = directory_.nodes.data();
  while (!path.empty() && (node->tags & BitOf(JsonTag::kWholeObject)) == 0) {
    const auto children = std::span(directory_.nodes).subspan(node->first_child, node->children);
    const auto child = std::ranges::find(children, path.front(), &ShreddedNode::key);
    if (child == children.end()) break;
    node = &*child;
    path = path.subspan(1);
  }
  return *node;
}

void ShreddedBlock::ReadTags(const ShreddedNode& node, ByteReader& in, Buffer<uint8_t>& out) {
  out.resize(rows_);
  if (std::has_single_bit(node.tags)) {
    std::memset(out.data(), std::countr_zero(node.tags), rows_);
    return;
  }
  Buffer<uint8_t> tag_of_shape;
  ReadTagsOfShapes(node, in, tag_of_shape);
  LookUpBytes(ShapeCodes(), tag_of_shape, out.data());
}

void ShreddedBlock::ReadTagsOfShapes(const ShreddedNode& node, ByteReader& in,
                                     Buffer<uint8_t>& out) const {
  if (std::has_single_bit(node.tags))
    return out.assign(directory_.shapes, std::countr_zero(node.tags));
  DecodeIndexes(in, directory_.shapes, kJsonTags, out);
  for (const uint8_t tag : out) {
    CheckIntact((node.tags >> tag & 1) != 0, "A key has a type that it does not announce.");
  }
}

const Buffer<uint16_t>& ShreddedBlock::ShapeCodes() {
  if (shape_codes_.empty()) {
    const Buffer<char> bytes = read_(directory_.shape_codes);
    ByteReader codes(ViewOf(bytes));
    Buffer<uint16_t> checked;
    DecodeIndexes(codes, rows_, directory_.shapes, checked);
    shape_codes_.swap(checked);
  }
  return shape_codes_;
}

// A dictionary with an entry for each shape, and one more for each row that has keys of its own.
void ShreddedBlock::ReadOutlines(Column& out) {
  const ShreddedNode& root = directory_.nodes[0];
  constexpr uint32_t kTakenApart =
      BitOf(JsonTag::kAbsent) | BitOf(JsonTag::kObject) | BitOf(JsonTag::kObjectWithRest);
  if ((root.tags & ~kTakenApart) != 0 || directory_.shapes == 0)
    return ReadDocuments(Wanted::All(), out);
  std::vector<Buffer<jsonb::Member>> members_of_shape(directory_.shapes);
  Buffer<uint8_t> tags;
  for (const ShreddedNode& child :
       std::span(directory_.nodes).subspan(root.first_child, root.children)) {
    const Buffer<char> bytes =
        std::has_single_bit(child.tags) ? Buffer<char>() : read_(child.values);
    ByteReader in(ViewOf(bytes));
    ReadTagsOfShapes(child, in, tags);
    for (uint32_t shape = 0; shape < tags.size(); ++shape) {
      if (tags[shape] != 0) members_of_shape[shape].push_back({child.key, {}});
    }
  }
  out.Reset(ValueKind::kJsonb);
  Buffer<char> object;
  const auto add_entry = [&](std::span<const jsonb::Member> members) {
    object.clear();
    jsonb::WriteObject(members, object);
    CheckIntact(out.bytes.size() + object.size() <= max_decoded_bytes_,
                "Values are larger than their block.");
    out.AppendBytes(ViewOf(object));
  };
  for (const Buffer<jsonb::Member>& members : members_of_shape) add_entry(members);

  NodeValues top;
  ReadNode(root, Wanted::All(), top);
  Buffer<uint16_t> codes = directory_.shapes > 1 ? ShapeCodes() : Buffer<uint16_t>(rows_, 0);
  Buffer<jsonb::Member> members;
  for (uint32_t row = 0, taken = 0; row < rows_; ++row) {
    if (top.tags[row] != static_cast<uint8_t>(JsonTag::kObjectWithRest)) continue;
    const Column& rests = *top.columns[static_cast<int>(JsonTag::kObjectWithRest)];
    CheckIntact(jsonb::SplitObject(rests.BytesAt(taken++), members), "An object is malformed.");
    const size_t rest = members.size();
    members.append(members_of_shape[codes[row]].data(), members_of_shape[codes[row]].size());
    MergeMembers(members, rest);
    codes[row] = out.rows;
    add_entry(members);
  }
  out.rows = rows_;
  out.codes.swap(codes);
  if ((root.tags & BitOf(JsonTag::kAbsent)) == 0) return;
  out.nulls.resize(rows_);
  for (uint32_t row = 0; row < rows_; ++row) out.nulls[row] = top.tags[row] == 0 ? 1 : 0;
}

void ShreddedBlock::CountKeys(std::span<const uint16_t> rows, JsonCensus& census) {
  static constexpr std::array<JsonCensus::Type, kJsonTags> kTypeOfTag = {
      JsonCensus::kTypes,   JsonCensus::kString,  JsonCensus::kNumber, JsonCensus::kNumber,
      JsonCensus::kBoolean, JsonCensus::kBoolean, JsonCensus::kNull,   JsonCensus::kTypes,
      JsonCensus::kObject,  JsonCensus::kTypes,   JsonCensus::kTypes};
  Buffer<uint32_t> rows_of_shape(directory_.shapes, 0);
  if (directory_.shapes == 1) {
    rows_of_shape[0] = rows.size();
  } else {
    const Buffer<uint16_t>& codes = ShapeCodes();
    for (const uint16_t row : rows) ++rows_of_shape[codes[row]];
  }
  std::vector<JsonCensus*> censuses(directory_.nodes.size(), &census);
  Buffer<uint8_t> tags;
  Column documents;
  for (size_t number = 0; number < directory_.nodes.size(); ++number) {
    const ShreddedNode& node = directory_.nodes[number];
    JsonCensus& counts = *censuses[number];
    for (uint32_t child = node.first_child; child < node.first_child + node.children; ++child) {
      censuses[child] = &counts.Key(directory_.nodes[child].key);
    }
    const Buffer<char> bytes = std::has_single_bit(node.tags) ? Buffer<char>() : read_(node.values);
    ByteReader in(ViewOf(bytes));
    ReadTagsOfShapes(node, in, tags);
    for (uint32_t shape = 0; shape < tags.size(); ++shape) {
      if (kTypeOfTag[tags[shape]] != JsonCensus::kTypes)
        counts.Count(kTypeOfTag[tags[shape]], rows_of_shape[shape]);
    }
    for (const JsonTag tag : {JsonTag::kOther, JsonTag::kObjectWithRest, JsonTag::kWholeObject}) {
      if ((node.tags & BitOf(tag)) == 0) continue;
      ReadTagged(node, tag, Wanted::All(), documents);
      counts.CountRows(documents, rows);
    }
  }
}

void ShreddedBlock::ReadNode(const ShreddedNode& node, Wanted wanted, NodeValues& out) {
  const Buffer<char> bytes = read_(node.values);
  ByteReader in(ViewOf(bytes), max_decoded_bytes_);
  ReadTags(node, in, out.tags);
  const auto is_present = [&](uint16_t row) { return out.tags[row] != 0; };
  if (wanted.all() || std::ranges::any_of(wanted.positions(), is_present)) {
    for (int number = 0; number < kJsonTags; ++number) {
      const auto tag = static_cast<JsonTag>(number);
      if ((node.tags & BitOf(tag)) == 0 || !HasColumn(tag)) continue;
      const Subset rows(out.tags, number, wanted);
      out.columns[number] = std::make_unique<Column>();
      DecodeColumn(in, KindOfTag(tag), rows.count(), rows.wanted(), *out.columns[number]);
      CheckIntact(out.columns[number]->nulls.empty(), "A subcolumn holds a NULL.");
      if (tag != JsonTag::kDecimal) continue;
      DecodeIntegers(in, rows.count(), out.scales);
      rows.wanted().Keep(out.scales);
    }
    in.ExpectEnd();
  }
  wanted.Keep(out.tags);
}

void ShreddedBlock::ReadTagged(const ShreddedNode& node, JsonTag tag, Wanted wanted, Column& out) {
  NodeValues values;
  ReadNode(node, wanted, values);
  const std::unique_ptr<Column>& column = values.columns[static_cast<int>(tag)];
  if (column == nullptr) return SetAllNull(KindOfTag(tag), values.tags.size(), out);
  out = std::move(*column);
  if (out.rows == values.tags.size()) return;
  FlagUnequal(values.tags, static_cast<uint8_t>(tag));
  InsertNulls(std::move(values.tags), out);
}

}  // namespace columnar
