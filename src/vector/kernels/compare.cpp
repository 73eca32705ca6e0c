#include "vector/kernels/compare.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <string_view>
#include <utility>
#include <vector>

#include "segment/bloom_filter.h"
#include "vector/column_access.h"
#include "vector/simd.h"

namespace columnar {
namespace {

// A set of the results of a three-way comparison.
using Orders = unsigned;
constexpr Orders kBelow = 1;
constexpr Orders kSame = 2;
constexpr Orders kAbove = 4;

Orders OrdersOf(Comparison comparison) {
  constexpr Orders kOrders[] = {kBelow,          kBelow | kSame, kSame,
                                kBelow | kAbove, kSame | kAbove, kAbove};
  return kOrders[static_cast<int>(comparison)];
}

bool Accepts(Orders orders, int order) {
  return ((orders >> (1 + int{order > 0} - int{order < 0})) & 1) != 0;
}

Comparison Negate(Comparison comparison) {
  using enum Comparison;
  constexpr Comparison kNegations[] = {kGreaterEqual, kGreater, kNotEqual,
                                       kEqual,        kLess,    kLessEqual};
  return kNegations[static_cast<int>(comparison)];
}

Orders OrdersBetween(int of_min, int of_max) {
  return (of_min < 0 ? kBelow : 0) | (of_min <= 0 && of_max >= 0 ? kSame : 0) |
         (of_max > 0 ? kAbove : 0);
}

// How the values within a zone's bounds can compare with `constant`.
Orders PossibleOrders(const BlockStatistics& bounds, int64_t constant) {
  return OrdersBetween(CompareValues(bounds.min_integer, constant),
                       CompareValues(bounds.max_integer, constant));
}
Orders PossibleOrders(const BlockStatistics& bounds, double constant) {
  return OrdersBetween(CompareValues(bounds.min_float, constant),
                       CompareValues(bounds.max_float, constant));
}
Orders PossibleOrders(const BlockStatistics& bounds, std::string_view constant) {
  const std::string_view max = bounds.max_bytes.view();
  const bool may_exceed = bounds.max_bytes.truncated && constant.starts_with(max);
  return OrdersBetween(bounds.min_bytes.view().compare(constant),
                       may_exceed ? 1 : max.compare(constant));
}

uint64_t BloomHashOf(int64_t value) { return BloomHashOfInteger(value); }
uint64_t BloomHashOf(double value) { return BloomHashOfFloat(value); }
uint64_t BloomHashOf(std::string_view value) { return BloomHashOfBytes(value); }

template <typename T>
void KeepInOrder(const Column& column, Comparison comparison, T constant, Selection& rows) {
  const Orders orders = OrdersOf(comparison);
  KeepValues<T>(column, rows,
                [=](T value) { return Accepts(orders, CompareValues(value, constant)); });
}

void KeepCompared(const Column& column, Comparison comparison, std::string_view constant,
                  Selection& rows) {
  if (comparison != Comparison::kEqual && comparison != Comparison::kNotEqual) {
    KeepInOrder(column, comparison, constant, rows);
    return;
  }
  const bool equal = comparison == Comparison::kEqual;
  KeepValues<std::string_view>(
      column, rows, [=](std::string_view value) { return (value == constant) == equal; });
}

template <typename T>
class ConstantComparison final : public Predicate {
 public:
  ConstantComparison(ExpressionPtr operand, Comparison comparison, Column constant)
      : operand_(std::move(operand)),
        comparison_(comparison),
        storage_(std::move(constant)),
        constant_(EntryValue<T>(storage_, 0)),
        hash_(BloomHashOf(constant_)) {}

  void Select(Batch& batch, bool wanted, Selection& rows) override {
    KeepCompared(operand_->Evaluate(batch, rows), wanted ? comparison_ : Negate(comparison_),
                 constant_, rows);
  }

  Outcomes Judge(ZoneSource& source) override {
    const std::optional<Zone> zone = operand_->ZoneOf(source);
    if (!zone) return {};
    if (!zone->has_values) return {false, false, true};
    Orders possible =
        zone->values.has_bounds ? PossibleOrders(zone->values, constant_) : kBelow | kSame | kAbove;
    if (comparison_ == Comparison::kEqual && (possible & kSame) != 0 &&
        !operand_->MayContain(source, {&hash_, 1})) {
      possible &= ~kSame;
    }
    const Orders accepted = OrdersOf(comparison_);
    return {(possible & accepted) != 0, (possible & ~accepted) != 0, zone->has_nulls};
  }

 private:
  ExpressionPtr operand_;
  Comparison comparison_;
  Column storage_;
  T constant_;
  uint64_t hash_;
};

class ColumnComparison final : public Predicate {
 public:
  ColumnComparison(ExpressionPtr left, Comparison comparison, ExpressionPtr right)
      : left_(std::move(left)), comparison_(comparison), right_(std::move(right)) {}

  void Select(Batch& batch, bool wanted, Selection& rows) override {
    const Column& left = left_->Evaluate(batch, rows);
    const Column& right = right_->Evaluate(batch, rows);
    const Orders orders = OrdersOf(wanted ? comparison_ : Negate(comparison_));
    if (IsBytes(left.kind)) {
      Keep<std::string_view>(left, orders, right, rows);
    } else if (IsFloat(left.kind)) {
      Keep<double>(left, orders, right, rows);
    } else {
      Keep<int64_t>(left, orders, right, rows);
    }
    DropNulls(left, rows);
    DropNulls(right, rows);
  }

 private:
  template <typename T>
  static void Keep(const Column& left, Orders orders, const Column& right, Selection& rows) {
    KeepRows(rows, [&](uint16_t row) {
      return Accepts(orders, CompareValues(EntryValue<T>(left, left.EntryOf(row)),
                                           EntryValue<T>(right, right.EntryOf(row))));
    });
  }

  ExpressionPtr left_;
  Comparison comparison_;
  ExpressionPtr right_;
};

template <typename T>
class InList final : public Predicate {
 public:
  InList(ExpressionPtr operand, Column list)
      : operand_(std::move(operand)), storage_(std::move(list)) {
    for (uint32_t row = 0; row < storage_.rows; ++row) {
      if (!storage_.IsNull(row)) members_.push_back(EntryValue<T>(storage_, row));
    }
    has_null_ = members_.size() < storage_.rows;
    std::sort(members_.begin(), members_.end(), Less);
    for (const T& member : members_) hashes_.push_back(BloomHashOf(member));
    if (members_.size() > kShortList) FillSlots();
  }

  void Select(Batch& batch, bool wanted, Selection& rows) override {
    const Column& column = operand_->Evaluate(batch, rows);
    if (!wanted && has_null_) {
      rows.clear();
      return;
    }
    KeepValues<T>(column, rows, [&](T value) { return IsMember(value) == wanted; });
  }

  Outcomes Judge(ZoneSource& source) override {
    const std::optional<Zone> zone = operand_->ZoneOf(source);
    if (!zone) return {};
    if (!zone->has_values) return {false, false, true};
    auto first = members_.begin();
    auto last = members_.end();
    if (zone->values.has_bounds) {
      const auto orders = [&](T member) { return PossibleOrders(zone->values, member); };
      first = std::partition_point(first, last, [&](T member) { return orders(member) == kAbove; });
      last = std::partition_point(first, last, [&](T member) { return orders(member) != kBelow; });
      if (first != last && orders(*first) == kSame) return {true, false, zone->has_nulls};
    }
    const auto hashes = std::span(hashes_).subspan(first - members_.begin(), last - first);
    return {!hashes.empty() && operand_->MayContain(source, hashes), !has_null_,
            has_null_ || zone->has_nulls};
  }

 private:
  static constexpr auto Less = [](T a, T b) { return CompareValues(a, b) < 0; };
  static constexpr size_t kShortList = 8;
  static constexpr uint32_t kFreeSlot = UINT32_MAX;

  void FillSlots() {
    slots_.assign(std::bit_ceil(members_.size() * 3), kFreeSlot);
    for (uint32_t member = 0; member < members_.size(); ++member)
      slots_[SlotOf(members_[member], hashes_[member])] = member;
  }
  // The slot that holds the value, or the free one where it belongs.
  size_t SlotOf(T value, uint64_t hash) const {
    const size_t mask = slots_.size() - 1;
    size_t at = hash & mask;
    while (slots_[at] != kFreeSlot &&
           (hashes_[slots_[at]] != hash || CompareValues(members_[slots_[at]], value) != 0))
      at = (at + 1) & mask;
    return at;
  }
  bool IsMember(T value) const {
    return slots_.empty() ? std::binary_search(members_.begin(), members_.end(), value, Less)
                          : slots_[SlotOf(value, BloomHashOf(value))] != kFreeSlot;
  }

  ExpressionPtr operand_;
  Column storage_;
  std::vector<T> members_;
  std::vector<uint64_t> hashes_;
  Buffer<uint32_t> slots_;  // places in members_, by their hashes; empty for a short list
  bool has_null_ = false;
};

template <template <typename> class Node, typename... Arguments>
PredicatePtr MakeForKind(ValueKind kind, Arguments&&... arguments) {
  if (IsBytes(kind)) {
    return std::make_unique<Node<std::string_view>>(std::forward<Arguments>(arguments)...);
  }
  if (IsFloat(kind)) return std::make_unique<Node<double>>(std::forward<Arguments>(arguments)...);
  return std::make_unique<Node<int64_t>>(std::forward<Arguments>(arguments)...);
}

}  // namespace

Comparison Commute(Comparison comparison) {
  if (comparison == Comparison::kEqual || comparison == Comparison::kNotEqual) return comparison;
  return static_cast<Comparison>(static_cast<int>(Comparison::kGreater) -
                                 static_cast<int>(comparison));
}

bool HoldsFor(Comparison comparison, int order) { return Accepts(OrdersOf(comparison), order); }

void KeepCompared(const Column& column, Comparison comparison, int64_t constant, Selection& rows) {
  if (column.IsDictionary() || !IsDense(rows)) {
    KeepInOrder(column, comparison, constant, rows);
    return;
  }
  // The values on the constant's side of the comparison form a range that includes it.
  const bool inside = (OrdersOf(comparison) & kSame) != 0;
  const Orders range = inside ? OrdersOf(comparison) : ~OrdersOf(comparison);
  KeepFoundRows(rows, [&](size_t begin, size_t count, uint16_t* out) {
    return simd::SelectIntegers(column.integers.data(), begin, count,
                                (range & kBelow) != 0 ? INT64_MIN : constant,
                                (range & kAbove) != 0 ? INT64_MAX : constant, inside, out);
  });
  DropNulls(column, rows);
}

void KeepCompared(const Column& column, Comparison comparison, double constant, Selection& rows) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (column.IsDictionary() || !IsDense(rows) || !std::isfinite(constant)) {
    KeepInOrder(column, comparison, constant, rows);
    return;
  }
  // The range is the side without the values above the constant, because NaN is among those.
  const bool inside = (OrdersOf(comparison) & kAbove) == 0;
  const Orders range = inside ? OrdersOf(comparison) : ~OrdersOf(comparison);
  KeepFoundRows(rows, [&](size_t begin, size_t count, uint16_t* out) {
    return simd::SelectFloats(
        column.floats.data(), begin, count, (range & kBelow) != 0 ? -kInfinity : constant,
        (range & kSame) != 0 ? constant : std::nextafter(constant, -kInfinity), inside, out);
  });
  DropNulls(column, rows);
}

PredicatePtr MakeConstantComparison(ExpressionPtr operand, Comparison comparison,
                                    const Column& constant) {
  COLUMNAR_ASSERT(constant.rows == 1 && !constant.IsDictionary() && !constant.IsNull(0));
  return MakeForKind<ConstantComparison>(constant.kind, std::move(operand), comparison, constant);
}

PredicatePtr MakeComparison(ExpressionPtr left, Comparison comparison, ExpressionPtr right) {
  return std::make_unique<ColumnComparison>(std::move(left), comparison, std::move(right));
}

PredicatePtr MakeInList(ExpressionPtr operand, Column list) {
  COLUMNAR_ASSERT(list.rows > 0 && !list.IsDictionary());
  const ValueKind kind = list.kind;
  return MakeForKind<InList>(kind, std::move(operand), std::move(list));
}

}  // namespace columnar
