#include "pack/pack.h"

#include "base/assertion.h"
#include "base/checksum.h"
#include "base/error.h"
#include "pack/state_lanes.h"

namespace columnar {
namespace {

constexpr uint8_t kPackVersion = 1;
// What PostgreSQL allows one value.
constexpr uint32_t kMostDecodedPackBytes = 1 << 30;

void SplitPackColumn(PackForm form, const Column& column, LaneSink sink) {
  switch (form) {
    case PackForm::kAbsent:
      return;
    case PackForm::kNumerics:
      return SplitNumerics(column, sink);
    case PackForm::kTimedValues:
    case PackForm::kTimedFloats:
      return SplitTimedValues(column, form == PackForm::kTimedFloats, sink);
    case PackForm::kSamples:
      return SplitSamples(column, sink);
    default:
      return SplitValues(column, sink);
  }
}

void JoinPackColumn(PackForm form, LaneSource& source, Column& out) {
  switch (form) {
    case PackForm::kIntegers:
      return JoinValues(ValueKind::kInteger, source, out);
    case PackForm::kFloats32:
      return JoinValues(ValueKind::kFloat32, source, out);
    case PackForm::kFloats64:
      return JoinValues(ValueKind::kFloat64, source, out);
    case PackForm::kNumerics:
      return JoinNumerics(source, out);
    case PackForm::kTimedValues:
    case PackForm::kTimedFloats:
      return JoinTimedValues(source, out);
    case PackForm::kSamples:
      return JoinSamples(source, out);
    default:
      return JoinValues(ValueKind::kBytes, source, out);
  }
}

}  // namespace

void EncodePack(const PackContents& contents, Buffer<char>& out) {
  COLUMNAR_ASSERT(!contents.times.empty() && contents.times.size() <= kMostPackRows);
  const size_t start = out.size();
  Encoder pack(out, {});
  pack.Byte(kPackVersion);
  pack.Byte(contents.text_encoding);
  pack.Varint(contents.times.size());
  pack.Varint(contents.forms.size());
  std::vector<Lane> lanes(1);
  lanes[0].append(contents.times.data(), contents.times.size());
  std::optional<size_t> weights;
  Buffer<char> rest;
  for (size_t column = 0; column < contents.forms.size(); ++column) {
    pack.Byte(static_cast<uint8_t>(contents.forms[column]));
    pack.Varint(lanes.size());
    rest.clear();
    Encoder own(rest, pack.compression());
    SplitPackColumn(contents.forms[column], contents.columns[column], {lanes, own});
    pack.Sized(ViewOf(rest));
    if (column == contents.row_counts) weights = lanes.size() - 1;
  }
  EncodeLanes(lanes, weights, pack);
  pack.Fixed(Checksum(ViewOf(out).substr(start)));
}

PackReader::PackReader(std::string_view bytes, std::span<const PackForm> forms) {
  CheckIntact(bytes.size() > sizeof(uint32_t), "A pack is too short.");
  bytes.remove_suffix(sizeof(uint32_t));
  CheckIntact(Checksum(bytes) == LoadUnaligned<uint32_t>(bytes.data() + bytes.size()),
              "A pack of a continuous view's states has a wrong checksum.");
  ByteReader in(bytes);
  if (const int version = in.Byte(); version != kPackVersion) {
    throw Error(sqlstate::kFeatureNotSupported,
                Format("pack of states has unsupported version %d", version))
        .Hint("It was written by a newer release of the extension.");
  }
  text_encoding_ = in.Byte();
  rows_ = in.VarintUpTo(kMostPackRows);
  CheckIntact(rows_ > 0 && in.Varint() == forms.size(), "A pack is of another view.");
  for (const PackForm form : forms) {
    CheckIntact(in.Byte() == static_cast<uint8_t>(form), "A pack is of another view.");
    const size_t first_lane = in.VarintUpTo(UINT32_MAX);
    columns_.push_back({form, first_lane, in.Sized()});
  }
  lanes_.emplace(in, rows_);
  in.ExpectEnd();
}

void PackReader::Read(size_t column, Wanted wanted, Column& out) {
  const StoredColumn& stored = columns_[column];
  COLUMNAR_ASSERT(stored.form != PackForm::kAbsent);
  LaneSource source = {*lanes_, stored.first_lane, ByteReader(stored.rest, kMostDecodedPackBytes),
                       rows_, wanted};
  JoinPackColumn(stored.form, source, out);
  source.rest.ExpectEnd();
}

}  // namespace columnar
