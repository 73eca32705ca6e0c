#pragma once

#include <sys/uio.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>
#include <vector>

#include "base/buffer.h"

namespace columnar {

// A temporary file that any thread may read and write. Its destructor does not call PostgreSQL.
class SpillFile {
 public:
  virtual ~SpillFile() = default;
  virtual int descriptor() const = 0;
  // On the host, before bytes below `size` are written. It enforces the limit on temporary files.
  virtual void Extend(uint64_t size) = 0;
};

struct SpillExtent {
  int descriptor = -1;
  uint64_t offset = 0;
  uint64_t size = 0;

  // Replaces the contents of `out`.
  void Read(Buffer<char>& out) const;
};

// The temporary files of a query, whose space is used again once a SpillWriter is gone.
class SpillSpace {
 public:
  // Writers take turns among so many files, since only one thread at a time can write to a file.
  explicit SpillSpace(unsigned files) : files_(files) {}
  virtual ~SpillSpace() = default;

 protected:
  // On the host.
  virtual std::unique_ptr<SpillFile> CreateFile() = 0;

 private:
  friend class SpillWriter;
  struct FileSpace {
    std::unique_ptr<SpillFile> file;
    uint64_t size = 0;
    std::vector<SpillExtent> free;
  };

  SpillExtent Take(unsigned lane, uint64_t least, uint64_t wanted);
  void GiveBack(unsigned lane, std::span<const SpillExtent> regions) noexcept;

  std::mutex mutex_;  // guards the free lists; the rest belongs to the host
  std::vector<FileSpace> files_;
};

// Writes for one lane. What it wrote can be read until it is destroyed.
class SpillWriter {
 public:
  SpillWriter(SpillSpace& space, unsigned lane, std::atomic<uint64_t>& written)
      : space_(space), lane_(lane), written_(written) {}
  SpillWriter(const SpillWriter&) = delete;
  SpillWriter& operator=(const SpillWriter&) = delete;
  ~SpillWriter() { space_.GiveBack(lane_, regions_); }

  // Writes the pieces one after the other, and leaves them changed.
  SpillExtent Write(std::span<iovec> pieces);
  SpillExtent Write(std::string_view bytes);

 private:
  SpillSpace& space_;
  unsigned lane_;
  std::atomic<uint64_t>& written_;
  std::vector<SpillExtent> regions_;
  SpillExtent room_;
};

}  // namespace columnar
