#include "engine/window/row_buffer.h"

#include "base/assertion.h"
#include "base/byte_reader.h"
#include "base/byte_writer.h"
#include "base/cancel.h"
#include "base/error.h"
#include "engine/rows/gather.h"

namespace columnar {
namespace {

template <typename SomeColumn, typename Visit>
void ForEachBuffer(SomeColumn& column, Visit&& visit) {
  visit(column.nulls);
  visit(column.codes);
  visit(column.integers);
  visit(column.floats);
  visit(column.offsets);
  visit(column.bytes);
}

void SaveChunk(const RowBuffer::Chunk& chunk, ByteWriter out) {
  out.Fixed(chunk.rows);
  for (const Column& column : chunk.columns) {
    out.Fixed(column.kind);
    ForEachBuffer(column, [&](const auto& values) {
      out.Sized({reinterpret_cast<const char*>(values.data()), values.size() * sizeof values[0]});
    });
  }
}

void LoadChunk(ByteReader in, RowBuffer::Chunk& chunk) {
  chunk.rows = in.Fixed<uint32_t>();
  while (in.remaining() > 0) {
    Column& column = chunk.columns.emplace_back();
    column.kind = in.Fixed<ValueKind>();
    column.rows = chunk.rows;
    ForEachBuffer(column, [&](auto& values) {
      const std::string_view bytes = in.Sized();
      values.resize(bytes.size() / sizeof values[0]);
      std::ranges::copy(bytes, reinterpret_cast<char*>(values.data()));
    });
  }
}

}  // namespace

void RowBuffer::Add(std::vector<Column> columns, uint32_t rows) {
  constexpr size_t kBytesOfWriter = size_t{16} << 20;
  constexpr size_t kAlwaysHeld = 2;
  const size_t bytes = BytesOfColumns(columns);
  auto chunk = std::make_shared<Chunk>(Chunk{end_, rows, std::move(columns)});
  Place& place = places_.emplace_back();
  place.end = end_ += rows;
  if (bytes_ + bytes <= limit_ || places_.size() <= kAlwaysHeld) {
    place.held = std::move(chunk);
    bytes_ += bytes;
    peak_bytes_ = std::max(peak_bytes_, bytes_);
    return;
  }
  if (!writer_ || writer_bytes_ > kBytesOfWriter) {
    writer_ = std::make_shared<SpillWriter>(spill_, lane_, usage_.disk_bytes);
    writer_bytes_ = 0;
  }
  Buffer<char> saved;
  SaveChunk(*chunk, ByteWriter(saved));
  place.writer = writer_;
  place.extent = writer_->Write(ViewOf(saved));
  writer_bytes_ += saved.size();
}

RowBuffer::ChunkPtr RowBuffer::ChunkOf(int64_t row) {
  constexpr size_t kRecentChunks = 3;
  CheckForCancel();
  const auto place = std::ranges::upper_bound(places_, row, {}, &Place::end);
  COLUMNAR_ASSERT(place != places_.end());
  if (place->held) return place->held;
  if (ChunkPtr loaded = place->loaded.lock()) return loaded;
  Buffer<char> saved;
  place->extent.Read(saved);
  auto chunk = std::make_shared<Chunk>();
  LoadChunk(ByteReader(ViewOf(saved)), *chunk);
  chunk->first = place->end - chunk->rows;
  place->loaded = chunk;
  if (recent_.size() == kRecentChunks) recent_.pop_front();
  return recent_.emplace_back(std::move(chunk));
}

void RowBuffer::DropBefore(int64_t row) {
  for (; !places_.empty() && places_.front().end <= row; places_.pop_front()) {
    if (places_.front().held) bytes_ -= BytesOfColumns(places_.front().held->columns);
  }
}

void RowCursor::Load(int64_t row) {
  chunk_ = buffer_.ChunkOf(row);
  if (row < chunk_->first) throw Error(sqlstate::kInternalError, "a window function's row is gone");
  first_ = chunk_->first;
  rows_ = chunk_->rows;
  for (size_t i = 0; i < inputs_.size(); ++i) columns_[i] = &chunk_->columns[inputs_[i]];
}

}  // namespace columnar
