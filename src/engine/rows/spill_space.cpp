#include "engine/rows/spill_space.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <system_error>

#include "base/error.h"
#include "base/host_thread.h"

namespace columnar {
namespace {

[[noreturn]] void ThrowSpillFailure(const char* action, int number) {
  constexpr char kDiskFull[] = "53100";
  constexpr char kIoError[] = "58030";
  throw Error(number == ENOSPC || number == EDQUOT ? kDiskFull : kIoError,
              Format("could not %s temporary file: %s", action,
                     std::generic_category().message(number).c_str()));
}

}  // namespace

void SpillExtent::Read(Buffer<char>& out) const {
  out.resize(size);
  for (uint64_t done = 0; done < size;) {
    const ssize_t got =
        pread(descriptor, out.data() + done, size - done, static_cast<off_t>(offset + done));
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) ThrowSpillFailure("read from", got < 0 ? errno : ENODATA);
    done += got;
  }
}

SpillExtent SpillSpace::Take(unsigned lane, uint64_t least, uint64_t wanted) {
  FileSpace& space = files_[lane % files_.size()];
  SpillExtent region;
  {
    const std::lock_guard lock(mutex_);
    const auto fits = std::find_if(space.free.rbegin(), space.free.rend(),
                                   [&](const SpillExtent& free) { return free.size >= least; });
    if (fits != space.free.rend()) {
      region = *fits;
      space.free.erase(std::next(fits).base());
      return region;
    }
  }
  RunOnHost([&] {
    if (!space.file) space.file = CreateFile();
    space.file->Extend(space.size + wanted);
    region = {space.file->descriptor(), space.size, wanted};
    space.size += wanted;
  });
  return region;
}

void SpillSpace::GiveBack(unsigned lane, std::span<const SpillExtent> regions) noexcept {
  if (regions.empty()) return;
  const std::lock_guard lock(mutex_);
  std::vector<SpillExtent>& free = files_[lane % files_.size()].free;
  try {
    free.insert(free.end(), regions.begin(), regions.end());
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the space just goes unused.
  }
}

SpillExtent SpillWriter::Write(std::span<iovec> pieces) {
  constexpr uint64_t kLargestStep = uint64_t{32} << 20;
  uint64_t size = 0;
  for (const iovec& piece : pieces) size += piece.iov_len;
  if (size > room_.size) {
    const uint64_t step = regions_.empty() ? 0 : std::min(regions_.back().size * 2, kLargestStep);
    regions_.reserve(regions_.size() + 1);
    room_ = regions_.emplace_back(space_.Take(lane_, size, std::max(size, step)));
  }
  const SpillExtent extent = {room_.descriptor, room_.offset, size};
  while (room_.offset < extent.offset + size) {
    const int count = static_cast<int>(std::min<size_t>(pieces.size(), IOV_MAX));
    const ssize_t put =
        pwritev(room_.descriptor, pieces.data(), count, static_cast<off_t>(room_.offset));
    if (put < 0 && errno == EINTR) continue;
    if (put <= 0) ThrowSpillFailure("write to", put < 0 ? errno : ENOSPC);
    room_.offset += put;
    for (size_t left = put; left > 0;) {
      const size_t taken = std::min(left, pieces[0].iov_len);
      pieces[0] = {static_cast<char*>(pieces[0].iov_base) + taken, pieces[0].iov_len - taken};
      left -= taken;
      if (pieces[0].iov_len == 0) pieces = pieces.subspan(1);
    }
  }
  room_.size -= size;
  written_ += size;
  return extent;
}

SpillExtent SpillWriter::Write(std::string_view bytes) {
  iovec piece = {const_cast<char*>(bytes.data()), bytes.size()};
  return Write({&piece, 1});
}

}  // namespace columnar
