#include "executor/compile/letter_case.h"

#include <algorithm>
#include <string>

#include "executor/compile/calls.h"
#include "executor/compile/kernels.h"
#include "executor/expression_shapes.h"
#include "pg/memory.h"
#include "pg/nodes.h"
#include "vector/kernels/letter_case.h"

namespace columnar {
namespace {

std::string InCase(LetterCase to, std::string_view text, Oid collation) {
  const pg::ScratchContext scratch;
  const Datum changed = pg::Call([&] {
    return DirectFunctionCall1Coll(
        to == LetterCase::kLower ? lower : upper, collation,
        PointerGetDatum(cstring_to_text_with_len(text.data(), static_cast<int>(text.size()))));
  });
  return std::string(VarlenaBytes(changed));
}

// Not so in Turkish, where i and I are different letters.
bool HasCaseKernel(LetterCase to, Oid collation) {
  constexpr std::string_view kCapitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
  constexpr std::string_view kSmall = "abcdefghijklmnopqrstuvwxyz";
  const bool lowers = to == LetterCase::kLower;
  return OidIsValid(collation) && DatabaseTextEncoding() &&
         InCase(to, lowers ? kCapitals : kSmall, collation) == (lowers ? kSmall : kCapitals);
}

// The C library maps each character alone. ICU looks at the neighbours of some.
bool MapsCharactersAlone(Oid collation) {
  return pg::Call([&] {
    const pg_locale_t locale = pg_newlocale_from_collation(collation);
    return locale == nullptr || locale->provider == COLLPROVIDER_LIBC;
  });
}

CharacterTable CaseBeyondAscii(LetterCase to, Oid collation) {
  return CharacterTable([to, collation](std::string_view character) {
    uint32_t bytes = 0;
    if (!MapsCharactersAlone(collation)) return bytes;
    const std::string changed = InCase(to, character, collation);
    if (changed.size() > sizeof bytes) return bytes;
    for (auto byte = changed.rbegin(); byte != changed.rend(); ++byte) {
      bytes = bytes << 8 | static_cast<uint8_t>(*byte);
    }
    return bytes;
  });
}

}  // namespace

Expr* LowerCaseOf(Expr* text, Oid collation) {
  if (!HasCaseKernel(LetterCase::kLower, collation)) return nullptr;
  return pg::Call([&] {
    return AsExpr(makeFuncExpr(F_LOWER_TEXT, TEXTOID, ListOf({text}), collation, collation,
                               COERCE_EXPLICIT_CALL));
  });
}

ExpressionPtr CompileCaseChange(Compiler& compiler, Expr* expression) {
  const FunctionCall call(expression);
  if (call.function != F_LOWER_TEXT && call.function != F_UPPER_TEXT) return nullptr;
  const LetterCase to = call.function == F_LOWER_TEXT ? LetterCase::kLower : LetterCase::kUpper;
  if (!HasCaseKernel(to, call.collation)) return nullptr;
  return MakeCaseChange(compiler.Value(call.argument(0)), to, DatabaseTextEncoding().value(),
                        CaseBeyondAscii(to, call.collation),
                        CompileFallback(compiler, expression, call.arguments));
}

}  // namespace columnar
