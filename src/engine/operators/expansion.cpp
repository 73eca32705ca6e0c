#include "engine/operators/expansion.h"

#include "base/cancel.h"
#include "base/error.h"
#include "engine/operators/streaming.h"
#include "engine/rows/gather.h"
#include "segment/jsonb.h"
#include "vector/column_access.h"

namespace columnar {
namespace {

// Appends the members of one value. Each stream has a copy.
using ListMembers = std::function<void(std::string_view whole, Column& members)>;

class ExpansionStream final : public Stream, private LazyBatch {
 public:
  ExpansionStream(StreamPtr input, const std::vector<ValueKind>& kinds, ListMembers list_members)
      : LazyBatch(kinds.size()), input_(std::move(input)), list_members_(std::move(list_members)) {
    members_.kind = kinds[0];
  }

  bool Next(Slice& slice) override {
    constexpr uint32_t kRows = 4 * kBatchRows;
    source_rows_.resize(kRows);
    member_rows_.resize(kRows);
    uint32_t count = 0;
    while (count == 0) {
      if (waiting_.empty() && !ReadSlice()) return false;
      for (; !waiting_.empty() && count < kRows; waiting_ = waiting_.subspan(1), given_ = 0) {
        const MemberRange members = ranges_[wholes_->EntryOf(waiting_[0])];
        const uint32_t taken = std::min(members.count - given_, kRows - count);
        for (uint32_t i = 0; i < taken; ++i) {
          source_rows_[count + i] = waiting_[0];
          member_rows_[count + i] = members.first + given_ + i;
        }
        count += taken;
        if ((given_ += taken) < members.count) break;
      }
    }
    source_rows_.resize(count);
    member_rows_.resize(count);
    StartBatch(count);
    SelectAll(count, selection_);
    slice = {this, &selection_, source_.sequence, {}};
    return true;
  }

 private:
  struct MemberRange {
    uint32_t first = kNoRow;
    uint32_t count = 0;
  };

  bool ReadSlice() {
    CheckForCancel();
    if (!input_->Next(source_)) return false;
    wholes_ = &source_.Read(0);
    DropNulls(*wholes_, *source_.rows);
    waiting_ = *source_.rows;
    members_.Reset(members_.kind);
    ranges_.assign(wholes_->entries(), {});
    for (const uint16_t row : waiting_) {
      MemberRange& range = ranges_[wholes_->EntryOf(row)];
      if (range.first != kNoRow) continue;
      range.first = members_.rows;
      list_members_(wholes_->BytesAt(row), members_);
      range.count = members_.rows - range.first;
    }
    return true;
  }

  const Column& Make(InputId input, Column& own) override {
    if (input > 0) {
      GatherRows<uint16_t>(source_.Read(input), source_rows_, own);
    } else if (members_.rows < rows() && members_.nulls.empty()) {
      own = members_;
      own.rows = rows();
      own.codes.resize(rows());
      std::ranges::copy(member_rows_, own.codes.begin());
    } else {
      GatherRows<uint32_t>(members_, member_rows_, own);
    }
    return own;
  }

  StreamPtr input_;
  Slice source_;
  const Column* wholes_ = nullptr;
  ListMembers list_members_;
  Column members_;
  Buffer<MemberRange> ranges_;  // among members_, for each entry of wholes_
  Rows waiting_;
  uint32_t given_ = 0;  // members of the first waiting row
  Selection source_rows_;
  Buffer<uint32_t> member_rows_;
  Selection selection_;
};

std::vector<ValueKind> WithFirstKind(std::vector<ValueKind> kinds, ValueKind first) {
  kinds[0] = first;
  return kinds;
}

class Expansion final : public StreamingOperator {
 public:
  Expansion(OperatorPtr input, ValueKind kind, ListMembers list_members)
      : StreamingOperator(WithFirstKind(input->kinds(), kind), std::move(input)),
        list_members_(std::move(list_members)) {}

  StreamPtr Open() override {
    return std::make_unique<ExpansionStream>(input().Open(), kinds(), list_members_);
  }

 private:
  ListMembers list_members_;
};

struct ListObjectKeys {
  Buffer<jsonb::Member> members;

  void operator()(std::string_view document, Column& keys) {
    const jsonb::Value root = jsonb::Root(document);
    if (!jsonb::IsObject(root)) {
      throw Error(sqlstate::kInvalidParameterValue,
                  Format("cannot call jsonb_object_keys on %s",
                         root.type == jsonb::Type::kContainer ? "an array" : "a scalar"));
    }
    CheckIntact(jsonb::SplitObject(root.bytes, members), "An object is malformed.");
    for (const jsonb::Member& member : members) keys.AppendBytes(member.key);
  }
};

}  // namespace

OperatorPtr MakeObjectKeys(OperatorPtr input) {
  return std::make_unique<Expansion>(std::move(input), ValueKind::kBytes, ListObjectKeys());
}

OperatorPtr MakeArrayElements(OperatorPtr input, ElementType element) {
  return std::make_unique<Expansion>(std::move(input), element.kind,
                                     std::bind_front(AppendElements, element));
}

}  // namespace columnar
