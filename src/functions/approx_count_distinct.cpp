// approx_count_distinct: the set of 64-bit hashes while it is small, then a HyperLogLog sketch.
// Either is a function of the set of values alone, so states combine in any order.

#include <algorithm>
#include <bit>
#include <cmath>

#include "functions/aggregate_state.h"
#include "functions/count_table.h"
#include "pg/guard.h"

namespace columnar {
namespace {

// The standard error is 1.04 / sqrt(registers), or 0.81%.
constexpr int kRegisterBits = 14;
constexpr size_t kRegisterCount = size_t{1} << kRegisterBits;
constexpr int kHighestRank = 64 - kRegisterBits + 1;

// This many hashes, and one more, fit a table that is as large as the registers.
constexpr uint32_t kMostExactHashes = 750;

enum class SketchLayout : uint8_t { kHashes = 0, kRegisters = 1 };

struct DistinctSketch {
  CountTable hashes;
  uint8_t* registers;  // null while `hashes` is in use

  static DistinctSketch* New(MemoryContext memory) {
    return static_cast<DistinctSketch*>(MemoryContextAllocZero(memory, sizeof(DistinctSketch)));
  }

  void Add(uint64_t hash, MemoryContext memory) {
    if (registers == nullptr) {
      hashes.Add(hash, 1, memory);
      if (hashes.size() > kMostExactHashes) UseRegisters(memory);
      return;
    }
    const int rank = std::min(std::countl_zero(hash << kRegisterBits) + 1, kHighestRank);
    uint8_t& slot = registers[hash >> (64 - kRegisterBits)];
    slot = std::max(slot, static_cast<uint8_t>(rank));
  }

  void UseRegisters(MemoryContext memory) {
    if (registers != nullptr) return;
    registers = static_cast<uint8_t*>(MemoryContextAllocZero(memory, kRegisterCount));
    hashes.ForEach([&](const CountTable::Entry& entry) { Add(entry.key, memory); });
    hashes.Clear();
  }

  void Merge(const DistinctSketch& other, MemoryContext memory) {
    other.hashes.ForEach([&](const CountTable::Entry& entry) { Add(entry.key, memory); });
    if (other.registers == nullptr) return;
    UseRegisters(memory);
    std::transform(registers, registers + kRegisterCount, other.registers, registers,
                   [](uint8_t a, uint8_t b) { return std::max(a, b); });
  }
};

// The series that corrects for empty registers, of which `share` is the fraction.
double EmptyRegisterTerm(double share) {
  double sum = share;
  double weight = 1;
  while (share > 0 && share < 1) {
    share *= share;
    sum += share * weight;
    weight *= 2;
  }
  return sum;
}

// Ertl's estimator, which needs no table of biases. His correction for saturated registers is left
// out: it matters only near 2^64 values.
int64_t EstimateDistinct(const uint8_t* registers) {
  int with_rank[kHighestRank + 1] = {};
  for (size_t i = 0; i < kRegisterCount; ++i) ++with_rank[registers[i]];
  constexpr double kCount = kRegisterCount;
  double sum = 0;
  for (int rank = kHighestRank; rank >= 1; --rank) sum = (sum + with_rank[rank]) / 2;
  sum += kCount * EmptyRegisterTerm(with_rank[0] / kCount);
  return std::llround(std::min(kCount * kCount / (2 * M_LN2 * sum), 0x1p62));
}

// PostgreSQL's extended hashes agree with equality, and hash partitioning keeps them the same from
// release to release. For 64-bit integers they fold the value to 32 bits first, so those go direct.
uint64_t HashOfArgument(FunctionCallInfo fcinfo) {
  auto* type = static_cast<TypeCacheEntry*>(fcinfo->flinfo->fn_extra);
  if (type == nullptr) {
    type = lookup_type_cache(getBaseType(get_fn_expr_argtype(fcinfo->flinfo, 1)),
                             TYPECACHE_HASH_EXTENDED_PROC_FINFO);
    if (!OidIsValid(type->hash_extended_proc)) {
      const char* name = format_type_be(type->type_id);
      throw Error(ERRCODE_UNDEFINED_FUNCTION,
                  Format("could not identify an extended hash function for type %s", name));
    }
    fcinfo->flinfo->fn_extra = type;
  }
  switch (type->type_id) {
    case INT8OID:
    case TIMEOID:
    case TIMESTAMPOID:
    case TIMESTAMPTZOID:
      return ScrambleBits(PG_GETARG_INT64(1));
    default:
      return ScrambleBits(DatumGetUInt64(FunctionCall2Coll(
          &type->hash_extended_proc_finfo, PG_GET_COLLATION(), PG_GETARG_DATUM(1), 0)));
  }
}

}  // namespace

COLUMNAR_SQL_FUNCTION(columnar_distinct_add) {
  MemoryContext memory = AggregateMemory(fcinfo);
  auto* sketch = StateArgument<DistinctSketch>(fcinfo, 0);
  if (!PG_ARGISNULL(1)) {
    if (sketch == nullptr) sketch = DistinctSketch::New(memory);
    sketch->Add(HashOfArgument(fcinfo), memory);
  }
  return StateResult(fcinfo, sketch);
}

COLUMNAR_SQL_FUNCTION(columnar_distinct_combine) {
  MemoryContext memory = AggregateMemory(fcinfo);
  auto* sketch = StateArgument<DistinctSketch>(fcinfo, 0);
  if (const auto* other = StateArgument<DistinctSketch>(fcinfo, 1)) {
    if (sketch == nullptr) sketch = DistinctSketch::New(memory);
    sketch->Merge(*other, memory);
  }
  return StateResult(fcinfo, sketch);
}

COLUMNAR_SQL_FUNCTION(columnar_distinct_serialize) {
  const auto* sketch = StateArgument<DistinctSketch>(fcinfo, 0);
  PackedWriter writer(PackedKind::kDistinctSketch);
  if (sketch->registers != nullptr) {
    writer.Byte(static_cast<uint8_t>(SketchLayout::kRegisters));
    writer.Bytes({reinterpret_cast<const char*>(sketch->registers), kRegisterCount});
  } else {
    writer.Byte(static_cast<uint8_t>(SketchLayout::kHashes));
    for (const CountTable::Entry& entry : sketch->hashes.Sorted()) writer.Fixed(entry.key);
  }
  return writer.Finish();
}

COLUMNAR_SQL_FUNCTION(columnar_distinct_deserialize) {
  PackedReader reader(PG_GETARG_DATUM(0), PackedKind::kDistinctSketch);
  DistinctSketch* sketch = DistinctSketch::New(CurrentMemoryContext);
  const uint8_t layout = reader.Byte();
  if (layout == static_cast<uint8_t>(SketchLayout::kHashes)) {
    PackedReader::Require(reader.remaining() <= kMostExactHashes * sizeof(uint64_t));
    while (reader.remaining() > 0) sketch->Add(reader.Fixed(), CurrentMemoryContext);
  } else {
    PackedReader::Require(layout == static_cast<uint8_t>(SketchLayout::kRegisters) &&
                          reader.remaining() == kRegisterCount);
    sketch->UseRegisters(CurrentMemoryContext);
    std::copy_n(reader.Bytes(kRegisterCount).data(), kRegisterCount, sketch->registers);
    uint8_t highest = 0;
    for (size_t i = 0; i < kRegisterCount; ++i) highest = std::max(highest, sketch->registers[i]);
    PackedReader::Require(highest >= 1 && highest <= kHighestRank);
  }
  PG_RETURN_POINTER(sketch);
}

COLUMNAR_SQL_FUNCTION(columnar_distinct_final) {
  const auto* sketch = StateArgument<DistinctSketch>(fcinfo, 0);
  if (sketch == nullptr) PG_RETURN_INT64(0);
  if (sketch->registers == nullptr) PG_RETURN_INT64(sketch->hashes.size());
  PG_RETURN_INT64(EstimateDistinct(sketch->registers));
}

}  // namespace columnar
