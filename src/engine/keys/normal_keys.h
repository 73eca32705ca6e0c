#pragma once

// Hash tables and sorts see only integers and bytes. These turn other values into such, so that
// values are equal, and in order, just when their normal forms are.

#include <cstdint>

#include "vector/expression.h"

namespace columnar {

enum class KeyForm : uint8_t {
  kAsItIs,
  kFloat,     // 0 equals -0, and NaN is greatest and equals itself
  kUnsigned,  // an oid
  kNumeric,   // 1.0 equals 1.00
  kPadded,    // char(n), whose trailing spaces do not count
  kInterval,  // a month equals 30 days
  kJsonb,     // numbers as kNumeric; right for equality, but not for order
};

ValueKind KindOfNormalKey(KeyForm form, ValueKind kind);
ExpressionPtr MakeNormalKey(KeyForm form, ExpressionPtr value);

int64_t NormalFloat(double value);
void AppendNormalNumeric(std::string_view number, Buffer<char>& out);
void AppendNormalInterval(std::string_view interval, Buffer<char>& out);

}  // namespace columnar
