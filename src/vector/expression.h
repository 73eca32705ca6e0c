#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "base/assertion.h"
#include "base/column.h"
#include "base/text_hints.h"
#include "segment/json_path.h"
#include "segment/statistics.h"
#include "vector/selection.h"

namespace columnar {

// Numbers the columns and jsonb keys that a query reads.
using InputId = uint32_t;

// What is known of a value across some rows without reading them.
struct Zone {
  BlockStatistics values;
  bool has_nulls = false;
  bool has_values = false;
  JsonForm json_form = JsonForm::kJsonb;  // of a jsonb key
  uint32_t rows = 0;                      // if known
};

// A block, or a whole segment, as far as its statistics describe it.
class ZoneSource {
 public:
  virtual ~ZoneSource() = default;
  virtual std::optional<Zone> ZoneOf(InputId /*input*/) { return std::nullopt; }
  // False only if no value has one of the bloom filter hashes.
  virtual bool MayContain(InputId /*input*/, std::span<const uint64_t> /*hashes*/) { return true; }
  // True only if every jsonb value is an object.
  virtual bool HasOnlyObjects(InputId /*input*/) { return false; }
};

// At most kMaxBatchRows rows, whose inputs are decoded on first use and then kept.
class Batch : public ZoneSource {
 public:
  virtual uint32_t rows() const = 0;
  virtual const Column& Read(InputId input) = 0;
  // As Expression::EvaluateContaining.
  virtual const Column* ReadContaining(InputId input, Needle /*needle*/, Selection& /*rows*/) {
    return &Read(input);
  }
  // As Expression::EvaluatePart.
  virtual const Column& ReadPart(InputId input, TextPart /*part*/) { return Read(input); }
  // Only for batches that hold single keys of jsonb columns.
  virtual const JsonValues& ReadJson(InputId /*input*/) {
    FailAssertion("the batch holds jsonb keys", __FILE__, __LINE__);
  }
};

class Expression {
 public:
  virtual ~Expression() = default;

  // The result has the batch's row numbers, is right at `rows` (at least one) and safe to read at
  // the others, and lasts until the next call. No other row can raise an error.
  virtual const Column& Evaluate(Batch& batch, Rows rows) = 0;
  // The same for text, but it may first drop rows that are NULL or do not contain `needle`. The
  // result may be null if none is left.
  virtual const Column* EvaluateContaining(Batch& batch, Needle /*needle*/, Selection& rows) {
    return &Evaluate(batch, rows);
  }
  // Evaluate for text, but only a part of each value need be right.
  virtual const Column& EvaluatePart(Batch& batch, TextPart /*part*/, Rows rows) {
    return Evaluate(batch, rows);
  }

  virtual std::optional<Zone> ZoneOf(ZoneSource& /*source*/) { return std::nullopt; }
  virtual bool MayContain(ZoneSource& /*source*/, std::span<const uint64_t> /*hashes*/) {
    return true;
  }
};

// The results that a predicate can have in a zone.
struct Outcomes {
  bool may_be_true = true;
  bool may_be_false = true;
  bool may_be_null = true;

  bool IsAlwaysTrue() const { return !may_be_false && !may_be_null; }
};

class Predicate {
 public:
  virtual ~Predicate() = default;

  // Keeps those of `rows` (at least one) where the predicate is `wanted`, and so not NULL.
  virtual void Select(Batch& batch, bool wanted, Selection& rows) = 0;

  virtual Outcomes Judge(ZoneSource& /*source*/) { return {}; }
};

using ExpressionPtr = std::unique_ptr<Expression>;
using PredicatePtr = std::unique_ptr<Predicate>;

}  // namespace columnar
