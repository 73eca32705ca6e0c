#pragma once

#include <memory>
#include <optional>

#include "options/table_options.h"
#include "segment/segment_writer.h"
#include "storage/blob_store.h"
#include "storage/directory.h"
#include "table/segment_observer.h"
#include "table/time_window.h"

namespace columnar {

// How new segments of the table are written.
SegmentSpec SpecOf(Relation table, const TableOptions& options);
// Whether a segment's blocks are as they would be written now.
bool HasSameLayout(const SegmentSpec& stored, const SegmentSpec& current);

// Sets what `entry` says of the segment's times.
void DescribeTimes(Relation table, const TimeWindows& windows, SegmentReader& segment,
                   SegmentEntry& entry);

// Writes a segment into a table. Until its entry is put into the directory it is only a blob, which
// Reclaim frees.
class SegmentBuilder {
 public:
  // A scratch segment is a step of a merge: it gets no parts in inverted indexes.
  enum class Role { kFinal, kScratch };

  SegmentBuilder(Relation table, const TableOptions& options, Role role);

  void Append(const RowBatch& block);
  // Cuts those rows of `batch` into blocks, and encodes them on threads if they are many.
  void Append(const RowBatch& batch, std::span<const uint32_t> rows);
  bool CanCopyBlocksOf(const SegmentReader& source) const {
    return writer_.CanCopyBlocksOf(source);
  }
  // After CopyBlock, AppendToIndexes must be given the block's values if this is true.
  bool HasIndexes() const { return companion_ != nullptr; }
  void CopyBlock(SegmentReader& source, uint32_t block) { writer_.CopyBlock(source, block); }
  void AppendToIndexes(const RowBatch& block) { companion_->Append(block); }

  uint32_t rows() const { return writer_.rows(); }
  uint64_t stored_bytes() const { return writer_.stored_bytes(); }

  // The entry has no stamps yet.
  SegmentEntry Finish();

 private:
  Relation table_;
  TimeWindows windows_;
  uint64_t id_;
  BlobWriter blob_;
  SegmentWriter writer_;
  std::unique_ptr<SegmentCompanion> companion_;
};

}  // namespace columnar
