#include "executor/partial_states.h"

#include <array>

namespace columnar {

NullableDatum AsBigintSum(const IntegerSum& state) {
  return {Int64GetDatum(static_cast<int64_t>(state.sum)), state.count == 0};
}

NullableDatum AsBigintPair(const IntegerSum& state) {
  std::array pair = {Int64GetDatum(state.count), Int64GetDatum(static_cast<int64_t>(state.sum))};
  return {PointerGetDatum(construct_array(pair.data(), pair.size(), INT8OID, sizeof(int64),
                                          FLOAT8PASSBYVAL, TYPALIGN_DOUBLE)),
          false};
}

// As int8_avg_serialize writes it: the count, and the sum as a numeric's header and digits.
NullableDatum AsSerializedSum(const IntegerSum& state) {
  constexpr int kBase = 10000;
  constexpr int kNegative = 0x4000;
  std::array<uint16_t, 10> digits{};
  int count = 0;
  for (__int128 rest = state.sum < 0 ? -state.sum : state.sum; rest != 0; rest /= kBase) {
    digits[count++] = static_cast<uint16_t>(rest % kBase);
  }
  StringInfoData out;
  pq_begintypsend(&out);
  pq_sendint64(&out, state.count);
  pq_sendint32(&out, count);
  pq_sendint32(&out, std::max(count - 1, 0));  // weight
  pq_sendint32(&out, state.sum < 0 ? kNegative : 0);
  pq_sendint32(&out, 0);  // scale
  while (count > 0) pq_sendint16(&out, digits[--count]);
  return {PointerGetDatum(pq_endtypsend(&out)), false};
}

NullableDatum AsMoments(const FloatMoments& state) {
  std::array moments = {Float8GetDatum(state.count), Float8GetDatum(state.sum),
                        Float8GetDatum(state.squared_deviations)};
  return {PointerGetDatum(construct_array(moments.data(), moments.size(), FLOAT8OID, sizeof(float8),
                                          FLOAT8PASSBYVAL, TYPALIGN_DOUBLE)),
          false};
}

}  // namespace columnar
