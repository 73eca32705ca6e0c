#include "base/assertion.h"

#include <gtest/gtest.h>

#include "base/radix_sort.h"

namespace columnar::test {
namespace {

// `make test` links the extension's own objects, in which they start off.
const bool kAssertionsAreSwitchedOn = assertions_are_on = true;

TEST(AssertionDeathTest, StopsTheLibraryAtABrokenPrecondition) {
  ASSERT_TRUE(kAssertionsAreSwitchedOn);
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  Buffer<uint64_t> keys(2, 0);
  Buffer<uint32_t> payloads(1, 0);
  EXPECT_DEATH(RadixSort(keys, payloads), "payloads.size");
}

}  // namespace
}  // namespace columnar::test
