#pragma once

// Seeded contents of packs, with a column of each form.

#include "pack/pack.h"
#include "summary/packed_state.h"
#include "unit/random_columns.h"
#include "vector/numeric.h"

namespace columnar::test {

inline constexpr PackForm kEveryPackForm[] = {
    PackForm::kIntegers,    PackForm::kIntegers,    PackForm::kFloats32,    PackForm::kFloats64,
    PackForm::kBytes,       PackForm::kNumerics,    PackForm::kTimedValues, PackForm::kTimedValues,
    PackForm::kTimedFloats, PackForm::kTimedFloats, PackForm::kSamples};

// A state for each row in which `present` is not NULL.
inline Column StatesLike(const Column& present, PackedKind kind, auto write) {
  Column states;
  states.Reset(ValueKind::kBytes);
  for (uint32_t row = 0; row < present.rows; ++row) {
    Buffer<char> bytes;
    PackedWriter state(kind, bytes);
    if (!present.IsNull(row)) write(row, state);
    state.Finish();
    present.IsNull(row) ? states.AppendNull() : states.AppendBytes(ViewOf(bytes));
  }
  return states;
}

inline Column RandomTimedValues(Random& random, ValueKind kind, uint32_t rows) {
  const Column times = RandomColumn(random, ValueKind::kInteger, rows);
  const Column values = RandomColumn(random, kind, rows);
  const size_t width = kind == ValueKind::kFloat32   ? sizeof(float)
                       : kind == ValueKind::kFloat64 ? sizeof(double)
                                                     : 1 + random() % sizeof(int64_t);
  return StatesLike(times, PackedKind::kTimedValue, [&](uint32_t row, PackedWriter& state) {
    state.Fixed(times.integers[row]);
    state.Byte(values.IsNull(row) ? 1 : 0);
    if (values.IsNull(row)) return;
    if (IsBytes(kind)) return state.Bytes(values.BytesAt(row));
    const uint64_t bits = kind == ValueKind::kInteger ? values.integers[row]
                          : kind == ValueKind::kFloat64
                              ? std::bit_cast<int64_t>(values.floats[row])
                              : std::bit_cast<int32_t>(static_cast<float>(values.floats[row]));
    for (size_t byte = width; byte-- > 0;) state.Byte(bits >> 8 * byte);
  });
}

inline Column RandomSamples(Random& random, uint32_t rows) {
  const uint64_t most = 1 + random() % 40;
  return StatesLike(RandomColumn(random, ValueKind::kInteger, rows), PackedKind::kCounterSamples,
                    [&](uint32_t /*row*/, PackedWriter& state) {
                      const uint64_t count = 1 + random() % most;
                      state.Varint(count);
                      for (uint64_t sample = 0; sample < count; ++sample) {
                        state.Varint(random() >> random() % 64);
                        state.Float(static_cast<double>(random() % 1000) / 10);
                      }
                    });
}

inline Column RandomNumerics(Random& random, uint32_t rows) {
  const Column digits = RandomColumn(random, ValueKind::kInteger, rows);
  const bool are_long = random() % 2 == 0;
  Column numbers;
  numbers.Reset(ValueKind::kBytes);
  for (uint32_t row = 0; row < rows; ++row) {
    if (digits.IsNull(row)) {
      numbers.AppendNull();
    } else if (are_long && random() % 9 == 0) {
      AppendSpecialNumeric(NumericView::Class::kNaN, numbers);
    } else {
      AppendDecimal(
          {digits.integers[row] * PowerOfTen(are_long ? 12 : 0), static_cast<int>(random() % 5)},
          numbers);
    }
  }
  return numbers;
}

// In the order of kEveryPackForm. The first has no NULL, so that it can be the times.
inline std::vector<Column> RandomPackColumns(Random& random, uint32_t rows) {
  std::vector<Column> columns(1);
  for (const int64_t time : RandomIntegers(random, rows)) columns[0].AppendInteger(time);
  constexpr ValueKind kKinds[] = {ValueKind::kInteger, ValueKind::kFloat32, ValueKind::kFloat64,
                                  ValueKind::kBytes};
  for (const ValueKind kind : kKinds) columns.push_back(RandomColumn(random, kind, rows));
  columns.push_back(RandomNumerics(random, rows));
  for (const int kind : {0, 3, 1, 2})
    columns.push_back(RandomTimedValues(random, kKinds[kind], rows));
  columns.push_back(RandomSamples(random, rows));
  return columns;
}

inline Buffer<char> PackOf(const std::vector<Column>& columns) {
  Buffer<char> bytes;
  EncodePack({columns[0].integers, kEveryPackForm, columns, 1, 0}, bytes);
  return bytes;
}

}  // namespace columnar::test
