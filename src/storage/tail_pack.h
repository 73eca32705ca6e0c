#pragma once

// Rows with consecutive ids, compressed together. A pack takes the place of its first row's record.

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace columnar {

// No pack has ids on both sides of a multiple of this.
inline constexpr size_t kMaxPackRows = 256;

bool IsPack(std::string_view record);

// Appends a pack of at most `most_bytes` with as many of the first records as fit, and returns how
// many those are. If they are too few to gain anything, it appends nothing and returns 0.
size_t AppendPack(std::span<const std::string_view> records, size_t most_bytes, std::string& out);

class TailPack {
 public:
  // Checks the header, and keeps a view.
  explicit TailPack(std::string_view bytes);

  size_t rows() const { return rows_; }
  size_t plain_bytes() const { return plain_bytes_; }
  // False once a row has been removed.
  bool Holds(size_t row) const;
  size_t CountHeld() const;
  // `bytes` are those of a pack that has this row.
  static void Remove(std::span<char> bytes, size_t row);

  // Gives the record of every row, held or not, as a view of `storage`.
  void Unpack(std::string& storage, std::vector<std::string_view>& records) const;

 private:
  size_t rows_;
  size_t plain_bytes_;
  std::string_view held_;
  std::string_view compressed_;
};

}  // namespace columnar
