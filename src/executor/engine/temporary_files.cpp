#include "executor/engine/temporary_files.h"

#include <fcntl.h>
#include <unistd.h>

#include "pg/guard.h"

extern "C" {
#include <commands/tablespace.h>
}

namespace columnar {
namespace {

// PostgreSQL may close its own descriptor at any time, so the threads have another.
class TemporaryFile final : public SpillFile {
 public:
  explicit TemporaryFile(File file) : file_(file) {
    Extend(1);
    pg::Call([&] {
      ReserveExternalFD();
      descriptor_ = open(FilePathName(file), O_RDWR | O_CLOEXEC);
      if (descriptor_ >= 0) return;
      ReleaseExternalFD();
      ereport(ERROR, errcode_for_file_access(),
              errmsg("could not open temporary file \"%s\": %m", FilePathName(file)));
    });
  }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() override {
    close(descriptor_);
    ReleaseExternalFD();
  }

  int descriptor() const override { return descriptor_; }

  // PostgreSQL counts a file by the last byte written.
  void Extend(uint64_t size) override {
    char last = 0;
    pg::Call([&] {
      if (FileWrite(file_, &last, 1, static_cast<off_t>(size - 1), WAIT_EVENT_BUFFILE_WRITE) == 1)
        return;
      ereport(ERROR, errcode_for_file_access(),
              errmsg("could not write to temporary file \"%s\": %m", FilePathName(file_)));
    });
  }

 private:
  File file_;
  int descriptor_ = -1;
};

}  // namespace

std::unique_ptr<SpillFile> TemporaryFiles::CreateFile() {
  files_.reserve(files_.size() + 1);
  // A cursor's files must outlast the subtransaction that fetches from it.
  ResourceOwner current = std::exchange(CurrentResourceOwner, owner_);
  files_.push_back(pg::Call([] {
    PrepareTempTablespaces();
    return OpenTemporaryFile(false);
  }));
  CurrentResourceOwner = current;
  return std::make_unique<TemporaryFile>(files_.back());
}

void TemporaryFiles::Close() {
  for (; !files_.empty(); files_.pop_back()) pg::Call([this] { FileClose(files_.back()); });
}

}  // namespace columnar
