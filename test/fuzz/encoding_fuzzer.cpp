// Every column decoder must give the right number of readable rows or report damage, and any
// strings must come back from the encoders as they went in.

#include <cstdlib>

#include "encoding/column_encoding.h"
#include "fuzz/damage.h"
#include "unit/encoding_samples.h"

namespace columnar::test {
namespace {

constexpr uint32_t kFuzzedRows = 600;
constexpr uint32_t kFuzzedBytesLimit = 1 << 20;

Buffer<char> EncodedForm(const Column& column, Codec codec) {
  Buffer<char> bytes;
  Encoder out(bytes, {codec});
  EncodeColumn(column, out);
  return bytes;
}

std::vector<std::pair<ValueKind, Buffer<char>>> SoundColumns() {
  Random random(1);
  std::vector<std::pair<ValueKind, Buffer<char>>> columns;
  for (const EncodingSample& sample : kEncodingSamples) {
    for (const Codec codec : {Codec::kNone, Codec::kLz4, Codec::kZstd}) {
      const Column column = codec == Codec::kLz4 ? RandomColumn(random, sample.kind, kFuzzedRows)
                                                 : sample.Make(random, kFuzzedRows);
      columns.emplace_back(sample.kind, EncodedForm(column, codec));
    }
  }
  return columns;
}

void Decode(const Buffer<char>& bytes, ValueKind kind, uint32_t rows, Wanted wanted) {
  try {
    ByteReader in(ViewOf(bytes), kFuzzedBytesLimit);
    Column column;
    DecodeColumn(in, kind, rows, wanted, column);
    if (column.rows != wanted.CountOf(rows)) std::abort();
    for (uint32_t row = 0; row < column.rows; ++row) {
      const uint32_t entry = column.EntryOf(row);
      if (entry >= column.entries()) std::abort();
      if (IsBytes(kind) && column.offsets[entry] + column.BytesAt(row).size() > column.bytes.size())
        std::abort();
    }
  } catch (const Error& error) {
    if (error.sqlstate() != sqlstate::kDataCorrupted) throw;
  }
}

void DecodeEveryWay(const Buffer<char>& bytes, ValueKind kind, uint32_t rows) {
  Decode(bytes, kind, rows, Wanted::All());
  const uint16_t some[] = {static_cast<uint16_t>(rows / 3), static_cast<uint16_t>(rows - 1)};
  Decode(bytes, kind, rows, Wanted(some));
  try {
    ByteReader in(ViewOf(bytes), kFuzzedBytesLimit);
    Buffer<uint16_t> found;
    if (SearchColumn(in, rows, {"12"}, found) && !found.empty() && found.back() >= rows)
      std::abort();
  } catch (const Error& error) {
    if (error.sqlstate() != sqlstate::kDataCorrupted) throw;
  }
}

// Each line of the text, many times over and with a byte changed, so that there are patterns.
void RoundTripLines(std::string_view text) {
  Column column;
  column.kind = ValueKind::kBytes;
  for (size_t begin = 0; column.rows < 150;) {
    std::string line(text.substr(begin, text.find('\n', begin) - begin));
    begin += line.size() + 1;
    if (begin >= text.size()) begin = 0;
    if (!line.empty()) line[text[0] % line.size()] = static_cast<char>('0' + column.rows % 10);
    column.AppendBytes(column.rows % 2 == 0 ? line + std::to_string(column.rows) : line);
  }
  const Buffer<char> bytes = EncodedForm(column, Codec::kNone);
  ByteReader in(ViewOf(bytes));
  Column decoded;
  DecodeColumn(in, column.kind, column.rows, Wanted::All(), decoded);
  if (Show(decoded) != Show(column)) std::abort();
}

void FuzzEncodings(uint8_t mode, uint8_t choice, std::string_view input) {
  static const auto sound = SoundColumns();
  if (mode % 4 == 0) return RoundTripLines(input);
  if (mode % 4 == 1) {
    Buffer<char> bytes;
    ByteWriter(bytes).Bytes(input);
    return DecodeEveryWay(bytes, static_cast<ValueKind>(mode / 4 % 4), 2 + choice);
  }
  auto [kind, bytes] = sound[choice % sound.size()];
  ApplyDamage(input, bytes);
  DecodeEveryWay(bytes, kind, kFuzzedRows);
}

}  // namespace
}  // namespace columnar::test

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size < 2) return 0;
  columnar::test::FuzzEncodings(data[0], data[1],
                                {reinterpret_cast<const char*>(data) + 2, size - 2});
  return 0;
}
