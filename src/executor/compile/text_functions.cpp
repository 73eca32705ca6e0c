#include "vector/kernels/text_functions.h"

#include "executor/compile/calls.h"
#include "executor/compile/kernels.h"
#include "executor/expression_shapes.h"
#include "pg/guard.h"
#include "pg/nodes.h"
#include "vector/kernels/leaves.h"
#include "vector/kernels/row_function.h"
#include "vector/kernels/text_arrays.h"

namespace columnar {
namespace {

template <typename Body>
FunctionPtr WithEncoding() {
  return MakeRowFunction(Body{DatabaseTextEncoding().value()});
}

template <typename Body>
FunctionPtr WithBuffer() {
  return MakeRowFunction(Body());
}

constexpr FunctionKernel kByteKernels[] = {
    {F_OCTET_LENGTH_TEXT, MakeRowFunction<text_functions::ByteLength>},
    {F_OCTET_LENGTH_BYTEA, MakeRowFunction<text_functions::ByteLength>},
    {F_LENGTH_BYTEA, MakeRowFunction<text_functions::ByteLength>},
    {F_TEXTCAT, WithBuffer<text_functions::Concatenate>},
    {F_TEXT_BPCHAR, MakeRowFunction<text_functions::TrimSpaces<false, true>>},
    {F_BTRIM_TEXT, MakeRowFunction<text_functions::TrimSpaces<true, true>>},
    {F_LTRIM_TEXT, MakeRowFunction<text_functions::TrimSpaces<true, false>>},
    {F_RTRIM_TEXT, MakeRowFunction<text_functions::TrimSpaces<false, true>>},
};

constexpr FunctionKernel kCharacterKernels[] = {
    {F_LENGTH_TEXT, WithEncoding<text_functions::Length>},
    {F_CHAR_LENGTH_TEXT, WithEncoding<text_functions::Length>},
    {F_CHARACTER_LENGTH_TEXT, WithEncoding<text_functions::Length>},
    {F_SUBSTR_TEXT_INT4, WithEncoding<text_functions::SubstringToEnd>},
    {F_SUBSTRING_TEXT_INT4, WithEncoding<text_functions::SubstringToEnd>},
    {F_SUBSTR_TEXT_INT4_INT4, WithEncoding<text_functions::Substring>},
    {F_SUBSTRING_TEXT_INT4_INT4, WithEncoding<text_functions::Substring>},
    {F_LEFT, WithEncoding<text_functions::Left>},
    {F_RIGHT, WithEncoding<text_functions::Right>},
    {F_BTRIM_TEXT_TEXT, WithEncoding<text_functions::Trim<true, true>>},
    {F_LTRIM_TEXT_TEXT, WithEncoding<text_functions::Trim<true, false>>},
    {F_RTRIM_TEXT_TEXT, WithEncoding<text_functions::Trim<false, true>>},
};

constexpr FunctionKernel kSearchKernels[] = {
    {F_STRPOS, WithEncoding<text_functions::Position>},
    {F_POSITION_TEXT_TEXT, WithEncoding<text_functions::Position>},
    {F_SPLIT_PART, MakeRowFunction<text_functions::SplitPart>},
    {F_REPLACE, WithBuffer<text_functions::Replace>},
    {F_STARTS_WITH, MakeRowFunction<text_functions::StartsWith>},
};

// concat(a, b) as coalesce(a::text, '') || coalesce(b::text, ''), or null. Jumps.
Expr* RestateConcat(const FuncExpr* call) {
  constexpr int kMostOperands = 16;
  if (call->funcvariadic || list_length(call->args) > kMostOperands) return nullptr;
  Expr* whole = nullptr;
  for (Expr* operand : Each<Expr*>(call->args)) {
    // A literal may still be of unknown type, and a cast of other types may not be their output.
    constexpr std::array<Oid, 7> kTypes = {TEXTOID, VARCHAROID, UNKNOWNOID, INT2OID,
                                           INT4OID, INT8OID,    NUMERICOID};
    if (std::ranges::count(kTypes, TypeOf(operand)) == 0) return nullptr;
    if (TypeOf(operand) != TEXTOID && TypeOf(operand) != VARCHAROID) {
      CoerceViaIO* output = makeNode(CoerceViaIO);
      output->arg = operand;
      output->resulttype = TEXTOID;
      operand = &output->xpr;
    }
    CoalesceExpr* part = makeNode(CoalesceExpr);
    part->coalescetype = TEXTOID;
    part->args = ListOf({operand, MakeValue(TEXTOID, CStringGetTextDatum(""))});
    whole = whole == nullptr ? &part->xpr : MakeCall(F_TEXTCAT, {whole, part});
  }
  return whole;
}

// With a constant separator and place, the rest of a log line need not be decoded.
ExpressionPtr CompileOnePart(Compiler& compiler, Expr* expression) {
  const FunctionCall call(expression);
  const std::optional<Datum> separator = compiler.KnownValue(call.argument(1));
  const std::optional<Datum> number = compiler.KnownValue(call.argument(2));
  if (!separator || !number || VarlenaBytes(*separator).size() != 1 || DatumGetInt32(*number) < 1) {
    return nullptr;
  }
  std::vector<ExpressionPtr> operands;
  operands.push_back(MakePartOnly(compiler.Value(call.argument(0)),
                                  {VarlenaBytes(*separator)[0], DatumGetUInt32(*number)}));
  for (const int place : {1, 2}) operands.push_back(compiler.Value(call.argument(place)));
  return MakeCall(Operands(std::move(operands)),
                  CompileCaller(compiler, expression, call.arguments,
                                MakeRowFunction<text_functions::SplitPart>()));
}

}  // namespace

ExpressionPtr CompileTextFunction(Compiler& compiler, Expr* expression) {
  const FunctionCall call(expression);
  if (call.function == F_CONCAT && IsA(expression, FuncExpr)) {
    Expr* joined = pg::Call([&] { return RestateConcat(castNode(FuncExpr, expression)); });
    return joined == nullptr ? nullptr : compiler.Value(joined);
  }
  if (ExpressionPtr kernel = CompileByTable(compiler, expression, kByteKernels)) return kernel;
  if (!DatabaseTextEncoding()) return nullptr;
  if (ExpressionPtr kernel = CompileByTable(compiler, expression, kCharacterKernels)) return kernel;
  if (!ComparesBytes(call.collation)) return nullptr;
  // A separator that is NULL would not make the result so.
  if (call.function == F_STRING_TO_ARRAY_TEXT_TEXT && compiler.KnownValue(call.argument(1))) {
    return CompileCall(compiler, expression, call.arguments,
                       MakeRowFunction(SplitToArray(ElementTypeOf(TEXTOID))));
  }
  ExpressionPtr part =
      call.function == F_SPLIT_PART ? CompileOnePart(compiler, expression) : nullptr;
  return part ? std::move(part) : CompileByTable(compiler, expression, kSearchKernels);
}

}  // namespace columnar
