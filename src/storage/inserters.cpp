#include "storage/inserters.h"

#include <array>

#include "base/byte_reader.h"
#include "base/byte_writer.h"
#include "storage/tree.h"

namespace columnar {
namespace {

// An id takes at most five bytes.
constexpr RowId kIdsPerInserterPage = 800;
static_assert(5 * kIdsPerInserterPage <= TreePage::kMaxValueBytes);
constexpr size_t kMostBufferedInserterRuns = size_t{1} << 20;

using InserterPage = std::array<TransactionId, kIdsPerInserterPage>;

// The low bits of a run's first number. The rest is the change of the xid.
constexpr int64_t kRunHasLength = 1;
constexpr int64_t kRunIsUnknown = 2;
constexpr int kRunFlagBits = 2;

// Calls `visit(first, end, xid)` for each run, until it returns false.
template <typename Visit>
void VisitInserterRuns(std::string_view value, Visit&& visit) {
  TransactionId xid = InvalidTransactionId;
  ByteReader in(value);
  for (size_t first = 0, end = 0; in.remaining() > 0; first = end) {
    const int64_t head = in.Signed();
    xid += head >> kRunFlagBits;
    end = first + ((head & kRunHasLength) != 0 ? in.VarintUpTo(kIdsPerInserterPage) : 1);
    CheckIntact(end <= kIdsPerInserterPage, "A list of inserters is too long.");
    if (!visit(first, end, (head & kRunIsUnknown) != 0 ? InvalidTransactionId : xid)) return;
  }
}

InserterPage DecodeInserters(std::string_view value) {
  InserterPage page = {};
  VisitInserterRuns(value, [&](size_t first, size_t end, TransactionId xid) {
    std::fill(page.begin() + first, page.begin() + end, xid);
    return true;
  });
  return page;
}

// Empty if none is known.
std::string_view EncodeInserters(const InserterPage& page, Buffer<char>& bytes) {
  bytes.clear();
  ByteWriter out(bytes);
  TransactionId last = InvalidTransactionId;
  for (size_t first = 0, end = 0; first < page.size(); first = end) {
    while (end < page.size() && page[end] == page[first]) ++end;
    const bool is_known = TransactionIdIsValid(page[first]);
    if (!is_known && end == page.size()) break;
    const int64_t change =
        is_known ? static_cast<int32_t>(page[first] - std::exchange(last, page[first])) : 0;
    out.Signed(change << kRunFlagBits | (is_known ? 0 : kRunIsUnknown) |
               (end - first > 1 ? kRunHasLength : 0));
    if (end - first > 1) out.Varint(end - first);
  }
  return ViewOf(bytes);
}

// Returns whether the page is left empty.
bool ChangeInserters(Relation table, uint64_t number,
                     const std::function<void(InserterPage&)>& change) {
  Buffer<char> bytes;
  Tree(table, TreeId::kInserters)
      .Update({number},
              [&](std::optional<std::string_view> value) -> std::optional<std::string_view> {
                InserterPage page = DecodeInserters(value.value_or(""));
                change(page);
                const std::string_view changed = EncodeInserters(page, bytes);
                return changed == value.value_or("") ? std::nullopt : std::optional(changed);
              });
  return bytes.empty();
}

void RemoveInserterPages(Relation table, uint64_t begin, uint64_t end, bool only_empty) {
  Tree(table, TreeId::kInserters).Revise({begin}, {end}, [&](TreeKey, std::span<char> value) {
    return only_empty && !value.empty() ? Tree::Verdict::kKeep : Tree::Verdict::kRemove;
  });
}

}  // namespace

TransactionId InserterOf(Relation table, RowId id, Stamp inserted) {
  TransactionId inserter = inserted.OriginalXid();
  std::string value;
  if (inserted.xid != FrozenTransactionId ||
      !Tree(table, TreeId::kInserters).Find({id / kIdsPerInserterPage}, value)) {
    return inserter;
  }
  VisitInserterRuns(value, [&](size_t, size_t end, TransactionId xid) {
    if (end <= id % kIdsPerInserterPage) return true;
    if (TransactionIdIsValid(xid)) inserter = xid;
    return false;
  });
  return inserter;
}

void InserterLog::Add(IdRange ids, TransactionId xid) {
  if (!TransactionIdIsNormal(xid)) return;
  if (!runs_.empty() && runs_.back().xid == xid && runs_.back().ids.end == ids.begin) {
    runs_.back().ids.end = ids.end;
    return;
  }
  if (runs_.size() == kMostBufferedInserterRuns) Write();
  runs_.push_back({ids, xid});
}

void InserterLog::Write() {
  std::ranges::sort(runs_, {}, [](const Run& run) { return run.ids.begin; });
  for (auto run = runs_.begin(); run != runs_.end();) {
    pg::CheckForInterrupts();
    const uint64_t number = run->ids.begin / kIdsPerInserterPage;
    const IdRange ids = {number * kIdsPerInserterPage, (number + 1) * kIdsPerInserterPage};
    ChangeInserters(table_, number, [&](InserterPage& page) {
      for (auto next = run; next != runs_.end() && next->ids.begin < ids.end; ++next) {
        COLUMNAR_ASSERT(next->ids.begin >= ids.begin);
        std::replace(page.begin() + (next->ids.begin - ids.begin),
                     page.begin() + (std::min(next->ids.end, ids.end) - ids.begin),
                     InvalidTransactionId, next->xid);
      }
    });
    while (run != runs_.end() && run->ids.end <= ids.end) ++run;
    if (run != runs_.end()) run->ids.begin = std::max(run->ids.begin, ids.end);
  }
  runs_.clear();
}

void ForgetInsertersBelow(Relation table, RowId id) {
  RemoveInserterPages(table, 0, id / kIdsPerInserterPage, false);
}

void ForgetInserters(Relation table, IdRange range, const std::function<bool(RowId)>& is_gone) {
  const uint64_t begin = range.begin / kIdsPerInserterPage;
  const uint64_t end = range.end / kIdsPerInserterPage + 1;
  bool has_emptied = false;
  TreeCursor cursor(Tree(table, TreeId::kInserters), {begin}, {end});
  while (const auto entry = cursor.Next()) {
    pg::CheckForInterrupts();
    const RowId first = entry->key.major * kIdsPerInserterPage;
    has_emptied |= ChangeInserters(table, entry->key.major, [&](InserterPage& page) {
      // Within a run, leaving a gone row's inserter costs nothing.
      for (size_t run = 0, next = 0; run < page.size(); run = next) {
        bool are_gone = true;
        for (; next < page.size() && page[next] == page[run]; ++next) {
          are_gone = are_gone && is_gone(first + next);
        }
        if (are_gone) std::fill(page.begin() + run, page.begin() + next, InvalidTransactionId);
      }
    });
  }
  if (has_emptied) RemoveInserterPages(table, begin, end, true);
}

}  // namespace columnar
