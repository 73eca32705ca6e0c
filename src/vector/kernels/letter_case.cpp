#include "vector/kernels/letter_case.h"

#include <array>
#include <utility>

#include "base/cancel.h"
#include "vector/column_access.h"
#include "vector/kernels/text_functions.h"

namespace columnar {
namespace {

class CaseFunction final : public ScalarFunction {
 public:
  CaseFunction(LetterCase to, TextEncoding encoding, CharacterTable beyond_ascii)
      : first_letter_(to == LetterCase::kLower ? 'A' : 'a'),
        encoding_(encoding),
        beyond_ascii_(std::move(beyond_ascii)) {}

  void Compute(Arguments arguments, Rows rows, Column& results, Selection& declined) override {
    results.rows = rows.size();
    results.offsets.resize(rows.size() + 1);
    results.offsets[0] = 0;
    results.bytes.reserve(1);
    for (size_t place = 0; place < rows.size(); ++place) {
      if (!Append(arguments[0]->BytesAt(rows[place]), results)) {
        declined.push_back(place);
        results.bytes.resize(results.offsets[place]);
      }
      results.offsets[place + 1] = results.bytes.size();
    }
  }

 private:
  bool Append(std::string_view text, Column& results) {
    constexpr size_t kLongestCharacter = 4;
    Buffer<char>& out = results.bytes;
    const size_t start = out.size();
    if (text.size() > text_functions::kLongestResult) return false;
    if (start + 2 * text.size() > UINT32_MAX) CheckRoomFor(results, 2 * text.size());
    out.resize(start + text.size());
    if (simd::SwapAsciiCase(text, first_letter_, &out[start])) return true;

    out.resize(start);
    for (size_t at = 0, end = 0; at < text.size(); at = end) {
      if (++characters_ % (1 << 20) == 0) CheckForCancel();
      end = encoding_.Next(text, at);
      if (static_cast<uint8_t>(text[at]) < 0x80) {
        const bool changes = text[at] >= first_letter_ && text[at] < first_letter_ + 26;
        out.push_back(static_cast<char>(text[at] ^ (changes ? 0x20 : 0)));
        continue;
      }
      if (end - at > kLongestCharacter) return false;
      uint32_t bytes = beyond_ascii_[text.substr(at, end - at)];
      if (bytes == 0) return false;
      for (; bytes != 0; bytes >>= 8) out.push_back(static_cast<char>(bytes));
    }
    return true;
  }

  char first_letter_;
  TextEncoding encoding_;
  CharacterTable beyond_ascii_;
  size_t characters_ = 0;
};

class CaseChange final : public Expression {
 public:
  CaseChange(ExpressionPtr operand, FunctionCaller caller)
      : operand_(std::move(operand)), caller_(std::move(caller)) {}

  const Column& Evaluate(Batch& batch, Rows rows) override {
    return caller_.Apply(std::array{&operand_->Evaluate(batch, rows)}, rows, batch.rows());
  }

  const Column* EvaluateContaining(Batch& batch, Needle needle, Selection& rows) override {
    const Column* text = operand_->EvaluateContaining(batch, {needle.text, true}, rows);
    return rows.empty() ? nullptr : &caller_.Apply(std::array{text}, rows, batch.rows());
  }

 private:
  ExpressionPtr operand_;
  FunctionCaller caller_;
};

}  // namespace

ExpressionPtr MakeCaseChange(ExpressionPtr operand, LetterCase to, TextEncoding encoding,
                             CharacterTable beyond_ascii, FallbackPtr fallback) {
  auto function = std::make_unique<CaseFunction>(to, encoding, std::move(beyond_ascii));
  return std::make_unique<CaseChange>(
      std::move(operand),
      FunctionCaller(ValueKind::kBytes, std::move(function), std::move(fallback)));
}

}  // namespace columnar
