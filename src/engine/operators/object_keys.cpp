#include "engine/operators/object_keys.h"

#include "base/cancel.h"
#include "base/error.h"
#include "engine/operators/streaming.h"
#include "engine/rows/gather.h"
#include "segment/jsonb.h"
#include "vector/column_access.h"

namespace columnar {
namespace {

class ObjectKeysStream final : public Stream, private LazyBatch {
 public:
  ObjectKeysStream(StreamPtr input, size_t columns)
      : LazyBatch(columns), input_(std::move(input)) {}

  bool Next(Slice& slice) override {
    constexpr uint32_t kRows = 4 * kBatchRows;
    source_rows_.resize(kRows);
    key_rows_.resize(kRows);
    uint32_t count = 0;
    while (count == 0) {
      if (waiting_.empty() && !ReadSlice()) return false;
      for (; !waiting_.empty() && count < kRows; waiting_ = waiting_.subspan(1), given_ = 0) {
        const KeyRange keys = ranges_[documents_->EntryOf(waiting_[0])];
        const uint32_t taken = std::min(keys.count - given_, kRows - count);
        for (uint32_t i = 0; i < taken; ++i) {
          source_rows_[count + i] = waiting_[0];
          key_rows_[count + i] = keys.first + given_ + i;
        }
        count += taken;
        if ((given_ += taken) < keys.count) break;
      }
    }
    source_rows_.resize(count);
    key_rows_.resize(count);
    StartBatch(count);
    SelectAll(count, selection_);
    slice = {this, &selection_, source_.sequence, {}};
    return true;
  }

 private:
  struct KeyRange {
    uint32_t first = kNoRow;
    uint32_t count = 0;
  };

  bool ReadSlice() {
    CheckForCancel();
    if (!input_->Next(source_)) return false;
    documents_ = &source_.Read(0);
    DropNulls(*documents_, *source_.rows);
    waiting_ = *source_.rows;
    keys_.Reset(ValueKind::kBytes);
    ranges_.assign(documents_->entries(), {});
    for (const uint16_t row : waiting_) {
      KeyRange& range = ranges_[documents_->EntryOf(row)];
      if (range.first == kNoRow) range = ListKeys(documents_->BytesAt(row));
    }
    return true;
  }

  KeyRange ListKeys(std::string_view document) {
    const jsonb::Value root = jsonb::Root(document);
    if (!jsonb::IsObject(root)) {
      throw Error(sqlstate::kInvalidParameterValue,
                  Format("cannot call jsonb_object_keys on %s",
                         root.type == jsonb::Type::kContainer ? "an array" : "a scalar"));
    }
    CheckIntact(jsonb::SplitObject(root.bytes, members_), "An object is malformed.");
    const uint32_t first = keys_.rows;
    for (const jsonb::Member& member : members_) keys_.AppendBytes(member.key);
    return {first, keys_.rows - first};
  }

  const Column& Make(InputId input, Column& own) override {
    if (input > 0) {
      GatherRows<uint16_t>(source_.Read(input), source_rows_, own);
    } else if (keys_.rows < rows()) {
      own = keys_;
      own.rows = rows();
      own.codes.resize(rows());
      std::ranges::copy(key_rows_, own.codes.begin());
    } else {
      GatherRows<uint32_t>(keys_, key_rows_, own);
    }
    return own;
  }

  StreamPtr input_;
  Slice source_;
  const Column* documents_ = nullptr;
  Buffer<jsonb::Member> members_;
  Column keys_;
  Buffer<KeyRange> ranges_;  // among keys_, for each entry of the documents
  Rows waiting_;
  uint32_t given_ = 0;  // keys of the first waiting row
  Selection source_rows_;
  Buffer<uint32_t> key_rows_;
  Selection selection_;
};

std::vector<ValueKind> WithKeyFirst(std::vector<ValueKind> kinds) {
  kinds[0] = ValueKind::kBytes;
  return kinds;
}

class ObjectKeys final : public StreamingOperator {
 public:
  explicit ObjectKeys(OperatorPtr input)
      : StreamingOperator(WithKeyFirst(input->kinds()), std::move(input)) {}

  StreamPtr Open() override {
    return std::make_unique<ObjectKeysStream>(input().Open(), kinds().size());
  }
};

}  // namespace

OperatorPtr MakeObjectKeys(OperatorPtr input) {
  return std::make_unique<ObjectKeys>(std::move(input));
}

}  // namespace columnar
