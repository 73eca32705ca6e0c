#pragma once

#include <cstddef>

#include "base/cancel.h"

namespace columnar {

// Lets a loop of small or uneven steps be cancelled, at a cost that it does not notice.
class CancelPacer {
 public:
  // A unit of work takes some nanoseconds: a byte, a character or a token.
  void Step(size_t work = 1) {
    work_ += work;
    if (work_ < kWorkBetweenChecks) [[likely]] {
      return;
    }
    work_ = 0;
    CheckForCancel();
  }

 private:
  static constexpr size_t kWorkBetweenChecks = 1 << 16;
  size_t work_ = 0;
};

}  // namespace columnar
