#include "engine/aggregates/collections.h"

#include "base/byte_writer.h"
#include "base/cancel.h"
#include "base/error.h"
#include "engine/aggregates/accumulating_function.h"
#include "engine/aggregates/held_values.h"
#include "engine/rows/gather.h"

namespace columnar {
namespace {

struct Collection {
  std::vector<ValueKind> kinds;  // of the arguments, and then of the slice's number
  std::vector<OrderKey> order;
  bool keeps_nulls = false;
  // Appends the result for some rows of `values`, of which there is at least one.
  std::function<void(const Column& values, std::span<const uint32_t> rows, Column& out)> finish;
};

// The rows of all groups lie in the same columns, so a small group costs no allocation.
class CollectionAccumulator final : public Accumulator {
 public:
  explicit CollectionAccumulator(const Collection& collection) : collection_(collection) {
    ResetColumns(collection.kinds, columns_);
  }

  void Grow(uint32_t groups) override {
    while (chains_.size() < groups) chains_.push_back({});
  }

  void Add(Batch& batch, std::span<const InputId> arguments, const GroupedRows& given) override {
    const GroupedRows grouped =
        collection_.keeps_nulls
            ? given
            : given.Narrow(PresentRows(batch.Read(arguments[0]), given.rows, present_), runs_);
    for (size_t i = 0; i < arguments.size(); ++i)
      AppendRows(batch.Read(arguments[i]), grouped.rows, columns_[i]);
    sequence_ = std::max(sequence_, static_cast<int64_t>(given.sequence));
    grouped.ForEachRun([&](GroupId group, Rows rows) {
      for (size_t i = 0; i < rows.size(); ++i) {
        columns_.back().AppendInteger(sequence_);
        Link(group);
      }
    });
    CheckSize();
  }

  void Export(GroupId first, uint32_t count, std::span<Column> states) override {
    Column& saved = states[0];
    saved.Reset(ValueKind::kBytes);
    saved.rows = count;
    saved.offsets.push_back(0);
    ByteWriter writer(saved.bytes);
    Buffer<uint32_t> rows;
    for (GroupId group = first; group < first + count; ++group) {
      rows.clear();
      ListRows(group, rows);
      for (const uint32_t row : rows) {
        for (const Column& column : columns_) Save(column, row, writer);
      }
      CheckRoomFor(saved, 0);
      saved.offsets.push_back(saved.bytes.size());
    }
  }

  void Merge(std::span<const Column> states, const GroupedRows& grouped) override {
    grouped.ForEachRun([&](GroupId group, Rows rows) {
      for (const uint16_t row : rows) {
        const std::string_view saved = states[0].BytesAt(row);
        for (const Column& column : columns_) CheckRoomFor(column, saved.size());
        for (ByteReader reader(saved); reader.remaining() > 0; Link(group)) {
          for (Column& column : columns_) Load(reader, column);
        }
      }
    });
    CheckSize();
  }

  void Finish(GroupId first, uint32_t count, unsigned /*result*/, Column& out) override {
    const Buffer<uint32_t> rows = RowsInOrder(first, count);
    std::span<const uint32_t> rest = rows;
    for (const Chain& chain : std::span(chains_).subspan(first, count)) {
      chain.rows == 0 ? out.AppendNull()
                      : collection_.finish(columns_[0], rest.first(chain.rows), out);
      rest = rest.subspan(chain.rows);
    }
  }

  size_t MemoryBytes() const override {
    return BytesOfColumns(columns_) + earlier_.size() * sizeof(uint32_t) +
           chains_.size() * sizeof(Chain);
  }
  void Clear() override {
    ResetColumns(collection_.kinds, columns_);
    earlier_.clear();
    chains_.clear();
  }

 private:
  struct Chain {
    uint32_t last = kNoRow;
    uint32_t rows = 0;
  };

  static void Save(const Column& column, uint32_t row, ByteWriter& writer) {
    if (column.IsNull(row)) return writer.Byte(0);
    const std::string_view bytes = BytesOfValue(column, row);
    writer.Varint(bytes.size() + 1);
    writer.Bytes(bytes);
  }
  static void Load(ByteReader& reader, Column& column) {
    const uint64_t size = reader.Varint();
    size == 0 ? column.AppendNull() : AppendValueBytes(reader.Bytes(size - 1), column);
  }

  // Gives the group the next row of the columns.
  void Link(GroupId group) {
    Chain& chain = chains_[group];
    earlier_.push_back(std::exchange(chain.last, earlier_.size()));
    ++chain.rows;
  }

  // Tables are split long before this, unless they hold one group.
  void CheckSize() const {
    if (MemoryBytes() <= UINT32_MAX) return;
    throw Error(sqlstate::kProgramLimitExceeded, "values of an aggregate are too large")
        .Detail("The values and sort keys of one group exceed 4 GB.")
        .Hint("Set columnar.enable_engine to off for this query.");
  }

  void ListRows(GroupId group, Buffer<uint32_t>& rows) const {
    constexpr uint32_t kLongChain = 4096;
    const Chain& chain = chains_[group];
    if (chain.rows > kLongChain) CheckForCancel();
    rows.resize(rows.size() + chain.rows);
    uint32_t* end = rows.end();
    for (uint32_t row = chain.last; row != kNoRow; row = earlier_[row]) *--end = row;
  }

  Buffer<uint32_t> RowsInOrder(GroupId first, uint32_t count) const {
    std::vector<OrderKey> keys = {OrderKey{}};
    std::ranges::copy(collection_.order, std::back_inserter(keys));
    std::vector<Column> values(keys.size());
    Buffer<uint32_t> rows;
    for (GroupId group = first; group < first + count; ++group) {
      ListRows(group, rows);
      while (values[0].rows < rows.size()) values[0].AppendInteger(group);
    }
    std::vector<const Column*> columns = {values.data()};
    for (size_t i = 1; i < keys.size(); ++i) {
      GatherRows<uint32_t>(columns_[keys[i].input], rows, values[i]);
      columns.push_back(&values[i]);
    }
    Buffer<uint32_t> sorted;
    RowOrder(std::move(keys)).Sort(columns, rows.size(), sorted);
    for (uint32_t& place : sorted) place = rows[place];
    return sorted;
  }

  const Collection& collection_;
  std::vector<Column> columns_;
  Buffer<uint32_t> earlier_;  // for each row, the one before it in its group
  Buffer<Chain> chains_;
  int64_t sequence_ = 0;
  Selection present_;
  Buffer<GroupRun> runs_;
};

AggregateFunctionPtr MakeCollection(CollectionSpec spec, bool keeps_nulls,
                                    decltype(Collection::finish) finish) {
  spec.order.emplace_back().input = spec.kinds.size();
  spec.kinds.push_back(ValueKind::kInteger);
  return std::make_shared<AccumulatingFunction>(
      std::vector{ValueKind::kBytes}, std::vector{ValueKind::kBytes},
      [collection = Collection{std::move(spec.kinds), std::move(spec.order), keeps_nulls,
                               std::move(finish)}](const ValueSpace& /*space*/) {
        return std::make_unique<CollectionAccumulator>(collection);
      });
}

}  // namespace

AggregateFunctionPtr MakeJoinedStrings(CollectionSpec spec, std::string separator) {
  return MakeCollection(std::move(spec), false,
                        [separator = std::move(separator)](
                            const Column& values, std::span<const uint32_t> rows, Column& out) {
                          uint64_t size = separator.size() * (rows.size() - 1);
                          for (const uint32_t row : rows) size += values.BytesAt(row).size();
                          CheckRoomForValue(out, size);
                          out.AppendBytes(values.BytesAt(rows[0]));
                          ByteWriter writer(out.bytes);
                          for (const uint32_t row : rows.subspan(1)) {
                            writer.Bytes(separator);
                            writer.Bytes(values.BytesAt(row));
                          }
                          out.offsets.back() = out.bytes.size();
                        });
}

AggregateFunctionPtr MakeArrayOfValues(CollectionSpec spec, ElementType element) {
  return MakeCollection(std::move(spec), true,
                        [element](const Column& values, std::span<const uint32_t> rows,
                                  Column& out) { AppendArray(element, values, rows, out); });
}

}  // namespace columnar
