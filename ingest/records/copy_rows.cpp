#include "ingest/records/copy_rows.h"

#include <algorithm>
#include <bit>

#include "ingest/records/limits.h"
#include "ingest/records/refusal.h"
#include "ingest/records/visible_text.h"

namespace columnar::ingest {

void CheckDecodedSize(size_t bytes) {
  if (bytes <= kMostDecodedBytes) return;
  throw Refusal(Status::kTooLarge, "the records take more than " +
                                       std::to_string(kMostDecodedBytes >> 20) +
                                       " MB as rows: send fewer at a time");
}

CopyRows& CopyRows::BeginRow(size_t columns) {
  CheckDecodedSize(bytes());
  starts_.push_back(bytes_.size());
  AppendBigEndian(bytes_, static_cast<int16_t>(columns));
  return *this;
}

template <typename Integer>
CopyRows& CopyRows::Fixed(Integer value) {
  char field[4 + sizeof value];
  StoreBigEndian<int32_t>(field, sizeof value);
  StoreBigEndian(field + 4, value);
  bytes_.append(field, sizeof field);
  return *this;
}

CopyRows& CopyRows::Null() {
  AppendBigEndian<int32_t>(bytes_, -1);
  return *this;
}

CopyRows& CopyRows::SmallInt(int16_t number) { return Fixed(number); }
CopyRows& CopyRows::Int(int32_t number) { return Fixed(number); }
CopyRows& CopyRows::BigInt(int64_t number) { return Fixed(number); }
CopyRows& CopyRows::Double(double number) { return Fixed(std::bit_cast<int64_t>(number)); }

CopyRows& CopyRows::Text(std::string_view text) {
  const size_t start = bytes_.append(4, '\0').size();
  AppendVisible(bytes_, text);
  StoreBigEndian(&bytes_[start - 4], static_cast<int32_t>(bytes_.size() - start));
  return *this;
}

CopyRows& CopyRows::Jsonb(std::string_view open_text, char closer) {
  constexpr char kJsonbVersion = 1;
  AppendBigEndian(bytes_, static_cast<int32_t>(open_text.size() + 2));
  (bytes_ += kJsonbVersion).append(open_text) += closer;
  return *this;
}

std::string_view CopyRows::Slice(size_t first_row, size_t end_row) const {
  const auto start_of = [&](size_t row) { return row < size() ? starts_[row] : bytes_.size(); };
  return std::string_view(bytes_).substr(start_of(first_row),
                                         start_of(end_row) - start_of(first_row));
}

void CopyRows::Clear() {
  bytes_.clear();
  starts_.clear();
}

std::string KeepColumns(std::string_view rows, const std::vector<bool>& is_kept) {
  const auto kept = static_cast<int16_t>(std::count(is_kept.begin(), is_kept.end(), true));
  std::string out;
  while (!rows.empty()) {
    AppendBigEndian(out, kept);
    rows.remove_prefix(sizeof kept);
    for (const bool keep : is_kept) {
      const size_t length = 4 + std::max(0, LoadBigEndian<int32_t>(rows.data()));
      if (keep) out.append(rows, 0, length);
      rows.remove_prefix(length);
    }
  }
  return out;
}

}  // namespace columnar::ingest
