#include "table/row_record.h"

#include <bit>
#include <optional>

#include "base/error.h"

namespace columnar {
namespace {

static_assert(std::endian::native == std::endian::little && sizeof(Datum) == 8);

constexpr uint8_t kNullTag = 0;
constexpr uint8_t kLongTag = 255;

template <typename Number>
void AppendNumber(Number number, std::string& out) {
  out.append(reinterpret_cast<const char*>(&number), sizeof number);
}

void AppendTagged(std::string_view bytes, std::string& out) {
  if (bytes.size() + 1 < kLongTag) {
    out.push_back(static_cast<char>(bytes.size() + 1));
  } else {
    AppendNumber(kLongTag, out);
    AppendNumber(static_cast<uint32_t>(bytes.size()), out);
  }
  out.append(bytes);
}

[[noreturn]] void ThrowDamagedRecord() {
  throw Error(ERRCODE_DATA_CORRUPTED, "a row of a columnar table is damaged");
}

class RecordReader {
 public:
  explicit RecordReader(std::string_view record) : rest_(record), count_(TakeNumber<uint16_t>()) {}

  int count() const { return count_; }

  std::optional<std::string_view> Next() {
    const auto tag = TakeNumber<uint8_t>();
    if (tag == kNullTag) return std::nullopt;
    return Take(tag == kLongTag ? TakeNumber<uint32_t>() : tag - 1);
  }

 private:
  std::string_view Take(size_t size) {
    if (size > rest_.size()) ThrowDamagedRecord();
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }
  template <typename Number>
  Number TakeNumber() {
    Number number;
    std::memcpy(&number, Take(sizeof number).data(), sizeof number);
    return number;
  }

  std::string_view rest_;
  int count_;
};

// Apart, or clang takes the macro's other branch for returning the address of a local.
Datum FetchByValue(const char* aligned, int16_t length) { return fetch_att(aligned, true, length); }

Datum ByValueDatum(std::string_view bytes, int16_t length) {
  if (bytes.size() != static_cast<size_t>(length)) ThrowDamagedRecord();
  alignas(Datum) char aligned[sizeof(Datum)] = {};
  std::memcpy(aligned, bytes.data(), bytes.size());
  return FetchByValue(aligned, length);
}

}  // namespace

void AppendRecord(TupleTableSlot* row, std::string& out) {
  slot_getallattrs(row);
  TupleDesc descriptor = row->tts_tupleDescriptor;
  AppendNumber(static_cast<uint16_t>(descriptor->natts), out);
  for (int i = 0; i < descriptor->natts; ++i) {
    const FormData_pg_attribute& attribute = *TupleDescAttr(descriptor, i);
    if (row->tts_isnull[i] || attribute.attisdropped) {
      AppendNumber(kNullTag, out);
    } else if (attribute.attbyval) {
      AppendTagged({reinterpret_cast<const char*>(&row->tts_values[i]),
                    static_cast<size_t>(attribute.attlen)},
                   out);
    } else {
      WithBytesOf(row->tts_values[i], attribute.attlen,
                  [&](std::string_view bytes) { AppendTagged(bytes, out); });
    }
  }
}

void AppendRecord(const std::vector<Column>& columns, std::span<const ColumnType> types,
                  uint32_t row, std::string& out) {
  AppendNumber(static_cast<uint16_t>(columns.size()), out);
  for (size_t i = 0; i < columns.size(); ++i) {
    const Column& column = columns[i];
    if (column.IsNull(row)) {
      AppendNumber(kNullTag, out);
    } else if (IsBytes(column.kind)) {
      AppendTagged(column.BytesAt(row), out);
    } else {
      const Datum value = EntryToDatum(column, types[i], column.EntryOf(row));
      AppendTagged({reinterpret_cast<const char*>(&value), static_cast<size_t>(types[i].length)},
                   out);
    }
  }
}

void DecodeRecord(std::string_view record, TupleDesc descriptor, const std::vector<bool>& wanted,
                  std::vector<Column>& columns) {
  RecordReader reader(record);
  for (int i = 0; i < descriptor->natts; ++i) {
    const auto bytes = i < reader.count() ? reader.Next() : std::nullopt;
    if (!wanted.empty() && !wanted[i]) continue;
    const FormData_pg_attribute& attribute = *TupleDescAttr(descriptor, i);
    Column& column = columns[i];
    if (i >= reader.count()) {
      AppendMissingValue(column, descriptor, i);
    } else if (!bytes || attribute.attisdropped) {
      column.AppendNull();
    } else if (IsBytes(column.kind)) {
      column.AppendBytes(*bytes);
    } else {
      AppendDatum(column, {column.kind, attribute.attlen}, ByValueDatum(*bytes, attribute.attlen));
    }
  }
}

int DecodeRecord(std::string_view record, TupleTableSlot* slot) {
  RecordReader reader(record);
  const int count = std::min(reader.count(), slot->tts_tupleDescriptor->natts);
  for (int i = 0; i < count; ++i) {
    const FormData_pg_attribute& attribute = *TupleDescAttr(slot->tts_tupleDescriptor, i);
    const auto bytes = reader.Next();
    slot->tts_isnull[i] = !bytes || attribute.attisdropped;
    if (slot->tts_isnull[i]) {
      slot->tts_values[i] = 0;
    } else {
      slot->tts_values[i] = attribute.attbyval
                                ? ByValueDatum(*bytes, attribute.attlen)
                                : BytesToDatum(*bytes, {ValueKind::kBytes, attribute.attlen});
    }
  }
  return count;
}

}  // namespace columnar
