#pragma once

// A query is a tree of operators. See README.md.

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "base/team.h"
#include "engine/rows/spill_space.h"
#include "vector/expression.h"

namespace columnar {

class KeyFilter;

// Some rows of a batch. Input i of the batch is column i of the operator that gave it.
struct Slice {
  Batch* batch = nullptr;
  // At least one. A reader may drop rows from it, and columns read after that are computed only for
  // those that remain.
  Selection* rows = nullptr;
  uint64_t sequence = 0;  // rises with the order in which one lane alone would get the slices
  Rows deleted;           // some rows that `rows` lacks, which saves finding them

  const Column& Read(InputId input) const { return batch->Read(input); }
};

// One lane's share of an operator's rows.
class Stream {
 public:
  virtual ~Stream() = default;
  // False at the end, after which it is not called. The slice lasts until the next call.
  virtual bool Next(Slice& slice) = 0;
};
using StreamPtr = std::unique_ptr<Stream>;

// What the operators of one run of a query share.
struct EngineContext {
  Team& team;
  SpillSpace& spill;
  size_t sort_bytes;   // what one operator may hold, over all its lanes
  size_t hash_bytes;   // the same for grouping and joining
  uint64_t lane_rows;  // fewer rows than this are not worth another thread

  unsigned LanesFor(uint64_t rows) const {
    return std::clamp<uint64_t>(rows / lane_rows, 1, team.lanes());
  }
};

// What an operator's lanes held at their fullest, and wrote to temporary files.
struct OperatorUsage {
  std::atomic<uint64_t> memory_bytes = 0;
  std::atomic<uint64_t> disk_bytes = 0;

  void NoteMemory(uint64_t bytes) {
    uint64_t known = memory_bytes;
    while (bytes > known && !memory_bytes.compare_exchange_weak(known, bytes)) {
    }
  }
};

class Operator {
 public:
  explicit Operator(std::vector<ValueKind> kinds) : kinds_(std::move(kinds)) {}
  virtual ~Operator() = default;

  // Of its columns.
  const std::vector<ValueKind>& kinds() const { return kinds_; }

  // Lets it leave out rows that `filter` rejects, whose keys are these columns. Before Prepare.
  virtual void Restrict(std::span<const InputId> /*keys*/, const KeyFilter& /*filter*/) {}
  // Does what must be done before there is a first row. Once, on the host.
  virtual void Prepare() = 0;
  // How many streams are worth opening, after Prepare. Any number give the same rows.
  virtual unsigned Width() const = 0;
  // Whether several streams each have their rows in order, with no cluster divided between them.
  virtual bool GivesClusters() const { return false; }
  // On the host, at any time after Prepare. The stream must not outlive the operator.
  virtual StreamPtr Open() = 0;

 private:
  std::vector<ValueKind> kinds_;
};
using OperatorPtr = std::unique_ptr<Operator>;

// Prepares `source` and hands all its rows to a sink. Each of the team's lanes is given its slices
// one at a time.
void Drain(const EngineContext& context, Operator& source,
           const std::function<void(unsigned lane, Slice& slice)>& sink);

std::vector<const Column*> ReadColumns(Batch& batch, std::span<const InputId> inputs);
std::vector<ValueKind> KindsAt(std::span<const ValueKind> kinds, std::span<const InputId> inputs);
// The inputs from 0 up to `count`.
std::vector<InputId> FirstInputs(size_t count);

// Columns that its owner has made.
class OwnedBatch final : public Batch {
 public:
  std::vector<Column> columns;

  // Gives all `rows` of the columns.
  void Offer(uint32_t rows, uint64_t sequence, Slice& slice) {
    rows_ = rows;
    SelectAll(rows, selection_);
    slice = {this, &selection_, sequence, {}};
  }

  uint32_t rows() const override { return rows_; }
  const Column& Read(InputId input) override { return columns[input]; }

 private:
  uint32_t rows_ = 0;
  Selection selection_;
};

// Makes each column when it is first read.
class LazyBatch : public Batch {
 public:
  explicit LazyBatch(size_t columns) : made_(columns), own_(columns) {}

  uint32_t rows() const final { return rows_; }
  const Column& Read(InputId input) final {
    if (made_[input] == nullptr) made_[input] = &Make(input, own_[input]);
    return *made_[input];
  }

 protected:
  void StartBatch(uint32_t rows) {
    rows_ = rows;
    std::ranges::fill(made_, nullptr);
  }
  bool IsMade(InputId input) const { return made_[input] != nullptr; }
  // Returns `own`, or a column that it borrows.
  virtual const Column& Make(InputId input, Column& own) = 0;

 private:
  uint32_t rows_ = 0;
  std::vector<const Column*> made_;
  std::vector<Column> own_;
};

// The rows of a batch that an operator makes itself.
inline constexpr uint32_t kBatchRows = 4096;

}  // namespace columnar
