#include "segment/json_shredder.h"

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <vector>

#include "base/cancel.h"
#include "encoding/column_encoding.h"
#include "encoding/integers.h"
#include "encoding/string_interner.h"
#include "segment/jsonb.h"
#include "segment/shredded_layout.h"

namespace columnar {
namespace {

// A subcolumn costs some fifty bytes, and time for every row whether it has the key or not.
constexpr uint32_t kMinSubcolumnValues = 16;
constexpr uint32_t kMaxRowsPerSubcolumnValue = 128;

// Taking a document apart needs several times its size in memory.
constexpr size_t kMaxShreddedDocumentBytes = size_t{1} << 20;

// Every value of every document, in the order of a walk through them.
class DocumentWalk {
 public:
  struct Item {
    jsonb::Value value;
    uint32_t path;
    uint32_t end;  // of the items inside it
    bool opened;   // an object whose members follow
  };
  struct Path {
    uint32_t parent;
    uint32_t count;
    // Where the walk went from here the last time, or 0. Most documents are like the one before.
    uint32_t first_child = 0;
    uint32_t next_sibling = 0;
  };

  explicit DocumentWalk(const Column& documents) {
    keys_.Intern({}, UINT32_MAX);
    paths_.push_back({0, 0});
    // A member takes about twice this in a document, so the items seldom have to move.
    constexpr size_t kDocumentBytesForItem = 16;
    items_.reserve(std::min(documents.bytes.size(), kBlockBytes) / kDocumentBytesForItem);
    for (uint32_t row = 0; row < documents.rows; ++row) {
      if (documents.IsNull(row)) continue;
      const std::string_view document = documents.BytesAt(row);
      Visit({jsonb::Type::kContainer, document}, 0,
            document.size() > kMaxShreddedDocumentBytes ? kMaxShreddedDepth : 0);
    }
  }

  const Buffer<Item>& items() const { return items_; }
  const Buffer<Path>& paths() const { return paths_; }
  std::string_view KeyOf(uint32_t path) const { return keys_[path]; }

 private:
  void AddItem(jsonb::Value value, uint32_t path) {
    items_.resize(items_.size() + 1);
    Item& item = items_.back();
    item.value = value;
    item.path = path;
    item.end = items_.size();
    item.opened = false;
    ++paths_[path].count;
  }

  void Visit(jsonb::Value value, uint32_t path, uint32_t depth) {
    const uint32_t index = items_.size();
    AddItem(value, path);
    if (depth == kMaxShreddedDepth || !jsonb::IsObject(value) ||
        !jsonb::SplitObject(value.bytes, members_[depth])) {
      return;
    }
    uint32_t sibling = 0;
    for (const jsonb::Member& member : members_[depth]) {
      const auto guess = [&]() -> uint32_t& {
        return sibling == 0 ? paths_[path].first_child : paths_[sibling].next_sibling;
      };
      uint32_t child = guess();
      if (child == 0 || keys_[child] != member.key) {
        child = guess() = keys_.Intern(member.key, path);
        if (child == paths_.size()) paths_.push_back({path, 0});
      }
      if (member.value.type == jsonb::Type::kContainer) {
        Visit(member.value, child, depth + 1);
      } else {
        AddItem(member.value, child);
      }
      sibling = child;
    }
    items_[index].end = items_.size();
    items_[index].opened = true;
  }

  StringInterner keys_;  // scoped by the parent's path
  Buffer<Path> paths_;
  Buffer<Item> items_;
  std::array<Buffer<jsonb::Member>, kMaxShreddedDepth> members_;
};

// The most frequent paths, the root included, breadth first and with siblings in order.
std::vector<uint32_t> ChoosePaths(const DocumentWalk& walk, uint32_t rows, uint32_t limit) {
  const Buffer<DocumentWalk::Path>& paths = walk.paths();
  const uint32_t min_count = std::max(kMinSubcolumnValues, rows / kMaxRowsPerSubcolumnValue);
  std::vector<uint32_t> frequent;
  for (uint32_t path = 1; path < paths.size(); ++path) {
    if (paths[path].count >= min_count) frequent.push_back(path);
  }
  // A parent is at least as frequent as its child and comes first, so it is never the one dropped.
  std::ranges::stable_sort(frequent, std::greater(),
                           [&](uint32_t path) { return paths[path].count; });
  frequent.resize(std::min<size_t>(frequent.size(), limit));

  const auto parent_of = [&](uint32_t path) { return paths[path].parent; };
  std::ranges::sort(frequent, [&](uint32_t left, uint32_t right) {
    if (parent_of(left) != parent_of(right)) return parent_of(left) < parent_of(right);
    return jsonb::KeyPrecedes(walk.KeyOf(left), walk.KeyOf(right));
  });
  std::vector<uint32_t> chosen = {0};
  for (size_t i = 0; i < chosen.size(); ++i) {
    const uint32_t parent = chosen[i];
    chosen.insert(chosen.end(), std::ranges::lower_bound(frequent, parent, {}, parent_of),
                  std::ranges::upper_bound(frequent, parent, {}, parent_of));
  }
  return chosen;
}

class Shredder {
 public:
  Shredder(const DocumentWalk& walk, const std::vector<uint32_t>& paths)
      : walk_(walk), node_of_path_(walk.paths().size(), kNoNode), values_(paths.size()) {
    directory_.nodes.resize(paths.size());
    for (uint32_t node = 0; node < paths.size(); ++node) {
      node_of_path_[paths[node]] = node;
      directory_.nodes[node].key = walk.KeyOf(paths[node]);
      if (node > 0) ++directory_.nodes[node_of_path_[walk.paths()[paths[node]].parent]].children;
    }
    // The interner keeps views of this, so it must never move.
    shape_lists_.reserve(walk.items().size() + 1);
  }

  void Distribute(const Column& documents) {
    uint32_t item = 0;
    for (uint32_t row = 0; row < documents.rows; ++row) {
      const size_t start = shape_lists_.size();
      if (!documents.IsNull(row)) {
        Add(item);
        item = walk_.items()[item].end;
      }
      const uint32_t known = shapes_.size();
      shape_codes_.push_back(shapes_.Intern({reinterpret_cast<const char*>(&shape_lists_[start]),
                                             reinterpret_cast<const char*>(shape_lists_.end())}));
      if (shapes_.size() == known) shape_lists_.resize(start);
    }
  }

  size_t Encode(Encoder& out) {
    Buffer<char> bytes;
    Encoder parts(bytes, out.compression());
    directory_.shapes = shapes_.size();
    EncodeIntegers(shape_codes_, parts);
    directory_.shape_codes = DescribeChunk(0, ViewOf(bytes));
    SpreadTags();
    for (uint32_t node = 0; node < values_.size(); ++node) {
      CheckForCancel();
      const size_t start = bytes.size();
      EncodeNode(directory_.nodes[node], values_[node], parts);
      directory_.nodes[node].values = DescribeChunk(start, ViewOf(bytes).substr(start));
    }
    const size_t start = out.size();
    WriteShreddedDirectory(directory_, out);
    const size_t directory_size = out.size() - start;
    out.Bytes(ViewOf(bytes));
    out.Note(Encoding::kShredded);
    out.NoteAll(parts.used());
    return directory_size;
  }

 private:
  static constexpr uint32_t kNoNode = UINT32_MAX;
  static constexpr int kTagBits = 4;

  struct NodeValues {
    std::array<std::unique_ptr<Column>, kJsonTags> columns;
    Buffer<int64_t> scales;
    Buffer<uint8_t> tags;  // for each shape
    Buffer<char> statistics;

    Column& operator[](JsonTag tag) {
      std::unique_ptr<Column>& column = columns[static_cast<int>(tag)];
      if (column == nullptr) {
        column = std::make_unique<Column>();
        column->kind = KindOfTag(tag);
      }
      return *column;
    }
  };

  void Add(uint32_t index) {
    const DocumentWalk::Item& item = walk_.items()[index];
    const uint32_t node = node_of_path_[item.path];
    const JsonTag tag =
        item.opened ? AddObject(index, values_[node]) : AddLeaf(item.value, values_[node]);
    shape_lists_.push_back(node << kTagBits | static_cast<uint32_t>(tag));
  }

  JsonTag AddObject(uint32_t index, NodeValues& values) {
    const Buffer<DocumentWalk::Item>& items = walk_.items();
    const size_t first = rest_.size();
    for (uint32_t child = index + 1; child < items[index].end; child = items[child].end) {
      if (node_of_path_[items[child].path] != kNoNode) {
        Add(child);
      } else {
        rest_.push_back({walk_.KeyOf(items[child].path), items[child].value});
      }
    }
    if (rest_.size() == first) return JsonTag::kObject;
    document_.clear();
    jsonb::WriteObject(std::span(rest_).subspan(first), document_);
    values[JsonTag::kObjectWithRest].AppendBytes(ViewOf(document_));
    rest_.resize(first);
    return JsonTag::kObjectWithRest;
  }

  JsonTag AddLeaf(jsonb::Value value, NodeValues& values) {
    switch (value.type) {
      case jsonb::Type::kString:
        values[JsonTag::kString].AppendBytes(value.bytes);
        return JsonTag::kString;
      case jsonb::Type::kFalse:
        return JsonTag::kFalse;
      case jsonb::Type::kTrue:
        return JsonTag::kTrue;
      case jsonb::Type::kNull:
        return JsonTag::kNull;
      case jsonb::Type::kNumber:
        if (const auto integer = jsonb::ToInteger(value.bytes)) {
          values[JsonTag::kInteger].AppendInteger(*integer);
          return JsonTag::kInteger;
        }
        if (const auto decimal = jsonb::ToDecimal(value.bytes)) {
          values[JsonTag::kDecimal].AppendInteger(decimal->digits);
          values.scales.push_back(decimal->scale);
          return JsonTag::kDecimal;
        }
        break;
      case jsonb::Type::kContainer:
        break;
    }
    const JsonTag tag = jsonb::IsObject(value) ? JsonTag::kWholeObject : JsonTag::kOther;
    document_.clear();
    ByteWriter writer(document_);
    jsonb::WriteDocument(value, writer);
    values[tag].AppendBytes(ViewOf(document_));
    return tag;
  }

  void SpreadTags() {
    for (NodeValues& values : values_) values.tags.assign(shapes_.size(), 0);
    for (uint32_t shape = 0; shape < shapes_.size(); ++shape) {
      for (ByteReader list(shapes_[shape]); list.remaining() > 0;) {
        const auto entry = list.Fixed<uint32_t>();
        values_[entry >> kTagBits].tags[shape] = entry % (1 << kTagBits);
      }
    }
  }

  void EncodeNode(ShreddedNode& node, NodeValues& values, Encoder& out) const {
    for (const uint8_t tag : values.tags) node.tags |= 1 << tag;
    if (!std::has_single_bit(node.tags)) EncodeIntegers(values.tags, out);
    for (int number = 0; number < kJsonTags; ++number) {
      const auto tag = static_cast<JsonTag>(number);
      if (values.columns[number] == nullptr) continue;
      const StorableColumn storable(values[tag]);
      storable.Encode(out);
      if (tag == JsonTag::kDecimal) EncodeIntegers(values.scales, out);
      if (node.HasOnly(tag) && (tag == JsonTag::kString || tag == JsonTag::kInteger)) {
        BlockStatistics statistics = ComputeStatistics(storable.get());
        statistics.null_count = shape_codes_.size() - values[tag].rows;
        ByteWriter writer(values.statistics);
        WriteStatistics(statistics, KindOfTag(tag), writer);
        node.statistics = ViewOf(values.statistics);
      }
    }
  }

  const DocumentWalk& walk_;
  Buffer<uint32_t> node_of_path_;
  ShreddedDirectory directory_;
  std::vector<NodeValues> values_;
  // A shape is a list of the nodes that a row has, each with its tag.
  Buffer<uint32_t> shape_lists_;
  StringInterner shapes_;
  Buffer<int64_t> shape_codes_;
  Buffer<jsonb::Member> rest_;
  Buffer<char> document_;
};

}  // namespace

size_t TryShredDocuments(const Column& documents, uint32_t max_subcolumns, Encoder& out) {
  if (documents.rows < kMinSubcolumnValues || max_subcolumns == 0) return 0;
  const DocumentWalk walk(documents);
  const std::vector<uint32_t> paths = ChoosePaths(walk, documents.rows, max_subcolumns);
  if (paths.size() == 1) return 0;
  Shredder shredder(walk, paths);
  shredder.Distribute(documents);
  return shredder.Encode(out);
}

}  // namespace columnar
