#include "pg/subtransaction.h"

namespace columnar::pg {

std::optional<PostgresError> TrySubtransaction(const std::function<bool()>& body) {
  MemoryContext context = CurrentMemoryContext;
  ResourceOwner owner = CurrentResourceOwner;
  Call([] { BeginInternalSubTransaction(nullptr); });
  MemoryContextSwitchTo(context);
  std::optional<PostgresError> failure;
  bool keeps = false;
  try {
    keeps = body();
  } catch (...) {
    failure.emplace(internal::DescribeCurrentException());
  }
  Call([&] { keeps ? ReleaseCurrentSubTransaction() : RollbackAndReleaseCurrentSubTransaction(); });
  MemoryContextSwitchTo(context);
  CurrentResourceOwner = owner;
  return failure;
}

}  // namespace columnar::pg
