#pragma once

#include "engine/rows/spill_space.h"
#include "pg/postgres.h"

namespace columnar {

// PostgreSQL's temporary files, with their tablespaces, their limit and their removal on abort.
class TemporaryFiles final : public SpillSpace {
 public:
  using SpillSpace::SpillSpace;

  // After the last use. Throws rather than jumps.
  void Close();

 private:
  std::unique_ptr<SpillFile> CreateFile() override;

  std::vector<File> files_;
  ResourceOwner owner_ = CurrentResourceOwner;
};

}  // namespace columnar
